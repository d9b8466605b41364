"""The built-in laws of one input, each fitted in about a millisecond and without SymPy."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.curves.laws.estimation import Covariance, Estimate, Observations, estimate
from ladder.curves.laws.formulas import Formula, FormulaLaw, costs, spaced_rows
from ladder.curves.transforms import Transform

_SEARCHED_ROWS = 24
_STEPS = 25  # a law that suits the rows needs fewer from the best point of its grid
_SPARE_ROWS = 2
_POWERS = np.array([-3, -2, -1.4, -1, -0.6, -0.3, -0.1, 0.1, 0.3, 0.6, 1, 1.4, 2, 3])
_HILL_POWERS = (0.5, 1.0, 2.0, 4.0)

Parts = Sequence[Floats | float]  # the value, then its derivative by each constant


def _power(x: Floats, a: Floats, b: Floats) -> Parts:
    term = x**b
    return a * term, term, a * term * np.log(x)


def _offset_power(x: Floats, c: Floats, a: Floats, b: Floats) -> Parts:
    value, *slopes = _power(x, a, b)
    return c + value, 1.0, *slopes


def _two_powers(x: Floats, a: Floats, b: Floats, c: Floats, d: Floats) -> Parts:
    first, second = _power(x, a, b), _power(x, c, d)
    return first[0] + second[0], *first[1:], *second[1:]


def _shifted_power(x: Floats, a: Floats, d: Floats, b: Floats) -> Parts:
    value, by_a, by_b = _power(x - d, a, b)
    return value, by_a, -b * value / (x - d), by_b


def _ceiling(x: Floats, c: Floats, a: Floats, k: Floats, h: Floats) -> Parts:
    share = 1 / (1 + (k / x) ** h)
    slope = -a * share * (1 - share)
    return c + a * share, 1.0, share, slope * h / k, slope * np.log(k / x)


def _exponential(x: Floats, a: Floats, k: Floats) -> Parts:
    term = np.exp(-k * x)
    return a * term, term, -a * x * term


def _offset_exponential(x: Floats, c: Floats, a: Floats, k: Floats) -> Parts:
    value, *slopes = _exponential(x, a, k)
    return c + value, 1.0, *slopes


def _two_exponentials(x: Floats, a: Floats, k: Floats, b: Floats, m: Floats) -> Parts:
    first, second = _exponential(x, a, k), _exponential(x, b, m)
    return first[0] + second[0], *first[1:], *second[1:]


def _logarithm(x: Floats, c: Floats, a: Floats) -> Parts:
    return c + a * np.log(x), 1.0, np.log(x)


def _linearithmic(x: Floats, c: Floats, a: Floats) -> Parts:
    return x * (c + a * np.log(x)), x, x * np.log(x)


def _lengths(x: Floats, count: int) -> Floats:
    """From the smallest positive x to past the largest."""
    return np.exp(np.linspace(np.log(x[x > 0].min()), np.log(3 * x.max()), count))


def _shifts(x: Floats) -> Floats:
    return x.min() - np.exp(np.linspace(np.log(x[x > x.min()].min() - x.min()) - 2, np.log(3 * np.ptp(x)), 10))


@dataclass(frozen=True)
class Shape:
    formula: Formula
    grid: Callable[[Floats], Sequence]  # for these x, values to try for the constants that are not linear


def _shape(text: str, function: Callable[..., Parts], linear: str, magnitudes: str, grid: Callable) -> Shape:
    """`linear` and `magnitudes` list constants by their letters, which are the function's arguments."""
    names = function.__code__.co_varnames[1 : function.__code__.co_argcount]
    marks = [tuple(name in letters for name in names) for letters in (linear, magnitudes)]
    return Shape(Formula(text, names, function, *marks), grid)


def _pairs(values: Floats) -> list[tuple[float, float]]:
    return list(itertools.combinations(values, 2))


SHAPES = (
    _shape("a*x**b", _power, "a", "a", lambda x: _POWERS),
    _shape("c + a*x**b", _offset_power, "ca", "a", lambda x: _POWERS),
    _shape("a*x**b + c*x**d", _two_powers, "ac", "ac", lambda x: _pairs(_POWERS)),
    _shape("a*(x - d)**b", _shifted_power, "a", "a", lambda x: list(itertools.product(_shifts(x), _POWERS))),
    _shape(
        "c + a/(1 + (k/x)**h)", _ceiling, "ca", "ak", lambda x: list(itertools.product(_lengths(x, 12), _HILL_POWERS))
    ),
    _shape(
        "c + a*exp(-k*x)",
        _offset_exponential,
        "ca",
        "a",
        lambda x: np.r_[1 / _lengths(x, 12), -np.r_[1, 3, 9] / x.max()],
    ),
    _shape("a*exp(-k*x) + b*exp(-m*x)", _two_exponentials, "ab", "akbm", lambda x: _pairs(1 / _lengths(x, 12)[::-1])),
    _shape("c + a*log(x)", _logarithm, "ca", "", lambda x: [()]),
    _shape("x*(c + a*log(x))", _linearithmic, "ca", "", lambda x: [()]),
)


def shape_law(text: str, axis: Transform, units: Floats) -> FormulaLaw:
    """The law of an estimate, from its `text` and `units`."""
    return FormulaLaw(next(each.formula for each in SHAPES if each.formula.text == text), axis, units)


def fit_shapes(x: Floats, y: Floats, axis: Transform, precision: Floats) -> list[Estimate]:
    """Each shape that fits rows with x ≥ 0, by weighted least squares on y's axis; the most probable first."""
    seen, covariance = Observations(x[:, None], axis(y), precision), Covariance(np.sqrt(precision))
    some = np.argsort(x)[spaced_rows(x.size, _SEARCHED_ROWS)]
    weights = np.sqrt(precision[some]) / axis.stretch(seen.z[some])
    distinct = np.unique(x).size
    found = []
    with np.errstate(all="ignore"):
        for shape in SHAPES:
            formula = shape.formula
            if len(formula.names) > min(distinct, x.size - _SPARE_ROWS):
                continue
            grid = shape.grid(x)
            candidates = np.zeros((len(grid), len(formula.names)))
            candidates[:, np.logical_not(formula.linear)] = np.reshape(grid, (len(grid), -1))
            candidates, values = formula.project(candidates, seen.x[some], y[some], weights)
            misfits = costs(values, seen.z[some], precision[some], axis)
            if np.isfinite(misfits.min()):
                start = candidates[misfits.argmin()]
                law = FormulaLaw.around(formula, axis, start)
                found.append(estimate(law, seen, covariance, law.point(start), steps=_STEPS))
    return sorted((each for each in found if np.isfinite(each.log_evidence)), key=lambda each: -each.log_evidence)
