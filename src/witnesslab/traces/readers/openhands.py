"""OpenHands events: a file or folder of them, or a record that holds them under `history`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from witnesslab.records.digests import digest_of
from witnesslab.traces.labels.kinds import reward_event
from witnesslab.traces.readers.content import arguments_of, first_of, id_text, text_of, total
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.readers.swe_agent import instance_of
from witnesslab.traces.readers.usage import Tokens, tokens_in, tokens_of
from witnesslab.traces.sessions import Session, Step, ToolCall
from witnesslab.traces.store.parts import RecordedRun

Event = dict[str, Any]

_BOOKKEEPING = ("null", "change_agent_state", "agent_state_changed", "recall", "condensation")
# The fields of an action that the harness adds, and the model doesn't choose.
_NOT_ARGUMENTS = frozenset(
    ["action", "thought", "keep_prompt", "is_confirmed", "kernel_init_code", "confirmation_state"]
)
_KEY_FIELDS = ("instance", "test_result", "report", "git_patch", "success", "result_explanation")


class _Events:
    def __init__(self, source: SessionRecords) -> None:
        self.source, self.builder = source, StepBuilder(source.unread)
        self.usage: dict[str, Tokens] = {}  # by response, which each of its events repeats
        self.turns: dict[str, int] = {}
        self.metrics: dict[str, Any] = {}
        self.model: str | None = None

    def add(self, event: Event) -> None:
        self.time = self.source.time(event.get("timestamp"))
        self.metrics = event.get("llm_metrics") or self.metrics
        kind = first_of(event, "action", "observation")
        if "kind" in event:
            self._add_sdk_event(event)
        elif kind == "recall" and "observation" in event and event.get("content"):
            self.builder.add(Step("system", event["content"], time=self.time))
        elif kind is None or kind in _BOOKKEEPING:
            self.source.note("OpenHands events that hold no message left out")
        elif event.get("action"):
            self._add_action(event, kind)
        else:
            self._add_observation(event, kind)

    def _add_action(self, event: Event, kind: str) -> None:
        given = event.get("args", event)
        response = (event.get("tool_call_metadata") or {}).get("model_response")
        if response:
            # One response can make several calls, each of which is an action.
            if (name := response.get("id") or str(len(self.usage))) not in self.usage:
                self.usage[name] = tokens_in(response)
                self.model = self.model or response.get("model")
                self.builder.add_message(response["choices"][0]["message"], self.time)
        elif kind in ("message", "system"):
            # The oldest logs name no source, and open with the user's request.
            by = event.get("source") or ("agent" if self.builder.steps else "user")
            role = "system" if kind == "system" or by == "environment" else by
            text = first_of(given, "content", "message") or event.get("message")
            self.builder.add_message({"role": role, "content": text}, self.time)
        else:
            own = {name: value for name, value in given.items() if name not in _NOT_ARGUMENTS}
            call = ToolCall(kind, arguments_of(own), id_text(event.get("id")))
            text = text_of(given.get("thought") or given.get("final_thought"))
            calls = () if kind == "finish" and text else (call,)
            by_user = event.get("source") == "user"
            self.builder.add(
                Step("user" if by_user else "assistant", text, calls=calls, time=self.time)
            )

    def _add_observation(self, event: Event, kind: str) -> None:
        extras = event.get("extras", event)
        code = first_of(extras.get("metadata") or extras, "exit_code")
        # A command that is still running has the exit code -1.
        failed = True if kind == "error" else None if code in (None, -1) else code != 0
        call_id = (event.get("tool_call_metadata") or {}).get("tool_call_id") or event.get("cause")
        self.builder.add_result(
            text_of(event.get("content")), id_text(call_id), is_error=failed, time=self.time
        )

    def _add_sdk_event(self, event: Event) -> None:
        """The events of OpenHands 1, which name their class under `kind`."""
        builder = self.builder
        if event.get("llm_message"):
            builder.add_message(event["llm_message"], self.time)
        elif event.get("system_prompt"):
            builder.add(Step("system", text_of(event["system_prompt"]), time=self.time))
        elif event.get("tool_call"):
            name = event.get("llm_response_id") or event["id"]
            message = {
                "role": "assistant",
                "content": event.get("thought"),
                "reasoning": event.get("reasoning_content"),
                "tool_calls": [event["tool_call"]],
            }
            builder.add_message(message, self.time, continues=self.turns.get(name))
            self.turns.setdefault(name, len(builder.steps) - 1)
        elif event.get("tool_call_id"):
            seen = event.get("observation") or {}
            cause = first_of(event, "error", "rejection_reason")
            failed = bool(
                cause or seen.get("is_error") or seen.get("exit_code") not in (None, 0, -1)
            )
            text = text_of(cause or first_of(seen, "content", "output"))
            builder.add_result(text, event["tool_call_id"], is_error=failed, time=self.time)
        else:
            self.source.note("OpenHands events that hold no message left out")


def _is_event(record: Any) -> bool:
    if has(record, "kind", "source", "id"):
        return str(record["kind"]).endswith("Event")
    return has(record, "action", "args") or has(record, "observation", "content", "extras")


def _history(record: dict[str, Any]) -> list[Event]:
    """Older evaluations pair each action with its observation."""
    entries = record["history"] or ()
    return [one for entry in entries for one in (entry if isinstance(entry, list) else [entry])]


def _pieces(record: Any, file: Path) -> Iterator[tuple[str, Any]]:
    if "history" in record:
        yield digest_of([str(file), record]), record
    else:  # a conversation's own folder has a file for each event
        yield str(file.parent if file.parent.name == "events" else file), record


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    events, stem, path = _Events(source), source.stem, Path(source.file)
    run = source.value
    if "history" in run:
        listed = _history(run)
    else:
        run, listed = {}, source.each(lambda event: event)
        if path.parent.name == "events":
            stem = path.absolute().parent.parent.name
            listed.sort(key=lambda event: event["id"] if isinstance(event.get("id"), int) else 0)
    for event in listed:
        events.add(event)
    metrics, issue = run.get("metrics") or events.metrics, run.get("issue") or {}
    # Only replies that call a tool carry their usage, so the run's own count is the fuller one.
    sent, received = tokens_of(metrics.get("accumulated_token_usage") or {}, inclusive=True)
    counted = [total(used[side] for used in events.usage.values()) for side in (0, 1)]
    if sent is None or sent < (counted[0] or 0):
        source.compare("token", counted[0], sent)
        sent, received = counted
    task, repository = instance_of(id_text(run.get("instance_id")), stem)
    if has(issue, "owner", "repo", "number"):
        repository = f"{issue['owner']}/{issue['repo']}"
        task = f"{issue['owner']}__{issue['repo']}-{issue['number']}"
    metadata = run.get("metadata") or {}
    session = Session(
        id="",
        steps=tuple(events.builder.steps),
        task=task,
        repository=repository,
        harness="openhands",
        version=metadata.get("git_commit"),
        model=events.model or (first_of(metadata, "llm_config", "llm") or {}).get("model"),
        input_tokens=sent,
        output_tokens=received,
        cost=metrics.get("accumulated_cost") or None,
        source_id=task or stem,
    )
    session = source.named(session, task or stem)
    # The resolver's `success` is a model's opinion. Only SWE-bench's report comes from tests.
    report = run.get("report") or (run.get("test_result") or {}).get("report") or {}
    tested = isinstance(report.get("resolved"), bool) and not report.get("error_eval")
    yield RecordedRun(
        session,
        {name: run[name] for name in _KEY_FIELDS if name in run} or None,
        events=(reward_event(session.id, float(report["resolved"]), "openhands"),)
        if tested
        else (),
    )


def _recognises(record: Any) -> bool:
    if not has(record, "history"):
        return _is_event(record) and "source" in record
    flat = (has(one, "action") and "role" not in one for one in _history(record)[:5])
    return any(map(_is_event, _history(record)[:5])) or (has(record, "instruction") and any(flat))


READER = Reader(_recognises, _read, pieces=_pieces)
