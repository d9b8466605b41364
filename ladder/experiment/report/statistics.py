"""Means, paired comparisons and slopes, each with its error over the seeds. docs/report.md gives the methods.

The last two dimensions of every array of values are the two kinds of seed. A run that did not finish is NaN.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ladder.arrays import Floats, Integers

CONFIDENCE = 0.95
SEEDS = (-2, -1)
_ROUNDING = 1e-12  # a spread below this share of the mean is that of floating point, not of the seeds


@dataclass(frozen=True, eq=False)
class MeanAndError:
    mean: Floats
    error: Floats  # the standard error; NaN with fewer than two runs
    margin: Floats  # half of the confidence interval; NaN also where the seeds all gave one result
    runs: Integers

    def __getitem__(self, index: Any) -> "MeanAndError":
        return MeanAndError(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def lower(self) -> Floats:
        return self.mean - self.margin

    @property
    def upper(self) -> Floats:
        return self.mean + self.margin


@dataclass(frozen=True, eq=False)
class Comparison:
    """The second of two settings against the first, on the seeds that both finished."""

    first: MeanAndError
    second: MeanAndError
    difference: MeanAndError
    log_ratio: MeanAndError  # NaN unless every value is positive

    def __getitem__(self, index: Any) -> "Comparison":
        return Comparison(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def judged(self) -> np.ndarray:
        """Where there is an error to judge by."""
        return np.isfinite(self.difference.margin)

    @property
    def sign(self) -> Integers:
        """−1 where the second is clearly lower, 1 where it is clearly higher, and 0 elsewhere."""
        difference, ratio = self.difference, self.log_ratio
        by_ratio = (np.abs(ratio.mean) > ratio.margin) & (np.sign(ratio.mean) * difference.mean > difference.error)
        clear = np.where(np.isfinite(ratio.margin), by_ratio, np.abs(difference.mean) > difference.margin)
        return np.where(clear, np.sign(difference.mean), 0).astype(int)


def _quotient(top: Any, bottom: Any) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)


def mean_of(values: Floats, axis: int | tuple[int, ...] = SEEDS) -> Floats:
    """Of the finite values."""
    known = np.isfinite(values)
    return _quotient(np.where(known, values, 0).sum(axis), known.sum(axis))


def _quantile(freedom: Any) -> Floats:
    return stdtrit(freedom, (1 + CONFIDENCE) / 2)


def estimate(values: Floats, overlap: float = 0.0) -> MeanAndError:
    """`overlap` is held-out rows over training rows, where the seeds split one file and so share its rows."""
    mean, runs = mean_of(values), np.isfinite(values).sum(SEEDS)
    variance = spread_of_variance = np.zeros(mean.shape)
    # Runs that share either seed are not independent, so each kind of seed adds the variance of its own means.
    for other in SEEDS:
        means = mean_of(values, other)
        freedom = np.maximum(np.isfinite(means).sum(-1) - 1, 1)
        of_means = mean_of((means - mean_of(means, -1)[..., None]) ** 2, -1) / freedom
        variance, spread_of_variance = variance + of_means, spread_of_variance + of_means**2 / freedom
    error = np.where(np.sqrt(variance) > _ROUNDING * np.abs(mean), np.sqrt(variance), 0.0)
    margin = _quantile(_quotient(error**4, spread_of_variance)) * error * np.sqrt(1 + runs * overlap)
    return MeanAndError(mean, np.where(runs > 1, error, np.nan), np.where(error > 0, margin, np.nan), runs)


def logarithm(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def compare(first: Floats, second: Floats, overlap: float = 0.0) -> Comparison:
    paired = np.isfinite(first) & np.isfinite(second)
    first, second = np.where(paired, first, np.nan), np.where(paired, second, np.nan)
    positive = ~((first <= 0) | (second <= 0)).any(SEEDS, keepdims=True)
    log_ratio = np.where(positive, logarithm(second) - logarithm(first), np.nan)
    return Comparison(*(estimate(values, overlap) for values in (first, second, second - first, log_ratio)))


def _slope_weights(x: Floats) -> Floats:
    centred = x - x.mean()
    return centred / (centred @ centred)


def slope_over_seeds(x: Floats, values: Floats, overlap: float = 0.0) -> MeanAndError:
    """The mean least-squares slope of the seeds that have a value at every x, which is the first dimension."""
    return estimate(np.tensordot(_slope_weights(x), values, 1), overlap)


def slope_of_points(x: Floats, y: Floats) -> MeanAndError:
    """The least-squares slope, with the error that the points' scatter about the line gives it."""
    weights = _slope_weights(x)
    slope = weights @ y
    residual = y - y.mean() - slope * (x - x.mean())
    error = np.sqrt(_quotient(residual @ residual, x.size - 2) * (weights @ weights))
    return MeanAndError(slope, error, _quantile(x.size - 2) * error, np.array(1))
