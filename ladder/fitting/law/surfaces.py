"""The built-in laws of several inputs. Their priors are wide, and set by the spread of the inputs and of y."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes
from ladder.fitting.law.estimation import Observations
from ladder.fitting.law.law import Law, Prior, symbols_of
from ladder.fitting.transforms import Kind, Transform

# Standard deviations of the priors, on y's axis.
_LEVEL = 3.0  # of a constant term, over that of y
_SLOPE = 1.5  # of the change over one standard deviation of an input, over that of y
_LEAST_SPREAD = 0.5  # of y, for that purpose, in a law with a floor: what lies above a floor varies more than y does
_FLOOR = 1.5  # of the floor's logarithm, whose mean is 1 below that of the lowest y
_AMPLITUDE = 2.5  # of a term's logarithm at the centre of the inputs
_BLEND = 1.0  # of log k
_LOW_QUANTILE = 0.05
_CEILING_ODDS = math.exp(-3)  # of a ceiling against a floor, which the same rows often fit and which forecasts better


@dataclass(frozen=True, eq=False)
class Frame:
    """The rows on their axes, from which the laws take their priors and starts."""

    inputs: InputAxes
    names: Sequence[str]
    axis: Transform
    seen: Observations

    @cached_property
    def slopes(self) -> Floats:
        """Of the plane through z, for each standard deviation of an input."""
        return self.inputs.slopes(self.seen.x, self.seen.z)

    @cached_property
    def spread(self) -> float:
        return max(float(self.seen.z.std()), 1e-9)

    @cached_property
    def symbols(self) -> list[str]:
        return symbols_of(self.names)

    def place(self, index: int) -> str:
        """An input's place on its axis, as a formula."""
        axis, symbol = self.inputs.axes[index], self.symbols[index]
        if axis.kind == Kind.LOG:
            return f"log({'-' * (axis.unit < 0)}{symbol})"
        if axis.kind == Kind.ASINH:
            return f"asinh({symbol}/{axis.unit:.6g})"
        return f"({symbol} {'+-'[axis.shift >= 0]} {abs(axis.shift):.6g})/{axis.unit:.6g}"

    def power(self, index: int) -> str:
        """The exponential of an input's place times its constant, as a formula."""
        axis, symbol = self.inputs.axes[index], self.symbols[index]
        if axis.kind == Kind.LOG:
            return f"{symbol if axis.unit > 0 else f'(-{symbol})'}**a{index + 1}"
        return f"exp(a{index + 1}*{self.place(index)})"


@dataclass(frozen=True, eq=False)
class Surface(Law):
    """A law with a Gaussian prior, whose point is (leading coordinates, amplitudes, a slope for each input, others)."""

    frame: Frame

    log_odds = 0.0  # before the rows are seen

    @property
    @abstractmethod
    def start(self) -> Floats: ...

    @property
    def family(self) -> Hashable:
        return type(self), *(getattr(self, each.name) for each in fields(self) if each.name != "frame")

    @property
    def _inputs(self) -> range:
        return range(len(self.frame.names))

    def _from_centre(self, terms: Floats, before: int, after: int) -> Floats:
        """The matrix that gives the point from amplitudes at the inputs' centre, and slopes for a standard deviation.

        `terms` has a row for each amplitude, which marks the inputs of its term.
        """
        inputs, count = self.frame.inputs, len(terms)
        matrix = np.eye(before + count + len(self._inputs) + after)
        slopes = slice(before + count, before + count + len(self._inputs))
        matrix[slopes, slopes] /= inputs.deviation
        matrix[before : before + count, slopes] = -terms * inputs.centre / inputs.deviation
        return matrix


