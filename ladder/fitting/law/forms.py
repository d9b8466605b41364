"""A built-in law as plain numbers, and the forms that turn those numbers into a surface.

A model file holds a law's whole `Definition`, so its answers do not depend on which laws are built in today, nor on
their priors. The forms are part of the file format: add to them, but never change one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, exprel

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes
from ladder.fitting.law.law import ConstantsPrior, Law
from ladder.fitting.transforms import LARGEST_LOG

_SLIGHT = 1e-5  # below this, two terms of a series are closer than a difference of exponentials

Surface = tuple[Floats, Floats]  # z at each row, and its derivatives by the point


def _plane(point: Floats, places: Floats) -> Surface:
    """The point is a level, then a slope for each input."""
    jacobian = np.column_stack([np.ones(len(places)), places])
    return jacobian @ point, jacobian


def term_marks(count: int, separate: bool) -> Floats:
    """A row for each exponential term, which marks its inputs: a term for each input, or one for them all."""
    return np.eye(count) if separate else np.ones((1, count))


def _log_terms(point: Floats, places: Floats, marks: Floats) -> Floats:
    """The point is a constant, the logarithm of each term's amplitude, a slope for each input, and any others."""
    amplitudes, slopes = np.split(point[1 : 1 + sum(marks.shape)], [len(marks)])
    return amplitudes + (places * slopes) @ marks.T


def _floored(point: Floats, places: Floats, separate: bool, blended: bool, ceiling: bool) -> Surface:
    """The logarithm of a floor plus terms. `blended` terms add as (Σ term^(1/k))^k, and a `ceiling` is the negative."""
    marks = term_marks(places.shape[1], separate)
    logs = _log_terms(point, places, marks)
    k = np.exp(point[-1]) if blended else 1.0
    above = k * np.logaddexp.reduce(logs / k, axis=1)
    z = np.logaddexp(point[0], above)
    share = np.exp(above - z)
    by_logs = share[:, None] * np.exp((logs - above[:, None]) / k)
    derivatives = [1 - share, by_logs, by_logs @ marks * places]
    if blended:
        derivatives.append(share * above - (by_logs * logs).sum(axis=1))
    sign = -1 if ceiling else 1
    return sign * z, sign * np.column_stack(derivatives)


def _signed(point: Floats, places: Floats, separate: bool, signs: list[float]) -> Surface:
    """A constant plus terms with these signs."""
    marks = term_marks(places.shape[1], separate)
    terms = np.array(signs) * np.exp(_log_terms(point, places, marks))
    return point[0] + terms.sum(axis=1), np.column_stack([np.ones(len(places)), terms, terms @ marks * places])


def _skewed(gaps: Floats, skews: Floats) -> tuple[Floats, Floats, Floats]:
    """(exp(skew·gap) − 1)/skew, and its derivatives by the gap and by the skew."""
    product = skews * gaps
    growth, mean_growth = np.exp(product), exprel(product)
    is_slight = np.abs(product) < _SLIGHT
    bend = np.where(is_slight, 1 / 2 + product / 3, (growth - mean_growth) / np.where(is_slight, 1.0, product))
    return gaps * mean_growth, growth, gaps**2 * bend


def _bowl(
    point: Floats,
    places: Floats,
    tuned: list[int],
    logged: list[bool],
    peak: bool,
    in_units: bool,
    flexible: bool,
    flared: bool,
    trend: list[Any],
) -> Surface:
    """A trend in the other inputs, plus a sum of squares of the `tuned` ones' gaps from a bottom; for a `peak`, minus.

    `trend` is a form, its arguments and its number of constants, with which the point starts. Then come the bottom's
    places, their drifts with each other input, the squares' log depths, and the shears that add later gaps to each.
    A `flexible` bowl adds a skew for each gap, and the growth of the log depths with each other input. A `flared` one
    adds log p, and its height Q becomes p·log(1 + Q/p). In a bowl `in_units`, the `logged` inputs have the skew 1.
    """
    form, arguments, trend_size = trend
    others = np.delete(places, tuned, axis=1)
    (size, other_count), count = others.shape, len(tuned)
    earlier, later = np.triu_indices(count, 1)
    sizes = [trend_size, count, count * other_count, count, earlier.size, count * flexible, other_count * flexible]
    of_trend, bottoms, drifts, log_depths, shears, skews, deepening, log_flare = np.split(point, np.cumsum(sizes))
    if not flexible:
        skews, deepening = np.array(logged, float) * in_units, np.zeros(other_count)

    plain_gaps = places[:, tuned] - bottoms - others @ drifts.reshape(count, other_count).T
    gaps, by_plain_gap, by_skew = _skewed(plain_gaps, skews)
    mixing = np.eye(count)
    mixing[earlier, later] = shears
    mixed, depths = gaps @ mixing.T, np.exp(log_depths + (others @ deepening)[:, None])
    squares, by_mixed = depths * mixed**2, 2 * depths * mixed
    height, by_gap = squares.sum(axis=1), by_mixed @ mixing
    by_bottom = -by_gap * by_plain_gap
    by_drift = (by_bottom[:, :, None] * others[:, None]).reshape(size, drifts.size)
    derivatives = [by_bottom, by_drift, squares, by_mixed[:, earlier] * gaps[:, later]]
    if flexible:
        derivatives += [by_gap * by_skew, height[:, None] * others]
    jacobian = np.column_stack(derivatives)
    if flared:
        flare = np.exp(log_flare[0])
        flared_height, slope = flare * np.log1p(height / flare), flare / (flare + height)
        height, jacobian = flared_height, np.column_stack([slope[:, None] * jacobian, flared_height - slope * height])

    z, by_trend = FORMS[form](of_trend, others, **arguments)
    sign = -1 if peak else 1
    return z + sign * height, np.column_stack([by_trend, sign * jacobian])


