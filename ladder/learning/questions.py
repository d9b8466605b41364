"""Slopes, exponents and inverses for any model that can predict and give an interval.

A stack of layers has small jumps and keeps no measure of its own error. So a slope is taken over a window, and limits
come from the interval for a new label, which makes them wider than they need be.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.fitting.inverse import Inverse, listing_crossings
from ladder.fitting.solution import check_interval as check_interval
from ladder.problem.inputs import Inputs, unmasked

if TYPE_CHECKING:
    from ladder.problem.scales import Scales

Outside = Literal["raise", "nan", "extrapolate"]

_WINDOW = 0.2  # half of a slope's window, over |x|: it spans a dozen of a layer's steps, and is 0.9% off for x³
_OFFSETS = np.linspace(-1, 1, 33)
_, _SLOPE, _BEND = np.linalg.pinv(np.vander(_OFFSETS, 3, increasing=True))  # least squares for a parabola
_SEARCHED_PER_OCTAVE = 32
_OCTAVES_BEYOND = 64


class Questions:
    """The questions that a `Predictor` answers from its `predict` and `predict_interval`."""

    if TYPE_CHECKING:
        scales: Scales
        origin: tuple[float, float]
        settings: Mapping[str, Any]

        @property
        def reach(self) -> float: ...

        def predict(self, x: ArrayLike, outside: Outside = ...) -> Floats: ...

        def predict_interval(
            self, x: ArrayLike, coverage: float = ..., outside: Outside = ...
        ) -> tuple[Floats, Floats]: ...

    @property
    def centre(self) -> float:
        """The x from which the scales of one variable are measured."""
        return self.origin[0]

    @property
    def inputs(self) -> Inputs:
        """The names of x's columns, and the dates from which any of them are counted."""
        return Inputs.of(self.settings)

    def _half_window(self, x: Floats) -> Floats:
        return _WINDOW * np.maximum(np.abs(x - self.centre), self.scales.x_min)

    def _window(self, x: Floats) -> tuple[Floats, Floats]:
        """Its middle and half of its width. For a point in the trained scales, it stays in them."""
        shifted, half = x - self.centre, self._half_window(x)
        within = np.clip(shifted, half - self.reach, self.reach - half)
        return self.centre + np.where(np.abs(shifted) < self.reach, within, shifted), half

    def derivative(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        """dy/dx. For a stack of layers, that of the parabola that fits best within a fifth of |x| on either side."""
        points = self.inputs.numbers(x)
        points = np.where(np.isnan(self.predict(points, outside)), np.nan, points)
        middle, half = self._window(points)
        slope = np.zeros(points.shape)
        for offset, for_slope, for_bend in zip(_OFFSETS, _SLOPE, _BEND, strict=True):
            y = self.predict(middle + offset * half, "extrapolate") - self.origin[1]
            slope += y * (for_slope + 2 * for_bend * (points - middle) / half)
        return slope / half

    def _x_over_y(self, x: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return (x - self.origin[0]) / (self.predict(x, "extrapolate") - self.origin[1])

    def exponent(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        """d log|y| / d log|x|, with x and y measured from the origin."""
        return self.derivative(x, outside) * self._x_over_y(self.inputs.numbers(x))

    def exponent_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise"
    ) -> tuple[Floats, Floats]:
        """Lower and upper limits that should hold the exponent with probability `coverage`.

        For a stack of layers they let the curve be anywhere in a label's interval at both ends of the slope's window.
        """
        points, exponent = self.inputs.numbers(x), self.exponent(x, outside)
        middle, half = self._window(points)
        lower, upper = self.predict_interval([middle - half, middle + half], coverage, "extrapolate")
        margin = (upper - lower).mean(axis=0) / (2 * half) * np.abs(self._x_over_y(points))
        return exponent - margin, exponent + margin

    def _inverse(self) -> Inverse:
        """It searches closely in the trained scales, and an octave apart beyond them."""
        least = self.scales.x_min / 2
        count = int(_SEARCHED_PER_OCTAVE * np.log2(self.reach / least)) + 1
        beyond = self.reach * 2.0 ** np.arange(1, _OCTAVES_BEYOND)
        side = np.append(np.geomspace(least, self.reach * (1 - 1e-12), count), beyond)
        grid = self.centre + np.concatenate([-side[::-1], [0], side])
        trained = range(beyond.size, beyond.size + 2 * count)
        return Inverse(lambda x: self.predict(x, "extrapolate"), grid, trained, self._half_window(grid))

    def invert(self, y: ArrayLike) -> Floats:
        """The x at which the curve is y: in the trained scales if it is there, else beyond them, and NaN if nowhere.

        Where there are several, a `LadderError` lists them.
        """
        labels = unmasked(y).ravel()
        with listing_crossings(labels):
            return self.inputs.as_given(self._inverse().places(labels).reshape(np.shape(y)))

    def invert_interval(self, y: ArrayLike, coverage: float = 0.9, of: str = "curve") -> tuple[Floats, Floats]:
        """Lower and upper limits that should hold the x of `invert`. One is 0 or infinite if the data set none.

        With ``of="label"``, y is one noisy reading. For a stack of layers, either kind is the stretch around that x
        in which a label's interval holds y.
        """
        check_interval(coverage, of)
        labels = unmasked(y).ravel()
        with listing_crossings(labels):
            lower, upper = self._inverse().interval(labels, lambda x: self.predict_interval(x, coverage, "extrapolate"))
        return self.inputs.as_given(lower.reshape(np.shape(y))), self.inputs.as_given(upper.reshape(np.shape(y)))
