"""The evidence that a store holds about outcomes: error labels and trusted test events."""

from typing import Literal

import msgspec

Target = Literal["first", "decisive", "any"]
Origin = Literal["imported", "reviewed"]


class ErrorLabel(msgspec.Struct, frozen=True, kw_only=True):
    """Where a session went wrong. No steps means that the labeller found no error."""

    session: str
    target: Target
    steps: tuple[int, ...]
    labelled_by: str
    origin: Origin = "imported"  # only `review` makes a label "reviewed"
    problem: str | None = None  # why the label is set aside


class TrustedEvent(msgspec.Struct, frozen=True, kw_only=True):
    """A result from a test runner or a harness, never from the agent's own words."""

    session: str
    name: str  # the test's name, or "reward"
    status: Literal["passed", "failed", "skipped", "scored"]
    source: str
    reward: float | None = None


def reward_event(session: str, reward: float, source: str, name: str = "reward") -> TrustedEvent:
    """A reward of 1 passes and one of 0 fails. Any other has no pass mark, so it is only kept."""
    status: Literal["passed", "failed", "scored"] = (
        "passed" if reward == 1 else "failed" if reward == 0 else "scored"
    )
    return TrustedEvent(session=session, name=name, status=status, source=source, reward=reward)