def _in_units(point: Floats, places: Floats, form: str, arguments: dict[str, Any], units: list[list[Any]]) -> Surface:
    """Another form, on linear axes for some logged inputs. `units` has the column, sign, shift and unit of each."""
    places = places.copy()
    for column, sign, shift, unit in units:
        places[:, column] = (sign * np.exp(places[:, column]) - shift) / unit
    return FORMS[form](point, places, **arguments)


def _share(point: Floats, places: Floats, form: str, arguments: dict[str, Any], ends: list[float]) -> Surface:
    """A sigmoid between two `ends`, whose log odds are another form."""
    log_odds, jacobian = FORMS[form](point, places, **arguments)
    share, width = expit(log_odds), ends[1] - ends[0]
    return ends[0] + width * share, (width * share * (1 - share))[:, None] * jacobian


def _straight(point: Floats, places: Floats, form: str, arguments: dict[str, Any], sharpness: float) -> Surface:
    """The log odds of a rate that is 1/2 plus a quarter of another form, with its corners at 0 and 1 rounded."""
    inner, jacobian = FORMS[form](point, places, **arguments)
    sides = (sharpness * (2 + np.array([inner, -inner]))).clip(min=-LARGEST_LOG)
    yes, no = np.logaddexp(0, sides)
    slope = sharpness * (expit(sides[0]) / yes + expit(sides[1]) / no)
    return np.log(yes) - np.log(no), slope[:, None] * jacobian


FORMS: dict[str, Callable[..., Surface]] = {
    "plane": _plane,
    "floored": _floored,
    "signed": _signed,
    "bowl": _bowl,
    "in_units": _in_units,
    "share": _share,
    "straight": _straight,
}


def _family(form: str, arguments: dict[str, Any]) -> tuple[str, ...]:
    if "form" in arguments:
        return form, *_family(arguments["form"], arguments["arguments"])
    return form, *(name for name, value in arguments.items() if value is True)


@dataclass(frozen=True)
class Constant:
    """Its value is shift + unit·c, where c is its coordinate, or if `logged` the exponential of that."""

    name: str
    logged: bool = False
    unit: float = 1.0
    shift: float = 0.0


@dataclass(frozen=True)
class Definition:
    text: str
    form: str
    arguments: dict[str, Any]  # of the form
    constants: list[Constant]
    prior_mean: list[float]
    prior_root: list[list[float]]


@dataclass(frozen=True, eq=False)
class BuiltInLaw(Law):
    definition: Definition
    inputs: InputAxes
    log_odds: float = 0.0  # before the rows are seen; only fitting needs them

    @property
    def text(self) -> str:
        return self.definition.text

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(constant.name for constant in self.definition.constants)

    @property
    def family(self) -> tuple[str, ...]:
        """The form with its switches. Its other arguments come from the rows."""
        return _family(self.definition.form, self.definition.arguments)

    @cached_property
    def prior(self) -> ConstantsPrior:
        return ConstantsPrior(np.array(self.definition.prior_mean), np.array(self.definition.prior_root))

    def evaluate(self, point: Floats, x: Floats) -> Surface:
        return FORMS[self.definition.form](point, self.inputs.places(x), **self.definition.arguments)

    def constants(self, point: Floats) -> Floats:
        pairs = zip(self.definition.constants, point, strict=True)
        with np.errstate(over="ignore"):
            return np.array([c.shift + c.unit * (np.exp(place) if c.logged else place) for c, place in pairs])

    def rates(self, point: Floats) -> Floats:
        pairs = zip(self.definition.constants, point, strict=True)
        return np.array([c.unit * (np.exp(place) if c.logged else 1.0) for c, place in pairs])
