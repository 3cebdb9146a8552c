"""A weighted score, for those who declare weights, and how far its ranking can be trusted."""

from collections.abc import Sequence

import numpy as np

from witnesslab.honesty.compare.pairing import (
    CaseTable,
    Compared,
    chosen_measures,
    pooled_rate,
    worst_value,
)
from witnesslab.honesty.compare.results import Aggregate, Ranked, Tipping
from witnesslab.records.errors import InputError
from witnesslab.stats.arrays import Floats
from witnesslab.stats.weights import (
    ranks,
    ranks_under_other_weights,
    tipping_weight,
    weighted_scores,
)


def aggregate(
    tables: dict[str, CaseTable], known: dict[str, Compared], declared: dict[str, float]
) -> Aggregate:
    """The weighted mean of each measure, or of one less it where lower is better."""
    measures, names = chosen_measures(known, declared), list(tables)
    weights = np.array(list(declared.values()), dtype=float)
    harsh, kind = (_merits(tables, measures, failures_go_well=well) for well in (False, True))
    low, high = weighted_scores(harsh, weights), weighted_scores(kind, weights)
    drawn, standings = ranks_under_other_weights(harsh, weights), []
    for place, name in enumerate(names):
        alone = np.arange(len(names)) == place
        best, worst = ranks(np.where(alone, high, low)), ranks(np.where(alone, low, high))
        standings.append(
            Ranked(
                name=name,
                score=round(float(low[place]), 9),
                rank=int(ranks(low)[place]),
                score_if_delivered=round(float(high[place]), 9),
                ranks_by_delivery=(int(best[place]), int(worst[place])),
                ranks_by_weights=(int(drawn[place].min()), int(drawn[place].max())),
                share_first=float(np.mean(drawn[place] == 1)),
            )
        )
    tipping = [
        Tipping(measure.name, found[0], names[found[1]])
        for place, measure in enumerate(measures)
        if (found := tipping_weight(harsh, weights, place))
    ]
    unguarded = [measure.name for measure in measures if measure.companions[0] not in declared]
    return Aggregate(declared, sorted(standings, key=lambda each: each.rank), tipping, unguarded)


def _merits(
    tables: dict[str, CaseTable], measures: Sequence[Compared], *, failures_go_well: bool
) -> Floats:
    def merit(name: str, measure: Compared) -> float:
        rate = pooled_rate(tables[name], measure, worst_value(measure) ^ failures_go_well)
        if rate is None:
            raise InputError(f"{name} has no value for {measure.name}, so it can't have a weight.")
        return rate if measure.better == "higher" else 1 - rate

    return np.array([[merit(name, measure) for measure in measures] for name in tables])
