"""A session as the block that shows it."""

from collections.abc import Iterable, Mapping, Sequence

from witnesslab.render.transcript import Mark, Transcript, TranscriptTurn
from witnesslab.traces.sessions import Session, Step


def transcript_of(
    session: Session,
    marks: Mapping[int, Sequence[Mark]] | None = None,
    *,
    steps: Iterable[int] | None = None,
    anchor: str = "",
    unfolded: bool = False,
) -> Transcript:
    """`marks` are by step number. Without `steps`, it has them all, after the task's statement."""
    numbers = range(len(session.steps)) if steps is None else steps
    turns = [_turn(at, session.steps[at], (marks or {}).get(at, ())) for at in numbers]
    if session.input and steps is None:
        turns.insert(0, TranscriptTurn("user", session.input, marks=[Mark("the task")]))
    return Transcript(turns, anchor, unfolded)


def _turn(number: int, step: Step, marks: Sequence[Mark]) -> TranscriptTurn:
    own = [Mark(f"answers step {step.call_step}")] * (step.call_step is not None)
    own += [Mark("the harness flagged an error", "warn")] * bool(step.is_error)
    return TranscriptTurn(
        step.role,
        step.text,
        number,
        step.speaker or (step.tool if step.role == "tool" else None),
        step.reasoning,
        tuple((call.name, call.arguments) for call in step.calls),
        () if step.observation is None else (step.observation,),
        [*own, *marks],
    )
