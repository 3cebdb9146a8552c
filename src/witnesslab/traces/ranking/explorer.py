"""A ranking's sessions for its page: each ranker's hits and misses, beside the labels."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

import numpy as np
import polars as pl
from msgspec.structs import replace

from witnesslab.render.blocks import Block, Explorer, Grid, Paragraph, Slot, Span, Style
from witnesslab.render.explorer import CaseBody, CaseEntry, CaseKind, Sets, chunks_of, explorer_of
from witnesslab.render.text import counted
from witnesslab.render.transcript import Mark
from witnesslab.traces.ranking import counts
from witnesslab.traces.ranking.batch import step_flags
from witnesslab.traces.ranking.entrants import is_candidate
from witnesslab.traces.ranking.measures import Measurer, Scored
from witnesslab.traces.ranking.ranker import ErrorSteps
from witnesslab.traces.ranking.results import Ranking, SessionScores
from witnesslab.traces.ranking.scoresheet import Scoresheet, unpacked
from witnesslab.traces.ranking.stress import StressTests
from witnesslab.traces.ranking.tables import shown
from witnesslab.traces.sessions import Session
from witnesslab.traces.store import Store
from witnesslab.traces.transcripts import transcript_of

_READABLE, _GLIMPSE, _STEPS_NAMED, _TIES_MARKED = 2_000, 140, 12, 3
_TONES: dict[str, Style] = {
    "miss": "bad",
    "false alarm": "bad",
    "tie": "warn",
    "no prediction": "warn",
}


def ranking_explorer(
    ranking: Ranking, sheet: Scoresheet, errors: ErrorSteps, texts: Store | None
) -> Explorer:
    """With `texts`, the first sessions can be read, the leading ranker's misses before its hits."""
    sizes, units = np.array(sheet.sizes, np.int64), np.array(sheet.units, np.int64)
    scored = Scored(sizes, step_flags(sizes, errors), units, unpacked(sheet.outputs))
    part = _Part(ranking, sheet, errors, Measurer.of(scored, ranking.rules, ranking.alpha))
    where = counts.held_out(ranking)
    listed = [at for at, own in enumerate(sheet.splits) if counts.may_show(ranking, own)]
    listed.sort(key=lambda at: part.results[0][at] not in _TONES)
    wanted = (sheet.sessions[at] for at in listed[:_READABLE])
    readable = {one.id: one for one in texts.traces.only(wanted).sessions()} if texts else {}
    variants: list[tuple[CaseEntry, CaseBody]] = []
    if where:
        changed = unpacked(sheet.variant_outputs)
        tests = StressTests(scored, errors, sheet.variants, changed, ranking.rules, ranking.alpha)
        for at, outcome in tests.prefix_outcomes(part.keys[0]).items():
            part.sets[at] += ((counts.CUT_SHORT, 1), (counts.cut_short(outcome), 1))
        variants = list(_variants(ranking, sheet, tests))

    def entry(at: int) -> CaseEntry:
        facets = {"workflow": sheet.workflows[at], "split": sheet.splits[at]}
        return part.entry(at, {**facets, **(where or {})})

    def body(at: int, own: SessionScores) -> CaseBody:
        slots = part.slots(at, own)
        if (session := readable.get(own.session)) is None:
            return CaseBody(own.session, _layout(part.names, bool(texts)), slots)
        marks = _marks(errors[at], own, dict(zip(part.keys, part.names, strict=True)))
        return CaseBody(
            _task(session), [*_blocks(part.names, slots), transcript_of(session, marks)]
        )

    entries = chain(map(entry, listed), (one for one, _ in variants))
    bodies = chain(map(body, listed, sheet.scores(listed, part.keys)), (one for _, one in variants))
    keys = (*part.keys, *sheet.outputs)
    offered = [counts.of(kind, key) for key in keys for kind in counts.OFFERED]
    nouns = ("session", "sessions"), ("cluster", "clusters")
    return explorer_of(entries, chunks_of(bodies), offered, *nouns, where)


class _Part:
    """The sessions of a sheet, with what the leading rankers and the best control made of each."""

    def __init__(
        self, ranking: Ranking, sheet: Scoresheet, errors: ErrorSteps, measurer: Measurer
    ) -> None:
        leaders = [one.ranker for one in ranking.leaderboard]
        self.keys = [*(leaders or filter(is_candidate, sheet.outputs)), ranking.strongest_control]
        self.names = tuple(shown(ranking, key) for key in self.keys)
        self.results = [_results(measurer, key) for key in self.keys]
        self.sheet, self.errors, self.sets = sheet, errors, _sets(ranking, measurer)

    def entry(self, at: int, facets: Mapping[str, str]) -> CaseEntry:
        results = [own[at] for own in self.results]
        each = ((f"result of {name}", own) for name, own in zip(self.names, results, strict=True))
        title, tone = f"{results[0]} by {self.names[0]}", _TONES.get(results[0], "good")
        kind, unit = CaseKind(title, tone, (*facets.items(), *each)), self.sheet.units[at] + 1
        return CaseEntry(self.sheet.sessions[at], str(unit), kind, self.sets[at])

    def slots(self, at: int, own: SessionScores) -> list[str]:
        size = counted(self.sheet.sizes[at], "step")
        slots = [f"Labelled wrong: {_steps(self.errors[at])}, of {size}."]
        for key, result in zip(self.keys, self.results, strict=True):
            scores = own.scores.get(key, ())
            slots += [result[at], _steps(_highest(scores)), _steps(own.flagged.get(key, ()))]
        return slots


