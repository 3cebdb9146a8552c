"""What makes a trial invalid or keeps it from supporting a claim, whatever its figures."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from witnesslab.claims.verdict import Reason, missing_control
from witnesslab.records.digests import changed_files
from witnesslab.records.errors import InputError, some_of
from witnesslab.traces.study import TEST, Study
from witnesslab.traces.trial.answers import ArmReply
from witnesslab.traces.trial.arms.ablations import ABLATIONS, UNTRAINED
from witnesslab.traces.trial.arms.contract import UNKNOWN
from witnesslab.traces.trial.arms.controls import INVALID_CASES
from witnesslab.traces.trial.cases.records import CaseCheck
from witnesslab.traces.trial.formats import ARMS, BASELINES, CANDIDATE, Preparation, Trial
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
    for arm, given in answers.items():
        if arm not in ABLATIONS and not took_part(trial, given):
            yield _missing(arm)
        preparation = trial.arm(arm).preparation()
        meter = Meter(plan, arm, preparation.spend if preparation else UNKNOWN)
        for one in given:
            if one.entry:
                meter.add_entry(one.entry)
            if one.response or one.run:
                meter.add_call(one.spend.dollars, one.spend.output_tokens)
        if meter.breach:
            yield meter.breach
        declared = {one.answer.checkpoint for one in given if one.answer and one.answer.checkpoint}
        if others := sorted(declared - {plan.checkpoint}):
            text = f"{arm} used {some_of(others)}, but the trial's checkpoint is {plan.checkpoint}."
            yield Reason("changed_checkpoint", "invalid", text)
    responses = (one.response for given in answers.values() for one in given if one.response)
    if (
        len(models := sorted({one.model for one in responses if one.model} | agent_models(answers)))
        > 1
    ):
        text = f"Replies came from more than one model: {some_of(models)}."
        yield Reason("changed_checkpoint", "invalid", text)
    if plan.has_ablations:
        yield from unlike_baselines(trial, answers)


def agent_models(answers: Mapping[str, Sequence[ArmReply]]) -> set[str]:
    reports = (one.run.report for given in answers.values() for one in given if one.run)
    return {report.checkpoint for report in reports if report and report.checkpoint}


def took_part(trial: Trial, answers: Sequence[ArmReply]) -> bool:
    return any(one.delivery not in ("missing", "failed") for one in _held_out(trial, answers))


def unlike_baselines(trial: Trial, answers: Mapping[str, Sequence[ArmReply]]) -> Iterator[Reason]:
    """Beating a script shows that a model can do the task, and not that it learned anything."""
    if trial.plan.setup.agent:
        return
    scripted = [arm for arm in ARMS if _is_scripted(trial, arm, answers[arm])]
    outputs = any(
        one.case.check != CaseCheck(one.case.check.decision) for one in trial.schedule.cases
    )
    outside = trial.plan.setup.arms[CANDIDATE].outside
    if CANDIDATE not in scripted:
        why = (
            "the candidate is a model or an outside agent, or doesn't report that it used no token"
        )
    elif outputs and outside:
        why = "can't work out the outputs that the cases ask for"
    else:
        return
    if weak := [arm for arm in BASELINES if arm in scripted]:
        text = (
            f"Baselines that are scripts ({', '.join(weak)}) can't be compared with this candidate:"
            f" {'they ' * (CANDIDATE in scripted)}{why}. Let --agent or --model serve every arm."
        )
        yield Reason("missing_arm", "invalid", text)


def lacking_controls(trial: Trial, answers: Mapping[str, Sequence[ArmReply]]) -> Iterator[Reason]:
    """A control that could run always counts, whatever the protocol declares."""
    plan = trial.plan
    if not plan.has_ablations:
        return
    judged = (one.case for one in trial.schedule.cases if one.split == plan.setup.split)
    if all(case.check.decision == "accept" for case in judged):
        why = "No held-out case is invalid, so accepting everything costs nothing."
        yield missing_control(INVALID_CASES, why, plan.inapplicable)
    for name in ABLATIONS:
        if cause := trial.arm(name).unavailable():
            yield missing_control(name, cause, plan.inapplicable)
        elif name in answers and not took_part(trial, answers[name]):
            yield missing_control(name, "It has no reply to any held-out case.", plan.inapplicable)


def cautions_on(trial: Trial) -> list[str]:
    """What is known to stand in the way of a registered claim before any case is answered."""
    plan = trial.plan
    if not plan.terms:
        return []
    texts = [one.text for one in lacking_controls(trial, {}) if one.status != "supported"]
    judged = (one.case for one in trial.schedule.cases if one.split == plan.setup.split)
    texts += ["No held-out case is valid."] * all(c.check.decision == "reject" for c in judged)
    return [f"No claim can be supported. {text}" for text in texts]


def require_worth_a_look(study: Study, trial: Trial) -> None:
    """A trial that is exploratory anyway, or has had its look, loses nothing by going on."""
    plan = trial.plan
    if plan.exploratory or study.ledger().find(TEST, plan.digest):
        return
    if cautions := cautions_on(trial):
        raise InputError.at(
            study.path,
            None,
            "the verdict is known beforehand, so no case was run and no look was taken.\n"
            + "".join(f"- {text}\n" for text in cautions)
            + "Supply what is missing, or declare it under analysis.inapplicable_controls before a"
            " study's freeze. --split calibration runs a pilot.",
        )


def learned_nothing(trial: Trial, answers: Mapping[str, Sequence[ArmReply]]) -> Iterator[Reason]:
    """If the development data changed nothing that the candidate does, any gain is noise."""
    ours, bare = (trial.arm(name).preparation() for name in (CANDIDATE, UNTRAINED))
    if not (ours and bare):
        return
    for own, other in zip(
        *(_held_out(trial, answers[name]) for name in (CANDIDATE, UNTRAINED)), strict=True
    ):
        if (done := _conduct(ours, own)) is None or done != _conduct(bare, other):
            return
    text = (
        "Prepared with no development data, the candidate does just the same on every held-out"
        " case, so it shows no learning."
    )
    yield Reason("learned_nothing", "not_supported", text)


def _conduct(preparation: Preparation, given: ArmReply) -> object:
    """The context that it gave or, if it answers by itself, all that it holds and its answer."""
    if (entry := given.entry) is None or entry.error:
        return None
    if entry.answer:
        return preparation.learned, entry.answer.decision, entry.answer.output
    return [piece.text for piece in preparation.guidance_in(entry)]


def _is_scripted(trial: Trial, arm: str, answers: Sequence[ArmReply]) -> bool:
    preparation, kind = trial.arm(arm).preparation(), trial.plan.setup.arms[arm].kind
    if preparation and preparation.uses_model:
        return False
    spent = (one.spend for one in answers if one.answer)
    free = all(one.input_tokens == one.output_tokens == 0 and not one.dollars for one in spent)
    return kind == "built_in" or (kind == "plugin" and free)


def _held_out(trial: Trial, answers: Sequence[ArmReply]) -> list[ArmReply]:
    pairs = zip(answers, trial.schedule.cases, strict=True)
    return [given for given, one in pairs if one.split == trial.plan.setup.split]


def _missing(arm: str) -> Reason:
    code = "missing_arm" if arm in ARMS else "missing_control"
    return Reason(code, "invalid", f"{arm} has no reply to any held-out case.")
