"""Tables in which a user places sessions: a split that they already have, or exclusions."""

import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables import Column, read_table
from witnesslab.traces.grouping.leaks import Leak, Link
from witnesslab.traces.labels.attaching import SessionFinder
from witnesslab.traces.labels.cells import SESSION
from witnesslab.traces.store import Store

MOST_SPLITS = 50

_SPLIT_COLUMN = Column("split", aliases=("set", "fold", "partition", "subset"))
_LEARNED_FROM = ("train", "training", "development", "dev")


class GivenSplit(NamedTuple):
    by_session: dict[str, str]
    order: list[str]  # the split that is learned from comes first
    twice: list[Leak]


def read_split(path: Path, store: Store) -> GivenSplit:
    """A session whose split is empty or `excluded` is in none."""
    finder, twice = SessionFinder(store, None), []
    by_session: dict[str, str] = {}
    names: Counter[str] = Counter()
    for row in read_table(path, [SESSION, _SPLIT_COLUMN]):
        session = finder.named_in(row)
        name = unicodedata.normalize("NFKC", row.text("split")).casefold().strip().rstrip(".")
        if name in ("", "excluded"):
            continue
        names[name] += 1
        if (first := by_session.setdefault(session, name)) != name:
            twice.append(Leak(session, name, (Link("session", session, session, first),)))
    if not 2 <= len(names) <= MOST_SPLITS:
        found = f"{len(names):,} ({some_of(list(names))})" if names else "none"
        cause = f"a split has 2 to {MOST_SPLITS} parts, but this file names {found}."
        raise InputError.at(path, None, cause)
    learned = [name for name in _LEARNED_FROM if name in names]
    by_size = sorted(names, key=lambda name: (-names[name], name))
    return GivenSplit(by_session, list(dict.fromkeys([*learned, *by_size])), twice)


def read_exclusions(path: Path, store: Store) -> dict[str, str]:
    """The reason for leaving out each session."""
    finder = SessionFinder(store, None)
    return {
        finder.named_in(row): row.key("reason") for row in read_table(path, [SESSION, "reason"])
    }
