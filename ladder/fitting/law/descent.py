"""Levenberg and Marquardt's descent for many sets of constants at once, with the linear constants solved exactly.

A set of constants is a row of an array throughout.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.formulas import least_squares_of
from ladder.fitting.law.written import Written
from ladder.fitting.transforms import Kind, Transform

_FIRST_DAMPING, _MOST_DAMPING = 1e-2, 1e6
_EASING, _STIFFENING = 0.2, 8.0  # of the damping, after a step that gained and after one that did not
_LONGEST_LOG_STEP = 30.0
_EXACT = 1e-9  # on y's axis; fits that miss by less than this are equally good


@dataclass(frozen=True)
class Fits:
    """Sets of constants, each with its sum of squares. That is infinite if the formula is undefined at a row."""

    constants: Floats
    squares: Floats

    def __getitem__(self, which: np.ndarray | slice) -> "Fits":
        return Fits(self.constants[which], self.squares[which])

    def __add__(self, other: "Fits") -> "Fits":
        return Fits(np.concatenate([self.constants, other.constants]), np.append(self.squares, other.squares))

    def ranked(self) -> "Fits":
        """Best first, without the undefined ones."""
        return self[np.argsort(self.squares, kind="stable")[: np.isfinite(self.squares).sum()]]


@dataclass(frozen=True, eq=False)
class Landscape:
    """The weighted sum of squares of a formula on y's axis, as a function of the constants that are `free`."""

    written: Written
    axis: Transform
    x: Floats
    z: Floats
    precision: Floats
    limits: tuple[Floats, Floats]
    free: np.ndarray
    resolution: float  # the span of an input over a short step, in all the rows of which these are some

    @cached_property
    def y(self) -> Floats:
        return self.axis.invert(self.z)

    @cached_property
    def linear(self) -> list[int]:
        return np.flatnonzero(self.free & self.written.anatomy.linear).tolist()

    @cached_property
    def nonlinear(self) -> list[int]:
        return np.flatnonzero(self.free & ~self.written.anatomy.linear).tolist()

    def _evaluate(self, constants: Floats, wanted: list[int]) -> tuple[Floats, Floats]:
        """The values, (sets, rows), and their derivatives, (sets, wanted, rows)."""
        parts = self.written.root.with_slopes(self.x.T, constants.T[:, :, None], wanted)
        table = np.empty((len(constants), len(parts), self.z.size))
        for index, part in enumerate(parts):
            table[:, index] = part
        return table[:, 0], table[:, 1:]

    def misses(self, constants: Floats) -> Floats:
        """The weighted residuals of each set."""
        return (self.axis(self._evaluate(constants, [])[0]) - self.z) * np.sqrt(self.precision)

    def _squares(self, values: Floats) -> Floats:
        squares = ((self.axis(values) - self.z) ** 2 + _EXACT**2) @ self.precision
        if self.axis.kind == Kind.LOG:
            squares[(values / self.axis.unit <= 0).any(axis=1)] = np.inf
        return np.where(np.isnan(squares), np.inf, squares)

    def _tangent(self, values: Floats) -> tuple[Floats, Floats]:
        """Weights and targets in y's own units, whose sum of squares is that on the axis near these values."""
        if self.axis.kind == Kind.LINEAR:
            return np.sqrt(self.precision)[None] / self.axis.unit, self.y[None]
        places = self.axis(values)
        stretch = self.axis.stretch(places)
        return np.sqrt(self.precision) / stretch, values + (self.z - places) * stretch

    def _project(self, constants: Floats, weights: Floats, targets: Floats) -> Fits:
        constants = constants.clip(*self.limits)
        constants[:, self.linear] = 0.0
        values, terms = self._evaluate(constants, self.linear)
        if self.linear:
            weighted, wanted = terms * weights[:, None], (targets - values) * weights
            solved = least_squares_of(weighted, wanted)
            within = solved.clip(self.limits[0][self.linear], self.limits[1][self.linear])
            stopped = within != solved
            if stopped.any():  # the others make up for those that a bound has stopped
                wanted = wanted - (within[:, None] @ weighted)[:, 0]
                within += least_squares_of(weighted * ~stopped[:, :, None], wanted)
            constants[:, self.linear] = within
            constants = constants.clip(*self.limits)
            values = values + (constants[:, None, self.linear] @ terms)[:, 0]
        return Fits(constants, self._squares(values))

    def project(self, constants: Floats) -> Fits:
        """Each set with the best values of its linear constants."""
        return self._project(constants, *self._tangent(self.y[None]))

    def _step(self, constants: Floats, damping: Floats) -> Fits:
        moved = self.nonlinear + self.linear
        values, slopes = self._evaluate(constants, moved)
        weights, targets = self._tangent(values)
        slopes, wanted = slopes * weights[:, None], (targets - values) * weights
        downhill = (slopes @ wanted[:, :, None])[:, :, 0]
        at_bound = np.where(downhill > 0, self.limits[1][moved], self.limits[0][moved]) == constants[:, moved]
        slopes[at_bound] = 0.0
        # The linear constants follow for nothing, so only what they cannot make up for counts (Kaufman, 1975).
        steps = least_squares_of(slopes, wanted, damping[:, None] * np.isin(moved, self.nonlinear))
        steps, before = steps[:, : len(self.nonlinear)], constants[:, self.nonlinear]
        by_decades = self.written.anatomy.amplitudes[self.nonlinear] & (before != 0)
        factors = np.exp((steps / before).clip(-_LONGEST_LOG_STEP, _LONGEST_LOG_STEP))
        trial = constants.copy()
        trial[:, self.nonlinear] = np.where(by_decades, before * factors, before + steps)
        return self._project(trial, weights, targets)

    def descend(self, fits: Fits, steps: int, tolerance: float) -> Fits:
        """Each set stops when a step gains less than `tolerance` of its sum of squares, or none gains at all."""
        constants, squares = fits.constants.copy(), fits.squares.copy()
        damping = np.full(squares.size, _FIRST_DAMPING)
        moving = np.flatnonzero(np.isfinite(squares))
        for _ in range(steps):
            if not moving.size:
                break
            trial = self._step(constants[moving], damping[moving])
            gain = 1 - trial.squares / squares[moving]
            better = gain > 0
            constants[moving[better]], squares[moving[better]] = trial.constants[better], trial.squares[better]
            settled = (np.abs(gain) < tolerance) & (damping[moving] < _FIRST_DAMPING**3)
            damping[moving] *= np.where(gain > -tolerance, _EASING, _STIFFENING)
            moving = moving[~settled & (damping[moving] < _MOST_DAMPING)]
        return Fits(constants, squares)
