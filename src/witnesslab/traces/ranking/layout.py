"""Which labelled sessions train, calibrate and are held out, and what they are clustered by."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.stats.ranking import Counts
from witnesslab.traces.grouping.balance import MOST_WORKFLOW_STRATA, balanced_parts, counts_by_unit
from witnesslab.traces.labels.kinds import Target
from witnesslab.traces.ranking.batch import Batch
from witnesslab.traces.ranking.contest import SessionFold
from witnesslab.traces.ranking.ranker import ErrorSteps
from witnesslab.traces.ranking.results import HoldoutKind
from witnesslab.traces.store import Store
from witnesslab.traces.study import CALIBRATION, DEVELOPMENT, TEST

_CALIBRATION_SHARE = 0.15


class Labelled(NamedTuple):
    """The sessions that have usable labels, in order of id, with the labels kept beside them."""

    batch: Batch
    errors: ErrorSteps
    origins: Sequence[str]
    target: Target
    exclusions: dict[str, int]

    def names(self, by_session: Mapping[str, str]) -> list[str]:
        return [by_session[session.id] for session in self.batch]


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


def labelled_sessions(store: Store, target: Target | None) -> Labelled:
    labels = store.labels(target)
    read = store.traces.only(labels.steps).sessions()
    sessions = sorted((session for session in read if session.steps), key=lambda each: each.id)
    if labels.target is None or not sessions:
        cause = f"no session has {f'a {target}' if target else 'an'} error label."
        raise InputError.at(store.path, None, f"{cause} Add some with `witnesslab traces label`.")
    exclusions = Counter(labels.excluded.values())
    exclusions += Counter({"no steps": len(labels.steps) - len(sessions)})
    return Labelled(
        Batch(sessions),
        [labels.steps[session.id] for session in sessions],
        [labels.origins[session.id] for session in sessions],
        labels.target,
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
    workflows = _numbered([session.workflow or "" for session in labelled.batch])
    if unit != "workflow" and workflows.max() < MOST_WORKFLOW_STRATA:
        strata = failing + 2 * workflows
    parts, splits = numbers, units
    if count:
        parts = _dealt(numbers, strata, [1] * count, [seed])
        splits = [f"fold {part + 1:0{len(str(count))}}" for part in parts]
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
    return np.unique(np.array(names), return_inverse=True)[1]
