"""Sessions as items for blind review, and the settled ratings as reviewed labels."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from witnesslab.review.adjudication import adjudicated_labels
from witnesslab.review.items import TRACE_KIND, Item, ShownConversation
from witnesslab.traces.labels.attaching import Attached
from witnesslab.traces.labels.kinds import ErrorLabel
from witnesslab.traces.sessions import Session, Step
from witnesslab.traces.store import Store
from witnesslab.traces.store.writing import StoreChange
from witnesslab.traces.transcripts import transcript_of

NO_ERROR = "none"

_SingleTarget = Literal["first", "decisive"]
_QUESTIONS: dict[_SingleTarget, str] = {
    "first": "Which step holds the first error?",
    "decisive": "Which step holds the error that decided the outcome?",
}


def trace_items(store: Store) -> Iterator[Item]:
    """An item for each session. It asks for the decisive error if the store's labels do."""
    imported = {label.target for label in store.error_labels() if label.origin == "imported"}
    return _items(store, "decisive" if imported == {"decisive"} else "first")


def attach_reviewed(change: StoreChange) -> Attached:
    """Make the store's reviewed labels those that its review has settled."""
    store = change.before
    labels = [
        ErrorLabel(
            session=session,
            target=target,
            steps=() if settled.label == NO_ERROR else (int(settled.label),),
            labelled_by=", ".join(settled.reviewers),
            origin="reviewed",
        )
        for target in _QUESTIONS
        for session, settled in adjudicated_labels(store.path, _items(store, target)).items()
    ]
    held = {label for label in store.error_labels() if label.origin == "reviewed"}
    if held != set(labels):
        change.drop("labels/reviewed")
        change.add_records("labels/reviewed", labels)
    added = len(set(labels) - held)
    return Attached(added, len(labels) - added, [])


def reviewed_count(store: Store) -> int:
    """Distinct real traces with a usable reviewed label. Synthetic fixtures never count."""
    reviewed = [
        session
        for target in store.label_targets()
        for session, origin in store.labels(target).origins.items()
        if origin == "reviewed"
    ]
    rows = store.traces.only(reviewed).session_table()
    return rows.filter(~rows["synthetic"])["content_digest"].n_unique()


def step_text(step: Step) -> str:
    calls = [f"calls {call.name} {call.arguments}" for call in step.calls]
    thought = step.reasoning and f"thinks: {step.reasoning}"
    result = step.observation and f"result: {step.observation}"
    return "\n".join(filter(None, [thought, step.text, *calls, result]))


def _items(store: Store, target: _SingleTarget) -> Iterator[Item]:
    return (_item(session, target) for session in store.traces.sessions() if session.steps)


def _item(session: Session, target: _SingleTarget) -> Item:
    shown = {"Task": session.input} if session.input else {}
    labels = {NO_ERROR: "No step is wrong."}
    for index, step in enumerate(session.steps):
        who = step.speaker or (step.role == "tool" and step.tool) or step.role
        shown[f"Step {index}: {who}"] = step_text(step)
        labels[str(index)] = f"Step {index}"
    hidden = {"workflow": session.workflow, "model": session.model}
    # The harness's error flags are left out, since they would steer the reviewer to a step.
    turns = tuple(
        replace(turn, marks=tuple(x for x in turn.marks if x.style == "muted"), compact=True)
        for turn in transcript_of(session).turns
    )
    return Item(
        session.id,
        TRACE_KIND,
        _QUESTIONS[target],
        shown,
        labels,
        group=session.task or session.id,
        hidden={name: value for name, value in hidden.items() if value},
        conversations=(ShownConversation(tuple(shown), turns),),
    )
