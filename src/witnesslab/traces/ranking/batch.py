"""Sessions without labels, as a ranker gets them, with their features computed once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, overload

import numpy as np

from witnesslab.records.errors import InputError
from witnesslab.records.shards import map_shards
from witnesslab.stats.ranking import Counts, Mask
from witnesslab.traces.ranking.features import Columns, Feature, computing
from witnesslab.traces.ranking.shortcuts import content
from witnesslab.traces.sessions import Session

_SESSIONS_PER_SHARD = 1000
_STEPS_WORTH_PROCESSES = 200_000


@dataclass(eq=False)
class Batch(Sequence[Session]):
    """A sequence of sessions, each of one or more steps. It has no link to any store or label."""

    sessions: Sequence[Session]
    _columns: dict[Feature, Columns] = field(default_factory=dict)
    _words: Any = None

    def __len__(self) -> int:
        return len(self.sessions)

    def __iter__(self) -> Iterator[Session]:
        return iter(self.sessions)

    @overload
    def __getitem__(self, index: int) -> Session: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Session]: ...
    def __getitem__(self, index: int | slice) -> Session | Sequence[Session]:
        return self.sessions[index]

    @cached_property
    def sizes(self) -> Counts:
        return np.array([len(session.steps) for session in self.sessions], dtype=np.int64)

    def take(self, chosen: Counts) -> "Batch":
        """These sessions alone, with copies of their features."""
        rows = step_rows(self.sizes, chosen)
        return Batch(
            tuple(self.sessions[index] for index in chosen.tolist()),
            {feature: values[rows] for feature, values in self._columns.items()},
            None if self._words is None else self._words[rows],
        )

    def prepare(self, features: Iterable[Feature], *, in_workers: bool = False) -> None:
        """Compute these features. A plugin's may not be able to travel to a worker."""
        wanted = [feature for feature in dict.fromkeys(features) if feature not in self._columns]
        if wanted and self.sessions:
            with computing(wanted):
                shards = list(self._map(partial(_columns_of, wanted), in_workers))
            for feature, parts in zip(wanted, zip(*shards, strict=True), strict=True):
                self._columns[feature] = _stacked(feature, parts)

    def matrix(self, features: Sequence[Feature]) -> Columns:
        """A row for each step."""
        self.prepare(features)
        return np.hstack([self._columns[feature] for feature in features])

    def words(self) -> Any:
        """A sparse row for each step, counting its words, symbols and pairs of them."""
        from scipy.sparse import vstack

        if self._words is None:
            self._words = vstack(list(self._map(count_words, True)), format="csr")
        return self._words

    def _map(self, work: Any, in_workers: bool) -> Iterator[Any]:
        starts = range(0, len(self), _SESSIONS_PER_SHARD)
        shards = (self.sessions[start : start + _SESSIONS_PER_SHARD] for start in starts)
        if not in_workers:
            return map(work, shards)
        return map_shards(work, shards, large=bool(self.sizes.sum() >= _STEPS_WORTH_PROCESSES))


def step_rows(sizes: Counts, chosen: Counts) -> Counts:
    """Where the steps of the chosen sessions lie, when all sessions are end to end."""
    own = sizes[chosen]
    shifts = np.cumsum(sizes)[chosen] - np.cumsum(own)
    rows: Counts = np.arange(own.sum()) + np.repeat(shifts, own)
    return rows


def step_flags(sizes: Counts, steps: Iterable[Iterable[int]]) -> Mask:
    """The steps listed for each session, as flags end to end."""
    flags = np.zeros(sizes.sum(), bool)
    starts = (np.cumsum(sizes) - sizes).tolist()
    flags[[start + step for start, own in zip(starts, steps, strict=True) for step in own]] = True
    return flags


def count_words(sessions: Sequence[Session]) -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    counter = HashingVectorizer(
        # Scripts written without spaces are read by character.
        token_pattern=r"[^\W\u3040-\u9fff]+|\S",
        ngram_range=(1, 2),
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    # Prompts and stock replies recur in every session, and are read once.
    distinct: dict[str, int] = {}
    texts = (content(step) for session in sessions for step in session.steps)
    rows = [distinct.setdefault(text, len(distinct)) for text in texts]
    return counter.transform(distinct)[rows]


def _columns_of(features: Sequence[Feature], sessions: Sequence[Session]) -> list[Columns]:
    by_session = [[feature.of(session) for feature in features] for session in sessions]
    return list(map(_stacked, features, zip(*by_session, strict=True)))


def _stacked(feature: Feature, parts: Sequence[Columns]) -> Columns:
    if len({part.shape[1] for part in parts}) > 1:
        raise InputError(f'Feature "{feature.name}" must give rows of one width in every session.')
    return np.concatenate(parts)
