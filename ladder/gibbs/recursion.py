"""The budget recursion: log Z and exact draws at every temperature, in O(width · budget²)."""

import math

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.gibbs import step_kernels as kernels

# Fixed limits, not this computer's, so that every computer takes the same route to a draw.
MAX_STATES = 3e9
MAX_BYTES = 4e9


def states(width: int, budget: int) -> int:
    return (width + 1) * (budget + 1) * (budget + 2) // 2


def table_bytes(width: int, budget: int) -> float:
    return 16 * states(0, budget) * (2 * math.isqrt(width + 1) + 3)


def affordable(width: int, budget: int) -> bool:
    return states(width, budget) <= MAX_STATES and table_bytes(width, budget) <= MAX_BYTES


class BudgetRecursion:
    """Sums over paths by their total rise p and fall q, with p + q ≤ budget.

    Only about √width rows are kept; a draw computes the rest again on its way back.
    `frozen` asks for temperature 0: `log_total` is then the log of the number of minimisers.
    """

    def __init__(self, energy: Floats, frozen: bool) -> None:
        self._energy, self._frozen = energy, frozen
        self._budget = energy.shape[1] // 2
        self._stride = math.isqrt(len(energy))
        row = np.empty((2, states(0, self._budget)))
        row[0] = 0.0 if frozen else 1.0
        row[1] = np.inf if frozen else kernels.NOTHING
        row[1, 0] = 0.0
        self._kept = {}
        for cell in range(len(energy)):
            if cell % self._stride == 0:
                self._kept[cell] = row
            row = self._advance(row, cell)
        self._final, log_factor = kernels.relative_weights(row[0], row[1], frozen)
        self.log_total: float = log_factor + math.log(self._final.sum())

    def _advance(self, row: Floats, cell: int) -> Floats:
        step = kernels.advance_frozen if self._frozen else kernels.advance
        return step(row, self._energy[cell], self._budget)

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
                rows.append(self._advance(rows[-1], cell))
            while rows:
                cell, value = first + len(rows) - 1, rise - fall
                kernels.retreat(rows.pop(), rise, fall, rng.random(size), self._budget, self._frozen)
                steps[:, cell] = value - (rise - fall)
        return steps
