"""The two kinds of error on labelled rows, absolute and relative, and which of them suits a curve."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.problem.samples import Samples

RELATIVE_FROM = 1.0  # decades of y, over which the largest rows alone would decide an absolute error
_WORST_RATIO = 3.0  # a factor of 20; a prediction of the wrong sign counts as that


def decades(samples: Samples) -> float:
    """The powers of ten that |y| spans; NaN if y is mostly 0, or changes sign more than once.

    Any y that passes 0 spans decades, so there they are those between its quartiles.
    """
    y = samples.y[np.argsort(samples.x)]
    y = y[y != 0]
    changes_of_sign = np.count_nonzero(np.diff(y > 0))
    if changes_of_sign > 1 or 2 * y.size <= samples.size:
        return math.nan
    small, large = np.quantile(np.abs(y), [0.25, 0.75] if changes_of_sign else [0, 1])
    return float(np.log10(large) - np.log10(small))


def errors(prediction: Floats, y: Floats, relative: bool) -> Floats:
    """Each row's error. A relative one is |log(prediction/y)|, and NaN where y is 0."""
    if not relative:
        return np.abs(prediction - y)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        log_ratio = np.log(np.maximum(prediction / y, 0))
    return np.where(y == 0, np.nan, np.minimum(np.abs(log_ratio), _WORST_RATIO))


def mean_over(values: np.ndarray, rows: Samples) -> float:
    """Of the values that are not NaN. Each row counts as many times as its weight."""
    weight = np.where(np.isnan(values), 0.0, 1.0 if rows.weight is None else rows.weight)
    counted = weight > 0
    return float(np.average(values[counted], weights=weight[counted])) if counted.any() else math.nan
