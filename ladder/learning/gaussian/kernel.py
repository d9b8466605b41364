"""The covariance under which a ladder is revised: a plane, a smooth part, a part that repeats across scales, and noise.

Every variance is in units of the noise's variance at a typical size. The constant is left out, as its prior is flat.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from ladder.arrays import Floats
from ladder.problem.frame import balanced_units

# A kernel's parameters, in order. The lengths follow: p of the smooth part, and then p + 1 of the polar part.
LINEAR, SMOOTH, POLAR, POLAR_POWER, NOISE_POWER, KNEE, LENGTHS = range(7)
NUGGET = 1e-11  # this share of each variance is taken as noise, so that rounding never makes a matrix indefinite
_INNERMOST = 0.02  # the share of the rows that count as the smallest
_BELOW_INNERMOST = 0.3  # of their size: the noise shrinks no further than it has there
_LEAST_SIZE = 1e-3  # of their size: nearer to the centre, the polar part counts a point as this far out


def lengths_of(part: int, inputs: int) -> slice:
    """Where the lengths of the smooth or the polar part are among the parameters."""
    return slice(LENGTHS, LENGTHS + inputs) if part == SMOOTH else slice(LENGTHS + inputs, None)


@dataclass(frozen=True, eq=False)
class KernelPoints:
    """Inputs, as a kernel sees them."""

    flat: Floats  # each column over its spread, measured from the innermost sample
    polar: Floats  # the log of the size over a typical one, and then the direction

    def __getitem__(self, rows: slice | np.ndarray) -> "KernelPoints":
        return KernelPoints(self.flat[rows], self.polar[rows])

    def __len__(self) -> int:
        return len(self.flat)

    @property
    def log_size(self) -> Floats:
        return self.polar[:, 0]


@dataclass(frozen=True, eq=False)
class Axes:
    """What frees the inputs of their units, whatever the scales are measured in."""

    pin: Floats  # the innermost sample
    spread: Floats
    units: Floats  # in which a typical sample has size 1
    innermost: float  # the size of the smallest samples

    @classmethod
    def of(cls, x: Floats) -> "Axes":
        units = balanced_units(x)
        sizes = np.linalg.norm(x / units, axis=1)
        innermost, typical = np.quantile(sizes[sizes > 0], [_INNERMOST, 0.5])
        spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), units * typical)
        return cls(x[sizes.argmin()], spread, units * typical, float(innermost / typical))

    @property
    def least_knee(self) -> float:
        return float(np.log(_BELOW_INNERMOST * self.innermost))

    def points(self, x: Floats) -> KernelPoints:
        scaled = x / self.units
        sizes = np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), _LEAST_SIZE * self.innermost)
        return KernelPoints((x - self.pin) / self.spread, np.hstack([np.log(sizes), scaled / sizes]))


def _half_squares(rows: Floats) -> Floats:
    return 0.5 * np.einsum("ij,ij->i", rows, rows)


def _from_pin(rows: Floats) -> Floats:
    """The stationary correlation with the pin, less 1."""
    return np.expm1(-_half_squares(rows))


def _exponents(a: Floats, b: Floats) -> Floats:
    """−‖a − b‖²/2 for each pair. Among one set of points it is exact, as that matrix is to be factorised."""
    if b is a:
        return -0.5 * cdist(a, a, "sqeuclidean")
    left = np.column_stack([a, -_half_squares(a), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), -_half_squares(b)])
    return left @ right.T


@dataclass(frozen=True, eq=False)
class Kernel:
    """The variances, the knee and the lengths are held as logarithms. A part that is left out has a variance of 0."""

    parameters: Floats

    @cached_property
    def variances(self) -> Floats:
        """At LINEAR, SMOOTH and POLAR."""
        return np.exp(self.parameters[: POLAR + 1])

    def coordinates(self, points: KernelPoints, part: int) -> Floats:
        """Those in which the smooth or the polar part has a length of 1."""
        lengths = np.exp(self.parameters[lengths_of(part, points.flat.shape[1])])
        return (points.flat if part == SMOOTH else points.polar) / lengths

    def _pair(self, a: KernelPoints, b: KernelPoints, part: int) -> tuple[Floats, Floats]:
        left = self.coordinates(a, part)
        return left, left if b is a else self.coordinates(b, part)

    def _amplitude(self, points: KernelPoints) -> Floats:
        return np.exp(self.parameters[POLAR] / 2 + self.parameters[POLAR_POWER] * points.log_size)

    def smooth(self, a: KernelPoints, b: KernelPoints) -> Floats:
        """The covariance of g(x) − g(pin), for a stationary g. In this form it keeps its digits near the pin."""
        left, right = self._pair(a, b, SMOOTH)
        values = _exponents(left, right)
        np.expm1(values, out=values)
        values -= _from_pin(left)[:, None]
        values -= _from_pin(right)
        values *= self.variances[SMOOTH]
        return values

    def polar(self, a: KernelPoints, b: KernelPoints) -> Floats:
        """A power of the size, times a stationary function of its logarithm and of the direction."""
        values = _exponents(*self._pair(a, b, POLAR))
        np.exp(values, out=values)
        values *= self._amplitude(a)[:, None]
        values *= self._amplitude(b)
        return values

    def bumps(self, a: KernelPoints, b: KernelPoints) -> Floats:
        """The smooth and the polar part together."""
        values = self.smooth(a, b) if self.variances[SMOOTH] else np.zeros((len(a), len(b)))
        if self.variances[POLAR]:
            values += self.polar(a, b)
        return values

    def weighted_bumps(self, a: KernelPoints, b: KernelPoints, weights: Floats) -> Floats:
        """`bumps(a, b) @ weights`, in half of the time."""
        total = np.zeros((len(a), weights.shape[1]))
        if self.variances[SMOOTH]:
            left, right = self._pair(a, b, SMOOTH)
            values = _exponents(left, right)
            pinned = np.outer(_from_pin(left), weights.sum(axis=0)) + _from_pin(right) @ weights
            total += self.variances[SMOOTH] * (np.expm1(values, out=values) @ weights - pinned)
        if self.variances[POLAR]:
            values = _exponents(*self._pair(a, b, POLAR))
            total += self._amplitude(a)[:, None] * (
                np.exp(values, out=values) @ (self._amplitude(b)[:, None] * weights)
            )
        return total

    def bump_variance(self, points: KernelPoints) -> Floats:
        """The diagonal of `bumps`."""
        return -2 * self.variances[SMOOTH] * _from_pin(self.coordinates(points, SMOOTH)) + self._amplitude(points) ** 2

    def log_growth(self, points: KernelPoints) -> Floats:
        """The log of the squared size, levelled off below the knee, and 0 at a typical size."""
        knee = 2 * self.parameters[KNEE]
        return np.logaddexp(2 * points.log_size, knee) - np.logaddexp(0, knee)

    def noise(self, points: KernelPoints) -> Floats:
        return np.exp(self.parameters[NOISE_POWER] * self.log_growth(points))
