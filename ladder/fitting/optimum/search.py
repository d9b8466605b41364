"""The lowest point of a curve or surface, freely or where a formula in the inputs has a given value."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from ladder.arrays import Floats
from ladder.fitting.law.formulas import spaced_rows
from ladder.fitting.region import Region

# How far beyond the data the search goes: a factor of e^25 on a log axis, and so many of their widths on a linear one.
_LOG_REACH, _LINEAR_REACH = 25.0, 10.0
_OPEN = 0.4  # of that reach; an interval that goes further from the point is taken to have no end
_CLOUD = 9  # 2^this points at a time
_POPULATION = 12  # for each free input
_FLAT = 1e-9  # of the range of the heights among the data
_NEAR = 1e-4  # in standard deviations of an input
_LEVEL = 100  # times the tolerance; the most by which the surface may fall over that distance from a lowest point
_SMALL = 0.05  # a quantile
_SECTIONS, _REFINEMENTS = 32, 10
_NARROWINGS = 4
_DIGITS = 9  # of a standard place; points that differ only beyond them would bracket no lowest point
_DRAWS, _ZOOMS = 1000, 8
_NEARLY_ALL = 0.8  # of the way to a side of the box in which the draws are searched

Function = Callable[[Floats], Floats]  # of rows of inputs


class Lies(Enum):
    AMONG_DATA = "among the data"
    BEYOND_DATA = "beyond the data"
    AT_EDGE = "at the data's edge"  # the surface goes on falling beyond it
    NOWHERE = "nowhere"


@dataclass(frozen=True)
class Constraint:
    """`quantity` must equal `value`. The input `solved` is found from the others."""

    quantity: Function
    value: float
    solved: int


@dataclass(frozen=True, eq=False)
class Search:
    """It moves the free inputs, in standard places."""

    height: Function
    region: Region
    constraint: Constraint | None = None

    @cached_property
    def _free(self) -> list[int]:
        return [at for at in range(self.region.x.shape[1]) if self.constraint is None or at != self.constraint.solved]

    @cached_property
    def _data_box(self) -> Floats:
        places = self.region.inputs.standard(self.region.x)
        return np.array([places.min(axis=0), places.max(axis=0)])

    @cached_property
    def _reach(self) -> Floats:
        inputs = self.region.inputs
        return np.where(inputs.logged, _LOG_REACH / inputs.deviation, _LINEAR_REACH * np.ptp(self._data_box, axis=0))

    @cached_property
    def _wide_box(self) -> Floats:
        """An input that is 0 at its least, such as a dose, is not taken below that."""
        stops_at_zero = self.region.x.min(axis=0) == 0
        return self._data_box + np.array([-self._reach * ~stops_at_zero, self._reach])

    def _solve(self, places: Floats, constraint: Constraint) -> Floats:
        """The solved input's place for each row, the nearest to the data if there are several, or NaN if none."""
        least, most = np.arcsinh(self._wide_box[:, constraint.solved])
        grid = np.tile(np.sinh(np.linspace(least, most, _SECTIONS + 1))[:, None], len(places))
        tried, rows = np.tile(places, (len(grid), 1, 1)), np.arange(len(places))
        for _ in range(_REFINEMENTS):
            tried[:, :, constraint.solved] = grid
            values = constraint.quantity(self.region.inputs.invert(np.concatenate(tried)))
            sides = np.sign(values - constraint.value).reshape(grid.shape)
            crosses = sides[:-1] * sides[1:] <= 0
            step = np.where(crosses, np.abs(grid[:-1] + grid[1:]), np.inf).argmin(axis=0)
            low, high = (np.where(crosses.any(axis=0), grid[end, rows], np.nan) for end in (step, step + 1))
            grid = np.linspace(low, high, _SECTIONS + 1)
        return high

    def _places(self, free: Floats) -> Floats:
        places = np.zeros((len(free), self.region.x.shape[1]))
        places[:, self._free] = free
        if self.constraint is not None:
            places[:, self.constraint.solved] = self._solve(places, self.constraint)
        return places

    def _heights(self, free: Floats, among_data: bool) -> Floats:
        """On a scale of their own, and infinite where a point is not allowed."""
        x = self.region.inputs.invert(self._places(free))
        allowed = np.isfinite(x).all(axis=1) & (self.region.holds(x) if among_data else True)
        heights = np.full(len(x), np.inf)
        if allowed.any():
            heights[allowed] = np.nan_to_num(
                np.arcsinh(self.height(x[allowed]) / self._unit), nan=np.inf, posinf=np.inf
            )
        return heights

    def _cloud(self, box: Floats) -> Floats:
        unit = qmc.Sobol(box.shape[1], scramble=False).random_base2(_CLOUD - (box.shape[1] == 1))
        return box[0] + (box[1] - box[0]) * unit / unit.max()

    @cached_property
    def _some_rows(self) -> Floats:
        return self.region.x[spaced_rows(len(self.region.x), 2**_CLOUD)]

    @cached_property
    def _unit(self) -> float:
        """Heights are compared by their logarithm above this, so that the smallest of many decades still differ."""
        sizes = np.abs(self.height(self._some_rows))
        return float(np.nanquantile(sizes, _SMALL) or np.nanmax(sizes) or 1.0)

    @cached_property
    def _tolerance(self) -> float:
        heights = np.arcsinh(self.height(self._some_rows) / self._unit)
        return _FLAT * float(np.nanmax(heights) - np.nanmin(heights))

    def _lowest(self, box: Floats, among_data: bool) -> Floats | None:
        rows = self.region.inputs.standard(self._some_rows)[:, self._free]
        cloud = np.unique(np.concatenate([self._cloud(box), rows]).round(_DIGITS), axis=0)
        heights = self._heights(cloud, among_data)
        if np.isinf(heights.min()):
            return None
        if box.shape[1] == 1:
            return self._narrowed(cloud, heights, among_data)
        return differential_evolution(
            lambda free: self._heights(free.T, among_data),
            box.T,
            init=cloud[np.argsort(heights)[: _POPULATION * box.shape[1]]],
            maxiter=60 * box.shape[1],
            tol=0,
            atol=self._tolerance,
            rng=0,
            polish=False,
            vectorized=True,
            updating="deferred",
        ).x

    def _narrowed(self, line: Floats, heights: Floats, among_data: bool) -> Floats:
        """With one free input, ever finer grids about the lowest point need a tenth of the calls."""
        for _ in range(_NARROWINGS):
            best = int(heights.argmin())
            sides = np.linspace(line[max(best - 1, 0)], line[min(best + 1, len(line) - 1)], _SECTIONS + 1)
            line = np.unique(np.concatenate([sides, line[best : best + 1]]).round(_DIGITS), axis=0)
            heights = self._heights(line, among_data)
        return line[heights.argmin()]

    def _is_a_hollow(self, free: Floats, box: Floats, among_data: bool) -> bool:
        """Whether there are allowed points on every side, and the surface is higher at each face of the box."""
        moves = np.concatenate([np.eye(free.size), -np.eye(free.size)])[np.tile(box[0] < box[1], 2)]
        faces = np.where(moves > 0, box[1], np.where(moves < 0, box[0], free))
        near = free + _NEAR * moves
        here, around = self._heights(free[None], False), self._heights(near, among_data)
        return bool(
            ((box[0] <= near) & (near <= box[1])).all()
            and (np.isfinite(around) & (around >= here - _LEVEL * self._tolerance)).all()
            and (self._heights(faces, False) > here + self._tolerance).all()
        )

    @cached_property
    def _among_data(self) -> Floats | None:
        """The free inputs at the lowest point of the data's region, if the constraint passes through it."""
        with np.errstate(all="ignore"):
            return self._lowest(self._data_box[:, self._free], among_data=True)

    @property
    def turns_among_data(self) -> bool:
        """Quicker than `lies`, as it does not look beyond them."""
        free = self._among_data
        with np.errstate(all="ignore"):
            return free is not None and self._is_a_hollow(free, self._data_box[:, self._free], among_data=True)

    def _among_or_beyond(self, places: Floats) -> Lies:
        return Lies.AMONG_DATA if self.region.holds(self.region.inputs.invert(places))[0] else Lies.BEYOND_DATA

    @cached_property
    def _found(self) -> tuple[Floats, Lies]:
        """The standard places of every input at the lowest point."""
        with np.errstate(all="ignore"):
            if not self._free:
                only = self._places(np.zeros((1, 0)))
                return only[0], Lies.NOWHERE if np.isnan(only).any() else self._among_or_beyond(only)
            among, wide = self._among_data, self._wide_box[:, self._free]
            if among is not None and self.turns_among_data:
                return self._places(among[None])[0], Lies.AMONG_DATA
            beyond = self._lowest(wide, among_data=False)
            if beyond is not None and self._is_a_hollow(beyond, wide, among_data=False):
                places = self._places(beyond[None])
                return places[0], self._among_or_beyond(places)
            if among is None:
                return np.full(self.region.x.shape[1], np.nan), Lies.NOWHERE
            return self._places(among[None])[0], Lies.AT_EDGE

    @property
    def point(self) -> Floats:
        """The inputs at the lowest point; NaN if it lies nowhere."""
        return self.region.inputs.invert(self._found[0][None])[0]

    @property
    def lies(self) -> Lies:
        return self._found[1]

    @property
    def is_possible(self) -> bool:
        """Whether any point meets the constraint."""
        with np.errstate(all="ignore"):
            free = self._cloud(self._wide_box[:, self._free]) if self._free else np.zeros((1, 0))
            return bool(np.isfinite(self._places(free)).all(axis=1).any())

    def _limits(self, places: Floats) -> Floats:
        """Rows of lower and upper standard places as inputs, widened to hold the point."""
        centre, inputs = self._found[0], self.region.inputs
        places = np.array([np.minimum(places[0], centre), np.maximum(places[1], centre)])
        ends, is_open = inputs.invert(places), np.abs(places - centre) > _OPEN * self._reach
        signs = np.sign([axis.unit for axis in inputs.axes])
        furthest = np.array([np.where(inputs.logged, 0.0, -np.inf), signs * np.inf])
        return np.sort(np.where(is_open, furthest, ends), axis=0)

    def drawn_limits(self, draw: Callable[[Floats, int, np.random.Generator], Floats], coverage: float) -> Floats:
        """The lower and upper limit of each input, from the lowest points of surfaces that `draw` gives."""
        if self.lies is Lies.NOWHERE or not self._free:
            return np.array([self.point, self.point])
        # If the fit falls for ever along one input, the others would mean nothing out there: so stay with the data.
        centre, at_edge = self._found[0][self._free], self.lies is Lies.AT_EDGE
        wide = (self._data_box if at_edge else self._wide_box)[:, self._free]
        box = np.array(
            [
                np.minimum(self._data_box[0, self._free], centre - 1),
                np.maximum(self._data_box[1, self._free], centre + 1),
            ]
        )
        for _ in range(_ZOOMS):
            box = box.clip(*wide)
            with np.errstate(all="ignore"):
                places = self._places(np.concatenate([centre[None], self._cloud(box)]))
            places = places[np.isfinite(places).all(axis=1)]
            heights = draw(self.region.inputs.invert(places), _DRAWS, np.random.default_rng(0))
            lowest = places[np.nan_to_num(heights, nan=np.inf, posinf=np.inf).argmin(axis=1)]
            limits = np.quantile(lowest, [(1 - coverage) / 2, (1 + coverage) / 2], axis=0)
            # Each side of the box should be about twice as far from the point as the limit is.
            sides = box - centre
            with np.errstate(all="ignore"):
                used = np.nan_to_num((limits[:, self._free] - centre) / sides)
            growth = np.where(used > _NEARLY_ALL, 4.0, (2 * used).clip(1 / 4, None))
            at_end = ((used > _NEARLY_ALL) | (np.abs(sides) < _NEAR)) & (box == wide)
            growth[at_end | (sides == 0)] = 1.0
            if ((growth > 0.5) & (growth < 2)).all():
                break
            box = centre + sides * growth
        return self._limits(self._opened(limits, at_end) if at_edge else limits)

    def _opened(self, limits: Floats, ends: np.ndarray) -> Floats:
        """The limits with room for the free inputs to run off at those `ends`, and the solved one with them."""
        centre, reached = self._found[0][self._free], [limits]
        for side, index in np.argwhere(ends):
            free = np.tile(centre, (_SECTIONS, 1))
            free[:, index] = np.linspace(centre[index], self._wide_box[side, self._free[index]], _SECTIONS)
            with np.errstate(all="ignore"):
                reached.append(self._places(free))
        return np.array([np.nanmin(np.concatenate(reached), axis=0), np.nanmax(np.concatenate(reached), axis=0)])

    def level_limits(self, may_be_level: Callable[[Floats], np.ndarray]) -> Floats:
        """For one input: the stretch around the point in which the curve may be level, as it is at its lowest."""
        if self.lies is Lies.NOWHERE or not self._free:
            return np.array([self.point, self.point])
        centre, ends = self._found[0][0], []
        for furthest in self._wide_box[:, 0]:
            places = centre + (furthest - centre) * np.geomspace(1e-7, 1, 2**11)[:, None]
            x = self.region.inputs.invert(places)
            is_open = (
                self.lies is Lies.AT_EDGE and not self.region.holds(x[np.abs(places[:, 0] - centre) > _NEAR]).any()
            )
            ruled_out = np.flatnonzero(~may_be_level(x))
            ends.append(places[ruled_out[0] if ruled_out.size and not is_open else -1])
        return self._limits(np.array(ends))
