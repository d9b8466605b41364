"""A formula in y's own units as a law, and the part of its constants that linear least squares can find."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.axes import OWN_UNITS
from ladder.fitting.law.law import Law
from ladder.fitting.transforms import Kind, Transform

_LINEAR_WITHIN = 1e-3  # of a magnitude's first value
_RIDGE = 1e-13  # keeps the normal equations solvable where two terms coincide


def least_squares_of(terms: Floats, targets: Floats, damping: Floats | float = 0.0) -> Floats:
    """For each set of `terms`, (sets, terms, rows), the multiples of them that add up to its row of `targets`.

    A term that is 0 or not finite gets the multiple 0. `damping` is a ridge for terms of length 1.
    """
    sizes = np.abs(terms).max(axis=2)
    usable = np.isfinite(sizes) & (sizes > 0)
    sizes[~usable] = 1.0
    terms = terms / sizes[:, :, None]
    terms[~usable] = 0.0
    gram, diagonal = terms @ terms.mT, np.arange(terms.shape[1])
    gram[:, diagonal, diagonal] = gram[:, diagonal, diagonal] * (1 + _RIDGE + damping) + ~usable
    return np.linalg.solve(gram, terms @ targets[:, :, None])[:, :, 0] / sizes


@dataclass(frozen=True)
class Formula:
    """`function(*inputs, *constants)` gives the value, then its derivative by each constant. It broadcasts."""

    text: str
    names: tuple[str, ...]
    function: Callable[..., Sequence[Floats | float]]
    linear: tuple[bool, ...]  # the formula is linear in these constants together
    magnitudes: tuple[bool, ...]  # these may have to move by decades as the others change
    powers: tuple[bool, ...] = ()  # these are exponents, and so near 1 in any units
    divisors: Callable[[Floats, Floats], Floats] | None = field(default=None, kw_only=True)  # as `Law.divisors`

    def project(self, candidates: Floats, x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each row of constants with its linear ones fitted by weighted least squares, and the values that it gives."""
        linear = np.array(self.linear, bool)
        constants = np.where(linear, 0.0, candidates)
        value, *slopes = self.function(*x.T, *constants.T[:, :, None])
        rest = np.broadcast_to(value, (len(constants), len(y)))
        if not linear.any():
            return constants, rest
        terms = np.empty((len(constants), int(linear.sum()), len(y)))
        for place, index in enumerate(np.flatnonzero(linear)):
            terms[:, place] = slopes[index] * weights
        constants[:, linear] = least_squares_of(terms, (y - rest) * weights)
        return constants, rest + (constants[:, None, linear] @ terms)[:, 0] / weights


@dataclass(frozen=True, eq=False)
class FormulaLaw(Law):
    """A constant with a unit has the coordinate asinh(constant/unit), which straightens valleys such as A/N^α's."""

    formula: Formula
    axis: Transform
    units: Floats  # 0 for a constant that is its own coordinate
    limits: tuple[Floats, Floats] | None = None  # on the constants

    @classmethod
    def around(
        cls, formula: Formula, axis: Transform, constants: Floats, limits: tuple[Floats, Floats] | None = None
    ) -> "FormulaLaw":
        return cls(formula, axis, _LINEAR_WITHIN * np.abs(constants) * np.array(formula.magnitudes, bool), limits)

    @property
    def text(self) -> str:
        return self.formula.text

    @property
    def names(self) -> tuple[str, ...]:
        return self.formula.names

    @cached_property
    def bounds(self) -> tuple[Floats, Floats] | None:
        return self.limits and (self.point(self.limits[0]), self.point(self.limits[1]))

    def point(self, constants: Floats) -> Floats:
        return np.where(self.units > 0, np.arcsinh(constants / np.where(self.units > 0, self.units, 1.0)), constants)

    def constants(self, point: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(self.units > 0, self.units * np.sinh(point), point)

    def rates(self, point: Floats) -> Floats:
        return np.where(self.units > 0, np.hypot(self.units, self.constants(point)), 1.0)

    def divisors(self, point: Floats, x: Floats) -> Floats:
        divisors = self.formula.divisors
        return super().divisors(point, x) if divisors is None else divisors(x, self.constants(point))

    def evaluate(self, point: Floats, x: Floats) -> tuple[Floats, Floats]:
        constants = self.constants(point)
        parts = self.formula.function(*x.T, *constants)
        columns = np.empty((len(parts), len(x)))
        for index, part in enumerate(parts):
            columns[index] = part
        y, slopes = columns[0], columns[1:]
        slopes[np.isnan(slopes)] = 0.0  # as in x**b*log(x) at x = 0, whose limit is 0
        slopes *= np.where(self.units > 0, np.hypot(self.units, constants), 1.0)[:, None]
        if self.axis.kind == Kind.LOG:
            return np.where(y / self.axis.unit > 0, self.axis(y), np.nan), (slopes / y).T
        z = self.axis(y)
        return z, (slopes / self.axis.stretch(z)).T

    def beyond_axis(self) -> Law | None:
        return replace(self, axis=OWN_UNITS) if self.axis.kind == Kind.LOG else None


def costs(values: Floats, z: Floats, precision: Floats, axis: Transform) -> Floats:
    """The sum of squares on y's axis of each row of values; infinite where one of them is undefined."""
    return np.nan_to_num((axis(values) - z) ** 2 @ precision, nan=np.inf, posinf=np.inf)


def spaced_rows(count: int, most: int) -> np.ndarray:
    """At most `most` indices, evenly from the first row to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
