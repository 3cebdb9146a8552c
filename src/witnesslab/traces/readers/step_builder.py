"""A session's steps as they are read, with each result paired to its call."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from witnesslab.traces.readers.blocks import Result
from witnesslab.traces.readers.content import joined
from witnesslab.traces.readers.shapes import Message, chat_form, is_item, item_parts, parts_of
from witnesslab.traces.sessions import Step, ToolCall

_OPEN_CALLS = 500  # how far back a result looks for its call, which keeps pairing linear

OpenCall = tuple[int, int, ToolCall]  # its step, and its place among that step's calls


class StepBuilder:
    """A session's steps so far. Blocks of no known kind are counted in `unread`, by type."""

    def __init__(self, unread: Counter[str] | None = None) -> None:
        self.steps: list[Step] = []
        self.unread = Counter() if unread is None else unread
        self.unpaired: dict[int, str] = {}  # the call id of each result whose call isn't here
        self._open: list[OpenCall] = []
        self._after_item = False

    def add(self, step: Step) -> None:
        if step.calls:
            self._await(len(self.steps), step.calls, 0)
        self.steps.append(step)

    def extend(self, index: int, more: Step) -> None:
        """Add to a message that its log wrote in several records."""
        step = self.steps[index]
        self._await(index, more.calls, len(step.calls))
        self.steps[index] = replace(
            step,
            text=joined([step.text, more.text]),
            reasoning=joined([step.reasoning, more.reasoning]),
            calls=step.calls + more.calls,
        )

    def add_to_turn(self, step: Step) -> None:
        """Add to the agent's step if it is the latest one, and otherwise start one."""
        if self.steps and self.steps[-1].role == "assistant":
            self.extend(len(self.steps) - 1, step)
        else:
            self.add(step)

    def add_result(
        self,
        text: str,
        call_id: str | None = None,
        *,
        tool: str | None = None,
        is_error: bool | None = None,
        time: datetime | None = None,
        answers: OpenCall | None = None,
    ) -> None:
        position = self._open.index(answers) if answers else self._position(call_id, tool)
        step, index, call = (None, None, None) if position is None else self._open.pop(position)
        if call_id and not call:
            self.unpaired[len(self.steps)] = call_id
        tool = call.name if call else tool
        self.steps.append(Step("tool", text, None, "", (), tool, step, index, is_error, time))

    def add_message(
        self, message: Message, time: datetime | None = None, *, continues: int | None = None
    ) -> None:
        """Add a message of any shape. `continues` is the step that holds its beginning."""
        if is_item(message):
            # OpenAI's Responses API writes one turn as several items.
            self._after_item, joins = True, True
            parts = item_parts(message)
        else:
            joins = self._after_item and self._is_thinking()
            parts = parts_of(chat_form(message), self.unread)
        for part in parts:
            if isinstance(part, Result):
                self.add_result(
                    part.text, part.call_id, tool=part.tool, is_error=part.is_error, time=time
                )
            elif continues is not None:
                self.extend(continues, part)
            else:
                add = self.add_to_turn if joins and part.role == "assistant" else self.add
                add(replace(part, time=time) if time else part)
            continues = None

    def open_call(self, call_id: str | None, tool: str | None) -> ToolCall | None:
        """The unanswered call that a result with this id or tool would answer."""
        position = self._position(call_id, tool)
        return None if position is None else self._open[position][2]

    def open_calls(self) -> Sequence[OpenCall]:
        return self._open[-_OPEN_CALLS:]

    def _is_thinking(self) -> bool:
        last = self.steps[-1] if self.steps else None
        return bool(last and last.role == "assistant" and not (last.text or last.calls))

    def _await(self, step: int, calls: tuple[ToolCall, ...], offset: int) -> None:
        self._open += [(step, index, call) for index, call in enumerate(calls, offset)]

    def _position(self, call_id: str | None, tool: str | None) -> int | None:
        # Ids get reused, so take the first open call that fits in the latest step that has one.
        found = None
        for position in range(len(self._open))[: -_OPEN_CALLS - 1 : -1]:
            step, _, call = self._open[position]
            if found is not None and step != self._open[found][0]:
                break
            if call.id == call_id if call_id and call.id else tool in (None, call.name):
                found = position
        return found
