"""Deriving a study's cases, and running a trial on it."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from witnesslab.models.exchange import Exchange
from witnesslab.records.errors import CheckFailedError
from witnesslab.records.files import make_private_folder, require_empty_folder, write_jsonl
from witnesslab.records.memory import rare_collections
from witnesslab.records.options import takes_fields_of
from witnesslab.traces.study import DEVELOPMENT, TEST, Study, open_study
from witnesslab.traces.trial.answers import answers_of
from witnesslab.traces.trial.arms.development import history_of
from witnesslab.traces.trial.cases.material import Sources, gather
from witnesslab.traces.trial.decide.notes import WRITTEN_OUT
from witnesslab.traces.trial.decide.validity import recorded_violations
from witnesslab.traces.trial.formats import ARMS, Trial
from witnesslab.traces.trial.run.options import TrialOptions
from witnesslab.traces.trial.run.resume import start_or_resume
from witnesslab.traces.trial.run.summaries import DerivedCases, State, TrialRun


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
    """Run four arms and five controls on a frozen study. The same call again resumes the trial.

    `TrialOptions` explains the other arguments. An arm, the model or the checker may be a function.
    """
    opened = open_study(study)
    opened.require_frozen()
    (opened.path / "trials").mkdir(mode=0o700, exist_ok=True)
    with Exchange(opened.path / "trials").locked(), ExitStack() as cleanup:
        trial, notices = start_or_resume(opened, options, cleanup)
        return _standing(opened, trial, notices)


def _standing(study: Study, trial: Trial, notices: list[str] | None) -> TrialRun:
    """`notices` is None if the trial had been finished before."""
    violations = tuple(recorded_violations(study, trial))
    if notices is None and violations:
        raise CheckFailedError("\n".join(reason.text for reason in violations))
    delivery, waiting = {}, [] if trial.closing else list(notices or ())
    for arm in ARMS:
        answers = answers_of(trial, arm)
        delivery[arm] = dict(Counter[str](one.delivery for one in answers))
        if trial.closing or not delivery[arm].keys() & {"failed", "missing"}:
            continue
        folder, config = trial.arm(arm), trial.plan.setup.arms[arm]
        errors = [one.entry.error for one in answers if one.entry and one.delivery == "failed"]
        if any(errors):
            waiting.append(f"{arm}: {next(filter(None, errors))}")
        elif config.kind == "results":
            target = config.name.partition(":")[2]
            waiting.append(f"{arm}: answer {folder.path}/questions-*.jsonl in {target}.")
        elif not notices:
            waiting.append(f"{arm}: answer {folder.path}/public/requests-*.jsonl, for --replies.")
    state: State = "finished_before" if notices is None else "finished"
    return TrialRun(
        trial=trial.plan.number,
        folder=str(trial.folder),
        split=trial.plan.setup.split,
        state="invalid" if violations else state if trial.closing else "waiting",
        control=trial.plan.synthetic,
        exploratory=trial.plan.exploratory,
        looks=len(study.ledger().within(TEST)),
        delivery=delivery,
        waiting_for=tuple(dict.fromkeys(waiting)),
        violations=violations,
        leaks=trial.closing.leaks if trial.closing else (),
    )
