"""`power`"""

from pathlib import Path

from witnesslab.cli.output import JsonFlag
from witnesslab.cli.results import OutputFiles, hand_over
from witnesslab.honesty.compare import jobs


def power(
    *pilots: Path,
    effect: float,
    alpha: float = 0.05,
    power: float = 0.8,
    measures: tuple[str, ...] = (),
    margin: float | None = None,
    comparisons: int | None = None,
    output: OutputFiles = (),
    json: JsonFlag = False,
) -> None:
    """Find how many families a comparison needs, and what they will cost.

    Parameters
    ----------
    pilots
        One packet or, for a closer estimate, two with the same cases.
    effect
        The smallest difference that matters; 0.05 is five points.
    alpha
        The accepted chance of any false finding.
    power
        The wanted chance of finding that difference.
    measures
        Those that will be tested. The default is all of them, as in `compare`.
    margin
        The least that a companion or delivery may lose. The default is the effect.
    comparisons
        Measures times candidates. The default is for one candidate.
    """
    analysis = jobs.power(
        *pilots,
        effect=effect,
        alpha=alpha,
        power=power,
        comparisons=comparisons,
        measures=measures,
        margin=margin,
    )
    hand_over(analysis, output, json)
