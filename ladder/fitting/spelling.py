"""A law's text as a syntax tree, whichever of the usual ways it was typed in. The text is parsed, and never run."""

import ast
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ladder.errors import LadderError
from ladder.fitting.names import numbered
from ladder.problem import formula_text

_SIGNS = str.maketrans({"·": "*", "⋅": "*", "×": "*", "÷": "/", "−": "-", "–": "-", "≤": "<=", "≥": ">="})
_RAISED = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = str.maketrans(_RAISED, "-0123456789")
_MODULES = ("np", "numpy", "math")
_TRANSFORMS = {*formula_text.SYMPY_FUNCTIONS.split(), "ln", "log2", "log10", "log1p", "abs"}
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')|`([^`]+)`""")  # a label, or a column's name
_LEFT_SIDE = re.compile(r"([^=~<>!\"']+)[=~](?!=)")


def column_name(name: str) -> str:
    """A name of the tree without its backticks."""
    return name.strip("`")


class _Names(ast.NodeTransformer):
    """Drops `np.`, and puts the quoted text back. A name keeps its backticks, so that the tree can be written out."""

    def __init__(self, quoted: dict[str, ast.expr]) -> None:
        self.quoted = quoted

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.quoted.get(node.id, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        dotted = ast.unparse(node)
        if not all(part.isidentifier() for part in dotted.split(".")):
            return node
        if ast.unparse(node.value) not in _MODULES:
            return ast.Name(f"`{dotted}`")  # as R names its columns
        return formula_text.tree("exp(1)") if node.attr == "e" else ast.Name(node.attr)


def _sides(text: str) -> tuple[ast.expr | None, ast.expr]:
    """What stands before = or ~, if anything does, and what follows."""
    if len(text) > formula_text.MAX_LENGTH:
        raise LadderError(f"a formula may have at most {formula_text.MAX_LENGTH} characters, and this has {len(text)}")
    quoted: dict[str, ast.expr] = {}

    def stand_in(match: re.Match[str]) -> str:
        name = f"ǂ{len(quoted)}"  # a letter that Python accepts and nobody types
        quoted[name] = ast.Constant(match[1][1:-1]) if match[1] else ast.Name(match[0])
        return name

    def parsed(part: str) -> ast.expr:
        try:
            return _Names(quoted).visit(ast.parse(part.strip(), mode="eval").body)
        except (SyntaxError, ValueError, MemoryError):
            advice = "write it as in 2*x + sin(x)**2, with backticks round a column's name that is not one word"
            if re.search(r"\blambda\b", part):
                advice = "the name lambda is reserved, so write lam or λ"
            raise LadderError(f"{text!r} is not a formula; {advice}") from None

    plain = _QUOTED.sub(stand_in, text).translate(_SIGNS).replace("^", "**")
    plain = re.sub(f"[{_RAISED}]+", lambda match: f"**({match[0].translate(_LOWERED)})", plain)
    left = _LEFT_SIDE.match(plain)
    if left is None or left[1].count("(") != left[1].count(")"):
        return None, parsed(plain)
    return parsed(left[1]), parsed(plain[left.end() :])


def response(text: str) -> str | None:
    """The name before = or ~, if there is one."""
    left = _sides(text)[0]
    return column_name(left.id) if isinstance(left, ast.Name) else None


def right_side(text: str) -> str:
    """The text as it was typed, without a leading `y =`."""
    return text if _sides(text)[0] is None else re.sub(r"^(`[^`]*`|[^=~])*[=~]\s*", "", text)


def tree(text: str) -> ast.expr:
    """The formula without a leading `y =`, `y ~` or `f(x) =`."""
    left, right = _sides(text)
    match left:
        case None | ast.Name():
            return right
        case ast.Call(func=ast.Name(id=name)) if name not in _TRANSFORMS:
            return right
    raise LadderError(f"a law gives y itself, so solve {text!r} for y. For a fit to log y, give errors relative")


@lru_cache(maxsize=4096)
def canonical(text: str) -> str:
    """The law with standard spelling, spacing and brackets, so that retyping it changes no run's id."""
    return ast.unparse(tree(text))


def normal_name(name: str) -> str:
    """Python reads the names in a formula in this form, in which the micro sign is a Greek letter."""
    return unicodedata.normalize("NFKC", column_name(name))


def columns_by_name(inputs: Sequence[str]) -> dict[str, int]:
    """The column that each name stands for. A column's own name wins over x or x1 … xp."""
    return {normal_name(name): index for names in (numbered(len(inputs)), inputs) for index, name in enumerate(names)}


def label_columns(laws: str | Sequence[str] | None, inputs: Sequence[str]) -> list[int]:
    """The places of the inputs that stand in square brackets in some law, as drug does in ec[drug]."""
    texts = [laws] if isinstance(laws, str) else laws if isinstance(laws, list | tuple) else ()
    roots = (tree(text) for text in texts if isinstance(text, str) and "[" in text)
    subscripts = (node.slice for root in roots for node in ast.walk(root) if isinstance(node, ast.Subscript))
    names, columns = (
        {normal_name(node.id) for node in subscripts if isinstance(node, ast.Name)},
        columns_by_name(inputs),
    )
    return sorted({columns[name] for name in names & columns.keys()})
