"""Texts as sets of shingles (runs of five words), and the table of which texts share which."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from witnesslab.traces.grouping.words import Hashes, Indices, hashed_words

WORDS_PER_SHINGLE = 5

_PLACE_FACTORS = np.array(
    [
        0x9E3779B97F4A7C15,
        0xC2B2AE3D27D4EB4F,
        0x165667B19E3779F9,
        0x85EBCA77C2B2AE63,
        0x27D4EB2F165667C5,
    ],
    dtype=np.uint64,
)
# A hash of 48 bits and a text's number share one integer, so that a plain sort groups them.
_TEXT_BITS = 16
_SHARD_CHARACTERS = 1 << 22
_CACHED_CHARACTERS = 1 << 18
_ENTRIES_PER_SORT = 1 << 18


class Shingled(NamedTuple):
    """One shard's shingles."""

    entries: Hashes  # distinct and sorted: the shingle's hash, then the text's number in the shard
    sizes: Indices  # distinct shingles in each text


class ShingleTable(NamedTuple):
    """Which texts hold which shingles. Those in a single text count only towards its size."""

    shared: sparse.csr_array  # texts by shingles, the rarest shingles first
    sizes: Indices


def shingle_hashes(texts: Sequence[str]) -> tuple[Hashes, Indices]:
    """The hash of each shingle in reading order, and the number of shingles in each text.

    A text of one to four words is a single shingle.
    """
    words, counts = hashed_words(texts)
    reach = WORDS_PER_SHINGLE - 1
    padded = np.insert(words, np.repeat(np.cumsum(counts), reach), 0)
    windows = len(padded) - reach
    hashes = padded[:windows] * _PLACE_FACTORS[0]
    for place in range(1, WORDS_PER_SHINGLE):
        hashes += padded[place : windows + place] * _PLACE_FACTORS[place]
    shingles = np.maximum(counts - reach, np.minimum(counts, 1))
    runs = np.column_stack([shingles, counts + reach - shingles]).ravel()
    whole = np.repeat(np.tile([True, False], len(texts)), runs)[:windows]
    return hashes[whole], shingles


def text_shards(
    texts: Iterable[str], characters: int = _SHARD_CHARACTERS
) -> Iterator[Sequence[str]]:
    """Cut texts into batches that `shingled` can take."""
    shard: list[str] = []
    filled = 0
    for text in texts:
        shard.append(text)
        filled += len(text)
        if filled >= characters or len(shard) == 1 << _TEXT_BITS:
            yield shard
            shard, filled = [], 0
    if shard:
        yield shard


def shingled(texts: Sequence[str]) -> Shingled:
    """Shingle one batch from `text_shards`."""
    pieces = [shingle_hashes(piece) for piece in text_shards(texts, _CACHED_CHARACTERS)]
    entries, counts = (np.concatenate(column) for column in zip(*pieces, strict=True))
    text_mask = np.uint64((1 << _TEXT_BITS) - 1)
    entries &= ~text_mask
    entries |= np.repeat(np.arange(len(texts), dtype=np.uint64), counts)
    entries.sort()
    repeats = np.flatnonzero(entries[1:] == entries[:-1])
    repeated_in = (entries[repeats] & text_mask).astype(np.intp)
    sizes = counts - np.bincount(repeated_in, minlength=len(texts))
    return Shingled(np.delete(entries, repeats), sizes)


def shingle_table(shards: Iterable[Shingled]) -> ShingleTable:
    """Join the shards' shingles, numbering texts in shard order."""
    sizes, holders, counts = _shared_shingles(list(shards))
    index_type = sparse.get_index_dtype(maxval=len(holders))
    bounds = np.concatenate([[0], np.cumsum(counts)]).astype(index_type)
    by_shingle = sparse.csc_array(
        (np.ones(len(holders), np.int8), holders, bounds), shape=(len(sizes), len(counts))
    )
    del holders
    by_shingle = by_shingle[:, np.argsort(counts, kind="stable")]
    return ShingleTable(by_shingle.tocsr(), sizes)


def _shared_shingles(shards: list[Shingled]) -> tuple[Indices, NDArray[np.int32], Indices]:
    """The texts' sizes; then, for shingles in several texts, those texts and how many they are."""
    sizes = np.concatenate([np.zeros(0, np.intp), *(shard.sizes for shard in shards)])
    holders, counts = [np.zeros(0, np.int32)], [np.zeros(0, np.intp)]
    for entries, text_bits in _hash_ranges(shards, len(sizes), int(sizes.sum())):
        hashes = entries >> text_bits
        as_before = np.zeros(len(entries) + 1, bool)
        np.equal(hashes[1:], hashes[:-1], out=as_before[1:-1])
        shared = as_before[:-1] | as_before[1:]
        holders.append((entries[shared] & (1 << text_bits) - 1).astype(np.int32))
        turns = np.flatnonzero(as_before[:-1] != as_before[1:])
        counts.append(turns[1::2] - turns[::2] + 1)
    shards.clear()  # the largest thing in memory, and no longer needed
    return sizes, np.concatenate(holders), np.concatenate(counts)


def _hash_ranges(shards: list[Shingled], texts: int, total: int) -> Iterator[tuple[Hashes, int]]:
    """All entries in order, one range of hashes at a time, which keeps each sort in the cache.

    The leading bits are the same within a range, so they make room for longer text numbers.
    """
    if not shards:
        return
    bits = max(texts.bit_length() - _TEXT_BITS, (total // _ENTRIES_PER_SORT).bit_length())
    limits = np.array([number << 64 - bits for number in range(1 << bits)], np.uint64)
    cuts = [[*np.searchsorted(s.entries, limits).tolist(), len(s.entries)] for s in shards]
    first_texts = np.cumsum([0, *(len(shard.sizes) for shard in shards[:-1])], dtype=np.uint64)
    text_mask = np.uint64((1 << _TEXT_BITS) - 1)
    for starts, ends in pairwise(zip(*cuts, strict=True)):
        pieces = [s.entries[a:b] for s, a, b in zip(shards, starts, ends, strict=True)]
        entries = np.concatenate(pieces)
        numbers = (entries & text_mask) + np.repeat(first_texts, [len(p) for p in pieces])
        entries &= ~text_mask
        entries <<= bits
        entries |= numbers
        entries.sort()
        yield entries, _TEXT_BITS + bits
