"""What every trained thing offers, whether or not it is a stack of layers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats, Variable, variables_of
from ladder.errors import LadderError
from ladder.learning.level import UNRECORDED, Level
from ladder.learning.questions import Outside, Questions
from ladder.learning.questions import check_interval as check_interval
from ladder.problem.ruler import Ruler
from ladder.problem.scales import Scales


class Dilations(Protocol):
    """A model whose prediction in scale k is γ_k·h_k(x/γ_k)."""

    def outputs(self, position: Floats, depth: int) -> Iterator[Floats]:
        """h_0, h_1 … h_depth at `position`."""

    def output(self, position: Floats, depth: int) -> Floats:
        """h_depth at `position`."""


class Predictor(Questions, ABC):
    """A whole model for scales 1 to `depth`, as `train`, `extend` and `load` return it.

    It has the estimator's `predict_interval`, `derivative`, `exponent`, `exponent_interval`, `invert` and
    `invert_interval`. Those that are given x also take `outside`, as `predict` does.
    The methods take numbers or arrays of any shape, and answer in that shape, with NaN for NaN. With several inputs,
    those lie along the last axis; the columns of a frame or a mapping are matched to them by name. A model that was
    fitted to dates takes dates, or days since its first, and `invert` gives dates.

    Attributes
    ----------
    scales : Scales
        Their `edges` run from ε to R.
    levels : tuple of Level
        The `record` of each level's training, and its layer if it has one.
    origin : (float, float)
        The point from which x and y are measured.
    settings : mapping
        The config's keys, as it was trained.
    state : dataclass or None
        What its method keeps for itself.
    """

    scales: Scales
    levels: tuple[Level, ...]
    origin: tuple[float, float]
    base_record: Level
    settings: Mapping[str, Any]
    state: Any
    # Only a stack of layers has a line or a formula for its h_0.
    slope: float = 0.0
    exact_base: Any = None

    @abstractmethod
    def predict(self, x: ArrayLike, outside: Outside = "raise", early_exit: bool = True) -> Floats:
        """The model's y at each x.

        Parameters
        ----------
        outside : {"raise", "nan", "extrapolate"}
            What a point at or beyond `reach` gets: a `LadderError`, NaN, or a forecast.
        early_exit : bool
            False sends every point through all of a step network's levels, for timing.
        """

    @abstractmethod
    def truncated(self, depth: int) -> Self:
        """The model as it was after `depth` levels."""

    @abstractmethod
    def on_scales(self, scales: Scales) -> Self:
        """The same model, ready for more levels: `scales` has the same ε and β, and another R."""

    def changed(self, **values: Any) -> Self:
        """A copy in which these attributes have other values. Every predictor is a frozen dataclass."""
        return replace(self, **values)  # type: ignore[type-var]

    def with_count(self, count: int) -> Self:
        """With the number of samples in the last level's record, if its method kept none."""
        if self.levels[-1] is not UNRECORDED:
            return self
        return self.changed(levels=(*self.levels[:-1], Level(count=count)))

    def state_variables(self) -> dict[str, Variable]:
        """Its `state`, as a file holds it."""
        return variables_of(self.state)

    @property
    def has_intervals(self) -> bool:
        """Whether `predict_interval` answers. A subclass that gives that function has them."""
        return type(self).predict_interval is not Predictor.predict_interval

    def predict_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise", of: str = "label"
    ) -> tuple[Floats, Floats]:
        """Lower and upper limits that should hold a new label with probability `coverage`.

        With ``of="curve"`` they are for the curve itself.
        """
        raise LadderError("this model gives no intervals")

    @property
    def dilations(self) -> Dilations | None:
        """h_0 … h_d, if its predictions are made of them."""
        return None

    def position(self, x: Floats) -> Floats:
        """x as its dilations measure it."""
        return x - self.origin[0]

    @property
    def intercept(self) -> Floats | float:
        """The y from which its dilations are measured."""
        return self.origin[1]

    @property
    def has_layers(self) -> bool:
        """Whether each of its dilations is the one before it plus a layer, as in the paper."""
        return False

    @property
    def chained(self) -> bool:
        """If not, each level corrects h_0 by itself, and a point passes through its own scale's level only."""
        return self.settings.get("chained", True)

    @property
    def ruler(self) -> Ruler:
        """What measures the size of an x."""
        ruler = Ruler(self.origin[0], self.settings.get("dimension") or 1, float(self.settings.get("norm", 2)))
        return ruler.in_frame(self.scales.frame)

    @property
    def depth(self) -> int:
        """The number of levels trained."""
        return len(self.levels)

    @property
    def counts(self) -> list[int]:
        """The number of samples that each level was trained on."""
        return [level.count for level in self.levels]

    @property
    def reach(self) -> float:
        """The trained scales end at this distance from the origin."""
        return float(self.scales.edges[self.depth])

    @property
    def records(self) -> tuple[Level, ...]:
        """What training found for h_0, and then for each level."""
        return (self.base_record, *self.levels)

    def level_of(self, x: ArrayLike) -> np.ndarray:
        """The level that answers for each point: 0 below ε, and the last one beyond the trained scales."""
        return np.minimum(self.scales.index(self.ruler.sizes(self.inputs.numbers(x))), self.depth)

    def levels_used(self, x: ArrayLike) -> np.ndarray:
        """How many levels each prediction passes through."""
        return self.level_of(x) if self.chained else np.minimum(self.level_of(x), 1)

    def beyond_reach(self, x: ArrayLike) -> np.ndarray:
        """Which points lie beyond the trained scales."""
        return self.ruler.sizes(self.inputs.numbers(x)) >= self.reach

    @property
    def frontier(self) -> float:
        """Samples of this size and above are new to it, so it can grow by them."""
        return self.reach

    def extrapolates(self, x: ArrayLike) -> np.ndarray:
        """Which points lie beyond the trained scales, or under `auto` outside the range of the samples."""
        return self.beyond_reach(x)

    def served(self, x: ArrayLike, outside: Outside) -> Floats:
        """The points in a list, as `Ruler.rows` gives them, with NaN or an error where `outside` asks for one."""
        check_outside(outside)
        points = self.ruler.rows(self.inputs.numbers(x))
        if outside == "extrapolate" or not (beyond := self.beyond_reach(points)).any():
            return points
        if outside == "raise":
            place = ", ".join(f"{each:g}" for each in np.ravel(points[beyond][0]))
            measured = self.scales.frame.describe() if self.scales.frame else ""
            raise LadderError(
                f"x = {place} is beyond the trained scales, which end at {self.reach:g}{measured}; "
                "pass outside='nan' or outside='extrapolate' to go on"
            )
        points = points.copy()
        points[beyond] = np.nan
        return points


def check_outside(outside: str) -> None:
    if outside not in ("raise", "nan", "extrapolate"):
        raise LadderError(f"outside must be 'raise', 'nan' or 'extrapolate', not {outside!r}")
