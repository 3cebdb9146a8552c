"""Fits, tunes and calibrates every ranker fold by fold. No ranker is given a held-out label."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pickle import PicklingError
from typing import NamedTuple

import numpy as np

from witnesslab.records.errors import InputError
from witnesslab.stats import ranking
from witnesslab.stats.ranking import Counts, Mask
from witnesslab.traces.ranking.batch import Batch, step_flags, step_rows
from witnesslab.traces.ranking.entrants import is_candidate
from witnesslab.traces.ranking.learners import one_thread
from witnesslab.traces.ranking.measures import Output
from witnesslab.traces.ranking.ranker import ErrorSteps, Ranker, Scorer, Scores
from witnesslab.traces.ranking.rules import ScoringRules


class SessionFold(NamedTuple):
    """Positions of sessions. `shown` are scored too, but only to be reported beside the rest."""

    development: Counts
    calibration: Counts
    held_out: Counts
    shown: Counts


class Changed(NamedTuple):
    """The variants, the position of each one's source, and which are cut short."""

    batch: Batch
    sources: Counts
    prefixes: Mask


@dataclass(frozen=True)
class Outputs:
    """For the sessions and for their variants, each ranker's output."""

    sessions: dict[str, Output]
    variants: dict[str, Output]
    thresholds: dict[str, list[float | None]]


_CALIBRATION, _SESSIONS, _VARIANTS = range(3)
_MOST_THREADS = 4  # each holds a copy of its training rows
_Attempt = Callable[[int], Scores]


def run_folds(
    rankers: dict[str, Ranker],
    batch: Batch,
    errors: ErrorSteps,
    folds: Sequence[SessionFold],
    changed: Changed,
    rules: ScoringRules,
) -> Outputs:
    """A variant is scored in the fold that holds its source out, and is never trained on."""
    batch = batch.bare()  # its features are let go when this returns
    for whole in filter(None, (batch, changed.batch)):
        whole.prepare((each for own in rankers.values() for each in own.features), words=True)
    outputs = Outputs(
        {key: _blank(ranker, batch) for key, ranker in rankers.items()},
        {key: _blank(ranker, changed.batch) for key, ranker in rankers.items()},
        {key: [] for key in rankers},
    )
    contest = _Contest(rankers, batch, changed, rules, outputs, len(folds) > 1)
    contest.score_unfitted()
    controls = [key for key, own in rankers.items() if own.learns and not is_candidate(key)]
    for fold in folds:
        run = partial(contest.run, _Round(fold, batch, errors, changed))
        # Each control writes only its own output, and its fits release the interpreter's lock.
        # A user's ranker stays in this thread.
        for key in rankers:
            if key not in controls:
                run(key)
        with one_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            list(threads.map(run, controls))
    return outputs


class _Round:
    """What every ranker gets in one fold."""

    def __init__(
        self, fold: SessionFold, batch: Batch, errors: ErrorSteps, changed: Changed
    ) -> None:
        self.scored = np.sort(np.concatenate([fold.held_out, fold.shown]))
        self.stressed = np.flatnonzero(np.isin(changed.sources, fold.held_out))
        self.development, self.sessions = batch.take(fold.development), batch.take(self.scored)
        self.known = tuple(errors[index] for index in fold.development.tolist())
        self.tuning, self.calibration = fold.calibration, batch.take(fold.calibration)
        labels = (errors[index] for index in fold.calibration.tolist())
        self.positive = step_flags(self.calibration.sizes, labels)


