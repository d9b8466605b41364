"""The lowest point of a curve or surface within a `Space`, and where it lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
from scipy.optimize import differential_evolution

from ladder.arrays import Floats
from ladder.fitting.law.formulas import spaced_rows
from ladder.fitting.optimum.space import CLOUD_SIZE, SECTIONS, Function, Space, cloud_in

NEAR = 1e-4  # a short distance, in standard places
_POPULATION, _GENERATIONS = 12, 60  # for each free input
_FLAT = 1e-9  # of the range of the heights among the data
_LEVEL = 100  # times the tolerance; the most by which the surface may fall over `NEAR` from a lowest point
_SMALL = 0.05  # a quantile
_NARROWINGS = 4
_DIGITS = 9  # of a place; points that differ only beyond them would bracket no lowest point


class Lies(Enum):
    AMONG_DATA = "among the data"
    BEYOND_DATA = "beyond the data"
    AT_EDGE = "at the data's edge"  # the surface goes on falling beyond it
    NOWHERE = "nowhere"


@dataclass(frozen=True, eq=False)
class Search:
    """A turn among the data is preferred to a lower one near them, and that to a lower one far away."""

    height: Function
    space: Space
    parts: Sequence[Function] = ()  # heights of which `height` is an average

    @property
    def places(self) -> Floats:
        """Those of all the inputs at the lowest point; NaN if it lies nowhere."""
        return self._outcome[0]

    @property
    def point(self) -> Floats:
        """The inputs at those places."""
        return self.space.inputs_at(self.places[None])[0]

    @property
    def lies(self) -> Lies:
        return self._outcome[1]

    @property
    def turns(self) -> bool:
        return self.lies in (Lies.AMONG_DATA, Lies.BEYOND_DATA)

    @cached_property
    def turns_among_data(self) -> bool:
        """Quicker than `lies`, as it does not look beyond them."""
        if self._lowest_among_data is None:
            return False
        return self._is_a_hollow(self._lowest_among_data, self.space.data_box, among_data=True)

    @cached_property
    def _lowest_among_data(self) -> Floats | None:
        return self._lowest(self.space.data_box, among_data=True)

    @cached_property
    def _outcome(self) -> tuple[Floats, Lies]:
        space = self.space
        if not space.free:
            return self._turn_at(np.zeros(0))
        among = self._lowest_among_data
        if among is not None and self.turns_among_data:
            return self._turn_at(among)
        for box in (space.near_box, space.wide_box):
            beyond = self._lowest(box, among_data=False)
            if beyond is not None and self._is_a_hollow(beyond, box, among_data=False) and self._a_part_turns:
                return self._turn_at(beyond)
        if among is None:
            return self._nowhere
        return space.completed(among[None])[0], Lies.AT_EDGE

    @cached_property
    def _a_part_turns(self) -> bool:
        """Valleys that fall for ever and drift apart have an average that turns, which is no optimum."""
        return not self.parts or any(Search(part, self.space).turns for part in self.parts)

    @property
    def _nowhere(self) -> tuple[Floats, Lies]:
        return np.full(self.space.input_count, np.nan), Lies.NOWHERE

    def _turn_at(self, free: Floats) -> tuple[Floats, Lies]:
        places = self.space.completed(free[None])
        if np.isnan(places).any():
            return self._nowhere
        is_among = self.space.region.holds(self.space.inputs_at(places))[0]
        return places[0], Lies.AMONG_DATA if is_among else Lies.BEYOND_DATA

    @cached_property
    def _some_rows(self) -> Floats:
        x = self.space.region.x
        return x[spaced_rows(len(x), CLOUD_SIZE)]

    @cached_property
    def _unit(self) -> float:
        """Heights are compared by their logarithm above this, so that the smallest of many decades still differ."""
        sizes = np.abs(self.height(self._some_rows))
        return float(np.nanquantile(sizes, _SMALL) or np.nanmax(sizes) or 1.0)

    @cached_property
    def _tolerance(self) -> float:
        heights = np.arcsinh(self.height(self._some_rows) / self._unit)
        return _FLAT * float(np.nanmax(heights) - np.nanmin(heights))

    @np.errstate(all="ignore")
    def _heights(self, free: Floats, among_data: bool) -> Floats:
        """On a scale of their own, and infinite where a point is not allowed."""
        x = self.space.inputs_at(self.space.completed(free))
        allowed = np.isfinite(x).all(axis=1)
        if among_data:
            allowed &= self.space.region.holds(x)
        heights = np.full(len(x), np.inf)
        if allowed.any():
            heights[allowed] = np.arcsinh(self.height(x[allowed]) / self._unit)
        return np.nan_to_num(heights, nan=np.inf, posinf=np.inf)

    @np.errstate(all="ignore")
    def _lowest(self, box: Floats, among_data: bool) -> Floats | None:
        """The free inputs' places at the lowest point of the box, unless it has no point that is allowed."""
        free = self.space.free
        rows = self.space.region.inputs.standard(self._some_rows)[:, free]
        cloud = np.unique(np.concatenate([cloud_in(box[:, free]), rows]).round(_DIGITS), axis=0)
        heights = self._heights(cloud, among_data)
        if np.isinf(heights.min()):
            return None
        if len(free) == 1:
            return self._narrowed(cloud, heights, among_data)
        return differential_evolution(
            lambda columns: self._heights(columns.T, among_data),
            box[:, free].T,
            init=cloud[np.argsort(heights)[: _POPULATION * len(free)]],
            maxiter=_GENERATIONS * len(free),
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
            around = np.linspace(line[max(best - 1, 0)], line[min(best + 1, len(line) - 1)], SECTIONS + 1)
            line = np.unique(np.concatenate([around, line[best : best + 1]]).round(_DIGITS), axis=0)
            heights = self._heights(line, among_data)
        return line[heights.argmin()]

    def _is_a_hollow(self, free: Floats, box: Floats, among_data: bool) -> bool:
        """Whether there are allowed points on every side, and the surface is higher at each face of the box."""
        least, greatest = box[:, self.space.free]
        forwards = np.eye(free.size)[least < greatest]
        moves = np.concatenate([forwards, -forwards])
        neighbours = free + NEAR * moves
        if not ((least <= neighbours) & (neighbours <= greatest)).all():
            return False
        here, around = self._heights(free[None], False), self._heights(neighbours, among_data)
        if not (np.isfinite(around) & (around >= here - _LEVEL * self._tolerance)).all():
            return False
        faces = np.select([moves > 0, moves < 0], [greatest, least], free)
        return bool((self._heights(faces, False) > here + self._tolerance).all())
