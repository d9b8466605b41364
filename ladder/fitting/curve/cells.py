"""What a fit keeps of its samples: all of them if they are few, and a few thousand cells if not."""

import itertools
import math
from dataclasses import dataclass, fields

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.transforms import sums

_KEPT_WHOLE = 2048  # different samples
_SLICES = 96  # shared among the batches of samples by their sizes,
_LEAST_SLICES = 12  # beside these for each
_BANDS = 21  # of a slice; those near its trend are a third of the noise wide, which hides 1% of its variance
_BANDS_PER_UNIT = 3.0
_GLANCE = 256  # rows of a slice, which place its line and size its noise well enough
_CLIPPED = 4.0  # standard deviations, beyond which a label pulls no harder on a slice's trend


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell stands for `count` different samples near (x, y), whose weights add up to `weight`."""

    x: Floats
    y: Floats
    weight: Floats
    count: Floats
    sigma: Floats  # the known standard deviation of one sample, or NaN

    def __getitem__(self, chosen: np.ndarray | slice) -> "Cells":
        return Cells(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @classmethod
    def none(cls) -> "Cells":
        return cls(*np.empty((5, 0)))

    @classmethod
    def join(cls, parts: "list[Cells]") -> "Cells":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def copies(self) -> Floats:
        """How many observations each cell is worth.

        Equal rows were merged, so a weight and a repeated row are one thing here. Copies tell which rows matter more,
        but are no fresh evidence: taken as such, their perfect agreement would prove that there is no noise. So the
        weights are scaled to add up to the number of different rows. The exception is a table of replicates, such as
        counts at a few doses, in which equal rows arise by chance and each is an observation.
        """
        weight = self.weight
        if np.array_equal(weight, self.count):
            return weight
        replicated = self.count.max() == 1 and 2 * np.unique(self.x).size <= self.x.size
        if replicated and weight.max() < 2**53 and np.array_equal(weight, np.round(weight)) and self._tied_by_chance():
            return weight / np.gcd.reduce(weight.astype(np.int64))
        return weight * (self.count.sum() / weight.sum())

    def _tied_by_chance(self) -> bool:
        """Whether labels are so coarse that ties need no other cause: at one x, most are a least step apart."""
        order = np.lexsort((self.y, self.x))
        steps = np.diff(self.y[order])[np.diff(self.x[order]) == 0]
        return bool(np.median(steps) < 2 * np.diff(np.unique(self.y)).min(initial=np.inf) * (1 - 1e-6))


def summarise(x: Floats, y: Floats, weight: Floats | None, sigma: Floats | None, share: float = 1.0) -> Cells:
    """A batch of samples, which is this `share` of them all, as cells in order of x. Weights must be above 0."""
    slices = _LEAST_SLICES + round(_SLICES * share)
    order = np.argsort(x)
    ascending = x[order]
    if tied := (ascending[1:] == ascending[:-1]).any():
        order = order[_within_ties(ascending, y[order], None if sigma is None else sigma[order])]
    ones = np.broadcast_to(1.0, x.size)
    sigma = np.broadcast_to(np.nan, x.size) if sigma is None else sigma[order]
    rows = Cells(ascending, y[order], ones if weight is None else weight[order], ones, sigma)
    if tied:
        rows = _merge_equal(rows)
    if rows.x.size <= max(_KEPT_WHOLE, 2 * slices * _BANDS):
        return rows
    return Cells.join([_banded(rows[start:end]) for start, end in itertools.pairwise(_cuts(rows.x, slices))])


def _within_ties(x: Floats, y: Floats, sigma: Floats | None) -> np.ndarray:
    """The order of sorted x by y and then sigma. Two plain sorts are quicker than one stable sort on two keys."""
    if sigma is not None:
        return np.lexsort((sigma, y, x))
    rank = np.empty(x.size, np.int64)
    rank[np.argsort(y)] = np.arange(x.size)
    return np.argsort(np.append(0, np.cumsum(np.diff(x) > 0)) * x.size + rank)


def _merge_equal(rows: Cells) -> Cells:
    differs = (np.diff(rows.x) != 0) | (np.diff(rows.y) != 0) | (np.diff(rows.sigma) > 0)
    if differs.all():
        return rows
    starts = np.flatnonzero(np.append(True, differs))
    first = rows[starts]
    return Cells(first.x, first.y, np.add.reduceat(rows.weight, starts), first.count, first.sigma)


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


def _banded(rows: Cells) -> Cells:
    """One slice as bands along its trend, each at two places. They keep the noise's law, wild labels included."""
    if rows.x.size <= 2 * _BANDS:
        return rows
    known = not np.isnan(rows.sigma[0])
    precision = rows.weight * (rows.sigma.min() / rows.sigma) ** 2 if known else np.ascontiguousarray(rows.weight)
    share, first = precision / precision.sum(), rows.x[0]
    few = rows.y[:: max(1, rows.x.size // _GLANCE)]
    if 4 * np.unique(few).size <= few.size and (values := np.unique(rows.y)).size <= 2 * _BANDS:
        # Labels such as counts take a few values, each of which is a band.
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


def _spread(rows: Cells, precision: Floats, band: np.ndarray, x: Floats, y: Floats, share: Floats) -> Cells:
    """A cell for each place in `x` and each band that has rows. Each place takes its `share` of the band."""
    mass = sums(band, precision)
    weight, count = sums(band, rows.weight)[mass > 0], np.bincount(band)[mass > 0]
    sigma = rows.sigma.min() * np.sqrt(weight / mass[mass > 0])
    parts = np.outer(share, weight).ravel(), np.outer(share, count).ravel()
    return Cells(np.repeat(x, weight.size), y.ravel(), *parts, np.tile(sigma, x.size))
