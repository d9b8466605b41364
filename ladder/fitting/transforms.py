"""Monotone changes of variable, and cubic interpolation along them."""

import math
import sys
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ladder.arrays import Floats, Integers

LARGEST_LOG = 700.0  # exp of this is still a finite double
HUGE = 1e30  # a curve that runs away is held here, so that its square is finite
SHARES = np.linspace(0, 1, 97)  # of a range, at which a curve is read closely enough


class Kind(IntEnum):
    """Model files hold these numbers."""

    LINEAR = 0
    LOG = 1
    ASINH = 2  # linear within a unit of 0, and logarithmic beyond it on both sides
    LOGIT = 3  # the log odds of a share of the unit
    ROOT = 4  # the square root, with the value's sign


@dataclass(frozen=True)
class Transform:
    """The map from a value to kind((value − shift)/unit). A log axis puts all that is not positive at −∞."""

    kind: Kind
    unit: float = 1.0
    shift: float = 0.0

    def __call__(self, value: Floats) -> Floats:
        scaled = (value - self.shift if self.shift else value) / self.unit
        if self.kind == Kind.LOG:
            return np.log(np.maximum(scaled, sys.float_info.min))
        if self.kind == Kind.ROOT:
            return np.sign(scaled) * np.sqrt(np.abs(scaled))
        if self.kind == Kind.LOGIT:
            return np.log(np.maximum(scaled, sys.float_info.min)) - np.log(np.maximum(1 - scaled, sys.float_info.min))
        return np.arcsinh(scaled) if self.kind == Kind.ASINH else scaled

    def invert(self, place: Floats) -> Floats:
        if self.kind == Kind.ROOT:
            return place * np.abs(place) * self.unit + self.shift
        if self.kind == Kind.LOGIT:
            place = 1 / (1 + np.exp(-self._finite(place)))
        elif self.kind != Kind.LINEAR:
            place = (np.exp if self.kind == Kind.LOG else np.sinh)(self._finite(place))
        return place * self.unit + self.shift

    def stretch(self, place: Floats) -> Floats:
        """d(value)/d(place)."""
        if self.kind == Kind.ROOT:
            return 2 * self.unit * np.abs(place)
        if self.kind == Kind.LINEAR:
            return np.full(np.shape(place), self.unit)
        if self.kind == Kind.LOGIT:
            return self.unit / (2 + 2 * np.cosh(self._finite(place)))
        return self.unit * (np.exp if self.kind == Kind.LOG else np.cosh)(self._finite(place))

    def _finite(self, place: Floats) -> Floats:
        """The nearest place whose value a double can hold."""
        limit = LARGEST_LOG - abs(math.log(abs(self.unit)))
        return np.minimum(np.maximum(place, -limit), limit)


def hermite(knots: Floats, places: Floats) -> tuple[Integers, Floats]:
    """Each place's piece, and the weights there of the value and the slope at the piece's start, then at its end."""
    piece = np.clip(np.searchsorted(knots, places, side="right") - 1, 0, knots.size - 2)
    width = np.diff(knots)[piece]
    along = (places - knots[piece]) / width
    rest = 1 - along
    rise = along * along * (3 - 2 * along)
    return piece, np.column_stack([1 - rise, width * along * rest * rest, rise, -width * along * along * rest])


def slopes_at(nodes: Floats, values: Floats) -> Floats:
    """The slope at each node: the parabola's through its neighbours, less that parabola's error where it is small."""
    width = np.diff(nodes)
    chord = np.diff(values) / width
    second = np.diff(chord) / (nodes[2:] - nodes[:-2])
    third = np.diff(second) / (nodes[3:] - nodes[:-3])
    slopes = np.concatenate([chord[:1], chord[:-1] + width[:-1] * second, chord[-1:]])
    # Where the two sides disagree there is a corner, and no series to improve on.
    lesser = np.minimum(np.abs(third[:-1]), np.abs(third[1:]))
    slopes[2:-2] -= width[1:-2] * width[2:-1] * ((third[:-1] + third[1:]) / 2).clip(-2 * lesser, 2 * lesser)
    return slopes.clip(-(most := steepest(nodes, values)), most)


def steepest(nodes: Floats, values: Floats) -> Floats:
    """The size of slope at each node up to which no cubic overshoots: three times a chord (Fritsch and Carlson)."""
    chords = np.abs(np.diff(values) / np.diff(nodes))
    return 3 * np.minimum(np.append(chords, np.inf), np.append(np.inf, chords))


def sums(index: Integers, values: Floats, size: int = 0) -> Floats:
    """The sum of the values at each index."""
    return np.asarray(np.bincount(index.ravel(), values.ravel(), size), float)


def weighted_quantile(values: Floats, weights: Floats, share: float | Floats) -> Floats:
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    return np.interp(np.multiply(share, below[-1]), below - weights[order] / 2, values[order])
