"""Several candidates in order, with the places that the evidence leaves open to each."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from witnesslab.claims.criteria import better_than
from witnesslab.claims.verdict import Verdict
from witnesslab.traces.ranking.entrants import Entrant
from witnesslab.traces.ranking.measures import Measurer
from witnesslab.traces.ranking.results import Placing, RankerTable, Stress
from witnesslab.traces.ranking.verdict import strongest_control


class Judged(NamedTuple):
    entrant: Entrant
    stress: Stress
    verdict: Verdict


def leaderboard(judged: Sequence[Judged], held_out: Measurer, table: RankerTable) -> list[Placing]:
    """Every pair is tested, and Holm's procedure covers all the pairs together."""
    primary, names = (
        held_out.rules.primary,
        {each.entrant.key: each.entrant.name for each in judged},
    )
    gains = {pair: gain for pair in combinations(names, 2) if (gain := held_out.tested(*pair))}
    wins = [
        pair[::-1] if test.worse else pair
        for pair, test in zip(gains, better_than(list(gains.values())), strict=True)
        if test.worse or test.status == "supported"
    ]
    values = {key: getattr(table.rankers[key], primary).value or 0 for key in names}
    placings = []
    for entrant, stress, verdict in judged:
        beaten = [names[loser] for winner, loser in wins if winner == entrant.key]
        row = table.rankers[entrant.key]
        placings.append(
            Placing(
                candidate=entrant.name,
                ranker=entrant.key,
                place=1 + sum(value > values[entrant.key] for value in values.values()),
                best_place=1 + sum(loser == entrant.key for _, loser in wins),
                worst_place=len(names) - len(beaten),
                ahead_of=beaten,
                top_one=row.top_one,
                false_alarms=row.false_alarms,
                verdict=verdict,
                strongest_control=strongest_control(table, primary, entrant),
                matched_control=entrant.matched,
                stress=stress,
            )
        )
    return sorted(placings, key=lambda placing: placing.place)
