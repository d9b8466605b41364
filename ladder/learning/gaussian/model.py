"""The model that `gaussian` trains: near-identity layers of bumps, composed."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.gaussian.state import Step
from ladder.learning.predictor import Dilations, check_interval
from ladder.learning.questions import Outside, unmasked
from ladder.learning.state_model import StateModel

_CHORD_FROM = 0.5  # a forecast continues the chord from this share of the reach


@dataclass(frozen=True, eq=False)
class GaussianLadder(StateModel):
    """Its `state` is a `State`. Inside this class a list of points has shape (n, p), even for p = 1."""

    @property
    def has_layers(self) -> bool:
        return True

    @cached_property
    def steps(self) -> list[Step]:
        return self.state.steps()

    @property
    def dilations(self) -> Dilations:
        return self

    def _rows(self, x: Floats) -> Floats:
        return x.reshape(-1, self.ruler.columns)

    def _sizes(self, rows: Floats) -> Floats:
        return np.linalg.norm(rows, self.ruler.norm, axis=1)

    def _climb(self, z: Floats, depth: int) -> Iterator[Floats]:
        """h_0 … h_depth, in units of a scale's outer edge. Without the chain, only the last layer acts."""
        yield (value := self.steps[0].layer(z, z))
        for k in range(1, depth + 1):
            if self.chained or k == depth:
                value = value + self.steps[k].layer(value, z)
            yield value

    def layer_input(self, z: Floats, level: int) -> Floats:
        """What the layer of that level is given."""
        return deque(self._climb(z, level - 1 if self.chained else 0), maxlen=1).pop()

    def outputs(self, position: Floats, depth: int) -> Iterator[Floats]:
        unit = self.scales.x_max
        for value in self._climb(self._rows(position) / unit, min(depth, self.depth)):
            yield unit * value.reshape(position.shape)

    def output(self, position: Floats, depth: int) -> Floats:
        return deque(self.outputs(position, depth), maxlen=1).pop()

    def base(self, position: Floats) -> Floats:
        return self.output(position, 0)

    def _by_scale(self, rows: Floats) -> Iterator[tuple[Step, np.ndarray, Floats, Floats]]:
        """Each scale's step, which of the points lie in it, and h_(k−1) and z at them. Each leaves early."""
        scale = np.minimum(self.scales.index(self._sizes(rows)), self.depth)
        for k in np.unique(scale).tolist():
            own, step = scale == k, self.steps[k]
            z = rows[own] / step.edge
            yield step, own, self.layer_input(z, k) if k else np.zeros(z.shape), z

    def _inside(self, rows: Floats) -> Floats:
        y = np.empty(rows.shape)
        for step, own, value, z in self._by_scale(rows):
            y[own] = step.edge * (value + step.layer(value, z))
        return y

    def _drawn_in(self, rows: Floats) -> tuple[Floats, Floats]:
        """The points, with those beyond the reach moved straight in to it, and how many times as far they were."""
        factor = np.maximum(self._sizes(rows) / self.reach, 1)[:, None]
        with np.errstate(invalid="ignore"):
            return rows / factor, factor

    def _bend(self, near: Floats, factor: Floats, y: Floats) -> Floats:
        """What the chord adds to the straight line from the origin through the reach."""
        bend, beyond = np.zeros(y.shape), factor[:, 0] > 1
        inner = self._inside(_CHORD_FROM * near[beyond])
        bend[beyond] = (factor[beyond] - 1) * (_CHORD_FROM * y[beyond] - inner) / (1 - _CHORD_FROM)
        return bend

    def values(self, x: Floats) -> Floats:
        near, factor = self._drawn_in(self._rows(x))
        y = self._inside(near)
        return (factor * y + self._bend(near, factor, y)).reshape(x.shape)

    def _require_one_variable(self) -> None:
        if self.ruler.columns > 1:
            raise LadderError("slopes, exponents and inverses are for a curve of one variable, and this model is a map")

    def derivative(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        self._require_one_variable()
        return super().derivative(x, outside)

    def invert(self, y: ArrayLike) -> Floats:
        self._require_one_variable()
        return super().invert(y)

    def predict_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise", of: str = "label"
    ) -> tuple[Floats, Floats]:
        """Limits for each coordinate of y. Beyond the reach they also allow for the bend that the data last showed."""
        check_interval(coverage, of)
        given = unmasked(x)
        near, factor = self._drawn_in(self._rows(self.served(given, outside) - self.origin[0]))
        half = np.empty(near.shape)
        for step, own, value, z in self._by_scale(near):
            relative = (step.error_layer(value, z) ** 2).sum(axis=1)
            if of == "label":
                relative += self._sizes(z) ** (2 * step.choice.noise_power)
            quantile = stdtrit(step.freedom, (1 + coverage) / 2)
            half[own] = quantile * step.edge * np.sqrt(np.outer(relative, step.variance))
        bend = np.linalg.norm(self._bend(near, factor, self._inside(near)), axis=1, keepdims=True)
        # If the bend is that of a square or a cube, the chord misses by less than this.
        half = (factor * half + 2 * factor**2 * bend).reshape(given.shape)
        centre = self.predict(given, outside)
        return centre - half, centre + half
