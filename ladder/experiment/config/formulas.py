"""The settings that hold formulas, with the named parameters and n filled in."""

import ast
import re
from collections.abc import Callable
from typing import Any

from ladder.errors import MAX_WIDTH, LadderError
from ladder.experiment.config.settings import Settings
from ladder.experiment.config.values import within
from ladder.fitting import spelling
from ladder.learning.recipe import SCHEDULES
from ladder.problem.formula_text import canonical_target, tree
from ladder.problem.maps import BEND, RANDOM, Random

FORMULA_KEYS = ("target", "distribution", "noise_sd", "test_distribution", "width", "size", *SCHEDULES)


def _formulas(settings: Settings) -> dict[str, str]:
    """Those that were given. A default that was filled in would count as given, as a target beside a file does."""
    given = (key for key in FORMULA_KEYS if key in settings.model_fields_set)
    return {key: getattr(settings, key) for key in given if isinstance(getattr(settings, key), str)}


def is_random(settings: Settings) -> bool:
    return isinstance(settings.target, str) and settings.target.strip() == RANDOM


def names_in(settings: Settings) -> set[str]:
    texts = (*_formulas(settings).values(), *(settings.target if isinstance(settings.target, tuple) else ()))
    roots = (*map(tree, texts), *map(spelling.tree, settings.law or ()))
    nodes = (node for root in roots for node in ast.walk(root))
    return {node.id for node in nodes if isinstance(node, ast.Name)} | ({BEND} if is_random(settings) else set())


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
        return text if key in ("target", "distribution", "test_distribution", "width", "size") else float(text)
    except ValueError:
        return text


def _filled(text: str, parameters: dict[str, float], parse: Callable[[str], ast.expr] = tree) -> str:
    return ast.unparse(_Substitution(parameters).visit(parse(text)))


def with_parameters(settings: Settings) -> Settings:
    """A list of one formula becomes that formula, in x."""
    parameters, filled = settings.parameters or {}, dict[str, Any]()
    if parameters:
        for key, text in _formulas(settings).items():
            filled[key] = _number_or_text(key, _filled(text, parameters))
    if isinstance(settings.target, tuple):
        texts = tuple(_filled(text, parameters) for text in settings.target)
        filled["target"] = texts if len(texts) > 1 else re.sub(r"\bx1\b", "x", texts[0])
    if settings.law and parameters:
        filled["law"] = tuple(_filled(text, parameters, spelling.tree) for text in settings.law)
    return settings.model_copy(update=filled) if filled else settings


def dimension_of(settings: Settings) -> int:
    """p, for generated samples."""
    if is_random(settings):
        return settings.dimension or 1
    count = len(settings.target) if isinstance(settings.target, tuple) else 1
    if settings.dimension not in (None, count):
        raise LadderError(
            f"dimension is {settings.dimension}, but the target has {count} formula{'s' * (count > 1)}: "
            f"give one for each dimension, in x1 … x{settings.dimension}, or target: {RANDOM}"
        )
    return count


def target_of(filled: Settings, seed: int) -> str | tuple[str, ...] | Random:
    """As a `Truth` takes it. `seed` is that of the data."""
    if not is_random(filled):
        return canonical_target(filled.target)
    bend = (filled.parameters or {}).get(BEND, 1.0)
    if not bend > 0:
        raise LadderError(f"the parameter {BEND} of the target {RANDOM} must be above 0, not {bend:g}")
    member = Random(dimension_of(filled), bend, seed)
    return member if member.dimension > 1 else canonical_target(member.formula())


def width_at(text: str, samples: int) -> int:
    from ladder.problem import formula  # SymPy is slow to load

    with within("width"):
        width = round(formula.evaluate(text, n=samples, samples=samples))
    if not 1 <= width <= MAX_WIDTH:
        raise LadderError(f"width must be from 1 to {MAX_WIDTH}, but {text} is {width:g} at n = {samples:,}")
    return width
