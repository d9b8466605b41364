"""A model's 90% intervals, for drawing. They are NaN, and so draw nothing, if it has none."""

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.solution import COVERAGE
from ladder.fitting.trial import Forecaster


def band_of(model: Forecaster, x: Floats, of: str = "label") -> Floats:
    """The lower limits and the upper, of a "label", the "curve" or its "exponent"."""
    if not model.has_intervals:
        return np.full((2, len(x)), np.nan)
    if of == "exponent":
        return np.array(model.exponent_interval(x, COVERAGE, "extrapolate"))
    return np.array(model.predict_interval(x, COVERAGE, "extrapolate", of=of))
