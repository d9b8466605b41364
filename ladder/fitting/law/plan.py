"""What to fit: the laws, and what the user knows of their constants."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError, suggestion
from ladder.fitting.law.written import Written, check_inputs
from ladder.fitting.options import Options


@dataclass(frozen=True)
class Hints:
    """What the user knows of some constants, by name. An end of None is open."""

    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    start: Mapping[str, float] = field(default_factory=dict)

    def values(self, names: tuple[str, ...]) -> Floats:
        """The start, with NaN for the constants that it leaves out."""
        return np.array([self.start.get(name, math.nan) for name in names], float)

    def limits(self, names: tuple[str, ...]) -> tuple[Floats, Floats] | None:
        if not self.bounds.keys() & set(names):
            return None
        ends = np.array([self.bounds.get(name, (None, None)) for name in names], float)
        return np.where(np.isnan(ends[:, 0]), -np.inf, ends[:, 0]), np.where(np.isnan(ends[:, 1]), np.inf, ends[:, 1])


@dataclass(frozen=True)
class LawPlan:
    inputs: tuple[str, ...]
    laws: tuple[str, ...] = ()  # the user's formulas; with none, the built-in laws
    correction: bool = True
    hints: Hints = field(default_factory=Hints)
    errors: str | None = None
    size: str | None = None

    @classmethod
    def of(cls, options: Options) -> "LawPlan":
        hints = Hints(options.bounds, options.start)
        return cls(options.inputs, options.laws, options.correction, hints, options.errors, options.size)

    def sizes(self, x: Floats) -> Floats:
        """Of rows that are measured from the origin already."""
        ruler = Options(self.inputs, size=self.size).ruler
        return ruler.sizes(x.ravel() if len(self.inputs) == 1 else x)

    @cached_property
    def formulas(self) -> list[Written]:
        hinted = frozenset(self.hints.bounds) | frozenset(self.hints.start)
        return [Written(text, self.inputs, hinted=hinted) for text in self.laws]

    def check(self) -> None:
        if self.laws:
            check_inputs(self.formulas, self.inputs)
        elif self.errors == "counts":
            raise LadderError("counting errors are for your own formula, so they need law")
        constants = {name for formula in self.formulas for name in formula.constants}
        for key, given in vars(self.hints).items():
            if given and not self.laws:
                raise LadderError(f"{key} is for the constants of your own formula, so it needs law")
            unknown = sorted(given.keys() - constants)
            if unknown:
                advice = suggestion(unknown[0], constants) if constants else "It has none."
                raise LadderError(f"{key} names {unknown[0]!r}, which is not a constant of the law. {advice}")
        for name, value in self.hints.start.items():
            lower, upper = np.ravel(self.hints.limits((name,)) or (-math.inf, math.inf))
            if not lower <= value <= upper:
                raise LadderError(f"start gives {name} = {value:g}, outside its bounds of {lower:g} and {upper:g}")
