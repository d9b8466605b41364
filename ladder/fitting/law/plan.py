"""What to fit: the laws, and what the user knows of their constants."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError, suggestion
from ladder.fitting.law.formulas import Formula
from ladder.fitting.options import Options


@dataclass(frozen=True)
class Hints:
    """What the user knows of some constants, by name. An end of None is open."""

    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    start: Mapping[str, float] = field(default_factory=dict)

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

    @classmethod
    def of(cls, options: Options) -> "LawPlan":
        return cls(options.inputs, options.laws, options.correction, Hints(options.bounds, options.start))

    @property
    def formulas(self) -> list[Formula]:
        if not self.laws:
            return []
        from ladder.fitting.law.written import checked_laws  # SymPy is slow to load

        return checked_laws(self.laws, self.inputs)

    def check(self) -> None:
        constants = {name for formula in self.formulas for name in formula.names}
        for key, given in vars(self.hints).items():
            if given and not self.laws:
                raise LadderError(f"{key} is for the constants of your own formula, so it needs law")
            if unknown := sorted(given.keys() - constants):
                advice = suggestion(unknown[0], constants) if constants else "It has none."
                raise LadderError(f"{key} names {unknown[0]!r}, which is not a constant of the law. {advice}")
        for name, value in self.hints.start.items():
            lower, upper = np.ravel(self.hints.limits((name,)) or (-math.inf, math.inf))
            if not lower <= value <= upper:
                raise LadderError(f"start gives {name} = {value:g}, outside its bounds of {lower:g} and {upper:g}")
