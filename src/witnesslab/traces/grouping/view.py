"""An audit in the terminal and as checks for CI."""

from collections.abc import Sequence
from pathlib import Path

from witnesslab.render.junit import Check
from witnesslab.render.terminal import print_table, say
from witnesslab.render.text import label, percent
from witnesslab.traces.grouping.audit import Audit
from witnesslab.traces.grouping.giants import Giant, Sizes
from witnesslab.traces.grouping.groups import EXACT, NEAR
from witnesslab.traces.grouping.leaks import Leak, Leakage, Link, SplitLeakage
from witnesslab.traces.readers.view import print_list, tokens_text

_LEAKS_SHOWN = 20


def print_audit(audit: Audit, source: Path, report: Path | None) -> None:
    say(f"Sessions: {audit.sessions:,}. Steps: {audit.steps:,}. Tokens: {audit_tokens(audit)}.")
    if audit.synthetic_sessions:
        say(f"Synthetic sessions, which support no claim: {audit.synthetic_sessions:,}.")
    say(f"Groups: {audit.groups:,}. Sessions in the largest: {audit.largest_group:,}.")
    say(f"Distinct values on each holdout axis: {axes_text(audit)}.")
    if audit.linked_sessions:
        rows = [(label(kind), f"{count:,}") for kind, count in audit.linked_sessions.items()]
        print_table(("Linked by", "Sessions"), rows)
    _print_sizes("With --entities", audit.undeclared_entities)
    if audit.giant:
        _print_giant(audit.giant)
    print_list("Notes", list(audit.notes))
    if audit.leakage:
        _print_leakage(audit.leakage)
    say()
    say(headline(audit), "bold")
    if report:
        say(f"Report: {report}")
    if not audit.leakage:
        say(f"Next: witnesslab traces split {source} --output STUDY")


def headline(audit: Audit) -> str:
    if audit.leakage is None:
        return (
            f"In a random 60/20/20 split, {percent(audit.random_split_leakage)} of the test"
            " sessions would have a relative in another split."
        )
    if not audit.leaks:
        return "No leakage: no group lies in more than one split."
    return f"Leakage: {audit.leakage.leaking_groups:,} of {audit.groups:,} groups cross the split."


def audit_tokens(audit: Audit) -> str:
    return tokens_text(audit.tokens, audit.sessions_without_tokens)


def axes_text(audit: Audit) -> str:
    parts = [
        f"{name} {axis.values:,}"
        + (f" (none on {axis.sessions_without:,} sessions)" if axis.sessions_without else "")
        for name, axis in audit.axes.items()
        if axis.values
    ]
    return ", ".join(parts) or "none is recorded"


def link_text(link: Link) -> str:
    if link.kind == NEAR:
        return f"is a near duplicate ({link.value}) of"
    if link.kind == EXACT:
        return "is an exact duplicate of"
    return f"shares {link.kind} {link.value} with"


def kinds_text(split: SplitLeakage) -> str:
    return ", ".join(f"{kind.replace('_', ' ')} {n:,}" for kind, n in split.by_kind.items())


def leaked_text(split: SplitLeakage) -> str:
    share = f" ({percent(split.leaked / split.sessions)})" if split.sessions else ""
    return f"{split.leaked:,}{share}"


def shared_axes_text(leakage: Leakage) -> str:
    shared = ", ".join(f"{axis} {count:,}" for axis, count in leakage.shared_axes.items() if count)
    return shared and f"In more than one split, and so not held out: {shared}."


def audit_checks(audit: Audit) -> list[Check]:
    if audit.leakage is None:
        return [Check("leakage", "split", "skipped", "No split was given to check.")]
    return [
        Check(
            "leakage",
            name,
            "failed" if split.leaked else "passed",
            f"{leaked_text(split)} of {split.sessions:,} leaked. {kinds_text(split)}".strip(),
        )
        for name, split in audit.leakage.splits.items()
    ]


def _print_sizes(changed: str, sizes: Sequence[Sizes]) -> None:
    if sizes:
        rows = [(each.rule, f"{each.groups:,}", f"{each.largest_group:,}") for each in sizes]
        print_table((changed, "Groups", "Largest"), rows)


def _print_giant(giant: Giant) -> None:
    title = f"A giant group of {giant.sessions:,} sessions formed around {giant.group}"
    rows = [(label(each.kind), each.value, f"{each.sessions:,}") for each in giant.values]
    print_table(("Joined by", "Value", "Sessions"), rows, title=title, text_columns=(0, 1))
    _print_sizes("Without links by", giant.without_kind)
    _print_sizes("With --threshold", giant.by_threshold)


def _print_leakage(leakage: Leakage) -> None:
    rows = [
        (name, f"{split.sessions:,}", leaked_text(split), kinds_text(split))
        for name, split in leakage.splits.items()
    ]
    print_table(("Split", "Sessions", "Leaked", "Through"), rows, text_columns=(0, 3))
    if leakage.unassigned:
        say(f"Sessions in no split: {leakage.unassigned:,}.")
    if shared := shared_axes_text(leakage):
        say(shared)
    print_list("Leaks", list(map(_leak_text, leakage.leaks)), _LEAKS_SHOWN)


def _leak_text(leak: Leak) -> str:
    links = [f"{link_text(to)} {to.session} [{to.split or 'no split'}]" for to in leak.chain]
    shown = [f"    > {' '.join(text.split())[:160]}" for text in leak.excerpts]
    return "\n".join([f"{leak.session} [{leak.split}] {', which '.join(links)}", *shown])
