"""Codex rollouts. Content is taken from the response items, which the events repeat."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.traces.readers.content import first_of, id_text, repository_of, text_of, total
from witnesslab.traces.readers.json_records import RawRecord, parse, raw_records
from witnesslab.traces.readers.reader import MISFITS, Reader, SessionRecords, has
from witnesslab.traces.readers.shapes import is_item
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.sessions import Role, Session, Step
from witnesslab.traces.store.parts import RecordedRun

_SPOKEN: dict[str, Role] = {"user_message": "user", "agent_message": "assistant"}
# Context that Codex sends in the user's name.
_INJECTED = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions")
_PARENT_COUNTS = "parent_token_counts"
# A fork writes its copy of the parent's rows at once, and no model call is this quick.
_COPYING_GAP = timedelta(seconds=1)

Count = tuple[int, int]  # input and output tokens


class _Rollout:
    def __init__(self, source: SessionRecords) -> None:
        self.source = source
        self.items = StepBuilder(source.unread)
        self.events: list[Step] = []
        self.meta: dict[str, Any] = {}
        self.model: str | None = None
        self.totals: list[Count] = []
        self.inherited: Count = (0, 0)
        self.parent_counts: set[Count] | None = None
        self.copied_until: datetime | None = None
        self.is_copying = True

    def add(self, row: dict[str, Any]) -> None:
        # Early versions wrote the items bare, after a header with no type.
        kind, body = row.get("type"), row.get("payload", row)
        if self.is_copying and self.meta:
            self._follow_clock(row)
        if kind == _PARENT_COUNTS:
            self.parent_counts = {(sent, received) for sent, received in body}
        elif kind == "session_meta" or _is_early_header(row):
            if not self.meta:
                self.meta, self.is_copying = body, _parent_of(body) is not None
                self.copied_until = self.source.time(row.get("timestamp") or body.get("timestamp"))
        elif kind == "turn_context":
            self.model = self.model or body.get("model")
        elif kind == "event_msg" and body.get("type") == "token_count":
            self._count(body.get("info") or body, row.get("ordinal"))
        elif kind == "event_msg" and body.get("type") in _SPOKEN:
            time = self.source.time(row.get("timestamp"))
            self.events.append(Step(_SPOKEN[body["type"]], text_of(body.get("message")), time=time))
        elif kind != "event_msg" and ("role" in body or is_item(body)):
            if body.get("role") == "user" and text_of(body.get("content")).startswith(_INJECTED):
                body = body | {"role": "system"}
            self.items.add_message(body, self.source.time(row.get("timestamp")))
        elif kind == "response_item" and body.get("type") == "agent_message":
            said = [part for part in body["content"] if "text" in part]
            self.items.add(Step("assistant", text_of(said), speaker=body.get("author")))
        else:
            self.source.note("Codex rows that repeat content or hold no message left out")

    def _follow_clock(self, row: dict[str, Any]) -> None:
        time, until = self.source.time(row.get("timestamp")), self.copied_until
        if time and until and time - until < _COPYING_GAP:
            self.copied_until = max(time, until)
        else:
            self.is_copying = False

    def _count(self, info: dict[str, Any], ordinal: int | None) -> None:
        """Usage is cumulative, from the parent's in a fork. If it falls, a new count has begun."""
        if not (used := _count_in(info.get("total_token_usage") or info)):
            return
        if not self.totals and _parent_of(self.meta):
            if used == self.inherited or self._is_replayed(used, ordinal):
                self.inherited = used
                self.source.note("token counts that a Codex fork copied from its parent left out")
                return
            if last := _count_in(info.get("last_token_usage") or {}):
                self.inherited = max(0, used[0] - last[0]), max(0, used[1] - last[1])
            elif used[0] < self.inherited[0] or used[1] < self.inherited[1]:
                self.inherited = (0, 0)
        if self.totals and sum(used) >= sum(self.totals[-1]):
            self.totals.pop()
            self.source.note("cumulative Codex token counts, merged")
        self.totals.append(used)

    def _is_replayed(self, used: Count, ordinal: int | None) -> bool:
        start = self.meta.get("subagent_history_start_ordinal")
        if start is not None and ordinal is not None and ordinal < start:
            return True
        if self.parent_counts:
            return used in self.parent_counts
        return self.is_copying and (start is None or ordinal is None)

    def tokens(self, side: int) -> int | None:
        whole = total(used[side] for used in self.totals)
        return whole and whole - self.inherited[side]


def _count_in(usage: dict[str, Any]) -> Count | None:
    used = first_of(usage, "input_tokens", "prompt"), first_of(usage, "output_tokens", "completion")
    return used if None not in used and any(used) else None


def _parent_of(meta: dict[str, Any]) -> str | None:
    origin = meta["source"]["subagent"] if has(meta.get("source"), "subagent") else {}
    spawn = origin["thread_spawn"] if has(origin, "thread_spawn") else {}
    named = first_of(meta, "forked_from_id", "parent_thread_id") or spawn.get("parent_thread_id")
    return id_text(named or (meta.get("history_base") or {}).get("thread_id"))


def _parent_counts(files: list[Path]) -> dict[Path, RawRecord]:
    """For each fork whose parent is among the files, the counts that it can have copied."""
    by_id, parents = {}, {}
    for file in files:
        with suppress(*MISFITS, StopIteration):
            meta = parse(next(raw_records(file))[1])["payload"]
            by_id[id_text(meta["id"])], parents[file] = file, _parent_of(meta)

    @cache
    def counts_of(file: Path) -> RawRecord:
        counts = []
        for _, text in raw_records(file):
            if '"token_count"' in text:
                with suppress(*MISFITS):
                    counts.append(_count_in(parse(text)["payload"]["info"]["total_token_usage"]))
        record = {"type": _PARENT_COUNTS, "payload": list(filter(None, counts))}
        return "its parent's counts", msgspec.json.encode(record).decode()

    return {
        file: counts_of(by_id[name]) for file, name in parents.items() if name and name in by_id
    }


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    rollout = _Rollout(source)
    source.each(rollout.add)
    meta, steps = rollout.meta, rollout.items.steps
    source.note(
        "Codex rows that repeat content or hold no message left out",
        len(rollout.events) if steps else 0,
    )
    own = id_text(meta.get("id"))
    parent = _parent_of(meta)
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
        input_tokens=rollout.tokens(0),
        output_tokens=rollout.tokens(1),
    )
    if own or session.steps:
        yield RecordedRun(session if own else source.named(session))


def _is_early_header(row: Any) -> bool:
    return "type" not in row and has(row, "id", "timestamp", "instructions")


def _recognises(record: Any) -> bool:
    kinds = ("session_meta", "response_item", "event_msg", "turn_context")
    return (has(record, "type", "payload") and record["type"] in kinds) or _is_early_header(record)


READER = Reader(_recognises, _read, whole_file=lambda _: True, context=_parent_counts)
