"""What sessions are compared by: the shingles of what was said and done, less boilerplate."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import msgspec
import numpy as np
import polars as pl
from scipy import sparse

from witnesslab.records.shards import map_shards
from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.sharing import ShingleTable, shingle_table
from witnesslab.traces.grouping.shingles import WORDS_PER_SHINGLE, Shingled, shingled, text_shards
from witnesslab.traces.store import Traces, TraceShard

FEWEST_WITH_BOILERPLATE = 10
_SHORTEST_REQUEST = 15  # bytes; shorter ones are greetings and "go on"
_SHORTEST_EXACT_REQUEST = 40


class Boilerplate(msgspec.Struct, frozen=True):
    """What was left out of the comparison, apart from system messages."""

    shingles: int = 0
    sessions: int = 0


def read_content(
    sources: Sequence[Traces], exact_requests: bool
) -> tuple[ShingleTable, list[str | None]]:
    """The sessions' shingles, and a digest of each one's opening request."""
    shards = (shard for traces in sources for shard in traces.shards())
    large = any(traces.large for traces in sources)
    requests: list[str | None] = []

    def pieces() -> Iterator[Shingled]:
        for shingles, digests in map_shards(
            partial(_read_shard, exact_requests), shards, large=large
        ):
            requests.extend(digests)
            yield from shingles

    return shingle_table(pieces()), requests


def content_texts(sessions: pl.DataFrame, steps: pl.LazyFrame) -> pl.DataFrame:
    """Each session's `content`, without its system messages, and the user's `opening` turns."""
    return _texts(sessions, steps).collect()


def opening_requests(shard: TraceShard) -> pl.Series:
    texts = _texts(shard.session_table(), pl.scan_parquet(shard.step_bytes))
    turns = texts.select("opening").collect().to_series().to_list()
    return pl.Series([_opening_request(own or ()) for own in turns], dtype=pl.String)


def _texts(sessions: pl.DataFrame, steps: pl.LazyFrame) -> pl.LazyFrame:
    fields = pl.element().struct
    call = pl.concat_str(fields["name"], fields["arguments"], separator=" ")
    calls = pl.col("calls").list.eval(call).list.join(" ")
    said = pl.concat_str("text", calls, "observation", separator=" ", ignore_nulls=True)
    bodies = (
        steps.filter(pl.col("role") != "system")
        .select(id="session", said=said, asked=pl.when(role="user").then("text"))
        .group_by("id")
        .agg(pl.col("said").str.join("\n"), pl.col("asked").drop_nulls().head(2))
    )
    whole = sessions.lazy().join(bodies, on="id", how="left", maintain_order="left")
    return whole.select(
        "id",
        content=pl.concat_str("input", "said", separator="\n", ignore_nulls=True),
        opening=pl.when(input="").then("asked").otherwise(pl.concat_list("input")),
    )


def _read_shard(exact: bool, shard: TraceShard) -> tuple[list[Shingled], list[str | None]]:
    texts = content_texts(shard.session_table(), shard.step_table().lazy())
    requests = (_request(turns or [""], exact) for turns in texts["opening"].to_list())
    digests = [hashlib.sha256(each).hexdigest()[:16] if each else None for each in requests]
    return [shingled(batch) for batch in text_shards(texts["content"])], digests


def _request(turns: list[str], exact: bool) -> bytes | None:
    """The opening request, less spacing, stops and case."""
    if exact:
        first = turns[0].strip().encode()
        return first if len(first) >= _SHORTEST_EXACT_REQUEST else None
    request = _opening_request(turns).encode()
    return request.lower().translate(None, b" \t\r\n.,;:!?") if request else None


def _opening_request(turns: Iterable[str]) -> str:
    """The user's first turn or, after a greeting, the second. It is empty if both are short."""
    return next((it for it in map(str.strip, turns) if len(it.encode()) >= _SHORTEST_REQUEST), "")


def without_boilerplate(
    table: ShingleTable, samples: Iterable[Indices]
) -> tuple[ShingleTable, Boilerplate]:
    """Drop the shingles that most of some sample of otherwise unrelated sessions hold.

    A session that is only a lightly edited copy of that common text keeps it all, and if most are
    such copies it is no boilerplate. Otherwise near copies that filled a store would go unseen.
    """
    shared = table.shared
    common = np.zeros(shared.shape[1], bool)
    copies = np.zeros(shared.shape[0], bool)
    for sample in samples:
        found = _held_by_most(shared, sample)
        if found.any():
            held = _row_sums(found[shared.indices], shared)
            own, lacking = table.sizes - held, np.count_nonzero(found) - held
            holds_it = 4 * lacking < held
            # An edit takes away about as many shingles as it adds, and a task takes none away.
            edited = holds_it & (own < WORDS_PER_SHINGLE + 2 * lacking)
            if 2 * edited[sample].sum() <= holds_it[sample].sum():
                copies |= edited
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
