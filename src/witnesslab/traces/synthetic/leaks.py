"""Leaks planted between sessions that nothing else connects."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws
from witnesslab.traces.sessions import Session
from witnesslab.traces.synthetic.support_desk import Fixture

LEAK_KINDS = ("run", "session", "task", "correction", "entity", "exact_duplicate", "near_duplicate")


class PlantedLeak(msgspec.Struct, frozen=True):
    kind: str
    source: str
    session: str


def with_leaks(
    fixtures: Sequence[Fixture], seed: int = 0, *, each: int = 2
) -> tuple[list[Fixture], list[PlantedLeak]]:
    """Add `each` sessions of every kind of leak, each tied to one source in that way alone.

    An entity leak shows only when the kind `customer` is declared.
    """
    draws = Draws(digest_of(["leaks", seed]))
    one_per_task = {fixture.session.task: fixture.session.id for fixture in fixtures}
    sources = draws.sample(one_per_task.values(), each * len(LEAK_KINDS))
    by_id = {fixture.session.id: fixture for fixture in fixtures}
    planted = []
    for number, source_id in enumerate(sources):
        kind, source = LEAK_KINDS[number % len(LEAK_KINDS)], by_id[source_id]
        name = f"leak-{number:03d}"
        original, leak = _tied(kind, source.session, _stranger(source.session, name, draws))
        by_id[source_id] = Fixture(original, source.error_steps)
        by_id[name] = Fixture(leak, source.error_steps)
        planted.append(PlantedLeak(kind, source_id, name))
    return list(by_id.values()), planted


def _stranger(source: Session, name: str, draws: Draws) -> Session:
    """A session of the same shape, whose ids and numbers are all different."""
    shift = draws.between(1, 8)
    digits = {ord(str(digit)): str(1 + (digit - 1 + shift) % 9) for digit in range(1, 10)}
    steps = tuple(
        replace(
            step,
            text=step.text.translate(digits),
            calls=tuple(replace(c, arguments=c.arguments.translate(digits)) for c in step.calls),
        )
        for step in source.steps
    )
    entities = tuple(replace(entity, value=f"customer-of-{name}") for entity in source.entities)
    return replace(
        source, id=name, run=f"run-{name}", task=f"task-{name}", steps=steps, entities=entities
    )


def _tied(kind: str, source: Session, other: Session) -> tuple[Session, Session]:
    if kind == "correction":
        shared = (f"correction-{other.id}",)
        return replace(source, corrections=shared), replace(other, corrections=shared)
    last = source.steps[-1]
    reworded = (*source.steps[:-1], replace(last, text=f"{last.text.upper()} Goodbye now!"))
    return source, {
        "run": replace(other, run=source.run),
        "session": replace(other, parent=source.id),
        "task": replace(other, task=source.task),
        "entity": replace(other, entities=source.entities),
        "exact_duplicate": replace(other, steps=source.steps),
        "near_duplicate": replace(other, steps=reworded),
    }[kind]
