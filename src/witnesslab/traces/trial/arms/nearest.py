"""Finding the stored texts that are most like a new one."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_words = re.compile(r"\w+").findall


class WordIndex:
    """Cosine similarity of word sets, with rare words weighted up."""

    def __init__(self, texts: Sequence[str]) -> None:
        holders: dict[str, list[int]] = {}
        for number, text in enumerate(texts):
            for word in dict.fromkeys(_words(text.lower())):
                holders.setdefault(word, []).append(number)
        self._postings = {
            word: (np.array(held), np.log1p(len(texts) / len(held)) ** 2)
            for word, held in holders.items()
        }
        self._size = len(texts)
        self._norms = np.sqrt(np.maximum(self._overlap(list(holders)), 1e-12))

    def similarity(self, text: str) -> NDArray[np.float64]:
        """One score for each stored text; 0 if they share no word."""
        return self._overlap(list(dict.fromkeys(_words(text.lower())))) / self._norms

    def _overlap(self, words: list[str]) -> NDArray[np.float64]:
        total = np.zeros(self._size)
        for held, weight in filter(None, map(self._postings.get, words)):
            total[held] += weight
        return total
