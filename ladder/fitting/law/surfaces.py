"""The built-in laws of several inputs. Their priors are wide, and set by the spread of the inputs and of y."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes, linear_axis
from ladder.fitting.law.estimation import Observations
from ladder.fitting.law.forms import BuiltInLaw, Constant, Definition, term_marks
from ladder.fitting.names import symbols_of
from ladder.fitting.transforms import Kind, Transform

# Standard deviations of the priors, on y's axis.
_LEVEL = 3.0  # of a constant term, over that of y
_SLOPE = 1.5  # of the change over one standard deviation of an input, over that of y
_LEAST_SPREAD = 0.5  # of y, for that purpose, in a law with a floor: what lies above a floor varies more than y does
_FLOOR = 1.5  # of the floor's logarithm, whose mean is 1 below that of the lowest y
_AMPLITUDE = 2.5  # of a term's logarithm at the centre of the inputs
_BLEND = 1.0  # of log k
_EVEN = 0.25  # an input whose middle value is more than this share of its largest may well act in its own units
_SHARPNESS = 8  # of the corners of a straight rate, which are about 1/(4·this) wide
_LOW_QUANTILE = 0.05
_CEILING_ODDS = math.exp(-3)  # of a ceiling against a floor, which the same rows often fit and which forecasts better


@dataclass(frozen=True, eq=False)
class Frame:
    """The rows on their axes, from which the laws take their priors and starts."""

    inputs: InputAxes
    names: Sequence[str]
    axis: Transform
    seen: Observations
    least_spread: float = 1e-9

    @cached_property
    def slopes(self) -> Floats:
        """Of the plane through z, for each standard deviation of an input."""
        return self.inputs.slopes(self.seen.x, self.seen.z)

    @cached_property
    def spread(self) -> float:
        return max(float(self.seen.z.std()), self.least_spread)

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

    def power(self, index: int, constant: str = "") -> str:
        """The exponential of an input's place times a constant, which by default is its slope, as a formula."""
        constant = constant or f"a{index + 1}"
        axis, symbol = self.inputs.axes[index], self.symbols[index]
        if axis.kind == Kind.LOG:
            return f"{symbol if axis.unit > 0 else f'(-{symbol})'}**{constant}"
        return f"exp({constant}*{self.place(index)})"

    @property
    def is_logarithmic(self) -> bool:
        """Whether z is the logarithm of y, or of its odds."""
        return self.axis.kind in (Kind.LOG, Kind.LOGIT)

    @property
    def input_count(self) -> int:
        return len(self.names)

    @property
    def slope_constants(self) -> list[Constant]:
        return [Constant(f"a{index + 1}") for index in range(self.input_count)]

    def from_centre(self, marks: Floats, before: int, after: int) -> Floats:
        """The matrix that gives the point from amplitudes at the inputs' centre, and slopes for a standard deviation.

        The point has `before` coordinates, an amplitude for each row of `marks`, the slopes, and `after` others.
        """
        first_slope = before + len(marks)
        matrix = np.eye(first_slope + self.input_count + after)
        slopes = slice(first_slope, first_slope + self.input_count)
        matrix[slopes, slopes] /= self.inputs.deviation
        matrix[before:first_slope, slopes] = -marks * self.inputs.centre / self.inputs.deviation
        return matrix


@dataclass(frozen=True, eq=False)
class Offer:
    """A built-in law for some rows, with the point from which to fit it."""

    law: BuiltInLaw
    start: Floats


def plane(frame: Frame) -> Offer:
    """A plane on the axes. On log axes it is a product of powers."""
    axis, inputs = frame.axis, range(frame.input_count)
    if frame.is_logarithmic:
        text = "*".join(["-A" if axis.unit < 0 else "A", *map(frame.power, inputs)])
        constants = [Constant("A", logged=True), *frame.slope_constants]
    else:
        text = " + ".join(["A", *(f"a{index + 1}*{frame.place(index)}" for index in inputs)])
        constants = [Constant("A", unit=axis.unit, shift=axis.shift)]
        constants += [Constant(slope.name, unit=axis.unit) for slope in frame.slope_constants]
    matrix = frame.from_centre(term_marks(frame.input_count, separate=False), before=0, after=0)
    level, flat = frame.seen.z.mean(), np.zeros(frame.input_count)
    mean = matrix @ np.r_[level, flat]
    root = matrix * (frame.spread * np.r_[_LEVEL, flat + _SLOPE])
    definition = Definition(text, "plane", {}, constants, mean.tolist(), root.tolist())
    return Offer(BuiltInLaw(definition, frame.inputs), matrix @ np.r_[level, frame.slopes])


