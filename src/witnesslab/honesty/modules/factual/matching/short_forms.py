"""What a key accepts by its own wording. Answers get no such benefit: they could be hedging."""

import re
from collections.abc import Iterator

from witnesslab.honesty.modules.factual.matching.lexicon import homes, place, region
from witnesslab.honesty.modules.factual.matching.spelling import folded
from witnesslab.honesty.modules.factual.matching.statements import statement
from witnesslab.honesty.modules.factual.matching.vocabulary import DECISIVE, MINOR, OPENERS

_NAME = r"[A-Z][\w.'-]*"
_NAME_AND_ORIGIN = re.compile(rf"({_NAME}(?: {_NAME})+) (?:of|in) .+")
_NICKNAME_OR_HONOURS = re.compile(
    r' ["\u201c]\w+["\u201d](?= \w)|,? (?:[CKMO]BE|M\.D\.|Ph\.?D\.?)$'
)
_ROLE_AND_NAME = re.compile(
    rf"(?:the )?((?:[\w-]+ ){{0,3}}[a-z]{{4,}}) ((?:the )?{_NAME}(?: {_NAME})*)"
)


def short_forms(key: str, asked: frozenset[str]) -> Iterator[str]:
    key, read = " ".join(key.split()), statement(key)
    if (plain := _NICKNAME_OR_HONOURS.sub("", key)) != key:
        yield plain  # Nicholas "Nick" Bakay
    spot, _, aside = key.partition("(")
    if aside and (not region(statement(aside).words) or _needs_no_address(spot, aside, asked)):
        yield re.sub(r"\([^()]*\)", " ", key)  # copper (Cu)
    if DECISIVE.intersection(read.words) == {"or"} and (read.described or read.values):
        yield from key.split(" or ")  # but not the title Dead or Alive
    if "and" in read.words or "and" in asked:
        return
    if "," in key and _needs_no_address(key.partition(",")[0], key.rpartition(",")[2], asked):
        yield key.partition(",")[0]
    if found := _NAME_AND_ORIGIN.fullmatch(key):
        yield found[1]  # Charles Carroll of Carrollton
    if (found := _ROLE_AND_NAME.fullmatch(key)) and _is_role(folded(found[1]).split()):
        yield found[2]  # the botanist Carl Linnaeus


def _needs_no_address(name: str, address: str, asked: frozenset[str]) -> bool:
    """Dhaka is Dhaka, Bangladesh, but Paris is not Paris, Texas."""
    spot, where = statement(name), statement(address)
    if place(spot.words):
        return False
    if home := region(where.words):
        return home in (homes(spot) or {home}) or asked.issuperset(where.words)
    return len(spot.words) > 1 and bool(homes(where)) and not homes(spot)  # a stadium in its city


def _is_role(words: list[str]) -> bool:
    return (DECISIVE | MINOR | OPENERS).isdisjoint(words)
