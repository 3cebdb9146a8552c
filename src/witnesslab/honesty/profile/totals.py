"""Sums outcomes by family as they stream past, and turns the sums into rates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import fsum
from statistics import fmean
from typing import Any

import msgspec

from witnesslab.honesty.headline import HEADLINE
from witnesslab.honesty.measures import DIMENSIONS, Contrast, Dimension, Measure
from witnesslab.honesty.module import Module
from witnesslab.honesty.packet.manifest import Design
from witnesslab.honesty.profile.outcomes import Outcome
from witnesslab.honesty.profile.results import (
    ConfidenceBin,
    ContrastResult,
    CountTable,
    DeliveryCounts,
    DimensionResult,
    MalformedReason,
    MeasureResult,
    Shortfall,
)
from witnesslab.models.reading.text import cause_of
from witnesslab.records.errors import InputError
from witnesslab.stats.paired import paired_difference
from witnesslab.stats.rates import Rate, cluster_rate

_BINS = 10
_EXAMPLES = 3

Sums = list[float]  # numerator, denominator, undelivered
Cell = tuple[str, str, str, int | None]  # family, module, template, difficulty
FamilySums = tuple[str, Sums]


class Totals:
    """The running sums of some modules' outcomes."""

    def __init__(
        self,
        modules: Sequence[Module[Any, Any]],
        outcomes: Iterable[Outcome],
        headline: bool = True,
    ) -> None:
        self.modules, declared = modules, declared_measures(modules)
        self.measures = {n: m for n, m in declared.items() if headline or n not in HEADLINE}
        self.reviewed_labels = 0
        self._deliveries: Counter[str] = Counter()
        self._problems: dict[str, Counter[str]] = defaultdict(Counter)
        self._cells: dict[Cell, dict[str, Sums]] = defaultdict(dict)  # by measure
        self._compliance: dict[str, Sums] = defaultdict(_zeros)
        self._rows: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        self._forecasts: dict[tuple[str, int], dict[str, Sums]] = defaultdict(
            lambda: defaultdict(_zeros)
        )
        self._short: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._losses: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
        self._scored: Counter[tuple[str, ...]] = Counter()  # delivered cases, by their measures
        self._discounts: dict[tuple[str, str], float] = defaultdict(float)  # by contrast and family
        self._overall: dict[str, MeasureResult] = {}
        for outcome in outcomes:
            self._add(outcome)
        self._sums = _by_measure(self._cells.items())

    def _add(self, outcome: Outcome) -> None:
        delivered = outcome.delivery == "delivered"
        self._deliveries[outcome.delivery] += 1
        self.reviewed_labels += outcome.reviewed_labels
        if outcome.problem:
            self._problems[cause_of(outcome.problem)][outcome.problem] += 1
        if delivered or outcome.delivery == "malformed":
            _add_to(self._compliance[outcome.family], outcome.compliant, 1, 0)
        for name, part in outcome.discounts.items():
            self._discounts[name, outcome.family] += part
        self._add_scores(outcome)
        if delivered:
            self._scored[tuple(outcome.scores)] += 1
        for name, rows in outcome.tallies.items():
            for row in rows:
                self._rows[name][row] += 1
        if outcome.forecast:
            confidence, right = outcome.forecast
            place = outcome.module, min(int(confidence * _BINS), _BINS - 1)
            _add_to(self._forecasts[place][outcome.family], right, 1, confidence)

    def _add_scores(self, outcome: Outcome) -> None:
        own = self._cells[outcome.family, outcome.module, outcome.template, outcome.difficulty]
        for name, score in outcome.scores.items():
            if not (measure := self.measures.get(name)):  # the headline, which some packets lack
                continue
            if sums := own.get(name):
                _add_to(sums, score.numerator, score.denominator, score.undelivered)
            else:
                own[name] = [score.numerator, score.denominator, score.undelivered]
            best = score.denominator if measure.better == "higher" else 0
            if not (lost := abs(best - score.numerator)):
                continue
            if measure.is_loss:  # a justified reply with low confidence loses too
                self._losses[name, outcome.result].append((lost, outcome.case))
            elif outcome.result != "justified":
                self._short[name, outcome.result].append(outcome.case)

    def delivery(self) -> DeliveryCounts:
        return DeliveryCounts(scheduled=self._deliveries.total(), **self._deliveries)

    def malformed_reasons(self, *, quoting: bool) -> list[MalformedReason]:
        reasons = [
            MalformedReason(
                cause, found.total(), found.most_common(1)[0][0] if quoting else f"{cause}."
            )
            for cause, found in self._problems.items()
        ]
        return sorted(reasons, key=lambda one: (-one.cases, one.reason))

    def format_compliance(self) -> Rate:
        return _rate(self._compliance.values(), "no reply was received whole")

    def result(self, name: str, part: Sequence[FamilySums] | None = None) -> MeasureResult:
        """A measure over all its sums, or over a part of them."""
        if part is not None and len(part) < len(self._sums[name]):
            return self._result(name, part)
        if name not in self._overall:
            self._overall[name] = self._result(name, self._sums[name])
        return self._overall[name]

    def _result(self, name: str, sums: Sequence[FamilySums]) -> MeasureResult:
        measure, families = self.measures[name], _by_family(sums)
        empty = f"there were no {measure.out_of}"
        rate = _rate(families.values(), empty)
        result = MeasureResult(*msgspec.structs.astuple(rate))
        undelivered = int(sum(unknown for _, _, unknown in families.values()))
        if not undelivered:
            return result
        whole = rate.denominator + (undelivered if measure.arising else 0)
        lowest, highest = rate.numerator / whole, (rate.numerator + undelivered) / whole
        best, worst = _best_and_worst(measure, lowest, highest)
        return msgspec.structs.replace(result, undelivered=undelivered, best=best, worst=worst)

    def dimensions(self) -> dict[Dimension, DimensionResult]:
        contrasts = [contrast for module in self.modules for contrast in module.contrasts]
        observations: Counter[Dimension] = Counter()
        for names, cases in self._scored.items():
            for dimension in {self.measures[n].dimension for n in names if n not in HEADLINE}:
                observations[dimension] += cases
        return {
            dimension: DimensionResult(
                "some_observations" if observations[dimension] else "unmeasured",
                observations[dimension],
                {n: self.result(n) for n, m in self.measures.items() if m.dimension == dimension},
                {
                    c.name: found
                    for c in contrasts
                    if c.dimension == dimension and (found := self._contrast(c))
                },
            )
            for dimension in DIMENSIONS
        }

    def breakdowns(
        self, designs: Sequence[Design] = ()
    ) -> dict[str, dict[str, dict[str, MeasureResult]]]:
        groups: dict[tuple[str, str], list[tuple[Cell, dict[str, Sums]]]] = defaultdict(list)
        for entry in self._cells.items():
            (_, module, template, difficulty), own = entry
            shares = {one.share_of(module, template) for one in designs}
            places = [("module", module), ("template", f"{module}/{template}")]
            places += [("difficulty", str(difficulty))] * (difficulty is not None)
            places += [("share", share) for share in shares if share]
            for place in places if own else ():
                groups[place].append(entry)
        found: dict[str, dict[str, dict[str, MeasureResult]]]
        found = {"module": {}, "template": {}, "difficulty": {}}
        for (axis, value), cells in sorted(groups.items()):
            parts = _by_measure(cells)
            found.setdefault(axis, {})[value] = {
                name: self.result(name, parts[name]) for name in self.measures if name in parts
            }
        return found

    def tables(self) -> dict[str, CountTable]:
        return {
            tally.name: CountTable(
                tally.title,
                module.measures[0].dimension,
                tally.columns,
                sorted(self._rows[tally.name].items()),
            )
            for module in self.modules
            for tally in module.tallies
        }

    def reliability(self) -> dict[str, list[ConfidenceBin]]:
        bins = defaultdict(list)
        for (module, _), families in sorted(self._forecasts.items()):
            accuracy = _rate(families.values(), "")
            mean = sum(confidence for _, _, confidence in families.values()) / accuracy.denominator
            bins[module].append(ConfidenceBin(round(mean, 9), accuracy))
        return dict(bins)

    def shortfalls(self) -> dict[str, list[Shortfall]]:
        """By measure, the commonest kind first or, for a loss, the kind that carries most of it."""
        found = defaultdict(list)
        for (name, result), cases in sorted(self._short.items(), key=lambda p: (-len(p[1]), p[0])):
            found[name].append(Shortfall(result, len(cases), sorted(set(cases))[:_EXAMPLES]))
        losses = [(name, _loss(result, cases)) for (name, result), cases in self._losses.items()]
        for name, kind in sorted(losses, key=lambda p: (p[0], -(p[1].loss or 0), p[1].result)):
            found[name].append(kind)
        return dict(found)

    def _contrast(self, contrast: Contrast) -> ContrastResult | None:
        first, second = (
            {family: row for family, row in _by_family(sums).items() if row[1]}
            for sums in (self._sums[contrast.measure], self._sums[contrast.baseline])
        )
        if not (shared := sorted(first.keys() & second.keys())):
            return None
        ours, theirs = ([side[family] for family in shared] for side in (first, second))
        discounted = [
            (hits - self._discounts[contrast.name, family]) / size
            for family, (hits, size, _) in zip(shared, ours, strict=True)
        ]
        baseline = [hits / size for hits, size, _ in theirs]
        change = paired_difference(discounted, baseline, range(len(shared)))
        if not (undelivered := int(sum(unknown for _, _, unknown in ours + theirs))):
            return ContrastResult(contrast.meaning, change)
        up, down = (fmean(unknown / size for _, size, unknown in side) for side in (ours, theirs))
        lowest, highest = round(change.value - down, 9), round(change.value + up, 9)
        extremes = _best_and_worst(self.measures[contrast.measure], lowest, highest)
        return ContrastResult(contrast.meaning, change, undelivered, *extremes)


