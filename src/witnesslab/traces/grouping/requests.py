"""Opening requests that are one word apart. They link nothing, so an audit shows them.

One word often makes another task, as in "cancel my flight" and "change my flight".
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from witnesslab.stats.arrays import Indices
from witnesslab.traces.grouping.content import opening_requests
from witnesslab.traces.grouping.groups import Grouping
from witnesslab.traces.grouping.shingles import text_shards
from witnesslab.traces.grouping.words import Hashes, hashed_words
from witnesslab.traces.store import Traces

_FEWEST_WORDS = 4


class RequestPair(msgspec.Struct, frozen=True):
    session: str
    split: str | None
    other: str
    other_split: str | None


def similar_requests(
    sources: Sequence[Traces], grouping: Grouping, splits: Sequence[str | None], order: list[str]
) -> tuple[RequestPair, ...]:
    """Sessions with no leak of their own whose request is within a word of one in another split.

    `order` names the splits, from the one that is learned from. With none, groups stand for them.
    """
    if grouping.rule.link_requests is False:
        return ()
    groups = sides = grouping.numbers
    shown = np.ones(len(groups), bool)
    if order:
        numbers = {name: number for number, name in enumerate(order)}
        sides = np.array([numbers.get(name or "", -1) for name in splits])
        present = np.unique(np.stack([groups, sides])[:, sides >= 0], axis=1)[0]
        shown = (sides > 0) & (np.bincount(present, minlength=len(groups))[groups] == 1)
    requests = pl.concat(opening_requests(shard) for traces in sources for shard in traces.shards())
    # Of the sessions on one side that share a request, the first stands for all.
    alike = pl.DataFrame({"request": requests, "side": sides}).with_row_index()
    first = alike.select(pl.col("index").min().over("request", "side")).to_series().to_numpy()
    compared = np.where(first == np.arange(len(first)), sides, -1)
    partners, ids = one_word_apart(requests, compared)[first], grouping.sessions["id"]
    found = np.flatnonzero(shown & (partners >= 0))
    pairs = zip(found.tolist(), partners[found].tolist(), strict=True)
    return tuple(RequestPair(ids[at], splits[at], ids[other], splits[other]) for at, other in pairs)


def one_word_apart(requests: Iterable[str], sides: Indices) -> Indices:
    """For each text, one on another side with at most a word changed, added or dropped; or -1.

    A text on a side below 0 takes no part.
    """
    members, words = _by_length(requests, sides)
    partners = np.full(len(sides), -1)
    weights = np.random.default_rng(0).integers(2**64, size=max(words, default=0), dtype=np.uint64)
    weights |= 1
    for size, own in members.items():
        terms = words[size] * weights[:size]
        # The sum of a text's terms without one place's is the same whichever word stands there.
        rest = terms.sum(axis=1, keepdims=True) - terms
        _pair(rest.ravel(), own.repeat(size), sides, partners)
        if size - 1 in members:
            closed_up = words[size][:, 1:] * weights[: size - 1]
            dropped = terms.cumsum(axis=1) - terms
            dropped[:, :-1] += closed_up[:, ::-1].cumsum(axis=1)[:, ::-1]
            shorter = (words[size - 1] * weights[: size - 1]).sum(axis=1)
            rows, places = np.nonzero(np.isin(dropped, shorter))
            longer = dropped[rows, places], own[rows]
            _pair_across(longer, (shorter, members[size - 1]), sides, partners)
            _pair_across((shorter, members[size - 1]), longer, sides, partners)
    return partners


def _by_length(
    requests: Iterable[str], sides: Indices
) -> tuple[dict[int, Indices], dict[int, Hashes]]:
    """For each number of words, those texts' places and a row of hashed words for each."""
    found: dict[int, list[tuple[Indices, Hashes]]] = defaultdict(list)
    first = 0
    for shard in text_shards(requests):
        words, sizes = hashed_words(shard)
        starts = np.cumsum(sizes) - sizes
        wanted: NDArray[np.bool_] = sides[first : first + len(sizes)] >= 0
        for size in np.unique(sizes[wanted & (sizes >= _FEWEST_WORDS)]).tolist():
            own = np.flatnonzero(wanted & (sizes == size))
            found[size].append((first + own, words[starts[own, None] + np.arange(size)]))
        first += len(sizes)
    members = {size: np.concatenate([own for own, _ in parts]) for size, parts in found.items()}
    return members, {size: np.concatenate([w for _, w in found.pop(size)]) for size in members}


def _pair(keys: Hashes, owners: Indices, sides: Indices, partners: Indices) -> None:
    ordered = np.sort(keys)
    if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        kept = np.isin(keys, repeated)
        _pair_across((keys[kept], owners[kept]), (keys[kept], owners[kept]), sides, partners)


def _pair_across(
    asking: tuple[Hashes, Indices], offered: tuple[Hashes, Indices], sides: Indices, into: Indices
) -> None:
    """Of those offered under a key, the lowest or the highest side is another, if any is."""
    order = np.lexsort((sides[offered[1]], offered[0]))
    keys, others = offered[0][order], offered[1][order]
    starts, ends = (np.searchsorted(keys, asking[0], side) for side in ("left", "right"))
    found = ends > starts
    owners = asking[1][found]
    for other in (others[ends[found] - 1], others[starts[found]]):
        apart = sides[other] != sides[owners]
        into[owners[apart]] = other[apart]
