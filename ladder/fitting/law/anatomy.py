"""What the shape of a formula says of its constants: which are linear, and what each is measured against."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.fitting.law.expression import FormulaNode
from ladder.fitting.law.operations import (
    ADD,
    COMPARISONS,
    DIVIDE,
    EXP,
    MAX,
    MIN,
    MULTIPLY,
    NEGATE,
    POWER,
    SQRT,
    SUBTRACT,
    WAVES,
    WHERE,
)

_SUMS = (ADD, SUBTRACT, NEGATE)
_CONTESTS = (MIN, MAX, *COMPARISONS.values())  # their two arguments have one unit, as a difference's do


def _is_linear(node: FormulaNode, slots: set[int]) -> bool:
    """Whether the node is linear in these constants together."""
    holding = [argument for argument in node.arguments if argument.constants & slots]
    if not holding:
        return True
    allowed = (
        node.operation in _SUMS
        or (node.operation is MULTIPLY and len(holding) == 1)
        or (node.operation is DIVIDE and node.arguments[1] not in holding)
        or (node.operation is WHERE and node.arguments[0] not in holding)
    )
    return allowed and all(_is_linear(argument, slots) for argument in holding)


def _summands(node: FormulaNode, sign: int = 1) -> Iterator[tuple[int, FormulaNode]]:
    """The terms of a sum, or of a comparison taken as a difference, each after its sign."""
    if node.operation not in (*_SUMS, *_CONTESTS):
        yield sign, node
        return
    *firsts, last = node.arguments
    for argument, way in [*((first, 1) for first in firsts), (last, 1 if node.operation is ADD else -1)]:
        if argument.operation in _SUMS:
            yield from _summands(argument, sign * way)
        else:
            yield sign * way, argument


def _fixed_number(node: FormulaNode) -> float | None:
    return None if node.constants or node.varies else float(node.value((), ()))


def _power_through(parent: FormulaNode, child: FormulaNode) -> float | None:
    """The power of `child` to which `parent` is in proportion, if there is one."""
    if parent.operation in (MULTIPLY, NEGATE):
        return 1.0
    if parent.operation is DIVIDE:
        return 1.0 if child is parent.arguments[0] else -1.0
    if parent.operation is POWER and child is parent.arguments[0]:
        return _fixed_number(parent.arguments[1]) or None
    return 0.5 if parent.operation is SQRT else None


def _factors(node: FormulaNode, power: float = 1.0) -> Iterator[tuple[FormulaNode, float]]:
    """The factors of a product, each with its power."""
    powers = [(argument, _power_through(node, argument)) for argument in node.arguments]
    if not any(inner for _, inner in powers):
        yield node, power
    for argument, inner in powers:
        if inner:
            yield from _factors(argument, power * inner)


def _exponents(node: FormulaNode) -> list[FormulaNode]:
    return [inner.arguments[-1] for inner in node.walk() if inner.operation in (POWER, EXP)]


def _shape(node: FormulaNode) -> tuple:
    """What is the same for two terms that differ only in the names of their constants."""
    return node.operation, node.number, node.column, bool(node.slots), *map(_shape, node.arguments)


@dataclass(frozen=True)
class Term:
    """A product in which a constant is a factor, to some `power`.

    The term is added to, or compared with, its `rivals`; each has the sign with which it would cancel the term.
    """

    slots: tuple[int, ...]
    node: FormulaNode
    power: float
    rivals: tuple[tuple[int, FormulaNode], ...]
    in_wave: bool  # whether it is part of an angle
    is_base: bool  # of a power whose exponent is fitted
    is_outermost: bool  # so that it has y's unit


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Of a formula with `count` constants. A mask has an entry for each."""

    root: FormulaNode
    count: int

    def _mask(self, slots: set[int] | frozenset[int]) -> np.ndarray:
        return np.array([slot in slots for slot in range(self.count)], bool)

    @cached_property
    def _parents(self) -> dict[FormulaNode, FormulaNode]:
        return {argument: node for node in self.root.walk() for argument in node.arguments}

    def _ancestors(self, node: FormulaNode) -> Iterator[FormulaNode]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    @cached_property
    def linear(self) -> np.ndarray:
        """The most constants in which the formula is linear together."""
        constants = sorted({node.slots for node in self.root.walk() if node.slots})
        choices: list[set[int]] = [set()]
        for first in range(len(constants)):
            chosen: set[int] = set()
            for slots in constants[first:] + constants[:first]:
                if _is_linear(self.root, chosen | set(slots)):
                    chosen |= set(slots)
            choices.append(chosen)
        return self._mask(max(choices, key=len))

    def _term(self, constant: FormulaNode) -> Term:
        node, power = constant, 1.0
        for parent in self._ancestors(constant):
            through = _power_through(parent, node)
            if through is None:
                break
            node, power = parent, power * through
        whole = node
        for parent in self._ancestors(node):
            if parent.operation in (*_SUMS, *_CONTESTS):
                whole = parent
            if parent.operation not in _SUMS:
                break
        summands = list(_summands(whole))
        inside = set(node.walk())
        own_sign = next(sign for sign, summand in summands if summand in inside)
        own_sign *= -1 if node.operation is NEGATE else 1
        rivals = tuple((-sign * own_sign, summand) for sign, summand in summands if summand not in inside)
        in_wave = any(ancestor.operation in WAVES for ancestor in self._ancestors(node))
        parent = self._parents.get(node, node)
        is_base = parent.operation is POWER and parent.arguments[0] is node
        return Term(constant.slots, node, power, rivals, in_wave, is_base, whole is self.root)

    @cached_property
    def terms(self) -> list[Term]:
        """One for each time that a constant is written. A term comes after those that it needs to be given a size."""
        terms = [self._term(node) for node in self.root.walk() if node.slots]
        return sorted(terms, key=lambda term: (-len(list(self._ancestors(term.node))), not term.node.varies))

    @cached_property
    def columns(self) -> list[int]:
        """The inputs that enter as numbers."""
        return sorted({node.column for node in self.root.walk() if node.column is not None and not node.slots})

    @cached_property
    def parts(self) -> np.ndarray:
        """A mask for each constant, and for the constants of each function or power, such as those of one peak."""
        inner = (node for node in self.root.walk() if node.operation not in (None, *_SUMS, MULTIPLY, DIVIDE))
        masks = [self._mask(node.constants) for node in inner]
        return np.unique(np.vstack([np.eye(self.count, dtype=bool), *masks]), axis=0)

    @cached_property
    def amplitudes(self) -> np.ndarray:
        """Those that must move by decades as an exponent changes, such as A in A/N**alpha."""
        slots: set[int] = set()
        for term in self.terms:
            if term.is_base or any(exponent.constants - set(term.slots) for exponent in _exponents(term.node)):
                slots |= set(term.slots)
        return self._mask(slots)

    @cached_property
    def magnitudes(self) -> np.ndarray:
        """The amplitudes, and the other constants that are neither linear nor in an exponent."""
        in_exponent = self._mask(frozenset().union(*(exponent.constants for exponent in _exponents(self.root))))
        return self.amplitudes | ~(self.linear | in_exponent)

    @cached_property
    def powers(self) -> np.ndarray:
        """The exponents, which are near 1 in any units."""
        pure = [exponent.constants for exponent in _exponents(self.root) if not exponent.varies]
        return self._mask(frozenset().union(*pure))

    @cached_property
    def angles(self) -> list[FormulaNode]:
        """The arguments of the waves whose speed or phase is fitted."""
        arguments = [node.arguments[0] for node in self.root.walk() if node.operation in WAVES]
        return [angle for angle in arguments if angle.constants and angle.varies]

    @cached_property
    def divisors(self) -> list[FormulaNode]:
        """The sums by which the formula divides, and whose zeros, its poles, depend on the constants."""
        products = [node for node in self.root.walk() if node.operation in (DIVIDE, POWER)]
        below = (factor for node in products for factor, power in _factors(node) if power < 0)
        return [factor for factor in dict.fromkeys(below) if factor.constants and factor.varies]

    @cached_property
    def twins(self) -> list[np.ndarray]:
        """Sets of terms that could change places, such as two peaks. Each has a row of constants for each term."""
        by_shape: dict[tuple, list[list[int]]] = {}
        summands = list(_summands(self.root))
        for sign, summand in summands:
            shared = frozenset().union(*(other.constants for _, other in summands if other is not summand))
            slots = dict.fromkeys(slot for node in summand.walk() for slot in node.slots if slot not in shared)
            if not self.linear[list(slots)].all():
                by_shape.setdefault((sign, len(slots), _shape(summand)), []).append(list(slots))
        return [np.array(terms) for terms in by_shape.values() if len(terms) > 1]
