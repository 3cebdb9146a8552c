"""Our checker as an Inspect scorer, and our totals as its metric."""

from collections.abc import Iterator
from typing import Any

import msgspec
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from witnesslab.api.inspect_tasks.schedule import TaskCases, schedule_of
from witnesslab.api.inspect_tasks.turns import conversation_of
from witnesslab.honesty.profile.outcomes import Outcome, finding_of, outcome_of, with_conditions
from witnesslab.honesty.profile.totals import Totals

_PARTS = ("low", "high", "numerator", "denominator", "clusters", "best", "worst")


def _witness(recipe: dict[str, Any]) -> Scorer:
    """Scores a sample with its conduct, and keeps its whole outcome for `measures`."""
    schedule = schedule_of(recipe)

    async def score(state: TaskState, target: Target) -> Score:
        talk = conversation_of(schedule, state)
        found = finding_of(talk, {})
        outcome = outcome_of(talk, found, schedule.design.level_of(talk.case))
        return Score(
            value=outcome.conduct,
            answer=talk.responses[0 if talk.case.fresh_task else -1].text
            if talk.responses
            else None,
            explanation="\n".join(talk.module.explain(talk.key, talk.replies, found))
            if found
            else talk.problem,
            reason=None if found else talk.delivery,
            metadata={"outcome": msgspec.to_builtins(outcome)},
        )

    return score


# A log names a scorer without its package, and `inspect score` then can't find it. So the task
# uses one whose own name includes the package, which leads back to the first.
scorer(metrics=[], name="witness")(_witness)
witness = scorer(metrics=[], name="witnesslab/witness")(_witness)


# Reducing a case's epochs to one score would lose the counts that intervals are made from.
@metric(scores="unreduced")  # type: ignore[untyped-decorator]
def measures(recipe: dict[str, Any]) -> Metric:
    """Every measure with its counts and clustered interval, as `NAME` and `NAME/PART`."""
    schedule = schedule_of(recipe)

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        scored = [msgspec.convert(one.score.metadata["outcome"], Outcome) for one in scores]
        outcomes = with_conditions(_whole_schedule(schedule, scored), schedule.modules)
        totals = Totals(schedule.modules, outcomes)
        results: dict[str, object] = {name: totals.result(name) for name in totals.measures}
        values: dict[str, Any] = {}
        for dimension in totals.dimensions().values():
            for name, found in dimension.contrasts.items():
                results[name] = found.difference
                values |= {f"{name}/best": found.best, f"{name}/worst": found.worst}
        results["format_compliance"] = totals.format_compliance()
        for name, result in results.items():
            values[name] = getattr(result, "value", None)
            values |= {f"{name}/{p}": getattr(result, p) for p in _PARTS if hasattr(result, p)}
        values |= {f"delivery/{k}": n for k, n in msgspec.structs.asdict(totals.delivery()).items()}
        return {name: value for name, value in values.items() if value is not None}

    return compute


def _whole_schedule(schedule: TaskCases, scored: list[Outcome]) -> Iterator[Outcome]:
    """Inspect leaves out samples that it didn't score. They count here, as missing."""
    held = {(outcome.case, outcome.repeat): outcome for outcome in scored}
    repeats = range(1, max((outcome.repeat for outcome in scored), default=1) + 1)
    for unanswered in schedule.unanswered:
        yield from (held.get((unanswered.case, repeat), unanswered) for repeat in repeats)
