"""Sessions without labels, as a ranker gets them, with their features computed once."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, overload

import msgspec
import numpy as np
from numpy.typing import NDArray

from witnesslab.records.errors import InputError
from witnesslab.records.shards import map_shards
from witnesslab.stats.ranking import Counts, Mask
from witnesslab.traces.ranking.features import Columns, Feature, computing
from witnesslab.traces.ranking.shortcuts import Shortcut, StepColumns
from witnesslab.traces.ranking.words import count_words
from witnesslab.traces.sessions import Session

_SESSIONS_PER_SHARD = 1000
_STEPS_WORTH_PROCESSES = 200_000
_STEPS_WORTH_IMPORTS = 1_000_000  # a process that counts words has to load scikit-learn first
_DECODER = msgspec.msgpack.Decoder(Session)


@dataclass(frozen=True, eq=False)
class PackedSessions(Sequence[Session]):
    """Sessions as compressed MessagePack, in a fraction of the memory, each decoded when read."""

    packed: list[bytes]
    sizes: Counts

    def __len__(self) -> int:
        return len(self.packed)

    def __iter__(self) -> Iterator[Session]:
        return map(_unpack, self.packed)

    @overload
    def __getitem__(self, index: int) -> Session: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Session]: ...
    def __getitem__(self, index: int | slice) -> Session | Sequence[Session]:
        if isinstance(index, slice):
            return tuple(map(_unpack, self.packed[index]))
        return _unpack(self.packed[index])

    def only(self, chosen: Counts) -> "PackedSessions":
        return PackedSessions([self.packed[index] for index in chosen.tolist()], self.sizes[chosen])


@dataclass(frozen=True, eq=False)
class Batch(PackedSessions):
    """A sequence of sessions, each of one or more steps. It has no link to any store or label.

    A part of a batch reads its features from the whole, so that they are held once.
    """

    _whole: "Batch | None" = None
    _chosen: Counts | None = None  # its sessions' places in the whole
    _columns: dict[Feature, NDArray[Any]] = field(default_factory=dict)
    _words: list[Any] = field(default_factory=list)  # a sparse matrix for each shard

    @classmethod
    def of(cls, sessions: Iterable[Session]) -> "Batch":
        packed, sizes = [], []
        for session in sessions:
            packed.append(zlib.compress(msgspec.msgpack.encode(session), 1))
            sizes.append(len(session.steps))
        return cls(packed, np.array(sizes, np.int64))

    def take(self, chosen: Counts) -> "Batch":
        part, places = self.only(chosen), chosen if self._chosen is None else self._chosen[chosen]
        return Batch(part.packed, part.sizes, self._whole or self, places)

    def bare(self) -> "Batch":
        """These sessions alone, without features or a way to any others."""
        return Batch(self.packed, self.sizes)

    def shards(self) -> Iterator[PackedSessions]:
        for start in range(0, len(self), _SESSIONS_PER_SHARD):
            span = slice(start, start + _SESSIONS_PER_SHARD)
            yield PackedSessions(self.packed[span], self.sizes[span])

    def prepare(self, features: Iterable[Feature], *, words: bool = False) -> None:
        """Compute what is lacking. A plugin's feature may not be able to travel to a worker."""
        wanted = [feature for feature in dict.fromkeys(features) if feature not in self._columns]
        steps, parts = int(self.sizes.sum()), dict[Feature, list[Any]]()
        feature: Feature
        counts: Iterator[Any] = iter(())
        if words and not self._words:
            counts = map_shards(count_words, self.shards(), large=steps >= _STEPS_WORTH_IMPORTS)
        if built_in := [each for each in wanted if isinstance(each, Shortcut)]:
            work, large = partial(_shortcuts_of, built_in), steps >= _STEPS_WORTH_PROCESSES
            for columns in map_shards(work, self.shards(), large=large):
                for feature, values in zip(built_in, columns, strict=True):
                    parts.setdefault(feature, []).append(values)
                if (counted := next(counts, None)) is not None:  # while the workers are busy
                    self._words.append(counted)
        self._words.extend(counts)
        if own := [feature for feature in wanted if not isinstance(feature, Shortcut)]:
            with computing(own):
                for shard in self.shards():
                    by_session = [[feature.of(session) for feature in own] for session in shard]
                    for feature, rows in zip(own, zip(*by_session, strict=True), strict=True):
                        parts.setdefault(feature, []).append(_stacked(feature, rows))
        for feature in list(parts):
            self._columns[feature] = _stacked(feature, parts.pop(feature))

    def matrix(self, features: Sequence[Feature], steps: Counts | slice = slice(None)) -> Columns:
        """A row for each step, or for each of these."""
        whole, rows = self._whole or self, self._rows[steps]
        whole.prepare(features)
        parts = [whole._columns[feature].take(rows, axis=0) for feature in features]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def words(self, steps: Counts | slice = slice(None)) -> Any:
        """A sparse row of word counts for each step, or for each of these."""
        from scipy.sparse import vstack

        whole, rows = self._whole or self, self._rows[steps]
        whole.prepare((), words=True)
        order = np.argsort(rows, kind="stable")
        rows = rows[order]
        starts = np.cumsum([0, *(shard.shape[0] for shard in whole._words)])
        spans = zip(whole._words, starts, pairwise(np.searchsorted(rows, starts)), strict=False)
        parts = [shard[rows[at:end] - start] for shard, start, (at, end) in spans if end > at]
        counts = vstack(parts, format="csr")
        del parts
        counts = counts[np.argsort(order, kind="stable")]
        counts.data = counts.data.astype(np.float32)
        return counts

    @cached_property
    def _rows(self) -> Counts:
        if self._whole is None or self._chosen is None:
            return np.arange(self.sizes.sum())
        return step_rows(self._whole.sizes, self._chosen)


def _unpack(packed: bytes) -> Session:
    return _DECODER.decode(zlib.decompress(packed))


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


def _shortcuts_of(features: Sequence[Shortcut], shard: PackedSessions) -> list[NDArray[Any]]:
    """Most are marks and small counts, which are kept as bytes."""
    steps = StepColumns(list(shard))
    columns = [feature.of_steps(steps) for feature in features]
    small = (values.clip(0, 255).astype(np.uint8) for values in columns)
    return [
        it if (it == values).all() else values for it, values in zip(small, columns, strict=True)
    ]


def _stacked(feature: Feature, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if len({part.shape[1] for part in parts}) > 1:
        raise InputError(f'Feature "{feature.name}" must give rows of one width in every session.')
    return np.concatenate(parts)
