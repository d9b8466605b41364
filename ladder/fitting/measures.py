"""The two kinds of error on labelled rows, absolute and relative, and which of them suits a curve."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.problem.ruler import distances
from ladder.problem.samples import Samples

RELATIVE_FROM = 1.0  # decades of y, over which the largest rows alone would decide an absolute error
_LEAST_SPAN = 0.05  # of x's distance from the origin; a year of Unix timestamps spans 0.02
_WORST_RATIO = 3.0  # a factor of 20; a prediction of the wrong sign counts as that


def decades(samples: Samples) -> float:
    """The powers of ten that |y| spans; NaN if y is mostly 0, changes sign more than once, or is a vector.

    Any y that passes 0 spans decades, so there they are those between its quartiles.
    """
    if samples.y.ndim > 1:
        return math.nan
    y = samples.y[np.argsort(samples.x)] if samples.x.ndim == 1 else samples.y
    y = y[y != 0]
    changes_of_sign = np.count_nonzero(np.diff(y > 0))
    if changes_of_sign > 1 or 2 * y.size <= samples.size:
        return math.nan
    small, large = np.quantile(np.abs(y), [0.25, 0.75] if changes_of_sign else [0, 1])
    return float(np.log10(large) - np.log10(small))


def errors(prediction: Floats, y: Floats, relative: bool) -> Floats:
    """Each row's error. A relative one is |log(prediction/y)|, and NaN where y is 0 or has several columns."""
    if not relative:
        return distances(prediction, y)
    if y.ndim > 1:
        return np.full(len(y), np.nan)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        log_ratio = np.log(np.maximum(prediction / y, 0))
    return np.where(y == 0, np.nan, np.minimum(np.abs(log_ratio), _WORST_RATIO))


def measurable(rows: Samples, relative: bool) -> np.ndarray:
    """Which rows have an error of that kind. This depends on their labels alone, and never on a prediction."""
    return rows.y != 0 if relative and rows.y.ndim == 1 else np.ones(rows.size, bool)


def mean_over(values: np.ndarray, rows: Samples) -> float:
    """Each row counts as many times as its weight. A NaN in any row that counts makes the mean NaN."""
    weight = np.ones(rows.size) if rows.weight is None else rows.weight
    counted = weight > 0
    return float(np.average(values[counted], weights=weight[counted])) if counted.any() else math.nan


def mean_error(prediction: Floats, rows: Samples, relative: bool) -> float:
    used = measurable(rows, relative)
    return mean_over(errors(prediction, rows.y, relative)[used], rows[used])


def spans_scales(x: Floats, origin: float) -> bool:
    """Whether x varies enough for an exponent to tell a reader anything."""
    return bool(np.ptp(x) > _LEAST_SPAN * np.abs(x - origin).max())
