"""Texts as sets of shingles: runs of five words."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.words import Hashes, hashed_words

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
TEXT_BITS = 16
TEXT_MASK = np.uint64((1 << TEXT_BITS) - 1)
_SHARD_CHARACTERS = 1 << 22
_CACHED_CHARACTERS = 1 << 18


class Shingled(NamedTuple):
    """One shard's shingles."""

    entries: Hashes  # distinct and sorted: the shingle's hash, then the text's number in the shard
    sizes: Indices  # distinct shingles in each text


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
        if filled >= characters or len(shard) == 1 << TEXT_BITS:
            yield shard
            shard, filled = [], 0
    if shard:
        yield shard


def shingled(texts: Sequence[str]) -> Shingled:
    """Shingle one batch from `text_shards`."""
    pieces = [shingle_hashes(piece) for piece in text_shards(texts, _CACHED_CHARACTERS)]
    entries, counts = (np.concatenate(column) for column in zip(*pieces, strict=True))
    entries &= ~TEXT_MASK
    entries |= np.repeat(np.arange(len(texts), dtype=np.uint64), counts)
    entries.sort()
    repeats = np.flatnonzero(entries[1:] == entries[:-1])
    repeated_in = (entries[repeats] & TEXT_MASK).astype(np.intp)
    sizes = counts - np.bincount(repeated_in, minlength=len(texts))
    return Shingled(np.delete(entries, repeats), sizes)
