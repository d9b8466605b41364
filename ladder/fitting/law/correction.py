"""The smooth correction to a law: a Gaussian process on the inputs' axes, which shrinks or grows with the noise."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes
from ladder.fitting.law.estimation import Covariance, Observations
from ladder.fitting.region import Region, region_of

LENGTH = 2.0  # in standard deviations of an input
_UNRELATED = 50.0  # in lengths, the distance between two labels


def _matern(distance: Floats) -> Floats:
    """Matérn's correlation of order 3/2, at so many lengths."""
    scaled = distance * np.sqrt(3)
    return (1 + scaled) * np.exp(-scaled)


def correlation(first: Floats, second: Floats, length: float = LENGTH, labelled: tuple[int, ...] = ()) -> Floats:
    """Between standard places, which broadcast. Half the correction is a sum of one function of each input."""
    squares, separate = np.zeros(1), np.zeros(1)
    for index in range(first.shape[-1]):
        gap = np.abs(first[..., index] - second[..., index]) / length
        if index in labelled:
            gap = np.where(gap > 0, _UNRELATED, 0.0)
        squares, separate = squares + gap**2, separate + _matern(gap)
    return (_matern(np.sqrt(squares)) + separate / first.shape[-1]) / 2


@dataclass(frozen=True)
class Correction:
    """Its variance is `ratio` times the noise's. Both grow by e^`tilt` for each standard deviation of y's trend."""

    ratio: float = 0.0
    tilt: float = 0.0


@dataclass(frozen=True, eq=False)
class Process:
    """What every correction on the same rows shares."""

    inputs: InputAxes
    seen: Observations
    length: float = LENGTH
    fading: float = math.inf  # the distance from the rows' region at which the correction has faded by a factor of e
    _roots: dict[float, Floats] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple:
        return Process, (self.inputs, self.seen, self.length, self.fading)  # the matrices are quickly made again

    @cached_property
    def places(self) -> Floats:
        return self.inputs.standard(self.seen.x)

    def correlation(self, first: Floats, second: Floats) -> Floats:
        return correlation(first, second, self.length, self.inputs.labelled)

    @cached_property
    def correlations(self) -> Floats:
        return self.correlation(self.places[:, None], self.places)

    @cached_property
    def _slopes(self) -> Floats:
        return self.inputs.slopes(self.seen.x, self.seen.z)

    @cached_property
    def _direction(self) -> Floats:
        return self._slopes / (np.std(self.places @ self._slopes) or 1.0)

    @cached_property
    def _region(self) -> Region:
        return region_of(self.inputs, self.seen.x)

    def nearness(self, x: Floats) -> Floats:
        """1 in the region of the rows, and falling to 0 beyond it."""
        if math.isinf(self.fading):
            return np.ones(len(x))
        return np.nan_to_num(np.exp(-((self._region.distance(x) / self.fading) ** 2)))

    def off_line(self, x: Floats, variance: float) -> Floats:
        """Errors for inputs that move together, as any of them may be the one that y follows."""
        noise = np.sqrt(variance / self.seen.precision.mean())
        return self._region.off_line(x, float(np.linalg.norm(self._slopes)), noise)

    @cached_property
    def _trend_range(self) -> tuple[float, float]:
        among = self.places @ self._direction
        return among.min(), among.max()

    def trend(self, places: Floats) -> Floats:
        """y's linear trend, in standard deviations. Beyond the rows, it stays as it is at their edge."""
        return (places @ self._direction).clip(*self._trend_range)

    def scale(self, tilt: float, places: Floats) -> Floats:
        """Of the noise and the correction."""
        return np.exp(tilt * self.trend(places))

    def root(self, ratio: float) -> Floats:
        """The inverse of the Cholesky factor of the rows' covariance, without the scale."""
        if not ratio:
            return np.sqrt(self.seen.precision)
        if ratio not in self._roots:
            matrix = self.variance(ratio) * self.correlations
            matrix[np.diag_indices_from(matrix)] += 1 / self.seen.precision + 1e-12 * self.variance(ratio)
            self._roots[ratio] = dtrtri(cholesky(matrix, lower=True, check_finite=False), lower=True)[0]
        return self._roots[ratio]

    def variance(self, ratio: float) -> float:
        """Of the correction, in the units of 1/precision: `ratio` times that of a typical row."""
        return ratio * float(np.exp(-np.mean(np.log(self.seen.precision / self.seen.count))))

    def covariance(self, correction: Correction) -> Covariance:
        return Covariance(self.root(correction.ratio), self.scale(correction.tilt, self.places))
