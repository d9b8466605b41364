"""The geometric scales of Section 4."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats, Integers
from ladder.errors import MAX_DEPTH, MAX_RANGE, LadderError
from ladder.problem.frame import TableFrame


@dataclass(frozen=True)
class Scales:
    """Scale k = 1 … depth is X_k = {edges[k−1] ≤ |x| < edges[k]}; `x_max` is R.

    Scales that were chosen for a table have a `frame`, in which x is measured. Their first takes in all below ε too.
    """

    x_max: float
    beta: float
    depth: int
    frame: TableFrame | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not self.beta > 1:
            raise LadderError(f"beta must be above 1, not {self.beta:g}")
        if not 1 <= self.depth <= MAX_DEPTH:
            raise LadderError(f"depth must be from 1 to {MAX_DEPTH}, not {self.depth}")
        if self.depth * math.log(self.beta) > math.log(MAX_RANGE) * (1 + 1e-12):
            raise LadderError(f"the range beta**depth is past the limit of {MAX_RANGE:g}: lower beta or depth")

    @classmethod
    def spanning(cls, x_min: float, x_max: float, depth: int) -> "Scales":
        if not 0 < x_min < x_max:
            raise LadderError(f"x_min must be above 0 and below x_max ({x_max:g}), not {x_min:g}")
        if x_max / x_min > MAX_RANGE:
            raise LadderError(f"the range x_max/x_min is past the limit of {MAX_RANGE:g}: raise x_min")
        return cls(x_max, (x_max / x_min) ** (1 / depth), depth)

    def grown(self, trained: int, depth: int | None, largest: float = 0.0) -> "Scales":
        """With the same ε and β, and `depth` scales in all, or else the fewest that hold an |x| of `largest`."""
        if depth is None:
            depth = max(trained + 1, self.depth + math.floor(math.log(largest / self.x_max, self.beta)))
            while self._at_depth(depth).x_max <= largest:
                depth += 1
        if depth <= trained:
            raise LadderError(f"the ladder has {trained} levels already, so depth must be above that, not {depth}")
        if (scales := self._at_depth(depth)).x_max <= largest:
            raise LadderError(
                f"the data reach |x| = {largest:g}, but {depth} scales end at {scales.x_max:g}: raise depth"
            )
        return scales

    def _at_depth(self, depth: int) -> "Scales":
        Scales(self.x_max, self.beta, depth)  # within the limits, so the power cannot overflow
        return Scales(self.x_max * self.beta ** (depth - self.depth), self.beta, depth, self.frame)

    @cached_property
    def gammas(self) -> Floats:
        """γ_0 … γ_d (eq. 6)."""
        return np.array([self.beta ** (k - self.depth) for k in range(self.depth + 1)], float)

    @cached_property
    def edges(self) -> Floats:
        edges = self.x_max * self.gammas
        # A typed x_min comes back from beta a few roundings off, and must still lie in scale 1.
        typed = float(f"{edges[0]:.8g}")
        if 0 < edges[0] - typed < 1e-13 * typed:
            edges[0] = typed
        return edges

    @property
    def x_min(self) -> float:
        """ε."""
        return float(self.edges[0])

    @property
    def first(self) -> int:
        """The scale of the points below ε."""
        return int(self.frame is not None)

    def index(self, x: ArrayLike) -> Integers:
        """Each point's scale: `first` below ε, and depth + 1 from R on."""
        return np.searchsorted(self.edges[self.first :], np.abs(x), side="right") + self.first

    def beyond(self, factor: float, points: int) -> Floats:
        """`points` values on each side from R to `factor` times R, evenly in log|x|."""
        return np.outer([-1.0, 1.0], self.x_max * factor ** ((np.arange(points) + 0.5) / points))

    def band_grid(self, level: int, points: int) -> Floats:
        """`points` values on each side of scale `level`, of shape (2, points), one in each equal step of log|x|.

        Their places within the steps follow the golden ratio, so they cannot keep time with a layer's knots.
        """
        steps = np.arange(points)
        along = (steps + 0.01 + 0.98 * ((0.5 + steps * (math.sqrt(5) - 1) / 2) % 1)) / points
        return np.outer([-1.0, 1.0], self.edges[level - 1] * self.beta**along)


@dataclass(frozen=True)
class GivenScales:
    """What a user has said of the scales; None leaves a choice open."""

    x_max: float | None = None
    x_min: float | None = None
    beta: float | None = None
    depth: int | None = None

    def fixed(self) -> Scales:
        """With `DEFAULT_SCALES` for what is open."""
        x_max, depth = self.x_max or DEFAULT_SCALES.x_max, self.depth or DEFAULT_SCALES.depth
        if self.x_min is None:
            return Scales(x_max, self.beta or DEFAULT_SCALES.beta, depth)
        if self.beta is not None:
            raise LadderError("beta and x_min are both set, but each follows from the other: give one")
        return Scales.spanning(self.x_min, x_max, depth)

    def holding(self, x: Floats) -> Scales:
        """The same, but R is just above the largest |x| unless it is given."""
        largest = float(np.abs(x).max())
        if self.x_max is not None and largest >= self.x_max:
            raise LadderError(f"the data reach |x| = {largest:g}, but x_max is {self.x_max:g}: raise x_max or omit it")
        return replace(self, x_max=self.x_max or largest * (1 + 1e-9)).fixed()


DEFAULT_SCALES = Scales(1.0, 2.0, 5)


def empty_scales_message(counts: ArrayLike) -> str | None:
    """A warning that names the scales with no samples, if there are any."""
    empty = np.flatnonzero(np.asarray(counts) == 0) + 1
    if not empty.size:
        return None
    spans = np.split(empty, np.flatnonzero(np.diff(empty) > 1) + 1)
    names = ", ".join(f"{span[0]} to {span[-1]}" if len(span) > 5 else ", ".join(map(str, span)) for span in spans)
    return f"no samples in scale{'s' * (empty.size > 1)} {names}: nothing is learned there"
