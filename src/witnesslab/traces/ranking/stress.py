"""How the rankers fare on the variants of held-out sessions."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from witnesslab.stats.arrays import Floats
from witnesslab.stats.ranking import Mask
from witnesslab.traces.ranking.batch import step_flags
from witnesslab.traces.ranking.entrants import Entrant
from witnesslab.traces.ranking.measures import (
    Measurer,
    Output,
    Scored,
    pairs_of,
    shown_gain,
    tested_gain,
)
from witnesslab.traces.ranking.ranker import ErrorSteps
from witnesslab.traces.ranking.results import Stress
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.variants import VariantShape

_UNSOUND = "near miss at or after a labelled error"


class StressTests:
    """Each variant takes the assignment unit of its source in `scored`."""

    def __init__(
        self,
        scored: Scored,
        errors: ErrorSteps,
        variants: Sequence[VariantShape],
        outputs: dict[str, Output],
        rules: ScoringRules,
        alpha: float,
    ) -> None:
        self.errors, self.variants, self.alpha = errors, variants, alpha
        self.sources = scored.take(np.array([each.source for each in variants], dtype=np.int64))
        self.answered = {key for key, own in scored.outputs.items() if not own.missing.all()}
        self.labels = [each.errors(errors[each.source]) for each in variants]
        self.kinds = np.array([each.kind for each in variants], dtype=str)
        sizes = np.array([each.size for each in variants], dtype=np.int64)
        counted = (
            own or () if each.kind != "prefix" else ()
            for own, each in zip(self.labels, variants, strict=True)
        )
        self.changed = Scored(sizes, step_flags(sizes, counted), self.sources.units, outputs)
        self.measurers = {
            kind: Measurer.of(self.changed.take(chosen), rules, alpha)
            for kind in ("moved", "lengthened")
            if len(chosen := np.flatnonzero(self.kinds == kind))
        }

    def prefix_outcomes(self, key: str) -> dict[int, str]:
        """By the place of each session that was cut short: what became of this ranker's scores."""
        cut = (self.kinds == "prefix") & self.changed.outputs[key].online
        whole, early = (_pieces(of, key, cut) for of in (self.sources, self.changed))
        places = (each.source for each in compress(self.variants, cut))
        return dict(zip(places, map(_prefix_outcome, whole, early), strict=True))

    def of(self, entrant: Entrant) -> Stress:
        keys, own = list(self.changed.outputs), self.changed.outputs[entrant.key]
        pairs, shown = pairs_of([entrant], keys), [entrant.key, *entrant.controls(keys)]
        prefixes, compared = self.prefix_outcomes(entrant.key), self.kinds == "near_miss"
        before, after = (_pieces(of, entrant.key, compared) for of in (self.sources, self.changed))
        tally, units = Counter(prefixes.values()), []
        when_wrong, when_right = [], []
        for at, old, new in zip(np.flatnonzero(compared).tolist(), before, after, strict=True):
            if (labels := self.labels[at]) is None:
                tally[_UNSOUND] += 1
            else:
                tally["unanswered"] += old is None or new is None
                of_source = self.errors[self.variants[at].source]
                wrong, right = _ranks(old, new, set(of_source), set(labels))
                when_wrong.append(wrong)
                when_right.append(right)
                units.append(self.changed.units[at])
        ranks = np.array([when_wrong, when_right])
        known = np.where(np.isnan(ranks).any(axis=0), 0, ranks)
        return Stress(
            variants={kind: each.table(pairs, shown) for kind, each in self.measurers.items()},
            near_miss=shown_gain(known[0], known[1], np.array(units), self.alpha),
            near_miss_tested=tested_gain(when_wrong, when_right, np.array(units), self.alpha),
            near_misses_missing=tally["unanswered"],
            exclusions={_UNSOUND: tally[_UNSOUND]} if tally[_UNSOUND] else {},
            prefixes=len(prefixes),
            prefixes_changed=tally["changed"],
            prefixes_missing=tally["missing"],
            held_out_only=bool(own.missing.all()) and entrant.key in self.answered,
        )


def _pieces(scored: Scored, key: str, wanted: Mask) -> list[Floats | None]:
    own, ends = scored.outputs[key], np.cumsum(scored.sizes)
    spans = zip((ends - scored.sizes).tolist(), ends.tolist(), own.missing.tolist(), strict=True)
    return [None if lost else own.values[at:end] for at, end, lost in compress(spans, wanted)]


def _prefix_outcome(whole: Floats | None, early: Floats | None) -> str:
    if whole is None:
        return "not comparable"
    if early is None:
        return "missing"
    return "kept" if np.allclose(early, whole[: len(early)], rtol=1e-4, atol=1e-6) else "changed"


def _ranks(
    old: Floats | None, new: Floats | None, old_errors: set[int], new_errors: set[int]
) -> tuple[float, float]:
    """The mean reciprocal rank of the steps whose label differs: where wrong, and where right."""
    ranks = [
        [
            _reciprocal_rank(scores, step)
            for scores in ((new, old) if step in new_errors else (old, new))
        ]
        for step in sorted(old_errors ^ new_errors)
    ]
    wrong, right = (sum(side) / len(ranks) for side in zip(*ranks, strict=True))
    return wrong, right


def _reciprocal_rank(scores: Floats | None, step: int) -> float:
    if scores is None:
        return np.nan
    return float((scores[step] > -np.inf) / np.count_nonzero(scores >= scores[step]))
