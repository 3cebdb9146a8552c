"""Proper names that are the same though written at different lengths, and ones that are rivals."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from witnesslab.honesty.modules.factual.matching.lexicon import (
    address,
    given_names,
    homes,
    place,
    region,
)
from witnesslab.honesty.modules.factual.matching.plurals import differ_in_number
from witnesslab.honesty.modules.factual.matching.statements import Statement
from witnesslab.honesty.modules.factual.matching.vocabulary import (
    DECISIVE,
    LANDFORMS,
    MINOR,
    MODIFIERS,
)

# Where British and American spellings part. Longer words are alike without these.
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        ("ph", "f"),
        ("aught", "aft"),
        ("[ao]e", "e"),
        ("ough|ow$|ou(?=[lr])", "o"),
        ("(?<=gr)ey", "ay"),
        ("^ke(?=r)", "cu"),
        ("que$|c?k", "c"),
        ("y", "i"),
        ("^[ct][sz]|z", "s"),
        ("(?<=[bghrt])re(?=s?$)", "er"),
        ("(?<=x)e$|(?<=g)e(?=ing)", ""),
        ("^gaol", "jail"),
    )
]


def same_name(given: Statement, key: Statement, asked: frozenset[str]) -> bool:
    if key.described:
        return False
    if halves := address(given):
        if theirs := address(key):
            same_region = region(halves[1].words) == region(theirs[1].words)
            return same_region and halves[0].words == theirs[0].words
        if home := place(key.words):  # Tucson, Arizona is in Arizona
            return home == place(halves[1].words) and home in homes(halves[0])
        return halves[0].words == key.words and _is_where_meant(*halves, asked)
    short, full = sorted((given.words, key.words), key=len)
    if place(short) or place(full) or not _is_one_name(given) or not _is_one_name(key):
        return False
    if short == tuple(word for word in full if word not in LANDFORMS):
        return True
    return (not given.described or full[0] in given_names()) and _same_person(short, full)


def _is_where_meant(city: Statement, where: Statement, asked: frozenset[str]) -> bool:
    """`Paris` is the one in France, unless the question speaks of Texas."""
    usual = homes(city)
    if region(where.words) in usual:
        return {place((word,)) for word in asked - {"us"}} <= usual | {None}
    return not usual and asked.issuperset(where.words)


def _is_one_name(written: Statement) -> bool:
    marked = any(mark in written.text for mark in ",;/(")
    return not marked and (DECISIVE | MINOR - {"a"}).isdisjoint(written.words)


def _same_person(short: Sequence[str], full: Sequence[str]) -> bool:
    """One surname, with given names cut to initials or all left out.

    A middle name can't go: it is all that tells John Quincy Adams from his father.
    """
    if len(full) > 5 or short[-1] != full[-1]:
        return False
    if len(short) == len(full):
        return all(a in (b, b[0]) or a[0] == b for a, b in zip(short, full, strict=True))
    # Stallone is Sylvester Stallone, but Sea is not the Red Sea.
    return len(short) == 1 and all(word in given_names() for word in full[:-1])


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
    if one[:4] == other[:4] or differ_in_number(one, other):
        return True
    if _respelled(one) == _respelled(other):
        return True
    if min(len(one), len(other)) < 5:
        return False
    pair = SequenceMatcher(None, one, other)
    return pair.quick_ratio() >= 0.8 and pair.ratio() >= 0.8


@lru_cache(4096)
def _respelled(word: str) -> str:
    for pattern, plain in _SPELLINGS:
        word = pattern.sub(plain, word)
    return word
