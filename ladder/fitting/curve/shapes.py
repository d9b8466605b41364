"""The built-in laws of one input, each fitted in about a millisecond and without SymPy."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.estimation import minimise
from ladder.fitting.law.formulas import Formula, FormulaLaw, costs, spaced_rows
from ladder.fitting.transforms import Transform

_SEARCHED_ROWS = 24
_STEPS = 25  # a law that suits the rows needs fewer from the best point of its grid
_TOLERANCE = 1e-3  # a relative fall in the sum of squares that is below what the noise could tell
_POWERS = np.array([-3, -2, -1.4, -1, -0.6, -0.3, -0.1, 0.1, 0.3, 0.6, 1, 1.4, 2, 3])
_RISING = _POWERS[_POWERS > 0]

Parts = Sequence[Floats | float]  # the value, then its derivative by each constant


def _power(x: Floats, a: Floats, b: Floats) -> Parts:
    term = x**b
    return a * term, term, a * term * np.log(x)


def _offset_power(x: Floats, c: Floats, a: Floats, b: Floats) -> Parts:
    value, *slopes = _power(x, a, b)
    return c + value, 1.0, *slopes


def _two_powers(x: Floats, a: Floats, b: Floats, c: Floats, d: Floats) -> Parts:
    """Terms of one sign. A second term of the other sign can follow one noisy last row, and then plunge."""
    first, second = _power(x, a, b), _power(x, c, d)
    return first[0] + second[0] + np.where(a * c < 0, np.nan, 0.0), *first[1:], *second[1:]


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


def _two_exponentials(x: Floats, a: Floats, k: Floats, m: Floats) -> Parts:
    slow, fast = np.exp(-k * x), np.exp(-m * x)
    return a * (slow - fast), slow - fast, -a * x * slow, a * x * fast


def _logarithm(x: Floats, c: Floats, a: Floats) -> Parts:
    return c + a * np.log(x), 1.0, np.log(x)


def _linearithmic(x: Floats, c: Floats, a: Floats) -> Parts:
    return x * (c + a * np.log(x)), x, x * np.log(x)


def _line(x: Floats, c: Floats, a: Floats) -> Parts:
    return c + a * x, 1.0, x


def _shifted_logarithm(x: Floats, a: Floats, k: Floats) -> Parts:
    return a * np.log1p(x / k), np.log1p(x / k), -a * x / (k * (k + x))


def _inverse_sinh(x: Floats, a: Floats, k: Floats) -> Parts:
    return a * np.arcsinh(x / k), np.arcsinh(x / k), -a * x / (k * np.hypot(k, x))


def _stretched(x: Floats, a: Floats, k: Floats, b: Floats) -> Parts:
    power, _, by_b = _power(x, k, b)
    term = np.exp(power)
    return a * term, term, a * term * x**b, a * term * by_b


def _lengths(x: Floats) -> Floats:
    """From the smallest positive x to past the largest."""
    return np.exp(np.linspace(np.log(x[x > 0].min()), np.log(x.max()) + 1, _POWERS.size))


def _shifts(x: Floats) -> Floats:
    """Origins below the data, from nearer than the second x to further than the last."""
    return x.min() - _lengths(np.append(x - x.min(), (x[x > x.min()].min() - x.min()) / x.size))


def _pairs(values: Floats) -> list[tuple[float, float]]:
    return list(itertools.combinations(values, 2))


def _crossed(first: Floats, second: Floats) -> list[tuple[float, float]]:
    return list(itertools.product(first, second))


def _stretchings(x: Floats) -> list[tuple[float, float]]:
    """Rates and powers, at which the largest x has moved the logarithm by each of `_POWERS`."""
    return [(moved / x.max() ** power, power) for moved, power in _crossed(_POWERS, _RISING)]


@dataclass(frozen=True)
class Shape:
    formula: Formula
    grid: Callable[[Floats], Sequence]  # for these x, values to try for the constants that are not linear
    log_prior: float  # against the chain
    # What is added to that where a curve falls gently. A law often fits a measured learning curve, and then forecasts
    # it worse than the chain does.
    on_gentle_fall: float = -7.0


def _shape(text: str, function: Callable[..., Parts], kinds: str, grid: Callable, *log_priors: float) -> Shape:
    """`kinds` lists the letters of the linear constants, of the magnitudes and of the exponents, between commas."""
    names = function.__code__.co_varnames[1 : function.__code__.co_argcount]
    marks = [tuple(name in letters for name in names) for letters in kinds.split(",")]
    return Shape(Formula(text, names, function, *marks), grid, *log_priors)


SHAPES = (
    _shape("a*x**b", _power, "a,a,b", lambda x: _POWERS, 1, -1.5),
    _shape("a*x**b + c*x**d", _two_powers, "ac,ac,bd", lambda x: _pairs(_POWERS), 1),
    _shape("a*(x - d)**b", _shifted_power, "a,a,b", lambda x: _crossed(_shifts(x), _POWERS), 1),
    _shape("c + a*x**b", _offset_power, "ca,a,b", lambda x: _POWERS, -1, -1),
    _shape("c + a*x", _line, "ca,,", lambda x: [()], 0),
    _shape("x*(c + a*log(x))", _linearithmic, "ca,,", lambda x: [()], -1),
    _shape("a*(exp(-k*x) - exp(-m*x))", _two_exponentials, "a,akm,", lambda x: _pairs(1 / _lengths(x)[::-1]), -1),
    _shape("c + a/(1 + (k/x)**h)", _ceiling, "ca,ak,h", lambda x: _crossed(_lengths(x), _RISING), -2),
    _shape("c + a*exp(-k*x)", _offset_exponential, "ca,a,", lambda x: np.r_[1 / _lengths(x), -_RISING / x.max()], -3),
    _shape(
        "a*exp(k*x**b)",
        _stretched,
        "a,a,b",
        _stretchings,
        -3,
    ),
    _shape("c + a*log(x)", _logarithm, "ca,,", lambda x: [()], -3),
    _shape("a*log(1 + x/k)", _shifted_logarithm, "a,ak,", _lengths, -1),
    _shape("a*asinh(x/k)", _inverse_sinh, "a,ak,", _lengths, 1),
)


@dataclass(frozen=True, eq=False)
class ShapeFit:
    shape: Shape
    law: FormulaLaw
    point: Floats
    residuals: Floats  # weighted
    jacobian: Floats

    @property
    def squares(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def spread(self) -> Floats:
        """Times its transpose and the noise's variance, the covariance of the point."""
        lengths = np.linalg.norm(self.jacobian, axis=0) + 1e-300
        _, singular, directions = np.linalg.svd(self.jacobian / lengths, full_matrices=False)
        return directions.T / np.maximum(singular, 1e-10) / lengths[:, None]


