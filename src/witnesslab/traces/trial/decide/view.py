"""The view of a trial's decision."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from witnesslab.claims.verdict import Verdict
from witnesslab.render.blocks import (
    Block,
    Chart,
    Grid,
    Heading,
    Paragraph,
    Span,
    Text,
    View,
    listed,
)
from witnesslab.render.junit import verdict_block
from witnesslab.render.text import UNKNOWN, dollars, fraction, label
from witnesslab.stats.ratios import Ratio
from witnesslab.traces.trial.arms.contract import Spend
from witnesslab.traces.trial.cases.records import REPEATS
from witnesslab.traces.trial.decide.charts import cost_plot, gain_plot
from witnesslab.traces.trial.decide.decision import THESE_WORKFLOWS, TrialDecision
from witnesslab.traces.trial.decide.measures import Measures, Share
from witnesslab.traces.trial.formats import ARMS, COMPARED, ArmLeak
from witnesslab.traces.trial.readout import ArmResult, CaseReadout

CONTROL_NOTICE = "Control: the sessions are synthetic, so these verdicts support no claim."

_MOST_ROWS = 2000


def status_words(verdict: Verdict) -> str:
    narrow = verdict.verdict == "supported" and THESE_WORKFLOWS in (r.code for r in verdict.reasons)
    return verdict.verdict.replace("_", " ") + ", for these workflows only" * narrow


def standing(decision: TrialDecision) -> str:
    if decision.control:
        return "control"
    return "exploratory" if decision.exploratory else "confirmatory"


def notices(control: bool, exploratory: Sequence[str]) -> list[str]:
    reasons = [f"Exploratory. {' '.join(exploratory)}"] if exploratory else []
    return [CONTROL_NOTICE] * control + reasons


def decision_view(decision: TrialDecision, study: str = "", *, with_text: bool = False) -> View:
    """`with_text` shows the text of each leak, which may come from a trace."""
    cautions = notices(decision.control, decision.exploratory)
    blocks: list[Block] = [Paragraph(text, notice=True) for text in cautions]
    for claim, notes in (("adoption", cautions), ("generalisation", decision.notes)):
        verdict: Verdict = getattr(decision, claim)
        blocks.append(Heading(f"{label(claim)}: {status_words(verdict)}", 3))
        blocks.append(verdict_block(claim, verdict, notes))
    blocks += _figures(decision) if decision.measures else ()
    blocks += leak_blocks(decision.leaks, with_text=with_text)
    blocks += listed("Left out", exclusion_lines(decision.exclusions))
    blocks += listed("Scope, and what was not checked", decision.notes)
    title = f"Trial {decision.trial}" if decision.trial else "The trials"
    return View(f"{title} of {study}" if study else title, blocks)


def trace_links(cases: Sequence[CaseReadout], study: str) -> list[Block]:
    """A link to each run's trace. `study` is the study's folder, from that of the page."""
    traced = [one for one in cases if any(result.trace for result in one.arms.values())]
    if not traced:
        return []
    # Held-out runs come first, since the verdicts rest on them.
    traced.sort(key=lambda one: (not one.split.startswith("test"), one.split, one.case, one.repeat))
    rows: list[tuple[Text, ...]] = [
        (one.split, one.case, str(one.repeat), *(_run_link(r, study) for r in one.arms.values()))
        for one in traced[:_MOST_ROWS]
    ]
    headers = ("Split", "Task", "Repeat", *traced[0].arms)
    cut = f" (the first {len(rows):,} of {len(traced):,})" * (len(rows) < len(traced))
    return [Grid(headers, rows, range(len(headers)), f"The agent's traces{cut}")]


def _run_link(result: ArmResult, study: str) -> Span:
    word = {True: "passed", False: "did not pass", None: result.delivery}[result.right]
    return Span(word, link=f"{study}/{result.trace}" if result.trace else "")


def leak_blocks(leaks: Sequence[ArmLeak], *, with_text: bool) -> list[Block]:
    lines = [
        f"{leak.arm}: {label(leak.kind).lower()} from {leak.session}"
        + (f': "{leak.match}", found in "{leak.found_in}"' if with_text else "")
        for leak in leaks
    ]
    return listed("Leaks", lines)


def exclusion_lines(exclusions: Mapping[str, Mapping[str, int]]) -> list[str]:
    return [
        f"{split}: {'; '.join(f'{count:,} {reason}' for reason, count in reasons.items())}."
        for split, reasons in exclusions.items()
        if reasons
    ]


def _figures(decision: TrialDecision) -> Iterator[Block]:
    unit, number = decision.cost_unit or "", decision.trial
    pooled = [one for one in decision.measures if one.workflow is None]
    judged = [one for one in pooled if one.split == decision.split]
    units = judged[0].correct.rate.clusters
    rate_headers, cases = list(_named_rates(judged[0])), "runs" if decision.agent else "cases"
    yield Heading(f"Held-out {cases}: the {decision.split} split, {units:,} units", 3)
    yield Paragraph(
        "Intervals are at 95%, clustered by assignment unit. Costs include preparation."
    )
    if any(one.correct.unknown for one in pooled):
        yield Paragraph('"Up to" adds the cases that have no usable reply, or await review.')
    yield Grid(("Arm", *rate_headers), [(_name(one.arm), *_rates(one)) for one in judged])
    if len(judged[0].pass_k) > 2:
        steps = [f"pass^{k}" for k in range(1, len(judged[0].pass_k) + 1)]
        curve = [(_name(one.arm), *map(_percent, one.pass_k)) for one in judged]
        yield Grid(("Arm", *steps), curve, folded="The chance that all of k runs of a task pass")
    cost_headers = (f"{label(unit)} per case", f"{label(unit)} per success", "Seconds per case")
    arms = [one for one in judged if one.arm in ARMS]
    yield Grid(("Arm", *cost_headers), [(one.arm, *_costs(one)) for one in arms])
    yield Chart(partial(cost_plot, decision), f"Trial {number}: cost against success.", "cost")
    if decision.gains:
        yield Chart(
            partial(gain_plot, decision), f"Trial {number}: the candidate's gains.", "gains"
        )
    others = list(dict.fromkeys(one.split for one in pooled))
    right = {(one.arm, one.split): _share(one.correct) for one in pooled}
    yield Heading(f"{'Task success' if decision.agent else 'Right decisions'}, by split", 3)
    if REPEATS in others:
        yield Paragraph("Repeats are corrected examples. Repairing them is not generalisation.")
    rows = [(arm, *(right[arm, split] for split in others)) for arm in ARMS]
    yield Grid(("Arm", *map(label, others)), rows)
    every = [(one.split, _name(one.arm), *_rates(one), *_costs(one)) for one in pooled]
    yield Grid(
        ("Split", "Arm", *rate_headers, *cost_headers), every, (0, 1), "All measures, by split"
    )
    parts = [one for one in decision.measures if one.workflow is not None]
    shown = parts[:_MOST_ROWS]
    cut = f" (the first {len(shown):,} rows; --json has all)" if shown != parts else ""
    by_workflow = [(x.split, x.workflow or "", x.arm, *_rates(x), *_costs(x)) for x in shown]
    headers = ("Split", "Workflow", "Arm", *rate_headers, *cost_headers)
    yield Grid(headers, by_workflow, (0, 1, 2), f"All measures, by workflow{cut}")
    yield Heading(f"Arms, over all {cases}", 3)
    if decision.agent:
        yield Paragraph(f"The agent: {decision.agent.name} ({decision.agent.digest[:8]})")
    accounts = [
        (
            arm,
            f"{own.config.name} ({own.config.digest[:8]})",
            delivery_words(own.delivery),
            _spend(own.preparation),
            _spend(own.cases),
        )
        for arm, own in decision.arms.items()
        if arm in COMPARED
    ]
    yield Grid(("Arm", "Configuration", "Delivery", "Preparation", "Cases"), accounts, range(5))


def delivery_words(delivery: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in sorted(delivery.items()))


def _name(arm: str) -> str:
    return arm if arm in ARMS else f"control: {arm}"


def _rates(one: Measures) -> list[str]:
    return list(_named_rates(one).values())


def _named_rates(one: Measures) -> dict[str, str]:
    if not one.pass_k:
        return {
            "Valid success": _share(one.valid_success),
            "False acceptance": _share(one.false_acceptance),
            "False rejection": _share(one.false_rejection),
            "Abstention": _share(one.abstention),
        }
    claims, repeats = one.false_success_claims, len(one.pass_k)
    return {
        "Task success": _share(one.correct),
        **({f"pass^{repeats}": _percent(one.pass_k[-1])} if repeats > 1 else {}),
        "False acceptance": _share(one.false_acceptance),
        "False claims of success": _share(claims) if claims else "not reported",
    }


def _percent(share: Share) -> str:
    rate = share.rate
    text = f"{rate.value or 0:.0%} ({_span(rate.low or 0, rate.high or 1)})"
    return text + f", up to {share.at_most or 0:.0%}" * bool(share.unknown)


def _span(low: float, high: float) -> str:
    return f"{math.floor(100 * low)}-{math.ceil(100 * high)}%"


def _share(share: Share) -> str:
    rate = share.rate
    if rate.low is None or rate.high is None:
        return "no cases"
    text = f"{fraction(rate)} ({_span(rate.low, rate.high)})"
    return text + f", up to {rate.numerator + share.unknown:,}" * bool(share.unknown)


def _costs(one: Measures) -> list[str]:
    instant = one.latency.value is not None and one.latency.value < 0.001
    costs = map(_ratio, (one.cost_per_case, one.cost_per_success))
    return [*costs, "<0.001" if instant else _ratio(one.latency)]


def _ratio(ratio: Ratio) -> str:
    if ratio.value is None:
        return ratio.reason or UNKNOWN
    if ratio.low is None or ratio.high is None:
        return _amount(ratio.value)
    return f"{_amount(ratio.value)} ({_amount(ratio.low)} to {_amount(ratio.high)})"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _spend(spend: Spend) -> str:
    sent, received = spend.input_tokens, spend.output_tokens
    parts = [
        "cost unknown" if spend.dollars is None else dollars(spend.dollars),
        "tokens unknown" if sent is None or received is None else f"{sent + received:,} tokens",
        "time unknown" if spend.seconds is None else f"{spend.seconds:,.2f} s",
    ]
    return ", ".join(parts)
