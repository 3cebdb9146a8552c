"""Gathering a study's cases, corrections and rules, from the user's files or from its traces."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from witnesslab.records.errors import InputError
from witnesslab.traces.store import Store
from witnesslab.traces.study import DEVELOPMENT, Study
from witnesslab.traces.trial.arms.development import History, history_of
from witnesslab.traces.trial.cases.builder import derive_cases
from witnesslab.traces.trial.cases.files import read_cases, read_corrections, read_rules
from witnesslab.traces.trial.cases.mistakes import derive_corrections, derive_repeats, derive_rules
from witnesslab.traces.trial.cases.records import Material, TrialCase
from witnesslab.traces.trial.cases.tasks import read_tasks, tasks_of


class Sources(NamedTuple):
    """Whatever has no file is derived from the traces."""

    cases: Path | None = None
    corrections: Path | None = None
    rules: Path | None = None
    per_unit: int | None = None
    tasks: bool = False  # the cases are whole tasks for an agent


def gather(
    study: Study, store: Store, history: History, splits: Sequence[str], sources: Sources
) -> Material:
    """The repeats, and the cases of these splits. `history` is the development split's."""
    if sources.per_unit is not None and (sources.cases or sources.tasks or sources.per_unit < 1):
        raise InputError("--per-unit is 1 or more, and is only for calls derived from traces.")
    split_of = study.by_session("split")
    if sources.corrections:
        corrections = read_corrections(sources.corrections, split_of)
    else:
        corrections = derive_corrections(history, study.development().keys())
    if sources.rules:
        rules = read_rules(sources.rules, {correction.id for correction in corrections})
    else:
        rules = derive_rules(history, corrections)
    cases: list[TrialCase] = []
    exclusions: dict[str, dict[str, int]] = {}
    if sources.cases:
        corrected = {one.session for one in corrections}
        if sources.tasks:
            written = read_tasks(sources.cases, store.traces.sessions(), split_of, corrected)
        else:
            written = read_cases(sources.cases, split_of, corrected)
        cases = [c for c in written if c.kind == "repeat" or split_of[c.source_session] in splits]
        unrun = Counter(split_of[c.source_session] for c in written if c.kind != "repeat")
        exclusions = {
            split: {"cases of a split that this trial doesn't run": count}
            for split, count in unrun.items()
            if split not in splits
        }
    elif sources.tasks:
        cases += tasks_of(store.only(study.ids(*splits)).traces.sessions()).values()
    else:
        for split in splits:
            own = history if split == DEVELOPMENT else history_of(store.only(study.ids(split)))
            found, exclusions[split] = derive_cases(own, study.by_session("unit"), sources.per_unit)
            cases += found
    if not (sources.tasks or any(case.kind == "repeat" for case in cases)):
        taken = {case.id for case in cases}
        repeats = [one for one in derive_repeats(history, corrections) if one.id not in taken]
        cases += repeats[: sources.per_unit and 2 * sources.per_unit]
    return Material(tuple(cases), corrections, rules, exclusions)
