"""The shape of a trained curve: its local exponent in each scale, and where its samples end."""

from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, described
from ladder.fitting.solution import COVERAGE
from ladder.learning.predictor import Predictor
from ladder.problem.samples import Samples


@dataclass(frozen=True, eq=False)
class Exponents:
    exponent_last: float = described("the local exponent, d log|y| / d log|x|, at exponent_last_x")
    exponent_last_lower: float = described("lower limit of its 90% interval")
    exponent_last_upper: float = described("upper limit of its 90% interval")
    exponent_last_x: float = described("the training x that is farthest from the origin")
    exponent_by_scale: Floats = described("the local exponent at exponent_x_by_scale", "level")
    exponent_lower_by_scale: Floats = described("lower limit of its 90% interval", "level")
    exponent_upper_by_scale: Floats = described("upper limit of its 90% interval", "level")
    exponent_x_by_scale: Floats = described("the scale's training x of median distance from the origin", "level")


def measure_exponents(model: Predictor, training: Samples) -> Exponents:
    """NaN for a scale with no samples."""
    outwards = training.x[np.argsort(model.ruler.sizes(training.x))]
    scale = np.maximum(model.level_of(outwards), 1)
    own = (outwards[scale == level] for level in range(1, model.depth + 1))
    x = np.array([outwards[-1], *(each[each.size // 2] if each.size else np.nan for each in own)])
    unknown = np.full(x.size, np.nan)
    limits = model.exponent_interval(x, COVERAGE, "extrapolate") if model.has_intervals else (unknown, unknown)
    columns = np.array([model.exponent(x, "extrapolate"), *limits, x])
    return Exponents(*columns[:, 0], *columns[:, 1:])
