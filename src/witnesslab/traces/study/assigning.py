"""The choice of assignment unit, and the assignment of whole units to the main splits."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np
import polars as pl

from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.balance import MOST_WORKFLOW_STRATA, balanced_parts, counts_by_unit
from witnesslab.traces.grouping.forest import Forest
from witnesslab.traces.grouping.giants import describe_values, joining_values
from witnesslab.traces.grouping.groups import Grouping, named
from witnesslab.traces.labels.trusted import outcomes
from witnesslab.traces.store import Store
from witnesslab.traces.study.formats import MAIN_SPLITS, TEST, AssignmentUnit, SplitPolicy
from witnesslab.traces.study.holdouts import require_known

# The intervals were checked down to five clusters, and with fewer they can show next to nothing.
FEWEST_TEST_WORKFLOWS = 5
_LEAST_OF_SHARE = 0.5
KEPT_OUT = "Groups that were already scored, or used for development, were kept out of test."

_FREE = pl.col("split").is_null()


class Assigned(NamedTuple):
    sessions: pl.DataFrame
    unit: AssignmentUnit
    notes: list[str]


def assign(
    sessions: pl.DataFrame, grouping: Grouping, policy: SplitPolicy, seen: Set[str]
) -> Assigned:
    """Add `unit`, and fill in `split`. `sessions` has `group`, `split` and `failure` columns."""
    unit, notes = policy.hold_out or "group", []
    if policy.hold_out is None:
        shortfall = _why_not_workflows(sessions, policy, seen)
        unit = "group" if shortfall else "workflow"
    else:
        shortfall = f"the assignment unit was declared to be the {unit}"
    if unit != "workflow":
        notes.append(these_workflows_only(shortfall))
    if unit != "group":
        require_known(sessions.filter(_FREE), unit, unit)
    sessions = with_units(sessions, unit)
    dealt, avoided = _dealt(sessions, unit, policy, seen)
    if cause := _infeasibility(dealt, unit, policy):
        raise InputError(f"No split is feasible: {cause} {_largest_unit(dealt, unit, grouping)}")
    if avoided:
        notes.append(KEPT_OUT)
    return Assigned(dealt.with_columns(split=pl.coalesce("split", "dealt")), unit, notes)


def with_failures(sessions: pl.DataFrame, store: Store) -> pl.DataFrame:
    """Add `failure`: a labelled error or, lacking a label, a failed trusted test; else null."""
    labelled: dict[str, bool] = {}
    for target in store.label_targets():
        for session, steps in store.labels(target).steps.items():
            labelled[session] = labelled.get(session, False) or bool(steps)
    failed = {session: not passed for session, passed in outcomes(store).passed.items()} | labelled
    flags = pl.Series(
        [failed.get(session) for session in sessions["id"].to_list()], dtype=pl.Boolean
    )
    return sessions.with_columns(failure=flags)


def these_workflows_only(cause: str | None) -> str:
    return (
        f"Workflows are not held out, because {cause}. Results hold on these workflows only: the"
        " study can't speak for new workflows."
    )


def with_units(sessions: pl.DataFrame, unit: AssignmentUnit) -> pl.DataFrame:
    """A unit is a group, or all the workflows (or the like) that groups connect."""
    if unit == "group":
        return sessions.with_columns(unit="group")
    forest = Forest(sessions.height)
    for column in ("group", unit):
        known = np.flatnonzero(sessions[column].is_not_null().to_numpy())
        forest.join_equal(known, _codes(sessions[column].drop_nulls()))
    names = named(sessions[unit], forest.numbers())
    return sessions.with_columns(unit=pl.coalesce(names, pl.format("group {}", "group")))


def _codes(values: pl.Series) -> Indices:
    """Numbers in the values' sorted order, so that the order of import changes nothing."""
    return values.rank("dense").to_numpy().astype(np.intp) - 1


