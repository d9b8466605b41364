"""The arithmetic and the functions that a law may use, each with its derivatives."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ladder.arrays import Floats


@dataclass(frozen=True, eq=False)
class Operation:
    """`slopes` has a function for each argument, which takes the result and then all the arguments."""

    apply: Callable[..., Floats]
    slopes: tuple[Callable[..., Floats | float], ...]


def _of_one(apply: Callable[..., Floats], slope: Callable[[Floats, Floats], Floats | float]) -> Operation:
    return Operation(apply, (slope,))


def _one(*_: Floats) -> float:
    return 1.0


def _zero(*_: Floats) -> float:
    return 0.0


def _test(apply: Callable[..., Floats]) -> Operation:
    """It is 1 where it is true, and 0 elsewhere."""
    return Operation(lambda a, b: apply(a, b) * 1.0, (_zero, _zero))


def _sign(a: Floats) -> Floats:
    """1 at 0, as in a config's formulas."""
    return np.copysign(1.0, a)


ADD = Operation(np.add, (_one, _one))
SUBTRACT = Operation(np.subtract, (_one, lambda *_: -1.0))
NEGATE = _of_one(np.negative, lambda *_: -1.0)
MULTIPLY = Operation(np.multiply, (lambda y, a, b: b, lambda y, a, b: a))
DIVIDE = Operation(np.divide, (lambda y, a, b: 1 / b, lambda y, a, b: -y / b))
POWER = Operation(lambda a, b: a**b, (lambda y, a, b: b * a ** (b - 1), lambda y, a, b: y * np.log(a)))
EXP = _of_one(np.exp, lambda y, a: y)
SQRT = _of_one(np.sqrt, lambda y, a: 0.5 / y)
MIN = Operation(np.minimum, (lambda y, a, b: a <= b, lambda y, a, b: a > b))
MAX = Operation(np.maximum, (lambda y, a, b: a >= b, lambda y, a, b: a < b))
WHERE = Operation(np.where, (_zero, lambda y, test, a, b: test != 0, lambda y, test, a, b: test == 0))
AND, OR = _test(np.logical_and), _test(np.logical_or)

ARITHMETIC = {
    ast.Add: ADD,
    ast.Sub: SUBTRACT,
    ast.Mult: MULTIPLY,
    ast.Div: DIVIDE,
    ast.Pow: POWER,
    ast.BitAnd: AND,
    ast.BitOr: OR,
}
COMPARISONS = {
    ast.Lt: _test(np.less),
    ast.LtE: _test(np.less_equal),
    ast.Gt: _test(np.greater),
    ast.GtE: _test(np.greater_equal),
    ast.Eq: _test(np.equal),
    ast.NotEq: _test(np.not_equal),
}

# These are also the functions of a config's formulas. No constant may have one of their names.
RESERVED = {
    "exp": EXP,
    "expm1": _of_one(np.expm1, lambda y, a: y + 1),
    "log": _of_one(np.log, lambda y, a: 1 / a),
    "ln": _of_one(np.log, lambda y, a: 1 / a),
    "log1p": _of_one(np.log1p, lambda y, a: 1 / (1 + a)),
    "log2": _of_one(np.log2, lambda y, a: 1 / (a * math.log(2))),
    "log10": _of_one(np.log10, lambda y, a: 1 / (a * math.log(10))),
    "sqrt": SQRT,
    "sin": _of_one(np.sin, lambda y, a: np.cos(a)),
    "cos": _of_one(np.cos, lambda y, a: -np.sin(a)),
    "tan": _of_one(np.tan, lambda y, a: 1 + y**2),
    "asin": _of_one(np.arcsin, lambda y, a: 1 / np.sqrt(1 - a**2)),
    "acos": _of_one(np.arccos, lambda y, a: -1 / np.sqrt(1 - a**2)),
    "atan": _of_one(np.arctan, lambda y, a: 1 / (1 + a**2)),
    "sinh": _of_one(np.sinh, lambda y, a: np.cosh(a)),
    "cosh": _of_one(np.cosh, lambda y, a: np.sinh(a)),
    "tanh": _of_one(np.tanh, lambda y, a: 1 / np.cosh(a) ** 2),
    "asinh": _of_one(np.arcsinh, lambda y, a: 1 / np.hypot(1, a)),
    "acosh": _of_one(np.arccosh, lambda y, a: 1 / np.sqrt(a**2 - 1)),
    "atanh": _of_one(np.arctanh, lambda y, a: 1 / (1 - a**2)),
    "erf": _of_one(special.erf, lambda y, a: 2 / math.sqrt(math.pi) * np.exp(-(a**2))),
    "abs": _of_one(np.abs, lambda y, a: _sign(a)),
    "sign": _of_one(_sign, _zero),
}
FUNCTIONS = {
    **RESERVED,
    **{f"arc{name}": RESERVED[f"a{name}"] for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "erfc": _of_one(special.erfc, lambda y, a: -2 / math.sqrt(math.pi) * np.exp(-(a**2))),
    "min": MIN,
    "minimum": MIN,
    "max": MAX,
    "maximum": MAX,
    "pow": POWER,
    "power": POWER,
    "where": WHERE,
}
WAVES = (RESERVED["sin"], RESERVED["cos"], RESERVED["tan"])
