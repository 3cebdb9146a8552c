"""What a set of sessions holds, how it groups, and how much a split of it leaks."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
import polars as pl

from witnesslab.records.errors import some_of
from witnesslab.records.printable import Printable
from witnesslab.traces.grouping.giants import GiantGroup, Sizes, giant_group, grouping_notes
from witnesslab.traces.grouping.groups import USER_KINDS, Grouping, entity_values
from witnesslab.traces.grouping.leaks import AXES, Leakage
from witnesslab.traces.grouping.requests import RequestPair
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.store.traces import token_total

_RANDOM_TEST_SHARE = 0.2
_NO_TASK, _NO_USER = "that have no task id", "that record no user"
_NO_REQUEST = "that have no opening request, or only a very short one"
_NAMED = 5


class Axis(msgspec.Struct, frozen=True):
    """A kind of id that can be held out, and links nothing."""

    values: int
    sessions_without: int


class Audit(Printable, msgspec.Struct, frozen=True, kw_only=True):
    sessions: int
    steps: int
    tokens: int | None  # input plus output, over the sessions that record both
    sessions_without_tokens: int
    synthetic_sessions: int
    groups: int
    largest_group: int
    rule: GroupRule
    group_sizes: dict[int, int]  # how many groups have each size
    linked_sessions: dict[str, int]  # by kind of link
    random_split_leakage: float  # the expected share of test sessions leaked by a 60/20/20 draw
    axes: dict[str, Axis]
    undeclared_entities: tuple[Sizes, ...]  # the groups that declaring each kind would give
    giant: GiantGroup | None
    notes: tuple[str, ...]
    leakage: Leakage | None  # None when there was no split to check
    not_checked: tuple[str, ...] = ()  # the ways to leak that this audit could not see
    largest: tuple[str, ...] = ()  # the first few sessions of the largest group, if it has several
    similar_requests: tuple[RequestPair, ...] = ()

    @property
    def leaks(self) -> bool:
        return bool(self.leakage and self.leakage.leaking_groups)


def audit_of(
    grouping: Grouping,
    leakage: Leakage | None,
    similar: tuple[RequestPair, ...],
    unseen: Sequence[str],
) -> Audit:
    sessions, sizes = grouping.sessions, np.bincount(grouping.numbers)
    tokens, without_tokens = token_total(sessions)
    linked = grouping.ties.group_by("kind", maintain_order=True).agg(pl.col("member").n_unique())
    offered = sorted(grouping.unlinked_entities()["kind"].unique())
    # A test session is safe only if all the others in its group are drawn for test as well.
    leak_chance = 1 - _RANDOM_TEST_SHARE ** (sizes - 1.0)
    return Audit(
        sessions=sessions.height,
        steps=int(sessions["step_count"].sum()),
        tokens=tokens,
        sessions_without_tokens=without_tokens,
        synthetic_sessions=int(sessions["synthetic"].sum()),
        groups=len(sizes),
        largest_group=int(sizes.max()),
        rule=grouping.rule.settled(),
        group_sizes=dict(pl.Series("size", sizes).value_counts().sort("size").iter_rows()),
        linked_sessions=dict(linked.iter_rows()),
        random_split_leakage=round(float(np.average(leak_chance, weights=sizes)), 9),
        axes={
            axis: Axis(sessions[axis].drop_nulls().n_unique(), sessions[axis].null_count())
            for axis in AXES
        },
        undeclared_entities=tuple(Sizes.of(kind, grouping.with_entities(kind)) for kind in offered),
        giant=giant_group(grouping),
        notes=tuple(grouping_notes(grouping)),
        leakage=leakage,
        not_checked=(*_not_checked(grouping, offered), *unseen),
        largest=tuple(sessions["id"].filter(grouping.numbers == sizes.argmax()).head(_NAMED))
        * bool(sizes.max() > 1),
        similar_requests=similar,
    )


def sessions_lacking(grouping: Grouping) -> dict[str, pl.Series]:
    """Which sessions give a kind of link nothing to go on, by the words that say so."""
    sessions = grouping.sessions
    users = entity_values(sessions).filter(pl.col("kind").is_in(USER_KINDS))["member"]
    return {
        _NO_TASK: sessions["task"].is_null(),
        _NO_REQUEST: sessions["request"].is_null(),
        _NO_USER: ~pl.int_range(sessions.height, eager=True).is_in(users.to_list()),
    }


def _not_checked(grouping: Grouping, unlinked_kinds: list[str]) -> Iterator[str]:
    sessions, rule, lacks = grouping.sessions, grouping.rule, sessions_lacking(grouping)

    def lacking(what: str, lack: str) -> list[str]:
        count = int(lacks[lack].sum())
        return [f"{what}, for the {count:,} of {sessions.height:,} sessions {lack}."] * bool(count)

    yield from lacking("Shared tasks", _NO_TASK)
    if rule.link_requests is False:
        repeated = pl.col("group").n_unique().over("request") > 1
        requests = sessions.select("request", group=grouping.names).drop_nulls()
        yield (
            "Opening requests, which this rule doesn't link. Sessions that share one with another"
            f" group: {requests.filter(repeated).height:,}. Add --link-requests to check them."
        )
    else:
        yield from lacking("Opening requests", _NO_REQUEST)
    if not lacks[_NO_USER].all() and set(unlinked_kinds) & set(USER_KINDS):
        yield "Recorded users, which this rule doesn't link. Add --link-users to check them."
    else:
        yield from lacking("Shared users", _NO_USER)
    if others := [kind for kind in unlinked_kinds if kind not in USER_KINDS]:
        yield f"Entities of these kinds: {some_of(others)}. Add --entities to check them."
    yield "Paraphrases, and short excerpts of longer sessions, which are no near duplicates."
