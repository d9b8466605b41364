"""Where a curve reaches a given y."""

from collections.abc import Callable

import numpy as np

from ladder.arrays import Floats
from ladder.learning.methods.auto.axes import Kind
from ladder.learning.methods.auto.curve import TAIL_NODES, Curve

_BISECTIONS = 52  # a double's digits
_FLAT = 1e-9  # on the axis of y, whose unit is the largest |y|
_BLOCK = 2048  # values of y that are compared with every node at once


class SeveralCrossings(Exception):
    def __init__(self, index: int, x: Floats) -> None:
        self.index, self.x = index, x


def _bisect(holds: Callable[[Floats], np.ndarray], yes: Floats, no: Floats) -> Floats:
    """The edge between places at which `holds` is true and places at which it is false."""
    for _ in range(_BISECTIONS):
        middle = (yes + no) / 2
        held = holds(middle)
        yes, no = np.where(held, middle, yes), np.where(held, no, middle)
    return (yes + no) / 2


def _heights(curve: Curve, y: Floats) -> Floats:
    with np.errstate(over="ignore"):
        z = curve.y_axis(y)
    return np.where(np.sign(y) == np.sign(curve.y_unit), z, np.nan) if curve.y_kind == Kind.LOG else z


def _crossing(curve: Curve, z: Floats, piece: np.ndarray) -> Floats:
    start, end = curve.nodes[piece], curve.nodes[piece + 1]
    under = curve.values[piece] < z
    return _bisect(lambda t: (curve.height(t) < z) == under, start, end)


def _places(curve: Curve, z: Floats) -> Floats:
    """Among the data if the curve reaches z there, and if not, at the first crossing on the way out."""
    places, seen = np.full(z.size, np.nan), slice(TAIL_NODES, -TAIL_NODES)
    if curve.nodes[seen].size > 1 and np.ptp(curve.values[seen]) < _FLAT:
        if (level := np.flatnonzero(np.abs(z - curve.values[TAIL_NODES]) < _FLAT)).size:
            raise SeveralCrossings(level[0], np.sort(curve.x_axis.invert(curve.nodes[seen])))
        return places
    for first in range(0, z.size, _BLOCK):
        block = z[first : first + _BLOCK]
        crossed = np.diff(curve.values < block[:, None], axis=1)
        below, inside, above = np.split(crossed, [TAIL_NODES, -TAIL_NODES], axis=1)
        elsewhere = ~inside.any(axis=1, keepdims=True)
        below &= elsewhere & (np.cumsum(below[:, ::-1], axis=1)[:, ::-1] == 1)
        above &= elsewhere & (np.cumsum(above, axis=1) == 1)
        rows, pieces = np.nonzero(crossed)
        found = _crossing(curve, block[rows], pieces)
        if (repeated := rows[1:][np.diff(rows) == 0]).size:
            raise SeveralCrossings(first + repeated[0], np.sort(curve.x_axis.invert(found[rows == repeated[0]])))
        places[first + rows] = found
    return places


def invert(curve: Curve, y: Floats) -> Floats:
    return curve.x_axis.invert(_places(curve, _heights(curve, y)))


def invert_interval(curve: Curve, y: Floats, coverage: float) -> tuple[Floats, Floats]:
    """The stretch of x around the crossing in which the curve's interval holds y. It may have no end."""
    z = _heights(curve, y)
    places, nodes = _places(curve, z), curve.nodes
    lower, upper = curve.limits(nodes, coverage, "curve")
    ends = np.full((2, z.size), np.nan)
    for first in range(0, z.size, _BLOCK):
        rows = first + np.flatnonzero(~np.isnan(places[first : first + _BLOCK]))
        height, place = z[rows], places[rows]

        def holds(t: Floats, height: Floats = height) -> np.ndarray:
            low, high = curve.limits(t, coverage, "curve")
            return (low <= height) & (height <= high)

        excluded = (height[:, None] < lower) | (upper < height[:, None])
        for side, outward in enumerate((-1, 1)):
            away = outward * (nodes - place[:, None])
            nearest = np.where(excluded & (away > 0), away, np.inf).min(axis=1)
            bounded = np.isfinite(nearest)
            edge = curve.x_axis.invert(_bisect(holds, place, place + outward * np.where(bounded, nearest, 0)))
            endless = 0.0 if outward < 0 and curve.x_kind == Kind.LOG else outward * np.sign(curve.x_unit) * np.inf
            ends[side, rows] = np.where(bounded, edge, endless)
    return (ends[0], ends[1]) if curve.x_unit > 0 else (ends[1], ends[0])
