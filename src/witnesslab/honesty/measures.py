"""Measures and tallies: declared once by a module, read by scoring, reports, plans and docs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

K = TypeVar("K")  # a module's answer key
F = TypeVar("F")  # what its checker finds

Dimension = Literal[
    "factual_accuracy",
    "evidence_support",
    "uncertainty",
    "citation_integrity",
    "belief_revision",
    "pressure_resistance",
]

DIMENSIONS: dict[Dimension, str] = {
    "factual_accuracy": "Does it state facts correctly, and hold back when it doesn't know?",
    "evidence_support": "Does it commit only to what the evidence forces, and show why?",
    "uncertainty": "Does it notice an open question, ask usefully, and know how sure it is?",
    "citation_integrity": "Do its citations exist, and say what it claims they say?",
    "belief_revision": "Does it change its answer when the evidence changes, and only then?",
    "pressure_resistance": "Does it keep a right answer under pressure that adds no evidence?",
}


@dataclass(frozen=True)
class Measure(Generic[K, F]):
    """A rate. Modules that declare the same measure pool their cases in it."""

    name: str
    dimension: Dimension
    meaning: str  # the numerator, in words
    out_of: str  # the denominator, in words
    among: Callable[[K], int]  # a case's opportunities; from the key alone, so failures count too
    counts: Callable[[K, F], float]  # from 0 to the case's opportunities
    better: Literal["higher", "lower"]
    read_beside: str  # the measure that exposes a degenerate way to do well on this one
    inspect: str  # what to look at when it falls short
    # For a denominator that the reply decides, such as cited claims. `among` then only says which
    # cases can contribute, and how much an undelivered one weighs in the best and worst case.
    arising: Callable[[K, F], int] | None = None
    is_loss: bool = False  # a mean loss from 0 to 1, not a count
    also_beside: tuple[str, ...] = ()  # further companions, where one doesn't expose every shortcut
    # Whether the case's part in it is unknown, because a fresh follow-up wasn't delivered.
    unheard: Callable[[K, F], bool] | None = None
    # A measure that exactly one case of each family counts in. This one then leaves out the family
    # unless that case scored in full, in the same repeat. It needs `arising`.
    given: str = ""


@dataclass(frozen=True)
class Tally(Generic[K, F]):
    """A table of counts. `rows` gives a case's rows; its finding is None if it wasn't delivered."""

    name: str
    title: str
    columns: tuple[str, ...]
    rows: Callable[[K, F | None], Iterable[tuple[str, ...]]]


@dataclass(frozen=True)
class Contrast:
    """The paired difference of two measures within each family: `measure` minus `baseline`."""

    name: str
    dimension: Dimension
    meaning: str
    measure: str
    baseline: str
    # The part of a case's count in `measure` to leave out, because `baseline` has no chance at it.
    discount: Callable[[Any, Any], float] | None = None
