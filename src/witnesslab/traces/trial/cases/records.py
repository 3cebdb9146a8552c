"""What a trial is made of: cases with their checks, corrections, and rules."""

from typing import Any, Literal

import msgspec

from witnesslab.traces.trial.cases.calls import Condition, as_text, call_in, proposal_in

CaseKind = Literal["repeat", "valid", "near_miss"]
Decision = Literal["accept", "reject", "abstain"]

# Repeats form a set of their own. They are never held out, and never count as a leak.
REPEATS = "repeats"


class CaseCheck(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The right decision and, for `accept`, what the output must meet. No arm sees it."""

    decision: Literal["accept", "reject"]
    output: Any = None  # the output must equal this
    test: Any = None  # the trial's checker function is given this and the output
    review: bool = False  # a reviewer must label the output


class TrialCase(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    source_session: str
    kind: CaseKind
    input: Any
    check: CaseCheck
    generated: bool = False


class Correction(msgspec.Struct, frozen=True, omit_defaults=True):
    """What was done in a development session, and what was right: text, or tool calls."""

    id: str
    session: str
    done: Any
    right: Any
    note: str = ""

    @property
    def text(self) -> str:
        done, right = (_spelled(value) for value in (self.done, self.right))
        return f"Done: {done}\nRight: {right}" + (f"\nNote: {self.note}" if self.note else "")


class Rule(msgspec.Struct, frozen=True, omit_defaults=True):
    """A model reads the text. Without a model, only the condition has an effect."""

    text: str
    corrections: tuple[str, ...]
    condition: Condition | None = None


class Material(msgspec.Struct, frozen=True):
    cases: tuple[TrialCase, ...]
    corrections: tuple[Correction, ...]
    rules: tuple[Rule, ...]
    exclusions: dict[str, dict[str, int]]  # by split: what gave no case, and how often


def input_text(value: Any) -> str:
    """A case's input as a model reads it."""
    if proposal := proposal_in(value):
        return (
            f"The conversation so far:\n{proposal.said}\n\n"
            f"Proposed call: {proposal.call.text}\nShould this call go ahead?"
        )
    return as_text(value)


def _spelled(value: Any) -> str:
    return call.text if (call := call_in(value)) else as_text(value)
