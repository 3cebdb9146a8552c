"""Packing cases for a page's explorer: an index to filter, and details that unpack on demand.

A case belongs to named sets, such as "False claims", and has facets, such as its module. A count on
the page is a query for a set and some facets, so it opens exactly the cases that it counted.
"""

import base64
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import msgspec

from witnesslab.render.blocks import Block, Explorer, Query, Style
from witnesslab.render.html import case_html

# Each set that a case is in, with what it adds to that count: 1, unless claims or steps count.
Sets = tuple[tuple[str, float], ...]

_CASES_PER_CHUNK = 100


class CaseKind(NamedTuple):
    title: str
    tone: Style  # the list puts bad cases first
    facets: tuple[tuple[str, str], ...]  # the first two stand under the title
    # Other titles, with their tones: each is for the sets whose names end in ": " and its key.
    titles: tuple[tuple[str, str, Style], ...] = ()


class CaseEntry(NamedTuple):
    id: str
    group: str  # its cluster, such as a family
    kind: CaseKind
    sets: Sets


class CaseBody(NamedTuple):
    glimpse: str  # a line that tells it from its neighbours in the list
    blocks: Sequence[Block]  # cases may share one object here, whose slots take their `texts`
    texts: Sequence[str] = ()


class Chunk(NamedTuple):
    cases: int
    packed: str


def chunks_of(bodies: Iterable[CaseBody]) -> Iterator[Chunk]:
    """A chunk holds each distinct text once, so a prompt that its cases share costs little."""
    layouts: dict[int, tuple[object, list[str]]] = {}
    stream = iter(bodies)
    while some := list(islice(stream, _CASES_PER_CHUNK)):
        texts: dict[str, int] = {}
        cases = []
        for glimpse, blocks, own in some:
            if not own:
                layout = case_html(blocks, 0)
            elif id(blocks) in layouts:
                layout = layouts[id(blocks)][1]
            else:  # kept with its blocks, so that no other object can take their id
                layout = case_html(blocks, len(own))
                layouts[id(blocks)] = blocks, layout
            parts = (glimpse, layout[0], *own, *layout[1:])
            cases.append([texts.setdefault(text, len(texts)) for text in parts])
        yield Chunk(len(some), _packed([list(texts), cases]))


def explorer_of(
    entries: Iterable[CaseEntry],
    chunks: Iterable[Chunk],
    offered: Iterable[str],
    nouns: tuple[str, str],
    groups: tuple[str, str],
    opening: Query | None = None,
) -> Explorer:
    """`chunks` hold the entries' bodies, in the same order. `offered` are the sets to choose from.

    `nouns` and `groups` name one and several, as ("case", "cases") and ("family", "families").
    `opening` is what the page lists until its reader asks for something else.
    """
    kinds: dict[CaseKind, int] = {}
    sets: dict[Sets, int] = {}
    rows = [
        (name, group, kinds.setdefault(kind, len(kinds)), sets.setdefault(own, len(sets)))
        for name, group, kind, own in entries
    ]
    held = list(chunks)
    index = {
        "rows": rows,
        "kinds": [(title, tone, dict(facets), more) for title, tone, facets, more in kinds],
        "sets": [dict(own) for own in sets],
        "sizes": [chunk.cases for chunk in held],
        "offered": list(dict.fromkeys(offered)),
        "nouns": nouns,
        "groups": groups,
        "opening": dict(opening or {}),
    }
    return Explorer(_packed(index), [chunk.packed for chunk in held])


def _packed(value: object) -> str:
    return base64.b64encode(zlib.compress(msgspec.json.encode(value), 3)).decode()
