"""What a model does on samples that played no part in it."""

import math
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers, described
from ladder.learning.model import Model
from ladder.problem.samples import Samples

COVERAGE = 0.9
_WORST_RATIO = 3.0  # a factor of 20; a prediction of the wrong sign counts as that


@dataclass(frozen=True, eq=False)
class HeldOut:
    error_heldout: float = described("mean absolute error on the held-out rows")
    coverage_heldout: float = described("share of the held-out rows inside the 90% prediction interval")
    rows_heldout: int = described("number of held-out rows")
    error_heldout_by_scale: Floats = described("mean absolute error on the scale's held-out rows", "level")
    rows_heldout_by_scale: Integers = described("number of the scale's held-out rows", "level")
    error_relative_heldout: float = described("mean of |log(prediction/y)| on the held-out rows")


def mean_by_scale(model: Model, rows: Samples, values: Floats) -> tuple[Floats, Integers]:
    """Weighted means, and counts. The rows beyond either end count in the nearest scale."""
    scale = np.maximum(model.levels_used(rows.x), 1) - 1
    weight = np.ones(rows.size) if rows.weight is None else rows.weight
    totals = np.bincount(scale, weight, model.depth)
    means = np.bincount(scale, weight * values, model.depth) / np.where(totals, totals, np.nan)
    return means, np.bincount(scale, minlength=model.depth)


def mean_of(values: np.ndarray, rows: Samples) -> float:
    """Each row counts as many times as its weight."""
    if rows.weight is not None and not rows.weight.any():
        return math.nan
    return float(np.average(values, weights=rows.weight))


def relative_error(predicted: Floats, rows: Samples) -> float:
    """The mean of |log(prediction/y)|; NaN unless every y has the same sign."""
    if not ((rows.y > 0).all() or (rows.y < 0).all()):
        return math.nan
    ratio = np.maximum(predicted / rows.y, np.finfo(float).tiny)
    return mean_of(np.minimum(np.abs(np.log(ratio)), _WORST_RATIO), rows)


def decades(y: Floats) -> float:
    size = np.abs(y)
    return float(np.log10(size.max()) - np.log10(size.min())) if size.all() else math.nan


def assess(model: Model, rows: Samples) -> HeldOut:
    predicted = model.predict(rows.x, "extrapolate")
    error, (lower, upper) = np.abs(predicted - rows.y), model.predict_interval(rows.x, COVERAGE, "extrapolate")
    return HeldOut(
        mean_of(error, rows),
        mean_of((lower <= rows.y) & (rows.y <= upper), rows),
        rows.size,
        *mean_by_scale(model, rows, error),
        relative_error(predicted, rows),
    )
