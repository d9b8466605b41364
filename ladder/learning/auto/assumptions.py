"""Say where data plainly break the model's assumptions."""

import math

import numpy as np

from ladder.arrays import Floats


def broken_assumptions(x: Floats, y: Floats, origin: tuple[float, float]) -> list[str]:
    """A sentence for each."""
    x, y = x - origin[0], y - origin[1]
    size, found = np.abs(x), []
    if size.any() and size.max() < 2 * size[size > 0].min():
        found.append(
            f"|x| spans only {size[size > 0].min():g} to {size.max():g}, less than one scale, so there is no "
            "ladder to climb; set origin to a point (x, y) at one end of the data"
        )
    elif (offset := _offset(x, y)) is not None:
        found.append(
            f"the model passes through the origin ({origin[0]:g}, {origin[1]:g}), but the data point to y near "
            f"{offset + origin[1]:.4g} there; set origin to ({origin[0]:g}, {offset + origin[1]:.4g})"
        )
    return found


def _offset(x: Floats, y: Floats) -> float | None:
    """y at x = 0, from a robust line through the smallest samples, if it is clearly far from 0."""
    if x.size < 6:
        return None
    count = min(max(6, x.size // 30), 300)
    nearest = np.argpartition(np.abs(x), count - 1)[:count]
    u, v = x[nearest], y[nearest]
    run, rise = u[:, None] - u, v[:, None] - v
    if not run.any() and u.any():
        return None
    intercepts = v - (np.median(rise[run > 0] / run[run > 0]) if run.any() else 0.0) * u
    offset = float(np.median(intercepts))
    leverage = 1 + (np.abs(u).mean() / u.std() if run.any() else 0.0)
    error = 2 * np.median(np.abs(intercepts - offset)) * leverage / math.sqrt(count)
    return offset if abs(offset) > max(0.1 * np.abs(y).mean(), 0.75 * np.median(np.abs(v)), 3 * error) else None
