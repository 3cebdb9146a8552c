"""Codex rollouts. Content is taken from the response items, which the events repeat."""

from collections.abc import Iterator
from typing import Any

from witnesslab.traces.readers.content import first_of, id_text, repository_of, text_of, total
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.transcript import Transcript, is_response_item
from witnesslab.traces.sessions import Role, Session, Step
from witnesslab.traces.store.parts import RecordedRun

_SPOKEN: dict[str, Role] = {"user_message": "user", "agent_message": "assistant"}
# Context that Codex sends in the user's name.
_INJECTED = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions")


class _Rollout:
    def __init__(self, source: SessionRecords) -> None:
        self.source = source
        self.items = Transcript()
        self.events: list[Step] = []
        self.meta: dict[str, Any] = {}
        self.model: str | None = None
        self.totals: list[tuple[int, int]] = []

    def add(self, row: dict[str, Any]) -> None:
        # Early versions wrote the items bare, after a header with no type.
        kind, body = row.get("type"), row.get("payload", row)
        if kind == "session_meta" or _is_early_header(row):
            self.meta = self.meta or body
        elif kind == "turn_context":
            self.model = self.model or body.get("model")
        elif kind == "event_msg" and body.get("type") == "token_count":
            self._count(body.get("info") or body)
        elif kind == "event_msg" and body.get("type") in _SPOKEN:
            time = self.source.time(row.get("timestamp"))
            self.events.append(Step(_SPOKEN[body["type"]], text_of(body.get("message")), time=time))
        elif kind != "event_msg" and ("role" in body or is_response_item(body)):
            if body.get("role") == "user" and text_of(body.get("content")).startswith(_INJECTED):
                body = body | {"role": "system"}
            self.items.add_message(body, self.source.time(row.get("timestamp")))
        elif kind == "response_item" and body.get("type") == "agent_message":
            said = [part for part in body["content"] if "text" in part]
            self.items.add(Step("assistant", text_of(said), speaker=body.get("author")))
        else:
            self.source.note("Codex rows that repeat content or hold no message left out")

    def _count(self, info: dict[str, Any]) -> None:
        """Usage is cumulative. If it falls, a new count has begun."""
        usage = info.get("total_token_usage") or info
        used = (
            first_of(usage, "input_tokens", "prompt"),
            first_of(usage, "output_tokens", "completion"),
        )
        if None in used:
            return
        if self.totals and sum(used) >= sum(self.totals[-1]):
            self.totals.pop()
            self.source.note("cumulative Codex token counts, merged")
        if any(used):
            self.totals.append(used)


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    rollout = _Rollout(source)
    source.each(rollout.add)
    meta, steps = rollout.meta, rollout.items.steps
    source.note(
        "Codex rows that repeat content or hold no message left out",
        len(rollout.events) if steps else 0,
    )
    own = id_text(meta.get("id"))
    parent = id_text(first_of(meta, "forked_from_id", "parent_thread_id"))
    session = Session(
        id=own or "",
        steps=tuple(steps or rollout.events),
        run=id_text(meta.get("session_id")) or parent or own,
        parent=parent,
        repository=repository_of((meta.get("git") or {}).get("repository_url")),
        harness="codex",
        version=meta.get("cli_version"),
        model=rollout.model,
        started=source.time(meta.get("timestamp")),
        input_tokens=total(used[0] for used in rollout.totals),
        output_tokens=total(used[1] for used in rollout.totals),
    )
    if own or session.steps:
        yield RecordedRun(session if own else source.named(session))


def _is_early_header(row: Any) -> bool:
    return has(row, "id", "timestamp", "instructions") and "type" not in row


def _recognises(record: Any) -> bool:
    kinds = ("session_meta", "response_item", "event_msg", "turn_context")
    return (has(record, "type", "payload") and record["type"] in kinds) or _is_early_header(record)


READER = Reader(_recognises, _read, whole_file=lambda _: True)
