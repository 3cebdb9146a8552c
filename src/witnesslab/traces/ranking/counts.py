"""The sets of sessions that a ranking's counts open, and which sessions its page may list."""

from witnesslab.render.blocks import Query, Span, count
from witnesslab.stats.rates import Rate
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.study import CALIBRATION

WITH_ERROR, CLEAN, WRONG_STEPS = "With an error", "With no error", "Wrong steps"
FOR_TOP_ONE, FOR_PRIMARY = "Counted for top-one", "Counted for the primary measure"
HITS, MISSES, ALARMS, MISSING = "Hits", "Misses", "False alarms", "Missing predictions"
FLAGGED, FOUND = "Flagged steps", "Rightly flagged steps"
OFFERED = (MISSES, HITS, ALARMS, MISSING)


def may_show(ranking: Ranking, split: str) -> bool:
    """Test labels stay unseen, in case of a further look, and a hit would give one away."""
    return ranking.design != "test" or split == CALIBRATION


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
