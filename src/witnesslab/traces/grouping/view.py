"""The view of an audit."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from witnesslab.render.blocks import (
    Block,
    Bullets,
    Chart,
    Check,
    Checks,
    Detail,
    Explorer,
    Grid,
    Heading,
    Paragraph,
    Span,
    Summary,
    Text,
    View,
    count,
    glossary,
    groups,
    linked,
    listed,
    spans,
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
from witnesslab.traces.grouping.leaks import Leak, Leakage, Link
from witnesslab.traces.grouping.rule import REQUEST
from witnesslab.traces.readers.view import tokens_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEAKS_IN_A_TERMINAL, _LEAKS_ON_A_PAGE, _PAIRS_IN_A_TERMINAL = 20, 2000, 5
_SIMILAR = "similar_request"
SYNTHETIC = "that are synthetic"
LEAKED, LARGEST, NO_SPLIT = "Leaked", "In the largest group", "no split"
_WORDS = {
    "Session": "one recorded run of an agent.",
    "Link": "something that two sessions share: a task, an opening request, a user or their text.",
    "Group": "sessions that links join, directly or through others. They are relatives.",
    "Leaked": "said of a session whose group reaches another split. A model that learned from a"
    " relative can do well on it without having learned anything general.",
}


def audit_view(
    audit: Audit,
    name: str = "traces",
    sessions: Explorer | None = None,
    source: str = "STORE",
    lacking: Mapping[str, int] = {},
) -> View:
    """`lacking` counts the `sessions` that a kind of link couldn't check."""
    every = count(audit.sessions, {})
    phrases = [
        (count(n, {"show": sessions_that(lack)}), " of ", every, f" sessions {lack}")
        for lack, n in lacking.items()
    ]
    explored: list[Block] = [Heading("Sessions"), sessions] if sessions else []
    blocks = [
        _summary(audit, source),
        *_overview(audit),
        *_splits(audit),
        *_similar_requests(audit, source),
        *(explored or _chains(audit.leakage)),
        *_groups(audit),
        *listed("Not checked", [linked(way, *phrases) for way in audit.not_checked]),
        glossary(_WORDS),
    ]
    return View(f"Audit of {name}", blocks, private=True)


def sessions_that(clause: str) -> str:
    return f"Sessions {clause}"


def leaked_into(split: str) -> str:
    return f"Leaked into {split}"


def leaked_through(kind: str) -> str:
    return f"Leaked through {label(kind).lower()}"


def linked_by(kind: str) -> str:
    return f"Linked by {label(kind).lower()}"


def size_band(size: int) -> str:
    top = 2 ** (size - 1).bit_length()
    return f"{top // 2 + 1:,} to {top:,}" if top > 2 else str(top)


def _summary(audit: Audit, source: str) -> Summary:
    doubt = "Counts are exact for the links that were checked. Other ways to leak are listed below."
    resplit = Span(f"witnesslab traces split {source} --output STUDY", "code")
    if (leakage := audit.leakage) is None:
        share = Span(percent(audit.random_split_leakage), "strong")
        rest = " of the test sessions would have a relative in another split."
        return Summary(("In a random 60/20/20 split, ", share, rest), doubt, resplit)
    if not audit.leaks:
        clean = "No leakage through the links checked: no group lies in more than one split."
        return Summary(
            Span(clean, "good"), doubt, "Keep this split, and freeze it before any test."
        )
    last, *_, first = leakage.by_gravity
    held, where = leakage.splits[last], {"split": last}
    finding = (
        Span("Leakage: ", "bad"),
        groups(leakage.leaking_groups, {"show": LEAKED}),
        " of ",
        groups(audit.groups, {}),
        " groups cross the split. ",
        count(held.into_first, {"show": leaked_into(first), **where}, "strong"),
        " of ",
        count(held.sessions, where),
        f" sessions in {last} have a relative in {first}.",
    )
    return Summary(finding, doubt, ("Split by group instead, with ", resplit, "."))


