"""Deriving a study's cases, and running a trial on it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from witnesslab.models.exchange import Exchange
from witnesslab.records.errors import CheckFailedError
from witnesslab.records.files import make_private_folder, require_empty_folder, write_jsonl
from witnesslab.records.memory import rare_collections
from witnesslab.records.options import takes_fields_of
from witnesslab.traces.store import is_store
from witnesslab.traces.study import DEVELOPMENT, TEST, Study, open_study
from witnesslab.traces.trial.agent.traces import store_traces
from witnesslab.traces.trial.answers import ArmReply, answers_of
from witnesslab.traces.trial.arms.development import history_of
from witnesslab.traces.trial.cases.material import Sources, gather
from witnesslab.traces.trial.decide.notes import WRITTEN_OUT
from witnesslab.traces.trial.decide.stopping import stage_reached, stages_of
from witnesslab.traces.trial.decide.validity import recorded_violations
from witnesslab.traces.trial.formats import COMPARED, Trial
from witnesslab.traces.trial.run.options import TrialOptions
from witnesslab.traces.trial.run.resume import Advance, start_or_resume
from witnesslab.traces.trial.run.summaries import DerivedCases, TrialRun


@rare_collections()
def write_cases(
    study: Path | str, output: Path | str, *, held_out: bool = False, per_unit: int | None = None
) -> DerivedCases:
    """Write the cases, corrections and rules that a trial would derive from tool-calling traces.

    Only development cases are written, unless `held_out` asks for all, which the ledger records.
    """
    opened, folder = open_study(study), Path(output)
    require_empty_folder(folder)
    store, splits = opened.development(), [DEVELOPMENT]
    history = history_of(store)
    if held_out:
        store = opened.prepare(key=WRITTEN_OUT, purpose=WRITTEN_OUT).store
        splits = list(opened.split.splits)
    material = gather(opened, store, history, splits, Sources(per_unit=per_unit))
    make_private_folder(folder)
    for name in ("cases", "corrections", "rules"):
        if records := getattr(material, name):
            write_jsonl(folder / f"{name}.jsonl", records, private=True)
    split_of, counts = opened.by_session("split"), {split: Counter[str]() for split in splits}
    for case in material.cases:
        counts[split_of[case.source_session]][case.kind] += 1
    by_kind = {split: dict(kinds) for split, kinds in counts.items()}
    sizes = len(material.corrections), len(material.rules)
    return DerivedCases(str(folder), by_kind, *sizes, material.exclusions)


@rare_collections()
@takes_fields_of(TrialOptions)
def run_trial(study: Path | str, options: TrialOptions) -> TrialRun:
    """Run a candidate, its baselines and the controls on a frozen study. Calling again resumes.

    `TrialOptions` explains the other arguments. The agent, an arm, the model or the checker may be
    a function.
    """
    opened = open_study(study)
    opened.require_frozen()
    (opened.path / "trials").mkdir(mode=0o700, exist_ok=True)
    with Exchange(opened.path / "trials").locked(), ExitStack() as cleanup:
        return _standing(opened, start_or_resume(opened, options, cleanup))


def _standing(study: Study, advance: Advance) -> TrialRun:
    trial, state, notices, cautions, design = advance
    arms = [arm for arm in COMPARED if arm in trial.plan.setup.arms]
    violations = () if state == "planned" else tuple(recorded_violations(study, trial))
    if state == "finished_before" and violations:
        raise CheckFailedError("\n".join(reason.text for reason in violations))
    stage = stages_of(trial)[-1] if state == "planned" or violations else stage_reached(trial)
    reached = stage.trial()
    answers = {arm: answers_of(reached, arm) for arm in arms if not trial.arm(arm).unavailable()}
    stored = state == "finished_before" and is_store(trial.trace_store)
    if trial.plan.setup.agent and not (state == "planned" or violations or stored):
        cautions = [*cautions, *store_traces(trial)]
    waiting = [*notices, *_waiting(trial, answers, notices)] if state == "waiting" else []
    return TrialRun(
        trial=trial.plan.number,
        folder=str(trial.folder),
        split=trial.plan.setup.split,
        state="invalid" if violations else state,
        control=trial.plan.synthetic,
        exploratory=trial.plan.exploratory,
        looks=len(study.ledger().within(TEST)),
        delivery={a: dict(Counter[str](x.delivery for x in own)) for a, own in answers.items()},
        waiting_for=tuple(dict.fromkeys(waiting)),
        violations=violations,
        leaks=trial.closing.leaks if trial.closing else (),
        design=design,
        stage=stage.account,
        cautions=tuple(dict.fromkeys(cautions)),
        trace_store=str(trial.trace_store) if is_store(trial.trace_store) else None,
    )


def _waiting(
    trial: Trial, answers: Mapping[str, Sequence[ArmReply]], notices: Sequence[str]
) -> Iterator[str]:
    agent = trial.plan.setup.agent
    for arm, given in answers.items():
        if not any(one.delivery in ("failed", "missing") for one in given):
            continue
        folder, config = trial.arm(arm), trial.plan.setup.arms[arm]
        errors = (one.error for one in given if one.delivery == "failed" and not one.response)
        if error := next(filter(None, errors), None):
            yield f"{arm}: {error}"
        elif agent:
            yield from ["The results of the other runs, for --runs."] * (agent.kind == "results")
        elif config.kind == "results":
            target = config.name.partition(":")[2]
            yield f"{arm}: answer {folder.path}/questions-*.jsonl in {target}."
        elif not notices:
            yield f"{arm}: answer {folder.path}/public/requests-*.jsonl, for --replies."
