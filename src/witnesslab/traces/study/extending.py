"""Extending a study: its sessions keep their splits, and the store's newcomers are placed."""

from collections.abc import Mapping, Set
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from witnesslab.records.digests import require_unchanged
from witnesslab.records.documents import stored_path
from witnesslab.records.errors import InputError, some_of
from witnesslab.traces.grouping.giants import require_choice
from witnesslab.traces.grouping.groups import Grouping, components, group_sessions
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.store import Store
from witnesslab.traces.study.access import read_assignment, read_study_split
from witnesslab.traces.study.assigning import (
    Assigned,
    deal,
    these_workflows_only,
    with_failures,
    with_units,
)
from witnesslab.traces.study.formats import (
    BRIDGE,
    DEVELOPMENT,
    EXCLUDED,
    HOLDOUTS,
    MAIN_SPLITS,
    RETIRED,
    TEST,
    AssignmentUnit,
    Extension,
    Split,
    SplitPolicy,
)
from witnesslab.traces.study.holdouts import require_known, set_aside

# When a group has come to span splits, the first of these keeps it, since it was seen the most.
_MOST_SEEN_FIRST = (*MAIN_SPLITS[:2], RETIRED, TEST, *HOLDOUTS)
_FIXED_OPTIONS = ("hold_out", "test_repositories", "test_harnesses", "test_from")

_SPLIT, _WAS = pl.col("split"), pl.col("was")
_FREE, _NEW = _SPLIT.is_null(), _WAS.is_null()


class EarlierStudy(NamedTuple):
    path: Path
    split: Split
    assignment: pl.DataFrame  # `id`, `was` and `why`. An earlier test is in the split `RETIRED`.
    fresh_test: bool


def read_earlier(path: Path, store: Store, output: Path, fresh_test: bool) -> EarlierStudy:
    """It needn't open, since a study that isn't frozen stops doing so when its store grows."""
    split = read_study_split(path)
    if path.resolve() == output.resolve():
        raise InputError.at(output, None, "is the study to extend. Give --output a new folder.")
    if (own := (path.resolve() / stored_path(split.store)).resolve()) != store.path.resolve():
        raise InputError.at(path, None, f"is a study of {own}. Import the new traces there.")
    require_unchanged(path, split.files)
    retired = pl.col("reason").eq_missing(RETIRED) | (_SPLIT.str.starts_with(TEST) & fresh_test)
    was = pl.when(retired).then(pl.lit(RETIRED)).otherwise(_SPLIT)
    rows = read_assignment(path).select(id="session", was=was, why="reason")
    if lost := sorted(set(rows["id"]) - set(store.traces.session_table()["id"])):
        raise InputError.at(path, None, f"has sessions that its store lacks: {some_of(lost)}.")
    return EarlierStudy(path, split, rows, fresh_test)


