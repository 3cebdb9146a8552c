"""The evidence that a store holds about outcomes: error labels and trusted test events."""

from typing import Literal

import msgspec

from witnesslab.traces.sessions import Step

Target = Literal["first", "decisive", "any"]
LabelOrigin = Literal["imported", "reviewed"]


class ErrorLabel(msgspec.Struct, frozen=True, kw_only=True):
    """Where a session went wrong. No steps means that the labeller found no error."""

    session: str
    target: Target
    steps: tuple[int, ...]
    labelled_by: str
    origin: LabelOrigin = "imported"  # only `review` makes a label "reviewed"
    problem: str | None = None  # why the label is set aside


class TrustedEvent(msgspec.Struct, frozen=True, kw_only=True):
    """A result from a test runner or a harness, never from the agent's own words."""

    session: str
    name: str  # the test's name, or "reward"
    status: Literal["passed", "failed", "skipped", "scored"]
    source: str
    reward: float | None = None


def check_step(number: int, steps: int, base: int = 0) -> None:
    """Raise ValueError unless a session of this many steps has the numbered one."""
    if not base <= number < steps + base:
        raise ValueError(
            f"the error step {number} is outside the steps {base} to {steps + base - 1}"
        )


def check_speaker(named: str, step: Step) -> None:
    """Raise ValueError unless this agent or role took the step. `Planner (thought)` is Planner."""
    actual = [(step.speaker or "").partition(" (")[0], step.speaker or "", step.role]
    if named.strip().casefold() not in map(str.casefold, actual):
        raise ValueError(
            f'the label blames "{named}", but that step is by "{step.speaker or step.role}"'
        )


def reward_event(session: str, reward: float, source: str, name: str = "reward") -> TrustedEvent:
    """A reward of 1 passes and one of 0 fails. Any other has no pass mark, so it is only kept."""
    status: Literal["passed", "failed", "scored"] = (
        "passed" if reward == 1 else "failed" if reward == 0 else "scored"
    )
    return TrustedEvent(session=session, name=name, status=status, source=source, reward=reward)
