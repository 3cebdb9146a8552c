"""The violations that make a trial invalid, whatever its figures."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from witnesslab.claims.verdict import Reason
from witnesslab.records.digests import changed_files
from witnesslab.records.errors import some_of
from witnesslab.traces.study import TEST, Study
from witnesslab.traces.trial.answers import ArmReply
from witnesslab.traces.trial.arms.contract import UNKNOWN
from witnesslab.traces.trial.formats import ARMS, Trial
from witnesslab.traces.trial.run.budget import Meter


def changed_trial_files(trial: Trial) -> list[str]:
    bound = {trial.schedule_path.name: trial.plan.setup.schedule}
    return changed_files(trial.folder, trial.closing.files if trial.closing else bound)


def changed_after_freeze(problems: Iterable[str]) -> list[Reason]:
    return [Reason("changed_after_freeze", "invalid", problem) for problem in problems]


def recorded_violations(study: Study, trial: Trial) -> Iterator[Reason]:
    """Those that need no answer to be read."""
    yield from changed_after_freeze(changed_trial_files(trial))
    plan, looks = trial.plan, len(study.ledger().within(TEST))
    if plan.setup.split == TEST and plan.analysis and looks > plan.analysis.looks:
        text = f"The test split was looked at {looks} times, with {plan.analysis.looks} registered."
        yield Reason("too_many_looks", "invalid", text)
    if closing := trial.closing:
        yield from closing.stopped_by
        for arm, count in Counter(leak.arm for leak in closing.leaks).items():
            kinds = dict.fromkeys(leak.kind for leak in closing.leaks if leak.arm == arm)
            text = f"Held-out material is in {arm} ({', '.join(kinds)}). Matches shown: {count}."
            yield Reason("leakage", "invalid", text)
        for arm in plan.setup.arms:
            log = trial.arm(arm).log.path
            if f"{arm}/{log.name}" in closing.files and not log.exists():
                yield _missing(arm)


def answer_violations(trial: Trial, answers: Mapping[str, Sequence[ArmReply]]) -> Iterator[Reason]:
    plan = trial.plan
    held_out = [one.split == plan.setup.split for one in trial.schedule.cases]
    for arm, given in answers.items():
        pairs = zip(given, held_out, strict=True)
        if not any(one.delivery not in ("missing", "failed") for one, held in pairs if held):
            yield _missing(arm)
        preparation = trial.arm(arm).preparation()
        meter = Meter(plan, arm, preparation.spend if preparation else UNKNOWN)
        for one in given:
            if one.entry:
                meter.add_entry(one.entry)
            if one.response:
                meter.add_call(one.spend.dollars, one.spend.output_tokens)
        if meter.breach:
            yield meter.breach
        declared = {one.answer.checkpoint for one in given if one.answer and one.answer.checkpoint}
        if others := sorted(declared - {plan.checkpoint}):
            text = f"{arm} used {some_of(others)}, but the trial's checkpoint is {plan.checkpoint}."
            yield Reason("changed_checkpoint", "invalid", text)
    responses = (one.response for given in answers.values() for one in given if one.response)
    if len(models := sorted({one.model for one in responses if one.model})) > 1:
        text = f"Replies came from more than one model: {some_of(models)}."
        yield Reason("changed_checkpoint", "invalid", text)


def _missing(arm: str) -> Reason:
    code = "missing_arm" if arm in ARMS else "missing_control"
    return Reason(code, "invalid", f"{arm} has no reply to any held-out case.")
