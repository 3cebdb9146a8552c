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
    Query,
    Span,
    Text,
    View,
    among,
    count,
    groups,
    linked,
    listed,
)
from witnesslab.render.charts import interval_chart
from witnesslab.render.junit import verdict_block
from witnesslab.render.text import UNKNOWN, dollars, label
from witnesslab.stats.ratios import Ratio
from witnesslab.traces.trial.arms.contract import Spend
from witnesslab.traces.trial.cases.records import REPEATS
from witnesslab.traces.trial.decide.charts import cost_plot, gain_intervals
from witnesslab.traces.trial.decide.decision import THESE_WORKFLOWS, TrialDecision
from witnesslab.traces.trial.decide.measures import Measures, Share
from witnesslab.traces.trial.decide.summary import summary_of
from witnesslab.traces.trial.formats import ARMS, CANDIDATE, COMPARED, ArmLeak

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
    """A control supports no claim at all, so that it is exploratory too goes unsaid."""
    if control:
        return [CONTROL_NOTICE]
    return [f"Exploratory. {' '.join(exploratory)}"] if exploratory else []


def decision_view(
    decision: TrialDecision, study: str = "", *, with_text: bool = False, said: Sequence[str] = ()
) -> View:
    """`with_text` shows the text of each leak, which may come from a trace. The cautions in `said`
    stand elsewhere on the page.
    """
    cautions = notices(decision.control, decision.exploratory)
    own = _judged(decision, CANDIDATE)
    units = _units(own, decision.trial) if own else Span("")
    blocks: list[Block] = [summary_of(decision, _score(decision), units)]
    counts: dict[str, list[Text]] = {"small_sample": [("Only ", units)]}
    if own and own.false_acceptance.rate.denominator:
        _, _, whole = _fraction(own, "false_acceptance", decision.trial)
        most = _at_most(own, "false_acceptance", decision.trial)
        counts["false_acceptance"] = [(most, "/", whole)]
    blocks += [Paragraph(text, notice=True) for text in cautions if text not in said]
    for claim, notes in (("adoption", cautions), ("generalisation", decision.notes)):
        verdict: Verdict = getattr(decision, claim)
        blocks.append(Heading(f"{label(claim)}: {status_words(verdict)}", 3))
        blocks.append(verdict_block(claim, verdict, notes, counts))
    blocks += _figures(decision) if decision.measures else ()
    blocks += leak_blocks(decision.leaks, with_text=with_text)
    blocks += listed("Left out", exclusion_lines(decision.exclusions))
    blocks += listed("Scope, and what was not checked", decision.notes)
    title = f"Trial {decision.trial}" if decision.trial else "The trials"
    return View(f"{title} of {study}" if study else title, blocks)


def rate_name(rate: str, of_tasks: bool) -> str:
    names = {"correct": "Task success" if of_tasks else "Right decisions"}
    return (names | {"false_success_claims": "False claims of success"}).get(rate, label(rate))


def counted_in(rate: str, arm: str, of_tasks: bool) -> str:
    """The set of the explorer's cases that count towards an arm's rate."""
    return f"{rate_name(rate, of_tasks)}: {arm}"


def or_unknown(name: str) -> str:
    return f"Unknown, or {name[:1].lower()}{name[1:]}"


def delivered_as(status: str, arm: str) -> str:
    return f"{label(status)}: {arm}"


def _judged(decision: TrialDecision, arm: str) -> Measures | None:
    place = arm, decision.split, None
    return next((x for x in decision.measures if (x.arm, x.split, x.workflow) == place), None)


def _units(one: Measures, trial: int | None) -> Span:
    return groups(one.correct.rate.clusters, _where(one, trial))


