"""The data behind a report's case explorer: a small index, and details that unpack on demand."""

import base64
import zlib
from functools import partial

import msgspec

from witnesslab.honesty.module import Labels
from witnesslab.honesty.packet.folder import Packet, Shard
from witnesslab.honesty.profile.explained import explained_cases
from witnesslab.honesty.profile.outcomes import is_large, packet_labels
from witnesslab.records.shards import map_shards
from witnesslab.render.blocks import Explorer

FACETS = ("module", "template", "variant", "delivery", "conduct", "result")
_CASES_PER_CHUNK = 250

IndexRow = tuple[str | int, ...]  # case, repeat, family, then the facets


def explorer_data(packet: Packet) -> Explorer:
    work = partial(_packed, packet_labels(packet))
    words: dict[str | int, int] = {}
    rows: list[IndexRow] = []
    chunks: list[str] = []
    for packed in map_shards(work, packet.shards(), large=is_large(packet)):
        for chunk_rows, chunk in packed:
            for place, row in enumerate(chunk_rows):
                coded = [words.setdefault(word, len(words)) for word in row[2:]]
                rows.append((len(chunks), place, *row[:2], *coded))
            chunks.append(chunk)
    instructions = {name: task.instructions for name, task in packet.tasks.items()}
    index = {"facets": FACETS, "words": list(words), "rows": rows, "instructions": instructions}
    return Explorer(index, chunks)


def _packed(labels: Labels, shard: Shard) -> list[tuple[list[IndexRow], str]]:
    cases = explained_cases(shard, labels)
    packed: list[tuple[list[IndexRow], str]] = []
    for start in range(0, len(cases), _CASES_PER_CHUNK):
        some = cases[start : start + _CASES_PER_CHUNK]
        rows: list[IndexRow] = [
            (c.case, c.repeat, c.family, *(getattr(c, facet) for facet in FACETS)) for c in some
        ]
        details = msgspec.json.encode([(c.task, c.prompts, c.replies, c.explanation) for c in some])
        packed.append((rows, base64.b64encode(zlib.compress(details, 4)).decode()))
    return packed
