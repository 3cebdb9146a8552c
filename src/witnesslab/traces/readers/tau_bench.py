"""tau-bench results: OpenAI messages in `traj`, the reward, and the answer key in `info`."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from witnesslab.traces.labels.kinds import reward_event
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.transcript import Transcript
from witnesslab.traces.sessions import Entity, Session
from witnesslab.traces.store.parts import RecordedRun

# Each domain numbers its tasks from 0, and only the policy's title names the domain.
_POLICY = re.compile(r"\s*# (\w+) agent policy", re.IGNORECASE)


class _Run(msgspec.Struct):
    task_id: int | str
    traj: list[dict[str, Any]]
    reward: float | None = None
    info: dict[str, Any] = {}
    trial: int = 0


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    run = msgspec.convert(source.value, _Run)
    transcript = Transcript()
    for message in run.traj:
        transcript.add_message(message)
    policy = _POLICY.match(transcript.steps[0].text) if transcript.steps else None
    domain = policy[1].lower() if policy else None
    task = f"{domain}-{run.task_id}" if domain else str(run.task_id)
    user = (run.info.get("task") or {}).get("user_id")
    session = source.named(
        Session(
            id="",
            steps=tuple(transcript.steps),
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
