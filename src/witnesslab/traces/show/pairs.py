"""What links two sessions, and where they differ."""

from difflib import SequenceMatcher

import numpy as np
import polars as pl

from witnesslab.traces.grouping.groups import EXACT, Grouping
from witnesslab.traces.grouping.leaks import find_leakage
from witnesslab.traces.sessions import Session
from witnesslab.traces.show.results import SessionPair, Stretch

_NO_DIFFERENCE = ("id", "source_id", "steps", "not_applicable")


def pair_of(first: Session, second: Session, grouping: Grouping) -> SessionPair:
    ids = grouping.sessions["id"].to_list()
    rows = [ids.index(each.id) for each in (first, second)]
    own = grouping.ties.filter(pl.col("member").is_in(rows))
    links = own.filter(pl.col("tie").is_duplicated()).select("kind", "value")
    links = links.unique(maintain_order=True)
    same_group = len(set(grouping.numbers[rows])) == 1
    sides = {first.id: "first", second.id: "second"}
    through_others = same_group and links.is_empty()
    leakage = through_others and find_leakage(grouping, [*map(sides.get, ids)], ["second", "first"])
    return SessionPair(
        same_group,
        links.rows(),
        leakage.leaks[0].chain if leakage else (),
        1.0 if EXACT in links["kind"] else _similarity(grouping, rows),
        [
            name
            for name in Session.__struct_fields__
            if name not in _NO_DIFFERENCE and getattr(first, name) != getattr(second, name)
        ],
        _stretches(first, second),
    )


def _similarity(grouping: Grouping, rows: list[int]) -> float:
    table = grouping.content
    both = len(np.intersect1d(*(table.shared[[row]].indices for row in rows)))
    return round(both / max(1, int(table.sizes[rows].sum()) - both), 3)


def _stretches(first: Session, second: Session) -> list[Stretch]:
    """Times and the ids of calls differ between any two runs, so they are not compared."""
    one, other = (
        [
            (
                *(step.role, step.speaker, step.text, step.reasoning, step.observation),
                *((call.name, call.arguments) for call in step.calls),
            )
            for step in session.steps
        ]
        for session in (first, second)
    )
    changes = SequenceMatcher(None, one, other).get_opcodes()
    return [Stretch(how == "equal", (a, b), (c, d)) for how, a, b, c, d in changes]
