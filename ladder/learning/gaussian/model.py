"""The model that `gaussian` trains: near-identity layers of bumps, composed, and their revision."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ladder.arrays import Floats, Integers
from ladder.errors import LadderError
from ladder.learning.gaussian.process import SparseProcess
from ladder.learning.gaussian.state import Step
from ladder.learning.predictor import Dilations, check_interval
from ladder.learning.questions import Outside
from ladder.learning.state_model import StateModel

_CHORD_FROM = 0.5  # a forecast continues the chord from this share of the reach


@dataclass(frozen=True, eq=False)
class GaussianLadder(StateModel):
    """Its `state` is a `State`. Inside this class, `rows` have shape (n, p) and are measured in the scales' frame."""

    @property
    def has_layers(self) -> bool:
        return True

    @property
    def dilations(self) -> Dilations:
        return self

    @cached_property
    def steps(self) -> list[Step]:
        return self.state.steps()

    @cached_property
    def processes(self) -> list[SparseProcess]:
        return self.state.processes()

    @property
    def first_trained(self) -> int:
        return int(self.state.first_trained)

    @property
    def output_count(self) -> int:
        return self.steps[0].variance.size

    @property
    def centre(self) -> float:
        return self.ruler.centre

    @property
    def intercept(self) -> Floats:
        return self._as_y(self.origin[1] + self.steps[0].constant[None], (1,))[0]

    def revised(self, processes: Sequence[SparseProcess]) -> Self:
        return replace(self, state=self.state.with_processes(processes))

    def truncated(self, depth: int) -> Self:
        """Its levels stay as they were revised."""
        kept = [replace(process, exits=process.exits[: depth + 1]) for process in self.processes if depth]
        return super().truncated(depth).revised(kept)

    def _placed(self, x: Floats) -> Floats:
        """Rows, from points that are measured from the origin."""
        rows = x.reshape(-1, self.ruler.columns)
        return self.scales.frame.place(rows) if self.scales.frame else rows

    def _as_y(self, y: Floats, arrangement: tuple[int, ...]) -> Floats:
        if self.state.y_rank == 1:
            return y.reshape(arrangement)
        if self.ruler.columns == 1 and len(arrangement) > 1 and arrangement[-1] == 1:  # x is a table of one column
            arrangement = arrangement[:-1]
        return y.reshape(*arrangement, y.shape[1])

    def sizes(self, rows: Floats) -> Floats:
        return np.linalg.norm(rows, self.ruler.norm, axis=1)

    def scale_of(self, rows: Floats) -> Integers:
        """Beyond the reach it is one more than the depth."""
        return np.minimum(self.scales.index(self.sizes(rows)), self.depth + 1)

    # The frozen levels

    def _climb(self, z: Floats, depth: int) -> Iterator[Floats]:
        """h_0 … h_depth without their constants, in units of a scale's edge. Unchained, only the last layer acts."""
        value = self.steps[0].layer(z, z)
        yield value
        for k in range(1, depth + 1):
            if self.chained or k == depth:
                value = value + self.steps[k].layer(value, z)
            yield value

    def layer_input(self, z: Floats, level: int) -> Floats:
        """What the layer of that level is given."""
        return deque(self._climb(z, level - 1 if self.chained else 0), maxlen=1).pop()

    def constant_below(self, level: int) -> Floats:
        """The map's value at the centre, as that level finds it."""
        return np.sum([step.constant for step in self.steps[: level if self.chained else 1]], axis=0)

    def _constant(self, level: int) -> Floats:
        return self.steps[level].constant + (self.constant_below(level) if level else 0)

    def _level_for(self, rows: Floats) -> Integers:
        level = np.minimum(self.scale_of(rows), self.depth)
        return np.where(level < self.first_trained, 0, level)

    def _by_level(self, rows: Floats) -> Iterator[tuple[int, np.ndarray]]:
        """Each level, and which of the points it answers for."""
        level = self._level_for(rows)
        return ((k, level == k) for k in np.unique(level).tolist())

    def _arriving(self, rows: Floats, level: int) -> tuple[Floats, Floats]:
        """h_(k−1) and z, at points that leave after that level."""
        z = rows / self.steps[level].edge
        return self.layer_input(z, level) if level else np.zeros((len(z), 1)), z

    def _at_level(self, rows: Floats, scale: int) -> Floats:
        level = scale if scale >= self.first_trained else 0
        step, (value, z) = self.steps[level], self._arriving(rows, level)
        return self._constant(level) + step.edge * (value + step.layer(value, z))

    def _inside(self, rows: Floats) -> Floats:
        y = np.empty((len(rows), self.output_count))
        for k, mine in self._by_level(rows):
            y[mine] = self._at_level(rows[mine], k)
        return y

    def _drawn_in(self, rows: Floats) -> tuple[Floats, Floats]:
        """The points, with those beyond the reach moved straight in to it, and how many times as far they were."""
        factor = np.maximum(self.sizes(rows) / self.reach, 1)[:, None]
        with np.errstate(invalid="ignore"):
            return rows / factor, factor

    def _chord(self, rows: Floats) -> Floats:
        """The forecast at points beyond the reach."""
        near, factor = self._drawn_in(rows)
        y = self._inside(near)
        return y + (factor - 1) * (y - self._inside(_CHORD_FROM * near)) / (1 - _CHORD_FROM)

    def frozen_variances(self, rows: Floats) -> tuple[Floats, Floats]:
        """Of the frozen levels' answers within the reach, and of a typical label's noise there."""
        of_map, of_noise = np.empty((2, len(rows), self.output_count))
        for k, mine in self._by_level(rows):
            step, (value, z) = self.steps[k], self._arriving(rows[mine], k)
            variance, size = step.edge**2 * step.variance, np.maximum(self.sizes(z), self.state.least_size / step.edge)
            of_map[mine] = np.outer(step.uncertainty(value, z), variance)
            of_noise[mine] = np.outer(size ** (2 * step.choice.noise_power), variance)
        return of_map, of_noise

    def _frozen_half_widths(self, rows: Floats, coverage: float, with_noise: bool) -> Floats:
        near, factor = self._drawn_in(rows)
        (of_map, of_noise), beyond = self.frozen_variances(near), factor[:, 0] > 1
        quantiles = stdtrit(self.state.freedom, (1 + coverage) / 2)[self._level_for(near), None]
        half = quantiles * np.sqrt(of_map + with_noise * of_noise)
        # The bend is what the chord adds to a straight line from the centre. If it is that of a square or a cube, the
        # chord misses by less than is allowed for here.
        factor, constant = factor[beyond], self._constant(self.depth)
        line = constant + factor * (self._inside(near[beyond]) - constant)
        bend = np.abs(self._chord(rows[beyond]) - line)
        units = self.steps[-1].variance ** (0.5 * bool(self.state.bend_by_output))
        half[beyond] = factor * half[beyond] + 2 * factor**2 * units * np.linalg.norm(bend / units, axis=1)[:, None]
        return half

    # The whole model

    def _last_scale(self, process: SparseProcess) -> int:
        """That it answers for. One that has revised every scale also answers beyond them."""
        last = len(process.exits) - 1
        return last + 1 if last == self.scales.depth else last

    def _by_scale(self, scale: Integers) -> Iterator[tuple[int, Integers, list[SparseProcess]]]:
        """Each scale that has points, which they are, and the processes that answer there."""
        for k in np.flatnonzero(np.bincount(scale)).tolist():
            yield (
                k,
                np.flatnonzero(scale == k),
                [process for process in self.processes if k <= self._last_scale(process)],
            )

    def _answer_all(self, processes: Sequence[SparseProcess]) -> bool:
        return sum(process.outputs.size for process in processes) == self.output_count

    def at(self, rows: Floats) -> Floats:
        """y, measured from the origin."""
        y, scale = np.empty((len(rows), self.output_count)), self.scale_of(rows)
        for k, mine, processes in self._by_scale(scale):
            points, part = rows[mine], np.empty((mine.size, self.output_count))
            if not self._answer_all(processes):
                part = self._chord(points) if k > self.depth else self._at_level(points, k)
            for process in processes:
                part[:, process.outputs] = process.values(points, k)
            y[mine] = part
        return y

    def values(self, x: Floats) -> Floats:
        y = self.at(self._placed(x))
        return self._as_y(y, (len(y),))

    def predict(self, x: ArrayLike, outside: Outside = "raise", early_exit: bool = True) -> Floats:
        given = self.inputs.numbers(x)
        y = self.at(self._placed(self.served(given, outside) - self.origin[0]))
        return self._as_y(y + self.origin[1], self.ruler.arrangement(given))

    def predict_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise", of: str = "label"
    ) -> tuple[Floats, Floats]:
        """Limits for each coordinate of y."""
        check_interval(coverage, of)
        given = self.inputs.numbers(x)
        rows = self._placed(self.served(given, outside) - self.origin[0])
        y, scale = self.at(rows) + self.origin[1], self.scale_of(rows)
        half = np.empty(y.shape)
        for k, mine, processes in self._by_scale(scale):
            if not self._answer_all(processes):
                half[mine] = self._frozen_half_widths(rows[mine], coverage, of == "label")
            for process in processes:
                quantile = stdtrit(process.freedom, (1 + coverage) / 2)
                half[np.ix_(mine, process.outputs)] = quantile * process.deviations(rows[mine], k, of == "label")
        arrangement = self.ruler.arrangement(given)
        return self._as_y(y - half, arrangement), self._as_y(y + half, arrangement)

    # Its dilations, which are those of the map less its intercept

    def outputs(self, position: Floats, depth: int) -> Iterator[Floats]:
        z, intercept = position.reshape(-1, self.ruler.columns) / self.scales.x_max, self.steps[0].constant
        for k, value in enumerate(self._climb(z, min(depth, self.depth))):
            edge = self.steps[k].edge
            y = value + (self._constant(k) - intercept) / edge
            for process in self.processes:
                if 0 < k < len(process.exits):
                    y[:, process.outputs] = (process.values(edge * z, k) - intercept[process.outputs]) / edge
            yield self._as_y(self.scales.x_max * y, self.ruler.arrangement(position))

    def output(self, position: Floats, depth: int) -> Floats:
        return deque(self.outputs(position, depth), maxlen=1).pop()

    def position(self, x: Floats) -> Floats:
        return self._placed(x - self.origin[0]).reshape(x.shape)

    def base(self, position: Floats) -> Floats:
        """h_0, with its intercept."""
        return self.output(position, 0) + self.intercept - self.origin[1]

    def _require_one_variable(self) -> None:
        if self.ruler.columns > 1 or self.state.y_rank > 1:
            raise LadderError("slopes, exponents and inverses are for a curve of one variable, and this model is a map")

    def derivative(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        self._require_one_variable()
        return super().derivative(x, outside)

    def invert(self, y: ArrayLike) -> Floats:
        self._require_one_variable()
        return super().invert(y)
