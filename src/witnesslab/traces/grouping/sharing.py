"""The table of which texts share which shingles, built by sorting one range of hashes at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.shingles import TEXT_BITS, TEXT_MASK, Shingled
from witnesslab.traces.grouping.words import Hashes

_ENTRIES_PER_SORT = 1 << 18  # few enough to stay in the processor's cache
_ENTRIES_IN_MEMORY = 1 << 25
_MOST_RANGE_BITS = 12
_RANGE_STARTS = np.arange(1 << _MOST_RANGE_BITS, dtype=np.uint64) << 64 - _MOST_RANGE_BITS


class ShingleTable(NamedTuple):
    """Which texts hold which shingles. Those in a single text count only towards its size."""

    shared: sparse.csr_array  # texts by shingles, the rarest shingles first
    sizes: Indices


class _Kept(NamedTuple):
    """A shard's entries, in memory or at an offset in the scratch file."""

    entries: Hashes | int
    cuts: Indices  # where each of the finest ranges begins, and where the last one ends
    sizes: Indices

    def between(self, first_range: int, end_range: int, scratch: IO[bytes]) -> Hashes:
        start, end = self.cuts[first_range], self.cuts[end_range]
        if not isinstance(self.entries, int):
            return self.entries[start:end]
        scratch.seek(self.entries + 8 * start)
        return np.frombuffer(scratch.read(8 * (end - start)), np.uint64)


def shingle_table(shards: Iterable[Shingled]) -> ShingleTable:
    """Join the shards' shingles, numbering texts in shard order."""
    sizes, holders, counts = _shared_shingles(shards)
    index_type = sparse.get_index_dtype(maxval=len(holders))
    bounds = np.concatenate([[0], np.cumsum(counts)]).astype(index_type)
    by_shingle = sparse.csc_array(
        (np.ones(len(holders), np.int8), holders, bounds), shape=(len(sizes), len(counts))
    )
    del holders
    by_shingle = by_shingle[:, np.argsort(counts, kind="stable")]
    return ShingleTable(by_shingle.tocsr(), sizes)


def _shared_shingles(shards: Iterable[Shingled]) -> tuple[Indices, NDArray[np.int32], Indices]:
    """The texts' sizes; then, for shingles in several texts, those texts and how many they are."""
    holders, counts = [np.zeros(0, np.int32)], [np.zeros(0, np.intp)]
    with tempfile.TemporaryFile() as scratch:
        kept = list(_keep(shards, scratch))
        sizes = np.concatenate([np.zeros(0, np.intp), *(shard.sizes for shard in kept)])
        for entries, text_bits in _hash_ranges(kept, sizes, scratch):
            hashes = entries >> text_bits
            as_before = np.zeros(len(entries) + 1, bool)
            np.equal(hashes[1:], hashes[:-1], out=as_before[1:-1])
            shared = as_before[:-1] | as_before[1:]
            holders.append((entries[shared] & (1 << text_bits) - 1).astype(np.int32))
            turns = np.flatnonzero(as_before[:-1] != as_before[1:])
            counts.append(turns[1::2] - turns[::2] + 1)
    del kept
    return sizes, np.concatenate(holders), np.concatenate(counts)


def _keep(shards: Iterable[Shingled], scratch: IO[bytes]) -> Iterator[_Kept]:
    total = 0
    for entries, sizes in shards:
        cuts = np.append(np.searchsorted(entries, _RANGE_STARTS), len(entries))
        total += len(entries)
        if total <= _ENTRIES_IN_MEMORY:
            yield _Kept(entries, cuts, sizes)
        else:
            yield _Kept(scratch.tell(), cuts, sizes)
            scratch.write(entries.data)


def _hash_ranges(
    kept: list[_Kept], sizes: Indices, scratch: IO[bytes]
) -> Iterator[tuple[Hashes, int]]:
    """Each range's sorted entries, and how many of their bits number the text.

    The leading bits are the same within a range, so they make room for longer text numbers.
    """
    if not kept:
        return
    for_cache = min((int(sizes.sum()) // _ENTRIES_PER_SORT).bit_length(), _MOST_RANGE_BITS)
    bits = max(len(sizes).bit_length() - TEXT_BITS, for_cache)
    first_texts = np.cumsum([0, *(len(shard.sizes) for shard in kept[:-1])], dtype=np.uint64)
    for start, end in pairwise(range(0, len(_RANGE_STARTS) + 1, len(_RANGE_STARTS) >> bits)):
        pieces = [shard.between(start, end, scratch) for shard in kept]
        entries = np.concatenate(pieces)
        numbers = (entries & TEXT_MASK) + np.repeat(first_texts, [len(p) for p in pieces])
        entries &= ~TEXT_MASK
        entries <<= bits
        entries |= numbers
        entries.sort()
        yield entries, TEXT_BITS + bits
