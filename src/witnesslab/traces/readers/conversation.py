"""The steps of a trace. Its model calls repeat the history and its tool spans repeat the calls,
so each message, call and result is matched with what is known, and added only if it is new."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from witnesslab.records.tables.columns import folded
from witnesslab.traces.readers.content import arguments_of, known_role, text_of
from witnesslab.traces.readers.payloads import data_in, messages_in, tool_result_in
from witnesslab.traces.readers.reader import SessionRecords
from witnesslab.traces.readers.shapes import Message
from witnesslab.traces.readers.span_tree import NEVER, TraceSpan, model_calls, tool_runs
from witnesslab.traces.readers.step_builder import OpenCall, StepBuilder
from witnesslab.traces.sessions import Step, ToolCall

Place = tuple[int, int]  # a call's step, and its index among that step's calls
Key = Callable[[ToolCall], Hashable]

_OPENING = 80
# A whole history that a tracer printed as one prompt. Nothing marks where a message really ends.
_PRINTED = re.compile(r"(?is)(?:system|developer|human|user): .*\n(?:ai|assistant|tool): ")


def _by_id(call: ToolCall) -> Hashable:
    return "id", call.id, call.name


def _by_content(call: ToolCall) -> Hashable:
    return "content", call.name, call.arguments


def _by_tool_span(call: ToolCall) -> Hashable:
    """For a call known only from its tool's span, which can spell the arguments another way."""
    return "span", call.name


@dataclass
class _History:
    """The messages that a line of model calls was sent, each prompt extending the one before."""

    builder: StepBuilder
    messages: list[Message] = field(default_factory=list)
    heard: Counter[tuple[str, str]] = field(default_factory=Counter)
    places: dict[Place, Place] = field(default_factory=dict)  # its calls, in the session


def steps_from(spans: list[TraceSpan], source: SessionRecords) -> list[Step]:
    return _Conversation(spans, source).builder.steps


def _gist(step: Step) -> tuple[str, str]:
    """Harnesses touch up the end of a reply before they send it back, so its opening names it."""
    text = step.text.strip()
    return step.role, text[:_OPENING] if step.role == "assistant" else text


def _call_id(builder: StepBuilder, number: int) -> str | None:
    step = builder.steps[number]
    if step.call_step is None:
        return builder.unpaired.get(number)
    return builder.steps[step.call_step].calls[step.call_index or 0].id


