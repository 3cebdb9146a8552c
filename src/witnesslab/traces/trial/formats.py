"""The files of a trial. Its plan and its closing record are among the study's kept results."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from witnesslab.claims.protocol.terms import Analysis
from witnesslab.claims.verdict import Reason
from witnesslab.models.config import ModelConfig
from witnesslab.models.exchange import Exchange
from witnesslab.models.journal import Journal
from witnesslab.records.documents import Document, Sealed, read_document
from witnesslab.traces.study import Study
from witnesslab.traces.trial.agent.contract import AgentRun
from witnesslab.traces.trial.arms.ablations import ABLATIONS, filler
from witnesslab.traces.trial.arms.contract import Answer, Guidance, Spend
from witnesslab.traces.trial.arms.loading import ArmConfig
from witnesslab.traces.trial.cases.records import Correction, Rule, TrialCase
from witnesslab.traces.trial.terms import NO_MODEL, ArmBudget, TrialTerms

CANDIDATE = "candidate"
BASELINES = ("incumbent", "raw_history", "explicit_rules")
ARMS = (*BASELINES, CANDIDATE)
COMPARED = (*ARMS, *ABLATIONS)  # all that the trial's model or agent serves


class Scheduled(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str  # all that an arm is told of the case's identity
    split: str
    unit: str
    workflow: str
    context: int  # in `Schedule.contexts`
    case: TrialCase
    repeat: int = 0


class Schedule(Document, frozen=True, kw_only=True, tag="trial-schedule/v1"):
    cases: tuple[Scheduled, ...]
    contexts: tuple[str, ...]
    corrections: tuple[Correction, ...]
    rules: tuple[Rule, ...]
    unrun: tuple[TrialCase, ...] = ()  # development cases that only controls learn from


class Setup(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that shapes the result. The same setup again resumes its trial."""

    study: str
    split: str  # the one that the verdicts are about
    schedule: str  # the digest of its file
    arms: dict[str, ArmConfig]
    model: ModelConfig | None
    checker: str | None
    context_characters: int | None
    agent: ArmConfig | None = None  # that runs whole tasks for every arm


class TrialPlan(Sealed, frozen=True, kw_only=True, tag="trial-plan/v1"):
    """Kept before any arm runs, so that a trial which is given up still shows."""

    number: int
    setup: Setup
    terms: TrialTerms | None
    analysis: Analysis | None
    approved: bool
    exploratory: tuple[str, ...]  # as things stood at the start: a later approval is too late
    synthetic: bool
    exclusions: dict[str, dict[str, int]]

    @property
    def has_ablations(self) -> bool:
        """Plans of version 0.1.0 don't, and are decided by the arms and criteria that they have."""
        return set(ABLATIONS) <= self.setup.arms.keys()

    @property
    def inapplicable(self) -> dict[str, str]:
        return self.analysis.inapplicable_controls if self.analysis else {}

    @property
    def budget(self) -> ArmBudget | None:
        return self.terms.budget if self.terms else None

    @property
    def checkpoint(self) -> str:
        return self.setup.model.checkpoint if self.setup.model else NO_MODEL


class Preparation(Document, frozen=True, kw_only=True, tag="trial-preparation/v1"):
    learned: tuple[Guidance, ...]
    spend: Spend
    uses_model: bool
    unavailable: str | None = None  # why this control can't be run

    def guidance_in(self, entry: "LogEntry") -> list[Guidance]:
        """The context that the arm had for that case."""
        if entry.selected == "filler":
            return filler(self.learned[0].text, entry.context_characters)
        known = (
            self.learned if entry.selected == "all" else [self.learned[n] for n in entry.selected]
        )
        return [*known, *map(Guidance, entry.extra)]


class LogEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    """What an arm did with one case. A model's reply or an agent's run is journalled apart."""

    id: str
    status: Literal["answered", "selected", "malformed", "failed"]
    selected: tuple[int, ...] | Literal["all", "filler"] = ()  # of `Preparation.learned`
    extra: tuple[str, ...] = ()  # context that it used and had not declared as learned
    context_characters: int = 0
    characters: int | None = None
    seconds: float | None = None
    answer: Answer | None = None
    error: str | None = None


class Checked(msgspec.Struct, frozen=True):
    id: str
    passed: bool


class ArmLeak(msgspec.Struct, frozen=True):
    arm: str
    kind: Literal["id", "answer", "near_duplicate"]
    session: str  # the held-out one
    match: str
    found_in: str


class Closing(Sealed, frozen=True, kw_only=True, tag="trial-closing/v1"):
    plan: str
    files: dict[str, str]
    stopped_by: tuple[Reason, ...]  # violations that ended the trial
    leaks: tuple[ArmLeak, ...]


@dataclass(frozen=True)
class ArmFolder:
    path: Path

    @property
    def preparation_path(self) -> Path:
        return self.path / "preparation.json"

    @property
    def exchange(self) -> Exchange:
        return Exchange(self.path)

    @property
    def log(self) -> Journal[LogEntry]:
        return Journal(self.path / "log.jsonl", LogEntry, "trial-log/v1")

    @property
    def checks(self) -> Journal[Checked]:
        return Journal(self.path / "checks.jsonl", Checked, "trial-checks/v1")

    @property
    def runs(self) -> Journal[AgentRun]:
        return Journal(self.path / "runs.jsonl", AgentRun, "trial-runs/v1")

    def latest_runs(self) -> dict[str, AgentRun]:
        return {run.id: run for run in self.runs.entries()}

    def failed_runs(self) -> set[str]:
        """Those that failed at any try."""
        return {run.id for run in self.runs.entries() if run.delivery == "failed"}

    def preparation(self) -> Preparation | None:
        path = self.preparation_path
        return read_document(path, Preparation) if path.exists() else None

    def unavailable(self) -> str | None:
        preparation = self.preparation()
        return preparation.unavailable if preparation else None

    def entries(self) -> dict[str, LogEntry]:
        """Only a failure is ever followed by another entry for its case."""
        return {entry.id: entry for entry in self.log.entries()}


@dataclass(frozen=True)
class Trial:
    plan: TrialPlan
    folder: Path
    closing: Closing | None

    @property
    def schedule_path(self) -> Path:
        return self.folder / "schedule.json"

    @cached_property
    def schedule(self) -> Schedule:
        return read_document(self.schedule_path, Schedule)

    def with_schedule(self, schedule: Schedule) -> "Trial":
        """For a schedule that isn't written yet, or a part of the one that is."""
        trial = Trial(self.plan, self.folder, self.closing)
        vars(trial)["schedule"] = schedule
        return trial

    def arm(self, name: str) -> ArmFolder:
        return ArmFolder(self.folder / name)

    @property
    def trace_store(self) -> Path:
        """It lies outside the files that closing binds, so that it can be labelled and ranked."""
        return self.folder.with_name(f"{self.folder.name}-traces")

    def trace_place(self, arm: str, kept: str) -> str:
        """From the study's folder."""
        return f"trials/{self.folder.name}/{arm}/traces/{Path(kept).name}"


def trial_folder(study: Study, number: int) -> Path:
    return study.path / "trials" / f"trial-{number}"


def trials_of(study: Study) -> list[Trial]:
    closings = {closing.plan: closing for closing in study.results(Closing)}
    return [
        Trial(plan, trial_folder(study, plan.number), closings.get(plan.digest))
        for plan in study.results(TrialPlan)
    ]
