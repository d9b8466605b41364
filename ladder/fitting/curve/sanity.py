"""A prior in y's own units: among the data a curve stays near the labels' range, and past them it does not explode.

The evidence is found on each view's own axes, where a swing through ten decades can look as tame as any other.
"""

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve.curve import INSIDE, Curve
from ladder.fitting.solution import COVERAGE
from ladder.fitting.transforms import SHARES, Transform

# An excursion is a distance outside the labels' range, in widths of that range.
_USUAL_EXCURSION = 0.06  # among the data; the prior is normal, with this standard deviation
_DIP = 0.4  # the most that a dip towards the origin counts as
_WILD = 20.0  # an excursion that is seldom right for a forecast, and never for an interval among the data


def probes(x: Floats, axis: Transform) -> Floats:
    """Where a curve through sorted x is examined: evenly in rank, evenly on `axis`, at 0, and one range further out."""
    distinct = np.unique(x)
    by_rank = np.interp(SHARES, np.linspace(0, 1, distinct.size), distinct)
    even = axis.invert(np.interp(SHARES, [0, 1], axis(x[[0, -1]])))
    further = 2 * x[[0, -1]] if x[0] < 0 else [2 * x[-1] - x[0]]
    return np.append(np.concatenate([by_rank, even, [0.0]]).clip(x[0], x[-1]), further)


def _excursion(values: Floats, labels: Floats) -> Floats:
    least, greatest = labels.min(), labels.max()
    return np.maximum(least - values, values - greatest).clip(0, 1e50 * (greatest - least)) / (greatest - least or 1.0)


def _among(values: Floats, labels: Floats, places: Floats, x: Floats) -> Floats:
    """The greatest excursion of each row of values, at the places among the data."""
    excursions = _excursion(values, labels)
    if x[0] < 0:  # between the two signs of x, clear evidence can still show a dip towards (0, 0), as x² has
        dip = (np.abs(places) < np.abs(x).min()) & (_excursion(values, np.append(labels, 0)) < _USUAL_EXCURSION)
        excursions = np.where(dip, np.minimum(excursions, _DIP), excursions)
    return excursions[..., (x[0] <= places) & (places <= x[-1])].max(axis=-1)


def log_prior(values: Floats, labels: Floats, places: Floats, x: Floats) -> Floats:
    """Of each row of a curve's values at the `probes`. Beyond the data its tail is heavy, as growth can be real."""
    anywhere = _excursion(values, labels).max(axis=-1)
    return -((_among(values, labels, places, x) / _USUAL_EXCURSION) ** 2) / 2 - np.log1p((anywhere / _WILD) ** 2)


def is_wild(curve: Curve, x: Floats, labels: Floats, of: str = "label") -> bool:
    """Whether the curve, or its interval `of` that kind, is absurd among the data, with a margin of a half."""
    places = probes(x, curve.x_axis)
    limits = np.concatenate(curve.interval(x, COVERAGE, of))
    return bool(_among(curve.predict(places), labels, places, x) > 1 / 2 or _excursion(limits, labels).max() > _WILD)


def log_prior_of_law(curve: Curve, x: Floats, labels: Floats) -> float:
    """That of its values. A law also loses if, among the data, its standard error is as wide as the labels' range."""
    places, z = probes(x, curve.x_axis), curve.values[INSIDE]
    doubt = np.abs(curve.y_axis.invert(z + curve.spread[INSIDE]) - curve.y_axis.invert(z)).max() / (
        np.ptp(labels) or 1.0
    )
    return float(log_prior(curve.predict(places), labels, places, x) - doubt**2 / 2)
