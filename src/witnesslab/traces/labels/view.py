"""Terminal reports of the evidence layers, each under its own heading."""

from pathlib import Path

from witnesslab.render.terminal import print_table, say
from witnesslab.traces.labels.derived import Candidates, RuleReport
from witnesslab.traces.labels.overview import Excerpt, Overview
from witnesslab.traces.readers.view import counted, print_list

_WORKFLOWS_SHOWN = 10


def print_candidates(found: Candidates, folder: Path) -> None:
    say(f"Candidates in {counted(found.sessions, 'session')}: activity, not outcomes.")
    _print_withheld(found.withheld)
    if found.episodes:
        rows = [(kind, f"{n.episodes:,}", f"{n.sessions:,}") for kind, n in found.episodes.items()]
        print_table(["Episode", "Found", "Sessions"], rows)
    else:
        say("No retries, corrections or edits followed by a test were found.")
    if shown := found.workflows[:_WORKFLOWS_SHOWN]:
        print_table(
            ["Kind", "Tools", "Sessions", "Example"],
            [
                (
                    one.kind,
                    " > ".join(one.tools),
                    f"{one.sessions:,}",
                    f"{one.examples[0].session}, steps {' '.join(map(str, one.examples[0].steps))}",
                )
                for one in shown
            ],
            title=f"Recurring workflows ({len(shown)} of {len(found.workflows):,})",
            text_columns=(0, 1, 3),
        )
    say()
    say(f"Wrote {folder / 'candidates.json'} and {', '.join(found.files)}.")


def print_rules(report: RuleReport, folder: Path) -> None:
    say(f'Rulepack "{report.rulepack}", digest {report.rulepack_digest}')
    _print_withheld(report.withheld)
    print_table(
        ["Rule", "Steps", "Sessions / examined", "Abstained"],
        [
            (name, f"{n.steps:,}", f"{n.sessions:,}/{n.examined:,}", _reasons(n.abstained))
            for name, n in report.rules.items()
        ],
        title=f"Rule labels on {counted(report.labelled_steps, 'step')}: process, not outcomes",
        text_columns=(0, 3),
    )
    say()
    say(f"Wrote {folder / 'rules.json'}, {' and '.join(report.files)}.")


def print_overview(held: Overview) -> None:
    if added := held.attached:
        say(f"Added {added.added:,}; the store held {added.already_held:,} already.")
        print_list("Bad records", [str(one) for one in added.rejected])
    tests = held.tests
    print_list(
        "Trusted test events",
        [
            f"{counted(tests.events, 'event')} from {counted(tests.reports, 'report')}."
            f" Sessions: {tests.passed:,} passed, {tests.failed:,} failed."
            + _excluded(tests.excluded)
        ],
    )
    lines = [
        f"{target} error: {n.imported:,} imported, {n.reviewed:,} reviewed.{_excluded(n.excluded)}"
        for target, n in held.labels.items()
    ]
    lines.append(f"Distinct real traces with a reviewed label: {held.reviewed_real_traces:,}.")
    print_list("Error labels, in sessions", lines)


def print_excerpts(found: list[Excerpt]) -> None:
    for one in found:
        lines = [f"{index} {text}" for index, text in one.steps.items()]
        print_list(f"{one.kind} in {one.session}", lines, len(lines))


def _print_withheld(count: int) -> None:
    if count:
        say(f"Only development data was read: a study holds back {counted(count, 'session')}.")


def _reasons(counts: dict[str, int]) -> str:
    return "; ".join(f"{count:,} ({reason})" for reason, count in counts.items())


def _excluded(counts: dict[str, int]) -> str:
    return f" Excluded: {_reasons(counts)}." if counts else ""