class Plane(Surface):
    """A plane on the axes. On log axes it is a product of powers."""

    @property
    def text(self) -> str:
        frame = self.frame
        if frame.axis.kind == Kind.LOG:
            return "*".join([f"{'-' * (frame.axis.unit < 0)}A", *map(frame.power, self._inputs)])
        return " + ".join(["A", *(f"a{index + 1}*{frame.place(index)}" for index in self._inputs)])

    @property
    def names(self) -> tuple[str, ...]:
        return ("A", *(f"a{index + 1}" for index in self._inputs))

    @cached_property
    def _matrix(self) -> Floats:
        return self._from_centre(np.ones((1, len(self._inputs))), 0, 0)

    @cached_property
    def prior(self) -> Prior:
        flat = np.zeros(len(self._inputs))
        deviations = self.frame.spread * np.r_[_LEVEL, flat + _SLOPE]
        return Prior(self._matrix @ np.r_[self.frame.seen.z.mean(), flat], self._matrix * deviations)

    @property
    def start(self) -> Floats:
        return self._matrix @ np.r_[self.frame.seen.z.mean(), self.frame.slopes]

    def evaluate(self, point: Floats, x: Floats) -> tuple[Floats, Floats]:
        jacobian = np.column_stack([np.ones(len(x)), self.frame.inputs.places(x)])
        return jacobian @ point, jacobian

    def constants(self, point: Floats) -> Floats:
        axis = self.frame.axis
        if axis.kind == Kind.LOG:
            return np.r_[np.exp(point[0]), point[1:]]
        return np.r_[axis.invert(point[0]), axis.unit * point[1:]]


