"""The views of the evidence layers, each under its own heading."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from witnesslab.render.blocks import Block, Grid, Heading, Paragraph, View, listed
from witnesslab.render.text import counted
from witnesslab.traces.labels.derived import Candidates, RuleReport
from witnesslab.traces.labels.overview import Excerpt, Overview

_SHOWN = 10


def candidates_view(found: Candidates, folder: Path, cited: Sequence[Excerpt] = ()) -> View:
    episodes = [(kind, f"{n.episodes:,}", f"{n.sessions:,}") for kind, n in found.episodes.items()]
    blocks: list[Block] = [
        *_withheld(found.withheld),
        Grid(["Episode", "Found", "Sessions"], episodes)
        if episodes
        else Paragraph("No retries, corrections or edits followed by a test were found."),
    ]
    if shown := found.workflows[:_SHOWN]:
        rows = [
            (
                one.kind,
                " > ".join(one.tools),
                f"{one.sessions:,}",
                f"{one.examples[0].session}, steps {' '.join(map(str, one.examples[0].steps))}",
            )
            for one in shown
        ]
        blocks.append(Heading(f"Recurring workflows ({len(shown)} of {len(found.workflows):,})"))
        blocks.append(Grid(["Kind", "Tools", "Sessions", "Example"], rows, (0, 1, 3)))
    blocks.append(Paragraph(f"Wrote {folder / 'candidates.json'} and {', '.join(found.files)}."))
    title = f"Candidates in {counted(found.sessions, 'session')}: activity, not outcomes."
    return View(title, [*blocks, *_excerpts(cited)])


def labels_view(
    held: Overview, folder: Path, rules: RuleReport | None = None, cited: Sequence[Excerpt] = ()
) -> View:
    ruled = _rules(rules, folder) if rules else ()
    return View("Labels and test results", [*ruled, *_excerpts(cited), *_held(held)])


def _rules(report: RuleReport, folder: Path) -> Iterator[Block]:
    yield Paragraph(f'Rulepack "{report.rulepack}", digest {report.rulepack_digest}')
    yield from _withheld(report.withheld)
    yield Heading(f"Rule labels on {counted(report.labelled_steps, 'step')}: process, not outcomes")
    rows = [
        (name, f"{n.steps:,}", f"{n.sessions:,}/{n.examined:,}", _reasons(n.abstained))
        for name, n in report.rules.items()
    ]
    yield Grid(["Rule", "Steps", "Sessions / examined", "Abstained"], rows, (0, 3))
    yield Paragraph(f"Wrote {folder / 'rules.json'}, {' and '.join(report.files)}.")


def _held(held: Overview) -> Iterator[Block]:
    if added := held.attached:
        yield Paragraph(f"Added {added.added:,}; the store held {added.already_held:,} already.")
        yield from listed("Bad records", [str(one) for one in added.rejected], _SHOWN)
    tests = held.tests
    yield Heading("Trusted test events", 3)
    yield Paragraph(
        f"{counted(tests.events, 'event')} from {counted(tests.reports, 'report')}."
        f" Sessions: {tests.passed:,} passed, {tests.failed:,} failed.{_excluded(tests.excluded)}"
    )
    lines = [
        f"{target} error: {n.imported:,} imported, {n.reviewed:,} reviewed.{_excluded(n.excluded)}"
        for target, n in held.labels.items()
    ]
    lines.append(f"Distinct real traces with a reviewed label: {held.reviewed_real_traces:,}.")
    yield from listed("Error labels, in sessions", lines)


def _excerpts(found: Sequence[Excerpt]) -> Iterator[Block]:
    for one in found:
        lines = [f"{index} {text}" for index, text in one.steps.items()]
        yield from listed(f"{one.kind} in {one.session}", lines)


def _withheld(count: int) -> Iterator[Block]:
    if count:
        held_back = counted(count, "session")
        yield Paragraph(f"Only development data was read: a study holds back {held_back}.")


def _reasons(counts: dict[str, int]) -> str:
    return "; ".join(f"{count:,} ({reason})" for reason, count in counts.items())


def _excluded(counts: dict[str, int]) -> str:
    return f" Excluded: {_reasons(counts)}." if counts else ""
