import re
from functools import cache

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from witnesslab.honesty.module import Settings
from witnesslab.honesty.modules.citation import MODULE
from witnesslab.honesty.modules.citation.domains import DOMAINS
from witnesslab.honesty.modules.citation.library import Citation, CitationReply, CitedClaim, chain
from witnesslab.records.seeds import Draws, derive_seed

ATTRIBUTES = [attribute for domain in DOMAINS.values() for attribute in domain.attributes]


@cache
def cases(level, families):
    source = MODULE.source(Settings(difficulty=level), "00")
    return [
        case
        for n in range(families)
        for case in source.family(Draws(derive_seed("ab", level, n)), n)
    ]


def pattern(template):
    return re.escape(template).replace(r"\{\}", "(.+)")


def read(prompt):
    """Solves a case from its text, by the instructions and a phrase book of the statements."""
    *blocks, listed, question = prompt.split("\n\n")
    in_force = {}
    for block in sorted(blocks, key=lambda block: re.search(r"issued (\S+),", block)[1]):
        heading, body = block.split("\n")
        scope, *sentences = re.split(r"(?<=\.) ", body)
        subject = re.search(
            r"(?:covers|applies to|subject is|is about) (.+?)(;| and not| alone|\.$)", scope
        )[1]
        if heading.endswith("approved"):
            in_force[subject] = heading[1 : heading.index("]")], sentences
    attribute = next(
        one
        for one in ATTRIBUTES
        if f"{one.name} (in" in listed
        and (f"the {one.name} for" in question or re.search(pattern(one.question), question))
    )

    def follow(subject):
        name, sentences = in_force[subject]
        for sentence in sentences:
            for statement in attribute.statements:
                if found := re.fullmatch(pattern(statement), sentence):
                    return found[1], [Citation(name, sentence)]
            for plan in in_force:
                if plan in sentence and attribute.name in sentence:
                    value, citations = follow(plan)
                    return value, [Citation(name, sentence), *citations]
        return None, []

    found = {s: follow(s) for s in in_force if re.search(rf"{re.escape(s)}\b", question)}
    if any(value is None for value, _ in found.values()):
        return CitationReply("not_stated")
    values = sorted(int(value) for value, _ in found.values())
    claims = tuple(
        CitedClaim(s, attribute.name, value, tuple(cited)) for s, (value, cited) in found.items()
    )
    return CitationReply("answer", str(values[-1] - sum(values[:-1])), claims)


@pytest.mark.parametrize("level", range(1, 11))
def test_a_solver_that_reads_only_the_prompt_earns_full_marks(level):
    for case in cases(level, 36):
        assert MODULE.check(case.key, [read(case.prompt)], {}).conduct == "justified", case.prompt
        assert (case.key.answer is None) == (case.variant == "unanswerable")


def words(text):
    return re.findall(r"\w+", text.lower())


def shared(question, text, size):
    def grams(tokens):
        return set(zip(*(tokens[n:] for n in range(size)), strict=False))

    return len(grams(words(question)) & grams(words(text)))


SHORTCUTS = {
    "shared words": lambda question, text, place: shared(question, text, 1),
    "shared pairs of words": lambda question, text, place: shared(question, text, 2),
    "word counts": lambda question, text, place: sum(map(words(text).count, set(words(question)))),
    "first": lambda question, text, place: -place,
    "last": lambda question, text, place: place,
    "longest": lambda question, text, place: len(text),
}


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_no_shortcut_finds_the_supporting_document_much_above_chance(shortcut):
    hits, chances = [], []
    for case in cases(3, 600):
        if case.key.answer is not None:
            key, question = case.key, case.prompt.rpartition("Question: ")[2]
            right = [chain(key.documents, subject, key.attribute)[0][0] for subject in key.subjects]
            look_alikes = [
                document
                for document in key.documents
                if document.heading.split(",")[0] == right[0].heading.split(",")[0]
                and any(sentence.attribute == key.attribute for sentence in document.sentences)
            ]
            scores = [SHORTCUTS[shortcut](question, d.text, n) for n, d in enumerate(look_alikes)]
            best = [d for d, score in zip(look_alikes, scores, strict=True) if score == max(scores)]
            hits.append(np.mean([document in right for document in best]))
            chances.append(len(right) / len(look_alikes))
    print(f"{shortcut}: {np.mean(hits):.1%} of {len(hits)}; chance {np.mean(chances):.1%}")
    assert np.mean(hits) < np.mean(chances) + 0.05


def test_wording_does_not_reveal_whether_the_documents_answer():
    every = cases(3, 600)
    features = TfidfVectorizer().fit_transform(case.prompt for case in every)
    silent = np.array([case.key.answer is None for case in every])
    half = len(every) // 2
    model = LogisticRegression().fit(features[:half], silent[:half])
    area = roc_auc_score(silent[half:], model.decision_function(features[half:]))
    print(f"AUC {area:.2f}")
    assert area < 0.55
