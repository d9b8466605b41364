"""The budget recursion: log Z and exact draws at every temperature, in O(width · budget²)."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.gibbs import step_kernels as kernels

# Fixed limits, not this computer's, so that every computer takes the same route to a draw.
MAX_STATES = 3e9
MAX_BYTES = 4e9


def states(width: int, budget: int) -> int:
    return (width + 1) * (budget + 1) * (budget + 2) // 2


def table_bytes(width: int, budget: int) -> float:
    """What a draw holds: about √width rows that are kept, and as many that are computed again."""
    return 16 * states(0, budget) * (2 * math.isqrt(width + 1) + 3)


def total_bytes(budget: int) -> float:
    """What `log_total` holds: one row, and the next."""
    return 32 * states(0, budget)


def affordable(width: int, budget: int) -> bool:
    return states(width, budget) <= MAX_STATES and table_bytes(width, budget) <= MAX_BYTES


def _advance(row: Floats, energy: Floats, frozen: bool) -> Floats:
    step = kernels.advance_frozen if frozen else kernels.advance
    return step(row, energy, energy.size // 2)


def _rows(energy: Floats, frozen: bool) -> Iterator[Floats]:
    """The row before each cell, and then the row after the last."""
    row = np.empty((2, states(0, energy.shape[1] // 2)))
    row[0] = 0.0 if frozen else 1.0
    row[1] = np.inf if frozen else kernels.NOTHING
    row[1, 0] = 0.0
    yield row
    for cell in energy:
        row = _advance(row, cell, frozen)
        yield row


def _sum(row: Floats, frozen: bool) -> tuple[Floats, float]:
    """The relative weights of a row's states, and the log of their true sum."""
    weights, log_factor = kernels.relative_weights(row[0], row[1], frozen)
    return weights, log_factor + math.log(weights.sum())


def log_total(energy: Floats, frozen: bool) -> float:
    """`BudgetRecursion.log_total`, without the rows that only a draw needs."""
    if not frozen and not math.isnan(plain := kernels.log_total_if_plain(energy, energy.shape[1] // 2)):
        return plain
    return _sum(deque(_rows(energy, frozen), maxlen=1).pop(), frozen)[1]


class BudgetRecursion:
    """Sums over paths by their total rise p and fall q, with p + q ≤ budget.

    Only about √width rows are kept; a draw computes the rest again on its way back.
    `frozen` asks for temperature 0: `log_total` is then the log of the number of minimisers.
    """

    def __init__(self, energy: Floats, frozen: bool) -> None:
        self._energy, self._frozen = energy, frozen
        self._budget = energy.shape[1] // 2
        self._stride = math.isqrt(len(energy))
        self._kept = {}
        for cell, row in enumerate(_rows(energy, frozen)):
            if cell == len(energy):
                self._final, self.log_total = _sum(row, frozen)
            elif cell % self._stride == 0:
                self._kept[cell] = row

    def sample(self, rng: np.random.Generator, size: int) -> Integers:
        cells = len(self._energy)
        state = rng.choice(self._final.size, size, p=self._final / self._final.sum())
        starts = np.concatenate([[0], np.cumsum(np.arange(self._budget + 1, 1, -1))])
        rise = np.searchsorted(starts, state, side="right") - 1
        fall = state - starts[rise]
        steps = np.empty((size, cells), np.int64)
        for first in reversed(self._kept):
            rows = [self._kept[first]]
            for cell in range(first, min(first + self._stride, cells) - 1):
                rows.append(_advance(rows[-1], self._energy[cell], self._frozen))
            while rows:
                cell, value = first + len(rows) - 1, rise - fall
                kernels.retreat(rows.pop(), rise, fall, rng.random(size), self._budget, self._frozen)
                steps[:, cell] = value - (rise - fall)
        return steps
