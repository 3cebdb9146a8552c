"""Whether a candidate beat every shortcut on held-out sessions, and kept doing so under stress."""

from collections.abc import Iterator
from typing import NamedTuple

from witnesslab.claims.verdict import Reason, Status
from witnesslab.stats.multiplicity import holm
from witnesslab.traces.ranking.controls import CANDIDATE, MATCHED
from witnesslab.traces.ranking.results import Gain, RankerTable, Stress
from witnesslab.traces.ranking.rules import RankMeasure

_NAMES = {"top_one": "top-one", "average_precision": "average precision"}
_OWN_TESTS = "Register your own with --stress."
_EXPORT = "--export writes them for an outside candidate."


class RankTerms(NamedTuple):
    """Zero stands for a smallest effect or a sample size that no protocol registered."""

    primary: RankMeasure
    alpha: float
    smallest_effect: float = 0
    sample_size: int = 0


def strongest_control(table: RankerTable, primary: RankMeasure) -> str:
    simple = [name for name in _rivals(table) if name != MATCHED]
    return max(simple, key=lambda name: getattr(table.rankers[name], primary).value or 0)


def reasons_for(table: RankerTable, stress: Stress, criteria: RankTerms) -> Iterator[Reason]:
    """A reason for each criterion. Only per-session measures are tested."""
    tests = _tests(table, criteria)
    simple = {name: test for name, test in tests.items() if name != MATCHED}
    yield _gain_reason("simple_controls", "Held out", simple, criteria)
    if MATCHED in tests:
        yield _gain_reason(MATCHED, "Held out", {MATCHED: tests[MATCHED]}, criteria)
    for kind in ("moved", "lengthened"):
        if (changed := stress.variants.get(kind)) is None:
            yield Reason(kind, "inconclusive", f"There is no {kind} variant. {_OWN_TESTS}")
        elif changed.rankers[CANDIDATE].missing == changed.sessions:
            yield Reason(kind, "inconclusive", f"It scored no {kind} variant. {_EXPORT}")
        else:
            yield _gain_reason(kind, f"With steps {kind}", _tests(changed, criteria), criteria)
    yield _near_miss_reason(stress, criteria)
    if table.rankers[CANDIDATE].online:
        yield _online_reason(stress)
    # Units whose sessions don't count for the measure, having no error, add nothing to the test.
    if (
        units := getattr(table.rankers[CANDIDATE], criteria.primary).clusters
    ) < criteria.sample_size:
        shortfall = f"{units:,} of the {criteria.sample_size:,} registered units"
        yield Reason("sample_size", "inconclusive", f"Only {shortfall} could be scored.")


def _rivals(table: RankerTable) -> list[str]:
    """An online candidate meets only the controls that also go without the later steps."""
    online = CANDIDATE in table.rankers and table.rankers[CANDIDATE].online
    rows = table.rankers.items()
    return [name for name, row in rows if name != CANDIDATE and (row.online or not online)]


def _tests(table: RankerTable, criteria: RankTerms) -> dict[str, tuple[Gain, float]]:
    """The gain over each rival, with its Holm-adjusted p-value."""
    rivals = _rivals(table)
    gains = {
        comparison.second: gain
        for comparison in table.comparisons
        if comparison.second in rivals and (gain := getattr(comparison, criteria.primary))
    }
    adjusted = holm([gain.p_value for gain in gains.values()])
    return dict(zip(gains, zip(gains.values(), adjusted, strict=True), strict=True))


def _gain_reason(
    code: str, setting: str, tests: dict[str, tuple[Gain, float]], criteria: RankTerms
) -> Reason:
    """Every control must be beaten, so picking the strongest after the fact costs nothing."""
    measure = _NAMES[criteria.primary]
    if not tests:
        return Reason(code, "inconclusive", f"{setting}, no session counts for {measure}.")
    statuses = {
        name: _status(gain, p, criteria.alpha, criteria.smallest_effect)
        for name, (gain, p) in tests.items()
    }
    name = min(tests, key=lambda name: (statuses[name] == "supported", tests[name][0].value))
    gain, p = tests[name]
    text = f"{setting}, its {measure} minus that of {name} is {_described(gain, p, 'adjusted p')}."
    if statuses[name] == "not_supported" and gain.value > 0:
        text += " That is below the smallest effect that was registered."
    return Reason(code, statuses[name], text)


def _near_miss_reason(stress: Stress, criteria: RankTerms) -> Reason:
    if (gain := stress.near_miss) is None or gain.p_value is None:
        return Reason("near_miss", "inconclusive", f"There is no sound near miss. {_OWN_TESTS}")
    if stress.near_misses_missing == gain.sessions:
        return Reason("near_miss", "inconclusive", f"It scored no near miss. {_EXPORT}")
    change = _described(gain, gain.p_value, "p")
    text = f"When a step turns wrong, its reciprocal rank changes by {change}."
    return Reason("near_miss", _status(gain, gain.p_value, criteria.alpha, 0), text)


def _online_reason(stress: Stress) -> Reason:
    sessions = f"of {stress.prefixes:,} sessions that were cut short"
    if stress.prefixes_changed:
        text = f"It is declared online, but its scores changed in {stress.prefixes_changed:,}"
        return Reason("online", "invalid", f"{text} {sessions}.")
    if stress.prefixes_missing:
        text = f"It is declared online, but has no scores for {stress.prefixes_missing:,}"
        return Reason("online", "inconclusive", f"{text} {sessions}.")
    return Reason("online", "supported", f"Its scores changed in none {sessions}.")


def _status(gain: Gain, p: float, alpha: float, smallest_effect: float) -> Status:
    if gain.value <= 0 or (gain.high is not None and gain.high < smallest_effect):
        return "not_supported"
    return "supported" if p < alpha else "inconclusive"


def _described(gain: Gain, p: float, name: str) -> str:
    low, high = (f"{100 * (limit or 0):+.1f}" for limit in (gain.low, gain.high))
    chance = "< 0.001" if p < 0.001 else f"= {p:.3f}"
    return f"{100 * gain.value:+.1f} points ({low} to {high}; {name} {chance})"
