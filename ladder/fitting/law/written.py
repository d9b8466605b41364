"""The user's own formulas: which names are inputs, which are numbers, and which are constants to be fitted."""

import ast
import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError, suggestion
from ladder.fitting.law.anatomy import Anatomy
from ladder.fitting.law.expression import FormulaNode
from ladder.fitting.law.formulas import Formula
from ladder.fitting.law.operations import AND, ARITHMETIC, COMPARISONS, FUNCTIONS, MAX, MIN, NEGATE, OR, POWER, RESERVED
from ladder.fitting.names import symbols_of
from ladder.fitting.spelling import column_name, columns_by_name, normal_name, response, tree

MOST_CONSTANTS = 20  # as they are written
MOST_VALUES = 200  # with one for each label
_NUMBERS = {"pi": math.pi, "π": math.pi, "e": math.e}

Labels = Mapping[int, Mapping[int, str]]  # for each input that holds labels, those labels by their numbers


class _Reader:
    """Turns a syntax tree into nodes. Nothing but the syntax that is listed here has any meaning."""

    def __init__(self, text: str) -> None:
        self.text = text

    def name(self, name: str, is_base: bool) -> FormulaNode:
        raise NotImplementedError

    def subscript(self, name: str, index: ast.expr) -> FormulaNode:
        raise NotImplementedError

    def read(self) -> FormulaNode:
        syntax = tree(self.text)
        try:
            root = self._node(syntax)
        except LadderError as error:
            raise LadderError(f"in the formula {self.text!r}, {error}") from None
        with np.errstate(all="ignore"):
            numbers = [node.value((), ()) for node in root.walk() if not (node.constants or node.varies)]
        if not np.isfinite(numbers).all():
            raise LadderError(f"part of the formula {self.text!r} is not a finite real number")
        return root

    def _node(self, syntax: ast.expr, is_base: bool = False) -> FormulaNode:
        match syntax:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return FormulaNode(number=float(number))
            case ast.Name(id=name):
                return self.name(name, is_base)
            case ast.Subscript(value=ast.Name(id=name), slice=index):
                return self.subscript(name, index)
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self._node(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                node = self._node(operand)
                return node.arguments[0] if node.operation is NEGATE else FormulaNode(NEGATE, (node,))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in ARITHMETIC:
                operation = ARITHMETIC[type(sign)]
                return FormulaNode(operation, (self._node(left, operation is POWER), self._node(right)))
            case ast.Compare(left=left, ops=signs, comparators=rights) if {*map(type, signs)} <= COMPARISONS.keys():
                pairs = zip(signs, [left, *rights], rights, strict=False)
                tests = [FormulaNode(COMPARISONS[type(sign)], (self._node(a), self._node(b))) for sign, a, b in pairs]
                return reduce(lambda a, b: FormulaNode(AND, (a, b)), tests)
            case ast.BoolOp(op=word, values=tests):
                joint = AND if isinstance(word, ast.And) else OR
                return reduce(lambda a, b: FormulaNode(joint, (a, b)), map(self._node, tests))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, arguments)
        raise LadderError(f"{ast.unparse(syntax)!r} is not arithmetic or a named function")

    def _call(self, name: str, arguments: list[ast.expr]) -> FormulaNode:
        if name not in FUNCTIONS:
            raise LadderError(f"{name!r} is not a known function. {suggestion(name, FUNCTIONS)}")
        operation = FUNCTIONS[name]
        nodes = [self._node(argument, operation is POWER and not place) for place, argument in enumerate(arguments)]
        if operation in (MIN, MAX) and len(nodes) > 2:
            return reduce(lambda a, b: FormulaNode(operation, (a, b)), nodes)
        count = len(operation.slopes)
        if len(nodes) != count:
            raise LadderError(f"{name} takes {count} argument{'s' * (count > 1)}, not {len(nodes)}")
        return FormulaNode(operation, tuple(nodes))


