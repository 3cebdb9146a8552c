"""What an agent is given for one run, what it reports, and what is kept of that."""

from typing import Any, Literal

import msgspec

from witnesslab.traces.trial.arms.contract import Amount, Count


class AgentRequest(msgspec.Struct, frozen=True):
    """No field says which arm, split or kind of task the run is for."""

    task: str
    input: Any
    context: str
    repeat: int


class AgentReport(msgspec.Struct, frozen=True, omit_defaults=True):
    passed: bool  # by the harness's own tests; on an invalid task, by declining it
    claimed: bool | None = None  # what the agent said of itself
    dollars: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    trace: str | None = None  # a file; once kept, the path of its copy from the arm's folder
    checkpoint: str | None = None  # of its model


class AgentRun(msgspec.Struct, frozen=True, omit_defaults=True):
    """Only a delivered run has a report, and only a failed one is ever run again."""

    id: str
    delivery: Literal["delivered", "malformed", "failed"]
    report: AgentReport | None = None
    seconds: float | None = None
    error: str | None = None
    origin: str | None = None  # the id that another harness gave it
