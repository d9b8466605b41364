"""Intervals for constants whose coordinates are taken to be normal, as those of a curve's law are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ladder.arrays import Floats
from ladder.fitting.law.written import derived


@dataclass(frozen=True)
class NormalConstants:
    """Its fields are plain lists, as a file holds them. Where a unit is not 0, a constant is that times sinh(point)."""

    names: list[str]
    units: list[float]
    point: list[float]
    spread: list[list[float]]  # a root of the point's covariance

    def _constants(self, point: Floats) -> Floats:
        return np.where(np.array(self.units) > 0, self.units * np.sinh(point), point)

    def _row(self, text: str, quantile: float) -> list[float]:
        """The limits lie along the line on which the formula changes fastest for the rows' likelihood."""
        formula, point, spread = derived(text, self.names), np.array(self.point), np.array(self.spread)
        constants = self._constants(point)
        value, *slopes = formula.with_slopes((), constants, range(point.size))
        effects = np.array(slopes) * np.where(np.array(self.units) > 0, np.hypot(self.units, constants), 1.0) @ spread
        error = float(np.hypot.reduce(effects, initial=0.0))
        step = quantile * spread @ (effects / (error or 1.0))
        ends = [float(formula.value((), self._constants(point + side * step))) for side in (-1, 1)]
        return [float(value), error, ends[0] if ends[0] <= value else -np.inf, ends[1] if ends[1] >= value else np.inf]

    def table(self, coverage: float, freedom: float, derive: Sequence[str] = ()) -> dict[str, list[float]]:
        """For each constant and each formula: its estimate, standard error and limits."""
        quantile = float(stdtrit(freedom, (1 + coverage) / 2))
        with np.errstate(all="ignore"):
            return {text: self._row(text, quantile) for text in (*self.names, *derive)}