class _LawReader(_Reader):
    def __init__(self, written: "Written") -> None:
        super().__init__(written.text)
        self.written = written
        self.columns = columns_by_name(written.inputs)
        self.constants: dict[str, FormulaNode] = {}  # by the name that is written
        self.names: list[str] = []

    def name(self, name: str, is_base: bool) -> FormulaNode:
        written = self.written
        if normal_name(name) in self.columns:
            column = self.columns[normal_name(name)]
            if column in (written.labels or {}):
                raise LadderError(f"{name} holds labels, so it can only choose a constant, as in a[{name}]")
            return FormulaNode(column=column)
        if name != column_name(name):
            raise LadderError(f"{name} is not an input. {suggestion(column_name(name), written.inputs)}")
        if name in RESERVED:
            raise LadderError(f"{name} is a function: write {name}(...)")
        if name not in _NUMBERS or (name in written.hinted and name != "pi"):
            return self._constant(name)
        if name == "e" and written.is_law and not is_base:
            raise LadderError(
                "e is in doubt. For Euler's number, write exp(1). For a constant to be fitted, give it another name, "
                "or name it in start or bounds, as in --start e=1"
            )
        return FormulaNode(number=_NUMBERS[name])

    def subscript(self, name: str, index: ast.expr) -> FormulaNode:
        inputs, labels = self.written.inputs, self.written.labels
        if not isinstance(index, ast.Name) or normal_name(index.id) not in self.columns:
            within = ast.unparse(index)
            raise LadderError(f"{name}[{within}] needs {within} to be an input. {suggestion(within, inputs)}")
        if normal_name(name) in self.columns:
            raise LadderError(f"{name} is an input, and only a constant can have a value for each label")
        if labels is None:
            return self._constant(name)
        column = self.columns[normal_name(index.id)]
        if column not in labels:
            raise LadderError(f"{name}[{index.id}] needs a column of labels, as a data file or a DataFrame has")
        return self._constant(name, column)

    def _constant(self, name: str, column: int | None = None) -> FormulaNode:
        if name not in self.constants:
            labels = {} if column is None or self.written.labels is None else self.written.labels[column]
            names = [f"{name}[{label}]" for label in labels.values()] or [name]
            slots = range(len(self.names), len(self.names) + len(names))
            self.constants[name] = FormulaNode(column=column, slots=tuple(slots), codes=tuple(labels))
            self.names += names
        if self.constants[name].column != column:
            raise LadderError(f"{name} must have the same square brackets, or none, each time that it is written")
        return replace(self.constants[name])  # each node has one place in the tree


@dataclass(frozen=True, eq=False)
class Written:
    """A formula in the columns `inputs`. It is read when it is first needed, so that it pickles as text.

    Without `labels`, all labels share one value of a constant such as ec[drug]. `hinted` are the names in `start` and
    `bounds`, which make e a constant. Outside a law, e is always Euler's number.
    """

    text: str
    inputs: tuple[str, ...]
    labels: Labels | None = None
    hinted: frozenset[str] = frozenset()
    is_law: bool = True

    def __reduce__(self) -> tuple:
        return Written, (self.text, self.inputs, self.labels, self.hinted, self.is_law)

    @cached_property
    def _read(self) -> tuple[FormulaNode, tuple[str, ...]]:
        reader = _LawReader(self)
        root = reader.read()
        if len(reader.constants) > MOST_CONSTANTS:
            count = len(reader.constants)
            raise LadderError(f"a law may have at most {MOST_CONSTANTS} constants, and {self.text!r} has {count}")
        if len(reader.names) > MOST_VALUES:
            raise LadderError(
                f"a law may have at most {MOST_VALUES} constants over all its labels, and {self.text!r} has "
                f"{len(reader.names)}: fit the groups apart, with by"
            )
        return root, tuple(reader.names)

    @property
    def root(self) -> FormulaNode:
        return self._read[0]

    @property
    def constants(self) -> tuple[str, ...]:
        return self._read[1]

    @cached_property
    def anatomy(self) -> Anatomy:
        return Anatomy(self.root, len(self.constants))

    @property
    def symbols(self) -> list[str]:
        return symbols_of(self.inputs)

    @property
    def used(self) -> list[int]:
        """The columns that it names."""
        columns = columns_by_name(self.inputs)
        names = (normal_name(node.id) for node in ast.walk(tree(self.text)) if isinstance(node, ast.Name))
        return sorted({columns[name] for name in names if name in columns})

    def __call__(self, *inputs_and_constants: Floats) -> Sequence[Floats | float]:
        """The value, and then its derivative by each constant."""
        arrays = [np.asarray(values, float) for values in inputs_and_constants]
        inputs, constants = arrays[: len(self.inputs)], arrays[len(self.inputs) :]
        return self.root.with_slopes(inputs, constants, range(len(constants)))

    def formula(self) -> Formula:
        anatomy = self.anatomy
        linear, magnitudes, powers = (
            tuple(mask.tolist()) for mask in (anatomy.linear, anatomy.magnitudes, anatomy.powers)
        )
        return Formula(self.text, self.constants, self, linear, magnitudes, powers, divisors=self._divisors)

    def _divisors(self, x: Floats, constants: Floats) -> Floats:
        values = [divisor.value(x.T, constants) for divisor in self.anatomy.divisors]
        return np.reshape(values, (len(values), len(x)))


