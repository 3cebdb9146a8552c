"""Counts of the words, symbols and pairs of them in each step."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from witnesslab.traces.ranking.shortcuts import content
from witnesslab.traces.sessions import Session

_TOKEN = re.compile(r"[^\W\u3040-\u9fff]+|\S")  # scripts without spaces are read by character
_COLUMNS = 2**20


def count_words(sessions: Sequence[Session]) -> Any:
    """The counts of scikit-learn's `HashingVectorizer`, but each term is built and hashed once."""
    from scipy.sparse import csr_matrix
    from sklearn.utils import murmurhash3_32

    # Prompts and stock replies recur in every session, and are read once.
    texts, numbers = (defaultdict[str, int](count().__next__) for _ in range(2))
    rows = [texts[content(step)] for session in sessions for step in session.steps]
    found: list[int] = []
    ends = [0]
    for text in texts:
        found += map(numbers.__getitem__, _TOKEN.findall(text.lower()))
        ends.append(len(found))
    tokens, words = np.array(found, np.int64), [word.encode() for word in numbers]
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(ends))
    paired = owners[1:] == owners[:-1]
    pairs, pair_at = np.unique((tokens[:-1] << 32 | tokens[1:])[paired], return_inverse=True)
    halves = (map(words.__getitem__, half.tolist()) for half in np.divmod(pairs, 2**32))
    terms = [*words, *map(b" ".join, zip(*halves, strict=True))]
    hashes = abs(np.fromiter(map(murmurhash3_32, terms), np.int64, len(terms))) % _COLUMNS
    columns = hashes[np.concatenate([tokens, len(words) + pair_at])]
    places = np.concatenate([owners, owners[1:][paired]]), columns
    # `content` is short enough for any count to fit.
    return csr_matrix((np.ones(len(columns), np.uint16), places), (len(texts), _COLUMNS))[rows]