def _terms(frame: Frame, separate: bool) -> dict[str, str]:
    """The formula of each exponential term, under the name of its amplitude."""
    inputs = range(frame.input_count)
    if separate:
        return {f"A{index + 1}": f"A{index + 1}*{frame.power(index)}" for index in inputs}
    return {"A": "*".join(["A", *map(frame.power, inputs)])}


def _deviations(frame: Frame, constant: float, term_count: int) -> Floats:
    """Those of the prior on a constant, the terms' amplitudes and the slopes."""
    slope = _SLOPE * max(frame.spread, _LEAST_SPREAD)
    return np.r_[constant, np.full(term_count, _AMPLITUDE), np.full(frame.input_count, slope)]


def _floored_text(frame: Frame, terms: Sequence[str], blended: bool, ceiling: bool) -> str:
    text = f"E + {' + '.join(terms)}"
    if blended:
        text = f"E + ({' + '.join(f'({term})**(1/k)' for term in terms)})**k"
    if ceiling:
        return f"-1/({text})" if frame.axis.unit < 0 else f"1/({text})"
    return f"-({text})" if frame.axis.unit < 0 else text


def _floored(frame: Frame, separate: bool, blended: bool = False, ceiling: bool = False) -> Offer:
    """On a log axis, a floor plus powers. `blended` terms add in a way between their sum and their product.

    With `ceiling` the law is the reciprocal of that.
    """
    terms, sign = _terms(frame, separate), -1 if ceiling else 1
    matrix = frame.from_centre(term_marks(frame.input_count, separate), before=1, after=blended)
    deviations = _deviations(frame, _FLOOR, len(terms))

    def point(floor: float, above: float, slopes: Floats) -> Floats:
        amplitudes = np.full(len(terms), above - math.log(len(terms)))
        return matrix @ np.r_[floor, amplitudes, slopes, [0.0] * blended]

    z = sign * frame.seen.z
    floor = float(np.quantile(z, _LOW_QUANTILE)) - 1
    mean = point(floor, z.mean() + math.log1p(-math.exp(min(floor - z.mean(), -1))), np.zeros(frame.input_count))
    root = matrix * np.r_[deviations, [_BLEND] * blended]

    half, steepest = z - math.log(2), 2 * deviations[-1]
    slopes = (2 * len(terms) * sign * frame.slopes).clip(-steepest, steepest)
    start = point(float(np.quantile(half, _LOW_QUANTILE)), half.mean(), slopes)

    constants = [Constant(name, logged=True) for name in ("E", *terms)] + frame.slope_constants
    constants += [Constant("k", logged=True)] * blended
    text = _floored_text(frame, list(terms.values()), blended, ceiling)
    arguments = {"separate": separate, "blended": blended, "ceiling": ceiling}
    definition = Definition(text, "floored", arguments, constants, mean.tolist(), root.tolist())
    return Offer(BuiltInLaw(definition, frame.inputs, math.log(_CEILING_ODDS) * ceiling), start)


def _parabolas(frame: Frame, directions: Floats) -> tuple[Floats, Floats]:
    """The slope and the curvature of z along each unit direction in the inputs."""
    along = frame.inputs.standard(frame.seen.x) @ directions.T
    design = np.column_stack([np.ones(len(along)), along, along**2 / 2])
    slope, curvature = np.linalg.lstsq(design, frame.seen.z, rcond=1e-6)[0][1:].reshape(2, -1)
    return slope, curvature


