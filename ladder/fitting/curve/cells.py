"""What a fit keeps of its samples: all of them if they are few, and a few thousand cells if not."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.rows import Rows
from ladder.fitting.transforms import sums

KEPT_WHOLE = 2048  # different samples
_SLICES = 96  # shared among the batches of samples by their sizes,
_LEAST_SLICES = 12  # beside these for each
_BANDS = 21  # of a slice; those near its trend are a third of the noise wide, which hides 1% of its variance
_BANDS_PER_UNIT = 3.0
_GLANCE = 256  # rows of a slice, which place its line and size its noise well enough
_CLIPPED = 4.0  # standard deviations, beyond which a label pulls no harder on a slice's trend


def summarise(rows: Rows, share: float = 1.0) -> Rows:
    """A batch of samples, which is this `share` of them all, in order of x. Weights must be above 0."""
    slices = _LEAST_SLICES + round(_SLICES * share)
    order = np.argsort(rows.x)
    x = rows.x[order]
    has_ties = (x[1:] == x[:-1]).any()
    if has_ties:
        order = order[_within_ties(x, rows.y[order], None if np.isnan(rows.sigma[0]) else rows.sigma[order])]
    rows = Rows(x, rows.y[order], _reordered(rows.weight, order), rows.count, _reordered(rows.sigma, order))
    if has_ties:
        rows = rows.merged()
    if rows.x.size <= max(KEPT_WHOLE, 2 * slices * _BANDS):
        return rows
    return Rows.joined([_banded(rows[start:end]) for start, end in itertools.pairwise(_cuts(rows.x, slices))])


def _reordered(values: Floats, order: np.ndarray) -> Floats:
    """One number that is broadcast to every row needs no copy."""
    return values[order] if any(values.strides) else values


def _within_ties(x: Floats, y: Floats, sigma: Floats | None) -> np.ndarray:
    """The order of sorted x by y and then sigma. Two plain sorts are quicker than one stable sort on two keys."""
    if sigma is not None:
        return np.lexsort((sigma, y, x))
    rank = np.empty(x.size, np.int64)
    rank[np.argsort(y)] = np.arange(x.size)
    return np.argsort(np.append(0, np.cumsum(np.diff(x) > 0)) * x.size + rank)


def _cuts(x: Floats, slices: int) -> np.ndarray:
    """Where sorted x is cut, so that no slice has many samples, is wide in log|x| or holds two signs."""
    size = np.abs(x[x != 0])
    signs = np.unique(np.sign(x[[0, -1]]))
    edges = [x[np.linspace(0, x.size - 1, slices // 2 + 1).astype(int)], [0.0, np.nextafter(0, 1)]]
    if size.size:
        edges += [sign * np.geomspace(size.min(), size.max(), slices // (2 * signs.size) + 1) for sign in signs]
    return np.union1d(np.searchsorted(x, np.concatenate(edges)), [0, x.size])


def _middle(values: Floats) -> float:
    return float(np.partition(values, values.size // 2)[values.size // 2])


def _size(departure: Floats) -> float:
    """A standard deviation that wild labels do not inflate."""
    size = np.abs(departure[:: max(1, departure.size // _GLANCE)])
    return 1.5 * _middle(size) or float(np.abs(departure).mean())


def _line(x: Floats, y: Floats) -> tuple[float, float]:
    """The level at x = 0 and the slope of a line that outliers cannot move far.

    It joins the medians of the first and the last third of the rows, and then those of what it leaves.
    """
    step = max(1, x.size // _GLANCE)
    x, y, slope = x[::step], y[::step], 0.0
    third = x.size // 3
    run = x[-1 - third // 2] - x[third // 2]
    for _ in range(2 if run > 0 else 0):
        left = y - slope * x
        slope += (_middle(left[-third:]) - _middle(left[:third])) / run
    return _middle(y - slope * x), slope


@dataclass(frozen=True, eq=False)
class _Trend:
    """A slice's trend at the two points of Gauss's rule for its x, where a fitted line meets any parabola."""

    x: Floats
    y: Floats
    share: Floats
    departure: Floats  # of each row

    @classmethod
    def of(cls, x: Floats, y: Floats, share: Floats) -> "_Trend":
        middle = x[0] + share @ (x - x[0])
        if x[0] == x[-1]:
            level = _middle(y)
            return cls(x[:1], np.array([level]), np.ones(1), y - level)
        along = (x - middle) / (x[-1] - x[0])
        deviation = math.sqrt(share @ (along * along))
        along /= deviation
        level, slope = _line(along, y)
        departure, square = y - level - slope * along, along * along
        skewness = share @ (square * along)
        bow = square - skewness * along - 1  # orthogonal to every line
        limit = _CLIPPED * _size(departure)
        pull = share * departure.clip(-limit, limit)
        tilt = pull @ along
        departure -= tilt * along + pull @ bow / max(share @ (bow * bow), 1e-9) * bow
        points = (skewness + np.array([-1, 1]) * math.sqrt(skewness**2 + 4)) / 2
        places = (middle + points * deviation * (x[-1] - x[0])).clip(x[0], x[-1])
        return cls(places, level + (slope + tilt) * points, np.abs(points[::-1]) / np.ptp(points), departure)


def _banded(rows: Rows) -> Rows:
    """One slice as bands along its trend, each at two places. They keep the noise's law, wild labels included."""
    if rows.x.size <= 2 * _BANDS:
        return rows
    known = not np.isnan(rows.sigma[0])
    precision = rows.weight * (rows.sigma.min() / rows.sigma) ** 2 if known else np.ascontiguousarray(rows.weight)
    share, first = precision / precision.sum(), rows.x[0]
    few = rows.y[:: max(1, rows.x.size // _GLANCE)]
    if 4 * np.unique(few).size <= few.size:
        values = np.unique(rows.y)
        if values.size <= 2 * _BANDS:  # labels such as counts take a few values, each of which is a band
            place = np.array([first + share @ (rows.x - first)])
            return _spread(rows, precision, np.searchsorted(values, rows.y), place, values[None], np.ones(1))
    logarithmic = first != 0 and (rows.y.min() > 0 or rows.y.max() < 0)  # where it is likely to be straighter
    if logarithmic:
        trend = _Trend.of(np.sign(first) * np.log(rows.x / first), np.log(np.abs(rows.y)), share)
    else:
        trend = _Trend.of(rows.x, rows.y, share)
    band = np.rint(_BANDS_PER_UNIT * np.arcsinh(trend.departure / (_size(trend.departure) or 1.0)))
    band = (band.clip(-(_BANDS // 2), _BANDS // 2) + _BANDS // 2).astype(int)
    mass = sums(band, precision)
    x, y = trend.x, np.add.outer(trend.y, sums(band, precision * trend.departure)[mass > 0] / mass[mass > 0])
    if logarithmic:
        x, y = first * np.exp(np.sign(first) * x), np.sign(rows.y[0]) * np.exp(y)
    return _spread(rows, precision, band, x, y, trend.share)


def _spread(rows: Rows, precision: Floats, band: np.ndarray, x: Floats, y: Floats, share: Floats) -> Rows:
    """A cell for each place in `x` and each band that has rows. Each place takes its `share` of the band."""
    mass = sums(band, precision)
    weight, count = sums(band, rows.weight)[mass > 0], np.bincount(band)[mass > 0]
    sigma = rows.sigma.min() * np.sqrt(weight / mass[mass > 0])
    parts = np.outer(share, weight).ravel(), np.outer(share, count).ravel()
    return Rows(np.repeat(x, weight.size), y.ravel(), *parts, np.tile(sigma, x.size))
