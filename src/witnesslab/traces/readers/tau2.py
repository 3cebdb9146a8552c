"""tau2-bench results: each simulation is a session, and its entry in `tasks` is the answer key."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from witnesslab.traces.labels.kinds import reward_event
from witnesslab.traces.readers.content import decoded, id_text, total
from witnesslab.traces.readers.ids import with_ids
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.readers.usage import tokens_of
from witnesslab.traces.sessions import Session
from witnesslab.traces.store.parts import RecordedRun

# Endings that say nothing about the agent, although the harness scores them 0.
_CRASHES = ("infrastructure_error", "unexpected_error", "user_error")


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    results = source.value
    tasks = {task["id"]: task for task in results.get("tasks") or ()}
    for run in results.get("simulations", [results]):
        source.within = run
        yield _recorded(run, results.get("info") or {}, tasks.get(run["task_id"]), source)


def _recorded(
    run: dict[str, Any], info: dict[str, Any], task: Any, source: SessionRecords
) -> RecordedRun:
    builder = StepBuilder(source.unread)
    messages = [
        one for entry in run["messages"] or () for one in entry.get("tool_messages") or [entry]
    ]
    for message in messages:
        if message["role"] == "tool":
            message = message | {
                "tool_call_id": message.get("id"),
                "is_error": message.get("error"),
            }
        builder.add_message(message, source.time(message.get("timestamp")))
        if message["role"] == "tool" and message.get("requestor") == "user":
            builder.steps[-1] = replace(builder.steps[-1], speaker="user")
    # The simulated user's model is part of the benchmark, so its usage isn't the agent's.
    replies = [message for message in messages if message["role"] == "assistant"]
    usage = [tokens_of(reply.get("usage") or {}) for reply in replies]
    source.compare("cost", total(reply.get("cost") for reply in replies), run.get("agent_cost"))
    domain = (info.get("environment_info") or {}).get("domain_name")
    session = Session(
        id=id_text(run["id"]) or "",
        steps=tuple(builder.steps),
        task=f"{domain}-{run['task_id']}" if domain else str(run["task_id"]),
        workflow=domain,
        harness="tau2-bench",
        version=info.get("git_commit"),
        model=(info.get("agent_info") or {}).get("llm"),
        started=source.time(run.get("start_time")),
        ended=source.time(run.get("end_time")),
        input_tokens=total(used[0] for used in usage),
        output_tokens=total(used[1] for used in usage),
        cost=run.get("agent_cost") or None,
        source_id=str(run["task_id"]),
    )
    # The customer is taken from the calls, since the task may not reach the traces.
    arguments = (decoded(call.arguments) for step in session.steps for call in step.calls)
    users = [
        {"user_id": one.get("user_id") or one.get("customer_id")} for one in arguments if has(one)
    ]
    scored = run.get("reward_info") or {}
    events = []
    if run.get("termination_reason") in _CRASHES:
        source.warn("runs in which the harness crashed, given no test result")
    elif "NL_ASSERTION" in (scored.get("reward_basis") or ()) and scored.get("nl_assertions"):
        source.note("tau2 rewards that a model judged kept out of test events")
    elif scored.get("reward") is not None:
        events.append(reward_event(session.id, float(scored["reward"]), "tau2-bench"))
    key = {"task": task, "reward_info": scored}
    return RecordedRun(with_ids(session, *users), key, events=tuple(events))


def _recognises(record: Any) -> bool:
    return has(record, "simulations", "tasks") or has(
        record, "id", "task_id", "termination_reason", "reward_info", "messages"
    )


READER = Reader(_recognises, _read)
