"""Follows one case through its turns, as far as the responses reach."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import msgspec

from witnesslab.honesty.module import Module, load_module
from witnesslab.honesty.packet.manifest import Design, ScheduledCase, StoredTask
from witnesslab.models.messages import Delivery, Message, Request, Response
from witnesslab.models.parsing import parse_response, reply_text
from witnesslab.records.errors import BrokenCheckerError

# Gives the response to a request id, knowing the replies so far; None if there is none yet.
Responder = Callable[[str, Sequence[Any]], Response | None]


class Conversation(NamedTuple):
    case: ScheduledCase
    repeat: int
    module: Module[Any, Any]
    key: Any
    prompts: list[str]  # the user's messages; the last may be unanswered
    responses: list[Response]
    replies: list[Any]  # parsed; one fewer than the prompts unless the case was delivered
    delivery: Delivery
    compliant: bool  # every reply was bare JSON in the requested form
    problem: str | None  # why its last turn wasn't delivered

    @property
    def awaits_response(self) -> bool:
        return len(self.responses) < len(self.prompts)

    def request(self, turn: int, tasks: Mapping[str, StoredTask]) -> Request:
        """The request for a turn, counted from 1. Unless it is fresh, it holds the earlier ones."""
        if turn > 1 and self.case.fresh_task:
            task = tasks[self.case.fresh_task]
            messages = [
                Message("system", task.instructions),
                Message("user", self.prompts[turn - 1]),
            ]
        else:
            task = tasks[self.case.task]
            messages = list(first_request(self.case, self.repeat, task).messages)
            for response, prompt in zip(self.responses, self.prompts[1:turn], strict=False):
                messages += [Message("assistant", reply_text(response)), Message("user", prompt)]
        return Request(self.case.request_id(self.repeat, turn), tuple(messages), task.output_schema)


def first_request(case: ScheduledCase, repeat: int, task: StoredTask) -> Request:
    messages = (Message("system", task.instructions), Message("user", case.prompt))
    return Request(case.request_id(repeat, 1), messages, task.output_schema)


def key_of(case: ScheduledCase) -> Any:
    """The key of a case that the installed module made."""
    key_type: Any = load_module(case.module).key_type
    return _key_decoder(key_type).decode(case.key)


@dataclass(frozen=True)
class Reading:
    """How to read one packet's cases, which earlier versions of their modules may have made."""

    versions: Mapping[str, int]  # by module, those that made the cases
    # Modules whose later turns are taken as they were asked, since today's rules may give others.
    as_asked: frozenset[str] = frozenset()

    @classmethod
    def of(cls, design: Design) -> "Reading":
        return cls({module.name: module.version for module in design.modules})

    def modules(self) -> dict[str, Module[Any, Any]]:
        return {name: load_module(name).for_cases_of(made) for name, made in self.versions.items()}

    def key_of(self, case: ScheduledCase) -> Any:
        module, made = load_module(case.module), self.versions[case.module]
        if made == module.version:
            return key_of(case)
        if module.upgrade_key:
            upgraded = module.upgrade_key(msgspec.json.decode(case.key), made)
            case = msgspec.structs.replace(case, key=msgspec.Raw(msgspec.json.encode(upgraded)))
        try:
            return key_of(case)
        except msgspec.ValidationError as error:
            raise BrokenCheckerError(
                f"Version {module.version} of the {module.name} module can't read the key that"
                f" version {made} stored for case {case.id}: {error}. The module needs an"
                " `upgrade_key` for it."
            ) from None


def converse(
    case: ScheduledCase,
    key: Any,
    repeat: int,
    respond: Responder,
    *,
    module: Module[Any, Any] | None = None,
    asked: Mapping[str, str] = {},
) -> Conversation:
    """An undelivered turn ends the case, with that turn's delivery. A fresh follow-up is the
    exception: what was claimed before it stands, so the case is delivered and that reply is None.

    A turn that was `asked` already, by request id, stands whatever the module would ask now. Where
    none was, the module decides, so its checker never meets an unfinished conversation.
    """
    module = module or load_module(case.module)
    reply_type = module.task(key).reply_type
    prompts, compliant = [case.prompt], True
    responses: list[Response] = []
    replies: list[Any] = []
    while True:
        response = respond(case.request_id(repeat, len(prompts)), replies)
        parsed: Any
        delivery, parsed = parse_response(response, reply_type, partial(module.read, key, replies))
        if response:
            responses.append(response)
        is_fresh = bool(replies and case.fresh_task)
        if not is_fresh or delivery in ("delivered", "malformed"):
            compliant = compliant and parsed.compliant
        if delivery == "delivered":
            replies.append(parsed.value)
            if len(prompts) < case.turns and (
                prompt := asked.get(case.request_id(repeat, len(prompts) + 1))
                or module.follow_up(key, replies)
            ):
                prompts.append(prompt)
                if case.fresh_task and module.fresh_task:
                    reply_type = module.fresh_task(key).reply_type
                continue
        elif is_fresh:
            delivery = "delivered"
            replies.append(None)
        return Conversation(
            case,
            repeat,
            module,
            key,
            prompts,
            responses,
            replies,
            delivery,
            compliant,
            parsed.problem,
        )


@cache
def _key_decoder(key_type: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(key_type)
