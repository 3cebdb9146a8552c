"""Groups that cross a split, and the chain of links behind each leaked session."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
import polars as pl

from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.groups import EXACT, NEAR, Grouping, components
from witnesslab.traces.grouping.rule import REQUEST, USER

AXES = ("workflow", "repository", "harness")
LONGEST_CHAIN = 50


class Link(msgspec.Struct, frozen=True, gc=False):
    """One step along a chain: what is shared, and the session that it leads to."""

    kind: str
    value: str  # for near duplicates, their similarity
    session: str
    split: str | None


class Leak(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A session with a relative in another split. A chain is cut short after `LONGEST_CHAIN`."""

    session: str
    split: str
    chain: tuple[Link, ...]
    excerpts: tuple[str, ...] = ()  # on request: how this session and the chain's last one begin


class SplitLeakage(msgspec.Struct, frozen=True):
    sessions: int
    leaked: int  # sessions whose group reaches another split
    by_kind: dict[str, int]  # those that one kind of link leaks by itself; kinds overlap


class Leakage(msgspec.Struct, frozen=True):
    leaking_groups: int
    splits: dict[str, SplitLeakage]
    unassigned: int  # in no split; a chain may still pass through them
    shared_axes: dict[str, int]  # workflows and the like in several splits, which is no leak
    leaks: tuple[Leak, ...]  # for every split but the first, which is the one learned from


def find_leakage(
    grouping: Grouping,
    splits: Sequence[str | None],
    order: Sequence[str],
    twice: Sequence[Leak] = (),
) -> Leakage:
    """`splits` has an entry for each session. `twice` are those listed in two splits."""
    sessions = grouping.sessions.select(
        "id", *AXES, split=pl.Series(splits, dtype=pl.String), group=pl.Series(grouping.numbers)
    )
    listed_twice = sessions["id"].is_in([leak.session for leak in twice])
    crosses = _crossing(sessions, grouping.numbers)
    leaked = crosses | listed_twice
    by_kind = dict(_crossing_by_kind(sessions, grouping))
    tallies = {}
    for name in order:
        own = sessions["split"].eq_missing(name)
        counts = {kind: int((flags & own).sum()) for kind, flags in by_kind.items()}
        found = {kind: count for kind, count in counts.items() if count}
        tallies[name] = SplitLeakage(int(own.sum()), int((leaked & own).sum()), found)
    chains = _Chains(grouping.ties.filter(crosses[grouping.ties["member"]]), sessions)
    several = pl.col("split").drop_nulls().n_unique()
    return Leakage(
        leaking_groups=sessions.filter(leaked)["group"].n_unique(),
        splits=tallies,
        unassigned=sessions["split"].null_count(),
        shared_axes={
            axis: sessions.filter(several.over(axis) > 1)[axis].drop_nulls().n_unique()
            for axis in AXES
        },
        leaks=(*twice, *(leak for name in order[1:] for leak in chains.into(name))),
    )


def _crossing(sessions: pl.DataFrame, numbers: Indices) -> pl.Series:
    several = pl.col("split").drop_nulls().n_unique().over("number") > 1
    return sessions.with_columns(number=numbers).select(several).to_series()


def _crossing_by_kind(
    sessions: pl.DataFrame, grouping: Grouping
) -> Iterator[tuple[str, pl.Series]]:
    def crossing(*kinds: str) -> pl.Series:
        ties = grouping.ties.filter(pl.col("kind").is_in(kinds))
        return _crossing(sessions, components(sessions.height, ties))

    for kind in grouping.ties["kind"].unique(maintain_order=True):
        # Only one of several exact copies is tied to their near duplicate.
        yield kind, crossing(EXACT, NEAR) & ~crossing(EXACT) if kind == NEAR else crossing(kind)


class _Chains:
    def __init__(self, ties: pl.DataFrame, sessions: pl.DataFrame) -> None:
        self._ids, self._splits = sessions["id"].to_list(), sessions["split"].to_list()
        self._ties_of: dict[int, list[tuple[int, str, str]]] = defaultdict(list)
        self._members: dict[int, list[int]] = defaultdict(list)
        for member, tie, kind, value in ties.iter_rows():
            self._ties_of[member].append((tie, kind, value))
            self._members[tie].append(member)

    def into(self, split: str) -> Iterator[Leak]:
        """Search breadth first from all other splits at once, so that each chain is a shortest."""
        outside = sorted(m for m in self._ties_of if self._splits[m] not in (split, None))
        back: dict[int, tuple[int, Link] | None] = dict.fromkeys(outside)
        level, followed = outside, set()
        while level:
            steps = [(member, *tie) for member in level for tie in self._ties_of[member]]
            # A copy also has the same request and user, and being a copy says more.
            steps.sort(key=lambda step: step[2] in (REQUEST, USER))
            level = []
            for member, tie, kind, value in steps:
                if tie not in followed:
                    followed.add(tie)
                    step = member, Link(kind, value, self._ids[member], self._splits[member])
                    reached = [other for other in self._members[tie] if other not in back]
                    back.update(dict.fromkeys(reached, step))
                    level += reached
        for member in sorted(back):
            if self._splits[member] == split:
                chain = tuple(islice(_followed(back, member), LONGEST_CHAIN))
                yield Leak(self._ids[member], split, chain)


def _followed(back: dict[int, tuple[int, Link] | None], member: int) -> Iterator[Link]:
    while step := back[member]:
        member, link = step
        yield link
