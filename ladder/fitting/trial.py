"""What a model does on rows that played no part in it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Literal, Protocol, TypeVar

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.measures import RELATIVE_FROM, decades, mean_error, mean_over
from ladder.fitting.power_law import power_law
from ladder.fitting.solution import COVERAGE, Interval
from ladder.problem.samples import Samples

Beyond = Literal["extrapolate"]


class Forecaster(Protocol):
    """The questions that trials and plots put to a model. Every trained model answers them."""

    @property
    def origin(self) -> tuple[float, float]: ...

    @property
    def has_intervals(self) -> bool: ...

    def predict(self, x: Floats, outside: Beyond) -> Floats: ...

    def predict_interval(self, x: Floats, coverage: float, outside: Beyond, of: str = ...) -> Interval: ...

    def derivative(self, x: Floats, outside: Beyond) -> Floats: ...

    def exponent(self, x: Floats, outside: Beyond) -> Floats: ...

    def exponent_interval(self, x: Floats, coverage: float, outside: Beyond) -> Interval: ...


Tried = TypeVar("Tried", bound=Forecaster, covariant=True)


@dataclass(frozen=True, eq=False)
class Trial(Generic[Tried]):
    """A model, the rows that it was fitted to, and those that it was not. Every mean counts the rows by weight."""

    model: Tried
    training: Samples
    held_out: Samples

    @cached_property
    def predictions(self) -> Floats:
        return self.model.predict(self.held_out.x, "extrapolate")

    @cached_property
    def decades(self) -> float:
        """The powers of ten that |y| spans, over all the rows."""
        return decades(Samples.joined([self.training, self.held_out]))

    @property
    def relative(self) -> bool:
        """Whether relative errors suit these rows better than absolute ones."""
        return self.decades >= RELATIVE_FROM

    def error(self, relative: bool) -> float:
        return mean_error(self.predictions, self.held_out, relative)

    def power_law_error(self, relative: bool) -> float:
        """That of a plain power law in the model's place. NaN unless one predicts every held-out row."""
        return mean_error(power_law(self.training, self.held_out.x, self.model.origin), self.held_out, relative)

    @cached_property
    def covered(self) -> np.ndarray:
        """For each held-out row, the share of its y that lie in their intervals; NaN if the model gives none."""
        rows = self.held_out
        if not self.model.has_intervals:
            return np.full(rows.size, math.nan)
        lower, upper = self.model.predict_interval(rows.x, COVERAGE, "extrapolate")
        return ((lower <= rows.y) & (rows.y <= upper)).reshape(rows.size, -1).mean(axis=1)

    @property
    def coverage(self) -> float:
        return mean_over(self.covered, self.held_out)
