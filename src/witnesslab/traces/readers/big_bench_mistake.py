"""BIG-Bench Mistake: chains of thought, each with its first mistake. A file is one workflow."""

from collections.abc import Iterator

import msgspec

from witnesslab.records.digests import digest_of
from witnesslab.traces.labels.kinds import ErrorLabel
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.sessions import Session, Step
from witnesslab.traces.store.parts import RecordedRun

_WORKFLOWS = (
    "dyck_languages",
    "logical_deduction",
    "multistep_arithmetic",
    "tracking_shuffled_objects",
    "word_sorting",
)


class _Chain(msgspec.Struct):
    input: str
    steps: list[str]
    mistake_index: int | None
    target: str | None = None
    answer: str | None = None


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    chain = msgspec.convert(source.value, _Chain)
    session = source.named(
        Session(
            id="",
            input=chain.input,
            steps=tuple(Step("assistant", text) for text in chain.steps),
            task=digest_of(chain.input)[:16],
            workflow=next((name for name in _WORKFLOWS if name in source.stem), None),
            harness="big-bench-mistake",
        )
    )
    label = ErrorLabel(
        session=session.id,
        target="first",
        steps=() if chain.mistake_index is None else (chain.mistake_index,),
        labelled_by="BIG-Bench Mistake",
    )
    yield RecordedRun(session, {"target": chain.target, "answer": chain.answer}, (label,))


READER = Reader(lambda record: has(record, "input", "steps", "mistake_index"), _read)
