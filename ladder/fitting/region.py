"""The region of the data: the convex hull of the rows on the inputs' axes, as seen from many directions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes

_DIRECTIONS = 512
_MARGIN = 1e-3  # in standard deviations; a point on a line of rows is seldom typed with every digit
_BLOCK = 8192
_THIN = 0.1  # the rows' spread in a direction, in standard deviations, below which inputs move together
_INVOLVED = 0.2  # an input's least part in such a direction


@dataclass(frozen=True, eq=False)
class Region:
    inputs: InputAxes
    x: Floats

    @cached_property
    def _principal(self) -> tuple[Floats, Floats]:
        """The spread of the rows along each of their principal directions, and those directions as columns."""
        places = self.inputs.standard(self.x)
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(places.T, bias=True)))
        return np.sqrt(variances.clip(0)), directions

    @cached_property
    def _slabs(self) -> tuple[Floats, Floats, Floats]:
        """Unit directions, which are denser where the region is thin, and how far the rows reach along each."""
        spreads, principal = self._principal
        count = spreads.size
        random = np.random.default_rng(0).normal(size=(count, _DIRECTIONS * (count > 1)))
        directions = np.column_stack([principal, principal / (spreads + _MARGIN) @ random])
        directions /= np.linalg.norm(directions, axis=0)
        ends = np.array([(along.min(axis=0), along.max(axis=0)) for along in self._along(self.x, directions)])
        return directions, ends[:, 0].min(axis=0) - _MARGIN, ends[:, 1].max(axis=0) + _MARGIN

    def _along(self, x: Floats, directions: Floats) -> Iterator[Floats]:
        for start in range(0, max(len(x), 1), _BLOCK):
            yield self.inputs.standard(x[start : start + _BLOCK]) @ directions

    def holds(self, x: Floats) -> np.ndarray:
        directions, least, most = self._slabs
        inside = [((least <= along) & (along <= most)).all(axis=1) for along in self._along(x, directions)]
        return np.concatenate(inside) & ((self.x.min(axis=0) <= x) & (x <= self.x.max(axis=0))).all(axis=1)

    def distance(self, x: Floats) -> Floats:
        """From the region, in standard deviations; 0 within it."""
        directions, least, most = self._slabs
        beyond = [np.maximum(least - along, along - most).max(axis=1) for along in self._along(x, directions)]
        return np.concatenate(beyond).clip(0)

    @cached_property
    def _thin(self) -> tuple[Floats, Floats]:
        """The principal directions along which the rows hardly spread, and the rows' places along them."""
        spreads, directions = self._principal
        return directions[:, spreads < _THIN], self.inputs.standard(self.x) @ directions[:, spreads < _THIN]

    def off_line(self, x: Floats, slope: float, noise: float) -> Floats:
        """The standard error that an unknown slope along each thin direction leaves at each x.

        The slope's standard deviation is `slope`, less what rows with that `noise` can tell of it.
        """
        directions, rows = self._thin
        along = self.inputs.standard(x) @ directions
        beyond = along - along.clip(rows.min(axis=0) - _MARGIN, rows.max(axis=0) + _MARGIN)
        return beyond * slope * noise / np.hypot(noise, slope * np.sqrt(len(rows) * rows.var(axis=0)))

    def together(self) -> list[int]:
        """The inputs that vary, but hardly apart from one another."""
        parts = np.linalg.norm(self._thin[0], axis=1)
        return np.flatnonzero((parts > _INVOLVED) & (np.ptp(self.x, axis=0) > 0)).tolist()


@dataclass(frozen=True, eq=False)
class LabelledRegion(Region):
    """Each label's rows have a region of their own, in the inputs that hold numbers."""

    def _of_rows(self, chosen: np.ndarray | slice) -> Region:
        return Region(self.inputs.of_columns(self.inputs.numeric), self.x[chosen][:, self.inputs.numeric])

    @cached_property
    def parts(self) -> dict[tuple[int, ...], Region]:
        """By the numbers of their labels."""
        codes = self.x[:, self.inputs.labelled].astype(int)
        return {tuple(key.tolist()): self._of_rows((codes == key).all(axis=1)) for key in np.unique(codes, axis=0)}

    def _by_label(self, x: Floats, ask: Callable[[Region, Floats], np.ndarray], otherwise: float) -> np.ndarray:
        answers = np.full(len(x), otherwise)
        for codes, region in self.parts.items():
            chosen = (x[:, self.inputs.labelled] == codes).all(axis=1)
            if chosen.any():
                answers[chosen] = ask(region, x[chosen][:, self.inputs.numeric])
        return answers

    def holds(self, x: Floats) -> np.ndarray:
        return self._by_label(x, Region.holds, False)

    def distance(self, x: Floats) -> Floats:
        return self._by_label(x, Region.distance, np.inf)

    @cached_property
    def _pooled(self) -> Region:
        return self._of_rows(slice(None))

    def off_line(self, x: Floats, slope: float, noise: float) -> Floats:
        return self._pooled.off_line(x[:, self.inputs.numeric], slope, noise)

    def together(self) -> list[int]:
        return [self.inputs.numeric[index] for index in self._pooled.together()]


def region_of(inputs: InputAxes, x: Floats) -> Region:
    return LabelledRegion(inputs, x) if inputs.labelled else Region(inputs, x)
