"""The settings that hold formulas, with the named parameters and n filled in."""

import ast
from typing import Any

from ladder.errors import MAX_WIDTH, LadderError
from ladder.experiment.config.settings import Settings
from ladder.experiment.config.values import within
from ladder.learning.recipe import SCHEDULES
from ladder.problem.formula_text import tree

FORMULA_KEYS = ("target", "distribution", "noise_sd", "test_distribution", "width", *SCHEDULES)


def _formulas(settings: Settings) -> dict[str, str]:
    return {key: value for key in FORMULA_KEYS if isinstance(value := getattr(settings, key), str)}


def names_in(settings: Settings) -> set[str]:
    nodes = (node for text in _formulas(settings).values() for node in ast.walk(tree(text)))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


class _Substitution(ast.NodeTransformer):
    """As a person would type the value, so that `tanh(a*x)` with a = 2 is the same run as `tanh(2*x)`."""

    def __init__(self, parameters: dict[str, float]) -> None:
        self.parameters = parameters

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.parameters:
            return node
        return tree(repr(self.parameters[node.id]).removesuffix(".0"))


def _number_or_text(key: str, text: str) -> Any:
    try:
        return text if key in ("target", "distribution", "test_distribution", "width") else float(text)
    except ValueError:
        return text


def with_parameters(settings: Settings) -> Settings:
    if not settings.parameters:
        return settings
    filled = {}
    for key, text in _formulas(settings).items():
        filled[key] = _number_or_text(key, ast.unparse(_Substitution(settings.parameters).visit(tree(text))))
    return settings.model_copy(update=filled)


def width_at(text: str, samples: int) -> int:
    from ladder.problem import formula  # SymPy is slow to load

    with within("width"):
        width = round(formula.evaluate(text, n=samples, samples=samples))
    if not 1 <= width <= MAX_WIDTH:
        raise LadderError(f"width must be from 1 to {MAX_WIDTH}, but {text} is {width:g} at n = {samples:,}")
    return width
