"""The release gate: a candidate passes only where it is shown to be no worse than the margin."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from witnesslab.claims.criteria import no_worse_than
from witnesslab.claims.estimate import PairedGain
from witnesslab.claims.sizing import size_to_pass
from witnesslab.claims.standing import Standing
from witnesslab.claims.verdict import Reason, Verdict, verdict_from
from witnesslab.honesty.compare.results import ComparisonOptions


class Evidence(NamedTuple):
    """What a candidate's cases show on one measure."""

    gain: PairedGain | None  # None where no case counts for both systems
    given_up: bool  # it should be high, and the candidate may have under half the baseline's rate


def gate_of(
    evidence: Mapping[str, Evidence],
    tested: Sequence[str],
    options: ComparisonOptions,
    standing: Standing,
    families: int,
) -> tuple[Verdict | None, int | None]:
    """The verdict on all these measures and, if undecided, the families that would settle it."""
    if options.margin is None:
        return None, None
    margins = {name: options.companions.get(name, options.margin) for name in evidence}
    margins |= {name: min(margins[name], options.margin) for name in tested}
    reasons = (loss_reason(name, found, margins[name]) for name, found in evidence.items())
    verdict = verdict_from(reasons, standing)
    sized = [(found.gain, margins[name]) for name, found in evidence.items() if found.gain]
    if verdict.verdict != "inconclusive" or standing.departs or len(sized) < len(evidence):
        return verdict, None
    return verdict, size_to_pass(sized, families)


def loss_reason(name: str, evidence: Evidence, margin: float) -> Reason:
    """Whether the measure loses less than its margin."""
    if (gain := evidence.gain) is None:
        return Reason(name, "inconclusive", f"No case counts towards {name} for both systems.")
    status, limit = no_worse_than(gain, margin), f"{100 * margin:g} points"
    if status == "not_supported":
        text = f"{name} is worse by at least {-100 * gain.best.high:.1f} points"
        return Reason(name, status, f"{text}, and the margin is {limit}.")
    if status == "supported" and evidence.given_up:
        # Against a weak baseline, hardly ever trying would stay inside the margin.
        is_sure = gain.best.high < 0 and not gain.rests_on_delivery
        text = f"{name} {'fell' if is_sure else 'may have fallen'} by more than half"
        status = "not_supported" if is_sure else "inconclusive"
        return Reason(name, status, f"{text}, which no margin allows.")
    text = f"{name} is shown to lose less than {limit}."
    if status == "inconclusive" and gain.worst.low <= -margin:
        text = f"{name} may be worse by up to {-100 * gain.worst.low:.1f} points"
        text += ", with failed deliveries counted against it" * gain.rests_on_delivery
        text += f". The margin is {limit}."
    elif status == "inconclusive":
        text = f"{name} rests on too few families ({gain.worst.clusters:,}) to rule out a loss"
        text += f" of {limit}."
    return Reason(name, status, text)
