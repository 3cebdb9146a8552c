"""The model's part in a trial: calling it under each arm's budget, or taking imported replies."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from witnesslab.models.config import ModelConfig
from witnesslab.models.imports import import_into
from witnesslab.models.runner import Progress, RunOptions, RunSummary, run_exchange
from witnesslab.models.unusable import unless_of_type
from witnesslab.records.errors import InputError
from witnesslab.records.tables import read_table
from witnesslab.traces.trial.arms.prompts import DecisionReply
from witnesslab.traces.trial.formats import COMPARED, Trial, TrialPlan
from witnesslab.traces.trial.run.arm import RunningArm
from witnesslab.traces.trial.run.plan import is_local


def call_model(
    plan: TrialPlan,
    arm: RunningArm,
    model: ModelConfig,
    options: RunOptions,
    progress: Progress | None,
) -> RunSummary:
    """`options.max_cost` is the user's cap on the whole trial, of which each arm has its share."""
    sharing = len(plan.setup.arms.keys() & set(COMPARED))
    caps = [] if options.max_cost is None else [options.max_cost / sharing]
    timeout, registered = options.timeout, None
    if budget := plan.budget:
        timeout, options = min(timeout, budget.seconds), replace(options, deadline=budget.seconds)
        if model.provider != "python" and (model.prices or not is_local(model)):
            caps.append(registered := max(budget.dollars - arm.meter.dollars, 0))
    options = replace(options, max_cost=min(caps, default=None), timeout=timeout)
    unreadable = unless_of_type(DecisionReply)
    summary = run_exchange(
        arm.folder.exchange, model, options, progress=progress, problem_of=unreadable
    )
    if budget and summary.stopped_at_cap and registered == options.max_cost:
        cause = f"The next call could take this arm past its ${budget.dollars:g}."
        advice = "No flag raises the registered budget: --finish counts the rest as missing."
        return replace(summary, stopped=f"{cause} {advice}")
    return summary


def import_replies(trial: Trial, files: Sequence[Path]) -> None:
    """Each file answers one arm's requests, and its ids say which."""
    by_arm: dict[str, list[Path]] = defaultdict(list)
    for path in files:
        arms = {row.key("id").partition("-")[0] for row in read_table(path, ["id"])}
        if len(arms) != 1 or not arms <= set(COMPARED):
            cause = "must hold replies to the requests of one arm, with the ids that they have."
            raise InputError.at(path, None, cause)
        by_arm[arms.pop()].append(path)
    for arm, paths in by_arm.items():
        import_into(trial.arm(arm).exchange, paths)
