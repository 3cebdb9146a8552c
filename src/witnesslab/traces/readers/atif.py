"""ATIF, Harbor's trajectory format. A trajectory and its continuations are one session."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from witnesslab.records.digests import digest_of
from witnesslab.traces.readers.content import call_of, joined, role_of, text_of, total
from witnesslab.traces.readers.json_records import unpacked_name
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.sessions import Session, Step
from witnesslab.traces.store.parts import RecordedRun

_CONTINUATION = re.compile(r"\.cont-(\d+)(?=\.json)")
_OFFSHOOT = re.compile(r"\.(?:cont-\d+|summarization-[\w-]+)(?=\.json)")
_GENERATED_ID = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8}", re.IGNORECASE)
_METRICS = ("prompt_tokens", "completion_tokens", "cost_usd")


def _pieces(record: Any, file: Path) -> Iterator[tuple[str, Any]]:
    continuation = _CONTINUATION.search(file.name)
    if continuation or record.get("continued_trajectory_ref"):
        key = str(file.with_name(_CONTINUATION.sub("", unpacked_name(file).name)))
    else:
        key = digest_of([str(file), record])
    yield key, {"order": int(continuation[1]) if continuation else 0, "trajectory": record}


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    pieces = sorted(source.each(lambda piece: piece), key=lambda piece: piece["order"])
    parts = [piece["trajectory"] for piece in pieces]
    source.note("ATIF continuations joined to their trajectory", len(parts) - 1)
    name = PurePath(source.file).name
    run = parts[0].get("session_id")
    if not _GENERATED_ID.search(run or ""):
        source.note("ATIF session ids that are placeholders not used as ids", run is not None)
        # Only their file names tie a trajectory to its offshoots then.
        related = parts[0].get("continued_trajectory_ref") or _OFFSHOOT.search(name)
        family = PurePath(source.file).with_name(_OFFSHOOT.sub("", name))
        run = digest_of(str(family))[:16] if related or _has_subagents(parts[0]) else None
    yield from _sessions(parts, source, run, None)


def _sessions(
    parts: list[dict[str, Any]], source: SessionRecords, run: str | None, parent: str | None
) -> Iterator[RecordedRun]:
    builder = StepBuilder()
    own = [step for part in parts for step in part["steps"] if not step.get("is_copied_context")]
    source.note(
        "ATIF steps copied as context left out", sum(len(p["steps"]) for p in parts) - len(own)
    )
    for step in own:
        _add_step(builder, step, source)
    sent, received, cost = _usage(parts, own, source)
    agent = parts[0]["agent"]
    copied = [
        text_of(step.get("message")) for step in parts[0]["steps"] if step.get("is_copied_context")
    ]
    session = Session(
        id="",
        steps=tuple(builder.steps),
        input=joined(copied),
        run=run,
        parent=parent,
        harness=agent.get("name"),
        version=agent.get("version"),
        model=agent.get("model_name"),
        input_tokens=sent,
        output_tokens=received,
        cost=cost or None,
        source_id=parts[0].get("trajectory_id") or parts[0].get("session_id"),
    )
    session = source.named(
        session, _CONTINUATION.sub("", f"{source.stem}.json").removesuffix(".json")
    )
    source.within = parts[0]
    yield RecordedRun(session)
    for part in parts:
        for subagent in part.get("subagent_trajectories") or ():
            yield from _sessions([subagent], source, run, session.id)


def _usage(
    parts: list[dict[str, Any]], own: list[dict[str, Any]], source: SessionRecords
) -> list[Any]:
    """Sums over the steps. Final metrics include subagents, so they serve only without those."""
    stated = [(parts[-1].get("final_metrics") or {}).get(f"total_{name}") for name in _METRICS]
    counted = [total((step.get("metrics") or {}).get(name) for step in own) for name in _METRICS]
    inside = [one for part in parts for one in part.get("subagent_trajectories") or ()]
    if inside or any(map(_has_subagents, parts)):
        # The session's own cost is what its subagents, which are sessions too, leave of the total.
        shares = [_whole_cost(one) for one in inside]
        stated[2] = max(0, round(stated[2] - sum(shares), 12)) if stated[2] and inside else None
    elif len(parts) == 1 and not _OFFSHOOT.search(source.file):
        source.compare("token", total(counted[:2]), total(stated[:2]))
        source.compare("cost", counted[2], stated[2])
    return [ours or theirs for ours, theirs in zip(counted, stated, strict=True)]


def _whole_cost(trajectory: dict[str, Any]) -> float:
    costs = [(step.get("metrics") or {}).get("cost_usd") for step in trajectory["steps"]]
    costs += map(_whole_cost, trajectory.get("subagent_trajectories") or ())
    return (trajectory.get("final_metrics") or {}).get("total_cost_usd") or total(costs) or 0.0


def _add_step(builder: StepBuilder, step: dict[str, Any], source: SessionRecords) -> None:
    time = source.time(step.get("timestamp"))
    builder.add(
        Step(
            role_of(step["source"]),
            text_of(step.get("message")),
            reasoning=text_of(step.get("reasoning_content")),
            calls=tuple(map(call_of, step.get("tool_calls") or ())),
            time=time,
        )
    )
    for result in _results(step):
        if result.get("content") is not None:
            builder.add_result(text_of(result["content"]), result.get("source_call_id"), time=time)


def _results(step: dict[str, Any]) -> list[dict[str, Any]]:
    return (step.get("observation") or {}).get("results") or []


def _has_subagents(trajectory: dict[str, Any]) -> bool:
    results = (result for step in trajectory["steps"] for result in _results(step))
    return any(result.get("subagent_trajectory_ref") for result in results)


def _recognises(record: Any) -> bool:
    return has(record, "schema_version", "steps") and record["schema_version"].startswith("ATIF")


READER = Reader(_recognises, _read, pieces=_pieces)
