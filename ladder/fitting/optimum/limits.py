"""Intervals for where an optimum lies, and for how it moves with the budget."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.optimum.search import NEAR, Lies, Search
from ladder.fitting.optimum.space import SECTIONS, cloud_in

_OPEN = 0.4  # of a search's reach; an interval that goes further from the point is taken to have no end
_DRAWS, _ZOOMS = 1000, 8
_NEARLY_ALL = 0.8  # of the way to a side of the box in which the draws are searched
_FASTEST_ZOOM = 4.0
_STEPS = np.geomspace(1e-7, 1, 2048)  # shares of the way from the point to the end of the search's reach

Draw = Callable[[Floats, int, np.random.Generator], Floats]  # so many surfaces at rows of inputs, one to a row


def _as_inputs(search: Search, limits: Floats) -> Floats:
    """A row of lower places and one of upper places as inputs, widened to hold the point."""
    space, inputs = search.space, search.space.region.inputs
    limits = np.array([np.minimum(limits[0], search.places), np.maximum(limits[1], search.places)])
    is_open = np.abs(limits - search.places) > _OPEN * space.reach
    signs = np.sign([axis.unit for axis in inputs.axes])
    open_ends = np.array([np.where(inputs.logged, 0.0, -np.inf), signs * np.inf])
    return np.sort(np.where(is_open, open_ends, space.inputs_at(limits)), axis=0)


def level_limits(search: Search, may_be_level: Callable[[Floats], np.ndarray]) -> Floats:
    """For one input: the stretch around the point in which the curve may be level, as it is at its lowest."""
    space, centre = search.space, search.places[0]
    ends = []
    for furthest in space.wide_box[:, 0]:
        places = centre + (furthest - centre) * _STEPS[:, None]
        x = space.inputs_at(places)
        leaves_data = not space.region.holds(x[np.abs(places[:, 0] - centre) > NEAR]).any()
        sloping = np.flatnonzero(~may_be_level(x))
        is_open = not sloping.size or (search.lies is Lies.AT_EDGE and leaves_data)
        ends.append(places[-1] if is_open else places[sloping[0]])
    return _as_inputs(search, np.array(ends))


@dataclass(frozen=True)
class _Zoom:
    """A box of the free inputs that suits the spread of the drawn optima."""

    sides: Floats  # from the search's point: a row of steps down, and one of steps up
    limits: Floats  # of the places of all the inputs
    runs_off: np.ndarray  # at which sides the optima press against the end of the search


@dataclass(frozen=True, eq=False)
class DrawnOptima:
    """The lowest points of surfaces that the rows allow, around the lowest point of their mean."""

    search: Search
    draw: Draw
    coverage: float

    def limits(self) -> Floats:
        """A row of lower limits for the inputs, and one of upper limits."""
        if self.search.lies is Lies.AT_EDGE:
            return _as_inputs(self.search, self._with_room_to_run_off())
        return _as_inputs(self.search, self._zoom.limits)

    def limits_of_move(self, start: Search, end: Search) -> Floats:
        """Those of how far each input's place moves, from the optimum of one search nearby to that of another."""
        before, after = self._lowest_places([start, end], self._zoom.sides)
        return self._central(after - before)

    def _central(self, values: Floats) -> Floats:
        return np.quantile(values, [(1 - self.coverage) / 2, (1 + self.coverage) / 2], axis=0)

    @np.errstate(all="ignore")
    def _lowest_places(self, searches: list[Search], sides: Floats) -> list[Floats]:
        """For each search, where each surface is lowest in a box about its point. They share the surfaces."""
        steps = np.concatenate([np.zeros((1, sides.shape[1])), cloud_in(sides)])
        clouds, tables = [], []
        for search in searches:
            places = search.space.completed(search.places[search.space.free] + steps)
            clouds.append(places[np.isfinite(places).all(axis=1)])
            tables.append(search.space.inputs_at(clouds[-1]))
        heights = self.draw(np.concatenate(tables), _DRAWS, np.random.default_rng(0))
        heights = np.nan_to_num(heights, nan=np.inf, posinf=np.inf)
        parts = np.split(heights, np.cumsum([len(cloud) for cloud in clouds[:-1]], dtype=int), axis=1)
        return [cloud[part.argmin(axis=1)] for cloud, part in zip(clouds, parts, strict=True)]

    @cached_property
    def _zoom(self) -> _Zoom:
        """From the data's box, each side is moved until it is about twice as far from the point as the limit is."""
        space = self.search.space
        centre = self.search.places[space.free]
        data = space.data_box[:, space.free] - centre
        # If the fit falls for ever along one input, the others would mean nothing out there: so stay with the data.
        furthest = data if self.search.lies is Lies.AT_EDGE else space.wide_box[:, space.free] - centre
        sides = np.array([np.minimum(data[0], -1), np.maximum(data[1], 1)])
        for _ in range(_ZOOMS):
            sides = sides.clip(*furthest)
            limits = self._central(self._lowest_places([self.search], sides)[0])
            with np.errstate(all="ignore"):
                used = np.nan_to_num((limits[:, space.free] - centre) / sides)
            is_cramped = used > _NEARLY_ALL
            zoom = _Zoom(sides, limits, runs_off=(is_cramped | (np.abs(sides) < NEAR)) & (sides == furthest))
            growth = np.where(is_cramped, _FASTEST_ZOOM, np.maximum(2 * used, 1 / _FASTEST_ZOOM))
            growth[zoom.runs_off | (sides == 0)] = 1.0
            if ((growth > 1 / 2) & (growth < 2)).all():
                break
            sides = sides * growth
        return zoom

    @np.errstate(all="ignore")
    def _with_room_to_run_off(self) -> Floats:
        """The limits, opened where a free input runs off the data's edge and where it takes the solved one along."""
        space = self.search.space
        centre, reached = self.search.places[space.free], [self._zoom.limits]
        for side, index in np.argwhere(self._zoom.runs_off):
            free = np.tile(centre, (SECTIONS, 1))
            free[:, index] = np.linspace(centre[index], space.wide_box[side, space.free[index]], SECTIONS)
            reached.append(space.completed(free))
        places = np.concatenate(reached)
        return np.array([np.nanmin(places, axis=0), np.nanmax(places, axis=0)])
