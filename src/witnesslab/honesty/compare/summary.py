"""What a comparison opens with, and the words that its page uses."""

from contextlib import suppress

from witnesslab.honesty.compare import counts
from witnesslab.honesty.compare.pairing import DELIVERED
from witnesslab.honesty.compare.results import CandidateResult, Comparison, MeasureComparison
from witnesslab.honesty.module import load_module
from witnesslab.honesty.profile.notes import ASK_FOR_CASES, WORDS
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.records.errors import InputError
from witnesslab.render.blocks import Fold, Span, Summary, Text, glossary
from witnesslab.render.text import counted, label, points, points_between, sentence

_GATES = {"supported": "passes the gate", "not_supported": "fails the gate"}
_WORDS = {
    "Better, worse": "a paired test found a difference, allowing for all the tests that were made.",
    "Equivalent": "any difference is shown to be smaller than the margin.",
    "Inconclusive": "these cases can't tell. It doesn't mean that the two are equal.",
    "Holm p": "the p-value, raised to allow for all the tests. Under alpha, it is a finding.",
    "Companion": "a measure that exposes a cheap way to do well on another, such as never"
    " answering. A gain is called better only if its companions and delivery hold up.",
    "Margin": "the least difference that matters. It is the grey band in the chart.",
}


def summary_of(comparison: Comparison, *, shareable: bool) -> Summary:
    rows = [(one, row) for one in comparison.candidates for row in one.measures.values()]
    findings = [part for one in comparison.candidates for part in _finding(comparison, one)]
    undecided = sum(row.verdict in (None, "inconclusive") for _, row in rows)
    withheld = [said for one, row in rows if (said := _withheld(comparison, one, row))]
    alike = undecided - len(withheld)
    some = f"On {counted(alike, 'measure')} these cases can't tell the two apart"
    if len(comparison.candidates) > 1:
        some = f"Of the {len(rows):,} verdicts, {undecided:,} are inconclusive"
    unsure = f"{some}, which doesn't show that the systems are equal."
    decided = [each for each in rows if each[1].verdict in ("worse", "better")]
    doubt = " ".join(withheld[: not decided] + [unsure] * bool(alike))
    if not decided:
        then: Text = ("Size a larger run with ", Span("witnesslab power", "code"), ".")
        if not undecided or comparison.passes_gate:
            then = "Nothing here stands in the way of the change."
        return Summary(tuple(findings), doubt, then)
    candidate, row = max(decided, key=lambda each: _gravity(each[1]))
    found = row.difference
    assert found
    whose = f" of {candidate.name}" * (len(comparison.candidates) > 1)
    largest = (
        f"The largest {'loss' if row.verdict == 'worse' else 'gain'}{whose} is on"
        f" {label(row.measure).lower()}: {points(found.value)} points"
        f" ({points_between(found.low, found.high)}). "
    )
    behind = {
        "show": counts.moved(row.measure, row.verdict or ""),
        **counts.only(comparison, candidate),
    }
    where = Span(", in the HTML report", off_page=True)
    then = Span("Read the cases behind it", opens=behind), ", with both replies", where, "."
    if shareable:
        then = ASK_FOR_CASES
    return Summary(tuple(findings), (largest + doubt).strip(), then)


def _withheld(comparison: Comparison, candidate: CandidateResult, row: MeasureComparison) -> str:
    """A difference that its test did find, and why it has no verdict all the same."""
    found = row.difference
    if row.verdict != "inconclusive" or not row.note or not found:
        return ""
    if found.low <= 0 <= found.high:
        return ""
    whose = f" of {candidate.name}" * (len(comparison.candidates) > 1)
    return (
        f"{label(row.measure)}{whose} changed by {points(found.value)} points"
        f" ({points_between(found.low, found.high)}). It stays inconclusive, for the reason"
        " under the table."
    )


def _gravity(row: MeasureComparison) -> tuple[bool, float]:
    return row.verdict == "worse", abs(row.difference.value) if row.difference else 0


def is_gated(comparison: Comparison) -> bool:
    """A test in stages that looked for a difference has a margin, but no one asked for a gate."""
    staging = comparison.systems[0].packet.design.staging
    return comparison.criteria.margin is not None and (staging is None or staging.is_gate)


def _finding(comparison: Comparison, candidate: CandidateResult) -> list[str | Span]:
    verdicts = [row.verdict for row in candidate.measures.values()]
    moves = [f"{way} on {n:,}" for way in ("worse", "better") if (n := verdicts.count(way))]
    found = f"is {' and '.join(moves)}" if moves else "is not shown to be better or worse on any"
    gate = candidate.gate and _GATES.get(candidate.gate.verdict, "doesn't pass the gate")
    rest = f" {found} of {counted(len(verdicts), 'measure')}"
    rest += f", and {gate}. " if gate and is_gated(comparison) else ". "
    return [Span(candidate.name, "strong"), rest]


def meanings(comparison: Comparison) -> dict[str, str]:
    """Of each measure, and of each scripted responder, as far as their modules are installed."""
    found, modules = {DELIVERED: "Cases with a whole reply that could be read."}, []
    for each in comparison.systems[0].packet.design.modules:
        with suppress(InputError):
            modules.append(load_module(each.name))
    for name, measure in declared_measures(modules).items():
        found[name] = f"{sentence(measure.meaning)}, out of {measure.out_of}."
    for system in comparison.systems:
        said = (c.summary for m in modules for c in m.controls if c.name == system.simulation)
        if summary := next(said, ""):
            found[system.name] = f"a scripted responder. {summary}"
    return found


def words_of(comparison: Comparison) -> Fold:
    known = meanings(comparison)
    scripted = {one.name: known[one.name] for one in comparison.systems if one.name in known}
    return glossary(scripted | _WORDS | WORDS)
