"""Groups: the connected components of sessions, with every tie that connects them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from witnesslab.records.errors import InputError
from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.content import Boilerplate, read_content, without_boilerplate
from witnesslab.traces.grouping.forest import Forest
from witnesslab.traces.grouping.join import SimilarPair, spanning_pairs
from witnesslab.traces.grouping.rule import REQUEST, USER, GroupRule
from witnesslab.traces.grouping.sharing import ShingleTable
from witnesslab.traces.store import Traces

EXACT, NEAR = "exact_duplicate", "near_duplicate"
USER_KINDS = ("user", "user_id")  # the kinds of entity that are a recorded user


@dataclass(frozen=True)
class Grouping:
    """Sessions are known by their row in `sessions`, and groups by number from 0.

    A tie is one thing that several sessions share: a task, say, or being a similar pair. `ties`
    has a row for each session in each tie: `member`, `tie` (a number), `kind` and `value`.
    """

    rule: GroupRule
    sessions: pl.DataFrame
    ties: pl.DataFrame
    content: ShingleTable
    boilerplate: Boilerplate

    @cached_property
    def numbers(self) -> Indices:
        return components(self.sessions.height, self.ties)

    @cached_property
    def names(self) -> pl.Series:
        """Each session's group, named after the least session id in it."""
        return named(self.sessions["id"], self.numbers)

    def by_session(self) -> dict[str, str]:
        return dict(zip(self.sessions["id"], self.names, strict=True))

    def with_entities(self, kind: str) -> Indices:
        """The group numbers that declaring one more kind of entity would give."""
        forest = _forest(self.sessions.height, self.ties)
        more = _as_ties(entity_values(self.sessions).filter(kind=kind))
        forest.join_equal(more["member"].to_numpy(), more["tie"].to_numpy())
        return forest.numbers()

    def without(self, *kinds: str) -> Indices:
        """The group numbers that there would be without these kinds of link."""
        return components(self.sessions.height, self.ties.filter(~pl.col("kind").is_in(kinds)))

    def unlinked_entities(self) -> pl.DataFrame:
        """The entities of the kinds that link nothing under this rule."""
        users = () if self.rule.link_users is False else USER_KINDS
        linking = pl.col("kind").is_in([*self.rule.entities, *users])
        return entity_values(self.sessions).filter(~linking)

    def at_threshold(self, threshold: float) -> Indices:
        """The group numbers that another threshold would give."""
        others = self.ties.filter(pl.col("kind") != NEAR)
        forest = _forest(self.sessions.height, others)
        spanning_pairs(self.content, threshold, forest)
        return forest.numbers()


def group_sessions(traces: Traces | Sequence[Traces], rule: GroupRule | None = None) -> Grouping:
    """Group one store's sessions, or those of several stores together."""
    rule = rule or GroupRule()
    sources = [traces] if isinstance(traces, Traces) else traces
    sessions = pl.concat(each.session_table().drop("input") for each in sources)
    offered = entity_values(sessions)["kind"].unique().sort().to_list()
    if unknown := [kind for kind in rule.entities if kind not in offered]:
        raise InputError(
            f'No session has an entity of the kind "{unknown[0]}". The kinds are:'
            f" {', '.join(offered) or 'none'}. `traces import --entity KIND=REGEX` finds more."
        )
    if sessions.is_empty():
        raise InputError("There are no sessions to group. Import some with `traces import`.")
    table, requests = read_content(sources, rule.exact_requests)
    sessions = sessions.with_columns(request=pl.Series(requests, dtype=pl.String))
    ties, removed = _as_ties(pl.concat(_shared_values(sessions, rule))), Boilerplate()
    if not rule.keep_boilerplate:
        # One user or request can span a store, and would leave no sample to find boilerplate in.
        broad = [USER] if rule.exact_requests else [USER, REQUEST]
        narrow = ties.filter(~pl.col("kind").is_in(broad))
        table, removed = without_boilerplate(table, _unrelated_samples(sessions, narrow))
    copies = _forest(sessions.height, ties.filter(kind=EXACT))
    similar = _pair_ties(spanning_pairs(table, rule.threshold, copies), ties)
    return Grouping(rule, sessions, pl.concat([ties, similar]), table, removed)


def components(sessions: int, ties: pl.DataFrame) -> Indices:
    return _forest(sessions, ties).numbers()


def named(ids: pl.Series, numbers: Indices) -> pl.Series:
    frame = pl.DataFrame({"id": ids, "number": numbers})
    return frame.select(pl.col("id").min().over("number")).to_series()


def entity_values(sessions: pl.DataFrame) -> pl.DataFrame:
    """`member`, `kind` and `value` of every entity."""
    listed = sessions.select(_member(), "entities").explode("entities").drop_nulls()
    return listed.unnest("entities")


def _as_ties(values: pl.DataFrame) -> pl.DataFrame:
    """Number the values that several members share, and drop the rest."""
    shared = values.drop_nulls().unique(maintain_order=True).with_row_index("row")
    shared = shared.filter(pl.len().over("kind", "value") > 1)
    tie = pl.col("row").min().over("kind", "value").rank("dense").cast(pl.Int64) - 1
    return shared.select("member", tie.alias("tie"), "kind", "value")


def _member() -> pl.Expr:
    return pl.int_range(pl.len(), dtype=pl.Int64).alias("member")


def _shared_values(sessions: pl.DataFrame, rule: GroupRule) -> Iterator[pl.DataFrame]:
    def values(kind: str, column: str) -> pl.DataFrame:
        return sessions.select(_member(), kind=pl.lit(kind), value=column)

    yield values("task", "task")
    yield values("run", "run")
    # Branches of one session are tied through its id even when it was not imported.
    yield values("session", "id")
    yield values("session", "parent")
    yield values("correction", "corrections").explode("value")
    entities, declared = entity_values(sessions), pl.col("kind").is_in(list(rule.entities))
    yield entities.filter(declared).select(
        "member", kind=pl.lit("entity"), value=pl.format("{}={}", "kind", "value")
    )
    if rule.link_users is not False:
        users = entities.filter(~declared, pl.col("kind").is_in(USER_KINDS))
        yield users.with_columns(kind=pl.lit(USER))
    if rule.link_requests is not False:
        yield values(REQUEST, "request")
    yield values(EXACT, "content_digest")


def _forest(sessions: int, ties: pl.DataFrame) -> Forest:
    forest = Forest(sessions)
    forest.join_equal(ties["member"].to_numpy(), ties["tie"].to_numpy())
    return forest


def _unrelated_samples(sessions: pl.DataFrame, ties: pl.DataFrame) -> Iterator[Indices]:
    """One session from each set that ids or equal content connect: of all, and of each harness."""
    related = pl.Series(components(sessions.height, ties))
    members = sessions.select(_member(), "harness", related=related)
    harnesses = members.partition_by("harness")
    for scope in [members, *harnesses] if len(harnesses) > 1 else [members]:
        yield scope.unique("related", keep="first", maintain_order=True)["member"].to_numpy()


def _pair_ties(pairs: list[SimilarPair], others: pl.DataFrame) -> pl.DataFrame:
    first_tie = others["tie"].n_unique()
    columns = {
        "member": [member for pair in pairs for member in pair[:2]],
        "tie": first_tie + np.arange(2 * len(pairs)) // 2,
        "kind": [NEAR] * 2 * len(pairs),
        "value": [f"{pair.similarity:.3f}" for pair in pairs for _ in range(2)],
    }
    return pl.DataFrame(columns, schema=others.schema)
