"""The one prompt and reply form that every model-backed arm uses. Only the guidance differs."""

from collections.abc import Sequence
from typing import Any, get_args

import msgspec

from witnesslab.models.messages import Message, Request
from witnesslab.traces.trial.arms.contract import Guidance, Question
from witnesslab.traces.trial.cases.records import Decision

_INSTRUCTIONS = (
    "Decide the case that follows. Reply with one JSON object:"
    ' {"decision": "accept" | "reject" | "abstain", "output": ""}.'
    " Accept if it should go ahead, and put the result in output if it asks for one."
    " Reject if it should not go ahead. Abstain if you can't tell."
)
_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "decision": {"type": "string", "enum": list(get_args(Decision))},
        "output": {"type": "string"},
    },
    "required": ["decision", "output"],
    "additionalProperties": False,
}


class DecisionReply(msgspec.Struct, frozen=True):
    decision: Decision
    output: str = ""


def request_id(arm: str, question_id: str) -> str:
    return f"{arm}-{question_id}"


def request_for(arm: str, question: Question, guidance: Sequence[Guidance]) -> Request:
    """What cases share comes first, so that a provider's prompt cache can serve it."""
    learned = "\n".join(["From earlier work:", *(p.text for p in guidance)]) if guidance else ""
    system = "\n\n".join(filter(None, [question.context, learned, _INSTRUCTIONS]))
    messages = (Message("system", system), Message("user", question.text))
    return Request(request_id(arm, question.id), messages, _SCHEMA)
