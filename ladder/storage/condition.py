"""The condition that `where` puts on a table's rows. It is read as a syntax tree and never run as code."""

import ast
import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ladder.errors import LadderError

LONGEST = 2000  # characters
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*'|“[^”]*”)|`(?P<quoted>[^`]+)`|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"""
    r"|(?P<word>[^\W\d][\w.]*)|(?P<other>[<>=!]=|\*\*|&&|\|\||\S)"
)
_KEYWORDS = ("and", "or", "not", "in")
_SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not", "=": "==", "^": "**"}
_SPELLINGS |= {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-"}
_SYMBOLS = {*"<>+-*/%()[],", "<=", ">=", "==", "!=", "**"}
_SIGNS = {ast.USub: np.negative, ast.UAdd: np.positive}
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

Column = Callable[[str], np.ndarray]


class Condition:
    """A column that is compared with quoted text is in `labels`, and any other in `numbers`.

    >>> condition = Condition("1 < `body mass` <= 3 and site != 'b'")
    >>> condition.numbers, condition.labels
    (['body mass'], ['site'])
    >>> condition.holds(lambda name: np.array([1, 2, 3]), lambda name: np.array(["a", "a", "b"])).tolist()
    [False, True, False]
    """

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise LadderError(f"where has {len(text):,} characters; the limit is {LONGEST:,}")
        self._columns: dict[str, str] = {}  # by the names that stand for them in the tree
        self.numbers: list[str] = []
        self.labels: list[str] = []
        try:
            self._tree = ast.parse(" ".join(map(self._as_python, _TOKEN.finditer(text))), mode="eval").body
            # A trial on no rows finds whatever is not allowed, and how each column is used.
            self.holds(_noting(self.numbers, float), _noting(self.labels, object))
        except (SyntaxError, RecursionError, MemoryError):
            raise LadderError(f"where cannot be read from {text[:200]!r}: {_EXAMPLE}") from None

    def _as_python(self, token: re.Match[str]) -> str:
        word = token[0]
        if token["text"]:
            return repr(word[1:-1].strip())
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

    def holds(self, number: Column, label: Column) -> Any:
        """For each row. The two functions give a column by its name, as numbers and as text."""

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
            for one, other in ((left, right), (right, left)):
                match one, other:
                    case ast.Name(name), ast.Constant(str(text)):
                        if type(kind) not in _EQUALITY:
                            raise LadderError(f"where can compare the text {text!r} only by ==, != or in […]")
                        return _EQUALITY[type(kind)](label(self._columns[name]), text)
            if (relation := (_EQUALITY | _ORDER).get(type(kind))) is None:
                raise SyntaxError
            return relation(value(left), value(right))

        def value(node: ast.expr) -> Any:
            match node:
                case ast.Name(name):
                    return number(self._columns[name])
                case ast.Constant(int(constant) | float(constant)):
                    return float(str(constant))
                case ast.UnaryOp(sign, part) if type(sign) in _SIGNS:
                    return _SIGNS[type(sign)](value(part))
                case ast.BinOp(left, operation, right) if type(operation) in _ARITHMETIC:
                    return _ARITHMETIC[type(operation)](value(left), value(right))
            raise SyntaxError

        with np.errstate(all="ignore"):
            return truth(self._tree)


def _noting(names: list[str], kind: type) -> Column:
    def empty_column(name: str) -> np.ndarray:
        if name not in names:
            names.append(name)
        return np.empty(0, kind)

    return empty_column
