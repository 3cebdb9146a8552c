"""Why a giant group formed: the values that join it, and what other rules would give."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
import polars as pl

from witnesslab.records.errors import InputError
from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.groups import NEAR, Grouping

_GIANT_SHARE = 0.2
_GIANT_SESSIONS = 10
_THRESHOLDS = (0.7, 0.8, 0.9, 0.95, 1.0)
_VALUES_SHOWN = 10


class JoiningValue(msgspec.Struct, frozen=True):
    kind: str
    value: str
    sessions: int


class Sizes(msgspec.Struct, frozen=True):
    """The groups under a changed rule. Nothing is changed by showing them."""

    rule: str
    groups: int
    largest_group: int

    @classmethod
    def of(cls, rule: str, numbers: Indices) -> "Sizes":
        sizes = np.bincount(numbers)
        return cls(rule, len(sizes), int(sizes.max()))


class GiantGroup(msgspec.Struct, frozen=True):
    group: str
    sessions: int
    values: tuple[JoiningValue, ...]
    without_kind: tuple[Sizes, ...]
    by_threshold: tuple[Sizes, ...]


def grouping_notes(grouping: Grouping) -> Iterator[str]:
    """What a reader should know before trusting these groups."""
    if len(members := _giant_members(grouping)):
        values = describe_values(joining_values(grouping, members))
        yield f"A group has {len(members):,} of {grouping.sessions.height:,} sessions: {values}."
    if (removed := grouping.boilerplate).sessions:
        yield (
            f"Text that most sessions share was left out of the comparison: {removed.shingles:,}"
            f" five-word runs, in {removed.sessions:,} sessions. --keep-boilerplate keeps it in."
        )


def require_choice(grouping: Grouping) -> None:
    """Stop if links that are on only by default make a giant: neither answer is safe to assume."""
    if not len(_giant_members(grouping)):
        return
    present, total = set(grouping.ties["kind"].unique()), grouping.sessions.height
    kinds = [k for k, choice in grouping.rule.choices().items() if choice is None and k in present]
    sizes, apart = np.bincount(grouping.numbers), grouping.without(*kinds)
    for group in np.flatnonzero(sizes > _GIANT_SHARE * total):
        members = np.flatnonzero(grouping.numbers == group)
        before = int(np.bincount(apart[members]).max())
        if _is_giant(len(members), total) and (
            not _is_giant(before, total) or _is_giant(len(members) - before, total)
        ):
            raise _choice_needed(grouping, members, kinds)


def _choice_needed(grouping: Grouping, members: Indices, kinds: list[str]) -> InputError:
    inside = grouping.ties.filter(pl.col("member").is_in(pl.Series(members).implode()))
    kinds = [kind for kind in kinds if kind in inside["kind"]]
    lines = [
        f"Linking sessions by {' and '.join(kinds)} makes one group of {len(members):,} of the"
        f" {grouping.sessions.height:,} sessions:"
        f" {describe_values(joining_values(grouping, members))}. Choose for each:"
    ]
    for kind in kinds:
        sizes = Sizes.of(kind, grouping.without(kind))
        lines += [
            f"  --link-{kind}s keeps the sessions that share a {kind} together.",
            f"  --no-link-{kind}s lets a {kind} be in several splits, which is right if it gives no"
            f" answer away. Groups: {sizes.groups:,}, the largest of {sizes.largest_group:,}.",
        ]
    return InputError("\n".join([*lines, "`witnesslab traces show` prints the sessions."]))


def giant_group(grouping: Grouping) -> GiantGroup | None:
    if not len(members := _giant_members(grouping)):
        return None
    inside = grouping.ties.filter(pl.col("member").is_in(pl.Series(members).implode()))
    thresholds = sorted({*_THRESHOLDS, grouping.rule.threshold})
    return GiantGroup(
        group=grouping.names[int(members[0])],
        sessions=len(members),
        values=joining_values(grouping, members),
        without_kind=tuple(
            Sizes.of(kind, grouping.without(kind)) for kind in sorted(inside["kind"].unique())
        ),
        by_threshold=tuple(Sizes.of(f"{at:g}", grouping.at_threshold(at)) for at in thresholds),
    )


def joining_values(grouping: Grouping, members: Indices) -> tuple[JoiningValue, ...]:
    """The values that the most of these sessions share. Similar pairs count as one value."""
    similar = pl.lit(f"at least {grouping.rule.threshold:g}")
    value = pl.when(pl.col("kind") == NEAR).then(similar).otherwise("value").alias("value")
    counted = (
        grouping.ties.filter(pl.col("member").is_in(pl.Series(members).implode()))
        .group_by("kind", value)
        .agg(pl.col("member").n_unique())
        .sort("member", "kind", "value", descending=[True, False, False])
    )
    return tuple(JoiningValue(*row) for row in counted.head(_VALUES_SHOWN).iter_rows())


def describe_values(values: Sequence[JoiningValue]) -> str:
    return ", ".join(f"{each.kind} {each.value} links {each.sessions:,}" for each in values[:5])


def _is_giant(size: int, sessions: int) -> bool:
    return size >= _GIANT_SESSIONS and size > _GIANT_SHARE * sessions


def _giant_members(grouping: Grouping) -> Indices:
    """The largest group, if it has ten sessions or more and over a fifth of them all."""
    sizes = np.bincount(grouping.numbers)
    giant = _is_giant(sizes.max(), sizes.sum())
    return np.flatnonzero(giant & (grouping.numbers == sizes.argmax()))
