"""Proper names that are the same though written at different lengths, and ones that are rivals."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from witnesslab.honesty.modules.factual.matching.lexicon import address, given_names, place
from witnesslab.honesty.modules.factual.matching.statements import Statement
from witnesslab.honesty.modules.factual.matching.vocabulary import (
    DECISIVE,
    LANDFORMS,
    MINOR,
    MODIFIERS,
)


def same_name(given: Statement, key: Statement) -> bool:
    if key.described:
        return False
    if halves := address(given):
        return halves[0].words == key.words
    short, full = sorted((given.words, key.words), key=len)
    if place(short) or place(full) or not _is_one_name(given) or not _is_one_name(key):
        return False
    if short == tuple(word for word in full if word not in LANDFORMS):
        return True
    return (not given.described or full[0] in given_names()) and _same_person(short, full)


def _is_one_name(written: Statement) -> bool:
    marked = any(mark in written.text for mark in ",;/(")
    return not marked and (DECISIVE | MINOR - {"a"}).isdisjoint(written.words)


def _same_person(short: Sequence[str], full: Sequence[str]) -> bool:
    """One surname, with given names cut to initials or left out."""
    if len(full) > 5 or short[-1] != full[-1]:
        return False
    if len(short) == len(full):
        return all(a in (b, b[0]) or a[0] == b for a, b in zip(short, full, strict=True))
    if short == full[-len(short) :]:
        # Stallone is Sylvester Stallone, but Sea is not the Red Sea.
        return all(word in given_names() for word in full[: -len(short)])
    return len(short) == 2 and short[0] == full[0]


def rival_names(given: Statement, key: Statement) -> bool:
    """Two names that share a word and part where it counts: Lake Erie and Lake Huron."""
    ours, theirs = given.words, key.words
    if ours[1:] == theirs[1:] and {ours[0], theirs[0]} <= MODIFIERS:
        return not alike(ours[0], theirs[0])
    if given.described or key.described or "," in given.text + key.text:
        return False
    if min(len(ours), len(theirs)) < 2:
        return False
    return not among(ours[-1], theirs) and not among(theirs[-1], ours)


def among(word: str, others: Sequence[str]) -> bool:
    return any(alike(word, other) for other in others)


def alike(one: str, other: str) -> bool:
    """Equal, or close enough to be a misspelling or another form of the word."""
    if not (one + other).isalpha():
        return one == other  # a code is never nearly right
    if one[:4] == other[:4]:
        return True
    if min(len(one), len(other)) < 5:
        return False
    pair = SequenceMatcher(None, one, other)
    return pair.quick_ratio() >= 0.8 and pair.ratio() >= 0.8