def _variants(
    ranking: Ranking, sheet: Scoresheet, tests: StressTests
) -> Iterator[tuple[CaseEntry, CaseBody]]:
    """A sheet keeps no text of a variant, so each leads to the session that it was made from."""
    shapes = sheet.variants
    sources = [sheet.sessions[each.source] for each in shapes]
    blank = [""] * len(shapes)
    changed = replace(
        sheet,
        sessions=[f"{sources[at]} ({each.kind}, {at + 1})" for at, each in enumerate(shapes)],
        sizes=[each.size for each in shapes],
        units=[sheet.units[each.source] for each in shapes],
        workflows=blank,
        splits=blank,
        outputs=sheet.variant_outputs,
    )
    measurer = Measurer.of(tests.changed, ranking.rules, ranking.alpha)
    part = _Part(ranking, changed, [own or () for own in tests.labels], measurer)
    listed = [at for at, each in enumerate(shapes) if each.kind in counts.stressed(ranking)]
    for at, own in zip(listed, changed.scores(listed, part.keys), strict=True):
        source = Span(sources[at], opens={"case": sources[at]})
        about = Paragraph(("A stress variant of ", source, f", with its steps {shapes[at].kind}."))
        blocks = [about, *_blocks(part.names, part.slots(at, own))]
        yield part.entry(at, {counts.FORM: shapes[at].kind}), CaseBody(own.session, blocks)


def _sets(ranking: Ranking, measurer: Measurer) -> list[Sets]:
    """Sessions that fared alike share one tuple, since a tuple for each would fill the memory."""
    errors, counts_for = measurer.errors, measurer.counted
    weights = {
        counts.FOR_TOP_ONE: counts_for["top_one"],
        counts.FOR_PRIMARY: counts_for[ranking.rules.primary],
        counts.WITH_ERROR: errors > 0,
        counts.CLEAN: errors == 0,
        counts.WRONG_STEPS: errors,
    }
    for key, own in measurer.earned.items():
        weights |= {
            counts.of(counts.HITS, key): own.top_one * counts_for["top_one"],
            counts.of(counts.MISSES, key): (own.top_one < 1) & counts_for["top_one"],
            counts.of(counts.ALARMS, key): (errors == 0) & ((own.flagged > 0) | own.missing),
            counts.of(counts.MISSING, key): own.missing,
            counts.of(counts.FLAGGED, key): own.flagged,
            counts.of(counts.FOUND, key): own.found,
        }
    first = pl.DataFrame(weights).with_row_index().select(pl.col("index").min().over(list(weights)))
    distinct, places = np.unique(first.to_series().to_numpy(), return_inverse=True)
    sets: list[list[tuple[str, float]]] = [[] for _ in distinct]
    for name, column in weights.items():
        rows = np.flatnonzero(column := column[distinct].astype(float))
        pairs = {weight: (name, weight) for weight in np.unique(column).tolist()}
        for row, weight in zip(rows.tolist(), column[rows].tolist(), strict=True):
            sets[row].append(pairs[weight])
    shared = list(map(tuple, sets))
    return [shared[place] for place in places.tolist()]


def _results(measurer: Measurer, key: str) -> list[str]:
    own, clean = measurer.earned[key], measurer.errors == 0
    cases = {
        "no prediction": own.missing,
        "false alarm": clean & (own.flagged > 0),
        "right silence": clean,
        "hit": own.top_one == 1,
        "tie": own.top_one > 0,
    }
    names = [*cases, "miss"]
    numbers = np.select(list(cases.values()), list(range(len(cases))), len(cases))
    return [names[number] for number in numbers.tolist()]


def _highest(scores: Sequence[float | None]) -> list[int]:
    top = max((score for score in scores if score is not None), default=None)
    return [at for at, score in enumerate(scores) if score is not None and score == top]


def _steps(steps: Sequence[int]) -> str:
    rest = f" and {len(steps) - _STEPS_NAMED:,} more" * (len(steps) > _STEPS_NAMED)
    named = ", ".join(map(str, steps[:_STEPS_NAMED]))
    return f"step{'s' * (len(steps) > 1)} {named}{rest}" if steps else "none"


@cache
def _layout(names: tuple[str, ...], has_texts: bool) -> list[Block]:
    how = "`witnesslab traces show` prints it." if has_texts else "--show-text includes it."
    slots = [Slot(at) for at in range(1 + 3 * len(names))]
    return [*_blocks(names, slots), Paragraph(Span(f"Its text is left out. {how}", "muted"))]


def _blocks(names: Sequence[str], slots: Sequence[str]) -> Iterator[Block]:
    rows = [[name, *slots[1 + 3 * at : 4 + 3 * at]] for at, name in enumerate(names)]
    yield Paragraph(slots[0])
    yield Grid(("Ranker", "Result", "Highest score", "Flagged"), rows, range(4))


def _marks(
    wrong: Sequence[int], own: SessionScores, names: Mapping[str, str]
) -> dict[int, list[Mark]]:
    marks = {step: [Mark("labelled wrong", "bad")] for step in wrong}
    for key, scores in own.scores.items():
        highest = set(_highest(scores))
        for step, score in enumerate(scores):
            if score is not None:
                mark = Mark(f"{names[key]} {score:.3g}")
                if step in highest and len(highest) <= _TIES_MARKED:
                    mark = Mark(f"{mark.text}, its highest", "good" if step in wrong else "warn")
                marks.setdefault(step, []).append(mark)
    return marks


def _task(session: Session) -> str:
    asked = (step.text for step in session.steps if step.role == "user")
    return (session.input or next(asked, "") or session.id)[:_GLIMPSE]
