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
    sizes: Mapping[tuple[str, str], float]  # what each set counts, by candidate and set


def own(measure: str, side: str) -> str:
    return f"{label(measure)} of the {side}"


def undelivered(name: str) -> str:
    return f"{name} (undelivered)"


def moved(measure: str, way: str) -> str:
    return f"{label(measure)}: {way}"


def sides(comparison: Comparison) -> list[tuple[str, str, CandidateResult]]:
    """Each system's name and side, and the candidate under which its cases are listed.

    The baseline's own cases are those of the candidate that went furthest.
    """
    furthest = max(comparison.candidates, key=lambda one: one.stop.stage if one.stop else 0)
    others = [(one.name, "candidate", one) for one in comparison.candidates]
    return [(comparison.systems[0].name, "baseline", furthest), *others]


def only(comparison: Comparison, candidate: CandidateResult) -> Query:
    return {"candidate": candidate.name} if len(comparison.candidates) > 1 else {}
