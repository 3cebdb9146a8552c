"""From scores and labels to a table of measures, clustered by assignment unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from witnesslab.claims.estimate import Observed, PairedGain, gain_of
from witnesslab.stats import ranking, ranking_bootstrap
from witnesslab.stats.arrays import Floats
from witnesslab.stats.paired import paired_difference
from witnesslab.stats.ranking import Counts, Mask
from witnesslab.stats.rates import Rate, cluster_rate
from witnesslab.traces.ranking.batch import step_rows
from witnesslab.traces.ranking.controls import RANDOM
from witnesslab.traces.ranking.entrants import CANDIDATE, Entrant
from witnesslab.traces.ranking.results import Flagging, Gain, RankerPair, RankerRow, RankerTable
from witnesslab.traces.ranking.rules import ScoringRules

_NO_SESSION = "no session counts for this measure"


class Output(NamedTuple):
    """One ranker's scores, end to end, with each session's threshold (NaN if it has none)."""

    online: bool
    values: Floats
    missing: Mask
    thresholds: Floats

    @property
    def limits(self) -> Floats:
        """Without a calibrated threshold, every step that has a score is flagged."""
        return np.where(np.isfinite(self.thresholds), self.thresholds, np.finfo(float).min)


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


class _Earned(NamedTuple):
    """One ranker's credit in each session, with how many steps it flagged, and flagged rightly."""

    top_one: Floats
    average_precision: Floats
    flagged: NDArray[np.int32]
    found: NDArray[np.int32]
    missing: Mask


@dataclass(frozen=True)
class Measurer:
    """Some of the scored sessions. Steps are read once, and any subset is measured from that."""

    scored: Scored
    rules: ScoringRules
    alpha: float
    strict: bool
    chosen: Counts
    errors: Counts
    earned: dict[str, _Earned]
    _rows: dict[str, RankerRow] = field(default_factory=dict)

    @classmethod
    def of(
        cls, scored: Scored, rules: ScoringRules, alpha: float, *, strict: bool = False
    ) -> "Measurer":
        errors = scored.count(scored.positive)
        earned = {name: _earned(scored, own, errors, rules) for name, own in scored.outputs.items()}
        return cls(scored, rules, alpha, strict, np.arange(len(errors)), errors, earned)

    def take(self, rows: Counts) -> "Measurer":
        if len(rows) == len(self.chosen):
            return self
        earned = {name: _Earned._make(of[rows] for of in own) for name, own in self.earned.items()}
        terms = self.scored, self.rules, self.alpha, self.strict
        return Measurer(*terms, self.chosen[rows], self.errors[rows], earned)

    def table(self, pairs: Iterable[tuple[str, str]], names: Iterable[str] = ()) -> RankerTable:
        """Of the rankers in `names`, or else of all."""
        return RankerTable(
            len(self.errors),
            int(np.count_nonzero(self.errors)),
            int(self._units.max()) + 1,
            {name: self._row(name) for name in names or self.earned},
            [self._pair(*pair) for pair in pairs],
        )

    def tested(self, first: str, second: str) -> PairedGain | None:
        """The gain on the primary measure, with missing predictions unknown."""
        counted = self.counted[primary := self.rules.primary]
        ours, theirs = (
            np.where(own.missing, np.nan, getattr(own, primary))[counted]
            for own in (self.earned[first], self.earned[second])
        )
        return tested_gain(ours, theirs, self._units[counted], self.alpha)

    @cached_property
    def _units(self) -> Counts:
        return np.unique(self.scored.units[self.chosen], return_inverse=True)[1]

    @cached_property
    def counted(self) -> dict[str, Mask]:
        counted = (self.errors > 0) | (self.rules.no_positive == "credit_silence")
        eligible = (self.errors <= 1) | (self.rules.top_one_eligibility == "any_error")
        return {"top_one": counted & eligible, "average_precision": counted}

    @cached_property
    def _pool(self) -> "_Pool | None":
        if self.rules.aggregation != "pooled" or not self.errors.any():
            return None
        return _Pool(self.scored.take(self.chosen[self.counted["average_precision"]]), self.alpha)

    def _row(self, name: str) -> RankerRow:
        if name not in self._rows:
            own, pool = self.earned[name], self._pool
            self._rows[name] = RankerRow(
                online=self.scored.outputs[name].online,
                top_one=self._rate(own, "top_one"),
                average_precision=pool.rate(name) if pool else self._rate(own, "average_precision"),
                missing=int(own.missing.sum()),
                top_one_best_case=self._best(own, "top_one"),
                average_precision_best_case=None if pool else self._best(own, "average_precision"),
                flagging=self._flagging(own),
            )
        return self._rows[name]

    def _pair(self, *names: str) -> RankerPair:
        def gain(measure: str) -> Gain | None:
            counted = self.counted[measure]
            ours, theirs = (getattr(self.earned[name], measure)[counted] for name in names)
            return shown_gain(ours, theirs, self._units[counted], self.alpha)

        first, second = names
        precision = self._pool.gain(first, second) if self._pool else gain("average_precision")
        return RankerPair(first, second, gain("top_one"), precision, self.tested(first, second))

    def _flagging(self, own: _Earned) -> Flagging:
        errors, flagged, found = self.errors, own.flagged, own.found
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

    def _rate(self, own: _Earned, measure: str) -> Rate:
        counted = self.counted[measure]
        return self._share(getattr(own, measure) * counted, counted, _NO_SESSION)

    def _best(self, own: _Earned, measure: str) -> float | None:
        credit = (getattr(own, measure) + own.missing)[self.counted[measure]]
        return round(float(credit.mean()), 9) if len(credit) else None

    def _share(self, parts: ArrayLike, wholes: ArrayLike, if_empty: str) -> Rate:
        sizes = np.bincount(self._units, np.asarray(wholes, float))
        # A sum of fractions can pass its cluster's size in the last bit.
        sums = np.minimum(np.bincount(self._units, np.asarray(parts, float)), sizes)
        return cluster_rate(sums, sizes, alpha=self.alpha, strict=self.strict, if_empty=if_empty)


def _earned(scored: Scored, own: Output, errors: Counts, rules: ScoringRules) -> _Earned:
    flags = own.values >= np.repeat(own.limits, scored.sizes)
    flagged, found = (scored.count(of).astype(np.int32) for of in (flags, flags & scored.positive))
    # One threshold decides for clean and wrong sessions alike, or silence would cost nothing.
    heard = (flagged > 0) | (rules.no_positive == "exclude")
    given = own.values, scored.positive, scored.sizes
    top, precision = (
        np.where(errors > 0, credit * heard, flagged == 0) * ~own.missing
        for credit in (
            ranking.top_one(*given, share_ties=rules.ties == "share"),
            ranking.session_average_precision(*given),
        )
    )
    return _Earned(top, precision, flagged, found, own.missing)


def table_of(scored: Scored, rules: ScoringRules, alpha: float) -> RankerTable:
    """Of a sole candidate, or of the controls alone."""
    entrants = [Entrant()] * (CANDIDATE in scored.outputs)
    return Measurer.of(scored, rules, alpha).table(pairs_of(entrants, list(scored.outputs)))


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


def pairs_of(entrants: Sequence[Entrant], keys: Sequence[str]) -> list[tuple[str, str]]:
    """Each candidate with each of its controls or, without one, each control with chance."""
    if entrants:
        return [(each.key, control) for each in entrants for control in each.controls(keys)]
    return [(key, RANDOM.name) for key in keys if key != RANDOM.name]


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
