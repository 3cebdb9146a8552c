"""Connected components that grow one link at a time."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from witnesslab.stats.arrays import Indices


class Forest:
    """Union-find over the numbers below `size`. A component's root is its smallest member."""

    def __init__(self, size: int) -> None:
        self._parents = np.arange(size)
        self._one_by_one = self._parents.data  # a memoryview: much quicker than numpy's scalars

    def join(self, first: int, second: int) -> bool:
        """Connect two members, and say whether they were apart."""
        first, second = self._root(first), self._root(second)
        self._one_by_one[max(first, second)] = min(first, second)
        return first != second

    def join_all(self, firsts: Indices, seconds: Indices) -> None:
        while len(firsts):
            roots = self.roots()
            firsts, seconds = roots[firsts], roots[seconds]
            apart = firsts != seconds
            firsts, seconds = firsts[apart], seconds[apart]
            np.minimum.at(self._parents, np.maximum(firsts, seconds), np.minimum(firsts, seconds))

    def join_equal(self, members: Indices, keys: Indices) -> None:
        """Connect the members that have the same key, a small whole number."""
        holder = np.zeros(keys.max(initial=0) + 1, np.intp)
        holder[keys] = members
        self.join_all(members, holder[keys])

    def roots(self, members: ArrayLike | None = None) -> Indices:
        chosen = slice(None) if members is None else np.asarray(members)
        found = self._parents[chosen].copy()
        while not np.array_equal(above := self._parents[found], found):
            self._parents[chosen] = found = above
        return found

    def numbers(self) -> Indices:
        """Each member's component, numbered from 0 in order of first appearance."""
        return np.unique(self.roots(), return_inverse=True)[1]

    def _root(self, member: int) -> int:
        parents = self._one_by_one
        while (parent := parents[member]) != member:
            parents[member] = member = parents[parent]
        return member


def numbered(values: Iterable[Hashable]) -> Indices:
    """The same number for equal values, from 0 in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)