@dataclass(frozen=True)
class _Contest:
    rankers: dict[str, Ranker]
    batch: Batch
    changed: Changed
    rules: ScoringRules
    outputs: Outputs
    several_folds: bool

    def score_unfitted(self) -> None:
        """A ranker that learns nothing scores each session once, however many folds there are."""
        keys = [key for key, ranker in self.rankers.items() if not ranker.learns]
        _score_each({key: self.rankers[key] for key in keys}, self.batch, self.outputs.sessions)
        for whole in (False, True):
            some = {key: self.rankers[key] for key in keys if self._whole_only(key) == whole}
            chosen = self._whole if whole else np.arange(len(self.changed.batch))
            _score_each(some, self.changed.batch, self.outputs.variants, chosen)

    def run(self, given: _Round, key: str) -> None:
        ranker, stressed = self.rankers[key], given.stressed
        sessions, variants = self.outputs.sessions[key], self.outputs.variants[key]
        if self._whole_only(key):
            stressed = np.intersect1d(stressed, self._whole)
        if ranker.learns:
            batches = given.calibration, given.sessions, self.changed.batch.take(stressed)
            # One fold's development labels are the next one's held-out labels.
            apart = is_candidate(key) and self.several_folds
            attempts = (_attempts_apart if apart else _attempts)(
                ranker, given.development, given.known, self.rules.tuning_budget, batches
            )
            tried, sizes = [attempt(_CALIBRATION) for attempt in attempts], given.calibration.sizes
            best = np.argmax([_quality(each, given.positive, sizes, self.rules) for each in tried])
            _store(sessions, self.batch, given.scored, attempts[best](_SESSIONS))
            _store(variants, self.changed.batch, stressed, attempts[best](_VARIANTS))
            tuned = tried[best]
        else:
            rows = step_rows(self.batch.sizes, given.tuning)
            tuned = Scores(sessions.values[rows], sessions.missing[given.tuning])
        threshold = _threshold(tuned, given.positive)
        self.outputs.thresholds[key].append(threshold if np.isfinite(threshold) else None)
        sessions.thresholds[given.scored] = variants.thresholds[stressed] = threshold

    def _whole_only(self, key: str) -> bool:
        """Sessions that are cut short are there to check the online candidates."""
        return is_candidate(key) and not self.rankers[key].online

    @cached_property
    def _whole(self) -> Counts:
        return np.flatnonzero(~self.changed.prefixes)


def _score_each(
    rankers: dict[str, Ranker], batch: Batch, into: dict[str, Output], chosen: Counts | None = None
) -> None:
    """Each shard of sessions is decoded once for all the rankers."""
    places = np.arange(len(batch)) if chosen is None else chosen
    rows, session, step = step_rows(batch.sizes, places), 0, 0
    for shard in batch.take(places).shards() if rankers else ():
        sessions, steps = list(shard), int(shard.sizes.sum())
        for key, ranker in rankers.items():
            scores = ranker.scores_of_each(sessions, shard.sizes)
            into[key].values[rows[step : step + steps]] = scores.values
            into[key].missing[places[session : session + len(shard)]] = scores.missing
        session, step = session + len(shard), step + steps


def _attempts(
    ranker: Ranker, development: Batch, errors: ErrorSteps, budget: int, batches: Sequence[Batch]
) -> list[_Attempt]:
    def attempt(scorer: Scorer) -> _Attempt:
        return lambda which: ranker.scores(scorer, batches[which])

    return list(map(attempt, ranker.scorers(development, errors, budget)))


def _attempts_apart(
    ranker: Ranker, development: Batch, errors: ErrorSteps, budget: int, batches: Sequence[Batch]
) -> list[_Attempt]:
    """Runs a plugin in a new process, so that nothing it remembers reaches the next fold."""
    from loky import BrokenProcessPool, ProcessPoolExecutor

    bare = [batch.bare() for batch in (development, *batches)]
    try:
        with ProcessPoolExecutor(1) as process:
            done = process.submit(_every_score, ranker, bare[0], errors, budget, bare[1:]).result()
    except (PicklingError, BrokenProcessPool) as error:
        raise InputError(
            f'Ranker "{ranker.name}" couldn\'t run in a process of its own, as it must in each'
            f" fold: {error} Open any client or model inside `fit`."
        ) from error
    return [scores.__getitem__ for scores in done]


def _every_score(
    ranker: Ranker, development: Batch, errors: ErrorSteps, budget: int, batches: Sequence[Batch]
) -> list[list[Scores]]:
    attempts = _attempts(ranker, development, errors, budget, batches)
    return [[attempt(which) for which in range(len(batches))] for attempt in attempts]


def _quality(scores: Scores, positive: Mask, sizes: Counts, rules: ScoringRules) -> float:
    if rules.primary == "top_one":
        credit = ranking.top_one(scores.values, positive, sizes, share_ties=rules.ties == "share")
    else:
        credit = ranking.session_average_precision(scores.values, positive, sizes)
    return float(np.nansum(credit[~scores.missing]))


def _threshold(scores: Scores, positive: Mask) -> float:
    """NaN if calibration can't give one, and infinite if no threshold finds any error."""
    if scores.missing.all() or not positive.any():
        return np.nan
    best = ranking.best_f1_threshold(scores.values, positive)
    return np.inf if best is None else best


def _blank(ranker: Ranker, batch: Batch) -> Output:
    values = np.full(batch.sizes.sum(), -np.inf)
    return Output(ranker.online, values, np.ones(len(batch), bool), np.full(len(batch), np.nan))


def _store(into: Output, batch: Batch, chosen: Counts, scores: Scores) -> None:
    into.values[step_rows(batch.sizes, chosen)] = scores.values
    into.missing[chosen] = scores.missing