def _score(decision: TrialDecision) -> tuple[str | Span, ...]:
    if (one := _judged(decision, CANDIDATE)) is None:
        return ()
    hits, _, whole = _fraction(one, "correct", decision.trial)
    did, what = ("passed", "runs") if decision.agent else ("was right in", "cases")
    return f" It {did} ", hits, " of ", whole, f" {what} of the {one.split} split."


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
    rate_headers, cases = (
        list(_named_rates(judged[0], number)),
        "runs" if decision.agent else "cases",
    )
    yield Heading(f"Held-out {cases}: the {decision.split} split", 3)
    clustered = "Intervals are at 95%, clustered by assignment unit (", _units(judged[0], number)
    yield Paragraph((*clustered, "). Costs include preparation."))
    if any(one.correct.unknown for one in pooled):
        yield Paragraph('"Up to" adds the cases that have no usable reply, or await review.')
    yield Grid(
        ("Arm", *rate_headers),
        [(arm_name(one.arm), *_named_rates(one, number).values()) for one in judged],
    )
    if len(judged[0].pass_k) > 2:
        steps = [f"pass^{k}" for k in range(1, len(judged[0].pass_k) + 1)]
        curve = [(arm_name(one.arm), *map(_percent, one.pass_k)) for one in judged]
        yield Grid(("Arm", *steps), curve, folded="The chance that all of k runs of a task pass")
    cost_headers = (f"{label(unit)} per case", f"{label(unit)} per success", "Seconds per case")
    arms = [one for one in judged if one.arm in ARMS]
    yield Grid(("Arm", *cost_headers), [(one.arm, *_costs(one)) for one in arms])
    yield Paragraph(
        "The cost per success is all that an arm spent, over the valid cases that it got right."
    )
    yield Chart(partial(cost_plot, decision), f"Trial {number}: cost against success.", "cost")
    if decision.gains:
        yield interval_chart(
            gain_intervals(decision), f"Trial {number}: the candidate's gains.", "gains"
        )
    others = list(dict.fromkeys(one.split for one in pooled))
    right = {(one.arm, one.split): _share(one, "correct", number) for one in pooled}
    if len(others) > 1 or not decision.agent:  # else it would repeat the first table
        yield Heading(f"{rate_name('correct', bool(decision.agent))}, by split", 3)
        if REPEATS in others:
            yield Paragraph("Repeats are corrected examples. Repairing them is not generalisation.")
        rows = [(arm, *(right[arm, split] for split in others)) for arm in ARMS]
        yield Grid(("Arm", *map(label, others)), rows)
    every = [
        (one.split, arm_name(one.arm), *_named_rates(one, number).values(), *_costs(one))
        for one in pooled
    ]
    yield Grid(
        ("Split", "Arm", *rate_headers, *cost_headers), every, (0, 1), "All measures, by split"
    )
    parts = [one for one in decision.measures if one.workflow is not None]
    shown = parts[:_MOST_ROWS]
    cut = f" (the first {len(shown):,} rows; --json has all)" if shown != parts else ""
    by_workflow = [
        (x.split, x.workflow or "", x.arm, *_named_rates(x, number).values(), *_costs(x))
        for x in shown
    ]
    headers = ("Split", "Workflow", "Arm", *rate_headers, *cost_headers)
    yield Grid(headers, by_workflow, (0, 1, 2), f"All measures, by workflow{cut}")
    if decision.agent:
        yield Paragraph(f"The agent: {decision.agent.name} ({decision.agent.digest[:8]})")
    accounts = [
        (
            arm,
            f"{own.config.name} ({own.config.digest[:8]})",
            _deliveries(own.delivery, arm, number),
            _spend(own.preparation),
            _spend(own.cases),
        )
        for arm, own in decision.arms.items()
        if arm in COMPARED
    ]
    headers = ("Arm", "Configuration", "Delivery", "Preparation", "Cases")
    yield Grid(headers, accounts, range(5), f"Arms, over all {cases}")


def delivery_words(delivery: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in sorted(delivery.items()))


def _deliveries(delivery: Mapping[str, int], arm: str, trial: int | None) -> Text:
    phrases = (
        (count(number, {"show": delivered_as(status, arm), "trial": str(trial)}), f" {status}")
        for status, number in sorted(delivery.items())
    )
    return linked(delivery_words(delivery), *phrases)


def arm_name(arm: str) -> str:
    return arm if arm in ARMS else f"control: {arm}"


def _named_rates(one: Measures, trial: int | None) -> dict[str, Text]:
    def cells(*rates: str) -> dict[str, Text]:
        return {rate_name(rate, bool(one.pass_k)): _share(one, rate, trial) for rate in rates}

    if not one.pass_k:
        return cells("valid_success", "false_acceptance", "false_rejection", "abstention")
    repeats = len(one.pass_k)
    every = {f"pass^{repeats}": _percent(one.pass_k[-1])} if repeats > 1 else {}
    return {**cells("correct"), **every, **cells("false_acceptance", "false_success_claims")}


def _percent(share: Share) -> str:
    rate = share.rate
    text = f"{rate.value or 0:.0%} ({_span(rate.low or 0, rate.high or 1)})"
    return text + f", up to {share.at_most or 0:.0%}" * bool(share.unknown)


def _span(low: float, high: float) -> str:
    return f"{math.floor(100 * low)}-{math.ceil(100 * high)}%"


def _share(one: Measures, name: str, trial: int | None) -> Text:
    if (share := getattr(one, name)) is None:
        return "not reported"
    rate = share.rate
    if rate.low is None or rate.high is None:
        return "no cases"
    most = (", up to ", _at_most(one, name, trial)) if share.unknown else ()
    return *_fraction(one, name, trial), f" ({_span(rate.low, rate.high)})", *most


def _where(one: Measures, trial: int | None) -> Query:
    workflow = {"workflow": one.workflow} if one.workflow else {}
    return {"trial": str(trial), "split": one.split, **workflow}


def _at_most(one: Measures, name: str, trial: int | None) -> Span:
    share, counted = getattr(one, name), counted_in(name, one.arm, bool(one.pass_k))
    show = or_unknown(counted) if share.unknown else counted
    return count(share.rate.numerator + share.unknown, {"show": show, **_where(one, trial)})


def _fraction(one: Measures, name: str, trial: int | None) -> tuple[Span, str, Span]:
    rate, of_tasks, where = getattr(one, name).rate, bool(one.pass_k), _where(one, trial)
    part = count(rate.numerator, {"show": counted_in(name, one.arm, of_tasks), **where})
    return part, "/", count(rate.denominator, {"show": among(rate_name(name, of_tasks)), **where})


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