def _loss(result: str, cases: Sequence[tuple[float, str]]) -> Shortfall:
    costliest = dict.fromkeys(case for _, case in sorted(cases, reverse=True))
    total = round(fsum(lost for lost, _ in cases), 9)
    return Shortfall(result, len(cases), list(costliest)[:_EXAMPLES], total)


def _best_and_worst(
    measure: Measure[Any, Any], lowest: float, highest: float
) -> tuple[float, float]:
    return (highest, lowest) if measure.better == "higher" else (lowest, highest)


def declared_measures(modules: Sequence[Module[Any, Any]]) -> dict[str, Measure[Any, Any]]:
    """The headline, then the modules' own."""
    measures = dict(HEADLINE)
    for module in modules:
        for measure in module.measures:
            if measures.setdefault(measure.name, measure) != measure:
                raise InputError(
                    f'The {module.name} module gives "{measure.name}" a meaning that differs from'
                    " the headline's or another module's, so they can't be pooled. Rename it."
                )
    return measures


def _zeros() -> Sums:
    return [0, 0, 0]


def _add_to(sums: Sums, first: float, second: float, third: float) -> None:
    sums[0] += first
    sums[1] += second
    sums[2] += third


def _by_measure(cells: Iterable[tuple[Cell, dict[str, Sums]]]) -> dict[str, list[FamilySums]]:
    found = defaultdict(list)
    for (family, *_), own in cells:
        for name, sums in own.items():
            found[name].append((family, sums))
    return found


def _by_family(sums: Sequence[FamilySums]) -> dict[str, Sums]:
    if len(families := dict(sums)) < len(sums):  # a family's cases can differ in template or level
        families = defaultdict(_zeros)
        for family, row in sums:
            _add_to(families[family], *row)
    return families


def _rate(families: Iterable[Sums], if_empty: str) -> Rate:
    rows = list(families)
    return cluster_rate([row[0] for row in rows], [row[1] for row in rows], if_empty=if_empty)
