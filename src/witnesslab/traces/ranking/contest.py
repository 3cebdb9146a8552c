"""Fits, tunes and calibrates every ranker fold by fold. No ranker is given a held-out label."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import filterfalse
from pickle import PicklingError
from typing import NamedTuple

import numpy as np

from witnesslab.records.errors import InputError
from witnesslab.stats import ranking
from witnesslab.stats.ranking import Counts, Mask
from witnesslab.traces.ranking.batch import Batch, step_flags, step_rows
from witnesslab.traces.ranking.controls import CANDIDATE, MATCHED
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
    variants: Batch,
    sources: Counts,
    rules: ScoringRules,
) -> Outputs:
    """A variant is scored in the fold that holds its source out, and is never trained on."""
    for whole in filter(None, (batch, variants)):
        whole.words()
        for_controls = (ranker.features for name, ranker in rankers.items() if _built_in(name))
        whole.prepare((feature for own in for_controls for feature in own), in_workers=True)
        whole.prepare(feature for ranker in rankers.values() for feature in ranker.features)
    outputs = Outputs(
        {name: _blank(ranker, batch) for name, ranker in rankers.items()},
        {name: _blank(ranker, variants) for name, ranker in rankers.items()},
        {name: [] for name in rankers},
    )

    def run_fold(fold: SessionFold) -> None:
        scored = np.concatenate([fold.held_out, fold.shown])
        stressed = np.flatnonzero(np.isin(sources, fold.held_out))
        development = batch.take(fold.development)
        known = tuple(errors[index] for index in fold.development)
        batches = batch.take(fold.calibration), batch.take(scored), variants.take(stressed)
        sizes = batches[_CALIBRATION].sizes
        positive = step_flags(sizes, (errors[index] for index in fold.calibration))

        def run_ranker(name: str) -> None:
            ranker = rankers[name]
            # One fold's development labels are the next one's held-out labels.
            apart = name == CANDIDATE and ranker.learns and len(folds) > 1
            attempts = (_attempts_apart if apart else _attempts)(
                ranker, development, known, rules.tuning_budget, batches
            )
            tried = [attempt(_CALIBRATION) for attempt in attempts]
            best = int(np.argmax([_quality(each, positive, sizes, rules) for each in tried]))
            threshold = _threshold(tried[best], positive)
            outputs.thresholds[name].append(threshold if np.isfinite(threshold) else None)
            _store(outputs.sessions[name], batch, scored, attempts[best](_SESSIONS), threshold)
            _store(outputs.variants[name], variants, stressed, attempts[best](_VARIANTS), threshold)

        # Each control writes only its own output, and its fits release the interpreter's lock.
        # A user's ranker stays in this thread.
        for name in filterfalse(_built_in, rankers):
            run_ranker(name)
        with one_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            list(threads.map(run_ranker, filter(_built_in, rankers)))

    for fold in folds:
        run_fold(fold)
    return outputs


def _built_in(name: str) -> bool:
    return name not in (CANDIDATE, MATCHED)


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

    bare = [Batch(batch.sessions) for batch in (development, *batches)]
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


def _store(into: Output, batch: Batch, chosen: Counts, scores: Scores, threshold: float) -> None:
    into.values[step_rows(batch.sizes, chosen)] = scores.values
    into.missing[chosen] = scores.missing
    into.thresholds[chosen] = threshold