def _overview(audit: Audit) -> Iterator[Block]:
    if synthetic := audit.synthetic_sessions:
        made_up = count(synthetic, {"show": sessions_that(SYNTHETIC)})
        yield Paragraph(("Synthetic sessions, which support no claim: ", made_up, "."), True)
    if audit.leakage and any(leak.excerpts for leak in audit.leakage.leaks):
        yield Paragraph("This report holds trace text.", True)
    tokens = tokens_text(audit.tokens, audit.sessions_without_tokens)
    yield Paragraph(
        ("Sessions: ", count(audit.sessions, {}), f". Steps: {audit.steps:,}. Tokens: {tokens}.")
    )
    named = f", among them {', '.join(audit.largest)}" * bool(audit.largest)
    largest = count(audit.largest_group, {"show": LARGEST}), f"{named}."
    yield Paragraph(("Groups: ", groups(audit.groups, {}), ". Sessions in the largest: ", *largest))
    yield Paragraph(f"Distinct values on each holdout axis: {_axes(audit)}.")
    rule = (
        f"Near duplicates: a Jaccard similarity of at least {audit.rule.threshold}."
        f" Entities that link: {', '.join(audit.rule.entities) or 'none'}."
    )
    yield Detail([Paragraph(Span(rule, "muted"))])
    yield from (Paragraph(note, True) for note in audit.notes)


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
        rows = [
            (label(kind), count(n, {"show": linked_by(kind)}))
            for kind, n in audit.linked_sessions.items()
        ]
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
    yield Paragraph(("Sessions in no split: ", count(leakage.unassigned, {"split": NO_SPLIT}), "."))
    if shared := [f"{axis} {n:,}" for axis, n in leakage.shared_axes.items() if n]:
        yield Paragraph(f"In more than one split, and so not held out: {', '.join(shared)}.")


def _similar_requests(audit: Audit, source: str) -> Iterator[Block]:
    if similar := audit.similar_requests[:_LEAKS_ON_A_PAGE]:
        total, first = len(audit.similar_requests), similar[0]
        side = "split" if audit.leakage else "group"
        yield Heading("Requests that differ by a word")
        yield Paragraph(
            (
                f"Sessions that open almost like one in another {side}: {total:,}. They aren't"
                " linked, since one word can make another task. Read some, as with ",
                Span(
                    shlex.join(
                        ["witnesslab", "traces", "show", source, first.session, first.other]
                    ),
                    "code",
                ),
                ". If two are the same task, give them one task id and import them again.",
            ),
            True,
        )
        chains = (
            Leak(one.session, one.split or "", (Link(_SIMILAR, "", one.other, one.other_split),))
            for one in similar
        )
        lines = [chain_text(each, splits=bool(audit.leakage)) for each in chains]
        yield Bullets(lines, most=_PAIRS_IN_A_TERMINAL, left_out=total - len(lines))


def _chains(leakage: Leakage | None) -> Iterator[Block]:
    if leakage and leakage.leaks:
        leaks = leakage.gravest_first()
        chains = [chain_text(leak) for leak in leaks[:_LEAKS_ON_A_PAGE]]
        left_out = len(leaks) - len(chains)
        yield Heading("The chain behind each leak")
        yield Bullets(chains, most=_LEAKS_IN_A_TERMINAL, left_out=left_out)


def _split_checks(leakage: Leakage, notes: Sequence[str]) -> Checks:
    checks, first = [], next(iter(leakage.splits))
    rows: list[list[Text]] = []
    for name, split in leakage.splits.items():
        where = {"split": name}
        share = f" ({percent(split.leaked / split.sessions)})" if split.sessions else ""
        kinds: list[str | Span] = []
        for kind, number in split.by_kind.items():
            own = count(number, {"show": leaked_through(kind), **where})
            kinds += [", " * bool(kinds) + f"{kind.replace('_', ' ')} ", own]
        through = "".join(span.text for span in spans(tuple(kinds)))
        detail = f"{split.leaked:,}{share} of {split.sessions:,} leaked. {through}".strip()
        checks.append(Check("leakage", name, "failed" if split.leaked else "passed", detail))
        leaked = count(split.leaked, {"show": LEAKED, **where}, "bad" if split.leaked else "")
        gravest = count(split.into_first, {"show": leaked_into(first), **where})
        cells = count(split.sessions, where), (leaked, share), gravest if name != first else ""
        rows.append([name, *cells, tuple(kinds)])
    headers = ("Split", "Sessions", "Leaked", f"Into {first}", "Through")
    return Checks(checks, notes, [Grid(headers, rows, (0, 4))])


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
    if kind == _SIMILAR:
        return "opens almost like"
    if kind == EXACT:
        return "is an exact duplicate of"
    return "opens with the same request as" if kind == REQUEST else f"shares {kind} {value} with"


def _size_plot(audit: Audit) -> "Figure":
    sessions: Counter[int] = Counter()
    for size, number in audit.group_sizes.items():
        sessions[(size - 1).bit_length()] += size * number
    bands = range(max(4, max(sessions) + 1))
    names = [size_band(2**band).replace(" to", "\nto") for band in bands]
    with chart(height=2.4) as (figure, axes):
        counts = [sessions[band] for band in bands]
        bars = axes.bar(names, counts, color=[BLUE if band else GREY for band in bands])
        axes.bar_label(bars, [f"{n:,}" if n else "" for n in counts])
        axes.set(xlabel="Size of the session's group", ylabel="Sessions")
        axes.tick_params("x", labelrotation=90 * (len(bands) > 8))
        axes.locator_params("y", nbins=5, integer=True)
    return figure
