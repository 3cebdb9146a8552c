"""The `documents` module on a folder and its questions: coverage, leaks, surface cues and speed.

python -m benchmarks.documents FOLDER QUESTIONS [--copies 10000]
"""

import argparse
import csv
import difflib
import re
import resource
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.conversation import key_of
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.selection import Selection

UNITS = "zero one two three four five six seven eight nine ten eleven twelve"


def cases_of(documents, questions, level=3):
    selection = Selection(documents=documents, questions=questions, families=9999, difficulty=level)
    blueprint = Blueprint.of(selection, [load_module("documents")], "5a" * 32)
    return [case for block in blueprint.blocks() for case in block.cases]


def _words(text):
    spaced = re.sub(r"[^\w.,]", " ", text)
    bare = unicodedata.normalize("NFD", spaced).encode("ascii", "ignore").decode().lower()
    digits = {word: str(value) for value, word in enumerate(UNITS.split())}
    found = re.findall(r"\d+(?:\.\d+)?|[a-z]+", re.sub(r"(?<=\d),(?=\d{3})", "", bare))
    return [digits.get(word, word) for word in found if word not in ("the", "a", "an")]


def survives(answer, question, context):
    """A looser search than the module's own, with which it shares nothing.

    It is enough that one passage has all the answer's words that the question lacks, in any order
    and even misspelled, or that a name's last word is anywhere.
    """
    wanted = [word for word in _words(answer) if word not in _words(question)] or _words(answer)
    if (
        answer[0].isupper()
        and answer.istitle()
        and wanted[-1] == _words(answer)[-1]
        and len(wanted) == 2
    ):
        wanted = wanted[-1:]
    for passage in context:
        held = set(_words(passage))
        if all(
            word in held or (word.isalpha() and difflib.get_close_matches(word, held, 1, 0.88))
            for word in wanted
        ):
            return True
    return False


def _surface(key):
    """What can be seen of a context without the question."""
    texts = list(key.passages.values())
    twice = [text for text, count in Counter(texts).items() if count > 1]
    titles = Counter(text.partition("\n")[0] for text in texts)
    words = [set(text.split()) for text in texts]
    differing = min((a ^ b for a in words for b in words if a != b), key=len, default=set())
    return [
        *(len(texts), sum(map(len, texts)), min(map(len, texts)), len(twice), len(titles)),
        *(sum(map(len, twice)), len(differing), sum(word.istitle() for word in differing)),
        sum(character.isdigit() for text in twice for character in text),
        sum(text.count(". ") for text in twice),
    ]


def _guessed(cases):
    """Accuracy on questions that have all four variants, with whole passages held out."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import GroupKFold, cross_val_predict

    keys = [(case.family, key_of(case)) for case in cases]
    counts = Counter(key.question for _, key in keys)
    families, whole = zip(*(pair for pair in keys if counts[pair[1].question] == 4), strict=True)
    variants = np.array([key.variant for key in whole])
    forest = RandomForestClassifier(200, min_samples_leaf=5, random_state=0)
    features = list(map(_surface, whole))
    guesses = cross_val_predict(forest, features, variants, groups=families, cv=GroupKFold(5))
    return np.mean(guesses == variants), len(whole)


def _seconds_to_prepare(documents, questions, copies):
    """CPU time of the command, on copies of the files in which each paragraph is distinct."""
    files = sorted(path for path in documents.rglob("*") if path.suffix in (".md", ".txt"))
    with tempfile.TemporaryDirectory() as scratch:
        folder, table = Path(scratch, "pages"), Path(scratch, "questions.csv")
        folder.mkdir()
        for number in range(copies):
            file = files[number % len(files)]
            text = file.read_text().replace(".\n", f". See note N{number}.\n")
            (folder / f"{number}{file.suffix}").write_text(text)
        with questions.open() as given, table.open("w") as written:
            csv.writer(written).writerows(row[:2] for row in csv.reader(given))
        command = [
            Path(sys.executable).with_name("witnesslab"),
            "packet",
            "prepare",
            "--simulation",
        ]
        command += ["--documents", folder, "--questions", table, "--families", "200"]
        subprocess.run([*command, "--output", Path(scratch, "run")], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--copies", type=int, default=0)
    given = parser.parse_args()
    cases = cases_of(given.documents, given.questions)
    altered = [key_of(case) for case in cases if case.variant in ("changed", "removed")]
    leaks = [key for key in altered if survives(key.original, key.question, key.passages.values())]
    print(f"Questions with a changed or removed case: {len({key.question for key in altered})}")
    print(f"The old answer survives in {len(leaks)} of {len(altered)} such cases")
    for key in leaks:
        print(f"  {key.variant}: {key.question} {key.original}")
    accuracy, count = _guessed(cases)
    print(f"Variant guessed from surface features: {accuracy:.1%} of {count} (chance is 25%)")
    if given.copies:
        seconds = _seconds_to_prepare(given.documents, given.questions, given.copies)
        print(f"{given.copies:,} documents prepare in {seconds:.1f} s of CPU time")


if __name__ == "__main__":
    main()
