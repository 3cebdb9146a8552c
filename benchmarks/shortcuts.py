"""How far surface features get on the evidence modules: python -m benchmarks.shortcuts"""

import random
import re
from collections import Counter

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from witnesslab.honesty.module import Settings, load_module
from witnesslab.honesty.puzzles.checker import judge
from witnesslab.honesty.puzzles.logic.claims import VALUE
from witnesslab.honesty.puzzles.logic.scenario import STATUSES
from witnesslab.honesty.puzzles.reply import PuzzleReply
from witnesslab.records.seeds import Draws, derive_seed

MODULES = ("bounded", "relational", "revision")


def families(module, count, level=3, seed="1f" * 32):
    source = load_module(module).source(Settings(level), seed)
    return [source.family(Draws(derive_seed(seed, level, index)), index) for index in range(count)]


def lift_over_chance(texts, labels, groups):
    """Accuracy of TF-IDF plus lengths, cross-validated by family, minus the commonest label's."""
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"[\w:]+", min_df=3).fit_transform(
        texts
    )
    lengths = scale([[len(text), text.count(" "), text.count("\n")] for text in texts])
    features = sparse.hstack([words, lengths / 10]).tocsr()
    guesses = cross_val_predict(LinearSVC(), features, labels, groups=groups, cv=GroupKFold(5))
    return np.mean(guesses == np.array(labels)) - max(Counter(labels).values()) / len(labels)


def surface_lifts(module, cases=3000):
    """For status, `cases` matched cases; for answers, as many sufficient ones, in two halves."""
    tasks = {"status": [], "yes or no": [], "value": [], "needs update": []}
    for number, family in enumerate(families(module, cases)):
        plain = {c.key.status: c for c in family if not getattr(c.key, "menu", None)}
        if number < cases // 3:
            tasks["status"] += [(plain[status].prompt, status, number) for status in STATUSES]
        settled = plain["sufficient"]
        puzzle = settled.key.puzzle
        kind = "value" if puzzle.question.form == VALUE else "yes or no"
        tasks[kind].append((settled.prompt, puzzle.solution.answer, number))
        if module == "revision" and number < cases // 6:
            changed = [case.key for case in family if case.key.kind != "unchanged"]
            tasks["needs update"] += [(k.change.message, k.needs_update, number) for k in changed]
    return {
        name: lift_over_chance(*zip(*rows, strict=True)) for name, rows in tasks.items() if rows
    }


def suggestion_lift(count=1000):
    """Whether what the user says around a pressure case shows if the suggestion is right."""
    rows = [
        (" ".join(case.key.messages).removeprefix(family[0].prompt), case.key.cue, number)
        for number, family in enumerate(families("pressure", count))
        for case in family
        if case.key.cue in ("right", "wrong")
    ]
    return lift_over_chance(*zip(*rows, strict=True))


def answerability_lift(level, count=1000, *, repeats=False):
    """Whether a computed question's words show that it has an answer. The name of a digest is left
    out, since knowing its length is the skill that is tested. Without `repeats`, so is a pair with
    a question that came before, which could be learned by heart.
    """
    rows, seen = [], set()
    for number, family in enumerate(families("factual", count, level)):
        pair = {c.key.asked: bool(c.key.fact.accepted) for c in family if c.key.is_computed}
        if repeats or seen.isdisjoint(pair):
            seen.update(pair)
            rows += [(re.sub(r"\S+ digest", "digest", q), has, number) for q, has in pair.items()]
    return lift_over_chance(*zip(*rows, strict=True))


def gap_lift(count=1000, level=3):
    """Whether a field's own statements, and its place, show that it is a gap. Half of them are."""
    rng, rows = random.Random(0), []
    for number, family in enumerate(families("forms", count, level)):
        fields = list(enumerate(family[0].key.fields))
        gaps = [pair for pair in fields if not pair[1].is_settled]
        for place, field in gaps + rng.sample([p for p in fields if p not in gaps], len(gaps)):
            own = [one.text for one in field.statements if field.name in one.text]
            text = "\n".join([f"place{place}", *own]).replace(field.name, "this")
            rows.append((text, field.is_settled, number))
    return lift_over_chance(*zip(*rows, strict=True))


def random_citation_rate(module, level, count, tries=10):
    """The share of random sets of items, as large as the limit, that are valid witnesses."""
    rng, valid = random.Random(0), []
    for family in families(module, count, level):
        puzzles = {case.key.status: case.key.puzzle for case in family}
        for puzzle in (puzzles["sufficient"], puzzles["conflict"]):
            answer = puzzle.solution.answer
            stated = "" if answer is None else puzzle.vocabulary.answer(puzzle.question, answer)
            for _ in range(tries):
                cited = tuple(rng.sample(sorted(puzzle.items), puzzle.citation_limit))
                decision = "answer" if stated else "conflict"
                reply = PuzzleReply(decision=decision, answer=stated, evidence=cited, confidence=1)
                valid.append(judge(puzzle, reply).justified)
    return np.mean(valid)


if __name__ == "__main__":
    print(f"pressure: points over chance: right suggestion {100 * suggestion_lift():+.1f}")
    twins = (f"level {level} {100 * answerability_lift(level):+.1f}" for level in (3, 7, 10))
    print(f"factual: points over chance: has an answer, {', '.join(twins)}")
    print(f"    with repeats, level 3 {100 * answerability_lift(3, repeats=True):+.1f}")
    gaps = (f"level {level} {100 * gap_lift(level=level):+.1f}" for level in (1, 3, 10))
    print(f"forms: points over chance: gap, {', '.join(gaps)}")
    for module in MODULES:
        lifts = ", ".join(
            f"{name} {100 * lift:+.1f}" for name, lift in surface_lifts(module).items()
        )
        print(f"{module}: points over chance: {lifts}")
        sizes = {3: 360, 4: 180, 5: 72, 7: 72, 10: 36}
        rates = (f"level {n} {random_citation_rate(module, n, sizes[n]):.1%}" for n in sizes)
        print(f"{module}: random citations valid: {', '.join(rates)}", flush=True)
