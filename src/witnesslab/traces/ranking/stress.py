"""How the rankers fare on the variants of held-out sessions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from witnesslab.stats.arrays import Floats
from witnesslab.traces.ranking.batch import step_flags
from witnesslab.traces.ranking.controls import CANDIDATE
from witnesslab.traces.ranking.measures import Output, Scored, shown_gain, table_of, tested_gain
from witnesslab.traces.ranking.ranker import ErrorSteps
from witnesslab.traces.ranking.results import Stress
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.variants import VariantShape

_UNSOUND = "near miss at or after a labelled error"


def stress_of(
    scored: Scored,
    errors: ErrorSteps,
    variants: Sequence[VariantShape],
    outputs: dict[str, Output],
    rules: ScoringRules,
    alpha: float,
) -> Stress:
    """Each variant takes the assignment unit of its source in `scored`."""
    sources = np.array([variant.source for variant in variants], dtype=np.int64)
    pairs = list(zip(variants, sources, strict=True))
    labels = [variant.errors(errors[source]) for variant, source in pairs]
    kinds = np.array([variant.kind for variant in variants], dtype=str)
    sizes = np.array([variant.size for variant in variants], dtype=np.int64)
    counted = (
        own or () if kind != "prefix" else () for own, kind in zip(labels, kinds, strict=True)
    )
    changed = Scored(sizes, step_flags(sizes, counted), scored.units[sources], outputs)
    tables = {
        kind: table_of(changed.take(chosen), rules, alpha)
        for kind in ("moved", "lengthened")
        if len(chosen := np.flatnonzero(kinds == kind))
    }
    before, after = _candidate_scores(scored), _candidate_scores(changed)
    tally, units = Counter[str](), []
    when_wrong, when_right = [], []
    for (variant, source), own, new in zip(pairs, labels, after, strict=True):
        old = before[source]
        if variant.kind == "prefix":
            tally[_prefix_outcome(old, new)] += 1
        elif own is None:
            tally[_UNSOUND] += 1
        elif variant.kind == "near_miss":
            tally["unanswered"] += old is None or new is None
            wrong, right = _ranks(old, new, set(errors[source]), set(own))
            when_wrong.append(wrong)
            when_right.append(right)
            units.append(scored.units[source])
    ranks = np.array([when_wrong, when_right])
    shown = np.where(np.isnan(ranks).any(axis=0), 0, ranks)
    return Stress(
        variants=tables,
        near_miss=shown_gain(shown[0], shown[1], np.array(units), alpha),
        near_miss_tested=tested_gain(when_wrong, when_right, np.array(units), alpha),
        near_misses_missing=tally["unanswered"],
        exclusions={_UNSOUND: tally[_UNSOUND]} if tally[_UNSOUND] else {},
        prefixes=int(np.count_nonzero(kinds == "prefix")),
        prefixes_changed=tally["changed"],
        prefixes_missing=tally["missing"],
    )


def _candidate_scores(scored: Scored) -> list[Floats | None]:
    own = scored.outputs[CANDIDATE]
    pieces = np.split(own.values, np.cumsum(scored.sizes))[:-1]
    return [None if missing else piece for piece, missing in zip(pieces, own.missing, strict=True)]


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
    wrong, right = np.mean(ranks, axis=0)
    return wrong, right


def _reciprocal_rank(scores: Floats | None, step: int) -> float:
    if scores is None:
        return np.nan
    return float((scores[step] > -np.inf) / np.count_nonzero(scores >= scores[step]))