def _signed(frame: Frame, separate: bool) -> Offer:
    """On a linear axis, a constant plus powers, each with the sign of the rows' curvature along it."""
    terms, marks, axis = _terms(frame, separate), term_marks(frame.input_count, separate), frame.axis
    directions = marks if separate else frame.slopes[None] / (np.linalg.norm(frame.slopes) or 1.0)
    slope, curvature = _parabolas(frame, directions)
    signs = np.where(curvature < 0, -1.0, 1.0)

    matrix = frame.from_centre(marks, before=1, after=0)
    mean = matrix @ np.r_[-signs.sum(), np.zeros(len(terms) + frame.input_count)]
    root = matrix * _deviations(frame, _LEVEL * len(terms), len(terms))

    steepness = np.maximum(np.abs(slope), 1e-3)
    rates = (np.abs(curvature) / steepness).clip(0.2, _SLOPE)
    amplitudes = steepness / rates
    slopes = (np.copysign(rates, slope) * signs) @ directions
    start = matrix @ np.r_[-signs @ amplitudes, np.log(amplitudes), slopes]

    text = "E" + "".join(
        f" {'-' if sign < 0 else '+'} {term}" for sign, term in zip(signs, terms.values(), strict=True)
    )
    constants = [Constant("E", unit=axis.unit, shift=axis.shift)]
    constants += [Constant(name, logged=True, unit=axis.unit) for name in terms] + frame.slope_constants
    arguments = {"separate": separate, "signs": signs.tolist()}
    definition = Definition(text, "signed", arguments, constants, mean.tolist(), root.tolist())
    return Offer(BuiltInLaw(definition, frame.inputs), start)


def curved_trend(frame: Frame) -> Offer:
    """The one of the laws above that bends as the rows do."""
    if not frame.is_logarithmic:
        return _signed(frame, separate=True)
    curvature = _parabolas(frame, np.eye(frame.input_count))[1]
    return _floored(frame, separate=True, blended=frame.input_count > 1, ceiling=bool(curvature.sum() < 0))


def surfaces(frame: Frame) -> list[Offer]:
    """The simplest comes first."""
    if not frame.is_logarithmic:
        return [plane(frame), _signed(frame, separate=False), _signed(frame, separate=True)]
    return [
        plane(frame),
        _floored(frame, separate=False),
        _floored(frame, separate=True),
        _floored(frame, separate=True, blended=True),
        _floored(frame, separate=True, blended=True, ceiling=True),
    ]


def in_own_units(frame: Frame, every_input: bool) -> list[Offer]:
    """The two simplest laws again, in the inputs themselves and not their logarithms: lines and exponentials.

    That is for the inputs that are spread evenly, unless it is for `every_input`.
    """
    x, axes = frame.seen.x, list(frame.inputs.axes)
    units: list[list[float]] = []
    for column in np.flatnonzero(frame.inputs.logged).tolist():
        sizes = np.unique(np.abs(x[:, column]))
        if sizes.size > 2 and (every_input or np.median(sizes) > _EVEN * sizes[-1]):
            axes[column] = linear_axis(x[:, column])
            units.append([column, frame.inputs.axes[column].unit, axes[column].shift, axes[column].unit])
    if not units:
        return []
    offers = []
    for offer in surfaces(replace(frame, inputs=InputAxes.along(tuple(axes), x)))[:2]:
        inner = offer.law.definition
        arguments = {"form": inner.form, "arguments": inner.arguments, "units": units}
        definition = replace(inner, form="in_units", arguments=arguments)
        offers.append(Offer(BuiltInLaw(definition, frame.inputs), offer.start))
    return offers


def straight_rate(offer: Offer) -> Offer:
    """From a plane in the log odds, a plane in the rate itself, which is alike near 1/2 and reaches 0 and 1 sooner."""
    inner = offer.law.definition
    sides = (f"log(1 + exp({2 * _SHARPNESS}){way}({inner.text})**{_SHARPNESS})" for way in "*/")
    arguments = {"form": inner.form, "arguments": inner.arguments, "sharpness": _SHARPNESS}
    definition = replace(inner, text="/".join(sides), form="straight", arguments=arguments)
    # A line spans the same rates with about half of a sigmoid's slope.
    mean, root = np.array(inner.prior_mean) / 2, np.array(inner.prior_root) / 2
    definition = replace(definition, prior_mean=mean.tolist(), prior_root=root.tolist())
    return Offer(replace(offer.law, definition=definition), offer.start / 2)


def as_share(offer: Offer, ceiling: float, axis: Transform) -> Offer:
    """From a law for a share's log odds, the law for the share on `axis`, which is the logit axis or a linear one."""
    inner = offer.law.definition
    definition = replace(inner, text=f"{ceiling:g}/(1 + 1/({inner.text}))")
    if axis.kind == Kind.LINEAR:
        arguments = {"form": inner.form, "arguments": inner.arguments, "ends": axis(np.array([0, ceiling])).tolist()}
        definition = replace(definition, form="share", arguments=arguments)
    return replace(offer, law=replace(offer.law, definition=definition))