@dataclass(frozen=True, eq=False)
class _Terms(Surface):
    """A constant E and exponential terms: one for each input if `separate`, or else one for them all."""

    separate: bool

    @cached_property
    def _terms(self) -> Floats:
        return np.eye(len(self._inputs)) if self.separate else np.ones((1, len(self._inputs)))

    @property
    def _amplitudes(self) -> list[str]:
        return [f"A{index + 1}" for index in self._inputs] if self.separate else ["A"]

    @property
    def names(self) -> tuple[str, ...]:
        return ("E", *self._amplitudes, *(f"a{index + 1}" for index in self._inputs))

    @property
    def _term_texts(self) -> list[str]:
        pairs = zip(self._amplitudes, self._terms, strict=True)
        return ["*".join([name, *map(self.frame.power, np.flatnonzero(marks).tolist())]) for name, marks in pairs]

    def _logs(self, point: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The logarithm of each term, and the inputs' places."""
        count, places = len(self._terms), self.frame.inputs.places(x)
        slopes = point[1 + count : 1 + count + places.shape[1]]
        return point[1 : 1 + count] + (places * slopes) @ self._terms.T, places

    def _jacobian(self, by_constant: Floats, by_logs: Floats, places: Floats, *others: Floats) -> Floats:
        return np.column_stack([by_constant, by_logs, by_logs @ self._terms * places, *others])

    def _deviations(self, constant: float) -> Floats:
        slope = _SLOPE * max(self.frame.spread, _LEAST_SPREAD)
        return np.r_[constant, np.full(len(self._terms), _AMPLITUDE), np.full(len(self._inputs), slope)]


@dataclass(frozen=True, eq=False)
class Floored(_Terms):
    """On a log axis, a floor plus powers. `blended` terms add as (Σ term^(1/k))^k, between their sum and their product.

    With `ceiling` the law is the reciprocal of that.
    """

    blended: bool = False
    ceiling: bool = False

    @property
    def log_odds(self) -> float:  # type: ignore[override]
        return math.log(_CEILING_ODDS) * self.ceiling

    @property
    def text(self) -> str:
        terms = " + ".join(f"({term})**(1/k)" if self.blended else term for term in self._term_texts)
        text = f"E + ({terms})**k" if self.blended else f"E + {terms}"
        negative = self.frame.axis.unit < 0
        return f"{'-' * negative}1/({text})" if self.ceiling else f"-({text})" if negative else text

    @property
    def names(self) -> tuple[str, ...]:
        return super().names + ("k",) * self.blended

    @property
    def _sign(self) -> int:
        return -1 if self.ceiling else 1

    @cached_property
    def _matrix(self) -> Floats:
        return self._from_centre(self._terms, 1, self.blended)

    def _point(self, floor: float, above: float, slopes: Floats) -> Floats:
        count = len(self._terms)
        return self._matrix @ np.r_[floor, np.full(count, above - math.log(count)), slopes, [0.0] * self.blended]

    @cached_property
    def prior(self) -> Prior:
        z = self._sign * self.frame.seen.z
        floor = float(np.quantile(z, _LOW_QUANTILE)) - 1
        mean = self._point(floor, z.mean() + math.log1p(-math.exp(min(floor - z.mean(), -1))), 0 * self.frame.slopes)
        return Prior(mean, self._matrix * np.r_[self._deviations(_FLOOR), [_BLEND] * self.blended])

    @property
    def start(self) -> Floats:
        z, steepest = self._sign * self.frame.seen.z - math.log(2), 2 * self._deviations(_FLOOR)[-1]
        slopes = 2 * len(self._terms) * self._sign * self.frame.slopes
        return self._point(float(np.quantile(z, _LOW_QUANTILE)), z.mean(), slopes.clip(-steepest, steepest))

    def evaluate(self, point: Floats, x: Floats) -> tuple[Floats, Floats]:
        logs, places = self._logs(point, x)
        k = np.exp(point[-1]) if self.blended else 1.0
        above = k * np.logaddexp.reduce(logs / k, axis=1)
        z = np.logaddexp(point[0], above)
        share = np.exp(above - z)
        by_logs = share[:, None] * np.exp((logs - above[:, None]) / k)
        by_blend = [share * above - (by_logs * logs).sum(axis=1)] if self.blended else []
        return self._sign * z, self._sign * self._jacobian(1 - share, by_logs, places, *by_blend)

    def constants(self, point: Floats) -> Floats:
        is_slope = np.array([name.startswith("a") for name in self.names])
        return np.where(is_slope, point, np.exp(point))


@dataclass(frozen=True, eq=False)
class Signed(_Terms):
    """On a linear axis, a constant plus powers, each with the sign of the rows' curvature along it."""

    @cached_property
    def _parabolas(self) -> tuple[Floats, Floats, Floats]:
        """For each term, a unit direction in the inputs, and the slope and the curvature of z along it."""
        frame = self.frame
        directions = self._terms if self.separate else frame.slopes[None] / (np.linalg.norm(frame.slopes) or 1.0)
        along = frame.inputs.standard(frame.seen.x) @ directions.T
        design = np.column_stack([np.ones(len(along)), along, along**2 / 2])
        slope, curvature = np.linalg.lstsq(design, frame.seen.z, rcond=1e-6)[0][1:].reshape(2, -1)
        return directions, slope, curvature

    @cached_property
    def _signs(self) -> Floats:
        return np.where(self._parabolas[2] < 0, -1.0, 1.0)

    @property
    def text(self) -> str:
        return "E" + "".join(
            f" {'+-'[int(sign < 0)]} {term}" for sign, term in zip(self._signs, self._term_texts, strict=True)
        )

    @cached_property
    def _matrix(self) -> Floats:
        return self._from_centre(self._terms, 1, 0)

    @cached_property
    def prior(self) -> Prior:
        mean = np.r_[-self._signs.sum(), np.zeros(len(self._terms) + len(self._inputs))]
        return Prior(self._matrix @ mean, self._matrix * self._deviations(_LEVEL * len(self._terms)))

    @property
    def start(self) -> Floats:
        directions, slope, curvature = self._parabolas
        steepness = np.maximum(np.abs(slope), 1e-3)
        rates = (np.abs(curvature) / steepness).clip(0.2, _SLOPE)
        amplitudes = steepness / rates
        slopes = (np.copysign(rates, slope) * self._signs) @ directions
        return self._matrix @ np.r_[-self._signs @ amplitudes, np.log(amplitudes), slopes]

    def evaluate(self, point: Floats, x: Floats) -> tuple[Floats, Floats]:
        logs, places = self._logs(point, x)
        terms = self._signs * np.exp(logs)
        return point[0] + terms.sum(axis=1), self._jacobian(np.ones(len(x)), terms, places)

    def constants(self, point: Floats) -> Floats:
        axis, count = self.frame.axis, len(self._terms)
        return np.r_[axis.invert(point[0]), axis.unit * np.exp(point[1 : 1 + count]), point[1 + count :]]


def surfaces(frame: Frame) -> list[Surface]:
    """The simplest comes first. A model file refers to a law by its text."""
    if frame.axis.kind != Kind.LOG:
        return [Plane(frame), Signed(frame, separate=False), Signed(frame, separate=True)]
    return [
        Plane(frame),
        Floored(frame, separate=False),
        Floored(frame, separate=True),
        Floored(frame, separate=True, blended=True),
        Floored(frame, separate=True, blended=True, ceiling=True),
    ]
