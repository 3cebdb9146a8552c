"""The view of an audit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from witnesslab.render.blocks import (
    Block,
    Bullets,
    Chart,
    Check,
    Checks,
    Detail,
    Grid,
    Heading,
    Paragraph,
    Span,
    Text,
    View,
    listed,
)
from witnesslab.render.charts import (
    BLUE,
    GREY,
    chart,
)
from witnesslab.render.text import label, percent
from witnesslab.traces.grouping.audit import Audit
from witnesslab.traces.grouping.giants import GiantGroup, Sizes
from witnesslab.traces.grouping.groups import EXACT, NEAR
from witnesslab.traces.grouping.leaks import Leak, Leakage
from witnesslab.traces.grouping.rule import REQUEST
from witnesslab.traces.readers.view import tokens_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEAKS_IN_A_TERMINAL, _LEAKS_ON_A_PAGE = 20, 2000


def audit_view(audit: Audit, name: str = "traces") -> View:
    chains = _chains(audit.leakage) if audit.leakage else ()
    unseen = listed("Not checked", audit.not_checked)
    blocks = [*_overview(audit), *_splits(audit), *unseen, *_groups(audit), *chains]
    return View(f"Audit of {name}", blocks, private=True)


def _overview(audit: Audit) -> Iterator[Block]:
    yield Paragraph(_finding(audit))
    if synthetic := audit.synthetic_sessions:
        yield Paragraph(f"Synthetic sessions, which support no claim: {synthetic:,}.", True)
    if audit.leakage and any(leak.excerpts for leak in audit.leakage.leaks):
        yield Paragraph("This report holds trace text.", True)
    tokens = tokens_text(audit.tokens, audit.sessions_without_tokens)
    yield Paragraph(f"Sessions: {audit.sessions:,}. Steps: {audit.steps:,}. Tokens: {tokens}.")
    yield Paragraph(f"Groups: {audit.groups:,}. Sessions in the largest: {audit.largest_group:,}.")
    yield Paragraph(f"Distinct values on each holdout axis: {_axes(audit)}.")
    rule = (
        f"Near duplicates: a Jaccard similarity of at least {audit.rule.threshold}."
        f" Entities that link: {', '.join(audit.rule.entities) or 'none'}."
    )
    yield Detail([Paragraph(Span(rule, "muted"))])
    yield from (Paragraph(note, True) for note in audit.notes)


def _finding(audit: Audit) -> Span:
    if audit.leakage is None:
        return Span(
            f"In a random 60/20/20 split, {percent(audit.random_split_leakage)} of the test"
            " sessions would have a relative in another split.",
            "strong",
        )
    if not audit.leaks:
        return Span(
            "No leakage through the links checked: no group lies in more than one split.", "good"
        )
    crossing = f"{audit.leakage.leaking_groups:,} of {audit.groups:,}"
    return Span(f"Leakage: {crossing} groups cross the split.", "bad")


def _axes(audit: Audit) -> str:
    parts = [
        f"{name} {axis.values:,}"
        + (f" (none on {axis.sessions_without:,} sessions)" if axis.sessions_without else "")
        for name, axis in audit.axes.items()
        if axis.values
    ]
    return ", ".join(parts) or "none is recorded"


def _groups(audit: Audit) -> Iterator[Block]:
    heading = Heading("Groups")
    yield heading if audit.linked_sessions else Detail([heading])
    yield Chart(partial(_size_plot, audit), name="group-sizes")
    if audit.linked_sessions:
        rows = [(label(kind), f"{count:,}") for kind, count in audit.linked_sessions.items()]
        yield Grid(("Linked by", "Sessions"), rows)
    yield from _sizes("With --entities", audit.undeclared_entities)
    if audit.giant:
        yield from _giant(audit.giant)


def _giant(giant: GiantGroup) -> Iterator[Block]:
    yield Heading(f"A giant group of {giant.sessions:,} sessions formed around {giant.group}")
    yield Paragraph("No link was cut. The last two tables show what other rules would give.")
    rows = [(label(one.kind), Span(one.value, "code"), f"{one.sessions:,}") for one in giant.values]
    yield Grid(("Joined by", "Value", "Sessions"), rows, (0, 1))
    yield from _sizes("Without links by", giant.without_kind)
    yield from _sizes("With --threshold", giant.by_threshold)


def _sizes(changed: str, sizes: Sequence[Sizes]) -> Iterator[Block]:
    if sizes:
        rows = [(each.rule, f"{each.groups:,}", f"{each.largest_group:,}") for each in sizes]
        yield Grid((changed, "Groups", "Largest"), rows)


def _splits(audit: Audit) -> Iterator[Block]:
    if (leakage := audit.leakage) is None:
        skipped = Check("leakage", "split", "skipped", "No split was given to check.")
        yield Checks([skipped], audit.notes, shown_as=[])
        return
    yield Heading("Splits")
    yield _split_checks(
        leakage, [*audit.notes, *(f"Not checked: {way}" for way in audit.not_checked)]
    )
    yield Paragraph(
        "A session is leaked when its group reaches another split."
        f" Sessions in no split: {leakage.unassigned:,}."
    )
    if shared := [f"{axis} {count:,}" for axis, count in leakage.shared_axes.items() if count]:
        yield Paragraph(f"In more than one split, and so not held out: {', '.join(shared)}.")


def _chains(leakage: Leakage) -> Iterator[Block]:
    if chains := [chain_text(leak) for leak in leakage.leaks[:_LEAKS_ON_A_PAGE]]:
        left_out = len(leakage.leaks) - len(chains)
        yield Heading("The chain behind each leak")
        yield Bullets(chains, most=_LEAKS_IN_A_TERMINAL, left_out=left_out)


def _split_checks(leakage: Leakage, notes: Sequence[str]) -> Checks:
    checks, rows = [], []
    for name, split in leakage.splits.items():
        share = f" ({percent(split.leaked / split.sessions)})" if split.sessions else ""
        leaked = Span(f"{split.leaked:,}{share}", "bad" if split.leaked else "")
        kinds = ", ".join(f"{kind.replace('_', ' ')} {n:,}" for kind, n in split.by_kind.items())
        detail = f"{leaked.text} of {split.sessions:,} leaked. {kinds}".strip()
        checks.append(Check("leakage", name, "failed" if split.leaked else "passed", detail))
        rows.append((name, f"{split.sessions:,}", leaked, kinds))
    return Checks(checks, notes, [Grid(("Split", "Sessions", "Leaked", "Through"), rows, (0, 3))])


def chain_text(leak: Leak, *, splits: bool = True) -> Text:
    def session(name: str, split: str | None) -> list[str | Span]:
        return [Span(name, "code"), *[Span(f" [{split or 'no split'}]", "muted")] * splits]

    parts = session(leak.session, leak.split)
    for place, link in enumerate(leak.chain):
        parts += [
            f"{', which' * bool(place)} {link_text(link.kind, link.value)} ",
            *session(link.session, link.split),
        ]
    return (*parts, *(Span(text, "quote") for text in leak.excerpts))


def link_text(kind: str, value: str) -> str:
    if kind == NEAR:
        return f"is a near duplicate ({value}) of"
    if kind == EXACT:
        return "is an exact duplicate of"
    return "opens with the same request as" if kind == REQUEST else f"shares {kind} {value} with"


def _size_plot(audit: Audit) -> "Figure":
    sessions: Counter[int] = Counter()
    for size, groups in audit.group_sizes.items():
        sessions[(size - 1).bit_length()] += size * groups
    bands = range(max(4, max(sessions) + 1))
    names = [f"{2 ** (n - 1) + 1:,}\nto {2**n:,}" if n > 1 else str(2**n) for n in bands]
    with chart(height=2.4) as (figure, axes):
        counts = [sessions[band] for band in bands]
        bars = axes.bar(names, counts, color=[BLUE if band else GREY for band in bands])
        axes.bar_label(bars, [f"{count:,}" if count else "" for count in counts])
        axes.set(xlabel="Size of the session's group", ylabel="Sessions")
        axes.locator_params("y", nbins=5, integer=True)
    return figure