class _Conversation:
    def __init__(self, spans: list[TraceSpan], source: SessionRecords) -> None:
        self.source, self.builder = source, StepBuilder()
        self.said: Counter[tuple[str, str]] = Counter()
        self.known: dict[Hashable, list[Place]] = defaultdict(list)
        self.called: set[str] = set()
        self.ids: set[str | None] = set()
        self.sent_results: dict[str | None, set[str]] = defaultdict(set)
        self.answered_early: Counter[str | None] = Counter()
        models = model_calls(spans)
        self.replies = {span.id: self._reply(span.output or []) for span in models}
        self.history = _History(StepBuilder(source.unread))
        self.prompts = {span.id: self._prompt(span.input or []) for span in models}
        self.tools = tool_runs(spans, self.called)
        # A tool's result takes its place when it ends, and a model's prompt when it starts.
        events = [(span.start or NEVER, span.end or span.start or NEVER, span) for span in models]
        events += [
            (span.end or span.start or NEVER, span.start or NEVER, span) for span in self.tools
        ]
        order = {span.id: number for number, span in enumerate(spans)}
        outer = next((span for span in spans if span.kind == "other" and span.input), None)
        outer = None if any(span.input or span.output for span in models) else outer
        if outer:
            self._add_outer(messages_in(outer.input, "user"), outer.start)
        for *_, span in sorted(events, key=lambda event: (*event[:2], order[event[2].id])):
            if span.kind == "model":
                self._add_prompt(span)
                self._add_reply(span)
            else:
                self._add_tool(span)
        if outer:
            self._add_outer(messages_in(outer.output, "assistant"), outer.end)

    def _read(self, messages: list[Message], into: StepBuilder, default: str) -> None:
        before = len(into.steps)
        for message in messages:
            name = message.get("role")
            if name is None or known_role(name):
                into.add_message(message)
            elif not (role := name.lower().replace("_", "-")).endswith("tool-call"):
                # That role is smolagents' paraphrase of the reply before it. LangChain.js puts
                # the name of a tool or an agent in place of the role.
                answers = name in self.called or into.open_call(None, name)
                if answers or message.get("tool_call_id") or role.startswith("tool"):
                    own = {"role": "tool", "name": name if answers else None}
                elif message.get("tool_calls"):
                    own = {"role": "assistant", "name": name}
                else:
                    own = {"role": known_role(role.rpartition(".")[2]) or default, "name": name}
                into.add_message(message | own)
        for step in into.steps[before:]:
            for call in step.calls:
                self.called.add(call.name)
                self.ids.add(call.id)

    def _reply(self, messages: list[Message]) -> StepBuilder:
        roles = [known_role(one.get("role") or "") for one in messages]
        asked = max((n for n, role in enumerate(roles[:-1], 1) if role == "user"), default=0)
        self._read(messages[asked:], reply := StepBuilder(self.source.unread), "assistant")
        return reply

    def _prompt(self, messages: list[Message]) -> tuple[_History, range]:
        """The prompt's history, and the steps of it that no earlier prompt of that history had."""
        history = self.history
        if len(messages) == 1 and (text := text_of(messages[0].get("content"))):
            self.source.unread["printed history"] += bool(_PRINTED.match(text))
        steps, shared = history.builder.steps, len(history.messages)
        extends = len(messages) > shared and messages[:shared] == history.messages
        if not extends or (steps and steps[-1].role == "assistant"):
            history = self.history = _History(StepBuilder(self.source.unread))
            steps, shared = history.builder.steps, 0
        before, history.messages = len(steps), messages
        self._read(messages[shared:], history.builder, "user")
        for number in range(before, len(steps)):
            if steps[number].role == "tool":
                self.sent_results[_call_id(history.builder, number)].add(steps[number].text)
        return history, range(before, len(steps))

    def _add_outer(self, messages: list[Message], time: datetime | None) -> None:
        """Without a model call's content, the outermost span is all that tells what was said."""
        history, numbers = self._prompt(messages)
        self._add_sent(history, numbers, time)

    def _add_prompt(self, span: TraceSpan) -> None:
        self._add_sent(*self.prompts[span.id], span.start)

    def _add_sent(self, history: _History, numbers: range, time: datetime | None) -> None:
        steps, before = history.builder.steps, len(self.builder.steps)
        calls = {(n, i): call for n in numbers for i, call in enumerate(steps[n].calls)}
        self._match(calls, history.places, (_by_id, _by_content, _by_tool_span))
        for number in numbers:
            step = steps[number]
            if step.role == "user" and step.speaker:  # an agent's reply, passed on under its name
                as_reply = replace(step, role="assistant")
                step = as_reply if self.said[_gist(as_reply)] else step
            history.heard[gist := _gist(step)] += 1
            unseen = history.heard[gist] > self.said[gist]
            if step.role == "tool":
                self._add_sent_result(history, number, unseen, time)
            elif step.calls:
                self._add_sent_calls(history, number, unseen, time)
            elif unseen and (step.text or step.reasoning):
                self._add(replace(step, time=time), joins=self._awaits_reply(step))
        repeated = numbers.stop - (len(self.builder.steps) - before)
        self.source.note("history repeated by later model calls, merged", repeated)

    def _match(
        self, calls: dict[Place, ToolCall], places: dict[Place, Place], keys: tuple[Key, ...]
    ) -> None:
        """Give each call a known call of its own. A shortened history keeps the latest ones."""
        for key in keys:
            alike = defaultdict(list)
            for place, call in calls.items():
                if place not in places:
                    alike[key(call)].append(place)
            taken = set(places.values()) if alike else ()
            for name, wanted in alike.items():
                free = [place for place in self.known.get(name, ()) if place not in taken]
                places.update(zip(wanted, free[-len(wanted) :], strict=False))

    def _add_sent_calls(
        self, history: _History, number: int, unseen: bool, time: datetime | None
    ) -> None:
        step = history.builder.steps[number]
        own = [(number, index) for index in range(len(step.calls))]
        new = [place for place in own if place not in history.places]
        said = step if unseen else Step(step.role)
        if len(new) < len(own) and said.text:
            at = next(history.places[place][0] for place in own if place not in new)
            if not self.builder.steps[at].text:  # only the tool's span had told of this turn
                self.builder.extend(at, replace(said, calls=()))
                self.said[_gist(said)] += 1
            said = Step(step.role)
        if new:
            more = replace(said, calls=tuple(step.calls[index] for _, index in new), time=time)
            joins = not said.text or self._awaits_reply(step)
            history.places.update(zip(new, self._add(more, joins=joins), strict=True))

    def _add_sent_result(
        self, history: _History, number: int, unseen: bool, time: datetime | None
    ) -> None:
        step, call_id = history.builder.steps[number], _call_id(history.builder, number)
        answers = None
        if step.call_step is not None:
            place = history.places.get((step.call_step, step.call_index or 0))
            answers = next((one for one in self.builder.open_calls() if one[:2] == place), None)
            is_new = answers is not None
        elif self.builder.open_call(call_id, step.tool):
            is_new = unseen or call_id is not None
        else:
            is_new = unseen and (call_id not in self.ids if call_id else not self.tools)
        if is_new:
            self.builder.add_result(
                step.text,
                call_id,
                tool=step.tool,
                is_error=step.is_error,
                time=time,
                answers=answers,
            )
            self.answered_early[self.builder.steps[-1].tool] += 1
            self.said[_gist(step)] += 1

    def _add_reply(self, span: TraceSpan) -> None:
        reply, last = self.replies[span.id], None
        for number, step in enumerate(reply.steps or [Step("assistant")]):
            if step.role == "tool":
                call_id = _call_id(reply, number)
                self.builder.add_result(
                    step.text, call_id, tool=step.tool, is_error=step.is_error, time=span.end
                )
                self.answered_early[step.tool] += 1
                self.said[_gist(step)] += 1
            else:
                # A model call that is logged once its tools have run repeats their spans.
                calls = tuple(call for call in step.calls if not self._has_run(call, span))
                own = replace(step, calls=calls, time=span.end, speaker=step.speaker or span.agent)
                if calls or step.text or not step.calls:
                    self._add(own, joins=step.role == last)
            last = step.role

    def _has_run(self, call: ToolCall, span: TraceSpan) -> bool:
        ran = self.known.get(_by_tool_span(call), [])
        for place in ran:
            earlier = self.builder.steps[place[0]].calls[place[1]]
            same = call.id == earlier.id if earlier.id else call.arguments == earlier.arguments
            if same and place not in self.prompts[span.id][0].places.values():
                ran.remove(place)
                return True
        return False

    def _add_tool(self, span: TraceSpan) -> None:
        result, name = tool_result_in(span.output), self._tool_name(span.name)
        ran = ToolCall(name, arguments_of(data_in(span.input)), span.call_id or result.call_id)
        answers = self._caller(ran)
        if answers is None:
            if self.answered_early[name] or span.kind != "tool":
                self.answered_early[name] -= span.kind == "tool"
                return
            (place,) = self._add(Step("assistant", calls=(ran,), time=span.start), joins=True)
            self.known[_by_tool_span(ran)].append(place)
            self.ids.add(ran.id)
            answers = (*place, ran)
        # What the model was sent is the better record, unless the id was used for several calls.
        sent = self.sent_results.get(answers[2].id or "", ())
        text = next(iter(sent)) if len(sent) == 1 else result.text or span.error or ""
        failed = span.failed or result.is_error
        self.builder.add_result(text, is_error=failed, time=span.end, answers=answers)
        self.said["tool", text.strip()] += 1

    def _tool_name(self, name: str) -> str:
        """The called tool that a span's name stands for, as `tool.search` does for `search`."""
        if name in self.called:
            return name
        whole = folded(name)
        words = {whole, whole.removesuffix("tool"), *map(folded, re.split(r"[\s.:/]+", name))}
        return next((called for called in sorted(self.called) if folded(called) in words), name)

    def _caller(self, ran: ToolCall) -> OpenCall | None:
        waiting = sorted(self.builder.open_calls(), key=lambda one: (-one[0], one[1]))
        is_named = ran.name in self.called
        tests: list[Callable[[ToolCall], bool]] = [
            lambda call: ran.id is not None and call.id == ran.id,
            lambda call: (
                call.arguments == ran.arguments
                and (call.name == ran.name if is_named else ran.arguments != "{}")
            ),
            lambda call: call.name == ran.name,
        ]
        if ran.id and ran.id in self.ids:
            waiting = [one for one in waiting if one[2].id in (None, ran.id)]
        return next((one for test in tests for one in waiting if test(one[2])), None)

    def _awaits_reply(self, step: Step) -> bool:
        """Whether this is the reply of a model call that recorded none."""
        last = self.builder.steps[-1] if self.builder.steps else None
        return step.role == "assistant" and bool(last and not (last.text or last.calls))

    def _add(self, step: Step, *, joins: bool) -> list[Place]:
        joins = joins and step.role == "assistant"
        (self.builder.add_to_turn if joins else self.builder.add)(step)
        self.said[_gist(step)] += 1
        at = len(self.builder.steps) - 1
        count = len(self.builder.steps[at].calls)
        places = [(at, index) for index in range(count - len(step.calls), count)]
        for place, call in zip(places, step.calls, strict=True):
            self.known[_by_content(call)].append(place)
            if call.id:
                self.known[_by_id(call)].append(place)
        return places
