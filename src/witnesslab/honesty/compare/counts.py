"""The names of the sets of cases that a comparison's figures open."""

from collections.abc import Mapping
from typing import NamedTuple

from witnesslab.honesty.compare.results import CandidateResult, Comparison
from witnesslab.render.blocks import Explorer, Query
from witnesslab.render.text import label

SIDES = ("baseline", "candidate")
RESULTS = ("baseline result", "candidate result")  # facets


class PairedCases(NamedTuple):
    """What only the packets can supply. It reveals answer keys."""

    explorer: Explorer
    sizes: Mapping[tuple[str, str], int]  # the cases in each set, by candidate and set


def own(measure: str, side: str) -> str:
    return f"{label(measure)} of the {side}"


def moved(measure: str, way: str) -> str:
    return f"{label(measure)}: {way}"


def only(comparison: Comparison, candidate: CandidateResult) -> Query:
    return {"candidate": candidate.name} if len(comparison.candidates) > 1 else {}
