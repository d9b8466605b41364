"""The Gibbs measure of a step network on the integer ℓ1 ball."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats, Integers
from ladder.errors import LadderError, require_memory
from ladder.gibbs import recursion, tilting
from ladder.gibbs import step_kernels as kernels


class SamplerError(LadderError):
    """No exact method can serve this measure. An approximate draw is never returned in its place."""


class StepGibbs:
    """P(m) ∝ exp(−s Σ_i |m_0 + … + m_cell[i] − residual[i]|) on {m ∈ Z^(width+1) : |m|_1 ≤ budget}.

    `inverse_temperature` is s. At ``math.inf`` the measure is uniform on the minimisers, and energies within
    1e-9 of each other (one part in 1e12, where that is more) count as tied.

    Examples
    --------
    >>> gibbs = StepGibbs([0, 1], [1.0, 3.0], width=1, budget=5, inverse_temperature=math.inf)
    >>> gibbs.sample(np.random.default_rng(0), 1)
    array([[1, 2]])
    """

    def __init__(
        self, cell: ArrayLike, residual: ArrayLike, width: int, budget: int, inverse_temperature: float
    ) -> None:
        cells, residuals = np.asarray(cell), np.ascontiguousarray(residual, dtype=float)
        if not (width >= 0 and budget >= 0 and width == int(width) and budget == int(budget)):
            raise LadderError(f"width and budget must be whole numbers from 0, not {width} and {budget}")
        if not inverse_temperature >= 0:
            raise LadderError(f"inverse_temperature must be at least 0, not {inverse_temperature}")
        if cells.ndim != 1 or cells.shape != residuals.shape:
            raise LadderError("cell and residual must be one-dimensional and of one length")
        if not np.all((cells >= 0) & (cells <= width) & (cells == np.floor(cells))):
            raise LadderError(f"every cell must be a whole number from 0 to the width, {width}")
        if not np.isfinite(residuals).all():
            raise LadderError("every residual must be finite")
        self.width, self.budget = int(width), int(budget)
        self.inverse_temperature = float(inverse_temperature)
        require_memory(tilting.table_bytes(self.width, self.budget), "lower the budget or the width")
        self._frozen = self.inverse_temperature > 1e100
        self._energy, self._floor = kernels.cell_energies(cells.astype(np.int64), residuals, self.width, self.budget)
        if not self._frozen:
            self._energy *= self.inverse_temperature

    def _require_recursion(self, size: float) -> None:
        if not recursion.affordable(self.width, self.budget):
            raise SamplerError(
                f"a budget of {self.budget:,} at width {self.width} is too large for the budget recursion, "
                "which log Z needs: lower the budget"
            )
        require_memory(self._energy.nbytes + size, "lower the budget or the width")

    @cached_property
    def _recursion(self) -> recursion.BudgetRecursion:
        self._require_recursion(recursion.table_bytes(self.width, self.budget))
        return recursion.BudgetRecursion(self._energy, self._frozen)

    @cached_property
    def _log_total(self) -> float:
        if "_recursion" in vars(self):  # a draw has already paid for it
            return self._recursion.log_total
        self._require_recursion(recursion.total_bytes(self.budget))
        return recursion.log_total(self._energy, self._frozen)

    @property
    def log_partition(self) -> float:
        """log Z. At temperature 0 it is −∞ unless some m fits the data exactly."""
        if self._frozen:
            least = self._floor + self._excess(self._recursion.sample(np.random.default_rng(0), 1)[0])
            return self._log_total if least <= kernels.TIE else -math.inf
        return self._log_total - self.inverse_temperature * self._floor

    def _excess(self, steps: Integers) -> float:
        return float(self._energy[np.arange(self.width + 1), np.cumsum(steps) + self.budget].sum())

    def log_probability(self, draw: Integers) -> float:
        """log P of one of this measure's own draws; unlike log Z, it loses no digits when cold."""
        return -self._log_total - (0.0 if self._frozen else self._excess(draw))

    def sample(
        self, rng: np.random.Generator, size: int = 1, method: Literal["auto", "recursion", "tilt"] = "auto"
    ) -> Integers:
        """`size` independent exact draws, of shape (size, width + 1), the bias m_0 first.

        By default tilt and reject goes first, and the recursion takes over if it stalls.
        """
        if method not in ("auto", "recursion", "tilt"):
            raise LadderError(f"method must be 'auto', 'recursion' or 'tilt', not {method!r}")
        draws = np.empty((0, self.width + 1), np.int64)
        backed = method == "auto" and recursion.affordable(self.width, self.budget)
        if method != "recursion":
            for energy, tilt, patience in self._tilts(persist=not backed):
                draws = np.vstack([draws, tilting.sample(energy, tilt, rng, size - len(draws), patience)])
                if len(draws) == size:
                    return draws
            if not backed:
                raise SamplerError(
                    "no exact draw is possible: tilt and reject stalls, as the level is cold and its data "
                    f"want more variation than the budget of {self.budget:,} allows. Raise the temperature "
                    "or the radius, or lower the budget until the recursion can serve (5,000 at width 64)"
                )
        return np.vstack([draws, self._recursion.sample(rng, size - len(draws))])

    def _tilts(self, persist: bool) -> Iterator[tuple[Floats, float, int]]:
        """Ever more costly attempts, as (energies, tilt, patience)."""
        energy = self._energy
        if self._frozen:
            allowed = energy <= kernels.TIE
            if _least_variation(allowed) > self.budget:
                return
            energy = np.where(allowed, 0.0, np.inf)
        yield energy, tilting.coarse_tilt(energy), 2000
        if persist:
            yield energy, tilting.find_tilt(energy, halvings=40), 50_000


def _least_variation(allowed: np.ndarray) -> int:
    """The least |m|_1 of a path through each row's interval: it moves only when it must."""
    value, total = allowed.shape[1] // 2, 0
    for row in allowed:
        columns = np.flatnonzero(row)
        moved = min(max(value, columns[0]), columns[-1])
        value, total = moved, total + abs(moved - value)
    return total
