"""The views of derived cases and of a trial's run."""

from collections.abc import Mapping
from typing import get_args

from witnesslab.render.blocks import Block, Grid, Paragraph, Span, Summary, Text, View, listed, step
from witnesslab.render.text import counted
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
    "planned": "would run these cases, and nothing was run",
}


def cases_view(derived: DerivedCases) -> View:
    kinds = get_args(CaseKind)
    rows = [
        (split, *(f"{counts.get(kind, 0):,}" for kind in kinds))
        for split, counts in derived.cases.items()
    ]
    total = sum(sum(counts.values()) for counts in derived.cases.values())
    summary = Summary(
        f"The traces give {counted(total, 'case')}.",
        "Near misses are generated, and were never observed, so some may be unrealistic.",
        step("Read a few of them, then try a candidate", "witnesslab traces trial"),
    )
    grid = Grid(("Split", "Repeats", "Valid", "Near misses (generated)"), rows)
    blocks: list[Block] = [summary, grid]
    blocks += listed("Left out", exclusion_lines(derived.exclusions))
    counts = f"{derived.corrections:,} corrections and {derived.rules:,} rules"
    return View(f"Wrote these cases, {counts} to {derived.folder}.", blocks)


def trial_run_view(run: TrialRun, study: str = "STUDY", *, with_text: bool = False) -> View:
    """`with_text` shows the text of each leak, which may come from a trace."""
    blocks: list[Block] = [
        _summary(run, study),
        *(Paragraph(text, notice=True) for text in notices(run.control, run.exploratory)),
        Grid(("Arm", "Cases"), [(a, _cases(d, run)) for a, d in run.delivery.items()], (0, 1)),
        *leak_blocks(run.leaks, with_text=with_text),
        *listed("Violations", [reason.text for reason in run.violations]),
        *listed("Waiting for", run.waiting_for),
        *listed("Size", [text for text in (run.stage, run.design and run.design.advice) if text]),
        *listed("Take care", run.cautions),
    ]
    title = f"Trial {run.trial}, on the {run.split} split, {_STATES[run.state]}."
    if run.state == "planned":
        return View(title, blocks)
    blocks.append(Paragraph(f"\nLooks at the test split so far: {run.looks}. Logs: {run.folder}"))
    if run.trace_store:
        blocks.append(Paragraph(f"The agent's traces are in the store {run.trace_store}"))
    return View(title, blocks)


def _summary(run: TrialRun, study: str) -> Summary:
    total = sum(sum(own.values()) for own in run.delivery.values())
    arms = counted(len(run.delivery), "arm")
    if run.state == "planned":
        left = sum(own.get("missing", 0) for own in run.delivery.values())
        doubt = "This tries no arm, so one may still fail or turn out to leak."
        return Summary(f"Over {arms}, {left:,} cases are left.", doubt, "Run it without --dry-run.")
    done = sum(own.get("delivered", 0) for own in run.delivery.values())
    then: Text = Span(f"witnesslab traces decide {study}", "code")
    if run.state == "waiting":
        then = "Run the same command to go on, or add --finish to count the open cases as they are."
    doubt = "Nothing is scored yet, so this doesn't say whether the candidate is better."
    if run.state == "invalid":
        doubt = "Whatever its arms answered, it can support no claim. The reasons are below."
    return Summary(f"Over {arms}, {done:,} of {total:,} cases have a usable reply.", doubt, then)


def _cases(delivery: Mapping[str, int], run: TrialRun) -> str:
    words = {"missing": "to run"} if run.state == "planned" else {}
    return delivery_words({words.get(name, name): count for name, count in delivery.items()})
