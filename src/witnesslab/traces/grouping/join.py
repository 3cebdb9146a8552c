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

from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.forest import Forest
from witnesslab.traces.grouping.sharing import ShingleTable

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
                pairs += _join(overlap, table.sizes, threshold, columns, rows, forest)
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
        self._order, self._leaders = self._neighbours_together()
        # A pair is looked at once, from its larger text, or from the later one of equal size.
        self._ranks = table.sizes * len(table.sizes)
        self._ranks[self._order] += np.arange(len(self._order))

    def _leading(self, shared: sparse.csr_array, least_overlap: Indices) -> sparse.csr_array:
        held = np.diff(shared.indptr)
        lengths = np.minimum(held - least_overlap + 1 + self._extra, held) * (held >= least_overlap)
        runs = np.column_stack([lengths, held - lengths]).ravel()
        shingles = shared.indices[np.repeat(np.tile([True, False], len(held)), runs)]
        bounds = np.concatenate([[0], np.cumsum(lengths)]).astype(shared.indptr.dtype)
        return sparse.csr_array((np.ones(len(shingles), np.int32), shingles, bounds), shared.shape)

    def _neighbours_together(self) -> tuple[Indices, Indices]:
        """The texts with any candidate, in an order that affects only the speed, and their leaders.

        Each follows the first holder of its commonest probe, which is no chance meeting.
        """
        probes, holders = self._probes, self._holders
        texts = np.flatnonzero(np.diff(probes.indptr))
        held = np.where(self._holder_counts[probes.indices] > 0, probes.indices, -1)
        commonest = np.maximum.reduceat(held, probes.indptr[texts])
        texts, commonest = texts[commonest >= 0], commonest[commonest >= 0]
        leaders = np.arange(len(self._sizes))
        leaders[texts] = holders.indices[holders.indptr[commonest]]
        for _ in range(2):
            leaders = leaders[leaders]
        order = texts[np.lexsort((self._sizes[texts], leaders[texts]))]
        return order, leaders[order]

    def batches(self) -> Iterator[Indices]:
        """From the highest ranks down, so that a cluster's first batch can connect all of it.

        A large cluster gets batches of its own: mixing two would double both sides of the product.
        """
        _, starts, counts = np.unique(self._leaders, return_index=True, return_counts=True)
        large = counts >= _BATCH
        for part in reversed(
            np.split(self._order, np.union1d(starts[large], (starts + counts)[large]))
        ):
            for end in range(len(part), 0, -_BATCH):
                yield part[max(end - _BATCH, 0) : end]

    def candidates(self, batch: Indices, forest: Forest) -> tuple[Indices, Indices]:
        """The texts of the batch that need comparing, and those to compare them with."""
        probes = self._probes[batch]
        reached = np.zeros(len(self._sizes), bool)
        reached[self._holders[np.unique(probes.indices)].indices] = True
        others = np.flatnonzero(reached)
        others = _not_all_joined(
            others[self._ranks[others] < self._ranks[batch].max()], batch, forest
        )
        if self._holder_counts[probes.indices].sum() > 4 * len(batch) * len(others):
            return batch, others  # so many meetings that comparing all is quicker than counting
        meetings = (probes @ self._holders).tocoo()
        # The smaller text has the shorter extension, and sets how many shingles must meet.
        enough = meetings.data >= self._needed[meetings.col]
        larger, smaller = batch[meetings.row[enough]], meetings.col[enough]
        open_pairs = self._ranks[larger] > self._ranks[smaller]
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
) -> NDArray[np.float32]:
    """How many shingles each pair shares. `slots` is scratch space, all zero before and after.

    The batch's common shingles are multiplied as dense matrices, and its rare ones as sparse.
    """
    shingles, holders = np.unique(batch.indices, return_counts=True)
    common = np.count_nonzero((holders / batch.shape[0]) ** 2 * _DENSE_ADVANTAGE > 1)
    dense = min(int(common), _TEXTS_PER_TILE)
    # Renumbered from 1, the commonest first. Shingles that the batch lacks fall in slot 0.
    slots[shingles[np.argsort(-holders, kind="stable")]] = np.arange(1, len(shingles) + 1)
    left, right = slots.take(tile.indices), slots.take(batch.indices)
    slots[shingles] = 0
    rare = _renumbered(batch, right, len(shingles) + 1).T.tocsr()
    rare.data[: rare.indptr[dense + 1]] = 0
    rare.eliminate_zeros()
    overlap: NDArray[np.float32] = (_renumbered(tile, left, len(shingles) + 1) @ rare).toarray()
    if dense:
        tile_part = _renumbered(tile, np.minimum(left, dense + 1), dense + 2).toarray()
        batch_part = _renumbered(batch, np.minimum(right, dense + 1), dense + 2).toarray()
        overlap += tile_part[:, 1:-1] @ batch_part[:, 1:-1].T
    return overlap


def _renumbered(
    texts: sparse.csr_array, columns: NDArray[np.int32], width: int
) -> sparse.csr_array:
    parts = np.ones(len(columns), np.float32), columns, texts.indptr
    return sparse.csr_array(parts, (texts.shape[0], width))


def _join(
    overlap: NDArray[np.float32],
    sizes: Indices,
    threshold: float,
    columns: Indices,
    rows: Indices,
    forest: Forest,
) -> Iterator[SimilarPair]:
    """Link each text to a similar one in another component, until no such pair is left."""
    # A slightly lenient test in single precision, and then the exact one on each chosen pair.
    share = (sizes[np.concatenate([columns, rows])] * threshold / (1 + threshold)) * (1 - 1e-5)
    hopeful = overlap >= np.add.outer(*np.split(share.astype(np.float32), [len(columns)]))
    places = np.arange(len(columns))
    while len(places := places[(live := hopeful.any(axis=1))]):
        hopeful = hopeful[live]
        hopeful &= np.not_equal.outer(forest.roots(columns[places]), forest.roots(rows))
        found = np.flatnonzero(hopeful.any(axis=1))
        partners = hopeful.argmax(axis=1)[found]
        hopeful[found, partners] = False
        firsts, seconds = columns[places[found]], rows[partners]
        shared = overlap[places[found], partners].astype(float)
        similarity = shared / (sizes[firsts] + sizes[seconds] - shared)
        for pair in zip(firsts.tolist(), seconds.tolist(), similarity.tolist(), strict=True):
            if pair[2] >= threshold and forest.join(pair[0], pair[1]):
                yield SimilarPair(*pair)
