"""From scores and labels to a table of measures, clustered by assignment unit."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from witnesslab.claims.estimate import Observed, PairedGain, gain_of
from witnesslab.stats import ranking, ranking_bootstrap
from witnesslab.stats.arrays import Floats
from witnesslab.stats.paired import paired_difference
from witnesslab.stats.ranking import Counts, Mask
from witnesslab.stats.rates import Rate, cluster_rate
from witnesslab.traces.ranking.batch import step_rows
from witnesslab.traces.ranking.controls import CANDIDATE, RANDOM
from witnesslab.traces.ranking.results import Flagging, Gain, RankerPair, RankerRow, RankerTable
from witnesslab.traces.ranking.rules import ScoringRules

_NO_SESSION = "no session counts for this measure"


class Output(NamedTuple):
    """One ranker's scores, end to end, with each session's threshold (NaN if it has none)."""

    online: bool
    values: Floats
    missing: Mask
    thresholds: Floats


@dataclass(frozen=True)
class Scored:
    """Sessions with their labels, their assignment units and every ranker's output."""

    sizes: Counts
    positive: Mask
    units: Counts
    outputs: dict[str, Output]

    def take(self, chosen: Counts) -> "Scored":
        rows = step_rows(self.sizes, chosen)
        outputs = {
            name: Output(own.online, own.values[rows], own.missing[chosen], own.thresholds[chosen])
            for name, own in self.outputs.items()
        }
        return Scored(self.sizes[chosen], self.positive[rows], self.units[chosen], outputs)

    def count(self, steps: Mask) -> Counts:
        """How many of these steps each session has."""
        counts: Counts = np.add.reduceat(steps, np.cumsum(self.sizes) - self.sizes, dtype=np.int64)
        return counts


@dataclass(frozen=True)
class _Measurer:
    scored: Scored
    rules: ScoringRules
    alpha: float
    strict: bool

    def table(self) -> RankerTable:
        scored, rules = self.scored, self.rules
        errors = scored.count(scored.positive)
        for_precision = (errors > 0) | (rules.no_positive == "credit_silence")
        for_top = for_precision & ((errors <= 1) | (rules.top_one_eligibility == "any_error"))
        earned = {name: self._credits(own, errors) for name, own in scored.outputs.items()}
        pool = None
        if rules.aggregation == "pooled" and errors.any():
            pool = _Pool(scored.take(np.flatnonzero(for_precision)), self.alpha)
        rows = {}
        for name, own in scored.outputs.items():
            top, precision = earned[name]
            rows[name] = RankerRow(
                online=own.online,
                top_one=self._rate(top, for_top),
                average_precision=pool.rate(name) if pool else self._rate(precision, for_precision),
                missing=int(own.missing.sum()),
                top_one_best_case=_mean((top + own.missing)[for_top]),
                average_precision_best_case=(
                    None if pool else _mean((precision + own.missing)[for_precision])
                ),
                flagging=self._flagging(own, errors),
            )
        primary, counted = (0, for_top) if rules.primary == "top_one" else (1, for_precision)
        known = {
            name: np.where(own.missing, np.nan, earned[name][primary])[counted]
            for name, own in scored.outputs.items()
        }
        comparisons = [
            RankerPair(
                first,
                second,
                self._gain(earned[first][0], earned[second][0], for_top),
                pool.gain(first, second)
                if pool
                else self._gain(earned[first][1], earned[second][1], for_precision),
                tested_gain(known[first], known[second], scored.units[counted], self.alpha),
            )
            for first, second in _pairs(list(rows))
        ]
        clusters = len(np.unique(scored.units))
        return RankerTable(len(errors), int(np.count_nonzero(errors)), clusters, rows, comparisons)

    def _credits(self, own: Output, errors: Counts) -> list[Floats]:
        """Each session's top-one credit and average precision."""
        given = own.values, self.scored.positive, self.scored.sizes
        silent = ranking.session_maxima(own.values, self.scored.sizes) < own.thresholds
        return [
            np.where(errors > 0, credit, silent) * ~own.missing
            for credit in (
                ranking.top_one(*given, share_ties=self.rules.ties == "share"),
                ranking.session_average_precision(*given),
            )
        ]

    def _flagging(self, own: Output, errors: Counts) -> Flagging | None:
        if np.isnan(own.thresholds).any():
            return None
        flags = own.values >= np.repeat(own.thresholds, self.scored.sizes)
        flagged, found = self.scored.count(flags), self.scored.count(flags & self.scored.positive)
        clean = errors == 0
        return Flagging(
            f1=float(2 * found.sum() / (flagged.sum() + errors.sum())) if errors.any() else None,
            precision=self._share(found, flagged, "no step was flagged"),
            recall=self._share(found, errors, "no step is labelled wrong"),
            # A ranker can't look safe by giving no prediction.
            false_alarms=self._share(
                clean & ((flagged > 0) | own.missing), clean, "no session is free of errors"
            ),
        )

    def _rate(self, credit: Floats, counted: Mask) -> Rate:
        return self._share(credit * counted, counted, _NO_SESSION)

    def _share(self, parts: ArrayLike, wholes: ArrayLike, if_empty: str) -> Rate:
        sizes = np.bincount(self.scored.units, np.asarray(wholes, float))
        # A sum of fractions can pass its cluster's size in the last bit.
        sums = np.minimum(np.bincount(self.scored.units, np.asarray(parts, float)), sizes)
        return cluster_rate(sums, sizes, alpha=self.alpha, strict=self.strict, if_empty=if_empty)

    def _gain(self, first: Floats, second: Floats, counted: Mask) -> Gain | None:
        return shown_gain(first[counted], second[counted], self.scored.units[counted], self.alpha)


