"""The model that `auto` trains: one smooth curve, which answers more questions than a stack of layers can."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.curve.curve import Curve
from ladder.fitting.curve.lawful import FoundLaw
from ladder.fitting.transforms import Kind
from ladder.learning.methods.auto.state import Snapshot, State
from ladder.learning.predictor import Dilations, check_interval
from ladder.learning.questions import Outside, listing_crossings, unmasked
from ladder.learning.state_model import StateModel


@dataclass(frozen=True, eq=False)
class CurveModel(StateModel):
    """Its `state` is a `State`. h_k is the dilation at γ_k of the curve that the last level left."""

    @property
    def _last(self) -> Snapshot:
        return self.state.snapshots[-1]

    @property
    def _curve(self) -> Curve:
        return self._last.solution.curve

    @property
    def _informed_curve(self) -> Curve:
        if self._last.least_x > self._last.greatest_x:
            raise LadderError("this model has seen no samples, so it has no intervals and no inverse")
        return self._curve

    @property
    def _starts_at_origin(self) -> bool:
        """Whether there are samples at (0, 0), which a curve on log axes never quite reaches."""
        seen = self._last
        return bool(self._curve.x_kind == Kind.LOG and 0 in (seen.least_x, seen.greatest_x))

    def truncated(self, depth: int) -> Self:
        levels = self.levels[:depth]
        return replace(self, levels=levels, state=State.of(self.state.snapshots[: len(levels) + 1]))

    @property
    def dilations(self) -> Dilations:
        return self

    def base(self, position: Floats) -> Floats:
        return self.output(position, 0)

    def outputs(self, position: Floats, depth: int) -> Iterator[Floats]:
        return (self.output(position, k) for k in range(min(depth, self.depth) + 1))

    def output(self, position: Floats, depth: int) -> Floats:
        gamma = self.scales.gammas[min(depth, self.depth)]
        return self._curve.predict(gamma * np.ravel(position)).reshape(np.shape(position)) / gamma

    @property
    def data_range(self) -> tuple[float, float]:
        """The least and the greatest training x."""
        return self._last.least_x + self.origin[0], self._last.greatest_x + self.origin[0]

    @property
    def law(self) -> FoundLaw | None:
        """The built-in law that the data follow throughout, if there is one."""
        return self._last.solution.law

    def extrapolates(self, x: ArrayLike) -> np.ndarray:
        """Which points lie outside the range of the training samples."""
        shifted, seen = unmasked(x) - self.origin[0], self._last
        return (shifted < seen.least_x) | (shifted > seen.greatest_x)

    def _points(self, x: ArrayLike, outside: Outside) -> Floats:
        """x from the origin and in one row, with NaN where `outside` asks for it."""
        return self.served(x, outside) - self.origin[0]

    def values(self, x: Floats) -> Floats:
        y = self._curve.predict(x)
        if self._starts_at_origin:
            y[x == 0] = 0
        return y

    def predict_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise", of: str = "label"
    ) -> tuple[Floats, Floats]:
        """Limits that should hold a new label, or with ``of="curve"`` the curve itself, with probability `coverage`."""
        check_interval(coverage, of)
        points = self._points(x, outside)
        lower, upper = self._informed_curve.interval(points, coverage, of)
        if self._starts_at_origin:
            lower[points == 0] = upper[points == 0] = 0
        return (lower + self.origin[1]).reshape(np.shape(x)), (upper + self.origin[1]).reshape(np.shape(x))

    def derivative(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        """dy/dx."""
        return self._curve.derivative(self._points(x, outside)).reshape(np.shape(x))

    def exponent(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        """d log|y| / d log|x|, with x and y measured from the origin."""
        return self._curve.exponent(self._points(x, outside))[0].reshape(np.shape(x))

    def exponent_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise"
    ) -> tuple[Floats, Floats]:
        """Limits that should hold the exponent with probability `coverage`."""
        check_interval(coverage)
        lower, upper = self._informed_curve.exponent_interval(self._points(x, outside), coverage)
        return lower.reshape(np.shape(x)), upper.reshape(np.shape(x))

    def invert(self, y: ArrayLike) -> Floats:
        """The x at which the curve is y: among the data if it is there, else beyond them, and NaN if nowhere.

        Where there are several, a `ValueError` lists them.
        """
        labels = unmasked(y).ravel()
        with listing_crossings(labels, self.origin[0], "; fit one branch, or set monotone"):
            x = self._informed_curve.invert(labels - self.origin[1])
        return (self._with_zero(labels, x) + self.origin[0]).reshape(np.shape(y))

    def invert_interval(self, y: ArrayLike, coverage: float = 0.9, of: str = "curve") -> tuple[Floats, Floats]:
        """Limits that should hold the x at which the curve is y, or with ``of="label"`` at which y was one reading.

        One is 0 or infinite if the data set none. A y that the curve never reaches has limits if its interval does.
        """
        check_interval(coverage, of)
        self.invert(y)  # for its error where there are several
        labels = unmasked(y).ravel()
        ends = self._curve.invert_interval(labels - self.origin[1], coverage, of)
        lower, upper = ((self._with_zero(labels, end) + self.origin[0]).reshape(np.shape(y)) for end in ends)
        return lower, upper

    def _with_zero(self, labels: Floats, x: Floats) -> Floats:
        return np.where(self._starts_at_origin & (labels == self.origin[1]), 0.0, x)
