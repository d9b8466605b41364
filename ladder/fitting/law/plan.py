"""What to fit: the laws, and what the user knows of their constants."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError, suggestion
from ladder.fitting.law.written import Written, check_inputs
from ladder.fitting.options import Options
from ladder.fitting.size import SizeRuler
from ladder.problem.inputs import FIRST_CODE


def _hint(hints: Mapping[str, Any], name: str, default: Any) -> Any:
    """One for ec serves ec[A] too."""
    return hints.get(name, hints.get(name.partition("[")[0], default))


@dataclass(frozen=True)
class Hints:
    """What the user knows of some constants, by name. An end of None is open."""

    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    start: Mapping[str, float] = field(default_factory=dict)

    def values(self, names: Sequence[str]) -> Floats:
        """The start, with NaN for the constants that it leaves out."""
        return np.array([_hint(self.start, name, math.nan) for name in names], float)

    def renamed(self, names: Sequence[str], new_names: Sequence[str]) -> "Hints":
        """Those of `names` alone, each under its new name."""

        def of_names(hints: Mapping[str, Any]) -> dict[str, Any]:
            renamed = {new: _hint(hints, name, None) for name, new in zip(names, new_names, strict=True)}
            return {name: hint for name, hint in renamed.items() if hint is not None}

        return Hints(of_names(self.bounds), of_names(self.start))

    def limits(self, names: Sequence[str]) -> tuple[Floats, Floats] | None:
        ends = np.array([_hint(self.bounds, name, (None, None)) for name in names], float)
        if np.isnan(ends).all():
            return None
        return np.where(np.isnan(ends[:, 0]), -np.inf, ends[:, 0]), np.where(np.isnan(ends[:, 1]), np.inf, ends[:, 1])


@dataclass(frozen=True)
class LawPlan:
    inputs: tuple[str, ...]
    laws: tuple[str, ...] = ()  # the user's formulas; with none, the built-in laws
    correction: bool = True
    hints: Hints = field(default_factory=Hints)
    errors: str | None = None
    size: str | None = None
    labels: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, options: Options) -> "LawPlan":
        hints = Hints(options.bounds, options.start)
        return cls(
            options.inputs, options.laws, options.correction, hints, options.errors, options.size, options.labels
        )

    @property
    def ruler(self) -> SizeRuler:
        """For rows that are measured from the origin already."""
        return Options(self.inputs, size=self.size, labels=self.labels).ruler

    @property
    def labelled(self) -> tuple[int, ...]:
        return self.ruler.labelled

    def formulas(self, x: Floats | None = None) -> list[Written]:
        """With constants for the labels that the rows `x` have, or else for all."""
        hinted = frozenset(name.partition("[")[0] for name in (*self.hints.bounds, *self.hints.start))
        labels = {column: dict(enumerate(self.labels[column], FIRST_CODE)) for column in self.labelled}
        if x is not None:
            for column, by_code in labels.items():
                labels[column] = {code: by_code[code] for code in np.unique(x[:, column]).astype(int).tolist()}
        return [Written(text, self.inputs, labels, hinted) for text in self.laws]

    def check(self) -> None:
        if self.laws:
            check_inputs(self.formulas(), self.inputs)
        if len(self.labelled) == len(self.inputs):
            raise LadderError("every input holds labels, and a law needs one that holds numbers")
        constants = {name for formula in self.formulas() for name in formula.constants}
        constants |= {name.partition("[")[0] for name in constants}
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
