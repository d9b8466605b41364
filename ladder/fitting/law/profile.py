"""Intervals for a law's constants and for formulas of them, by profile likelihood.

A limit is as far as the quantity can move, while the constants make up for it as well as they can.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from ladder.arrays import Floats
from ladder.fitting.law.estimation import MOST_STEPS, Covariance, Estimate, Observations, Residuals, minimise, misfit
from ladder.fitting.law.written import derived

_TOLERANCE = 1e-8
_TRIALS = 14
_GROWTH = 4.0  # the most by which one trial's distance exceeds the last one's
_CLOSE = 0.01  # relative
_NO_EFFECT = 1e7  # a constant's error over what it would be were the others known
_STIFFNESS = 100.0  # of the spring that holds a formula at a value, over that with which the rows pull it back

# From a distance and a point to start at: the standard errors by which the best fit there is worse, and its point.
BestAt = Callable[[float, Floats], tuple[float, Floats]]


def _reach(best_at: BestAt, centre: Floats, slope: Floats, first: float, furthest: float, errors: float) -> float:
    """The distance at which the fit is worse by so many standard `errors`. `slope` is the valley's, at the centre."""
    inside, outside, reached, distance = 0.0, math.inf, centre, min(first, furthest)
    for _ in range(_TRIALS):
        # The valley may bend, so where its tangent leads astray, the search starts again from the last fit.
        worse, point = best_at(distance, reached + slope * (distance - inside))
        if worse > errors * (1 + _CLOSE):
            worse, point = min((worse, point), best_at(distance, reached), key=lambda fit: fit[0])
        if abs(worse - errors) <= _CLOSE * errors or (worse < errors and distance >= furthest):
            return distance
        if worse < errors:
            inside, reached, slope = distance, point, (point - reached) / (distance - inside)
        else:
            outside = distance
        distance = min(distance * min(errors / max(worse, 1e-9), _GROWTH), furthest)
        if not inside < distance < outside:
            distance = (inside + outside) / 2
    return furthest if math.isinf(outside) else distance


@dataclass(frozen=True, eq=False)
class OwnConstants:
    """A law's constants, and the rows on which the shape of their likelihood is measured.

    `spread` is a root of the point's covariance. Where it is wider than the estimate's own, as when the law does not
    hold, the intervals widen in proportion.
    """

    estimate: Estimate
    seen: Observations
    spread: Floats
    deviation: float  # of the residuals, as `LawAlone.deviation`
    lightened: int  # the rows that lost weight
    covariance: Covariance | None = None  # of the rows, if they are not independent

    @cached_property
    def _residuals(self) -> Residuals:
        covariance = self.covariance or Covariance(np.sqrt(self.seen.precision))
        return misfit(self.estimate.law, self.seen, covariance, self.estimate.variance)

    @cached_property
    def _at_centre(self) -> Floats:
        return self._residuals(self.estimate.point)

    def _worse(self, point: Floats) -> float:
        gain = np.sum(self._residuals(point)[:, -1] ** 2) - np.sum(self._at_centre[:, -1] ** 2)
        return math.sqrt(max(np.nan_to_num(gain, nan=np.inf), 0) / self.estimate.variance)

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        size = self.estimate.point.size
        return self.estimate.law.bounds or (np.full(size, -np.inf), np.full(size, np.inf))

    @cached_property
    def _has_error(self) -> np.ndarray:
        """Which constants have a standard error: they have an effect on the rows that no others can undo."""
        errors = np.linalg.norm(self.estimate.spread, axis=1) / math.sqrt(self.estimate.variance)
        effects = np.linalg.norm(self._at_centre[:, :-1], axis=0) * errors
        return (effects > 1 / _NO_EFFECT) & (effects < _NO_EFFECT)

    def _end(self, index: int, way: int, quantile: float) -> float:
        """A limit of one coordinate of the point."""
        fit, centre, (lower, upper) = self.estimate, self.estimate.point, self._bounds
        others = np.arange(centre.size) != index
        furthest = abs((upper if way > 0 else lower)[index] - centre[index])
        covariances = fit.spread @ fit.spread[index]
        error = math.sqrt(covariances[index])
        is_level = not self._at_centre[:, index].any()  # as the place of a step is, between two rows
        if not (is_level or self._has_error[index]):
            return centre[index] + way * furthest

        def best_at(distance: float, start: Floats) -> tuple[float, Floats]:
            point = start.clip(lower, upper)
            point[index] = centre[index] + way * distance

            def of_others(rest: Floats) -> Floats:
                point[others] = rest
                return self._residuals(point)[:, np.append(others, True)]

            point[others], _ = minimise(
                of_others, point[others], (lower[others], upper[others]), _TOLERANCE, MOST_STEPS
            )
            return self._worse(point), point

        errors = quantile * float(np.linalg.norm(self.spread[index])) / error
        first = min(errors * error, 1 + abs(centre[index]))
        return centre[index] + way * _reach(best_at, centre, way * covariances / error**2, first, furthest, errors)

    def _derived_row(self, text: str, quantile: float) -> list[float]:
        fit, law = self.estimate, self.estimate.law
        formula = derived(text, law.names)

        def value_and_slopes(point: Floats) -> tuple[float, Floats]:
            value, *slopes = formula.with_slopes((), law.constants(point), range(point.size))
            return float(value), np.array(slopes, float) * law.rates(point)

        value, slopes = value_and_slopes(fit.point)
        error, wide_error = (math.hypot(*slopes @ spread) for spread in (fit.spread, self.spread))
        if not error > 0:
            return [value, error, value - error, value + error]

        def end(way: int) -> float:
            def best_at(distance: float, start: Floats) -> tuple[float, Floats]:
                stiffness = _STIFFNESS * math.sqrt(fit.variance) / distance

                def held(point: Floats) -> Floats:
                    reached, by_point = value_and_slopes(point)
                    spring = stiffness * np.append(by_point, reached - value - way * distance)
                    return np.vstack([self._residuals(point), spring])

                point, _ = minimise(held, start.clip(*self._bounds), law.bounds, _TOLERANCE, MOST_STEPS)
                return math.hypot(self._worse(point), held(point)[-1, -1] / math.sqrt(fit.variance)), point

            errors = quantile * wide_error / error
            valley = way * fit.spread @ (slopes @ fit.spread / error) / error
            first = min(errors * error, abs(value) / 2 or math.inf)
            return value + way * _reach(best_at, fit.point, valley, first, math.inf, errors)

        return [value, wide_error, end(-1), end(1)]

    def table(self, coverage: float, derive: Sequence[str] = ()) -> dict[str, list[float]]:
        """For each constant and each formula: its estimate, standard error and limits. An open end is infinite."""
        fit, law = self.estimate, self.estimate.law
        quantile = float(stdtrit(fit.freedom, (1 + coverage) / 2))
        with np.errstate(all="ignore"):
            formulas = {text: self._derived_row(text, quantile) for text in derive if text not in law.names}
            ends = [[self._end(index, way, quantile) for index in range(fit.point.size)] for way in (-1, 1)]
            errors = np.abs(law.rates(fit.point)) * np.linalg.norm(self.spread, axis=1)
            lower, upper = (law.constants(np.array(end)) for end in ends)
            columns = [fit.constants, np.where(self._has_error, errors, (upper - lower) / 2 / quantile), lower, upper]
        return dict(zip(law.names, np.column_stack(columns).tolist(), strict=True)) | formulas
