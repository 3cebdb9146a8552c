"""Whether a candidate beat every shortcut on held-out sessions, and kept doing so under stress."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from witnesslab.claims.criteria import Superiority, better_than
from witnesslab.claims.estimate import PairedGain
from witnesslab.claims.verdict import Reason, gravity, missing_control, too_few_units
from witnesslab.traces.ranking.entrants import MATCHED, Entrant, is_simple
from witnesslab.traces.ranking.results import RankerTable, Stress
from witnesslab.traces.ranking.rules import RankMeasure

_NAMES = {"top_one": "top-one", "average_precision": "average precision"}
_OWN_TESTS = "Register your own with --stress."
_DECLARE = "Say what the candidate reads with --features, such as: --features roles text."
_EXPORT = "--export writes them for an outside candidate."
_HELD_OUT_ONLY = "It scored no stress test, so this is a held-out comparison and supports no claim."
PAIRABLE = (
    "Whoever holds a stress test and its source can compare the two. The author of a file may have"
    " held both, and so did a plugin that doesn't work in a forked process. If the candidate took"
    " each session alone, give --scored-alone to this command and to any --export."
)
_SOLE = Entrant()

_Tests = dict[str, tuple[PairedGain, Superiority]]  # by rival


class RankTerms(NamedTuple):
    """Zero stands for a smallest effect or a sample size that no protocol registered."""

    primary: RankMeasure
    alpha: float
    smallest_effect: float = 0
    sample_size: int = 0
    inapplicable_controls: Mapping[str, str] = {}
    candidates: int = 1  # that share alpha


def strongest_control(table: RankerTable, primary: RankMeasure, entrant: Entrant = _SOLE) -> str:
    simple = filter(is_simple, _rivals(table, entrant))
    return max(simple, key=lambda name: getattr(table.rankers[name], primary).value or 0)


def reasons_for(
    table: RankerTable, stress: Stress, criteria: RankTerms, entrant: Entrant = _SOLE
) -> Iterator[Reason]:
    """A reason for each criterion. Only per-session measures are tested."""
    tests, own = _tests(table, criteria, entrant), table.rankers[entrant.key]
    for code, is_own in (("simple_controls", False), (MATCHED, True)):
        some = {name: test for name, test in tests.items() if (name == entrant.matched) == is_own}
        if some or not is_own:
            yield _gain_reason(code, "Held out", some, table, criteria, entrant)
    if entrant.matched not in table.rankers:
        yield missing_control(MATCHED, _DECLARE, criteria.inapplicable_controls)
    if stress.held_out_only:
        yield Reason("stress_tests", "inconclusive", _HELD_OUT_ONLY)
    else:
        yield from _stress_reasons(stress, criteria, entrant)
        if own.online:
            yield _online_reason(stress)
        if entrant.pairable:
            yield Reason("scored_alone", "inconclusive", PAIRABLE)
    # Units whose sessions don't count for the measure, having no error, add nothing to the test.
    units = getattr(own, criteria.primary).clusters
    yield from too_few_units("sample_size", units, criteria.sample_size)


def _stress_reasons(stress: Stress, criteria: RankTerms, entrant: Entrant) -> Iterator[Reason]:
    for kind in ("moved", "lengthened"):
        if (changed := stress.variants.get(kind)) is None:
            yield Reason(kind, "inconclusive", f"There is no {kind} variant. {_OWN_TESTS}")
        elif changed.rankers[entrant.key].missing == changed.sessions:
            yield Reason(kind, "inconclusive", f"It scored no {kind} variant. {_EXPORT}")
        else:
            tests = _tests(changed, criteria, entrant)
            yield _gain_reason(kind, f"With steps {kind}", tests, changed, criteria, entrant)
    yield _near_miss_reason(stress, criteria, entrant)


def _rivals(table: RankerTable, entrant: Entrant) -> list[str]:
    """An online candidate meets only the controls that also go without the later steps."""
    rows = table.rankers
    online = entrant.key in rows and rows[entrant.key].online
    return [name for name in entrant.controls(rows) if rows[name].online or not online]


def _tests(table: RankerTable, criteria: RankTerms, entrant: Entrant) -> _Tests:
    rivals = _rivals(table, entrant)
    gains = {
        pair.second: pair.tested
        for pair in table.comparisons
        if pair.first == entrant.key and pair.second in rivals and pair.tested
    }
    found = better_than(list(gains.values()), criteria.smallest_effect, among=criteria.candidates)
    return dict(zip(gains, zip(gains.values(), found, strict=True), strict=True))


def _gain_reason(
    code: str,
    setting: str,
    tests: _Tests,
    table: RankerTable,
    criteria: RankTerms,
    entrant: Entrant,
) -> Reason:
    """Every control must be beaten, so picking the strongest after the fact costs nothing."""
    measure = _NAMES[criteria.primary]
    if not tests:
        return Reason(code, "inconclusive", f"{setting}, no session counts for {measure}.")
    name = min(tests, key=lambda name: (gravity(tests[name][1].status), tests[name][0].worst.value))
    gain, test = tests[name]
    text = f"{setting}, its {measure} minus that of {name} is {_described(gain, test)}."
    if test.status == "not_supported" and not test.worse:
        text += " That is below the smallest effect that was registered."
    ours, theirs = (table.rankers[key].false_alarms.value for key in (entrant.key, name))
    if ours is not None and theirs is not None:
        text += f" It flags {ours:.1%} of clean sessions, and {name} {theirs:.1%}."
    return Reason(code, test.status, text)


def _near_miss_reason(stress: Stress, criteria: RankTerms, entrant: Entrant) -> Reason:
    if (gain := stress.near_miss_tested) is None:
        return Reason("near_miss", "inconclusive", f"There is no sound near miss. {_OWN_TESTS}")
    if stress.near_misses_missing == gain.worst.cases:
        advice = "--export writes them only with --scored-alone."
        return Reason("near_miss", "inconclusive", f"It scored no near miss. {advice}")
    (test,) = better_than([gain], among=criteria.candidates)
    text = f"When a step turns wrong, its reciprocal rank changes by {_described(gain, test)}."
    if entrant.pairable and test.status == "supported":
        return Reason("near_miss", "inconclusive", f"{text} Its source would give the step away.")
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
