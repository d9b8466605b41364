"""Where a function reaches a value, and the stretch around that place in which its interval holds the value."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError

_MOST_LISTED = 8
_BISECTIONS = 60  # more than a double's digits

Band = Callable[[Floats], tuple[Floats, Floats]]  # the lower and the upper limit at each place


class SeveralCrossings(Exception):
    """The value at `index` is reached at all these `places`."""

    def __init__(self, index: int, places: Floats) -> None:
        self.index, self.places = index, places


@contextmanager
def listing_crossings(labels: Floats, shift: float = 0.0, advice: str = "") -> Iterator[None]:
    """Turns `SeveralCrossings` into an error that lists their x, each moved by `shift`."""
    try:
        yield
    except SeveralCrossings as several:
        count, listed = several.places.size, [f"{place + shift:.6g}" for place in several.places[:_MOST_LISTED]]
        raise LadderError(
            f"the curve reaches y = {labels[several.index]:g} at {count} values of x: "
            f"{', '.join(listed)}{', …' if count > _MOST_LISTED else ''}{advice}"
        ) from None


def _edge(holds: Callable[[Floats], np.ndarray], inside: Floats, outside: Floats) -> Floats:
    """Where `holds` stops being true on the way from each point of `inside` to that of `outside`."""
    for _ in range(_BISECTIONS):
        halfway = inside / 2 + outside / 2
        held = holds(halfway)
        inside, outside = np.where(held, halfway, inside), np.where(held, outside, halfway)
    return inside


@dataclass(frozen=True, eq=False)
class Inverse:
    """The inverse of `function`, which is searched between the ascending places of `grid`."""

    function: Callable[[Floats], Floats]
    grid: Floats
    known: range  # the steps of the grid that lie among the data
    resolution: Floats | None = None  # at each place; within it, a function with jumps may cross a value raggedly

    @cached_property
    def _heights(self) -> Floats:
        return self.function(self.grid)

    def _steps(self, value: float) -> np.ndarray:
        """The steps that cross `value`: those among the data, or if there are none, the first on each way out."""
        steps = np.flatnonzero(np.diff(self._heights < value))
        first, last = np.searchsorted(steps, [self.known.start, self.known.stop])
        steps = steps[first:last] if first < last else steps[max(first - 1, 0) : last + 1]
        if self.resolution is None or steps.size < 2:
            return steps
        apart = np.diff(self.grid[steps]) > self.resolution[steps[1:]]
        # An odd number close together are one ragged crossing. An even number are a turn.
        runs = np.split(steps, np.flatnonzero(apart) + 1)
        return np.concatenate([run[[run.size // 2] if run.size % 2 else [0, -1]] for run in runs])

    def _refined(self, values: Floats | float, steps: np.ndarray) -> Floats:
        under = self._heights[steps] < values
        return _edge(lambda at: (self.function(at) < values) == under, self.grid[steps], self.grid[steps + 1])

    def places(self, values: Floats) -> Floats:
        """Where each value is reached, or NaN if nowhere. Raises `SeveralCrossings`."""
        steps = np.full(values.size, -1)
        for index, value in enumerate(values):
            crossings = self._steps(value)
            if crossings.size > 1:
                raise SeveralCrossings(index, self._refined(value, crossings))
            if crossings.size:
                steps[index] = crossings[0]
        return np.where(steps < 0, np.nan, self._refined(values, steps))

    def interval(self, values: Floats, band: Band) -> tuple[Floats, Floats]:
        """The stretch around each value's place in which `band` holds that value. An end may be infinite.

        A value that is never reached has the stretch in which the function comes nearest to it, if there is any.
        """
        places = self.places(values)
        least, most = band(self.grid)
        below, above = np.full(values.size, -np.inf), np.full(values.size, np.inf)
        for index, value in enumerate(values):
            held = (least <= value) & (value <= most)
            if np.isnan(places[index]) and held.any():
                places[index] = self.grid[held][np.abs(self._heights[held] - value).argmin()]
            ruled_out = self.grid[(value < least) | (most < value)]
            below[index] = ruled_out[ruled_out < places[index]].max(initial=-np.inf)
            above[index] = ruled_out[ruled_out > places[index]].min(initial=np.inf)

        def holds(at: Floats) -> np.ndarray:
            lower, upper = band(at)
            return (lower <= values) & (values <= upper)

        def end(ruled_out: Floats) -> Floats:
            endless = np.isinf(ruled_out) & ~np.isnan(places)
            return np.where(endless, ruled_out, _edge(holds, places, np.where(endless, places, ruled_out)))

        return end(below), end(above)