def table_of(
    scored: Scored, rules: ScoringRules, alpha: float, *, strict: bool = False
) -> RankerTable:
    """Compares the candidate with each control or, without one, each control with chance."""
    numbered = replace(scored, units=np.unique(scored.units, return_inverse=True)[1])
    return _Measurer(numbered, rules, alpha, strict).table()


def shown_gain(first: ArrayLike, second: ArrayLike, units: Counts, alpha: float) -> Gain | None:
    if not len(units):
        return None
    found = paired_difference(first, second, units, alpha=alpha)
    return Gain(found.value, found.low, found.high, found.cases, found.clusters, found.p_value)


def tested_gain(
    first: ArrayLike, second: ArrayLike, units: Counts, alpha: float
) -> PairedGain | None:
    """NaN stands for a missing prediction."""
    return gain_of(Observed.of(first), Observed.of(second), units, alpha) if len(units) else None


def _pairs(names: list[str]) -> list[tuple[str, str]]:
    if CANDIDATE in names:
        return [(CANDIDATE, name) for name in names if name != CANDIDATE]
    return [(name, RANDOM.name) for name in names if name != RANDOM.name]


def _mean(values: Floats) -> float | None:
    return round(float(values.mean()), 9) if len(values) else None


class _Pool:
    """Average precision over all steps together. Every ranker gets the same resamples."""

    def __init__(self, scored: Scored, alpha: float) -> None:
        units = np.unique(scored.units, return_inverse=True)[1]
        of_step = np.repeat(units, scored.sizes)
        self.alpha, self.sessions, self.clusters = alpha, len(units), int(units.max()) + 1
        self.positives = int(scored.positive.sum())
        self.effective = ranking_bootstrap.effective_clusters(scored.positive, of_step)
        self.values = {
            name: ranking.average_precision(own.values, scored.positive) or 0
            for name, own in scored.outputs.items()
        }
        self.resampled = {
            name: ranking_bootstrap.bootstrap_average_precision(
                own.values, scored.positive, of_step
            )
            for name, own in scored.outputs.items()
        }

    def rate(self, name: str) -> Rate:
        """Average precision is the mean, over wrong steps, of the precision at each."""
        value = self.values[name]
        low, high = self._interval(value, self.resampled[name], 0)
        reason = "too few clusters for a bootstrap" if low is None else None
        total = round(value * self.positives, 9)
        return Rate(total, self.positives, value, low, high, self.clusters, reason)

    def gain(self, first: str, second: str) -> Gain:
        value = self.values[first] - self.values[second]
        low, high = self._interval(value, self.resampled[first] - self.resampled[second], -1)
        return Gain(value, low, high, self.sessions, self.clusters)

    def _interval(
        self, value: float, resampled: Floats, lowest: float
    ) -> tuple[float, float] | tuple[None, None]:
        return ranking_bootstrap.bootstrap_interval(
            value, resampled, self.effective, alpha=self.alpha, lowest=lowest
        ) or (None, None)
