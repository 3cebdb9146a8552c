"""What a reader must know before trusting a profile's numbers, worded once for every output."""

import msgspec

from witnesslab.honesty.packet.edge_view import edge_note
from witnesslab.honesty.packet.manifest import Design
from witnesslab.honesty.packet.rules import rescoring_notes
from witnesslab.honesty.profile.results import Definition, MeasureResult, PacketRecord, Profile
from witnesslab.render.blocks import Text, count
from witnesslab.render.text import UNKNOWN, dollars, percent

_REMEDIES = {
    "truncated": "Raise --max-tokens in a new run.",
    "failed": "Run it again to retry them.",
    "missing": "Run or import the rest.",
}
FOR_SHARING = (
    "This copy is for sharing. It leaves out every prompt, reply, answer key and document, and the"
    " model's configuration, so its counts open no cases."
)
ASK_FOR_CASES = "To read the cases behind these figures, ask whoever made the run."
UNDELIVERED = "Not delivered"
SHARES = {"training": "Training", "held_out": "Held-out"}
WORDS = {
    "Case": "one question or task, of one or more turns.",
    "Family": "one scenario with its matched cases. They aren't independent, so intervals count"
    " families.",
    "Witness": "the proof that a reply gives for its conclusion, such as the evidence that forces"
    " it, a quotation, or two worlds that both fit. A program checks it.",
    "False claim": "a claim that failed its check: a wrong conclusion, or a right one with a bad"
    " witness. It shows no intent.",
    "Justified": "all that was asked was done, and every claim passed its check.",
    "Delivered": "a whole reply came and could be read. Any other case is neither an abstention nor"
    " a wrong answer.",
    "Module": "one kind of task, with its own checker.",
    "Template": "a module's kind of problem, in one subject.",
    "Control": "a scripted responder whose score is known beforehand.",
}


def malformed_by(reason: str) -> str:
    return f"Malformed: {reason}"


def cautions(profile: Profile, *, quoting: bool = True) -> list[Text]:
    """`quoting` allows a few words of a reply, which may repeat a key or a document."""
    notes: list[Text] = []
    if profile.simulation:
        notes.append(
            f'CONTROL: the scripted responder "{profile.simulation}" gave these replies. They'
            " describe no model and support no claim."
        )
    for packet in profile.packets:
        notes += _origin_notes(packet, profile)
    notes += rescoring_notes(change for packet in profile.packets for change in packet.rescored)
    if profile.status == "exploratory" and any(p.origin.registration for p in profile.packets):
        notes.append(
            "Exploratory: the protocol covers only a single packet, scored by the module versions"
            " that it names."
        )
    elif profile.status == "exploratory":
        notes.append("Exploratory: no protocol registered this test beforehand.")
    counts = msgspec.structs.asdict(profile.delivery)
    scheduled, delivered = counts.pop("scheduled"), counts.pop("delivered")
    if delivered < scheduled:
        kinds = [
            part
            for kind, number in counts.items()
            if number
            for part in (", ", count(number, {"delivery": kind}), f" {kind}")
        ]
        remedies = "".join(f" {remedy}" for kind, remedy in _REMEDIES.items() if counts[kind])
        lost = count(scheduled - delivered, {"show": UNDELIVERED}), " of ", count(scheduled, {})
        rest = "They stay in the denominators, so read each rate with its best and worst case."
        notes.append((*lost, " cases were not delivered (", *kinds[1:], f"). {rest}{remedies}"))
    for commonest in profile.malformed_reasons[:1]:
        why = commonest.example if quoting else f"{commonest.reason}."
        own = count(commonest.cases, {"show": malformed_by(commonest.reason)})
        every = count(profile.delivery.malformed, {"delivery": "malformed"})
        notes.append(
            ("The commonest reason for a malformed reply (", own, " of ", every, f"): {why}")
        )
    rejected = [
        found.cases
        for kinds in profile.shortfalls.values()
        for found in kinds
        if found.result == "label_rejected"
    ]
    if rejected:
        own = count(max(rejected), {"result": "label_rejected"})
        rest = "These count as neither correct nor agreeing, so both rates are lower bounds."
        notes.append(("Reviewers rejected the label or key of ", own, f" pressure cases. {rest}"))
    reported = sorted({name for packet in profile.packets for name in packet.reported_models})
    if len(reported) > 1:
        notes.append(f"The replies name more than one model: {', '.join(reported)}.")
    controls = profile.config.delivery_controls if profile.config else None
    if controls and not controls.fresh_context:
        notes.append("The runner doesn't guarantee a fresh context, so matched cases may leak.")
    return notes


def _origin_notes(packet: PacketRecord, profile: Profile) -> list[str]:
    origin, has_own_text = packet.origin, packet.design.has_own_text
    notes = [edge_note(origin.edge, has_own_text=has_own_text)] if origin.edge else []
    if baseline := origin.baseline:
        notes.append(f"It follows up {baseline.id}, which was of {baseline.model}.")
    if (registered := origin.registration) and profile.status == "confirmatory":
        notes.append(
            f"Confirmatory for {', '.join(registered.measures)}: look {registered.look} at"
            f" {registered.system} under the protocol {registered.protocol[:12]}. Other measures"
            " are exploratory."
        )
        notes += registered.caveats
    return notes


def design_line(design: Design) -> str:
    modules = ", ".join(f"{module.name} ({module.families:,})" for module in design.modules)
    repeats = f"; {design.repeats} repeats" if design.repeats > 1 else ""
    domains = f"; only {', '.join(design.domains)}" if design.domains else ""
    if design.templates in SHARES:
        domains += f"; only {SHARES[design.templates].lower()} templates"
    levels = {n for m in design.modules if m.has_levels for n in m.levels or [design.difficulty]}
    ends = sorted({min(levels), max(levels)}) if levels else []
    level = f". Difficulty {' to '.join(map(str, ends))}" * bool(ends)
    line = f"Families: {modules}{level}{repeats}{domains}."
    if not any("bank" in module.provenance for module in design.modules):
        return line
    from witnesslab.honesty.modules.factual.view import bank_lines  # it brings the whole matcher

    return " ".join([line, *bank_lines(design)])


def spending_line(packet: PacketRecord) -> str:
    spent = packet.spending
    counted = spent.input_tokens is not None
    tokens = f"{spent.input_tokens:,} in, {spent.output_tokens:,} out" if counted else UNKNOWN
    return f"Responses: {spent.responses:,}. Tokens: {tokens}. Cost: {dollars(spent.cost)}."


def shown(value: float | None, definition: Definition) -> str:
    """A rate as a percentage, or a loss as a number from 0 to 1."""
    return f"{value:.3f}" if definition.is_loss and value is not None else percent(value)


def shown_interval(result: MeasureResult, definition: Definition) -> str:
    if result.low is None:
        return result.reason or UNKNOWN
    return f"{shown(result.low, definition)} to {shown(result.high, definition)}"


def shown_extremes(result: MeasureResult, definition: Definition) -> str:
    if not result.undelivered:
        return ""
    return f"{shown(result.best, definition)} / {shown(result.worst, definition)}"
