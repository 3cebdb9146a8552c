"""mini-swe-agent trajectories: commands are fenced blocks, and results are user messages."""

import re
from collections.abc import Iterator
from typing import Any

from witnesslab.traces.readers.content import first_of, id_text, text_of, total
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.shapes import is_message
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.readers.swe_agent import instance_of, shell_call
from witnesslab.traces.readers.usage import tokens_of
from witnesslab.traces.sessions import Session, Step
from witnesslab.traces.store.parts import RecordedRun

_COMMAND = re.compile(r"```(?:mswea_bash_command|bash)[^\S\n]*\n(.*?)\n```", re.DOTALL)
_RETURN_CODE = re.compile(r'\s*(?:<returncode>|\{\s*"returncode": *)(-?\d+)')


def _add(builder: StepBuilder, message: dict[str, Any], source: SessionRecords) -> None:
    extra, role = message.get("extra") or {}, message.get("role")
    time = source.time(extra.get("timestamp") or message.get("timestamp"))
    if role == "exit":
        source.note("mini-swe-agent exit records left out")
    elif message.get("object") == "response":
        for item in message["output"]:
            builder.add_message(item, time)
    elif role == "assistant":
        builder.add_message(message, time)
        step = builder.steps[-1]
        commands = _COMMAND.findall(step.text)
        # The agent runs nothing when a reply holds more than one command.
        if len(commands) == 1 and not step.calls:
            builder.add_to_turn(Step("assistant", calls=(shell_call(commands[0]),)))
    elif role != "system" and builder.open_call(None, None):
        text = text_of(first_of(message, "content", "output"))
        found = _RETURN_CODE.match(text)
        code = extra.get("returncode", int(found[1]) if found else None)
        call_id = first_of(message, "tool_call_id", "call_id")
        builder.add_result(text, call_id, is_error=None if code is None else code != 0, time=time)
    else:
        builder.add_message(message, time)


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    builder = StepBuilder(source.unread)
    usage = []

    def add(message: dict[str, Any]) -> None:
        _add(builder, message, source)
        response = (message.get("extra") or {}).get("response")
        reply = response if isinstance(response, dict) else message
        usage.append(tokens_of(reply.get("usage") or {}))

    run = source.value if source.number else {}
    if source.number:
        for message in run["messages"]:
            add(message)
    else:
        source.each(add)
    info = run.get("info") or {}
    task, repository = instance_of(id_text(run.get("instance_id")), source.stem)
    session = Session(
        id="",
        steps=tuple(builder.steps),
        task=task,
        repository=repository,
        harness="mini-swe-agent",
        version=info.get("mini_version"),
        model=((info.get("config") or {}).get("model") or {}).get("model_name"),
        input_tokens=total(used[0] for used in usage),
        output_tokens=total(used[1] for used in usage),
        cost=(info.get("model_stats") or {}).get("instance_cost") or None,
        source_id=task or source.stem,
    )
    yield RecordedRun(source.named(session, source.stem))


def _recognises(record: Any) -> bool:
    if is_message(record):
        text = text_of(record.get("content"))
        return text.startswith("<returncode>") or "```mswea_bash_command" in text
    return has(record, "trajectory_format") and "mini-swe-agent" in record["trajectory_format"]


READER = Reader(_recognises, _read, whole_file=is_message)
