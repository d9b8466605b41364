"""The model of a law and its correction, in one input or several."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.inverse import Inverse
from ladder.fitting.law.mixture import LawFit
from ladder.learning.methods.laws.ruler import SizeRuler
from ladder.learning.predictor import check_interval
from ladder.learning.questions import Outside, listing_crossings, unmasked
from ladder.learning.state_model import StateModel

_AMONG, _BEYOND = 512, 96  # the places at which a crossing is looked for, among the data and on each side of them
_FURTHEST = 64.0  # from the data, in their widths on the axis


@dataclass(frozen=True, eq=False)
class LawModel(StateModel):
    """Its `state` is a `LawState`. Levels whose rows are too few for the law predict NaN."""

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of x's columns."""
        return self.state.plan.inputs

    @property
    def ruler(self) -> SizeRuler:
        return SizeRuler.of(self.inputs, self.settings.get("size"))

    @property
    def fit(self) -> LawFit:
        if isinstance(found := self.state.outcome, str):
            raise LadderError(found)
        return found

    def truncated(self, depth: int) -> Self:
        return replace(self, levels=self.levels[:depth], state=self.state.first(len(self.levels[:depth]) + 1))

    def _answers(self, points: Floats, ask: Callable[[LawFit, Floats], Floats], *shape: int) -> Floats:
        """What `ask` gives for each point along its first axis, and NaN for a point that is not finite."""
        table = points.reshape(-1, len(self.inputs))
        answers, asked = np.full((len(table), *shape), np.nan), np.isfinite(table).all(axis=1)
        if isinstance(fit := self.state.outcome, LawFit) and asked.any():
            answers[asked] = ask(fit, table[asked])
        return answers

    def values(self, x: Floats) -> Floats:
        return self._answers(x, LawFit.predict)

    def extrapolates(self, x: ArrayLike) -> np.ndarray:
        """Which points lie outside the region of the training rows: their convex hull, on the inputs' axes."""
        points = unmasked(x)
        held = self._answers(self.ruler.rows(points), lambda fit, table: fit.region.holds(table))
        return (held == 0).reshape(self.ruler.arrangement(points)) | isinstance(self.state.outcome, str)

    def predict_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise", of: str = "label"
    ) -> tuple[Floats, Floats]:
        """Limits that should hold a new label, or with ``of="curve"`` the surface, with probability `coverage`."""
        check_interval(coverage, of)
        ends = self._answers(self.served(x, outside), lambda fit, at: fit.interval(at, coverage, of == "label").T, 2)
        lower, upper = ends.T.reshape(2, *self.ruler.arrangement(unmasked(x)))
        return lower, upper

    def derivative(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        """dy/dx for each input, in the shape of x."""
        return self._answers(self.served(x, outside), LawFit.derivative, len(self.inputs)).reshape(np.shape(x))

    def _x_over_y(self, x: Floats) -> Floats:
        y = self.predict(x, "extrapolate")
        with np.errstate(divide="ignore", invalid="ignore"):
            return x / (y if len(self.inputs) == 1 else y[..., None])

    def exponent_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise"
    ) -> tuple[Floats, Floats]:
        """Limits that should hold the exponent with probability `coverage`, each in the shape of x."""
        check_interval(coverage)

        def slopes(fit: LawFit, table: Floats) -> Floats:
            return fit.derivative_interval(table, coverage).swapaxes(0, 1)

        ends = self._answers(self.served(x, outside), slopes, 2, len(self.inputs)).swapaxes(0, 1)
        lower, upper = np.sort(ends.reshape(2, *np.shape(x)) * self._x_over_y(unmasked(x)), axis=0)
        return lower, upper

    def _inverse(self) -> Inverse:
        if len(self.inputs) > 1:
            raise LadderError(
                f"a model of {len(self.inputs)} inputs reaches each y at many points, so it has no inverse"
            )
        inputs, x = self.fit.inputs, self.fit.rows.x
        least, most = np.sort(inputs.standard(np.array([x.min(axis=0), x.max(axis=0)]))[:, 0])
        away = (most - least) * np.geomspace(1 / _AMONG, _FURTHEST, _BEYOND)
        places = np.concatenate([least - away, np.linspace(least, most, _AMONG), most + away])
        grid = np.unique(np.append(inputs.invert(places[:, None]), np.quantile(x, np.linspace(0, 1, _BEYOND))))
        grid = grid[np.isfinite(self.values(grid))]
        return Inverse(self.values, grid, range(*np.searchsorted(grid, [x.min(), x.max()])))

    def invert_interval(self, y: ArrayLike, coverage: float = 0.9, of: str = "curve") -> tuple[Floats, Floats]:
        """Limits that should hold the x at which the curve is y, or with ``of="label"`` at which y was one reading."""
        labels = unmasked(y).ravel()
        with listing_crossings(labels):
            ends = self._inverse().interval(labels, lambda x: self.predict_interval(x, coverage, "extrapolate", of))
        (axis,) = self.fit.inputs.axes
        own_side = sorted((0, axis.unit * np.inf)) if self.fit.inputs.logged[0] else (-np.inf, np.inf)
        lower, upper = np.clip(ends, *own_side).reshape(2, *np.shape(y))
        return lower, upper
