"""Texts as hashed words, computed on whole batches of UTF-8 bytes at once.

After NFKC and case folding, a word is a run of letters, digits and marks. Spaces and sentence
punctuation only separate words. Every other symbol is a word by itself, since brackets and
operators carry the meaning of code and sums, and so is each character of a script without spaces.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from witnesslab.stats.arrays import Indices

Hashes = NDArray[np.uint64]

_GAP, _LETTER, _ALONE = 0, 1, 2
_SENTENCE_PUNCTUATION = ".,;:!?'\"`"
_UNSPACED_SCRIPTS = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x1B7F),  # the Tai scripts, Buginese, Balinese
    (0x2E80, 0xA4CF),  # Han, kana, Bopomofo, Yi
    (0xA980, 0xA9FF),  # Javanese
    (0xF900, 0xFAFF),  # Han compatibility forms
    (0x20000, 0x3FFFF),  # rare Han
)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], dtype=np.uint64)


def hashed_words(texts: Sequence[str]) -> tuple[Hashes, Indices]:
    """A 64-bit hash of every word, in order, and the number of words in each text."""
    encoded = [_folded(text).encode(errors="replace") for text in texts]
    # The margins let a word start after a gap, and let eight bytes be read from any word's end.
    joined = b" ".join([b"", *encoded, b" " * 8])
    starts, lengths = _word_spans(joined)
    text_ends = np.cumsum([0, *(len(text) + 1 for text in encoded)])
    return _span_hashes(joined, starts, lengths), np.diff(np.searchsorted(starts, text_ends))


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


@cache
def _kind(code: int) -> int:
    character = chr(code)
    category = unicodedata.category(character)
    if category[0] in "LMN":
        unspaced = any(first <= code <= last for first, last in _UNSPACED_SCRIPTS)
        return _ALONE if unspaced else _LETTER
    if character.isascii() and category[0] == "P":
        return _GAP if character in _SENTENCE_PUNCTUATION else _ALONE
    return _ALONE if category[0] == "S" and character != "`" else _GAP


_ASCII_KINDS = bytes(map(_kind, range(128))) + bytes(128)


def _word_spans(joined: bytes) -> tuple[Indices, Indices]:
    kinds = np.frombuffer(joined.translate(_ASCII_KINDS), np.uint8)
    if joined.isascii():
        begins = kinds[1:] == _ALONE
    else:
        kinds, opens_character = _with_wide_characters(joined, kinds)
        begins = ((kinds == _ALONE) & opens_character)[1:]
    cuts = np.flatnonzero(begins | (kinds[1:] != kinds[:-1])) + 1
    words = np.flatnonzero(kinds.take(cuts) != _GAP)
    starts = cuts.take(words)
    return starts, cuts.take(words + 1) - starts


def _with_wide_characters(
    joined: bytes, ascii_kinds: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """The kind of every byte's character, and which bytes open a character."""
    raw = np.frombuffer(joined, np.uint8)
    wide = raw > 0x7F
    codes = np.frombuffer(raw[wide].tobytes().decode().encode("utf-32-le"), "<u4")
    present = np.flatnonzero(np.bincount(codes))
    table = np.zeros(present[-1] + 1, np.uint8)
    table[present] = [_kind(code) for code in present.tolist()]
    kinds = ascii_kinds.copy()
    kinds[wide] = np.repeat(table.take(codes), 2 + (codes > 0x7FF) + (codes > 0xFFFF))
    return kinds, raw & 0xC0 != 0x80


def _span_hashes(joined: bytes, starts: Indices, lengths: Indices) -> Hashes:
    eight_bytes_at = np.ndarray(len(joined) - 7, "<u8", joined, strides=(1,))
    hashes = _mixed(eight_bytes_at[starts] & _FIRST_BYTES.take(lengths, mode="clip"))
    long = np.flatnonzero(lengths > 8)
    if len(long):
        pieces = (lengths[long] - 1) >> 3
        first_piece = np.cumsum(pieces) - pieces
        word = np.repeat(long, pieces)
        offsets = 8 * (np.arange(len(word)) - np.repeat(first_piece - 1, pieces))
        tails = eight_bytes_at[starts[word] + offsets]
        tails &= _FIRST_BYTES.take(lengths[word] - offsets, mode="clip")
        placed = _mixed(_mixed(tails) + offsets.astype(np.uint64))
        hashes[long] += np.add.reduceat(placed, first_piece)
    return hashes


def _mixed(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64, in place: a bijection in which each bit affects all others."""
    values ^= values >> 30
    values *= 0xBF58476D1CE4E5B9
    values ^= values >> 27
    values *= 0x94D049BB133111EB
    values ^= values >> 31
    return values