def _why_not_workflows(sessions: pl.DataFrame, policy: SplitPolicy, seen: Set[str]) -> str | None:
    workflows = sessions.filter(_FREE)["workflow"]
    if workflows.has_nulls() or workflows.is_empty():
        return f"{workflows.null_count():,} of {len(workflows):,} sessions name no workflow"
    dealt, _ = _dealt(with_units(sessions, "workflow"), "workflow", policy, seen)
    held_out = dealt.filter(dealt=TEST)["unit"].n_unique()
    if held_out < FEWEST_TEST_WORKFLOWS:
        return (
            f"the test split needs {FEWEST_TEST_WORKFLOWS} unconnected workflows, and would get"
            f" {held_out} of the {dealt.filter(_FREE)['unit'].n_unique():,} that there are"
        )
    return "their sizes are too uneven" if _infeasibility(dealt, "workflow", policy) else None


def _dealt(
    sessions: pl.DataFrame, unit: AssignmentUnit, policy: SplitPolicy, seen: Set[str]
) -> tuple[pl.DataFrame, bool]:
    """Add the column `dealt`, and say whether units that were seen had to be kept out of test."""
    free = sessions.filter(_FREE)
    if free.is_empty():
        counted = (
            sessions.select(pl.coalesce("reason", "split"))
            .to_series()
            .value_counts()
            .sort("count", "reason")
        )
        listed = "; ".join(f"{why}: {count:,}" for why, count in counted.iter_rows())
        raise InputError(f"No split is feasible: every session is excluded or held out ({listed}).")
    plain = deal(sessions, unit, policy, frozenset())
    used = sessions.filter(pl.col("id").is_in(list(seen)))["unit"]
    if plain.filter(pl.col("unit").is_in(used.implode()), dealt=TEST).height:
        clean = deal(sessions, unit, policy, seen)
        if not _infeasibility(clean, unit, policy):
            return clean, True
    return plain, False


def deal(
    sessions: pl.DataFrame, unit: AssignmentUnit, policy: SplitPolicy, seen: Set[str]
) -> pl.DataFrame:
    """Add `dealt` for the sessions with no split. No unit with a session in `seen` gets test."""
    free = sessions.filter(_FREE)
    units = _codes(free["unit"])
    strata = _codes(free["failure"].cast(pl.Int8).fill_null(2))
    if unit != "workflow" and free["workflow"].n_unique() <= MOST_WORKFLOW_STRATA:
        strata += 3 * _codes(free["workflow"].fill_null(""))
    used = sessions.filter(pl.col("id").is_in(list(seen)))["unit"]
    barred = np.bincount(units, free["unit"].is_in(used.implode()).to_numpy()) > 0
    counts = counts_by_unit(units, strata)
    parts = balanced_parts(counts, policy.shares, digest_of(policy.seed), barred=barred)
    rows = np.flatnonzero(sessions["split"].is_null().to_numpy())
    unset = pl.repeat(None, sessions.height, dtype=pl.String, eager=True)
    return sessions.with_columns(dealt=unset.scatter(rows, pl.Series(MAIN_SPLITS)[parts[units]]))


def _infeasibility(dealt: pl.DataFrame, unit: AssignmentUnit, policy: SplitPolicy) -> str | None:
    free = dealt.filter(_FREE)
    if (units := free["unit"].n_unique()) < len(MAIN_SPLITS):
        return f"three splits need three units, but by {unit} the sessions form only {units}."
    for name, share in zip(MAIN_SPLITS, policy.shares, strict=True):
        got, wanted = free.filter(dealt=name).height, share / sum(policy.shares)
        if got < _LEAST_OF_SHARE * wanted * free.height:
            return (
                f"{name} would get {got:,} of {free.height:,} sessions, under half of its share"
                f" of {wanted:.0%}."
            )
    return None


def _largest_unit(dealt: pl.DataFrame, unit: AssignmentUnit, grouping: Grouping) -> str:
    name = dealt.filter(_FREE)["unit"].mode().sort()[0]
    members = np.flatnonzero((dealt["unit"] == name).to_numpy())
    if len(members) == 1:
        return "Import more sessions."
    joined = describe_values(joining_values(grouping, members))
    return (
        f'The largest {unit}, "{name}", has {len(members):,} sessions'
        f"{f': {joined}' if joined else ''}. `traces audit` shows what other rules give;"
        " --shares and --hold-out change the split."
    )