def check_inputs(laws: Sequence[Written], inputs: Sequence[str]) -> None:
    """A misspelt input would become a constant in silence, so every input must be named by one law at least."""
    for law in laws:
        if response(law.text) in inputs:
            raise LadderError(f"the law {law.text!r} must give y, but {response(law.text)!r} is an input")
        lowered = [name.lower() for name in law.constants]
        for index, (name, alias) in enumerate(zip(inputs, symbols_of(inputs), strict=True)):
            is_misspelt = index not in law.used and difflib.get_close_matches(alias.lower(), lowered, 1, 0.8)
            if is_misspelt or not any(index in other.used for other in laws):
                taken = f", and takes {', '.join(law.constants)} for constants" if law.constants else ""
                spelt = alias if alias == name else f"`{name}` or {alias}"
                raise LadderError(f"the law {law.text!r} does not use the input {name!r}{taken}: write it as {spelt}")


@dataclass(frozen=True)
class Quantity:
    """A formula in the inputs alone, such as a size or a budget."""

    written: Written

    @classmethod
    def of(cls, text: str, inputs: Sequence[str]) -> "Quantity":
        written = Written(text, tuple(inputs), is_law=False)
        if written.constants:
            unknown = written.constants[0]
            raise LadderError(
                f"in the formula {text!r}, {unknown!r} is not an input. {suggestion(unknown, symbols_of(inputs))}"
            )
        if not written.used:
            raise LadderError(f"the formula {text!r} uses no input. Choose from: {', '.join(symbols_of(inputs))}.")
        return cls(written)

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self.written(*x.T)[0], len(x))


class _DerivedReader(_Reader):
    def __init__(self, text: str, constants: Sequence[str]) -> None:
        super().__init__(text)
        self.slots = {normal_name(name): slot for slot, name in enumerate(constants)}

    def name(self, name: str, is_base: bool) -> FormulaNode:
        if normal_name(name) in self.slots:
            return FormulaNode(slots=(self.slots[normal_name(name)],))
        if name in _NUMBERS:
            return FormulaNode(number=_NUMBERS[name])
        raise LadderError(f"{name!r} is not a constant of the law. {suggestion(name, self.slots)}")

    def subscript(self, name: str, index: ast.expr) -> FormulaNode:
        label = index.value if isinstance(index, ast.Constant) else column_name(ast.unparse(index))
        return self.name(f"{name}[{label!s}]", is_base=False)


def derived(text: str, constants: Sequence[str]) -> FormulaNode:
    """A formula in a law's `constants`, such as beta/(alpha + beta) or ec["B"]/ec["A"]."""
    return _DerivedReader(text, constants).read()
