"""What a trial's decision opens with, and the words that its page uses."""

from witnesslab.claims.verdict import Verdict
from witnesslab.render.blocks import Span, Style, Summary, Text
from witnesslab.render.text import points, points_between
from witnesslab.traces.trial.decide.decision import TrialDecision

WRONG = "The candidate was wrong"
WORDS = {
    "Arm": "one of the systems that are compared. Arms differ only in what they learned.",
    "Candidate": "the arm on trial. The others are baselines that it must beat, and controls.",
    "Baselines": "incumbent is the system as it is today, raw_history adds past sessions to its"
    " context, and explicit_rules adds rules.",
    "Control": "an arm that learned nothing, or a shortcut. untrained is the candidate without its"
    " data, and placebo adds neutral text of the same length.",
    "Adoption": "whether the candidate meets the protocol's limits on success, errors and cost.",
    "Generalisation": "whether it beats the baselines and controls on work that it has not seen.",
    "False acceptance": "going ahead with a case that should have been turned down.",
    "False rejection": "turning down a valid case.",
    "Near miss": "a case that looks valid, and should be turned down.",
    "pass^k": "the chance that all of k runs of a task pass.",
    "Unit": "what the split assigned, such as a group of related sessions. Intervals count units.",
}
_FOUND: dict[str, tuple[str, Style]] = {
    "supported": ("supports", "good"),
    "not_supported": ("does not support", "bad"),
    "inconclusive": ("leaves open", "warn"),
    "invalid": ("is invalid, and so can't support", "bad"),
}


def summary_of(decision: TrialDecision, score: tuple[str | Span, ...], units: Span) -> Summary:
    """`score` words how the candidate did, and `units` counts them, if there are figures."""
    adoption, generalisation = (Span(*_FOUND[v.verdict]) for v in _verdicts(decision))
    finding = (
        *("The evidence ", adoption, " adopting the candidate, and ", generalisation),
        *(" the claim that it learned something general.", *score),
    )
    if all(verdict.verdict == "invalid" for verdict in _verdicts(decision)):
        return Summary(
            (Span("The trial is invalid", "bad"), ", so it shows nothing."),
            "",
            _next_step(decision),
        )
    doubt: Text = ""
    if gains := [one for one in decision.gains if None not in (one.value, one.low, one.high)]:
        least = min(gains, key=lambda one: one.low or 0)
        doubt = (
            f"Its least certain gain, over {least.against}, is {points(least.value)} points"
            f" ({points_between(least.low, least.high)}), from ",
            units,
            " unit." if units.text == "1" else " units.",
        )
    return Summary(finding, doubt, _next_step(decision))


def _verdicts(decision: TrialDecision) -> tuple[Verdict, Verdict]:
    return decision.adoption, decision.generalisation


def _next_step(decision: TrialDecision) -> Text:
    found = {verdict.verdict for verdict in _verdicts(decision)}
    if "invalid" in found:
        return "Mend what the reasons below call invalid, before reading any figure."
    if decision.supported:
        return "Have someone else check it, with ", Span("witnesslab verify", "code"), "."
    if "not_supported" in found:
        wrong = {"show": WRONG, "trial": str(decision.trial), "split": decision.split or ""}
        where = Span(", on the page that `witnesslab report` writes", off_page=True)
        return (
            "Read the reasons below, and ",
            Span("any cases that it got wrong", opens=wrong),
            where,
            ".",
        )
    return "Supply what the inconclusive reasons below lack, such as more units or a control."
