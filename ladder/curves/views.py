"""The axes on which a curve may be simple. The evidence weighs them."""

import math
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.curves.chain import MOST_DAMPING, Prior
from ladder.curves.transforms import Kind, Transform

_LOG_DAMPINGS = (-1.0, 0.0, 0.5, 1.0)  # per unit of log x: −1 is an exponential, 0 a power law, and the rest level off
_PLAIN_DAMPINGS = (0.0, 3.0)  # per range of the data
_MEMORIES = (0.0, 1.0)
_MOST_PLAIN_RANGE = 1e5  # on a plain axis, labels that span more than this leave too few digits for the smallest
_SHIFT = 0.1  # of the data's range: how far below them a shifted log axis has its pole
# Log prior weights, beside 0 for log axes.
_PLAIN_X_PRIOR = -2.0
_PLAIN_Y_PRIOR = -2.0
_SHIFTED_PRIOR = -3.0
_FEW_PLACES = 4


@dataclass(frozen=True)
class Coordinate:
    """An axis for x, or for |x| if `mirrored`, scaled so that the data run from 0 to 1."""

    axis: Transform
    mirrored: bool
    start: float
    span: float

    @classmethod
    def over(cls, x: Floats, axis: Transform, mirrored: bool = False) -> "Coordinate":
        places = axis(np.abs(x) if mirrored else x)
        return cls(axis, mirrored, float(places.min()), float(np.ptp(places)) or 1.0)

    def __call__(self, x: Floats) -> Floats:
        places = (self.axis(np.abs(x) if self.mirrored else x) - self.start) / self.span
        if self.axis.kind == Kind.LOG and self.axis.shift:  # below the data, go straight on past the pole
            first = self.axis.invert(np.array(self.start))
            return np.where(x < first, (x - first) / (first - self.axis.shift) / self.span, places)
        return places

    @property
    def priors(self) -> list[Prior]:
        if self.axis.kind == Kind.LINEAR:
            dampings = list(_PLAIN_DAMPINGS)
        else:
            dampings = [float(np.clip(each * self.span, -MOST_DAMPING, MOST_DAMPING)) for each in _LOG_DAMPINGS]
        log_weight = -math.log(len(dampings) * len(_MEMORIES))
        return [Prior(damping, memory, log_weight) for damping in dampings for memory in _MEMORIES]


@dataclass(frozen=True)
class View:
    """The chain runs along `coordinate`, and its value is `axis` of y, or of y/x if `ratio`."""

    coordinate: Coordinate
    axis: Transform
    ratio: bool = False
    log_prior: float = 0.0

    def divisor(self, x: Floats) -> Floats | float:
        return x if self.ratio else 1.0


PLAIN, LOG = Transform(Kind.LINEAR), Transform(Kind.LOG)


def coordinates(x: Floats) -> dict[Coordinate, float]:
    """With the log of each one's prior weight. x is sorted, and has a positive value unless it is all 0."""
    size = np.abs(x[x != 0])
    if x[0] == x[-1]:
        return {Coordinate.over(x, LOG if size.size else PLAIN): 0.0}
    found = {Coordinate.over(x, PLAIN): _PLAIN_X_PRIOR}
    if x[0] > 0:
        found[Coordinate.over(x, LOG)] = 0.0
        if x[0] > _SHIFT * (x[-1] - x[0]):
            found[Coordinate.over(x, Transform(Kind.LOG, shift=x[0] - _SHIFT * (x[-1] - x[0])))] = _SHIFTED_PRIOR
        return found
    for unit in {size.min(), np.sqrt(size.min() * size.max())}:
        found[Coordinate.over(x, Transform(Kind.ASINH, unit))] = -0.5
    if x[0] < 0 and np.ptp(size) > 0:
        found[Coordinate.over(x, PLAIN, mirrored=True)] = -1.0
        found[
            Coordinate.over(x, LOG if size.size == x.size else Transform(Kind.ASINH, size.min()), mirrored=True)
        ] = -1.0
    return found


def label_axes(y: Floats) -> list[Transform]:
    """The axes on which the noise of labels of both signs, or with zeros, might be even."""
    size = np.abs(y[y != 0])
    if not size.size or size.max() < 10 * (unit := float(np.quantile(size, 0.1))):
        return [PLAIN]
    return [PLAIN, Transform(Kind.ASINH, unit)]


def views(x: Floats, y: Floats) -> list[View]:
    """y is positive, or has the sign of x, if either can be had by changing its sign."""
    size = np.abs(y)
    through_zero = x[0] < 0 and bool(x.all())
    forms: list[tuple[Transform, bool, float]] = []
    if y.min() > 0:
        forms.append((LOG, False, 0.0))
        if size.max() < _MOST_PLAIN_RANGE * size.min():
            forms.append((PLAIN, False, _PLAIN_Y_PRIOR))
    elif through_zero and (np.sign(y) == np.sign(x)).all():
        forms.append((LOG, True, 0.0))
        if size.max() < _MOST_PLAIN_RANGE * size.min():
            forms += [(PLAIN, True, 0.0), (PLAIN, False, 0.0)]
    else:
        forms += [(axis, False, 0.0) for axis in label_axes(y)]
        if through_zero:
            forms.append((PLAIN, True, 0.0))
    # Any view fits a few places, so there the evidence says less than it seems to, and the prior must say more.
    emphasis = 1 + (_FEW_PLACES / np.unique(x).size) ** 2
    return [
        View(coordinate, axis, ratio, emphasis * (coordinate_prior + form_prior))
        for coordinate, coordinate_prior in coordinates(x).items()
        for axis, ratio, form_prior in forms
    ]
