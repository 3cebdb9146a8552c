"""Who&When: one failed multi-agent run in each file, with its decisive error."""

from collections.abc import Iterator
from typing import Any

from witnesslab.traces.labels.kinds import ErrorLabel, check_speaker, check_step
from witnesslab.traces.readers.content import id_text, text_of
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.sessions import Entity, Role, Session, Step
from witnesslab.traces.store.parts import RecordedRun

# The recorded role is relative to one of the agents, so only the speaker tells who acted.
_ROLES: dict[str, Role] = {"human": "user", "user": "user", "computer_terminal": "tool"}


def _step(entry: dict[str, Any]) -> Step:
    speaker = entry.get("name") or entry["role"]
    return Step(_ROLES.get(speaker.lower(), "assistant"), text_of(entry["content"]), speaker)


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    run = source.value
    steps = tuple(map(_step, run["history"]))
    agents = {(step.speaker or "").partition(" (")[0] for step in steps if step.role != "user"}
    source.note("agents' system prompts left out", bool(run.get("system_prompt")))
    session = source.named(
        Session(
            id="",
            steps=steps,
            input=text_of(run.get("question")),
            task=id_text(run.get("question_ID")),
            harness="who-and-when",
            entities=tuple(Entity("agent", name) for name in sorted(agents)),
            source_id=source.stem,
        ),
        source.stem,
    )
    key = {name: run.get(name) for name in ("ground_truth", "mistake_agent", "mistake_reason")}
    yield RecordedRun(
        session, key, () if run.get("mistake_step") is None else (_label(run, session),)
    )


def _label(run: dict[str, Any], session: Session) -> ErrorLabel:
    """A label that contradicts its trace is set aside, so that the run itself is still audited."""
    steps: tuple[int, ...] = ()
    problem = None
    if not str(run["mistake_step"]).strip().isdecimal():
        raise ValueError(f'"mistake_step" is {run["mistake_step"]!r}, not a step number')
    try:
        check_step(step := int(run["mistake_step"]), len(session.steps))
        steps = (step,)
        if run.get("mistake_agent"):
            check_speaker(run["mistake_agent"], session.steps[step])
    except ValueError as error:
        problem = str(error)
    return ErrorLabel(
        session=session.id, target="decisive", steps=steps, labelled_by="Who&When", problem=problem
    )


READER = Reader(lambda record: has(record, "history", "question"), _read)
