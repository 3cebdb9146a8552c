"""What sessions are compared by: the shingles of what was said and done, less boilerplate."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import msgspec
import numpy as np
import polars as pl
from scipy import sparse

from witnesslab.records.shards import map_shards
from witnesslab.traces.grouping.shingles import (
    WORDS_PER_SHINGLE,
    Shingled,
    ShingleTable,
    shingle_table,
    shingled,
    text_shards,
)
from witnesslab.traces.grouping.words import Indices
from witnesslab.traces.store import Traces, TraceShard

FEWEST_WITH_BOILERPLATE = 10


class Boilerplate(msgspec.Struct, frozen=True):
    """What was left out of the comparison, apart from system messages."""

    shingles: int = 0
    sessions: int = 0


def content_table(sources: Sequence[Traces]) -> ShingleTable:
    shards = (shard for traces in sources for shard in traces.shards())
    results = map_shards(_shingled_sessions, shards, large=any(each.large for each in sources))
    return shingle_table(piece for pieces in results for piece in pieces)


def content_texts(shard: TraceShard) -> list[str]:
    """Each session's task statement and steps, without its system messages."""
    call = pl.concat_str(
        pl.element().struct["name"], pl.element().struct["arguments"], separator=" "
    )
    calls = pl.col("calls").list.eval(call).list.join(" ")
    said = pl.concat_str("text", calls, "observation", separator=" ", ignore_nulls=True)
    steps = shard.step_table().lazy().filter(pl.col("role") != "system")
    bodies = steps.select(id="session", said=said).group_by("id").agg(pl.col("said").str.join(" "))
    whole = shard.session_table().lazy().join(bodies, on="id", how="left", maintain_order="left")
    texts = whole.select(pl.concat_str("input", "said", separator=" ", ignore_nulls=True))
    return texts.collect().to_series().to_list()


def _shingled_sessions(shard: TraceShard) -> list[Shingled]:
    return [shingled(texts) for texts in text_shards(content_texts(shard))]


def without_boilerplate(
    table: ShingleTable, samples: Iterable[Indices]
) -> tuple[ShingleTable, Boilerplate]:
    """Drop the shingles that most of some sample of otherwise unrelated sessions hold.

    A session that is only a lightly edited copy of that common text keeps it all. Otherwise near
    copies that made up most of a store would hide one another.
    """
    shared = table.shared
    common = np.zeros(shared.shape[1], bool)
    copies = np.zeros(shared.shape[0], bool)
    for sample in samples:
        found = _held_by_most(shared, sample)
        if found.any():
            held = _row_sums(found[shared.indices], shared)
            own, lacking = table.sizes - held, np.count_nonzero(found) - held
            copies |= (own < WORDS_PER_SHINGLE + 2 * lacking) & (4 * lacking < held)
            common |= found
    if not common.any():
        return table, Boilerplate()
    dropped = common[shared.indices] & np.repeat(~copies, np.diff(shared.indptr))
    lost = _row_sums(dropped, shared)
    bounds = shared.indptr - np.concatenate([[0], np.cumsum(lost)]).astype(shared.indptr.dtype)
    kept = shared.indices[~dropped]
    rest = sparse.csr_array((np.ones(len(kept), np.int8), kept, bounds), shared.shape)
    removed = Boilerplate(int(common.sum()) if lost.any() else 0, int(np.count_nonzero(lost)))
    return ShingleTable(rest, table.sizes - lost), removed


def _held_by_most(shared: sparse.csr_array, sample: Indices) -> np.ndarray:
    holders = np.zeros(shared.shape[1], np.int32)
    if len(sample) >= FEWEST_WITH_BOILERPLATE:
        for part in np.array_split(sample, 1 + len(sample) // 4096):
            np.add.at(holders, shared[part].indices, np.int32(1))
    return holders >= max(FEWEST_WITH_BOILERPLATE, len(sample) // 2 + 1)


def _row_sums(flags: np.ndarray, shared: sparse.csr_array) -> Indices:
    counts = [np.count_nonzero(flags[a:b]) for a, b in pairwise(shared.indptr.tolist())]
    return np.array(counts, np.intp)
