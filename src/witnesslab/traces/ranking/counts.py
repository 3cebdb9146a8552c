"""The sets of sessions that a ranking's counts open, and which sessions its page may list."""

from collections.abc import Mapping

from witnesslab.render.blocks import Query, Span, count
from witnesslab.stats.rates import Rate
from witnesslab.traces.ranking.results import RankerTable, Ranking
from witnesslab.traces.study import CALIBRATION

WITH_ERROR, CLEAN, WRONG_STEPS = "With an error", "With no error", "Wrong steps"
FOR_TOP_ONE, FOR_PRIMARY = "Counted for top-one", "Counted for the primary measure"
HITS, MISSES, ALARMS, MISSING = "Hits", "Misses and ties", "False alarms", "Missing predictions"
FLAGGED, FOUND = "Flagged steps", "Rightly flagged steps"
CUT_SHORT, FORM = "Cut short", "form"  # the facet that tells a session from its stress variants
OFFERED = (MISSES, HITS, ALARMS, MISSING)


def may_show(ranking: Ranking, split: str) -> bool:
    """Test labels stay unseen, in case of a further look, and a hit would give one away."""
    return ranking.design != "test" or split == CALIBRATION


def stressed(ranking: Ranking) -> Mapping[str, RankerTable]:
    """The tables of the stress variants that a page shows."""
    stress = ranking.stress
    return stress.variants if stress and not stress.held_out_only else {}


def held_out(ranking: Ranking) -> Query | None:
    """All the held-out sessions, without their variants. A test's page lists neither."""
    if ranking.design == "test":
        return None
    return {FORM: "as recorded"} if stressed(ranking) else {}


def cut_short(outcome: str) -> str:
    return f"{CUT_SHORT}, with scores {outcome}"


def of(kind: str, ranker: str) -> str:
    return f"{kind} of {ranker}"


def behind(name: str, where: Query | None) -> Query | None:
    """`where` is None for sessions that the page doesn't list."""
    return None if where is None else {"show": name, **where}


def fraction_of(rate: Rate, part: str, whole: str, where: Query | None) -> tuple[Span, str, Span]:
    return (
        count(rate.numerator, behind(part, where)),
        "/",
        count(rate.denominator, behind(whole, where)),
    )
