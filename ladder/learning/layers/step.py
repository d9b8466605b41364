"""The step network of Section 6."""

import math
from collections.abc import Callable

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.errors import require_memory
from ladder.gibbs import StepGibbs, log_ball_size, recursion, tilting
from ladder.learning.layers.protocol import Design, Draw
from ladder.problem.rungs import Rung

# Past this many states log Z takes over a few seconds, and the certificate does without it.
_STATES_FOR_LOG_Z = 3.5e8


class StepFamily:
    """F(u) = η(m_0 + Σ_j m_j H(u − b_j)) with H(0) = 1 (eq. 33), for integers with |m|_1 ≤ B."""

    def __init__(self, design: Design) -> None:
        self.design, self.width = design, design.knots.size

    @property
    def draw_bytes(self) -> float:
        """The most that a draw holds at once. If it must fall back on the budget recursion, that asks for its own."""
        size = tilting.table_bytes(self.width, self.design.budget)
        return size + (recursion.total_bytes(self.design.budget) if self._knows_log_partition else 0)

    def check_memory(self) -> None:
        require_memory(
            self.draw_bytes,
            f"level {self.design.level} has a budget of {self.design.budget:.3g}; raise precision, or lower "
            "budget, radius or width",
        )

    @property
    def log_size(self) -> float:
        return log_ball_size(self.width, self.design.budget)

    def heights(self, weights: np.ndarray) -> Floats:
        """F on each of the τ + 1 cells."""
        return self.design.precision * np.cumsum(weights)

    def _cell(self, value: Floats) -> Integers:
        return np.searchsorted(self.design.knots, value, side="right")

    def apply(self, weights: np.ndarray, value: Floats) -> Floats:
        return self.heights(weights)[self._cell(value)]

    def _gibbs(self, value: Floats, residual: Floats, inverse_temperature: float) -> StepGibbs:
        eta = self.design.precision
        return StepGibbs(self._cell(value), residual / eta, self.width, self.design.budget, inverse_temperature * eta)

    @property
    def _knows_log_partition(self) -> bool:
        size = (self.width, self.design.budget)
        return recursion.states(*size) <= _STATES_FOR_LOG_Z and recursion.affordable(*size)

    def draw(self, value: Floats, residual: Floats, inverse_temperature: float, rng: np.random.Generator) -> Draw:
        gibbs = self._gibbs(value, residual, inverse_temperature)
        weights = gibbs.sample(rng, 1)[0]
        if not self._knows_log_partition:
            return Draw(weights)
        log_partition = gibbs.log_partition if math.isfinite(inverse_temperature) else math.nan
        return Draw(weights, log_partition, gibbs.log_probability(weights))

    def log_partition(self, value: Floats, residual: Floats, inverse_temperature: float) -> float:
        """What `draw` would report at a positive temperature, without the cost of the draw."""
        if not self._knows_log_partition:
            return math.nan
        return self._gibbs(value, residual, inverse_temperature).log_partition

    def approximate(self, rung: Rung) -> np.ndarray:
        """The rung's mid-range on each cell, shrunk if it is over the budget."""
        ends = np.concatenate([[rung.domain[0]], self.design.knots.clip(*rung.domain), [rung.domain[1]]])
        values = rung(np.linspace(ends[:-1], ends[1:], 9))
        heights = (values.max(axis=0) + values.min(axis=0)) / (2 * self.design.precision)
        while np.abs(weights := np.diff(np.rint(heights), prepend=0)).sum() > self.design.budget:
            heights *= 0.9
        return weights.astype(np.int64)


def paper_knots(reach: float, width: int) -> Floats:
    """b_j = (−1 + 2j/τ)·M1R, for j = 1 … τ; `reach` is M1R."""
    return (-1 + 2 * np.arange(1, width + 1) / width) * reach


def riemann_weights(
    function: Callable[[Floats], Floats],
    derivative: Callable[[Floats], Floats],
    domain: tuple[float, float],
    reach: float,
    width: int,
) -> Floats:
    """Section 6's network for Ψ before rounding (eq. 32), the bias first. ``np.rint(w / η)`` gives eq. 33's."""
    knots = paper_knots(reach, width)
    inside = (knots > domain[0]) & (knots < domain[1])
    return np.append(function(np.array(domain[:1])), np.where(inside, 2 * reach * derivative(knots) / width, 0.0))
