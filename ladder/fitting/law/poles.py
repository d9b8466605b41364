"""Where a fitted formula ends: at a pole, or where it leaves y's axis."""

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.correction import Process
from ladder.fitting.law.estimation import Estimate

_FURTHER = 2.0 ** np.arange(7)  # multiples of a point's distance from the centre of the rows


def beyond(fit: Estimate, rows: Floats, x: Floats) -> np.ndarray:
    """Which points have a pole between them and the `rows`: a divisor has the sign there that it has at no row."""
    at_rows, at_points = (fit.law.divisors(fit.point, points) for points in (rows, x))
    only_positive, only_negative = (at_rows >= 0).all(axis=1), (at_rows <= 0).all(axis=1)
    return np.vstack([at_points[only_positive] < 0, at_points[only_negative] > 0]).sum(axis=0) > 0


def lies_ahead(fit: Estimate, process: Process, x: Floats) -> np.ndarray:
    """For which points the law ends there or further out, on the line from the centre of the rows."""
    inputs, law = process.inputs, fit.law
    further = inputs.invert(np.concatenate(_FURTHER[:, None, None] * inputs.standard(x)))
    further[:, inputs.labelled] = np.tile(x[:, inputs.labelled], (_FURTHER.size, 1))
    ends = beyond(fit, process.seen.x, further)
    in_own_units = law.beyond_axis()
    if in_own_units is not None:
        values, at_row = (in_own_units.evaluate(fit.point, points)[0] for points in (further, process.seen.x[:1]))
        ends |= values * np.sign(at_row) < 0
    return ends.reshape(_FURTHER.size, -1).sum(axis=0) > 0
