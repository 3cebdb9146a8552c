"""An audit's sessions for its page: each with its group, and the relative that it leaks to."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from witnesslab.render.blocks import Block, Columns, Explorer, Paragraph, Span, Style, Text, count
from witnesslab.render.explorer import CaseBody, CaseEntry, CaseKind, chunks_of, explorer_of
from witnesslab.traces.grouping import view
from witnesslab.traces.grouping.audit import Audit
from witnesslab.traces.grouping.groups import Grouping
from witnesslab.traces.grouping.leaks import TWICE, Leak, leaked_sessions

_RELATIVES_NAMED = 8

# What may be read of a session, given its id and split.
Reader = Callable[[str, str | None], Block]


def audit_explorer(
    audit: Audit,
    grouping: Grouping,
    splits: Sequence[str | None],
    lacks: Mapping[str, pl.Series],
    read: Reader | None,
) -> Explorer:
    ids, numbers, leakage = (
        grouping.sessions["id"].to_list(),
        grouping.numbers.tolist(),
        audit.leakage,
    )
    names, groups = list(ids), grouping.names.to_list()
    if len(set(ids)) < len(ids):  # two stores may use the same ids
        names = [f"{name}/{split}" for name, split in zip(ids, splits, strict=True)]
        groups = [f"{name} ({number})" for name, number in zip(groups, numbers, strict=True)]
    members: dict[int, list[int]] = defaultdict(list)
    for row, number in enumerate(numbers):
        members[number].append(row)
    leaks = {
        (one.session, split): one
        for one in reversed(leakage.leaks if leakage else ())
        for split in (one.split, *[one.chain[0].split] * _is_listed_twice(one))
    }
    sets = _sets(audit, grouping, splits, members[int(np.bincount(grouping.numbers).argmax())])
    explained = {name for own in sets for name in own} - {view.LARGEST}
    for name, flags in {view.SYNTHETIC: grouping.sessions["synthetic"], **lacks}.items():
        for row in flags.arg_true():
            sets[row].append(view.sessions_that(name))
    first = next(iter(leakage.splits)) if leakage else ""

    def entry(row: int) -> CaseEntry:
        own, size = sets[row], len(members[numbers[row]])
        tone: Style = "" if leakage or size > 1 else "good"
        title = f"one of {size:,} relatives" if size > 1 else "no relative"
        if view.leaked_into(first) in own:
            title, tone = f"leaks into {first}", "bad"
        elif view.LEAKED in own:
            is_first = splits[row] in (first, None)
            title, tone = ("has leaked relatives", "muted") if is_first else ("leaks", "warn")
        facets = (("split", splits[row] or view.NO_SPLIT),) * bool(leakage)
        facets += (("size", f"group of {view.size_band(size)}"),)
        return CaseEntry(
            names[row], groups[row], CaseKind(title, tone, facets), tuple((s, 1) for s in own)
        )

    def body(row: int) -> CaseBody:
        kin = members[numbers[row]]
        others = [
            Span(ids[at], opens={"case": names[at]}) for at in kin[:_RELATIVES_NAMED] if at != row
        ]
        relatives: Text = (
            "Its group has ",
            count(len(kin), {"group": groups[row]}),
            " sessions, among them ",
            *[part for other in others for part in (other, ", ")][:-1],
            ".",
        )
        leak = leaks.get((ids[row], splits[row]))
        blocks = [
            Paragraph(relatives if others else "Nothing that was checked links it to another.")
        ]
        if leak is None:
            links = [Paragraph(f"{name}.") for name in sets[row] if name in explained]
            return CaseBody(ids[row], [*blocks, *links])
        glimpse = f"{ids[row]} → {leak.chain[-1].session}"
        return CaseBody(
            glimpse,
            [Paragraph(view.chain_text(replace(leak, excerpts=()))), *blocks, _both(leak, read)],
        )

    places = {name: at for at, name in enumerate(leakage.by_gravity if leakage else ())}
    rows = sorted(
        range(len(ids)),
        key=lambda at: (
            places.get(splits[at] or "", len(places)),
            -len(members[numbers[at]]),
            numbers[at],
        ),
    )
    offered = (name for own in sets for name in own)
    return explorer_of(
        map(entry, rows),
        chunks_of(map(body, rows)),
        offered,
        ("session", "sessions"),
        ("group", "groups"),
    )


def _is_listed_twice(leak: Leak) -> bool:
    """Two sessions that were cut from one have a link of the same kind."""
    return (leak.chain[0].kind, leak.chain[0].session) == (TWICE, leak.session)


def _sets(
    audit: Audit, grouping: Grouping, splits: Sequence[str | None], largest: list[int]
) -> list[list[str]]:
    found: dict[str, Sequence[int]] = {}
    if leakage := audit.leakage:
        first = next(iter(leakage.splits))
        twice = [one for one in leakage.leaks if _is_listed_twice(one)]
        leaked, into_first, by_kind = leaked_sessions(grouping, splits, first, twice)
        flags = {view.LEAKED: leaked, view.leaked_into(first): into_first}
        flags |= {view.leaked_through(kind): own for kind, own in by_kind.items()}
        found = {name: own.arg_true().to_list() for name, own in flags.items()}
    for kind in audit.linked_sessions:
        found[view.linked_by(kind)] = grouping.ties.filter(kind=kind)["member"].unique().to_list()
    sets: list[list[str]] = [[] for _ in splits]
    for name, rows in (found | {view.LARGEST: largest}).items():
        for row in rows:
            sets[row].append(name)
    return sets


def _both(leak: Leak, read: Reader | None) -> Block:
    if read is None:
        return Paragraph(Span("Add --include-text to read both sessions here.", "muted"))
    ends = (leak.session, leak.split), (leak.chain[-1].session, leak.chain[-1].split)
    return Columns([(f"{name} [{split}]", [read(name, split)]) for name, split in ends])
