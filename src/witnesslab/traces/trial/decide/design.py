"""Whether a trial can succeed at all, and how large it should be, from its cases alone."""

from bisect import bisect_left
from collections.abc import Sequence

import msgspec
import numpy as np

from witnesslab.claims.protocol.terms import Analysis
from witnesslab.stats.arrays import Floats
from witnesslab.stats.paired import typical_size
from witnesslab.stats.power import ASSUMED_CORRELATION, Spread, clusters_needed
from witnesslab.traces.trial.arms.contract import FREE
from witnesslab.traces.trial.decide.criteria import Gate
from witnesslab.traces.trial.decide.outcomes import CaseSubset, Outcomes
from witnesslab.traces.trial.formats import BASELINES, CANDIDATE
from witnesslab.traces.trial.terms import TrialTerms

_MOST_CASES = 100_000
_NOISIEST = 0.5  # the variance of the difference between two tosses of a fair coin


class SizeNeeded(msgspec.Struct, frozen=True):
    """Sizes are in assignment units like those that the judged split has."""

    units: int
    least_units: int | None  # that a perfect candidate needs; None if past `_MOST_CASES`
    recommended_units: int | None  # to find the smallest effect with the registered power
    unmet: tuple[str, ...]  # what a perfect candidate would fail at this size

    @property
    def advice(self) -> str:
        least = f"{self.least_units:,}" if self.least_units else f"over {_MOST_CASES:,} cases"
        text = f"Units with a held-out case: {self.units:,}. A perfect candidate needs {least}."
        if best := self.recommended_units:
            text += f" To find the smallest effect with the registered power, plan for {best:,}."
        return text


def design_of(
    terms: TrialTerms, analysis: Analysis, cases: CaseSubset, rivals: Sequence[str]
) -> SizeNeeded:
    """The trial's own criteria are applied to the best results that there could be."""
    units = len(cases.totals())

    def unmet(size: int) -> list[str]:
        return _unmet(terms, analysis, _resized(cases, size), rivals)

    most, reach = max(units, _MOST_CASES * units // len(cases.rows)), units
    while unmet(reach) and reach < most:
        reach = min(2 * reach, most)
    if unmet(reach):
        return SizeNeeded(units, None, None, tuple(unmet(units)))
    least = 1 + bisect_left(range(1, reach + 1), True, key=lambda size: not unmet(size))
    wanted = recommended_units(analysis, cases.totals().tolist(), len(rivals))
    return SizeNeeded(units, least, wanted and max(wanted, least), tuple(unmet(units)))


def recommended_units(analysis: Analysis, sizes: Sequence[float], rivals: int) -> int | None:
    """Every rival must be beaten, so the comparisons share both alpha and the chance of a miss."""
    counts = np.asarray(sizes, float)
    typical, mean = typical_size(counts), float(counts.mean())
    together = 1 + (typical - 1) * ASSUMED_CORRELATION
    spread = Spread(_NOISIEST * together / mean, typical / mean, together / typical)
    alpha, power = analysis.alpha_per_look / rivals, 1 - (1 - analysis.power) / rivals
    return clusters_needed(spread, analysis.smallest_effect, alpha, power)


def _unmet(
    terms: TrialTerms, analysis: Analysis, cases: CaseSubset, rivals: Sequence[str]
) -> list[str]:
    """The candidate is always right and nearly free, and each rival is always wrong."""
    ones, valid = np.ones(len(cases.rows)), cases.valid.astype(float)
    tiny: dict[str, Floats] = {terms.cost.unit: ones * 1e-9}
    perfect = Outcomes({"accept": valid, "abstain": 0 * ones}, ones, tiny, FREE)
    hopeless = Outcomes({"accept": 1 - valid, "abstain": 0 * ones}, 0 * ones, tiny, FREE)
    arms = dict.fromkeys([*BASELINES, *rivals], hopeless) | {CANDIDATE: perfect}
    gate = Gate(terms, analysis, arms, cases)
    # A kind of case that is absent is no matter of size, and gives no figure.
    results = [one for one in gate.limits(CANDIDATE) if one.value is not None]
    reasons = [*gate.sample(), *(one.reason for one in [*results, gate.generalisation()[0]])]
    texts = [reason.text for reason in reasons if reason.status != "supported"]
    return texts + ["An interval on cost needs two units."] * (len(cases.totals()) < 2)


def _resized(cases: CaseSubset, size: int) -> CaseSubset:
    """The same units over and over, as far as `size` of them."""
    units = len(cases.totals())
    copies = np.arange(-(-size // units))
    numbers = (cases.units + units * copies[:, None]).ravel()
    kept = numbers < size
    return CaseSubset(np.arange(kept.sum()), np.tile(cases.valid, len(copies))[kept], numbers[kept])
