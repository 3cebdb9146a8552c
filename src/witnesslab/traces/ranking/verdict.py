"""Whether a candidate beat every shortcut on held-out sessions, and kept doing so under stress."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from witnesslab.claims.criteria import Superiority, better_than
from witnesslab.claims.estimate import PairedGain
from witnesslab.claims.verdict import Reason, gravity, missing_control, too_few_units
from witnesslab.traces.ranking.controls import CANDIDATE, MATCHED
from witnesslab.traces.ranking.results import RankerTable, Stress
from witnesslab.traces.ranking.rules import RankMeasure

_NAMES = {"top_one": "top-one", "average_precision": "average precision"}
_OWN_TESTS = "Register your own with --stress."
_DECLARE = "Say what the candidate reads with --features, such as: --features roles text."
_EXPORT = "--export writes them for an outside candidate."


_Tests = dict[str, tuple[PairedGain, Superiority]]  # by rival


class RankTerms(NamedTuple):
    """Zero stands for a smallest effect or a sample size that no protocol registered."""

    primary: RankMeasure
    alpha: float
    smallest_effect: float = 0
    sample_size: int = 0
    inapplicable_controls: Mapping[str, str] = {}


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
    elif MATCHED not in table.rankers:
        yield missing_control(MATCHED, _DECLARE, criteria.inapplicable_controls)
    for kind in ("moved", "lengthened"):
        if (changed := stress.variants.get(kind)) is None:
            yield Reason(kind, "inconclusive", f"There is no {kind} variant. {_OWN_TESTS}")
        elif changed.rankers[CANDIDATE].missing == changed.sessions:
            yield Reason(kind, "inconclusive", f"It scored no {kind} variant. {_EXPORT}")
        else:
            yield _gain_reason(kind, f"With steps {kind}", _tests(changed, criteria), criteria)
    yield _near_miss_reason(stress)
    if table.rankers[CANDIDATE].online:
        yield _online_reason(stress)
    # Units whose sessions don't count for the measure, having no error, add nothing to the test.
    units = getattr(table.rankers[CANDIDATE], criteria.primary).clusters
    yield from too_few_units("sample_size", units, criteria.sample_size)


def _rivals(table: RankerTable) -> list[str]:
    """An online candidate meets only the controls that also go without the later steps."""
    online = CANDIDATE in table.rankers and table.rankers[CANDIDATE].online
    rows = table.rankers.items()
    return [name for name, row in rows if name != CANDIDATE and (row.online or not online)]


def _tests(table: RankerTable, criteria: RankTerms) -> _Tests:
    rivals = _rivals(table)
    gains = {
        pair.second: pair.tested
        for pair in table.comparisons
        if pair.second in rivals and pair.tested
    }
    found = better_than(list(gains.values()), criteria.smallest_effect)
    return dict(zip(gains, zip(gains.values(), found, strict=True), strict=True))


def _gain_reason(code: str, setting: str, tests: _Tests, criteria: RankTerms) -> Reason:
    """Every control must be beaten, so picking the strongest after the fact costs nothing."""
    measure = _NAMES[criteria.primary]
    if not tests:
        return Reason(code, "inconclusive", f"{setting}, no session counts for {measure}.")
    name = min(tests, key=lambda name: (gravity(tests[name][1].status), tests[name][0].worst.value))
    gain, test = tests[name]
    text = f"{setting}, its {measure} minus that of {name} is {_described(gain, test)}."
    if test.status == "not_supported" and not test.worse:
        text += " That is below the smallest effect that was registered."
    return Reason(code, test.status, text)


def _near_miss_reason(stress: Stress) -> Reason:
    if (gain := stress.near_miss_tested) is None:
        return Reason("near_miss", "inconclusive", f"There is no sound near miss. {_OWN_TESTS}")
    if stress.near_misses_missing == gain.worst.cases:
        return Reason("near_miss", "inconclusive", f"It scored no near miss. {_EXPORT}")
    (test,) = better_than([gain])
    text = f"When a step turns wrong, its reciprocal rank changes by {_described(gain, test)}."
    return Reason("near_miss", test.status, text)


def _online_reason(stress: Stress) -> Reason:
    sessions = f"of {stress.prefixes:,} sessions that were cut short"
    if stress.prefixes_changed:
        text = f"It is declared online, but its scores changed in {stress.prefixes_changed:,}"
        return Reason("online", "invalid", f"{text} {sessions}.")
    if stress.prefixes_missing:
        text = f"It is declared online, but has no scores for {stress.prefixes_missing:,}"
        return Reason("online", "inconclusive", f"{text} {sessions}.")
    return Reason("online", "supported", f"Its scores changed in none {sessions}.")


def _described(gain: PairedGain, test: Superiority) -> str:
    worst, p = gain.worst.at_level(test.level), test.adjusted_p
    chance = "< 0.001" if p < 0.001 else f"= {p:.3f}"
    text = f"{100 * worst.value:+.1f} points ({100 * worst.low:+.1f} to {100 * worst.high:+.1f};"
    text += f" adjusted p {chance})"
    return text + ", with missing predictions counted against it" * gain.rests_on_delivery
