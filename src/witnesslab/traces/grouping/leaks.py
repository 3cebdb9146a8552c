"""Groups that cross a split, and the chain of links behind each leaked session."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import islice

import msgspec
import polars as pl

from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.groups import EXACT, NEAR, Grouping, components
from witnesslab.traces.grouping.rule import REQUEST, USER

AXES = ("workflow", "repository", "harness")
LONGEST_CHAIN = 50
TWICE = "session"  # the kind of link of a session that is listed in two splits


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
    into_first: int = 0  # of the leaked, those whose group reaches the split that is learned from


class Leakage(msgspec.Struct, frozen=True):
    leaking_groups: int
    splits: dict[str, SplitLeakage]
    unassigned: int  # in no split; a chain may still pass through them
    shared_axes: dict[str, int]  # workflows and the like in several splits, which is no leak
    leaks: tuple[Leak, ...]  # for every split but the first, which is the one learned from

    @property
    def by_gravity(self) -> list[str]:
        """The splits, from the one that results are reported on to the one that is learned from."""
        first, *others = self.splits
        return [first, *sorted(others, key=lambda name: name.startswith("test"))][::-1]

    def gravest_first(self) -> list[Leak]:
        order = self.by_gravity
        return sorted(self.leaks, key=lambda leak: order.index(leak.split))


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
    leaked, into_first, by_kind = leaked_sessions(grouping, splits, order[0], twice)
    tallies = {}
    for name in order:
        own = sessions["split"].eq_missing(name)
        counts = {kind: int((flags & own).sum()) for kind, flags in by_kind.items()}
        found = {kind: count for kind, count in counts.items() if count}
        tallies[name] = SplitLeakage(
            int(own.sum()), int((leaked & own).sum()), found, int((into_first & own).sum())
        )
    chains = _Chains(grouping.ties.filter(leaked[grouping.ties["member"]]), sessions)
    several = pl.col("split").drop_nulls().n_unique()
    return Leakage(
        leaking_groups=sessions.filter(leaked)["group"].n_unique(),
        splits=tallies,
        unassigned=sessions["split"].null_count(),
        shared_axes={
            axis: sessions.filter(several.over(axis) > 1)[axis].drop_nulls().n_unique()
            for axis in AXES
        },
        leaks=(*twice, *(leak for name in order[1:] for leak in chains.into(name, order[0]))),
    )


def leaked_sessions(
    grouping: Grouping, splits: Sequence[str | None], first: str, twice: Sequence[Leak]
) -> tuple[pl.Series, pl.Series, dict[str, pl.Series]]:
    """Whether each session leaks at all, into the `first` split, and through each kind of link."""
    sessions = grouping.sessions.select(
        "id", split=pl.Series(splits, dtype=pl.String), group=pl.Series(grouping.numbers)
    )
    listed_twice = sessions["id"].is_in([leak.session for leak in twice])
    reaches = pl.col("split").eq_missing(first).any().over("group")
    reaches |= pl.col("id").is_in([leak.session for leak in twice if leak.split == first])
    into_first = sessions.select(reaches & (pl.col("split") != first).fill_null(False)).to_series()
    leaked = _crossing(sessions, grouping.numbers) | listed_twice
    return leaked, into_first, dict(_crossing_by_kind(sessions, grouping))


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

    def into(self, split: str, first: str) -> Iterator[Leak]:
        """A leak into the split that is learned from matters most, so that one is shown."""
        gravest = self._ways_back({first})
        rest = self._ways_back(set(self._splits) - {split, first, None})
        for back in (gravest, rest):
            for member in sorted(back):
                if self._splits[member] == split and (back is gravest or member not in gravest):
                    chain = tuple(islice(_followed(back, member), LONGEST_CHAIN))
                    yield Leak(self._ids[member], split, chain)

    def _ways_back(self, splits: Container[str | None]) -> dict[int, tuple[int, Link] | None]:
        """Search breadth first from all of these splits at once, so each chain is a shortest."""
        outside = sorted(m for m in self._ties_of if self._splits[m] in splits)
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
        return back


def _followed(back: dict[int, tuple[int, Link] | None], member: int) -> Iterator[Link]:
    while step := back[member]:
        member, link = step
        yield link
