"""A candidate's predictions and declared features, from tables that another program wrote."""

from array import array
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from math import inf, nan
from pathlib import Path

import numpy as np

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables import Column, Row, read_table
from witnesslab.traces.labels.cells import SESSION, means_no_error
from witnesslab.traces.ranking.features import BuiltInFeature, Feature
from witnesslab.traces.ranking.ranker import NO_ERROR, Prediction
from witnesslab.traces.ranking.versions import declared_digest

_NUMBERS = frozenset({int, float})
_STEP_ALIASES = ("predicted_step", "step_index", "error_step", "mistake_step")
_PREDICTION_COLUMNS = (
    SESSION,
    Column("step", aliases=_STEP_ALIASES, required=False),
    Column("score", required=False),
    Column("scores", required=False),
)


@dataclass
class Predictions:
    by_session: dict[str, Prediction] = field(default_factory=dict)
    other_ids: set[str] = field(default_factory=set)
    unscored_steps: int = 0


def read_predictions(path: Path, sizes: Mapping[str, int], index_base: int) -> Predictions:
    """Read a row for each step, a list of scores for each session, or each one's wrong step.

    `sizes` has the number of steps of each session that is wanted.
    """
    found = Predictions()
    by_step: dict[str, array[float]] = {}
    for row in read_table(path, _PREDICTION_COLUMNS):
        session = row.key("session")
        if session not in sizes:
            found.other_ids.add(session)
        elif row.has_column("score") and row.has_column("step"):
            if session not in by_step:
                by_step[session] = array("d", [nan]) * sizes[session]
            _add_score(row, by_step[session], index_base)
        else:
            given = _whole_prediction(row, sizes[session], index_base)
            if found.by_session.setdefault(session, given) != given:
                cause = 'another prediction above. For a score on each step, add a "score" column.'
                raise row.error(f"session {session} has {cause}")
    for session, scores in by_step.items():
        if session in found.by_session:
            raise InputError.at(path, None, f"session {session} is predicted in two ways.")
        if not (unscored := np.isnan(scores)).all():
            found.by_session[session] = np.where(unscored, -np.inf, scores)
            found.unscored_steps += int(unscored.sum())
    return found


def read_features(
    path: Path,
    sizes: Mapping[str, int],
    index_base: int,
    *,
    online: bool,
    optional: Set[str] = frozenset(),
) -> Feature:
    """Every column beside `session` and `step` is a feature.

    Gaps would weaken the matched control, so only the `optional` sessions may have any.
    """
    keys = [SESSION, Column("step", aliases=("step_index",))]
    first = next(iter(read_table(path, keys)), None)
    if first is None or not (names := list(first.others())):
        raise InputError.at(path, None, 'needs rows of "session", "step" and one or more features.')
    values = {session: np.full((size, len(names)), np.nan) for session, size in sizes.items()}
    for row in read_table(path, [*keys, *names]):
        if (own := values.get(row.key("session"))) is not None:
            step, given = _step_of(row, len(own), index_base), list(map(row.number, names))
            if not np.isnan(own[step, 0]) and own[step].tolist() != given:
                raise row.error("this step has other values above.")
            own[step] = given
    if lacking := [
        session
        for session, own in values.items()
        if session not in optional and np.isnan(own).any()
    ]:
        cause = f"steps of these sessions have no row: {some_of(lacking)}."
        raise InputError.at(path, None, f"{cause} It must cover all that --export writes.")
    return BuiltInFeature(
        ", ".join(names),
        lambda session: values[session.id],
        needs_finished_trace=not online,
        version=declared_digest("table"),
    )


def _add_score(row: Row, scores: "array[float]", index_base: int) -> None:
    step = _step_of(row, len(scores), index_base)
    if row.has("score"):
        score = row.number("score")
        if scores[step] == scores[step] != score:  # NaN, for no score yet, differs from itself
            raise row.error("this step has another score above.")
        scores[step] = score


def _whole_prediction(row: Row, size: int, index_base: int) -> Prediction:
    if row.has("scores"):
        items = row.raw("scores")
        if not (isinstance(items, list) and _NUMBERS.issuperset(map(type, items))):
            items = row.items("scores")
        try:
            scores = array("d", map(float, items))
        except (ValueError, OverflowError):
            raise row.invalid("scores", "but it must be a list of numbers.") from None
        if len(scores) != size or not all(map(inf.__gt__, scores)):
            raise row.error(f'"scores" must hold a finite number for each of the {size} steps.')
        return scores
    if row.has("step"):
        if means_no_error(row.text("step")):
            return NO_ERROR
        return _step_of(row, size, index_base)
    if not (row.has_column("step") or row.has_column("scores")):
        raise row.error('it needs "step" and "score", or "scores", or the predicted "step" alone.')
    return None


def _step_of(row: Row, size: int, index_base: int) -> int:
    if not 0 <= (step := row.whole("step") - index_base) < size:
        span = f"{index_base} to {size - 1 + index_base}"
        raise row.invalid("step", f"but this session's steps are {span}. Check --index-base.")
    return step
