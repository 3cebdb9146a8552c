"""What `traces cases` and `traces trial` print."""

from collections.abc import Mapping
from typing import get_args

from witnesslab.render.blocks import Block, Bullets, Grid, Heading, Outline, Paragraph
from witnesslab.traces.trial.cases.records import CaseKind
from witnesslab.traces.trial.decide.view import (
    delivery_words,
    exclusion_lines,
    leak_blocks,
    notices,
)
from witnesslab.traces.trial.run.summaries import DerivedCases, TrialRun

_STATES: Mapping[str, str] = {
    "finished": "is finished",
    "finished_before": "was already finished, so nothing was run (--again starts a new one)",
    "waiting": "has open cases",
    "invalid": "is invalid",
}


def cases_outline(derived: DerivedCases) -> Outline:
    kinds = get_args(CaseKind)
    rows = [
        (split, *(f"{counts.get(kind, 0):,}" for kind in kinds))
        for split, counts in derived.cases.items()
    ]
    blocks: list[Block] = [Grid(("Split", "Repeats", "Valid", "Near misses (generated)"), rows)]
    if left_out := exclusion_lines(derived.exclusions):
        blocks += [Heading("Left out"), Bullets(left_out)]
    counts = f"{derived.corrections:,} corrections and {derived.rules:,} rules"
    return Outline(f"Wrote these cases, {counts} to {derived.folder}.", blocks)


def run_outline(run: TrialRun, study: str) -> Outline:
    blocks: list[Block] = [
        *(Paragraph(text, notice=True) for text in notices(run.control, run.exploratory)),
        Grid(("Arm", "Cases"), [(a, delivery_words(d)) for a, d in run.delivery.items()], (0, 1)),
        *leak_blocks(run.leaks, with_text=True),
    ]
    if run.violations:
        blocks += [Heading("Violations"), Bullets([reason.text for reason in run.violations])]
    if run.waiting_for:
        blocks += [Heading("Waiting for"), Bullets(run.waiting_for)]
    then = f"Next: witnesslab traces decide {study}"
    if run.state == "waiting":
        then = "Run the same command to go on, or add --finish to count the open cases as they are."
    blocks.append(Paragraph(f"\nLooks at the test split so far: {run.looks}. Logs: {run.folder}"))
    title = f"Trial {run.trial}, on the {run.split} split, {_STATES[run.state]}."
    return Outline(title, [*blocks, Paragraph(then)])