def extend(
    store: Store,
    earlier: EarlierStudy,
    policy: SplitPolicy,
    exclusions: Mapping[str, str],
    seen: Set[str],
) -> tuple[Grouping, Assigned, Extension]:
    """The grouping leaves out the newcomers that would bridge splits."""
    for name in _FIXED_OPTIONS:
        if getattr(policy, name) != getattr(earlier.split.policy, name):
            flag = f"--{name.replace('_', '-')}"
            raise InputError.at(earlier.path, None, f"an extension can't change {flag}. Omit it.")
    unit, whole = earlier.split.unit, store.traces.session_table()
    notes = [these_workflows_only(f"the earlier study's unit is the {unit}")] * (unit != "workflow")
    grouping, sessions = _linked(store, earlier, policy, exclusions)
    rule = _rule_that_fits(grouping, sessions, earlier, notes)
    if rule != grouping.rule:
        grouping = group_sessions(store.traces.only(sessions["id"]), rule)
    require_choice(grouping)
    sessions = _one_split_a_group(sessions.with_columns(group=grouping.names))
    sessions = _dealt_out(with_failures(sessions, store), unit, policy, earlier.fresh_test, seen)
    bridges = whole.join(sessions, on="id", how="anti").join(earlier.assignment, "id", "left")
    bridges = bridges.with_columns(
        split=pl.lit(EXCLUDED), reason=pl.lit(BRIDGE), group="id", unit="id", linked=True
    )
    sessions = whole.select("id").join(
        pl.concat([sessions, bridges.drop("input")], how="diagonal"), "id", maintain_order="left"
    )
    if TEST not in sessions["split"]:
        raise InputError(
            "No session is left for the test: a newcomer can serve only if it is linked to no"
            " earlier session and was never scored or used for development. Import more traces."
        )
    linked, unlinked = (
        dict(sessions.filter(_NEW, linked=it)["split"].value_counts().sort("split").iter_rows())
        for it in (True, False)
    )
    kept = sessions.filter(_SPLIT == _WAS, _SPLIT != EXCLUDED).height
    digest = earlier.split.assignment_digest
    extension = Extension(str(earlier.path), digest, earlier.fresh_test, kept, linked, unlinked)
    return grouping, Assigned(sessions, unit, notes), extension


def _linked(
    store: Store, earlier: EarlierStudy, policy: SplitPolicy, exclusions: Mapping[str, str]
) -> tuple[Grouping, pl.DataFrame]:
    """Give linked newcomers their split, and drop the bridges.

    Only enough similar pairs to connect a group are known, so dropping a bridge can bring another
    to light. The sessions are grouped again until none is found.
    """
    traces = store.traces
    while True:
        grouping = group_sessions(traces, policy.rule)
        sessions = grouping.sessions.with_columns(group=grouping.names)
        if traces is store.traces:
            aside = set_aside(sessions, policy, exclusions).select("id", "split", "reason")
        for table in (aside, earlier.assignment):
            sessions = sessions.join(table, "id", "left", maintain_order="left")
        stays = _WAS.is_not_null() & ~pl.col("id").is_in(list(exclusions))
        sessions = sessions.with_columns(
            split=pl.when(stays).then(_WAS).otherwise(_SPLIT),
            reason=pl.when(stays).then("why").otherwise("reason"),
        )
        sessions = _with_reach(sessions, _ties(grouping, sessions, earlier.split.unit))
        if not sessions["bridge"].any():
            linked = _FREE & pl.col("reach").is_not_null()
            return grouping, sessions.with_columns(
                split=pl.coalesce("split", "reach"), linked=linked
            )
        traces = traces.only(sessions.filter(~pl.col("bridge"))["id"])


def _ties(grouping: Grouping, sessions: pl.DataFrame, unit: AssignmentUnit) -> pl.DataFrame:
    """The grouping's ties and, if workflows or the like are held out whole, one for each."""
    ties = grouping.ties.select("member", "tie")
    if unit == "group":
        return ties
    require_known(sessions.filter(_FREE), unit, unit)
    main = sessions.with_row_index("member").filter(_FREE | _SPLIT.is_in([*MAIN_SPLITS, RETIRED]))
    number = pl.col(unit).rank("dense").cast(pl.Int64) + ties.height
    return pl.concat([ties, main.select(pl.col("member").cast(pl.Int64), tie=number).drop_nulls()])


