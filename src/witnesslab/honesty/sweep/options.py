"""What a sweep is to decide."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SweepOptions:
    measures: Sequence[str] = ()
    """Test these, with their companions and delivery. The default is all of them."""
    effect: float | None = None
    """Run in stages, and stop on better, worse or no difference of this size; 0.1 is ten points."""
    fail_if_worse: bool = False
    """Run in stages until the gate is decided, and exit 0 only if every candidate passes it."""
    margin: float | None = None
    """How much a measure may lose, for the gate, companions and equivalence; the default is the
    effect."""
    alpha: float | None = None
    """The accepted chance of any false finding; the default is 0.05."""
    power: float | None = None
    """In stages, the wanted chance of finding the effect or of passing an equal system; the
    default is 0.8."""
    companion_share: float | None = None
    """In stages, the random share of its cases that each companion rests on; the default gives it
    a little over one case for each family."""
    most_families: int | None = None  # a cap on a test in stages, which is what --families is there
