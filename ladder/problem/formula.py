"""Formulas from the config: arithmetic and a list of named functions, and so never code.

The text is parsed, not evaluated; only the nodes named here become SymPy expressions.
"""

import ast
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError, suggestion
from ladder.problem.formula_text import MAX_LENGTH, SYMPY_FUNCTIONS, canonical, tree

__all__ = ["MAX_LENGTH", "X", "canonical", "evaluate", "expression", "vectorise"]

X = sympy.Symbol("x", real=True)


# SymPy differentiates abs and sign as complex functions unless it can prove their argument real. Ours always is.
class RealSign(sympy.Function):
    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.S.Zero


class RealAbs(sympy.Function):
    def fdiff(self, argindex: int = 1) -> Any:
        return RealSign(self.args[0])


FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(sympy, name) for name in SYMPY_FUNCTIONS.split()},
    "abs": lambda value: sympy.Abs(value) if value.is_real or value.is_number else RealAbs(value),
    "sign": lambda value: sympy.sign(value) if value.is_real or value.is_number else RealSign(value),
    "expm1": lambda value: sympy.exp(value) - 1,
    "log1p": lambda value: sympy.log(1 + value),
    "log2": lambda value: sympy.log(value) / math.log(2),
    "log10": lambda value: sympy.log(value) / math.log(10),
    "ln": sympy.log,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_BINARY = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def _symbolic(value: Any) -> Any:
    # Floats, as exact integers would let a tower of powers run for ever; 17 digits survive printing.
    return sympy.Float(value, 17) if isinstance(value, float) else value


def _real(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise OverflowError
    return number


def _build(node: ast.expr, names: Mapping[str, Any]) -> Any:
    """A float where the subtree is constant, and a SymPy expression where it is not."""
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            return _real(value)
        case ast.Name(id=name):
            if name not in names:
                raise LadderError(f"{name!r} is not a known name. {suggestion(name, names)}")
            return names[name]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -_build(operand, names) if isinstance(sign, ast.USub) else _build(operand, names)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _BINARY:
            combine, a, b = _BINARY[type(op)], _build(left, names), _build(right, names)
            if isinstance(a, float) and isinstance(b, float):
                return _real(combine(a, b))
            whole_power = isinstance(op, ast.Pow) and isinstance(b, float) and b.is_integer() and abs(b) < 100
            if isinstance(op, ast.Div) and b == 0.0:
                raise ZeroDivisionError
            result = combine(_symbolic(a), int(b) if whole_power else _symbolic(b))
            return _real(result) if result.is_number else result
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
            if name not in FUNCTIONS:
                raise LadderError(f"{name!r} is not a known function. {suggestion(name, FUNCTIONS)}")
            result = FUNCTIONS[name](_symbolic(_build(argument, names)))
            return _real(result) if result.is_number else result
    raise LadderError(f"{ast.unparse(node)!r} is not arithmetic or a named function of one argument")


def _parse(text: str, names: Mapping[str, Any]) -> Any:
    root = tree(text)
    try:
        return _build(root, {**_CONSTANTS, **names})
    except LadderError as error:
        raise LadderError(f"in the formula {text!r}, {error}") from None
    except (ArithmeticError, TypeError):
        raise LadderError(f"part of the formula {text!r} is not a finite real number") from None


def expression_in(text: str, names: Mapping[str, sympy.Symbol]) -> sympy.Expr:
    return _symbolic(_parse(text, names))


def expression(text: str) -> sympy.Expr:
    """A formula in x."""
    return expression_in(text, {"x": X})


def evaluate(text: str, **values: float) -> float:
    """The value of a formula in the given names."""
    return float(_parse(text, {name: float(value) for name, value in values.items()}))


def compiled(arguments: Sequence[sympy.Symbol], formulas: Sequence[sympy.Expr]) -> Callable[..., list[Any]]:
    """A function of arrays that gives the value of each formula."""
    smooth = [formula.replace(sympy.DiracDelta, lambda *_: sympy.S.Zero) for formula in formulas]
    modules = ["scipy", "numpy"] if any(formula.has(sympy.erf) for formula in smooth) else ["numpy"]
    # With sign(0) = 0, sign(x)*log1p(abs(x)) would have no slope at 0.
    own = dict.fromkeys(("sign", "RealSign"), lambda value: np.copysign(1.0, value)) | {"RealAbs": np.abs}
    return sympy.lambdify(arguments, smooth, [own, *modules], cse=True)


def _real_part(values: np.ndarray) -> Floats:
    return np.where(values.imag == 0, values.real, np.nan) if np.iscomplexobj(values) else values


def vectorise(formula: sympy.Expr) -> Callable[[ArrayLike], Floats]:
    """The expression as a function of arrays, NaN where it is undefined."""
    function = compiled([X], [formula])

    def apply(x: ArrayLike) -> Floats:
        points = np.asarray(x, float)
        with np.errstate(all="ignore"):
            values = _real_part(np.asarray(function(points)[0]))
        return values if values.shape == points.shape else np.full(points.shape, values, float)

    return apply


def map_and_jacobian(texts: Sequence[str]) -> tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]:
    """From p formulas in x1 … xp, two functions of rows of points. The second gives each Jacobian, row after row."""
    variables = {f"x{i}": sympy.Symbol(f"x{i}", real=True) for i in range(1, len(texts) + 1)}
    parts = [expression_in(text, variables) for text in texts]

    def of_rows(formulas: list[sympy.Expr]) -> Callable[[Floats], Floats]:
        function = compiled(list(variables.values()), formulas)

        def apply(x: Floats) -> Floats:
            with np.errstate(all="ignore"):
                return _real_part(np.column_stack([np.broadcast_to(each, len(x)) for each in function(*x.T)]))

        return apply

    return of_rows(parts), of_rows([part.diff(variable) for part in parts for variable in variables.values()])
