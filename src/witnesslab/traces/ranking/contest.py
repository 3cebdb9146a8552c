"""Fits, tunes and calibrates every ranker fold by fold. No ranker is given a held-out label."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from witnesslab.stats import ranking
from witnesslab.stats.ranking import Counts, Mask
from witnesslab.traces.ranking.batch import Batch, step_flags, step_rows
from witnesslab.traces.ranking.entrants import is_candidate
from witnesslab.traces.ranking.fitting import CALIBRATING, SESSIONS, VARIANTS, Fit
from witnesslab.traces.ranking.isolation import (
    NotIsolatedError,
    require_isolation,
    scores_apart,
)
from witnesslab.traces.ranking.learners import one_thread
from witnesslab.traces.ranking.measures import Output
from witnesslab.traces.ranking.ranker import ErrorSteps, Ranker, Scores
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

    def sittings(self) -> Counts:
        """A number for each variant, which no other of the same source has."""
        counts, numbers = Counter[int](), []
        for source in self.sources.tolist():
            numbers.append(counts[source])
            counts[source] += 1
        return np.array(numbers, np.int64)


@dataclass(frozen=True)
class Outputs:
    """For the sessions and for their variants, each ranker's output."""

    sessions: dict[str, Output]
    variants: dict[str, Output]
    thresholds: dict[str, list[float | None]]
    pairable: set[str]  # plugins that had to meet variants and their sources in one process


_MOST_THREADS = 4  # each holds a copy of its training rows


def run_folds(
    rankers: dict[str, Ranker],
    batch: Batch,
    errors: ErrorSteps,
    folds: Sequence[SessionFold],
    changed: Changed,
    rules: ScoringRules,
    plugins: Iterable[str],
) -> Outputs:
    """A variant is scored in the fold that holds its source out, and is never trained on.

    `plugins` are never shown two forms of one session in the same process. They go first, since
    users' features, which could share their memory, are then computed here on every form.
    """
    batch = batch.bare()  # its features are let go when this returns
    outputs = Outputs(
        {key: _blank(ranker, batch) for key, ranker in rankers.items()},
        {key: _blank(ranker, changed.batch) for key, ranker in rankers.items()},
        {key: [] for key in rankers},
        set(),
    )
    contest = _Contest(rankers, batch, changed, rules, outputs, len(folds) > 1)
    rest = dict(rankers)
    for key in plugins if changed.batch else ():
        try:
            replace(contest, rankers={key: rankers[key]}, isolated=True).run_all(folds, errors)
            del rest[key]
        except NotIsolatedError:
            outputs.pairable.add(key)
            outputs.thresholds[key].clear()
    for whole in filter(None, (batch, changed.batch)):
        whole.prepare((each for own in rankers.values() for each in own.features), words=True)
    replace(contest, rankers=rest).run_all(folds, errors)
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
    isolated: bool = False

    def run_all(self, folds: Sequence[SessionFold], errors: ErrorSteps) -> None:
        self._score_unfitted()
        controls = [
            key for key, own in self.rankers.items() if own.learns and not is_candidate(key)
        ]
        for fold in folds:
            run = partial(self._run, _Round(fold, self.batch, errors, self.changed))
            # Each control writes only its own output, and its fits release the interpreter's lock.
            # A user's ranker stays in this thread.
            for key in self.rankers:
                if key not in controls:
                    run(key)
            count = min(os.cpu_count() or 1, _MOST_THREADS)
            with one_thread(), ThreadPoolExecutor(count) as threads:
                list(threads.map(run, controls))

    def _score_unfitted(self) -> None:
        """A ranker that learns nothing scores each session once, however many folds there are."""
        rankers = {key: ranker for key, ranker in self.rankers.items() if not ranker.learns}
        every, outputs = np.arange(len(self.changed.batch)), self.outputs
        if self.isolated:
            for key, ranker in rankers.items():
                chosen = self._whole if self._whole_only(key) else every
                score = partial(_shard_by_shard, ranker)
                require_isolation(score, self.batch)
                scores = scores_apart(score, self.batch)
                _store(outputs.sessions[key], self.batch, np.arange(len(self.batch)), scores)
                scores = scores_apart(
                    score, self.changed.batch.take(chosen), self._sittings[chosen]
                )
                _store(outputs.variants[key], self.changed.batch, chosen, scores)
            return
        _score_each(rankers, self.batch, outputs.sessions)
        for whole in (False, True):
            some = {key: own for key, own in rankers.items() if self._whole_only(key) == whole}
            _score_each(some, self.changed.batch, outputs.variants, self._whole if whole else every)

    def _run(self, given: _Round, key: str) -> None:
        ranker, stressed = self.rankers[key], given.stressed
        sessions, variants = self.outputs.sessions[key], self.outputs.variants[key]
        if self._whole_only(key):
            stressed = np.intersect1d(stressed, self._whole)
        if ranker.learns:
            batches = given.calibration, given.sessions, self.changed.batch.take(stressed)
            sittings = self._sittings[stressed] if self.isolated else None
            budget = self.rules.tuning_budget
            fit = Fit(ranker, given.development, given.known, budget, batches, sittings)
            fit = fit.bare() if is_candidate(key) else fit
            # One fold's development labels are the next one's held-out labels.
            apart = is_candidate(key) and self.several_folds
            attempts = fit.attempts_apart() if apart else fit.attempts()
            tried, sizes = [attempt(CALIBRATING) for attempt in attempts], given.calibration.sizes
            best = np.argmax([_quality(each, given.positive, sizes, self.rules) for each in tried])
            _store(sessions, self.batch, given.scored, attempts[best](SESSIONS))
            _store(variants, self.changed.batch, stressed, attempts[best](VARIANTS))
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

    @cached_property
    def _sittings(self) -> Counts:
        return self.changed.sittings()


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


def _shard_by_shard(ranker: Ranker, batch: Batch) -> Scores:
    parts = [ranker.scores_of_each(list(shard), shard.sizes) for shard in batch.shards()]
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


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
