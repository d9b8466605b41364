"""A formula as a tree of operations. It is evaluated as it is written, and differentiated by the chain rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.operations import Operation

Arrays = Sequence[Floats] | Floats  # one for each input, or for each constant; they broadcast


@dataclass(frozen=True, eq=False)
class FormulaNode:
    """An operation on its `arguments`, or else a `number`, an input's `column`, or a constant.

    A constant has one place in `slots`. If it has a value for each label, it has a place for each, and `column` is the
    input that holds the labels' numbers.
    """

    operation: Operation | None = None
    arguments: tuple["FormulaNode", ...] = ()
    number: float = 0.0
    column: int | None = None
    slots: tuple[int, ...] = ()
    codes: tuple[int, ...] = ()  # the number of each slot's label

    def walk(self) -> Iterator["FormulaNode"]:
        """Every node, each after its arguments."""
        for argument in self.arguments:
            yield from argument.walk()
        yield self

    @cached_property
    def constants(self) -> frozenset[int]:
        """The places of those on which it depends."""
        return frozenset(self.slots).union(*(argument.constants for argument in self.arguments))

    @cached_property
    def varies(self) -> bool:
        """Whether it depends on an input, other than through a label."""
        is_input = self.column is not None and not self.slots
        return is_input or any(argument.varies for argument in self.arguments)

    def value(self, inputs: Arrays, constants: Arrays, record: dict["FormulaNode", Floats] | None = None) -> Floats:
        """`record` gets the value of every node."""
        if self.operation is not None:
            value = self.operation.apply(*[argument.value(inputs, constants, record) for argument in self.arguments])
        elif self.column is None:
            value = constants[self.slots[0]] if self.slots else np.array(self.number)
        elif self.slots:
            labelled = [inputs[self.column] == code for code in self.codes]
            value = np.select(labelled, [constants[slot] for slot in self.slots], np.nan)
        else:
            value = inputs[self.column]
        if record is not None:
            record[self] = value
        return value

    def with_slopes(self, inputs: Arrays, constants: Arrays, wanted: Sequence[int]) -> list[Floats | float]:
        """The value, and then its derivative by each of the `wanted` constants."""
        record: dict[FormulaNode, Floats] = {}
        value = self.value(inputs, constants, record)
        slopes: dict[int, Floats | float] = dict.fromkeys(wanted, 0.0)
        waiting: list[tuple[FormulaNode, Floats | float]] = [(self, 1.0)]
        while waiting:
            node, slope = waiting.pop()
            if node.operation is not None:
                values = [record[argument] for argument in node.arguments]
                for argument, rule in zip(node.arguments, node.operation.slopes, strict=True):
                    if not argument.constants.isdisjoint(slopes):
                        waiting.append((argument, slope * rule(record[node], *values)))
                continue
            # 0 times infinity, as in x**b*log(x) at x = 0 or in a branch that is not taken, has no effect.
            slope = np.where(np.isnan(slope), 0.0, slope)
            for slot, code in zip(node.slots, node.codes or [0] * len(node.slots), strict=True):
                if slot in slopes:
                    part = slope if node.column is None else np.where(inputs[node.column] == code, slope, 0.0)
                    slopes[slot] = slopes[slot] + part
        return [value, *slopes.values()]
