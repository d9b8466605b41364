"""The Gibbs measure of squared loss over a Gaussian reference measure. It is Gaussian too, so all of it is exact.

Sums of squares are held as triangular factors. Their Gram matrices would lose half of a double's digits, and without
noise a smooth target is learned to more than that.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, solve_triangular

from ladder.arrays import Floats

_PANEL = 16  # columns that LAPACK reduces at a time


def _stacked(triangle: Floats, rows: Floats, triangular: bool = False) -> Floats:
    """The triangular factor of `rows` below `triangle`. It takes a third of the time if they are `triangular` too."""
    return (
        lapack.dtpqrt(len(rows) * triangular, min(_PANEL, len(triangle)), triangle, rows)[0] if len(rows) else triangle
    )


@dataclass(frozen=True, eq=False)
class Squares:
    """All that squared loss needs of rows of features Φ and labels r, with precisions T."""

    factor: Floats  # upper triangular U, where UᵀU = [Φ r]ᵀ T [Φ r]
    features: int
    count: float = 0.0  # of the rows, with their copies
    log_precision: float = 0.0  # Σ log T, likewise

    @classmethod
    def none(cls, features: int, outputs: int) -> "Squares":
        return cls(np.zeros((features + outputs,) * 2, order="F"), features)

    def widened(self, features: int) -> "Squares":
        """With more features, which were 0 on the rows so far."""
        places = [self.features] * (features - self.features)
        factor = np.insert(np.insert(self.factor, places, 0, axis=0), places, 0, axis=1)
        return Squares(np.asfortranarray(factor), features, self.count, self.log_precision)

    def with_rows(self, features: Floats, labels: Floats, precision: Floats, copies: Floats) -> "Squares":
        rows = np.empty((len(labels), len(self.factor)), order="F")
        root = np.sqrt(precision * copies)[:, None]
        np.multiply(features, root, out=rows[:, : self.features])
        np.multiply(labels, root, out=rows[:, self.features :])
        count, log_precision = self.count + copies.sum(), self.log_precision + copies @ np.log(precision)
        return Squares(_stacked(self.factor, rows), self.features, float(count), float(log_precision))


class GaussianGibbs:
    """P(w) ∝ exp(−Σ_i T_i‖Φ_i w − r_i‖²/2σ²) times the reference measure. w has a column, and a σ², for each output.

    The reference measure is N(0, σ²/`ridge`) on each weight, tilted in the same way by `trust` times the loss on the
    `anchors`.
    """

    def __init__(self, data: Squares, anchors: Squares, ridge: float, trust: float) -> None:
        self.data, m = data, data.features
        prior: np.ndarray = np.diag(math.sqrt(ridge) * (np.arange(len(data.factor)) < m))
        self._reference = _stacked(prior, math.sqrt(trust) * anchors.factor, True) if anchors.count else prior
        self._reference[m:] = 0  # the anchors' own misfit only normalises the reference measure
        self._posterior = _stacked(self._reference, data.factor, True)

    def coloured(self, white: Floats) -> Floats:
        """Columns with the weights' covariance over σ², from columns whose covariance is the identity."""
        m = self.data.features
        return solve_triangular(self._posterior[:m, :m], white, check_finite=False)

    @cached_property
    def mean(self) -> Floats:
        m = self.data.features
        return self.coloured(self._posterior[:m, m:])

    def draw(self, variance: Floats, rng: np.random.Generator) -> Floats:
        """`variance` is each output's σ²."""
        return self.mean + self.coloured(rng.standard_normal(self.mean.shape)) * np.sqrt(variance)

    @cached_property
    def misfit(self) -> Floats:
        """For each output, σ² times the squared Mahalanobis length of the labels under the reference measure."""
        m = self.data.features
        return (self._posterior[m:, m:] ** 2).sum(axis=0)

    def log_partition(self, variance: Floats) -> float:
        """log Z: the log density of the labels, with the weights drawn from the reference measure."""
        return float(self.log_partitions(variance).sum())

    def log_partitions(self, variance: Floats) -> Floats:
        """Each output's part of that."""
        m = self.data.features
        shrinkage = np.abs(self._posterior.diagonal()[:m] / self._reference.diagonal()[:m])
        volume = 2 * np.log(shrinkage).sum() - self.data.log_precision
        return -(self.data.count * np.log(2 * math.pi * variance) + volume + self.misfit / variance) / 2
