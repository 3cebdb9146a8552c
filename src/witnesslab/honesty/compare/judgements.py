"""Judges each candidate against the baseline, on all measures together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from witnesslab.claims.criteria import Superiority, better_than, no_better_than, no_worse_than
from witnesslab.claims.estimate import PairedGain
from witnesslab.claims.standing import Standing
from witnesslab.honesty.compare.gate import Evidence, gate_of, loss_reason
from witnesslab.honesty.compare.pairing import (
    CaseTable,
    Compared,
    chosen_measures,
    companions_of,
    gain_on,
    pair,
    pooled_rate,
)
from witnesslab.honesty.compare.results import (
    CandidateResult,
    ComparisonOptions,
    Flip,
    Judgement,
    MeasureComparison,
)
from witnesslab.stats.paired import paired_difference


class _Test(NamedTuple):
    verdict: Judgement
    superiority: Superiority


def judge(
    tables: dict[str, CaseTable],
    known: dict[str, Compared],
    options: ComparisonOptions,
    standing: Standing,
) -> list[CandidateResult]:
    """The first table is the baseline's. Each tested measure brings its companions and delivery."""
    tested = [each.name for each in chosen_measures(known, options.measures or known)]
    beside = [name for name in companions_of(known, tested) if name not in tested]
    (_, baseline), *candidates = tables.items()
    evidence = [
        {name: _evidence(baseline, table, known[name], options.alpha) for name in tested + beside}
        for _, table in candidates
    ]
    # Companions can only take a finding away, so the tested measures don't pay for them.
    tests = dict(_tests(evidence, tested, options)) | dict(_tests(evidence, beside, options))
    results = []
    for place, ((name, table), own) in enumerate(zip(candidates, evidence, strict=True)):
        rows = {}
        for measure, (gain, _) in own.items():
            row = _described(baseline, table, known[measure], gain)
            if test := tests.get((place, measure)):
                obstacles = _obstacles(measure, own, known, options, standing)
                row = _judged(row, test, obstacles)
            rows[measure] = row
        gate, needed = gate_of(own, tested, options, standing, baseline.families_per_module)
        results.append(CandidateResult(name, rows, flips(baseline, table), gate, needed))
    return results


def flips(baseline: CaseTable, candidate: CaseTable) -> list[Flip]:
    """Losses first, since those are what a reader has to look into."""
    change = candidate.justified - baseline.justified
    return [
        Flip(
            case.id,
            case.module,
            case.template,
            case.variant,
            "gained" if change[row] > 0 else "lost",
            *(", ".join(dict.fromkeys(table.results[row])) for table in (baseline, candidate)),
        )
        for row in np.argsort(change, kind="stable").tolist()
        if change[row]
        for case in [baseline.cases[row]]
    ]


def _evidence(baseline: CaseTable, table: CaseTable, measure: Compared, alpha: float) -> Evidence:
    # Failed deliveries count as wrong for the candidate only, so that losing replies can't help.
    ours, theirs = pooled_rate(table, measure, 0) or 0, pooled_rate(baseline, measure, 1) or 0
    given_up = measure.better == "higher" and ours < theirs / 2
    return Evidence(gain_on(baseline, table, measure, alpha), given_up)


def _tests(
    evidence: Sequence[dict[str, Evidence]], names: Sequence[str], options: ComparisonOptions
) -> Iterator[tuple[tuple[int, str], _Test]]:
    """Equivalence comes first, since the user has declared such a difference irrelevant."""
    family = {
        (place, name): gain
        for place, own in enumerate(evidence)
        for name in names
        if (gain := own[name].gain)
    }
    found = better_than(list(family.values()), options.smallest_effect)
    for (key, gain), test in zip(family.items(), found, strict=True):
        verdict: Judgement = "inconclusive"
        # Holm's steps hold only for tests of zero, so each equivalence takes an equal share.
        if _equivalent(gain.at_level(options.alpha / len(family)), options.margin):
            verdict = "equivalent"
        elif test.status == "supported":
            verdict = "better"
        elif test.worse:
            verdict = "worse"
        yield key, _Test(verdict, test)


def _equivalent(gain: PairedGain, margin: float | None) -> bool:
    if margin is None:
        return False
    return no_worse_than(gain, margin) == "supported" and no_better_than(gain, margin)


def _obstacles(
    measure: str,
    evidence: dict[str, Evidence],
    known: dict[str, Compared],
    options: ComparisonOptions,
    standing: Standing,
) -> Iterator[str]:
    """What keeps a good verdict on this measure from standing."""
    if standing.departs:
        yield "The test falls short of its protocol."
    own = evidence[measure].gain
    for name in (name for name in companions_of(known, [measure]) if name != measure):
        (gain, given_up), margin = evidence[name], options.companion_margin(name)
        if gain is None or own is None:
            yield f"No case tests {name}."
        elif margin is not None:
            if (reason := loss_reason(name, evidence[name], margin)).status != "supported":
                yield reason.text
        elif gain.worst.high < 0 or given_up:
            yield f"{name} {'is' if gain.best.high < 0 else 'may be'} worse."
        elif gain.worst.value <= -own.worst.value:
            yield f"{name} may have lost as much as this gained."


def _described(
    baseline: CaseTable, candidate: CaseTable, measure: Compared, gain: PairedGain | None
) -> MeasureComparison:
    (theirs, ours), rows = pair((baseline, candidate), measure)
    ends = None
    if gain and gain.rests_on_delivery:
        low, high = gain.worst.value, gain.best.value
        ends = (low, high) if measure.better == "higher" else (0 - high, 0 - low)
    return MeasureComparison(
        measure=measure.name,
        dimension=measure.dimension,
        better=measure.better,
        read_beside=measure.companions[0],
        is_loss=measure.is_loss,
        baseline=round(float(theirs.mean()), 12) if rows.size else None,
        candidate=round(float(ours.mean()), 12) if rows.size else None,
        difference=paired_difference(ours, theirs, baseline.families[rows]) if rows.size else None,
        adjusted_p=None,
        verdict="inconclusive",
        both_decided_only=measure.own_denominator,
        delivery_range=ends,
        note=None if rows.size else "No case counts towards it for both systems.",
    )


def _judged(row: MeasureComparison, test: _Test, obstacles: Iterator[str]) -> MeasureComparison:
    verdict, note, level = test.verdict, row.note, test.superiority.level
    shown = row.difference.at_level(level) if row.difference else None
    if verdict in ("better", "equivalent") and (against := list(obstacles)):
        verdict, note = "inconclusive", " ".join([f"It can't be called {verdict}.", *against])
    elif verdict == "inconclusive" and shown and shown.p_value < level:
        note = "The difference is below the smallest effect that was registered."
        if row.delivery_range:
            note = "The difference doesn't hold however the failed deliveries might have gone."
    adjusted = float(f"{test.superiority.adjusted_p:.6g}")
    return msgspec.structs.replace(
        row, difference=shown, adjusted_p=adjusted, verdict=verdict, note=note
    )
