"""The centre and the units in which a table's inputs are given their size, where the user has set no scales."""

import math
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats

_ROUNDING = 1e-12  # of a column's largest value; anything smaller counts as 0
_ALIKE = 2.0  # columns whose typical values are within this factor are taken to share a unit
_SEVERAL_SCALES = 4.0  # the origin is the centre if the sizes about it span this factor,
_CROWDED = 0.7  # or this share of the decades that they span about the median


@dataclass(frozen=True)
class TableFrame:
    centre: tuple[float, ...]
    units: tuple[float, ...]

    def place(self, x: Floats) -> Floats:
        """Rows of x, measured from the centre in these units."""
        return (x - self.centre) / self.units

    def describe(self) -> str:
        """Words to follow a size, where it is not plainly that of x."""
        centre, units = (", ".join(f"{value:.4g}" for value in values) for values in (self.centre, self.units))
        words = f" from x = {centre}" if any(self.centre) else ""
        return words if set(self.units) == {1} else f"{words} in units of {units}"

    @classmethod
    def plain(cls, columns: int) -> "TableFrame":
        """x's own units, about the origin."""
        return cls((0.0,) * columns, (1.0,) * columns)

    @classmethod
    def of(cls, x: Floats) -> "TableFrame":
        """About the origin if the rows of x surround it or crowd towards it, and else about their median."""
        origin, median = np.zeros(x.shape[1]), np.median(x, axis=0)
        has_middle = len(x) > x.shape[1] + 1
        suits_origin = _log_span(x) >= min(math.log(_SEVERAL_SCALES), _CROWDED * _log_span(x - median))
        centre = median if has_middle and not suits_origin else origin
        return cls(tuple(centre.tolist()), tuple(balanced_units(x - centre).tolist()))


def balanced_units(x: Floats) -> Floats:
    """A unit for each column, in which their typical values are equal. It is 1 for all if they nearly are already.

    A typical value is a geometric mean. The rows' own sizes then cancel between columns, however widely they vary.
    """
    sizes = np.abs(x)
    counted = sizes > _ROUNDING * sizes.max(axis=0)
    used = counted.any(axis=0)
    logs = np.log(np.where(counted, sizes, 1.0)).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    if not used.any() or np.ptp(logs[used]) < math.log(_ALIKE):
        return np.ones(x.shape[1])
    return np.exp(logs)


def _log_span(x: Floats) -> float:
    """Of the middle 80% of the rows' sizes."""
    sizes = np.linalg.norm(x / balanced_units(x), axis=1)
    return float(np.ptp(np.quantile(np.log(sizes[sizes > 0]), [0.1, 0.9]))) if sizes.any() else 0.0
