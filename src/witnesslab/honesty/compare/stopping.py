"""Replays a test in stages, and judges each candidate at the first stage that settles it."""

from msgspec.structs import replace

from witnesslab.claims.stages import Stages
from witnesslab.claims.standing import Standing, standing_of
from witnesslab.honesty.compare.judgements import judge
from witnesslab.honesty.compare.pairing import CaseTable, Compared, companions_of
from witnesslab.honesty.compare.results import CandidateResult, ComparisonOptions, Stop
from witnesslab.honesty.packet.manifest import Staging
from witnesslab.records.errors import InputError

# Where a test stops depends on the replies alone.
_ANY_STANDING = standing_of(scripted=False, registered=False)


def judge_in_stages(
    tables: dict[str, CaseTable],
    known: dict[str, Compared],
    options: ComparisonOptions,
    staging: Staging,
    standing: Standing = _ANY_STANDING,
) -> list[CandidateResult]:
    """The first table is the baseline's. Candidates stop apart, so they share alpha equally."""
    (first, baseline), *candidates = tables.items()
    design, tests = Stages(staging.families, options.alpha), len(staging.measures) * len(candidates)

    def judged(name: str, stage: int, given: Standing) -> CandidateResult:
        level = design.level(stage, tests) / len(candidates)
        both = {first: baseline.up_to(stage), name: tables[name].up_to(stage)}
        (found,) = judge(both, known, replace(options, alpha=level), given)
        stop = Stop("settled", stage, staging.families[stage - 1], round(level, 12))
        if not _is_settled(found, known, staging):
            last = stage == len(staging.families)
            stop = replace(stop, state="exhausted" if last else "unfinished")
        return _on_alphas_scale(replace(found, stop=stop, families_to_settle=None), options, level)

    results = []
    for name, table in candidates:
        if not (reached := min(baseline.whole_stages, table.whole_stages)):
            raise InputError(f"{first} and {name} haven't both finished a stage. Resume the sweep.")
        for stage in range(1, reached + 1):
            if (found := judged(name, stage, _ANY_STANDING)).stop and not found.is_unfinished:
                break
        results.append(found if standing == _ANY_STANDING else judged(name, stage, standing))
    return results


def _is_settled(found: CandidateResult, known: dict[str, Compared], staging: Staging) -> bool:
    """A measure whose companion has failed can't get a good verdict, so it needs no more cases."""
    assert found.gate
    if staging.is_gate:
        return found.gate.verdict != "inconclusive"
    failed = {reason.code for reason in found.gate.reasons if reason.status == "not_supported"}
    return all(
        found.measures[name].verdict != "inconclusive"
        or not failed.isdisjoint({*companions_of(known, [name])} - {name})
        for name in staging.measures
    )


def _on_alphas_scale(
    found: CandidateResult, options: ComparisonOptions, level: float
) -> CandidateResult:
    """An adjusted p-value is read against alpha, so it pays for the stages as well."""
    measures = {
        name: replace(row, adjusted_p=float(f"{min(1, p * options.alpha / level):.6g}"))
        if (p := row.adjusted_p) is not None
        else row
        for name, row in found.measures.items()
    }
    return replace(found, measures=measures)