def _with_reach(sessions: pl.DataFrame, ties: pl.DataFrame) -> pl.DataFrame:
    """Add `reach`, the earlier split that a session's links lead to, and `bridge` for several."""
    anchor = sessions.select(pl.when(_WAS != EXCLUDED).then(_WAS)).to_series()
    loose = anchor.is_null()
    ties = ties.with_columns(anchor=anchor[ties["member"]])
    anchors = ties.select("tie", reach="anchor").drop_nulls().unique()
    ties = ties.filter(pl.col("anchor").is_null())
    touches = ties.join(anchors, "tie").select("member", "reach").unique()

    def reached(numbers: pl.Series) -> pl.DataFrame:
        found = touches.group_by(number=numbers[touches["member"]]).agg(
            pl.col("reach").min(), count=pl.col("reach").n_unique()
        )
        return numbers.to_frame("number").join(found, "number", "left", maintain_order="left")

    def connected(among: pl.Series) -> pl.Series:
        return pl.Series(components(sessions.height, ties.filter(among[ties["member"]])))

    # A session that bridges by itself goes first, so that it takes no innocent relative with it.
    direct = reached(pl.Series(np.arange(sessions.height)))["count"].fill_null(0) > 1
    direct |= sessions["why"].eq_missing(BRIDGE)
    rest, chained = reached(connected(~direct)), connected(loose)
    count = rest["count"].fill_null(0)
    only_to_bridges = (count == 0) & chained.is_in(chained.filter(direct).implode())
    bridge = loose & (direct | (count > 1) | only_to_bridges)
    return sessions.with_columns(reach=rest["reach"], bridge=bridge)


def _rule_that_fits(
    grouping: Grouping, sessions: pl.DataFrame, earlier: EarlierStudy, notes: list[str]
) -> GroupRule:
    """Leave off a default link that the earlier study lacked and that its own splits cross."""
    rule, had = grouping.rule, earlier.split.policy.rule.as_stored().choices()
    was = sessions.select(pl.when(_WAS != EXCLUDED).then(_WAS)).to_series()
    ties = grouping.ties.with_columns(was=was[grouping.ties["member"]]).drop_nulls("was")
    crossing = set(ties.filter(_WAS.n_unique().over("tie") > 1)["kind"])
    for kind, choice in rule.choices().items():
        if choice is None and not had[kind] and kind in crossing:
            rule = rule.changed(**{f"link_{kind}s": False})
            notes.append(
                f"The earlier study didn't link by {kind}, and some lie in several of its splits."
                f" Its assignments were kept. --link-{kind}s excludes the held-out ones instead."
            )
    return rule


def _one_split_a_group(sessions: pl.DataFrame) -> pl.DataFrame:
    """A grown session, a holdout or a stricter rule can join splits with no newcomer to drop."""
    order = pl.Enum(_MOST_SEEN_FIRST)
    first = _SPLIT.cast(order, strict=False).to_physical().min().over("group")
    keeper = pl.lit(pl.Series(_MOST_SEEN_FIRST)).gather(first)
    lost = (keeper != _SPLIT) & (_SPLIT != EXCLUDED)
    sessions = sessions.with_columns(
        split=pl.when(lost).then(pl.lit(EXCLUDED)).otherwise(pl.coalesce(_SPLIT, keeper)),
        reason=pl.when(lost).then(pl.format("linked to {}", keeper)).otherwise("reason"),
    )
    return sessions.with_columns(
        split=_SPLIT.replace(RETIRED, EXCLUDED),
        reason=pl.when(split=RETIRED).then(_SPLIT).otherwise("reason"),
    )


def _dealt_out(
    sessions: pl.DataFrame, unit: AssignmentUnit, policy: SplitPolicy, fresh: bool, seen: Set[str]
) -> pl.DataFrame:
    """Place the newcomers that are linked to nothing. Those that were seen never get test."""
    if unit == "group":
        sessions = with_units(sessions, unit)
    else:  # an excluded session must not join two units
        masked = pl.when(_SPLIT.ne_missing(EXCLUDED)).then(unit).alias(unit)
        sessions = sessions.with_columns(with_units(sessions.with_columns(masked), unit)["unit"])
    if not sessions["split"].has_nulls():
        return sessions
    if fresh:
        used = pl.col("id").is_in(list(seen)).any().over("unit")
        dealt = pl.when(used).then(pl.lit(DEVELOPMENT)).otherwise(pl.lit(TEST))
        return sessions.with_columns(split=pl.coalesce("split", dealt))
    return deal(sessions, unit, policy, seen).with_columns(split=pl.coalesce("split", "dealt"))
