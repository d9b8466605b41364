"""The solved curve, as a model file holds it, and the answers that it gives."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from ladder.arrays import Floats, described
from ladder.fitting.curve.lookup import WORTHWHILE, Lookup
from ladder.fitting.curve.noise import SCORES
from ladder.fitting.discrete import MOST_LOG_MEAN, count_quantile, outcome_limits
from ladder.fitting.inverse import Inverse, SeveralCrossings
from ladder.fitting.transforms import Kind, Transform, slopes_at, steepest

_FARTHEST = 1000.0  # in t; no finite x lies beyond it
_FLAT = 1e-9  # on the axis of y, whose unit is the largest |y|
TAIL_NODES = 48  # beyond each end of the data
INSIDE = slice(TAIL_NODES, -TAIL_NODES)  # the nodes among the data


@dataclass(frozen=True, eq=False)
class Curve:
    """z = y_axis(y) as a cubic in t = x_axis(x) between nodes, with a continuous slope, and a line beyond them."""

    x_kind: int = described("axis t of x: 0 for x/unit, 1 for its log, 2 for its asinh")
    x_unit: float = described("unit of x")
    y_kind: int = described("axis z of y: 0 for y/unit, 1 for its log, 2 for its asinh, 3 for its log odds")
    y_unit: float = described("unit of y")
    nodes: Floats = described("t at the node", "node")
    values: Floats = described("z at the node", "node")
    slopes: Floats = described("dz/dt at the node", "node")
    spread: Floats = described("standard error of z", "node")
    slope_spread: Floats = described("standard error of dz/dt", "node")
    correlation: Floats = described("correlation of the errors of z and dz/dt", "node")
    noise: Floats = described("standard deviation of a label's z", "node")
    quantiles: Floats = described("a label's error over its noise, at normal scores from -4 to 4", "score")
    freedom: float = described("degrees of freedom of the standard errors")
    direction: int = described("the sign that dz/dt is known to have, or 0", default=0)
    least_y: float = described("the lower limit of y, from the origin", default=-math.inf)
    greatest_y: float = described("the upper limit of y, from the origin", default=math.inf)
    overdispersion: float = described("α, if y/unit is a count of variance μ + αμ²; or else NaN", default=math.nan)

    @classmethod
    def on(cls, x_axis: Transform, y_axis: Transform, **table: Any) -> "Curve":
        return cls(int(x_axis.kind), x_axis.unit, int(y_axis.kind), y_axis.unit, **table)

    @classmethod
    def unknown(cls) -> "Curve":
        """y = 0, for a model that has seen no samples."""
        tables: dict[str, Any] = dict.fromkeys(
            ("values", "slopes", "spread", "slope_spread", "correlation", "noise"), np.zeros(2)
        )
        x_axis, y_axis = Transform(Kind.ASINH), Transform(Kind.LINEAR)
        return cls.on(x_axis, y_axis, nodes=np.array([-1.0, 1.0]), **tables, quantiles=SCORES, freedom=1.0)

    @property
    def x_axis(self) -> Transform:
        return Transform(Kind(self.x_kind), self.x_unit)

    @property
    def y_axis(self) -> Transform:
        return Transform(Kind(self.y_kind), self.y_unit)

    @property
    def height_limits(self) -> Floats:
        """The least and the greatest z that the limits on y allow."""
        limits = np.array([self.least_y, self.greatest_y])
        with np.errstate(over="ignore"):
            heights = self.y_axis(limits)
        return np.sort(np.where((self.y_kind == Kind.LOG) & (limits / self.y_unit <= 0), -np.inf, heights))

    def within_limits(self) -> "Curve":
        """The curve, level wherever it would pass a limit."""
        values = self.values.clip(*self.height_limits)
        return replace(self, values=values, slopes=np.where(values == self.values, self.slopes, 0.0))

    def _limited(self, y: Floats) -> Floats:
        limited = self.least_y > -math.inf or self.greatest_y < math.inf
        return y.clip(self.least_y, self.greatest_y) if limited else y

    def through(self, values: Floats) -> "Curve":
        return replace(self, values=values, slopes=slopes_at(self.nodes, values))

    def monotone(self, sign: int) -> "Curve":
        """The nearest curve whose z rises (1) or falls (−1) with t, judged at the nodes among the data."""
        from scipy.optimize import isotonic_regression  # slow to import, and most fits do not need it

        first, last = TAIL_NODES, self.nodes.size - 1 - TAIL_NODES
        z = sign * self.values
        trust = np.gradient(self.nodes)[INSIDE] * (self.spread[INSIDE].min() / self.spread[INSIDE]) ** 2
        fitted = isotonic_regression(z[INSIDE], weights=np.maximum(trust, 1e-100)).x
        steps = np.maximum(np.diff(z), 0)
        below = fitted[0] - np.cumsum(steps[:first][::-1])[::-1]
        z = np.concatenate([below, fitted, fitted[-1] + np.cumsum(steps[last:])])
        slopes = sign * np.gradient(z, self.nodes).clip(0, steepest(self.nodes, z))
        return replace(self, values=sign * z, slopes=slopes, direction=sign)

    @cached_property
    def _pieces(self) -> Floats:
        """Rows of the pieces' starts and of their four coefficients. The first and last lie beyond the nodes."""
        width = np.diff(self.nodes)
        chord, before, after = np.diff(self.values) / width, self.slopes[:-1], self.slopes[1:]
        square, cube = (3 * chord - 2 * before - after) / width, (before + after - 2 * chord) / width**2
        # Towards x = 0 on a log axis, a curve that is still growing is held rather than sent to infinity.
        held = self.x_kind == Kind.LOG and (self.y_kind != Kind.LOG or self.slopes[0] <= 0)
        first = [self.nodes[0], self.values[0], 0 if held else self.slopes[0], 0, 0]
        last = [self.nodes[-1], self.values[-1], self.slopes[-1], 0, 0]
        return np.column_stack([first, np.array([self.nodes[:-1], self.values[:-1], before, square, cube]), last])

    def place(self, x: Floats) -> Floats:
        """t."""
        with np.errstate(over="ignore"):
            return self.x_axis(x).clip(-_FARTHEST, _FARTHEST)

    def height(self, t: Floats) -> Floats:
        """z."""
        start, value, slope, square, cube = self._pieces.take(np.searchsorted(self.nodes, t, side="right"), axis=1)
        along = t - start
        return value + along * (slope + along * (square + along * cube))

    def slope(self, t: Floats) -> Floats:
        """dz/dt."""
        start, _, slope, square, cube = self._pieces.take(np.searchsorted(self.nodes, t, side="right"), axis=1)
        along = t - start
        return slope + along * (2 * square + 3 * along * cube)

    def _predict(self, x: Floats) -> Floats:
        return self.y_axis.invert(self.height(self.place(x)))

    @cached_property
    def _lookup(self) -> Lookup:
        ends = np.abs(self.x_axis.invert(self.nodes[[TAIL_NODES, -1 - TAIL_NODES]]))
        return Lookup.of(self._predict, ends.min() if self.x_kind == Kind.LOG else abs(self.x_unit) / 2, ends.max())

    def predict(self, x: Floats) -> Floats:
        many = x.size >= WORTHWHILE and self.nodes.size > 2 * TAIL_NODES + 1
        return self._limited(self._lookup(x) if many else self._predict(x))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def derivative(self, x: Floats) -> Floats:
        t = self.place(x)
        if self.x_kind == Kind.LOG:  # at 0 a power law's is 0 or infinite, on the least error in the exponent
            t = np.where(x == 0, self.nodes[TAIL_NODES], t)
        with np.errstate(over="ignore"):
            slope = self.slope(t) * self.y_axis.stretch(self.height(t)) / self.x_axis.stretch(t)
        return np.where(self.unseen_sign(x), 0.0, slope)

    def unseen_sign(self, x: Floats) -> np.ndarray:
        """Where a log axis has no place for x, so that the curve stays as it is at 0."""
        return (np.sign(x) == -np.sign(self.x_unit)) & (self.x_kind == Kind.LOG)

    def _student(self, coverage: float) -> float:
        from scipy.special import stdtrit  # slow to import, and a fit does not need it

        return float(stdtrit(self.freedom, (1 + coverage) / 2))

    def limits(self, t: Floats, coverage: float, of: str) -> tuple[Floats, Floats]:
        """Of z, for the "curve" or for a new "label"."""
        z, reach = self.height(t), self._student(coverage)
        below = above = np.interp(t, self.nodes, self.spread)
        if self.direction:
            # A rising curve is above every lower limit to its left, and below every upper one to its right.
            way = int(self.direction)
            floor = np.maximum.accumulate((self.values - reach * self.spread)[::way])[::way]
            ceiling = np.minimum.accumulate((self.values + reach * self.spread)[::-way])[::-way]
            after = np.searchsorted(self.nodes, t)
            lesser, greater = (after, after + 1)[::way]
            below = np.minimum(below, (z - np.pad(floor, 1, constant_values=-np.inf)[lesser]) / reach)
            above = np.minimum(above, (np.pad(ceiling, 1, constant_values=np.inf)[greater] - z) / reach)
        if of == "label":
            score = float(np.clip(NormalDist().inv_cdf(min(0.5 + coverage / 2, 1 - 1e-9)), 1e-9, SCORES[-1]))
            low, high = np.interp([-score, score], SCORES, self.quantiles) / score
            noise = np.interp(t, self.nodes, self.noise)
            below, above = np.hypot(below, noise * low), np.hypot(above, noise * high)
        return z - reach * below, z + reach * above

    def _count_limit(self, t: Floats, share: float) -> Floats:
        """A quantile of a new count. For many points it is worked out at the nodes, and carried along the curve."""
        places = t if t.size <= self.nodes.size else self.nodes
        log_means, spread = self.height(places).clip(max=MOST_LOG_MEAN), np.interp(places, self.nodes, self.spread)
        log_limits = count_quantile(log_means, spread, self.overdispersion, share) - np.logaddexp(0, log_means)
        if places is not t:
            log_limits = np.interp(t, places, log_limits)
        counts = Transform(Kind.LOG).invert(log_limits + np.logaddexp(0, self.height(t))) - 1
        with np.errstate(over="ignore"):
            return self.y_unit * np.abs(np.ceil(counts).clip(min=0))

    def _interval_at(self, t: Floats, coverage: float, of: str) -> tuple[Floats, Floats]:
        if of == "label" and self.y_kind == Kind.LOGIT:
            return outcome_limits(self.height(t), np.interp(t, self.nodes, self.spread), coverage)
        if of == "label" and not math.isnan(self.overdispersion):
            return self._count_limit(t, (1 - coverage) / 2), self._count_limit(t, (1 + coverage) / 2)
        low, high = map(self.y_axis.invert, self.limits(t, coverage, of))
        return (low, high) if self.y_unit > 0 else (high, low)

    def interval(self, x: Floats, coverage: float, of: str) -> tuple[Floats, Floats]:
        """The limits of y, for the "curve" or for a new "label"."""
        lower, upper = self._interval_at(self.place(x), coverage, of)
        unseen = self.unseen_sign(x)
        if unseen.any():  # there y may be anything that it has been
            lowers, uppers = self._interval_at(self.nodes[INSIDE], coverage, of)
            lower[unseen] = np.minimum(lower[unseen], lowers.min())
            upper[unseen] = np.maximum(upper[unseen], uppers.max())
        return self._limited(lower), self._limited(upper)

    def _log_gain(self, z: Floats) -> tuple[Floats, Floats]:
        """The first two derivatives of log|y| by z, on an axis that is not the log."""
        if self.y_kind == Kind.LOGIT:
            gain = 1 / (1 + np.exp(z))
            return gain, gain**2 - gain
        if self.y_kind == Kind.ASINH:
            gain = 1 / np.tanh(z)
            return gain, 1 - gain**2
        return 1 / z, -1 / z**2

    def exponent(self, x: Floats) -> tuple[Floats, Floats]:
        """d log|y| / d log|x|, and its standard error. Neither is finite where y is 0."""
        t = self.place(x)
        z, slope = self.height(t), self.slope(t)
        pace = np.tanh(t) if self.x_kind == Kind.ASINH else 1.0 - self.unseen_sign(x)  # dt / d log|x|
        spread = np.interp(t, self.nodes, self.spread)
        slope_spread = np.interp(t, self.nodes, self.slope_spread)
        correlation = np.interp(t, self.nodes, self.correlation)
        if self.y_kind == Kind.LOG:
            return pace * slope, np.abs(pace) * slope_spread
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            gain, turn = self._log_gain(z)
            by_slope, by_height = gain * slope_spread, turn * slope * spread
            variance = by_slope**2 + by_height**2 + 2 * correlation * by_slope * by_height
            return pace * slope * gain, np.abs(pace) * np.sqrt(np.maximum(variance, 0))

    def exponent_interval(self, x: Floats, coverage: float) -> tuple[Floats, Floats]:
        exponent, error = self.exponent(x)
        with np.errstate(invalid="ignore"):
            lower, upper = exponent - self._student(coverage) * error, exponent + self._student(coverage) * error
        unseen = self.unseen_sign(x)
        lower, upper = np.where(unseen, -np.inf, lower), np.where(unseen, np.inf, upper)
        # A known direction fixes the exponent's sign, by the signs of x and y on their axes.
        sign = self.direction * np.sign(x) * np.sign(self.x_unit) * np.sign(self._predict(x)) * np.sign(self.y_unit)
        return np.where(sign > 0, np.maximum(lower, 0), lower), np.where(sign < 0, np.minimum(upper, 0), upper)

    def _inverse(self, y: Floats) -> tuple[Inverse, Floats]:
        """The inverse of z as a function of t, and the z of each y, which is NaN if the curve cannot reach it."""
        with np.errstate(over="ignore"):
            z = self.y_axis(y)
        if self.y_kind == Kind.LOG:
            z = np.where(np.sign(y) == np.sign(self.y_unit), z, np.nan)
        if self.y_kind == Kind.LOGIT:
            z = np.where((y > 0) & (y < self.y_unit), z, np.nan)
        known = self.values[INSIDE]
        if known.size > 1 and np.ptp(known) < _FLAT:  # rounding would decide where a level curve crosses
            level = np.flatnonzero(np.abs(z - known[0]) < _FLAT)
            if level.size:
                raise SeveralCrossings(level[0], self.nodes[INSIDE])
            z = np.full(z.size, np.nan)
        return Inverse(self.height, self.nodes, range(TAIL_NODES, TAIL_NODES + known.size - 1)), z

    def invert(self, y: Floats) -> Floats:
        """The x at which the curve is y, or NaN. Raises `SeveralCrossings`, with values of x."""
        try:
            inverse, z = self._inverse(y)
            return self.x_axis.invert(inverse.places(z))
        except SeveralCrossings as several:
            raise SeveralCrossings(several.index, np.sort(self.x_axis.invert(several.places))) from None

    def invert_interval(self, y: Floats, coverage: float, of: str = "curve") -> tuple[Floats, Floats]:
        """The stretch of x around that of `invert` in which the interval `of` that kind holds y. It may have no end."""
        inverse, z = self._inverse(y)
        t = np.array(inverse.interval(z, lambda t: self.limits(t, coverage, of)))
        endless = np.maximum(t, 0) if self.x_kind == Kind.LOG else t
        one, other = np.where(np.isinf(t), endless * self.x_unit + 0.0, self.x_axis.invert(t))
        return (one, other) if self.x_unit > 0 else (other, one)
