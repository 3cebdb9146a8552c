"""Claude Code's session logs. Each side chain becomes a session of its own, in the same run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from witnesslab.traces.readers.content import id_text, total
from witnesslab.traces.readers.messages import tokens_of
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.transcript import Transcript, blocks_of, step_of
from witnesslab.traces.sessions import Session
from witnesslab.traces.store.parts import RecordedRun

_MAIN = ""


@dataclass
class _Chain:
    transcript: Transcript = field(default_factory=Transcript)
    step_by_message: dict[str, int] = field(default_factory=dict)
    # Every row of a message repeats its usage, and only the last has the final output count.
    usage: dict[object, tuple[str | None, tuple[int | None, int | None]]] = field(
        default_factory=dict
    )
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

    def add(self, row: dict[str, Any]) -> None:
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
        if session := id_text(row.get("sessionId")):
            self.session_ids[session] = None
        chain = self.chains.setdefault(self._chain_name(row), _Chain())
        chain.version = chain.version or row.get("version")
        if row["type"] == "assistant":
            self._add_reply(chain, row, message, session)
            return
        # Claude Code flags every failure, so a result with no flag succeeded.
        blocks = [{"is_error": False} | block for block in blocks_of(message)]
        only_text = all(block["type"] == "text" for block in blocks)
        by_harness = only_text and (row.get("isMeta") or row.get("isCompactSummary"))
        message = {"role": "system" if by_harness else "user", "content": blocks}
        chain.transcript.add_message(message, self.source.time(row.get("timestamp")))

    def _add_reply(
        self, chain: _Chain, row: dict[str, Any], message: dict[str, Any], session: str | None
    ) -> None:
        name, steps = message.get("id"), chain.transcript.steps
        if name in chain.step_by_message:
            chain.transcript.extend(chain.step_by_message[name], step_of(message))
            self.source.note("Claude Code rows that continue a message, merged")
        else:
            if name:
                chain.step_by_message[name] = len(steps)
            chain.transcript.add_message(message, self.source.time(row.get("timestamp")))
        if message.get("usage"):
            chain.usage[name or len(steps)] = session, tokens_of(message["usage"])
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


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    log = _Log(source)
    source.each(log.add)
    first = next(iter(log.session_ids), source.stem)
    # A resumed log is named for the new session, and begins with a copy of the old one's rows.
    own = source.stem if source.stem in log.session_ids else first
    for name, chain in log.chains.items():
        usage = [
            tokens for session, tokens in chain.usage.values() if own == first or session == own
        ]
        source.note(
            "copied messages of a resumed session not counted in tokens",
            len(chain.usage) - len(usage),
        )
        is_main = name in (_MAIN, own)
        source.note("Claude Code side chains kept as sessions of their parent's run", not is_main)
        yield RecordedRun(
            Session(
                id=own if is_main else f"{own}/{name}",
                steps=tuple(chain.transcript.steps),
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
