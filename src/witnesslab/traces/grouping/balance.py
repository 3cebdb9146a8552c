"""Whole units dealt into parts, so that each part has its share of every kind of session."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from witnesslab.records.seeds import Draws
from witnesslab.stats.arrays import Floats, Indices

MOST_WORKFLOW_STRATA = 24

_MOST_ATTEMPTS = 16
_UNITS_FOR_ALL_ATTEMPTS = 2000
_CLOSE_ENOUGH = 0.02


def counts_by_unit(units: Indices, strata: Indices) -> Floats:
    """The table that `balanced_parts` takes, from each session's unit and stratum."""
    counts = np.zeros((units.max() + 1, strata.max() + 1))
    np.add.at(counts, (units, strata), 1)
    return counts


def balanced_parts(
    counts: ArrayLike, shares: Sequence[float], seed: str, *, barred: ArrayLike | None = None
) -> Indices:
    """A part for each unit, drawn at random among well-balanced assignments.

    `counts` has a row for each unit and a column for each stratum, such as sessions with and
    without an error. `seed` is hexadecimal. Units marked in `barred` stay out of the last part.
    No part is left empty if there are enough units.
    """
    table = np.asarray(counts, dtype=float)
    table = table.reshape(len(table), -1)
    wanted = np.asarray(shares, dtype=float) / sum(shares)
    closed = np.zeros(len(table), bool) if barred is None else np.asarray(barred, dtype=bool)
    table = table[:, table.any(axis=0)]
    # Size counts as much as all the strata together, and a stratum by its part of the whole.
    weights = np.append(table.sum(axis=0) / table.sum(), 1)
    table = np.column_stack([table, table.sum(axis=1)])
    table /= table.sum(axis=0)
    draws, attempts = Draws(seed), []
    for _ in range(np.clip(_UNITS_FOR_ALL_ATTEMPTS // len(table), 1, _MOST_ATTEMPTS)):
        parts = _dealt(table, weights, wanted, closed, draws)
        _fill_empty_parts(parts, table[:, -1], closed, len(wanted))
        filled = np.array([table[parts == part].sum(axis=0) for part in range(len(wanted))])
        miss = float(((filled / wanted[:, None] - 1) ** 2 * weights).sum(axis=1).mean() / 2)
        if miss <= _CLOSE_ENOUGH**2:
            return parts
        attempts.append((round(miss, 9), parts))
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _dealt(
    table: Floats, weights: Floats, wanted: Floats, closed: NDArray[np.bool_], draws: Draws
) -> Indices:
    """Give each unit, roughly the largest first, to the part where it adds the least imbalance.

    Units with equal counts are interchangeable, so they are dealt in one step. Imbalance is the
    sum of squared fills over shares, which hands out large units in proportion too.
    """
    chance = np.array([draws.uniform() for _ in range(len(table))])
    order = np.lexsort((chance, *table.T, closed))
    differs = (np.diff(table[order], axis=0) != 0).any(axis=1) | np.diff(closed[order])
    alike = np.split(order, np.flatnonzero(differs) + 1)
    priorities = [(closed[u[0]], table[u[0], -1] * (0.5 + draws.uniform())) for u in alike]
    filled = np.zeros((len(wanted), table.shape[1]))
    parts = np.zeros(len(table), np.intp)
    for kind in sorted(range(len(alike)), key=priorities.__getitem__, reverse=True):
        units, each = alike[kind], table[alike[kind][0]]
        weighted = weights * each
        first = (weighted * (2 * filled + each)).sum(axis=1)
        costs = first[:, None] + 2 * (weighted * each).sum() * np.arange(len(units))
        costs /= wanted[:, None]
        if closed[units[0]]:
            costs[-1] = np.inf
        chosen = np.argsort(costs, axis=None, kind="stable")[: len(units)] // len(units)
        parts[units] = chosen
        filled += np.outer(np.bincount(chosen, minlength=len(wanted)), each)
    return parts


def _fill_empty_parts(parts: Indices, sizes: Floats, closed: NDArray[np.bool_], count: int) -> None:
    for part in reversed(range(count)):
        held = np.bincount(parts, minlength=count)
        spare = np.flatnonzero((held[parts] > 1) & ~(closed & (part == count - 1)))
        if not held[part] and len(spare):
            parts[spare[sizes[spare].argmin()]] = part
