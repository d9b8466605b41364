"""The lowest or highest point of a fitted curve or surface, with intervals, as a table."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning
from ladder.fitting.axes import InputAxes
from ladder.fitting.optimum.search import Constraint, Lies, Search
from ladder.fitting.region import Region
from ladder.learning.methods.auto import CurveModel
from ladder.learning.methods.laws import LawModel
from ladder.learning.predictor import Predictor, check_interval

MOST_BUDGETS = 1000
_PLACES = 128  # that stand for a curve's rows


@dataclass(frozen=True, eq=False)
class Optima:
    """`names` are those of the model's inputs."""

    model: Predictor
    names: Sequence[str]
    maximum: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.model, LawModel | CurveModel):
            raise LadderError("an optimum needs a smooth curve or a law, as `ladder fit` and preset auto give")

    @cached_property
    def _region(self) -> Region:
        if isinstance(self.model, LawModel):
            return self.model.fit.region
        assert isinstance(self.model, CurveModel)
        least, most = self.model.data_range
        by_scale = np.geomspace(self.model.scales.x_min, self.model.reach, _PLACES)
        x = np.concatenate([np.linspace(least, most, _PLACES), *(self.model.origin[0] + np.outer([-1, 1], by_scale))])
        x = np.unique(x.clip(least, most))[:, None]
        return Region(InputAxes.of(x), x)

    def _as_x(self, table: Floats) -> Floats:
        return table[:, 0] if len(self.names) == 1 else table

    def search(self, given: str | None = None, value: float = 0.0) -> Search:
        """With the formula `given` held at `value`, or freely."""
        constraint = None
        if given is not None:
            from ladder.fitting.law.written import Quantity  # SymPy is slow to load

            quantity = Quantity.of(given, self.names)
            constraint = Constraint(quantity, value, quantity.written.used[-1])

        def height(table: Floats) -> Floats:
            return (-1 if self.maximum else 1) * self.model.predict(self._as_x(table), "extrapolate")

        return Search(height, self._region, constraint)

    def _limits(self, search: Search, coverage: float) -> Floats:
        if isinstance(self.model, LawModel):
            fit = self.model.fit
            sign = np.sign(fit.axis.unit) * (-1 if self.maximum else 1)
            return search.drawn_limits(lambda *arguments: sign * fit.draws(*arguments), coverage)

        def may_be_level(table: Floats) -> np.ndarray:
            lower, upper = self.model.exponent_interval(table[:, 0], coverage, "extrapolate")
            return ~((lower > 0) | (upper < 0))

        return search.level_limits(may_be_level)

    def _remark(self, search: Search, limits: Floats) -> str:
        """What the user should know of the point, if anything."""
        extreme, going = ("highest", "rising") if self.maximum else ("lowest", "falling")
        if search.lies is Lies.NOWHERE and not search.is_possible:
            return "no inputs of the kind in the data have that value, so the answer is empty"
        if search.lies is Lies.NOWHERE:
            return f"the {extreme} point does not exist: the fit goes on {going} without a turn, so the answer is empty"
        if search.lies is Lies.AT_EDGE:
            return (
                f"the {extreme} point lies at the data's edge. The fit does not turn, so an optimum does not exist or "
                "lies beyond the data"
            )
        if search.lies is Lies.BEYOND_DATA and search.constraint is None:
            return f"the {extreme} point lies beyond the data's edge, where the fit is a forecast"
        if np.isinf(limits).any() or (limits[:, self._region.inputs.logged] == 0).any():
            return f"the data also allow that the {extreme} point does not exist, so its interval is open"
        return ""

    def table(self, given: str | None, at: ArrayLike | None, coverage: float, where: str = "") -> pd.DataFrame:
        """A row for each value in `at`. Warnings start with `where`."""
        check_interval(coverage)
        rows = []
        for value in _values(given, at):
            search = self.search(given, value)
            limits, x = self._limits(search, coverage), self._as_x(search.point[None])
            if remark := self._remark(search, limits):
                held = f"with {given} = {value:g}, " if given else ""
                warnings.warn(f"{where}{held}{remark}", LadderWarning, stacklevel=3)
            y = [self.model.predict(x, "extrapolate"), *self.model.predict_interval(x, coverage, "extrapolate")]
            rows.append(
                [*np.vstack([search.point, limits]).T.ravel(), *np.ravel(y), search.lies is not Lies.AMONG_DATA]
            )
        columns = [name + end for name in self.names for end in ("", "_lower", "_upper")]
        return pd.DataFrame(rows, columns=[*columns, "prediction", "lower", "upper", "extrapolated"])


def _values(given: str | None, at: ArrayLike | None) -> Floats:
    if given is None and at is None:
        return np.zeros(1)
    if not isinstance(given, str) or at is None:
        raise LadderError("given and at go together: a formula in the inputs, such as 6*params*tokens, and its values")
    try:
        values = np.asarray(at, float).ravel()
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not (np.isfinite(values).all() and 0 < values.size <= MOST_BUDGETS):
        raise LadderError(f"at takes from 1 to {MOST_BUDGETS:,} finite numbers")
    return values
