"""A layer family outside the ladder package: a look-up table, with a free value in each cell between knots."""

import math

import numpy as np
from scipy.special import logsumexp

from ladder.learning.layers import Design, Draw
from ladder.problem.rungs import Rung


class TableFamily:
    """F(u) = η·c_j in cell j, for any integers |c_j| ≤ B. Nothing ties the cells, so each is drawn on its own."""

    def __init__(self, design: Design) -> None:
        self.design, self.cells = design, design.knots.size + 1
        self.choices = np.arange(-design.budget, design.budget + 1)

    @property
    def log_size(self) -> float:
        return self.cells * math.log(self.choices.size)

    def _cell(self, value: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.design.knots, value, side="right")

    def apply(self, weights: np.ndarray, value: np.ndarray) -> np.ndarray:
        return self.design.precision * weights[self._cell(value)]

    def draw(
        self, value: np.ndarray, residual: np.ndarray, inverse_temperature: float, rng: np.random.Generator
    ) -> Draw:
        cell, heights = self._cell(value), self.design.precision * self.choices
        loss = np.column_stack([np.bincount(cell, np.abs(height - residual), self.cells) for height in heights])
        least, frozen = loss.min(axis=1, keepdims=True), math.isinf(inverse_temperature)
        log_weights = np.where(loss == least, 0, -np.inf) if frozen else -inverse_temperature * (loss - least)
        chosen = np.argmax(log_weights + rng.gumbel(size=loss.shape), axis=1)  # the Gumbel-max trick is exact
        log_total = logsumexp(log_weights, axis=1).sum()
        return Draw(
            weights=self.choices[chosen],
            log_partition=math.nan if frozen else log_total - inverse_temperature * least.sum(),
            log_probability=log_weights[np.arange(self.cells), chosen].sum() - log_total,
        )

    def approximate(self, rung: Rung) -> np.ndarray:
        ends = np.concatenate([self.design.span[:1], self.design.knots, self.design.span[1:]])
        wanted = np.rint(rung((ends[:-1] + ends[1:]) / 2) / self.design.precision)
        return wanted.clip(-self.design.budget, self.design.budget)
