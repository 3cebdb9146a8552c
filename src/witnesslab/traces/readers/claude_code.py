"""Claude Code's session logs. Each side chain becomes a session of its own, in the same run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from witnesslab.traces.readers.blocks import typed
from witnesslab.traces.readers.content import id_text, text_of, total
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.readers.usage import tokens_of
from witnesslab.traces.sessions import Session
from witnesslab.traces.store.parts import RecordedRun

_MAIN = ""


@dataclass
class _Chain:
    builder: StepBuilder
    step_by_message: dict[str | None, int] = field(default_factory=dict)
    # Every row of a message repeats its usage, and only the last has the final output count.
    usage: dict[object, tuple[str | None, tuple[int | None, int | None]]] = field(
        default_factory=dict
    )
    last_usage: Any = None
    model: str | None = None
    version: str | None = None


class _Log:
    def __init__(self, source: SessionRecords) -> None:
        self.source = source
        self.chains: dict[str, _Chain] = {}
        self.session_ids: dict[str, None] = {}
        self.chain_by_row: dict[str | None, str] = {}
        self.seen: dict[str, Any] = {}
        self.last_side_chain = "side-chain"
        self.fork: str | None = None

    def add(self, row: dict[str, Any]) -> None:
        if (row.get("attachment") or {}).get("type") == "queued_command":
            row = _as_message(row)
        if row["type"] not in ("user", "assistant"):
            self.source.note("Claude Code rows that hold no message left out")
            self.chain_by_row[row.get("uuid")] = self.chain_by_row.get(row.get("parentUuid"), _MAIN)
            return
        message = {"role": row["type"]} | row["message"]
        if self.seen.get(row.get("uuid", "")) == message:
            self.source.note("Claude Code rows written twice, merged")
            return
        if "uuid" in row:
            self.seen[row["uuid"]] = message
        # A fork gives its copies of another session's rows its own id, and names that one.
        origin = id_text((row.get("forkedFrom") or {}).get("sessionId"))
        session = id_text(row.get("sessionId"))
        self.session_ids |= dict.fromkeys(filter(None, [origin, session]))
        self.fork = session if origin else self.fork
        if (name := self._chain_name(row)) not in self.chains:
            self.chains[name] = _Chain(StepBuilder(self.source.unread))
        chain = self.chains[name]
        chain.version = chain.version or row.get("version")
        if row["type"] == "assistant":
            self._add_reply(chain, row, message, origin or session)
            return
        # Claude Code flags every failure, so a result with no flag succeeded.
        content = message.get("content") or []
        listed = content if isinstance(content, list) else [content]
        blocks = [{"is_error": False} | typed(block) for block in listed]
        only_text = all(block["type"] == "text" for block in blocks)
        by_harness = only_text and (row.get("isMeta") or row.get("isCompactSummary"))
        message = {"role": "system" if by_harness else "user", "content": blocks}
        chain.builder.add_message(message, self.source.time(row.get("timestamp")))

    def _add_reply(
        self, chain: _Chain, row: dict[str, Any], message: dict[str, Any], session: str | None
    ) -> None:
        name, steps = message.get("id"), chain.builder.steps
        at = chain.step_by_message.get(name)
        self.source.note("Claude Code rows that continue a message, merged", at is not None)
        if name:
            chain.step_by_message.setdefault(name, len(steps))
        chain.builder.add_message(message, self.source.time(row.get("timestamp")), continues=at)
        if (usage := message.get("usage")) and (at is None or usage != chain.last_usage):
            chain.usage[name or len(steps)], chain.last_usage = (session, tokens_of(usage)), usage
        if message.get("model") != "<synthetic>":
            chain.model = chain.model or message.get("model")

    def _chain_name(self, row: dict[str, Any]) -> str:
        if not row.get("isSidechain"):
            return _MAIN
        if row.get("agentId"):
            name = f"agent-{row['agentId']}"
        elif self.source.stem.startswith("agent-"):
            name = self.source.stem
        elif row.get("parentUuid") is None and row["type"] == "user":
            name = f"side-chain-{row.get('uuid', len(self.chains))}"
        else:
            name = self.chain_by_row.get(row.get("parentUuid")) or self.last_side_chain
        self.chain_by_row[row.get("uuid")] = self.last_side_chain = name
        return name


def _as_message(row: dict[str, Any]) -> dict[str, Any]:
    """What arrived while the agent worked: the user's words, or the harness's notice of a task."""
    queued = row["attachment"]
    by_user = (
        queued.get("commandMode") in (None, "prompt", "bash")
        and (queued.get("origin") or {}).get("kind") in (None, "human")
        and not text_of(queued.get("prompt")).startswith("<task-notification>")
    )
    return row | {
        "type": "user",
        "message": {"content": queued.get("prompt")},
        "isMeta": not by_user,
    }


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    log = _Log(source)
    source.each(log.add)
    first = next(iter(log.session_ids), source.stem)
    # A resumed log is named for the new session, and begins with a copy of the old one's rows.
    own = source.stem if source.stem in log.session_ids else log.fork or first
    for name, chain in log.chains.items():
        usage = [
            tokens for session, tokens in chain.usage.values() if own == first or session == own
        ]
        source.note(
            "copied messages of a resumed or forked session not counted in tokens",
            len(chain.usage) - len(usage),
        )
        is_main = name in (_MAIN, own)
        source.note("Claude Code side chains kept as sessions of their parent's run", not is_main)
        yield RecordedRun(
            Session(
                id=own if is_main else f"{own}/{name}",
                steps=tuple(chain.builder.steps),
                run=first,
                parent=(first if first != own else None) if is_main else own,
                harness="claude-code",
                version=chain.version,
                model=chain.model,
                input_tokens=total(tokens[0] for tokens in usage),
                output_tokens=total(tokens[1] for tokens in usage),
            )
        )


def _recognises(record: Any) -> bool:
    return has(record, "type") and any(
        name in record for name in ("sessionId", "leafUuid", "snapshot")
    )


READER = Reader(_recognises, _read, whole_file=lambda _: True, generality=1)
