"""The axes on which a curve may be simple. The evidence weighs them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve.chain import CORNERED, MOST_DAMPING, SMOOTH, PushPrior
from ladder.fitting.transforms import HUGE, Kind, Transform

_LOG_DAMPINGS = (-1.0, 0.0, 0.5, 1.0)  # per unit of log x: −1 is an exponential, 0 a power law, and the rest level off
_MOST_PLAIN_RANGE = 1e5  # on a plain axis, labels that span more than this leave too few digits for the smallest
# Log prior weights, beside 0 for log axes.
_PLAIN_PRIOR = -2.0  # of a plain axis for x, and again of one for y
_RATIO_PRIOR = -5.0  # of y/x, whose evidence gains merely from its small spread
_WIDEST_GAP = 2.0  # that is left open, over the upper quartile of the steps between neighbouring x
Divisor = Literal["x", "sign"] | None


@dataclass(frozen=True)
class Coordinate:
    """An axis for x, or for |x| if `mirrored`, scaled so that the data run from 0 to 1."""

    axis: Transform
    mirrored: bool
    start: float
    span: float
    gaps: tuple[tuple[float, float, float], ...] = ()  # closed ones: their ends on the axis, and the width left

    @classmethod
    def over(cls, x: Floats, axis: Transform, mirrored: bool = False) -> "Coordinate":
        places = axis(np.abs(x) if mirrored else x)
        return cls(axis, mirrored, float(places.min()), float(np.ptp(places)) or 1.0)

    def __call__(self, x: Floats) -> Floats:
        along = self.axis(np.abs(x) if self.mirrored else x)
        closed = sum((along.clip(low, high) - low) * (1 - left / (high - low)) for low, high, left in self.gaps)
        return (along - closed - self.start) / self.span

    def invert(self, places: Floats) -> Floats:
        """x, or |x| if `mirrored`, for places from 0 to 1."""
        along = self.start + self.span * places
        for low, high, left in self.gaps:
            along = along + (along.clip(low, low + left) - low) * ((high - low) / left - 1)
        return self.axis.invert(along)

    def closing_gaps(self, x: Floats) -> "Coordinate":
        """With every gap in sorted x narrowed to a few usual steps, so that a slope does not carry far into it."""
        along = np.unique(self.axis(x))
        steps = np.diff(along)
        left = _WIDEST_GAP * float(np.quantile(steps, 0.75, method="lower"))
        gaps = tuple((float(along[i]), float(along[i + 1]), left) for i in np.flatnonzero(steps > left))
        return replace(self, span=float(np.minimum(steps, left).sum()), gaps=gaps)

    @property
    def priors(self) -> list[PushPrior]:
        per_log = (0.0,) if self.axis.kind == Kind.LINEAR else _LOG_DAMPINGS
        dampings = [float(np.clip(rate * self.span, -MOST_DAMPING, MOST_DAMPING)) for rate in per_log]
        log_weight = -math.log(2 * len(dampings))
        return [PushPrior(damping, kind.memory, log_weight) for damping in dampings for kind in (CORNERED, SMOOTH)]


@dataclass(frozen=True)
class AxesView:
    """The chain runs along `coordinate`, and its value is `axis` of y, after any division."""

    coordinate: Coordinate
    axis: Transform
    divided_by: Divisor = None
    log_prior: float = 0.0

    def divisor(self, x: Floats) -> Floats | float:
        return 1.0 if self.divided_by is None else x if self.divided_by == "x" else np.sign(x)

    def labels(self, z: Floats, x: Floats) -> Floats:
        """y, from the chain's values at x."""
        return self.axis.invert(z).clip(-HUGE, HUGE) * self.divisor(x)


PLAIN, LOG, LOGIT = Transform(Kind.LINEAR), Transform(Kind.LOG), Transform(Kind.LOGIT)


def logarithmic_axis(x: Floats) -> Transform:
    """The log of sorted x, or if it has zeros or both signs, the nearest thing to it."""
    return LOG if x[0] > 0 else Transform(Kind.ASINH, float(np.abs(x[x != 0]).min(initial=1.0)))


def coordinates(x: Floats) -> dict[Coordinate, float]:
    """With the log of each one's prior weight. x is sorted, and has a positive value unless it is all 0."""
    size = np.abs(x[x != 0])
    if x[0] == x[-1]:
        return {Coordinate.over(x, LOG if size.size else PLAIN): 0.0}
    log_priors = {Coordinate.over(x, PLAIN): _PLAIN_PRIOR}
    if x[0] > 0:
        log_priors[Coordinate.over(x, LOG)] = 0.0
        return log_priors
    for unit in {size.min(), np.sqrt(size.min() * size.max())}:
        log_priors[Coordinate.over(x, Transform(Kind.ASINH, unit))] = 0.0
    if x[0] < 0 and np.ptp(size) > 0:
        log_priors[Coordinate.over(x, PLAIN, mirrored=True)] = _PLAIN_PRIOR
        unit = size.min() * (1e-3 if size.size == x.size else 1)  # a logarithm at every x, yet finite at 0
        log_priors[Coordinate.over(x, Transform(Kind.ASINH, unit), mirrored=True)] = 0.0
    return log_priors


def label_axes(y: Floats) -> list[Transform]:
    """The axes on which the noise of labels of both signs, or with zeros, might be even."""
    size = np.abs(y[y != 0])
    unit = float(np.quantile(size, 0.1)) if size.size else math.inf
    if size.max(initial=0) < 10 * unit:
        return [PLAIN]
    return [PLAIN, Transform(Kind.ASINH, max(unit, 1 / HUGE))]


def _forms(x: Floats, y: Floats, coordinate: Coordinate) -> list[tuple[Transform, Divisor]]:
    """The axes for y along a coordinate, and what y is divided by."""
    through_zero = x[0] < 0 and bool(x.all())
    if y.min() > 0:
        return [(LOG, None), (PLAIN, None)]
    if through_zero and (np.sign(y) == np.sign(x)).all():
        if coordinate.mirrored:  # an odd curve has the views that one of its sides would have alone
            return [(LOG, "sign"), (PLAIN, "x" if coordinate.axis == PLAIN else "sign")]
        return [(LOG, "x"), (PLAIN, "x"), (PLAIN, None)]
    forms: list[tuple[Transform, Divisor]] = [(axis, None) for axis in label_axes(y)]
    return [*forms, (PLAIN, "x")] if through_zero else forms


def views(x: Floats, y: Floats) -> list[AxesView]:
    """y is positive, or has the sign of x, if either can be had by changing its sign."""
    candidates = []
    for coordinate, log_prior in coordinates(x).items():
        forms = _forms(x, y, coordinate)
        has_log = forms[0][0] == LOG
        if has_log and np.abs(y).max() > _MOST_PLAIN_RANGE * np.abs(y).min():
            forms = forms[:1]
        for axis, divisor in forms:
            of_axis = _PLAIN_PRIOR if has_log and axis != LOG else 0.0
            of_divisor = _RATIO_PRIOR if divisor == "x" else 0.0
            candidates.append(AxesView(coordinate, axis, divisor, log_prior + of_axis + of_divisor))
    return candidates


def plain_views(x: Floats) -> list[AxesView]:
    """The last resort: y in its own units, also along an axis whose gaps are closed."""
    log_priors = coordinates(x)
    whole = Coordinate.over(x, logarithmic_axis(x))
    if np.ptp(whole(x)) > 0:
        log_priors[whole.closing_gaps(x)] = _PLAIN_PRIOR
    return [AxesView(coordinate, PLAIN, None, log_prior) for coordinate, log_prior in log_priors.items()]
