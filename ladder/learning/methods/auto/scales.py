"""The scales that `auto` takes for a user's samples, from x alone."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.errors import MAX_DEPTH, LadderError
from ladder.problem.scales import Scales

# A saved model holds a curve for each level, so more levels cost time and leave the last one's curve as it is.
_SAMPLES_PER_SCALE = 64
_MOST_LEVELS = 6


def choose_scales(
    x: Floats,
    x_max: float | None = None,
    x_min: float | None = None,
    beta: float | None = None,
    depth: int | None = None,
) -> Scales:
    """Scales that hold the samples, x measured from the origin; whatever is given is kept."""
    size = np.abs(x[x != 0])
    if not size.size:
        raise LadderError("every x is at the origin, so there is nothing to learn from")
    if x_max is None:
        x_max = float(size.max()) * (1 + 1e-9)
    elif size.max() >= x_max:
        raise LadderError(f"the data reach |x| = {size.max():g}, but x_max is {x_max:g}: raise x_max or omit it")
    if beta is not None and depth is not None:
        return Scales(x_max, beta, depth)
    if x_min is None:
        low = float(np.quantile(size, 0.02, method="nearest"))
        # A stray value very near 0 should not add dozens of empty scales.
        x_min = min(max(float(size.min()), low / 64, x_max * 1e-99) * (1 - 1e-9), x_max / 1.001)
    span = math.log(Scales.spanning(x_min, x_max, 1).beta)
    if beta is not None:
        needed = max(1, math.ceil(span / math.log(Scales(x_max, beta, 1).beta) - 1e-12))
        if needed > MAX_DEPTH:
            raise LadderError(f"at beta = {beta:g} the data span {needed:,} scales, past {MAX_DEPTH}: raise beta")
        return Scales(x_max, beta, needed)
    if depth is None:
        depth = max(1, min(round(span / math.log(2)), size.size // _SAMPLES_PER_SCALE, _MOST_LEVELS))
    return Scales.spanning(x_min, x_max, depth)
