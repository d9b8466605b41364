"""What a model does on samples that played no part in it."""

from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers, described
from ladder.experiment.stages.errors import errors, mean_over
from ladder.learning.model import Model
from ladder.problem.samples import Samples

COVERAGE = 0.9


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


def assess(model: Model, rows: Samples) -> HeldOut:
    predicted = model.predict(rows.x, "extrapolate")
    error, (lower, upper) = np.abs(predicted - rows.y), model.predict_interval(rows.x, COVERAGE, "extrapolate")
    return HeldOut(
        mean_over(error, rows),
        mean_over((lower <= rows.y) & (rows.y <= upper), rows),
        rows.size,
        *mean_by_scale(model, rows, error),
        mean_over(errors(predicted, rows.y, relative=True), rows),
    )
