"""An exact Jaccard join that finds just enough similar pairs to connect every component.

Two similar texts must share one of their rarest shingles, so only those are looked up (prefix
filtering). Texts are taken in batches of likely neighbours and compared with their candidates by
matrix products. Pairs that are already connected are skipped, so that a thousand texts from one
template cost one batch and not half a million comparisons.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from witnesslab.traces.grouping.forest import Forest
from witnesslab.traces.grouping.shingles import ShingleTable
from witnesslab.traces.grouping.words import Indices

_BATCH = 256
_SHINGLES_PER_TILE = 1 << 20
_TEXTS_PER_TILE = 4096
_DENSE_ADVANTAGE = 100  # multiplications that BLAS does in the time of one sparse one
_ROUNDING = 1e-9


class SimilarPair(NamedTuple):
    first: int
    second: int
    similarity: float


def spanning_pairs(table: ShingleTable, threshold: float, forest: Forest) -> list[SimilarPair]:
    """Join in `forest` all texts at least this similar, returning the pairs that were needed."""
    prefixes = _Prefixes(table, threshold)
    slots = np.zeros(table.shared.shape[1], np.int32)
    pairs: list[SimilarPair] = []
    for batch in prefixes.batches():
        rows, candidates = prefixes.candidates(batch, forest)
        for tile in _tiles(candidates, table.sizes):
            columns = _not_all_joined(tile, rows, forest)
            if len(columns):
                overlap = _overlaps(table.shared[columns], table.shared[rows], slots)
                union = np.add.outer(table.sizes[columns], table.sizes[rows]) - overlap
                pairs += _join(overlap / union, threshold, columns, rows, forest)
    return pairs


class _Prefixes:
    """Each text's rarest shingles: enough of them to meet any similar text that is no larger."""

    def __init__(self, table: ShingleTable, threshold: float) -> None:
        self._sizes = table.sizes
        # Prefixes this much longer share this many more shingles, which chance meetings don't.
        self._extra = np.minimum(table.sizes // 40, 24)
        as_larger = np.ceil(threshold * table.sizes - _ROUNDING).astype(np.intp)
        as_smaller = np.ceil(2 * threshold / (1 + threshold) * table.sizes - _ROUNDING)
        self._needed = np.maximum(np.minimum(self._extra + 1, as_larger), 1)
        self._probes = self._leading(table.shared, as_larger)
        self._holders = self._leading(table.shared, as_smaller.astype(np.intp)).T.tocsr()
        self._holder_counts = np.diff(self._holders.indptr)

    def _leading(self, shared: sparse.csr_array, least_overlap: Indices) -> sparse.csr_array:
        held = np.diff(shared.indptr)
        lengths = np.minimum(held - least_overlap + 1 + self._extra, held) * (held >= least_overlap)
        runs = np.column_stack([lengths, held - lengths]).ravel()
        shingles = shared.indices[np.repeat(np.tile([True, False], len(held)), runs)]
        bounds = np.concatenate([[0], np.cumsum(lengths)]).astype(shared.indptr.dtype)
        return sparse.csr_array((np.ones(len(shingles), np.int32), shingles, bounds), shared.shape)

    def batches(self) -> Iterator[Indices]:
        """Texts with any candidate, ordered by the first text that each one meets."""
        texts = np.flatnonzero(np.diff(self._probes.indptr))
        if not len(texts):
            return
        held = self._holder_counts > 0
        first_holder = np.full(len(held), len(self._sizes), np.int32)
        first_holder[held] = self._holders.indices[self._holders.indptr[:-1][held]]
        met = np.minimum.reduceat(first_holder[self._probes.indices], self._probes.indptr[texts])
        ordered = texts[np.argsort(met, kind="stable")][: np.count_nonzero(met < len(self._sizes))]
        for start in range(0, len(ordered), _BATCH):
            yield ordered[start : start + _BATCH]

    def candidates(self, batch: Indices, forest: Forest) -> tuple[Indices, Indices]:
        """The texts of the batch that need comparing, and those to compare them with."""
        probes = self._probes[batch]
        reached = np.zeros(len(self._sizes), bool)
        reached[self._holders[np.unique(probes.indices)].indices] = True
        others = _not_all_joined(np.flatnonzero(reached), batch, forest)
        if self._holder_counts[probes.indices].sum() > 4 * len(batch) * len(others):
            return batch, others  # so many meetings that comparing all is quicker than counting
        meetings = (probes @ self._holders).tocoo()
        # The smaller text has the shorter extension, and sets how many shingles must meet.
        enough = meetings.data >= self._needed[meetings.col]
        larger, smaller = batch[meetings.row[enough]], meetings.col[enough]
        open_pairs = self._sizes[larger] >= self._sizes[smaller]
        open_pairs &= forest.roots(larger) != forest.roots(smaller)
        return np.unique(larger[open_pairs]), np.unique(smaller[open_pairs])


def _not_all_joined(others: Indices, batch: Indices, forest: Forest) -> Indices:
    roots = forest.roots(batch)
    return others[forest.roots(others) != roots[0]] if (roots == roots[0]).all() else others


def _tiles(texts: Indices, sizes: Indices) -> list[Indices]:
    if not len(texts):
        return []
    load = np.cumsum(np.maximum(sizes[texts], _SHINGLES_PER_TILE // _TEXTS_PER_TILE))
    return np.split(texts, np.flatnonzero(np.diff(load // _SHINGLES_PER_TILE)) + 1)


def _overlaps(
    tile: sparse.csr_array, batch: sparse.csr_array, slots: NDArray[np.int32]
) -> NDArray[np.float64]:
    """How many shingles each pair shares. `slots` is scratch space, all zero before and after."""
    shingles, in_batch = np.unique(batch.indices, return_counts=True)
    # The batch's shingles are renumbered from 1, the commonest last; all others fall in slot 0.
    order = np.argsort(in_batch, kind="stable")
    slots[shingles[order]] = np.arange(1, len(shingles) + 1)
    left, right = (
        sparse.csr_array(
            (np.ones(part.nnz, np.float32), slots.take(part.indices), part.indptr),
            (part.shape[0], len(shingles) + 1),
        )
        for part in (tile, batch)
    )
    slots[shingles] = 0
    common = (in_batch / batch.shape[0]) ** 2 * _DENSE_ADVANTAGE > 1
    rare = len(shingles) + 1 - min(int(common.sum()), _TEXTS_PER_TILE)
    overlap: NDArray[np.float64] = (left[:, :rare] @ right[:, :rare].T).toarray().astype(float)
    overlap += left[:, rare:].toarray() @ right[:, rare:].toarray().T
    return overlap


def _join(
    similarity: NDArray[np.float64],
    threshold: float,
    columns: Indices,
    rows: Indices,
    forest: Forest,
) -> Iterator[SimilarPair]:
    """Link each text to its closest one in another component, until no such pair is left."""
    while True:
        similarity *= np.not_equal.outer(forest.roots(columns), forest.roots(rows))
        live = similarity.max(axis=1) >= threshold
        if not live.any():
            return
        similarity, columns = similarity[live], columns[live]
        closest = rows[similarity.argmax(axis=1)]
        for pair in zip(
            columns.tolist(), closest.tolist(), similarity.max(axis=1).tolist(), strict=True
        ):
            if forest.join(pair[0], pair[1]):
                yield SimilarPair(*pair)
