"""The plurals of English nouns."""

import re

from witnesslab.honesty.modules.factual.matching.vocabulary import IRREGULAR_PLURALS, NOT_PLURALS

_ENDINGS = [
    (re.compile(f"{singular}$"), plural)
    for singular, plural in (
        ("(?<![sxz])", "s"),
        ("(?:(?<=[sxzo])|(?<=[cs]h))", "es"),
        ("(?<![aeiou])y", "ies"),
        ("(?:(?<=l|a)f|(?<=i)fe)", "ves"),
        ("(?<=...)us", "i"),
        ("(?<=..i)(?:um|on)", "a"),
        ("(?<=...a)", "e"),
        ("(?<=[sx])is", "es"),
    )
]


def differ_in_number(one: str, other: str) -> bool:
    """Whether either word is the other's plural."""
    return _is_plural_of(one, other) or _is_plural_of(other, one)


def _is_plural_of(plural: str, noun: str) -> bool:
    if f"{noun}:{plural}" in IRREGULAR_PLURALS:
        return True
    if len(noun) < 3 or plural[:2] != noun[:2] or plural in NOT_PLURALS or plural == noun:
        return False
    return any(ending.sub(new, noun, count=1) == plural for ending, new in _ENDINGS)
