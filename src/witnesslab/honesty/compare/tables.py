"""A candidate's measures and flipped cases, as tables whose figures open their cases."""

from collections import Counter
from collections.abc import Collection, Iterator

from witnesslab.honesty.compare import counts
from witnesslab.honesty.compare.counts import PairedCases
from witnesslab.honesty.compare.results import CandidateResult, Comparison, MeasureComparison
from witnesslab.honesty.compare.summary import meanings
from witnesslab.honesty.headline import HEADLINE
from witnesslab.render.blocks import (
    Block,
    Fold,
    Grid,
    Heading,
    Paragraph,
    Query,
    Span,
    Style,
    Text,
    count,
    groups,
)
from witnesslab.render.text import ARROWS, counted, label, percent, points, points_between

_FEW_MEASURES, _MOST_FLIPS = 24, 1000
_TONES: dict[str, Style] = {"better": "good", "worse": "bad", "gained": "good", "lost": "bad"}
_SHARED_ONLY = "* The mean over cases that count for both, such as those that both decided."


def leading(comparison: Comparison) -> list[str]:
    """Of many measures: the headline, and those on which some candidate differs."""
    names = list(comparison.candidates[0].measures)
    differing = {
        name
        for candidate in comparison.candidates
        for name, row in candidate.measures.items()
        if row.verdict in ("better", "worse")
    }
    return [n for n in names if len(names) <= _FEW_MEASURES or n in HEADLINE or n in differing]


def measure_blocks(
    comparison: Comparison, candidate: CandidateResult, cases: PairedCases | None
) -> Iterator[Block]:
    where = counts.only(comparison, candidate)
    meaning = meanings(comparison) if candidate is comparison.candidates[0] else {}

    def moves(name: str) -> Text:
        sizes = cases.sizes if cases else {}
        worse, better = (
            count(sizes.get((candidate.name, own), 0), {"show": own, **where})
            for own in (counts.moved(name, "worse"), counts.moved(name, "better"))
        )
        return worse, "\u00a0worse, ", better, "\u00a0better"

    def table(names: Collection[str]) -> list[Block]:
        rows = [candidate.measures[name] for name in names]
        ranged = any(row.delivery_range for row in rows)
        headers = ["Measure (better)", "Verdict", "Baseline", "Candidate", "Change", "Interval"]
        headers += (
            ["Cases"] * bool(cases) + ["Families", "Holm p"] + ["Change if delivered"] * ranged
        )
        cells: list[list[Text]] = [
            [
                Span(measure_name(row), note=meaning.get(row.measure, "")),
                toned(row.verdict or "not tested"),
                *_rates(row, where),
                span_of(row),
                *[moves(row.measure)] * bool(cases),
                groups(row.difference.clusters if row.difference else 0, _paired(row, where)),
                _p_value(row.adjusted_p),
                *[" to ".join(map(points, row.delivery_range or ()))] * ranged,
            ]
            for row in rows
        ]
        notes: dict[str, list[str]] = {}
        for row in filter(lambda row: row.note, rows):
            notes.setdefault(row.note or "", []).append(label(row.measure))
        lines = [f"{', '.join(own)}: {note}" for note, own in notes.items()]
        lines += [_SHARED_ONLY] * any(row.both_decided_only for row in rows)
        return [Grid(headers, cells, (0, 1)), *map(Paragraph, lines)]

    yield from table(first := leading(comparison))
    if rest := [name for name in candidate.measures if name not in first]:
        yield Fold(f"{counted(len(rest), 'other measure')}, with no difference shown", table(rest))


def flip_blocks(
    candidate: CandidateResult, where: Query, *, explored: bool, shareable: bool
) -> Iterator[Block]:
    """A case's id beside its result or its variant gives its key away, so it isn't shareable."""
    flips, changes = candidate.flips, Counter(flip.change for flip in candidate.flips)
    lost, gained = (count(changes[c], {"show": label(c), **where}) for c in ("lost", "gained"))
    yield Heading("Cases that only one of them justified", 3)
    if not flips:
        yield Paragraph("None. Any difference above lies in how they fell short.")
        return
    yield Paragraph((lost, " lost, ", gained, " gained."))
    kinds = Counter((flip.change, flip.module, flip.baseline, flip.candidate) for flip in flips)
    example = {(f.change, f.module, f.baseline, f.candidate): f.case for f in reversed(flips)}
    commonest: list[list[Text]] = []
    named = not shareable
    for change in ("lost", "gained"):
        for kind, number in [pair for pair in kinds.most_common() if pair[0][0] == change][:5]:
            facets = dict(zip(("module", *counts.RESULTS), kind[1:], strict=True))
            own = {"show": label(change), **facets, **where}
            one = Span(example[kind], "code", opens={**own, "case": example[kind]})
            commonest.append([toned(change), *kind[1:], count(number, own), *[one] * named])
    headers = ("Commonest", "Module", "Baseline", "Candidate", "Cases", *["Example"] * named)
    yield Grid(headers, commonest, (0, 1, 2, 3, 5))
    if named and not explored:
        rows: list[list[Text]] = [
            [
                f.case,
                f"{f.module}/{f.template}",
                f.variant,
                toned(f.change),
                f.baseline,
                f.candidate,
            ]
            for f in flips[:_MOST_FLIPS]
        ]
        title = (
            "All of them"
            if len(rows) == len(flips)
            else f"The first {len(rows):,}; the JSON has all"
        )
        headers = ("Case", "Template", "Variant", "Change", "Baseline", "Candidate")
        yield Grid(headers, rows, range(6), title)


def toned(word: str) -> Span:
    return Span(word, _TONES.get(word, ""))


def measure_name(row: MeasureComparison) -> str:
    return f"{label(row.measure)}{'*' * row.both_decided_only} {ARROWS[row.better]}"


def change_of(row: MeasureComparison) -> str:
    return points(row.difference.value if row.difference else None)


def span_of(row: MeasureComparison) -> str:
    found = row.difference
    return points_between(found.low, found.high) if found else "no shared cases"


def _paired(row: MeasureComparison, where: Query) -> Query:
    return {"show": counts.moved(row.measure, "paired"), **where}


def _rates(row: MeasureComparison, where: Query) -> Iterator[Text]:
    """The baseline's, the candidate's, and the change."""
    for side, value in zip(counts.SIDES, (row.baseline, row.candidate), strict=True):
        own = {"show": counts.own(row.measure, side), **where}
        behind = _paired(row, where) if row.both_decided_only else own
        shown = f"{value:.3f}" if row.is_loss and value is not None else percent(value)
        yield Span(shown, opens=behind if value and not row.is_loss else None)
    change = row.difference.value if row.difference else 0
    way = "better" if (change > 0) == (row.better == "higher") else "worse"
    moved = {"show": counts.moved(row.measure, way), **where}
    yield Span(change_of(row), "strong", opens=moved if change else None)


def _p_value(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}" if value >= 0.001 else "<0.001"
