"""Which labelled sessions train, calibrate and are held out, and what they are clustered by."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from sys import intern
from typing import NamedTuple

import numpy as np
import polars as pl

from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.stats.ranking import Counts
from witnesslab.traces.grouping.balance import MOST_WORKFLOW_STRATA, balanced_parts, counts_by_unit
from witnesslab.traces.labels.kinds import Target
from witnesslab.traces.ranking.batch import Batch
from witnesslab.traces.ranking.contest import SessionFold
from witnesslab.traces.ranking.ranker import ErrorSteps
from witnesslab.traces.ranking.results import HoldoutKind
from witnesslab.traces.sessions import Session
from witnesslab.traces.store import Store
from witnesslab.traces.study import CALIBRATION, DEVELOPMENT, TEST

_CALIBRATION_SHARE = 0.15


class Labelled(NamedTuple):
    """The sessions that have usable labels, in order of id, with the labels kept beside them."""

    batch: Batch
    ids: list[str]
    workflows: list[str | None]
    synthetic: bool  # whether any is
    errors: ErrorSteps
    origins: Sequence[str]
    target: Target
    exclusions: dict[str, int]

    def names(self, by_session: Mapping[str, str]) -> list[str]:
        return [by_session[name] for name in self.ids]


@dataclass(frozen=True)
class SessionsById(Mapping[str, Session]):
    batch: Batch
    places: dict[str, int]

    def __getitem__(self, name: str) -> Session:
        return self.batch[self.places[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


@dataclass(frozen=True)
class FoldLayout:
    labelled: Labelled
    design: HoldoutKind
    unit: str
    units: Counts  # each session's assignment unit
    splits: Sequence[str]  # each session's split, or the fold that holds it out
    folds: Sequence[SessionFold]

    def __post_init__(self) -> None:
        errors = self.labelled.errors
        if not any(errors[index] for index in self.held_out):
            raise InputError("No held-out session has a labelled error, so none can be scored.")
        if not all(any(errors[index] for index in fold.development) for fold in self.folds):
            raise InputError(
                "The controls would have no labelled error to learn from in development data."
                " Label errors in more groups."
            )

    @cached_property
    def held_out(self) -> Counts:
        return np.sort(np.concatenate([fold.held_out for fold in self.folds]))

    def held_out_sessions(self) -> SessionsById:
        ids = self.labelled.ids
        return SessionsById(self.labelled.batch, {ids[at]: at for at in self.held_out.tolist()})


def labelled_sessions(store: Store, target: Target | None) -> Labelled:
    labels = store.labels(target)
    traces = store.traces.only(labels.steps) if labels.excluded else store.traces
    table = traces.session_table().select("id", "workflow", "synthetic", "step_count")
    table = table.with_row_index().filter(table["step_count"] > 0).sort("id")
    ids = table["id"].to_list()
    if labels.target is None or not ids:
        cause = f"no session has {f'a {target}' if target else 'an'} error label."
        raise InputError.at(store.path, None, f"{cause} Add some with `witnesslab traces label`.")
    exclusions = Counter(labels.excluded.values())
    exclusions += Counter({"no steps": len(labels.steps) - len(ids)})
    # Equal labels share one object, and the rest are let go before the sessions are read.
    shared = {steps: steps for steps in labels.steps.values()}
    errors = [shared[labels.steps[name]] for name in ids]
    origins, chosen = [intern(labels.origins[name]) for name in ids], labels.target
    del labels
    return Labelled(
        Batch.of(traces.sessions()).take(table["index"].to_numpy()).bare(),
        ids,
        [name and intern(name) for name in table["workflow"]],
        table["synthetic"].any(),
        errors,
        origins,
        chosen,
        dict(sorted(exclusions.items())),
    )


def split_layout(labelled: Labelled, unit: str, units: list[str], splits: list[str]) -> FoldLayout:
    names = np.array(splits)
    development, calibration, test = (
        np.flatnonzero(names == name) for name in (DEVELOPMENT, CALIBRATION, TEST)
    )
    fold = SessionFold(development, calibration, test, shown=np.flatnonzero(names != TEST))
    return FoldLayout(labelled, "test", unit, _numbered(units), splits, [fold])


def fold_layout(
    labelled: Labelled, unit: str, units: list[str], groups: list[str], count: int | None, seed: int
) -> FoldLayout:
    """`count` folds of whole units or, without it, each unit in turn.

    Calibration takes whole groups out of each fold's training data.
    """
    numbers, group_numbers = _numbered(units), _numbered(groups)
    available, needed = int(numbers.max()) + 1, count or 2
    if available < needed:
        raise InputError(
            f"{needed} folds need as many unconnected {unit}s with labels, and there are"
            f" {available}. `witnesslab traces audit` shows what connects them."
        )
    strata = failing = np.array([bool(steps) for steps in labelled.errors], dtype=np.int64)
    workflows = _numbered([name or "" for name in labelled.workflows])
    if unit != "workflow" and workflows.max() < MOST_WORKFLOW_STRATA:
        strata = failing + 2 * workflows
    parts, splits = numbers, units
    if count:
        parts = _dealt(numbers, strata, [1] * count, [seed])
        names = [f"fold {part + 1:0{len(str(count))}}" for part in range(count)]
        splits = [names[part] for part in parts.tolist()]
    folds = []
    for part in range(count or available):
        rest, shares = np.flatnonzero(parts != part), [1 - _CALIBRATION_SHARE, _CALIBRATION_SHARE]
        aside = _dealt(group_numbers[rest], failing[rest], shares, [seed, part]) == 1
        folds.append(
            SessionFold(rest[~aside], rest[aside], np.flatnonzero(parts == part), rest[:0])
        )
    design: HoldoutKind = "cross_validation" if count else "workflow_holdout"
    return FoldLayout(labelled, design, unit, numbers, splits, folds)


def _dealt(units: Counts, strata: Counts, shares: Sequence[float], seed: list[int]) -> Counts:
    """Each session's part, with whole units together."""
    rows = np.unique(units, return_inverse=True)[1]
    counts = counts_by_unit(rows, strata)
    return balanced_parts(counts, shares, digest_of(["ranking folds", *seed]))[rows]


def _numbered(names: Sequence[str]) -> Counts:
    return pl.Series(names, dtype=pl.String).rank("dense").to_numpy().astype(np.int64) - 1
