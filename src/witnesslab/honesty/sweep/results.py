"""What a sweep gives: its comparison with each system's own rates, or beforehand its cost."""

import msgspec

from witnesslab.honesty.compare.results import Comparison
from witnesslab.honesty.packet.manifest import Staging
from witnesslab.models.tally import RunSummary
from witnesslab.records.printable import Printable
from witnesslab.stats.rates import Rate


class SweptSystem(msgspec.Struct, frozen=True):
    name: str
    folder: str
    report: str  # a path from the sweep's folder; empty if it has no report of its own
    checkpoint: str
    prompt: str  # a number for each distinct system prompt; empty for none
    rates: dict[str, Rate]
    undelivered: dict[str, int]  # by measure, where there are any


class Sweep(Printable, msgspec.Struct, frozen=True):
    comparison: Comparison
    systems: list[SweptSystem]
    ordered: bool  # the user declared the systems to be checkpoints, in the order given
    runs: list[RunSummary]  # if one isn't `complete`, the same call retries its failed requests
    report: str


class Outlay(msgspec.Struct, frozen=True):
    """For all systems together, if every case takes all its turns."""

    families: int
    requests: int
    cost: float | None  # None if a price is unknown


class SweepEstimate(Printable, msgspec.Struct, frozen=True):
    """What is left to send. The expected sizes assume that systems disagree on 30% of cases."""

    systems: list[str]
    staging: Staging | None
    expected: Outlay  # in stages: if they differ by the effect or, for a gate, not at all
    expected_if_equal: Outlay
    greatest: Outlay  # every stage, and each reply at its token limit where there is one
