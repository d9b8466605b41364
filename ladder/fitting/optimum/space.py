"""The points among which an optimum is looked for: some inputs are free, some fixed, and one may follow a budget."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.stats import qmc

from ladder.arrays import Floats
from ladder.fitting.region import Region

# How far beyond the data a search goes: a factor of e^25 on a log axis, and so many of their widths on a linear one.
_LOG_REACH, _LINEAR_REACH = 25.0, 10.0
_ROUNDING = 1e-9  # of a standard place
_REFINEMENTS = 10
SECTIONS = 32  # into which a stretch is cut at each refinement
CLOUD_SIZE = 512  # a power of 2, as Sobol's points need

Function = Callable[[Floats], Floats]  # of rows of inputs


@dataclass(frozen=True)
class Budget:
    """`quantity` must equal `value`. The input in the column `solved` is worked out from the others."""

    quantity: Function
    value: float
    solved: int


def cloud_in(box: Floats) -> Floats:
    """Points spread evenly through a box, which is a row of least places and a row of greatest ones."""
    count = CLOUD_SIZE // 2 if box.shape[1] == 1 else CLOUD_SIZE
    shares = qmc.Sobol(box.shape[1], scramble=False).random(count)
    return box[0] + (box[1] - box[0]) * shares / shares.max()


@dataclass(frozen=True, eq=False)
class Space:
    """A *place* is an input's distance from the rows' centre on its axis, in standard deviations."""

    region: Region
    fixed: Mapping[int, float] = field(default_factory=dict)  # the value of each fixed input, by its column
    budget: Budget | None = None

    @property
    def input_count(self) -> int:
        return self.region.x.shape[1]

    @cached_property
    def free(self) -> list[int]:
        """The columns of the inputs that a search moves."""
        held = set(self.fixed)
        if self.budget is not None:
            held.add(self.budget.solved)
        return [column for column in range(self.input_count) if column not in held]

    @cached_property
    def data_box(self) -> Floats:
        places = self.region.inputs.standard(self.region.x)
        return np.array([places.min(axis=0), places.max(axis=0)])

    @cached_property
    def reach(self) -> Floats:
        """How far each input may go beyond the data."""
        inputs = self.region.inputs
        return np.where(inputs.logged, _LOG_REACH / inputs.deviation, _LINEAR_REACH * np.ptp(self.data_box, axis=0))

    @cached_property
    def wide_box(self) -> Floats:
        """The data's box with that reach. An input that is 0 at its least, such as a dose, is not taken below that."""
        below = np.where(self._extremes[0] == 0, 0.0, self.reach)
        return self.data_box + np.array([-below, self.reach])

    @cached_property
    def near_box(self) -> Floats:
        """The data's box, widened on each side by its own width."""
        width = np.ptp(self.data_box, axis=0)
        return (self.data_box + np.array([-width, width])).clip(*self.wide_box)

    @cached_property
    def _extremes(self) -> Floats:
        return np.array([self.region.x.min(axis=0), self.region.x.max(axis=0)])

    @cached_property
    def _fixed_places(self) -> Floats:
        """A place for every input. It is NaN for a fixed value that the input's log axis does not have."""
        inputs, x = self.region.inputs, self.region.x[0].copy()
        x[list(self.fixed)] = list(self.fixed.values())
        off_axis = inputs.logged & (np.sign(x) != np.sign(self.region.x[0]))
        return np.where(off_axis, np.nan, inputs.standard(x[None])[0])

    def inputs_at(self, places: Floats) -> Floats:
        """Rows of inputs. Rounding changes no fixed value, and takes no point on the data's edge beyond it."""
        x = self.region.inputs.invert(places)
        in_range = (self.data_box[0] - _ROUNDING <= places) & (places <= self.data_box[1] + _ROUNDING)
        x = np.where(in_range, x.clip(*self._extremes), x)
        for column, value in self.fixed.items():
            x[np.isfinite(places[:, column]), column] = value
        return x

    def completed(self, free: Floats) -> Floats:
        """The places of all the inputs, given rows of the free ones. They hold a NaN where there is no such point."""
        places = np.tile(self._fixed_places, (len(free), 1))
        places[:, self.free] = free
        if self.budget is not None:
            places[:, self.budget.solved] = self._solved(places, self.budget)
        return places

    def _solved(self, places: Floats, budget: Budget) -> Floats:
        """The solved input's place in each row: the nearest to the data if there are several, and NaN if none."""
        least, greatest = np.arcsinh(self.wide_box[:, budget.solved])
        grid = np.tile(np.sinh(np.linspace(least, greatest, SECTIONS + 1))[:, None], len(places))
        tried, rows = np.tile(places, (len(grid), 1, 1)), np.arange(len(places))
        for _ in range(_REFINEMENTS):
            tried[:, :, budget.solved] = grid
            values = budget.quantity(self.region.inputs.invert(np.concatenate(tried)))
            sides = np.sign(values - budget.value).reshape(grid.shape)
            crosses = sides[:-1] * sides[1:] <= 0
            nearest = np.where(crosses, np.abs(grid[:-1] + grid[1:]), np.inf).argmin(axis=0)
            start = np.where(crosses.any(axis=0), grid[nearest, rows], np.nan)
            grid = np.linspace(start, grid[nearest + 1, rows], SECTIONS + 1)
        return grid[0]

    @property
    def is_empty(self) -> bool:
        """Whether no point has the fixed values and meets the budget."""
        free = cloud_in(self.wide_box[:, self.free]) if self.free else np.zeros((1, 0))
        with np.errstate(all="ignore"):
            return not np.isfinite(self.completed(free)).all(axis=1).any()
