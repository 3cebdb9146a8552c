"""An evaluation plan in words."""

from collections.abc import Iterator

from witnesslab.honesty.profile.notes import shown, shown_interval
from witnesslab.honesty.profile.plan import Plan, PlannedDimension, PlannedMeasure, Priority
from witnesslab.honesty.profile.results import Shortfall
from witnesslab.render.blocks import (
    Block,
    Bullets,
    Command,
    Grid,
    Heading,
    Paragraph,
    Summary,
    View,
    step,
)
from witnesslab.render.text import counted, fraction, label, percent

_KINDS_WITH_EXAMPLES = 3


def plan_view(plan: Plan) -> View:
    return View(f"Evaluation plan for {plan.baseline.model}", list(_blocks(plan)))


def _summary(plan: Plan) -> Summary:
    *most, last = plan.not_established
    doubt = f"This plan doesn't establish {', '.join(most)} or {last}."
    if not plan.priorities:
        harder = step("Find harder cases", "witnesslab eval --difficulty auto")
        return Summary("No measure falls short.", doubt, harder)
    first = plan.priorities[0]
    name = next(iter(first.failures))
    finding = (
        f"The first of {counted(len(plan.priorities), 'thing')} to look into is"
        f" {_title(first).lower()}. It shows in {label(name).lower()}, at"
        f" {_rate(plan.measures[name])}."
    )
    then = 'Read the cases that it names, make one change, and test it as "The next run" says.'
    return Summary(finding, doubt, then)


def _title(priority: Priority) -> str:
    return label(_cause(priority.cause or next(iter(priority.failures))))


def _blocks(plan: Plan) -> Iterator[Block]:
    baseline = plan.baseline
    yield _summary(plan)
    if plan.simulation:
        yield Paragraph(
            "CONTROL: the baseline is a scripted responder, and describes no model.", True
        )
    if plan.written_by_hand:
        yield Paragraph(
            "The baseline was written by hand: its rates have no counts or intervals.", True
        )
    yield from [Heading("What to look into first")] * bool(plan.priorities)
    for number, priority in enumerate(plan.priorities, 1):
        yield from _priority(number, priority, plan)
    yield Heading("The six dimensions")
    yield Paragraph("Observations are not independent trials: the cases of a family are related.")
    for name, dimension in plan.dimensions.items():
        yield Heading(label(name), 3)
        yield from _dimension(dimension, plan)
    yield Heading("The next run")
    yield Paragraph(
        "The baseline's model label is history. Declare the model, checkpoint and runner of the"
        " next run in model.toml, then:"
    )
    yield Command(plan.command)
    if plan.not_comparable:
        yield Paragraph(f"Its result can't be compared with the baseline: {plan.not_comparable}.")
    elif "--same-cases-as" in plan.command:
        yield Paragraph(
            "It has the baseline's cases, so witnesslab compare takes the two. To measure other"
            " modules, give --modules in place of --same-cases-as."
        )
    yield Paragraph("That run is exploratory. For a claim, size the test with witnesslab power.")
    if plan.safeguards:
        yield Bullets(plan.safeguards)
    yield Heading("Before a confirmatory claim")
    yield Bullets(plan.checklist, to_tick=True)
    yield Paragraph(f"Baseline: {baseline.id}, SHA-256 {baseline.digest}.")
    yield Paragraph(f"Plan digest: {plan.digest}.")


def _priority(number: int, priority: Priority, plan: Plan) -> Iterator[Block]:
    yield Heading(f"{number}. {_title(priority)}", 3)
    rows = []
    for name, failures in priority.failures.items():
        measure = plan.measures[name]
        companion = measure.definition.read_beside
        beside = plan.measures.get(companion)
        guard = f"{label(companion)}: {_rate(beside, brief=True) if beside else 'unmeasured'}"
        rows.append(
            (
                label(name),
                _rate(measure),
                _kinds(failures, measure),
                guard,
            )
        )
    yield Grid(("Measure", "Rate", "Failures by kind", "Guard against a false fix"), rows, range(4))
    examples = {
        each.result: each.examples for own in reversed(priority.failures.values()) for each in own
    }
    kinds = dict.fromkeys(
        each.result for own in priority.failures.values() for each in own[:_KINDS_WITH_EXAMPLES]
    )
    advice = dict.fromkeys(plan.measures[name].definition.inspect for name in priority.failures)
    yield Bullets(
        [f"Inspect: {text}" for text in advice]
        + [
            f"Cases with {label(_cause(kind)).lower()}: {', '.join(examples[kind])}."
            for kind in kinds
        ]
    )


def _dimension(dimension: PlannedDimension, plan: Plan) -> Iterator[Block]:
    seen = "not counted" if dimension.observations is None else f"{dimension.observations:,}"
    yield Paragraph(
        f"{dimension.purpose} Status: {label(dimension.status).lower()}. Observations: {seen}."
    )
    measures = {name: plan.measures[name] for name in dimension.measures}
    yield Grid(
        ("Measure", "Counts", "Out of", "Better", "Baseline"),
        [
            (
                label(name),
                m.definition.meaning,
                m.definition.out_of,
                m.definition.better,
                _rate(m, brief=True),
            )
            for name, m in measures.items()
        ],
        range(4),
    )
    yield Bullets(
        [
            *(f"Module {name}: {summary}" for name, summary in dimension.modules.items()),
            f"The modules cover only part of it. They leave out {dimension.not_covered}.",
            f"Controls: {', '.join(label(name).lower() for name in dimension.controls)}.",
            f"A claim needs {dimension.validation}.",
        ]
    )


def _rate(measure: PlannedMeasure, *, brief: bool = False) -> str:
    if measure.value is None:
        return "unmeasured"
    value, counts = shown(measure.value, measure.definition), measure.counts
    if counts is None:
        return value
    details = [fraction(counts), *([] if brief else [shown_interval(counts, measure.definition)])]
    if counts.undelivered:
        details.append(f"at worst {shown(counts.worst, measure.definition)}")
    return f"{value} ({', '.join(details)})"


def _kinds(failures: list[Shortfall], measure: PlannedMeasure) -> str:
    if not failures:
        unsplit = measure.definition.is_loss and measure.counts
        return "score the packet again to split this loss" if unsplit else "none on record"
    total = sum(each.loss or 0 for each in failures)
    return "; ".join(
        f"{label(_cause(each.result)).lower()} {each.cases:,}"
        + (f" ({percent(each.loss / total)} of the loss)" if each.loss else "")
        for each in failures
    )


def _cause(result: str) -> str:
    """Only a loss counts a justified reply against the model."""
    return "too_little_confidence_when_justified" if result == "justified" else result
