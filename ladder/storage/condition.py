"""The condition that `where` puts on a table's rows. It is read as a syntax tree and never run as code."""

import ast
import itertools
import operator
import re
import sys
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ladder.dates import is_date, read_dates
from ladder.errors import LadderError
from ladder.storage.header import note_lookalikes

LONGEST = 2000  # characters
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*'|“[^”]*”)|`(?P<quoted>[^`]+)`"""
    r"|(?P<date>\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:]+)?)|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<word>[^\W\d][\w.]*)|(?P<other>[<>=!]=|\*\*|&&|\|\||\S)"
)
_KEYWORDS = ("and", "or", "not", "in")
_TRUTHS = {"true": True, "false": False}
_STORED_TRUTHS = _TRUTHS | {"1": True, "0": False, "1.0": True, "0.0": False, "yes": True, "no": False}
_SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not", "=": "==", "^": "**"}
_SPELLINGS |= {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-"}
_SYMBOLS = {*"<>+-*/%()[],", "<=", ">=", "==", "!=", "**"}
_SIGNS: dict[type, Any] = {ast.USub: operator.neg, ast.UAdd: operator.pos}
_ARITHMETIC = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_EQUALITY = {ast.Eq: np.equal, ast.NotEq: np.not_equal}
_ORDER = {ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal}
_EXAMPLE = """write comparisons, such as step > 500 and site == "north", with `backticks` around a name with spaces"""


class ConditionColumns(Protocol):
    """The columns that a condition is about. Only the rows that are `kept` must be readable."""

    def stored_numbers(self, column: str, kept: Any) -> np.ndarray: ...

    def dates(self, column: str, kept: Any) -> np.ndarray | None: ...

    def labels(self, column: str) -> np.ndarray: ...


class _NoRows:
    """A table for a trial, which finds whatever a condition may not hold before any file is read."""

    def stored_numbers(self, column: str, kept: Any) -> np.ndarray:
        return np.empty(0)

    def dates(self, column: str, kept: Any) -> np.ndarray:
        return np.empty(0, "datetime64[us]")

    def labels(self, column: str) -> np.ndarray:
        return np.empty(0, object)


class Condition:
    """Comparisons of columns with numbers, text, dates and truth values.

    >>> Condition("1 < `body mass` <= 3 and site != 'b' and done == True").names
    ['body mass', 'site', 'done']
    """

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise LadderError(f"where has {len(text):,} characters; the limit is {LONGEST:,}")
        self._columns: dict[str, str] = {}  # by the names that stand for them in the tree
        try:
            self._tree = ast.parse(" ".join(map(self._as_python, _TOKEN.finditer(text))), mode="eval").body
            self.holds(_NoRows())
        except (SyntaxError, RecursionError, MemoryError):
            raise LadderError(f"where cannot be read from {text[:200]!r}: {_EXAMPLE}") from None

    @property
    def names(self) -> list[str]:
        """The columns that it uses."""
        return list(dict.fromkeys(self._columns.values()))

    def _as_python(self, token: re.Match[str]) -> str:
        word = token[0]
        if token["text"]:
            return repr(word[1:-1].strip())
        if token["date"]:
            return repr(word)
        if word.lower() in _TRUTHS:
            return str(_TRUTHS[word.lower()])
        if token["number"]:
            return word.lstrip("0").rjust(1, "0") if word.isdigit() else word
        if word.lower() in _KEYWORDS:
            return word.lower()
        if token["other"]:
            if word not in _SYMBOLS and word not in _SPELLINGS:
                raise SyntaxError
            return _SPELLINGS.get(word, word)
        name = f"column{len(self._columns)}"
        self._columns[name] = token["quoted"] or word
        return name

    def holds(self, table: ConditionColumns, kept: Any = True) -> Any:
        """For each row. Those that are not `kept` may hold text where a number belongs."""

        def truth(node: ast.expr) -> Any:
            match node:
                case ast.BoolOp(joint, parts):
                    join = np.logical_and if isinstance(joint, ast.And) else np.logical_or
                    return join.reduce(np.broadcast_arrays(*map(truth, parts)))
                case ast.UnaryOp(ast.Not(), part):
                    return ~truth(part)
                case ast.Compare(item, [ast.In() | ast.NotIn() as kind], [ast.List(choices) | ast.Tuple(choices)]):
                    if not choices:
                        raise SyntaxError
                    found = np.any([compared(item, ast.Eq(), choice) for choice in choices], axis=0)
                    return found if isinstance(kind, ast.In) else ~found
                case ast.Compare(first, kinds, rest):
                    links = zip(itertools.pairwise([first, *rest]), kinds, strict=True)
                    held = [compared(left, kind, right) for (left, right), kind in links]
                    return np.all(np.broadcast_arrays(*held), axis=0)
            raise SyntaxError

        def compared(left: ast.expr, kind: ast.cmpop, right: ast.expr) -> Any:
            relation = (_EQUALITY | _ORDER).get(type(kind))
            if relation is None:
                raise SyntaxError
            match left, right:
                case ast.Name(name), ast.Constant(str() | bool() as constant):
                    return relation(*_with_constant(table, self._columns[name], constant, kind, kept))
                case ast.Constant(str() | bool() as constant), ast.Name(name):
                    return relation(*_with_constant(table, self._columns[name], constant, kind, kept)[::-1])
            types: list[np.dtype] = []
            sides = value(left, types), value(right, types)
            if np.float32 in types:
                return relation(*map(_in_single_precision, sides))
            if any(isinstance(side, float) for side in sides):
                return relation(*map(_floats, sides))
            return relation(*sides)

        def value(node: ast.expr, types: list[np.dtype]) -> Any:
            """Whole numbers stay exact, and so do their remainders. `types` gets those of the columns used."""
            match node:
                case ast.Name(name):
                    column = table.stored_numbers(self._columns[name], kept)
                    types.append(column.dtype)
                    return column
                case ast.Constant(int(constant) | float(constant)) if not isinstance(constant, bool):
                    return constant if abs(constant) <= sys.float_info.max else np.inf
                case ast.UnaryOp(sign, part) if type(sign) in _SIGNS:
                    return _SIGNS[type(sign)](value(part, types))
                case ast.BinOp(left, ast.Mod(), ast.Constant(int(divisor))) if 0 < divisor <= sys.maxsize:
                    return value(left, types) % divisor
                case ast.BinOp(left, operation, right) if type(operation) in _ARITHMETIC:
                    return _ARITHMETIC[type(operation)](_floats(value(left, types)), _floats(value(right, types)))
            raise SyntaxError

        with np.errstate(all="ignore"):
            return truth(self._tree)


def _floats(values: Any) -> np.ndarray:
    return np.asarray(values, float)


def _in_single_precision(values: Any) -> np.ndarray:
    """A file's float32 for 0.1 is not the double 0.1, but both round to one. What float32 cannot hold stays."""
    values = _floats(values)
    rounded = values.astype(np.float32)
    return np.where(np.isfinite(rounded) & (rounded != 0), rounded, values)


def _with_constant(
    table: ConditionColumns, name: str, constant: str | bool, kind: ast.cmpop, kept: Any
) -> tuple[Any, Any]:
    """A column and the text or truth value that it is compared with, in the form in which they compare."""
    dates = table.dates(name, kept) if isinstance(constant, str) and is_date(constant) else None
    if dates is not None:
        return dates, read_dates(pd.Series([constant], ["where"]))[0]
    if type(kind) not in _EQUALITY:
        unless = f", as {name!r} holds no dates" if is_date(str(constant)) else ""
        raise LadderError(f"where can compare {constant!r} only by ==, != or in […]{unless}")
    labels = table.labels(name)
    if isinstance(constant, str) and constant.lower() not in _TRUTHS:
        note_lookalikes(name, [constant, *dict.fromkeys(labels)])
        return labels, constant
    # Programs spell truth values in their own ways: JSON has true, pandas True, a spreadsheet TRUE and netCDF 1.
    truths = np.array([_STORED_TRUTHS.get(label.lower()) for label in labels], object)
    if isinstance(constant, bool) and len(labels) and all(truth is None for truth in truths):
        raise LadderError(f"where compares {name!r} with {constant}, but it holds such values as {labels[0]!r}")
    return truths, _TRUTHS[str(constant).lower()]