def fit_shapes(
    x: Floats, y: Floats, axis: Transform, precision: Floats, shapes: Sequence[Shape] = SHAPES
) -> list[ShapeFit]:
    """Each shape that can be fitted to rows with x ≥ 0, by weighted least squares on y's axis."""
    z, root, column = axis(y), np.sqrt(precision), x[:, None]
    some = np.argsort(x)[spaced_rows(x.size, _SEARCHED_ROWS)]
    weights = root[some] / axis.stretch(z[some])
    most = min(np.unique(x).size - 1, x.size - 2)  # a law must have rows to spare, or it would fit any

    def residuals(law: FormulaLaw, point: Floats) -> Floats:
        values, jacobian = law.evaluate(point, column)
        return np.concatenate([jacobian, (values - z)[:, None]], axis=1) * root[:, None]

    found = []
    with np.errstate(all="ignore"):
        for shape in (shape for shape in shapes if len(shape.formula.names) <= most):
            formula, grid = shape.formula, shape.grid(x)
            candidates = np.zeros((len(grid), len(formula.names)))
            candidates[:, np.logical_not(formula.linear)] = np.reshape(grid, (len(grid), -1))
            candidates, values = formula.project(candidates, column[some], y[some], weights)
            misfits = costs(values, z[some], precision[some], axis)
            if not np.isfinite(misfits.min()):
                continue
            law = FormulaLaw.around(formula, axis, start := candidates[misfits.argmin()])
            point, _ = minimise(partial(residuals, law), law.point(start), None, _TOLERANCE, _STEPS)
            left = residuals(law, point)
            if np.isfinite(np.sum(left**2)):
                found.append(ShapeFit(shape, law, point, left[:, -1], left[:, :-1]))
    return found
