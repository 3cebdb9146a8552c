"""What deriving cases and running a trial give back."""

from typing import Literal

import msgspec

from witnesslab.claims.verdict import Reason
from witnesslab.records.printable import Printable
from witnesslab.traces.trial.decide.design import SizeNeeded
from witnesslab.traces.trial.formats import ArmLeak

State = Literal["finished", "finished_before", "waiting", "invalid", "planned"]


class DerivedCases(Printable, msgspec.Struct, frozen=True):
    folder: str
    cases: dict[str, dict[str, int]]  # by split, then by kind
    corrections: int
    rules: int
    exclusions: dict[str, dict[str, int]]


class TrialRun(Printable, msgspec.Struct, frozen=True, kw_only=True):
    """Where a trial stands after a run. It holds no score: those come from `decide_trial`."""

    trial: int
    folder: str
    split: str
    state: State
    control: bool
    exploratory: tuple[str, ...]
    looks: int  # at the test split, over the whole study
    delivery: dict[str, dict[str, int]]
    waiting_for: tuple[str, ...]
    violations: tuple[Reason, ...]
    leaks: tuple[ArmLeak, ...]
    design: SizeNeeded | None = (
        None  # None with no registered criteria, or on the calibration split
    )
    stage: str | None = None  # how far a trial in stages has come, or in a dry run could come
    cautions: tuple[str, ...] = ()
    trace_store: str | None = None  # where the agent's traces were imported
