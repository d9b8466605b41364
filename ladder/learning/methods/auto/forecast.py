"""Beyond the data, lean on a plain continuation wherever the chain cannot tell itself from it."""

from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.learning.methods.auto.curve import TAIL_NODES, Curve

_WINDOW = 0.1
_FALLING_DAMPING = 1.5
_CLEAR = 1.5


def extend(curve: Curve, x: Floats, y: Floats, mixture: object) -> Curve:
    low, high = curve.nodes[[TAIL_NODES, -1 - TAIL_NODES]]
    if high == low:
        return curve
    values, window = curve.values.copy(), _WINDOW * (high - low)
    spread = curve.spread + 1e-300
    for outward, end, tail in ((1, high, slice(-TAIL_NODES, None)), (-1, low, slice(TAIL_NODES))):
        if outward < 0 and x[0] <= 0:
            continue
        distance = np.abs(curve.nodes[tail] - end)
        last, before = curve.height(np.array([end, end - outward * window]))
        slope = (last - before) / window
        damping = _FALLING_DAMPING if outward > 0 and slope < 0 else 1e-12
        departure = values[tail] - (last - slope * np.expm1(-damping * distance) / damping)
        clarity = np.minimum(np.abs(departure) / (_CLEAR * curve.spread[tail] + 1e-300), 1e6)
        values[tail] -= departure / (1 + clarity**3) * -np.expm1(-((5 * distance / window) ** 2))
        spread[tail] = 1 / np.hypot(
            1 / spread[tail],
            1
            / (
                3 * spread[np.abs(curve.nodes - end).argmin()]
                + distance * (abs(slope) + np.ptp(curve.slopes[TAIL_NODES:-TAIL_NODES]))
            ),
        )
    return replace(curve.through(values), spread=spread)
