"""What a level keeps of its scale's samples: all of them if they are few, and a few thousand cells if not."""

import itertools
from dataclasses import dataclass, fields

import numpy as np

from ladder.arrays import Floats
from ladder.learning.methods.auto.axes import sums

_KEPT_WHOLE = 2048
_BANDS = 21  # of a slice; those near its trend are a third of the noise wide, which hides 1% of its variance
_BANDS_PER_UNIT = 3.0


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
        replicated = 2 * np.unique(self.x).size <= self.x.size
        if replicated and weight.max() < 2**53 and np.array_equal(weight, np.round(weight)):
            return weight / np.gcd.reduce(weight.astype(np.int64)) if self.count.max() == 1 else weight
        return weight * (self.count.sum() / weight.sum())


def summarise(x: Floats, y: Floats, weight: Floats | None, sigma: Floats | None, slices: int) -> Cells:
    """The samples as cells in order of x, at most about 21 for each of `slices`. Weights must be above 0."""
    order = np.argsort(x)
    if (np.diff(x[order]) == 0).any():
        order = np.lexsort((y, x) if sigma is None else (sigma, y, x))
    ones = np.ones(x.size)
    sigma = np.full(x.size, np.nan) if sigma is None else sigma[order]
    rows = _merge_equal(Cells(x[order], y[order], ones if weight is None else weight[order], ones, sigma))
    if rows.x.size <= max(_KEPT_WHOLE, slices * _BANDS):
        return rows
    return Cells.join([_banded(rows[start:end]) for start, end in itertools.pairwise(_cuts(rows.x, slices))])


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


def _departures(x: Floats, y: Floats) -> Floats:
    """From a line that outliers cannot move far: it joins the medians of the first and the last third, twice over."""
    third = x.size // 3
    run = x[-1 - third // 2] - x[third // 2]
    sample = max(1, third // 64)  # a few dozen rows place the line well enough
    for _ in range(2 if run > 0 else 0):
        rise = _middle(y[-third::sample]) - _middle(y[:third:sample])
        y = y - rise / run * (x - x[0])
    return y - _middle(y[::sample])


def _middle(values: Floats) -> float:
    return float(np.partition(values, values.size // 2)[values.size // 2])


def _banded(rows: Cells) -> Cells:
    """One slice as the means of bands along its trend. They keep the noise's law, wild labels included."""
    if rows.x.size <= _BANDS:
        return rows
    x, y = rows.x, rows.y
    departure, logarithmic = _departures(x, y), False
    if x[0] != 0 and (y.min() > 0 or y.max() < 0):
        # Means of logarithms stay on a power law, and plain means on a line: take whichever is straighter here.
        u, v = np.log(x / x[0]) * np.sign(x[0]), np.log(y / y[0])
        relative = _departures(u, v)
        if _middle(np.abs(relative * y)) < _middle(np.abs(departure)):
            x, y, departure, logarithmic = u, v, relative, True
    size = np.abs(departure)
    noise = 1.5 * _middle(size) or size.mean() or 1.0
    band = np.rint(_BANDS_PER_UNIT * np.arcsinh(departure / noise)).clip(-(_BANDS // 2), _BANDS // 2)
    band = (band + _BANDS // 2).astype(int)
    count = np.bincount(band).astype(float)
    used = count > 0

    def total(values: Floats) -> Floats:
        return sums(band, values)[used]

    known = not np.isnan(rows.sigma[0])
    precision = rows.weight * (rows.sigma.min() / rows.sigma) ** 2 if known else rows.weight
    weight, mass = total(rows.weight), total(precision)
    mean_x, mean_y = x[0] + total(precision * (x - x[0])) / mass, total(precision * y) / mass
    if logarithmic:
        mean_x, mean_y = rows.x[0] * np.exp(mean_x * np.sign(rows.x[0])), rows.y[0] * np.exp(mean_y)
    cells = Cells(mean_x, mean_y, weight, count[used], rows.sigma.min() * np.sqrt(weight / mass))
    return cells[np.argsort(mean_x)]
