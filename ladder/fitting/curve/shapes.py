"""The built-in laws of one input, each fitted in about a millisecond and without SymPy."""

import inspect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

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
_SIGMOID_RATES = np.array([1.5, 3, 5, 8, 13, 25])  # over the range of x
_SIGMOID_MIDDLES = np.linspace(0, 1, 7)  # as shares of that range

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


def _hill(x: Floats, c: Floats, a: Floats, k: Floats, h: Floats) -> Parts:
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


def _logistic(x: Floats, a: Floats, k: Floats, m: Floats) -> Parts:
    share = 1 / (1 + np.exp(-k * (x - m)))
    slope = a * share * (1 - share)
    return a * share, share, slope * (x - m), -slope * k


def _gompertz(x: Floats, a: Floats, k: Floats, m: Floats) -> Parts:
    lag = np.exp(-k * (x - m))
    share = np.exp(-lag)
    slope = a * share * lag
    return a * share, share, slope * (x - m), -slope * k


def _exponential_approach(x: Floats, a: Floats, k: Floats) -> Parts:
    share = -np.expm1(-k * x)
    return a * share, share, a * x * (1 - share)


def _hyperbolic_tangent(x: Floats, a: Floats, k: Floats) -> Parts:
    share = np.tanh(k * x)
    return a * share, share, a * x * (1 - share**2)


def _lengths(x: Floats) -> Floats:
    """From the smallest positive x to past the largest."""
    return np.exp(np.linspace(np.log(x[x > 0].min()), np.log(x.max()) + 1, _POWERS.size))


def _rates(x: Floats) -> Floats:
    return 1 / _lengths(x)


def _shifts(x: Floats) -> Floats:
    """Origins below the data, from nearer than the second x to further than the last."""
    distances = x - x.min()
    nearest = distances[distances > 0].min() / x.size
    return x.min() - _lengths(np.append(distances, nearest))


def _pairs(values: Floats) -> list[tuple[float, float]]:
    return list(itertools.combinations(values, 2))


def _crossed(first: Floats, second: Floats) -> list[tuple[float, float]]:
    return list(itertools.product(first, second))


def _stretchings(x: Floats) -> list[tuple[float, float]]:
    """Rates and powers, at which the largest x has moved the logarithm by each of `_POWERS`."""
    return [(moved / x.max() ** power, power) for moved, power in _crossed(_POWERS, _RISING)]


def _rates_and_middles(x: Floats) -> list[tuple[float, float]]:
    return _crossed(_SIGMOID_RATES / np.ptp(x), x.min() + _SIGMOID_MIDDLES * np.ptp(x))


def _nothing_to_try(x: Floats) -> list[tuple[()]]:
    return [()]


@dataclass(frozen=True)
class Shape:
    """A built-in law of one input."""

    text: str
    function: Callable[..., Parts]  # of x and the constants, whose names are those of its arguments
    log_prior: float  # against the chain
    linear: tuple[str, ...]  # the constants in which the law is linear
    magnitudes: tuple[str, ...] = ()  # those that may have to move by decades as the others change
    exponents: tuple[str, ...] = ()
    grid: Callable[[Floats], Sequence | Floats] = _nothing_to_try  # values of the constants that are not linear
    # What is added to the log prior where a curve falls gently. A law often fits a measured learning curve, and then
    # forecasts it worse than the chain does.
    on_gentle_fall: float = -7.0
    from_zero: float = 0.0  # what is added instead where x starts at 0, as time does and no learning curve
    has_ceiling: bool = False  # whether it is growth that levels off at its first constant

    @cached_property
    def formula(self) -> Formula:
        _, *names = inspect.signature(self.function).parameters
        return Formula(
            self.text,
            tuple(names),
            self.function,
            linear=tuple(name in self.linear for name in names),
            magnitudes=tuple(name in self.magnitudes for name in names),
            powers=tuple(name in self.exponents for name in names),
        )


