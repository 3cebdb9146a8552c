"""What must not get worse beside a claimed measure, and by how much it may."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from witnesslab.claims.protocol.terms import Analysis
from witnesslab.honesty.compare.pairing import DELIVERED, companions_of, comparable
from witnesslab.honesty.measures import Measure

Known = Mapping[str, Measure[Any, Any]]

# A margin may pass the protocol's own idea of a difference that matters only up to the first of
# these, and may never pass the second, however large the effect that it looks for.
_SMALL_MARGIN, _WIDEST_MARGIN = 0.05, 0.3


def companion_margins(analysis: Analysis, known: Known) -> dict[str, dict[str, float]]:
    """Each claimed measure's companions, with the margin that applies. Zero means undeclared."""
    compared = comparable(known)
    return {
        name: {
            other: analysis.margin_of(other)
            for other in companions_of(compared, [name])
            if other != name
        }
        for name in analysis.measures
        if name in compared
    }


def wide_margins(analysis: Analysis, companions: Iterable[str]) -> list[str]:
    """A sentence for each of these companions that could lose too much to guard anything."""
    justified = max(analysis.smallest_effect, analysis.margin or 0, _SMALL_MARGIN)
    widest = min(justified, _WIDEST_MARGIN)
    return [
        f"The companion {name} may lose {analysis.margin_of(name):g}, which guards too little."
        f" Give it a margin of at most {widest:g} in analysis.companions."
        for name in dict.fromkeys(companions)
        if analysis.margin_of(name) > widest
    ]


def companion_gaps(analysis: Analysis, known: Known, *, hidden: bool) -> Iterator[str]:
    """With `hidden`, some modules are private, so a name that is unknown here may be theirs."""
    margins = companion_margins(analysis, known)
    needed = list(dict.fromkeys(other for own in margins.values() for other in own))
    yield from wide_margins(analysis, [*needed, *analysis.companions])
    if hidden:
        return
    for name in analysis.companions:
        if name not in needed:
            yield (
                f'analysis.companions names "{name}", which is no companion of a claimed measure.'
                f" Those are: {', '.join(needed) or 'none'}."
            )


def weight_gaps(weights: Mapping[str, float], known: Known) -> Iterator[str]:
    compared = comparable(known)
    for name in filter(compared.__contains__, weights):
        for companion in sorted({*compared[name].companions} - {*weights, DELIVERED}):
            yield (
                f"{name} has a weight and its companion {companion} has none, so a shortcut could"
                " top the overall score. Give both a weight."
            )
