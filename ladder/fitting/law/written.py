"""The user's own formulas: which names are inputs and which are constants, and the derivatives by the constants."""

import ast
import difflib
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from ladder.arrays import Floats
from ladder.errors import LadderError, suggestion
from ladder.fitting.law.formulas import Formula
from ladder.fitting.names import numbered, symbols_of
from ladder.problem.formula import FUNCTIONS, compiled, expression_in
from ladder.problem.formula_text import tree

MOST_CONSTANTS = 20
_NUMBERS = ("pi", "e")


def _columns(inputs: Sequence[str]) -> dict[str, int]:
    """The column that each name stands for. A column's own name wins over x or x1 … xp."""
    # Python reads the names in a formula in this normal form, in which the micro sign is a Greek letter.
    own = [unicodedata.normalize("NFKC", name) for name in inputs]
    return {name: index for names in (numbered(len(inputs)), own) for index, name in enumerate(names)}


def _names(text: str) -> list[str]:
    """Those that are not called, in the order in which they are written."""
    nodes = list(ast.walk(tree(text)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    named = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
    return list(dict.fromkeys(node.id for node in sorted(named, key=lambda node: (node.lineno, node.col_offset))))


@dataclass(frozen=True)
class Written:
    """A formula in the columns `inputs`. It is compiled when first called, so that it pickles as text."""

    text: str
    inputs: tuple[str, ...]

    @property
    def used(self) -> list[int]:
        """The columns that it names."""
        columns = _columns(self.inputs)
        return sorted({columns[name] for name in _names(self.text) if name in columns})

    @property
    def constants(self) -> tuple[str, ...]:
        known = {*_columns(self.inputs), *_NUMBERS}
        return tuple(name for name in _names(self.text) if name not in known)

    def __call__(self, *inputs_and_constants: Floats) -> Sequence[Floats | float]:
        return _analysis(self).function(*inputs_and_constants)

    def formula(self) -> Formula:
        found = _analysis(self)
        return Formula(self.text, self.constants, self, found.linear, found.magnitudes, found.powers)


@dataclass(frozen=True)
class _Analysis:
    function: Callable[..., list[Any]]
    linear: tuple[bool, ...]
    magnitudes: tuple[bool, ...]
    powers: tuple[bool, ...]


@lru_cache(maxsize=256)
def _analysis(written: Written) -> _Analysis:
    names = written.constants
    if len(names) > MOST_CONSTANTS:
        raise LadderError(f"a law may have at most {MOST_CONSTANTS} constants, and {written.text!r} has {len(names)}")
    if misused := [name for name in names if name in FUNCTIONS]:
        raise LadderError(f"in the formula {written.text!r}, {misused[0]} is a function: write {misused[0]}(...)")
    # The user's names never reach the generated code.
    inputs = sympy.symbols(f"input:{len(written.inputs)}", real=True)
    constants = sympy.symbols(f"constant:{len(names)}", real=True)
    symbols = {name: inputs[index] for name, index in _columns(written.inputs).items()}
    value = expression_in(written.text, symbols | dict(zip(names, constants, strict=True)))
    slopes = {constant: value.diff(constant) for constant in constants}
    linear: list[sympy.Symbol] = []
    for constant, slope in slopes.items():
        if not slope.has(constant, *linear):
            linear.append(constant)
    exponents = [each.exp for each in value.atoms(sympy.Pow, sympy.exp)]

    def is_magnitude(constant: sympy.Symbol) -> bool:
        if constant in linear:  # an amplitude, such as A in A/N**alpha
            return not slopes[constant].is_Add and slopes[constant].has(*constants)
        return not any(each.has(constant) for each in exponents)

    powers = [any(each.has(constant) and not each.has(*inputs) for each in exponents) for constant in constants]
    return _Analysis(
        compiled([*inputs, *constants], [value, *slopes.values()]),
        tuple(constant in linear for constant in constants),
        tuple(map(is_magnitude, constants)),
        tuple(powers),
    )


def checked_laws(texts: Sequence[str], inputs: Sequence[str]) -> list[Formula]:
    """A misspelt input would become a constant in silence, so every input must be named by one law at least."""
    laws = [Written(text, tuple(inputs)) for text in texts]
    formulas = [law.formula() for law in laws]
    for index, (name, alias) in enumerate(zip(inputs, symbols_of(inputs), strict=True)):
        for law in (law for law in laws if index not in law.used):
            near = difflib.get_close_matches(alias.lower(), [each.lower() for each in law.constants], 1, 0.8)
            if near or not any(index in other.used for other in laws):
                taken = f", and takes {', '.join(law.constants)} for constants" if law.constants else ""
                raise LadderError(f"the law {law.text!r} does not use the input {name!r}{taken}: write it as {alias}")
    return formulas


@dataclass(frozen=True)
class Quantity:
    """A formula in the inputs alone, such as a size or a budget."""

    written: Written

    @classmethod
    def of(cls, text: str, inputs: Sequence[str]) -> "Quantity":
        written = Written(text, tuple(inputs))
        if written.constants:
            unknown = written.constants[0]
            raise LadderError(
                f"in the formula {text!r}, {unknown!r} is not an input. {suggestion(unknown, symbols_of(inputs))}"
            )
        if not written.used:
            raise LadderError(f"the formula {text!r} uses no input. Choose from: {', '.join(symbols_of(inputs))}.")
        written.formula()
        return cls(written)

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self.written(*x.T)[0], len(x))
