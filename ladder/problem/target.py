"""A target f on (−R, R): a diffeomorphism with f(0) = 0 (Definition 6), given as a formula; or any formula."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError

_EPS = np.finfo(float).eps


class Target:
    """f, its symbolic derivatives, its inverse and its dilations, accurate however small x is.

    Near 0 a formula such as ``exp(x)-1`` cancels. There f(x) − f'(0)x is taken from Taylor's integral
    remainder, x² ∫ (1−t) f''(tx) dt, in which nothing cancels.
    """

    def __init__(self, text: str, x_max: float) -> None:
        from ladder.problem import formula  # SymPy is slow to load

        self.text, self.x_max = text, x_max
        expression = formula.expression(text)
        first = expression.diff(formula.X)
        self._formula = formula.vectorise(expression)
        self.derivative = formula.vectorise(first)
        self.second_derivative = formula.vectorise(first.diff(formula.X))
        side = np.union1d(np.linspace(0, x_max, 4097)[1:], x_max * 2.0 ** -np.arange(12.125, 60, 0.125))
        self._grid = np.concatenate([-side[::-1], [0.0], side])
        self.slope = float(self.derivative(0.0))
        with np.errstate(all="ignore"):
            self._check()
            self._near = self._reach_of_quadrature()
        probe = np.outer([-1, 1], self._near * 1.7 ** -np.arange(0.0, 450, 3))
        self._cancels = not np.allclose(self._formula(probe), self._rebuilt(probe), rtol=8 * _EPS, atol=0)

    def __reduce__(self) -> tuple[object, tuple[str, float]]:
        return make_target, (self.text, self.x_max)

    def _check(self) -> None:
        x, interval = self._grid, f"[-{self.x_max:g}, {self.x_max:g}]"

        def refuse(problem: str, where: float, advice: str = "lower x_max or choose another target") -> None:
            raise LadderError(f"the target {self.text!r} {problem} near x = {where + 0:.4g}: {advice}")

        def require_finite(values: Floats, problem: str) -> None:
            if (bad := x[~np.isfinite(values)]).size:
                refuse(problem, bad[np.abs(bad).argmin()])

        values, slopes = self._formula(x), self.derivative(x)
        require_finite(values, f"is not finite on {interval}")
        at_zero = float(self._formula(0.0))
        if abs(at_zero) > 1e-14 * np.abs(values[np.abs(x) <= 1]).max():
            raise LadderError(f"the target {self.text!r} has f(0) = {at_zero:.6g}, but f(0) must be 0: subtract it")
        require_finite(slopes, "has a derivative that is not finite")
        bends = self.second_derivative(x)
        require_finite(bends, "has a second derivative that is not finite")
        steps = np.diff(x)
        for levels, rates, problem in (
            (values, slopes, "is not finite, or jumps,"),
            (slopes, bends, "has a kink"),
        ):
            # By the mean value theorem, a step's rise is set by the rates nearby; a pole or a jump breaks that.
            fastest = np.maximum(np.abs(rates[1:]), np.abs(rates[:-1])) + 1e-3 * np.median(np.abs(rates))
            excess = np.abs(np.diff(levels) - steps * (rates[1:] + rates[:-1]) / 2) - steps * fastest
            if excess.max() > 1e-9 * max(1.0, np.median(np.abs(levels))):
                refuse(problem, x[excess.argmax()])
        if (flat := self._flat_point(slopes)) is not None:
            refuse("has a derivative that vanishes", flat, f"it must be invertible, with a slope, on {interval}")
        backwards = -np.sign(self.slope) * np.diff(values)
        if backwards.max() > 1e-9 * max(1.0, np.median(np.abs(values))):
            refuse(f"is not finite on {interval}: it has a pole", x[backwards.argmax()])

    def _flat_point(self, slopes: Floats) -> float | None:
        x, size = self._grid, np.abs(slopes)
        if (wrong := x[slopes * np.sign(self.slope) <= 0]).size:
            return float(wrong[np.abs(wrong).argmin()])
        for end, inner in ((0, 1), (-1, -2)):
            if size[end] < 1e-6 * size[inner]:
                return float(x[end])
        # A derivative can also touch zero between two points of the grid.
        dips = 1 + np.flatnonzero((size[1:-1] <= size[:-2]) & (size[1:-1] < size[2:]))
        for dip in dips[np.argsort(size[dips])][:20]:
            low, high = x[dip - 1], x[dip + 1]
            for _ in range(5):
                fine = np.linspace(low, high, 33)
                lowest = int(np.abs(self.derivative(fine)).argmin())
                low, high = fine[max(lowest - 1, 0)], fine[min(lowest + 1, 32)]
            if abs(self.derivative(fine[lowest])) < 1e-6 * size[dip + 1]:
                return float(fine[lowest])
        return None

    def _remainder(self, x: Floats, power: int, nodes: int = 6) -> Floats:
        """x ∫ (1−t)^power f''(tx) dt over [0, 1], by Gauss–Legendre."""
        return x * sum(w * (1 - t) ** power * self.second_derivative(t * x) for t, w in _legendre(nodes))

    def _reach_of_quadrature(self) -> float:
        """How far from 0 the remainder's quadrature is as good as the arithmetic."""
        x = np.outer([-1, 1], self.x_max * 2.0 ** -np.arange(0, 400, 0.5))
        error = np.abs(self._remainder(x, 0) - self._remainder(x, 0, 20)).max(axis=0)
        unsettled = np.flatnonzero(~(error <= _EPS * abs(self.slope)))
        return float(x[1, min(unsettled[-1] + 1, x.shape[1] - 1)]) if unsettled.size else self.x_max

    def _rebuilt(self, x: Floats) -> Floats:
        return x * (self.slope + self._remainder(x, 1))

    def _patched(self, x: ArrayLike, far: Callable[[Floats], Floats], near: Callable[[Floats], Floats]) -> Floats:
        points = np.asarray(x, float)
        small, values = np.abs(points) <= self._near, np.empty(points.shape)
        for chosen, function in ((small, near), (~small, far)):
            if chosen.any():
                values[chosen] = function(points[chosen])
        return values

    def __call__(self, x: ArrayLike) -> Floats:
        return self._patched(x, self._formula, self._rebuilt) if self._cancels else self._formula(x)

    def secant_change(self, x: ArrayLike) -> Floats:
        """f(x)/x − f'(0)."""
        return self._patched(x, lambda v: self._formula(v) / v - self.slope, lambda v: self._remainder(v, 1))

    def slope_change(self, x: ArrayLike) -> Floats:
        """f'(x) − f'(0)."""
        return self._patched(x, lambda v: self.derivative(v) - self.slope, lambda v: self._remainder(v, 0))

    def dilation(self, gamma: ArrayLike, x: ArrayLike) -> Floats:
        """f_[γ](x) = f(γx)/γ (Definition 7)."""
        return self(np.multiply(gamma, x)) / np.asarray(gamma, float)

    @cached_property
    def _rising_values(self) -> Floats:
        return np.sign(self.slope) * self(self._grid)

    def inverse(self, y: ArrayLike) -> Floats:
        """f⁻¹ by Newton's method within a cell of the grid; ±R beyond f's range."""
        wanted = np.asarray(y, float)
        rising = np.sign(self.slope) * wanted
        cell = np.searchsorted(self._rising_values, rising).clip(1, self._grid.size - 1)
        low, high = self._grid[cell - 1], self._grid[cell]
        x = np.where(low * high == 0, wanted / self.slope, np.interp(rising, self._rising_values, self._grid))
        for _ in range(12):
            before, x = x, np.clip(x - (self(x) - wanted) / self.derivative(x), low, high)
            if np.all(np.abs(x - before) <= 1e-9 * np.abs(x)):  # the error is the square of the last step
                break
        return x

    @cached_property
    def m1(self) -> float:
        """M1: the larger of the Lipschitz constants of f and of f⁻¹."""
        size = np.abs(self.derivative(self._grid))
        return float(max(size.max(), 1 / size.min()))

    @cached_property
    def m2(self) -> float:
        """M2: the larger of sup|f''| and sup|(f⁻¹)''|."""
        bend, size = np.abs(self.second_derivative(self._grid)), np.abs(self.derivative(self._grid))
        return float(max(bend.max(), (bend / size**3).max()))

    @property
    def c1r(self) -> float:
        """C1R, where C1 = 3·M1·M2 is Theorem 1's constant."""
        return 3 * self.m1 * self.m2 * self.x_max


@lru_cache
def _legendre(nodes: int) -> list[tuple[float, float]]:
    points, weights = np.polynomial.legendre.leggauss(nodes)
    return list(zip((points + 1) / 2, weights / 2, strict=True))


@lru_cache(maxsize=256)
def make_target(text: str, x_max: float) -> Target:
    """The checked target, built once for each formula and range."""
    return Target(text, x_max)


class PlainTarget:
    """Any formula in x, for the methods that are not told it. It has values and dilations, but no rungs."""

    def __init__(self, text: str) -> None:
        from ladder.problem import formula  # SymPy is slow to load

        self.text, self._formula = text, formula.vectorise(formula.expression(text))

    def __call__(self, x: ArrayLike) -> Floats:
        return self._formula(x)

    def dilation(self, gamma: float, x: Floats) -> Floats:
        return self(gamma * x) / gamma


@lru_cache(maxsize=256)
def any_target(text: str, x_max: float) -> Target | PlainTarget:
    """A `Target` if the formula meets its conditions."""
    try:
        return make_target(text, x_max)
    except LadderError:
        return PlainTarget(text)
