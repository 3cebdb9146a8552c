"""tau-bench results: OpenAI messages in `traj`, the reward, and the answer key in `info`."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from witnesslab.traces.labels.kinds import reward_event
from witnesslab.traces.readers.content import call_of, decoded
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.sessions import Entity, Session, Step
from witnesslab.traces.store.parts import RecordedRun

# Each domain numbers its tasks from 0, and only the policy's title names the domain.
_POLICY = re.compile(r"\s*# (\w+) agent policy", re.IGNORECASE)
_RESULT = "API output: "


class _Run(msgspec.Struct):
    task_id: int | str
    traj: list[dict[str, Any]]
    reward: float | None = None
    info: dict[str, Any] = {}
    trial: int = 0


def _add(builder: StepBuilder, message: dict[str, Any]) -> None:
    """ReAct agents write a call as text after `Action:`, and get its result in the user's name."""
    text, last = message.get("content"), builder.steps[-1] if builder.steps else None
    if message["role"] == "user" and last and str(text).startswith(_RESULT):
        action = decoded(last.text.rpartition("Action:")[2].strip())
        if last.role == "assistant" and has(action, "name", "arguments"):
            builder.add_to_turn(Step("assistant", calls=(call_of(action),)))
            builder.add_result(str(text).removeprefix(_RESULT))
            return
    builder.add_message(message)


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    run = msgspec.convert(source.value, _Run)
    if "error" in run.info and not run.traj:
        # The harness scores its own exception 0, and keeps nothing that names the domain.
        source.warn("runs in which the harness crashed, left out")
        return
    builder = StepBuilder(source.unread)
    for message in run.traj:
        _add(builder, message)
    policy = _POLICY.match(builder.steps[0].text) if builder.steps else None
    domain = policy[1].lower() if policy else None
    task = f"{domain}-{run.task_id}" if domain else str(run.task_id)
    user = (run.info.get("task") or {}).get("user_id")
    session = source.named(
        Session(
            id="",
            steps=tuple(builder.steps),
            task=task,
            workflow=domain,
            harness="tau-bench",
            entities=(Entity("user", user),) if user else (),
            source_id=str(run.task_id),
        ),
        f"{task}-{run.trial}",
    )
    events = () if run.reward is None else (reward_event(session.id, run.reward, "tau-bench"),)
    yield RecordedRun(session, run.info, events=events)


READER = Reader(lambda record: has(record, "task_id", "traj"), _read)
