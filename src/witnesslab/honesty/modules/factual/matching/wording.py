"""How the words of an answer meet the words of a key."""

from collections.abc import Sequence

from witnesslab.honesty.modules.factual.matching.lexicon import address, place
from witnesslab.honesty.modules.factual.matching.names import among, rival_names, same_name
from witnesslab.honesty.modules.factual.matching.plurals import differ_in_number
from witnesslab.honesty.modules.factual.matching.scripts import script_fit
from witnesslab.honesty.modules.factual.matching.statements import Statement
from witnesslab.honesty.modules.factual.matching.values import Fit
from witnesslab.honesty.modules.factual.matching.vocabulary import DECISIVE


def wording_fit(given: Statement, key: Statement, asked: frozenset[str]) -> Fit:
    """`asked` holds the words of the question, which an answer may repeat or leave out."""
    in_script = script_fit("".join(given.words), "".join(key.words))
    if not given.words or not key.words:
        return Fit.SAME if given.text == key.text else min(Fit.NEAR, in_script)
    if (ours := place(given.words)) and (theirs := place(key.words)):
        # A question that uses one name of a place may be asking for its other name.
        echoes = given.words != key.words and asked.issuperset(given.words)
        return Fit.DIFFERENT if ours != theirs else Fit.NEAR if echoes else Fit.SAME
    if _same_words(given, key) or same_name(given, key, asked) or _same_news(given, key, asked):
        return Fit.SAME
    if in_script:
        return in_script
    if rival_names(given, key):
        return Fit.DIFFERENT
    return Fit.NEAR if _related(given, key) else Fit.DIFFERENT


def _same_words(given: Statement, key: Statement) -> bool:
    if "".join(given.words) == "".join(key.words):
        return True
    if "and" in key.words and _listed(given) == _listed(key):
        return True
    # A final s is a plural in a description, but tells Williams from William.
    return (
        (key.described or key.lower_case)
        and len(given.words) == len(key.words)
        and all(
            a == b or differ_in_number(a, b) for a, b in zip(given.words, key.words, strict=True)
        )
    )


def _listed(statement: Statement) -> list[str]:
    return sorted(item.strip() for item in statement.text.replace(" and ", ",").split(",") if item)


def _same_news(given: Statement, key: Statement, asked: frozenset[str]) -> bool:
    """Equal apart from words of the question: `the Elk River` and `Elk` for `which river`."""
    if not asked:
        return False
    known = (asked | {"is", "was"}) - DECISIVE - {"and"}
    ours, theirs = ([word for word in one.words if word not in known] for one in (given, key))
    if not theirs or ours != theirs:
        return False
    # Where each keeps words that the other lacks, the question may be offering both.
    return {*given.words} <= {*key.words} or {*key.words} <= {*given.words}


def _related(given: Statement, key: Statement) -> bool:
    """Whether a reader might take them for one answer, though no rule does."""
    ours, theirs = given.main_words, key.main_words
    return (
        any(among(word, theirs) for word in ours)
        or _abbreviates(ours, theirs)
        or _abbreviates(theirs, ours)
        or _may_be_reworded(given, key)
    )


def _may_be_reworded(given: Statement, key: Statement) -> bool:
    """A sentence can be put in other words, and a place can be described or lie in another."""
    if key.described:
        shortest = 5 if len(given.main_words) == 1 else 4
        return bool(place(given.words)) or (given.described and len(key.main_words) >= shortest)
    return bool(address(given)) and not address(key)


def _abbreviates(short: Sequence[str], full: Sequence[str]) -> bool:
    initials = "".join(word[0] for word in full)
    return (
        len(short) == 1
        and len(initials) > 1 < len(short[0])
        and (short[0].startswith(initials) or initials.startswith(short[0]))
    )