SHAPES = (
    Shape(
        "a*x**b",
        _power,
        log_prior=1,
        linear=("a",),
        magnitudes=("a",),
        exponents=("b",),
        grid=lambda x: _POWERS,
        on_gentle_fall=-1.5,
    ),
    Shape(
        "a*x**b + c*x**d",
        _two_powers,
        log_prior=1,
        linear=("a", "c"),
        magnitudes=("a", "c"),
        exponents=("b", "d"),
        grid=lambda x: _pairs(_POWERS),
    ),
    Shape(
        "a*(x - d)**b",
        _shifted_power,
        log_prior=1,
        linear=("a",),
        magnitudes=("a",),
        exponents=("b",),
        grid=lambda x: _crossed(_shifts(x), _POWERS),
    ),
    Shape(
        "c + a*x**b",
        _offset_power,
        log_prior=-1,
        linear=("c", "a"),
        magnitudes=("a",),
        exponents=("b",),
        grid=lambda x: _POWERS,
        on_gentle_fall=-1,
    ),
    Shape("c + a*x", _line, log_prior=0, linear=("c", "a")),
    Shape("x*(c + a*log(x))", _linearithmic, log_prior=-1, linear=("c", "a")),
    Shape(
        "a*(exp(-k*x) - exp(-m*x))",
        _two_exponentials,
        log_prior=-1,
        linear=("a",),
        magnitudes=("a", "k", "m"),
        grid=lambda x: _pairs(_rates(x)[::-1]),
    ),
    Shape(
        "c + a/(1 + (k/x)**h)",
        _hill,
        log_prior=-2,
        linear=("c", "a"),
        magnitudes=("a", "k"),
        exponents=("h",),
        grid=lambda x: _crossed(_lengths(x), _RISING),
    ),
    Shape(
        "c + a*exp(-k*x)",
        _offset_exponential,
        log_prior=-3,
        linear=("c", "a"),
        magnitudes=("a",),
        grid=lambda x: np.append(_rates(x), -_RISING / x.max()),
        from_zero=2,
    ),
    Shape(
        "a*exp(k*x**b)", _stretched, log_prior=-3, linear=("a",), magnitudes=("a",), exponents=("b",), grid=_stretchings
    ),
    Shape("c + a*log(x)", _logarithm, log_prior=-3, linear=("c", "a")),
    Shape("a*log(1 + x/k)", _shifted_logarithm, log_prior=-1, linear=("a",), magnitudes=("a", "k"), grid=_lengths),
    Shape("a*asinh(x/k)", _inverse_sinh, log_prior=1, linear=("a",), magnitudes=("a", "k"), grid=_lengths),
    Shape(
        "a/(1 + exp(-k*(x - m)))",
        _logistic,
        log_prior=-1,
        has_ceiling=True,
        linear=("a",),
        magnitudes=("a",),
        grid=_rates_and_middles,
    ),
    Shape(
        "a*exp(-exp(-k*(x - m)))",
        _gompertz,
        log_prior=-1,
        has_ceiling=True,
        linear=("a",),
        magnitudes=("a",),
        grid=_rates_and_middles,
    ),
    Shape(
        "a*(1 - exp(-k*x))",
        _exponential_approach,
        log_prior=-1,
        has_ceiling=True,
        linear=("a",),
        magnitudes=("a", "k"),
        grid=_rates,
    ),
    Shape(
        "a*tanh(k*x)",
        _hyperbolic_tangent,
        log_prior=-1,
        has_ceiling=True,
        linear=("a",),
        magnitudes=("a", "k"),
        grid=_rates,
    ),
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
    most_constants = min(np.unique(x).size - 1, x.size - 2)  # a law must have rows to spare, or it would fit any

    def residuals(law: FormulaLaw, point: Floats) -> Floats:
        values, jacobian = law.evaluate(point, column)
        return np.concatenate([jacobian, (values - z)[:, None]], axis=1) * root[:, None]

    fits = []
    with np.errstate(all="ignore"):
        for shape in shapes:
            if len(shape.formula.names) > most_constants:
                continue
            formula, grid = shape.formula, shape.grid(x)
            candidates = np.zeros((len(grid), len(formula.names)))
            candidates[:, np.logical_not(formula.linear)] = np.reshape(grid, (len(grid), -1))
            candidates, values = formula.project(candidates, column[some], y[some], weights)
            misfits = costs(values, z[some], precision[some], axis)
            if not np.isfinite(misfits.min()):
                continue
            start = candidates[misfits.argmin()]
            law = FormulaLaw.around(formula, axis, start)
            point, _ = minimise(partial(residuals, law), law.point(start), None, _TOLERANCE, _STEPS)
            left = residuals(law, point)
            if np.isfinite(np.sum(left**2)):
                fits.append(ShapeFit(shape, law, point, left[:, -1], left[:, :-1]))
    return fits
