"""SWE-agent trajectories. A step is one action with its observation, as SWE-agent counts them."""

import re
from collections.abc import Iterator
from typing import Any

from witnesslab.traces.readers.content import arguments_of, decoded, id_text, text_of
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.sessions import Session, Step, ToolCall
from witnesslab.traces.store.parts import RecordedRun

# SWE-bench ends an id with `-12`, SWE-agent with `-i12` for an issue, and SWE-smith with a commit.
_INSTANCE = re.compile(r"([\w.-]+?)__([\w.-]+?)(?:-i?\d+|\.[0-9a-f]{8}\.[\w.-]+)")


def instance_of(declared: str | None, stem: str) -> tuple[str | None, str | None]:
    """The task and repository, which a SWE-bench instance id such as `owner__name-12` gives."""
    found = _INSTANCE.fullmatch(declared or stem.removesuffix(".traj"))
    return (found[0], f"{found[1]}/{found[2]}") if found else (declared, None)


def shell_call(command: str) -> ToolCall:
    return ToolCall("bash", arguments_of({"command": command.strip()}))


def _step(entry: dict[str, Any]) -> Step:
    action = entry["action"]
    return Step(
        "assistant",
        text_of(entry.get("thought", entry.get("response"))),
        calls=(shell_call(action),) if action else (),
        observation=text_of(entry.get("observation")) if action else None,
    )


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    run = source.value
    history = run.get("history") or []
    source.note(
        "SWE-agent demonstration messages left out", sum(bool(m.get("is_demo")) for m in history)
    )
    prompts = (m.get("content") for m in history if m["role"] == "user" and not m.get("is_demo"))
    config = decoded(run.get("replay_config")) or {}
    problem = config.get("problem_statement") or {}
    task, repository = instance_of(id_text(problem.get("id")), source.stem)
    info = run.get("info") or {}
    stats = info.get("model_stats") or {}
    session = Session(
        id="",
        steps=tuple(map(_step, run["trajectory"])),
        input=text_of(problem.get("text") or next(prompts, None)),
        task=task,
        repository=repository,
        harness="swe-agent",
        version=info.get("swe_agent_version"),
        model=((config.get("agent") or {}).get("model") or {}).get("name"),
        # A replay or an unpriced model records 0, which means unknown.
        input_tokens=stats.get("tokens_sent") or None,
        output_tokens=stats.get("tokens_received") or None,
        cost=stats.get("instance_cost") or None,
        source_id=task or source.stem,
    )
    yield RecordedRun(source.named(session, source.stem))


READER = Reader(
    lambda record: (
        has(record, "trajectory") and {"history", "environment"} & record.keys() != set()
    ),
    _read,
)
