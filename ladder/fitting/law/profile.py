"""Intervals for a law's constants, by profile likelihood: how far one can move while the others make up for it."""

import math
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.estimation import MOST_STEPS, Covariance, Estimate, Observations, minimise, misfit

_TOLERANCE = 1e-8
_TRIALS = 14
_GROWTH = 4.0  # the most by which one trial's distance exceeds the last one's
_CLOSE = 0.01  # relative
_NO_EFFECT = 1e7  # a constant's error over what it would be were the others known


@dataclass(frozen=True)
class Profile:
    found: Estimate
    seen: Observations
    covariance: Covariance

    def limits(self, errors: float) -> Floats:
        """A row (lower, upper) for each constant, at so many standard errors. An open end is infinite."""
        with np.errstate(all="ignore"):
            ends = [[self._end(index, way, errors) for index in range(self.found.point.size)] for way in (-1, 1)]
            return np.column_stack([self.found.law.constants(np.array(end)) for end in ends])

    def _end(self, index: int, way: int, errors: float) -> float:
        found, centre = self.found, self.found.point
        residuals = misfit(found.law, self.seen, self.covariance, found.variance)
        at_centre, others = residuals(centre), np.arange(centre.size) != index
        lower, upper = found.law.bounds or (np.full(centre.size, -np.inf), np.full(centre.size, np.inf))
        furthest = abs((upper if way > 0 else lower)[index] - centre[index])
        covariances = found.spread @ found.spread[index]
        error = math.sqrt(covariances[index])
        effect = np.linalg.norm(at_centre[:, index]) * error / math.sqrt(found.variance)
        if not 1 / _NO_EFFECT < effect < _NO_EFFECT:
            return centre[index] + way * furthest

        def best_at(distance: float, start: Floats) -> tuple[float, Floats]:
            """The standard errors by which the fit is worse with the constant this far off, and that fit."""
            point = start.clip(lower, upper)
            point[index] = centre[index] + way * distance

            def of_others(rest: Floats) -> Floats:
                point[others] = rest
                return residuals(point)[:, np.append(others, True)]

            rest, _ = minimise(of_others, point[others], (lower[others], upper[others]), _TOLERANCE, MOST_STEPS)
            worse = np.sum(of_others(rest)[:, -1] ** 2) - np.sum(at_centre[:, -1] ** 2)
            return math.sqrt(max(np.nan_to_num(worse, nan=np.inf), 0) / found.variance), point

        inside, outside, reached = 0.0, math.inf, centre
        slope = way * covariances / covariances[index]  # of the others, along the valley
        distance = min(errors * error, 1 + abs(centre[index]), furthest)
        for _ in range(_TRIALS):
            # The valley may bend, so where its tangent leads astray, the search starts again from the last fit.
            worse, point = best_at(distance, reached + slope * (distance - inside))
            if worse > errors * (1 + _CLOSE):
                worse, point = min((worse, point), best_at(distance, reached), key=lambda fit: fit[0])
            if abs(worse - errors) <= _CLOSE * errors or (worse < errors and distance >= furthest):
                return centre[index] + way * distance
            if worse < errors:
                inside, reached, slope = distance, point, (point - reached) / (distance - inside)
            else:
                outside = distance
            distance = min(distance * min(errors / max(worse, 1e-9), _GROWTH), furthest)
            if not inside < distance < outside:
                distance = (inside + outside) / 2
        return centre[index] + way * (furthest if math.isinf(outside) else distance)
