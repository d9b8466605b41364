"""The hierarchical model of Section 4."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.level import IDENTITY, TAIL_GRID, Level
from ladder.learning.predictor import Dilations, Predictor, check_interval, check_outside
from ladder.learning.questions import Outside
from ladder.problem.scales import Scales
from ladder.problem.target import Target, make_target

if TYPE_CHECKING:
    from ladder.learning import inference


@dataclass(frozen=True, eq=False)
class Model(Predictor):
    """The paper's model: a `Predictor` that is a stack of layers, h_k = h_(k−1) + F_k(h_(k−1)).

    Its slopes are taken over a fifth of |x| on either side, and all its intervals come from that for a new label, so
    they are wider than they need be. Every other trained model also passes ``isinstance(model, Model)``.

    Attributes
    ----------
    slope, exact_base
        h_0, the model of no levels, is the dilation at γ_0 of `exact_base` if that is given, and ``slope * x`` if not.
    """

    scales: Scales
    slope: float
    exact_base: Target | None = None
    levels: tuple[Level, ...] = ()
    origin: tuple[float, float] = (0.0, 0.0)
    base_record: Level = field(default_factory=Level, repr=False)  # what fitting h_0 found, if it was fitted
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)
    state: Any = field(default=None, repr=False)  # the method's own: a dataclass of `described` arrays
    # In a grown model, the scales that each inherited level was trained in. Its weights stay in their units.
    frames: tuple[Scales, ...] = field(default=(), repr=False)

    @property
    def dilations(self) -> Dilations | None:
        """None in a subclass that predicts in its own way, as the layers then say nothing of its predictions."""
        return self if type(self).predict is Model.predict else None

    @property
    def has_layers(self) -> bool:
        return self.dilations is not None

    @property
    def has_intervals(self) -> bool:
        own = type(self).predict_interval is not Model.predict_interval
        return own or any(record.half_width.size for record in self.records)

    def extended(self, level: Level) -> Self:
        return replace(self, levels=(*self.levels, level))

    def truncated(self, depth: int) -> Self:
        return replace(self, levels=self.levels[:depth], frames=self.frames[:depth])

    def on_scales(self, scales: Scales) -> Self:
        if scales == self.scales:
            return self
        factor = scales.x_max / self.scales.x_max  # every γ_k shrinks by it, so what is measured in γ_k grows
        base, *levels = (replace(each, half_width=factor * each.half_width) for each in self.records)
        return replace(
            self,
            scales=scales,
            exact_base=self.exact_base and make_target(self.exact_base.text, scales.x_max),
            levels=tuple(levels),
            base_record=base,
            frames=(*self.frames, *[self.scales] * (self.depth - len(self.frames))),
        )

    def _unit(self, level: int) -> float:
        return self.scales.x_max / self.frames[level - 1].x_max if level <= len(self.frames) else 1.0

    def layer(self, level: int, value: Floats, position: Floats) -> Floats:
        """F_k, where `value` is h_(k−1)(`position`)."""
        if (unit := self._unit(level)) == 1:
            return self.levels[level - 1](value, position)
        return unit * self.levels[level - 1](value / unit, position / unit)

    @cached_property
    def _inherited(self) -> "Model":
        """The model that this one grew from. It answers on its own scales, so not even rounding changes there."""
        scales = self.frames[-1]
        exact = self.exact_base and make_target(self.exact_base.text, scales.x_max)
        earlier = self.frames[: self.frames.index(scales)]
        return Model(scales, self.slope, exact, self.levels[: len(self.frames)], settings=self.settings, frames=earlier)

    def base(self, position: Floats) -> Floats:
        """h_0."""
        if self.exact_base is None:
            return self.slope * position
        return self.exact_base.dilation(self.scales.gammas[0], position)

    def outputs(self, position: Floats, depth: int) -> Iterator[Floats]:
        """h_0, h_1 … h_depth at `position`, which is x/γ_k for a point of scale k (eq. 7).

        Without the chain, only the last layer acts.
        """
        yield (value := self.base(position))
        for level in range(1, (last := min(depth, self.depth)) + 1):
            if self.chained or level == last:
                value = value + self.layer(level, value, position)
            yield value

    def layer_input(self, position: Floats, level: int) -> Floats:
        """What the layer of that level is given: h_(k−1), or without the chain h_0."""
        return self.output(position, level - 1 if self.chained else 0)

    def output(self, position: Floats, depth: int) -> Floats:
        """h_depth at `position`."""
        return deque(self.outputs(position, depth), maxlen=1).pop()

    def predict(self, x: ArrayLike, outside: Outside = "raise", early_exit: bool = True) -> Floats:
        """The model's y at each x. A point in scale k passes through k levels, and |x| < ε uses h_0.

        Its forecast continues the chord from the range's end back to the last scale's start, or to half of the range if
        that is nearer.
        """
        check_outside(outside)
        points = self.inputs.numbers(x)
        flat = np.ascontiguousarray(points.ravel() - self.origin[0] if self.origin[0] else points.ravel())
        y, unserved = self._inside(flat, early_exit)
        if unserved and outside != "nan" and (beyond := np.abs(flat) >= self.reach).any():
            y[beyond] = self._extrapolate(self.served(points, outside)[beyond] - self.origin[0])
        return (y + self.origin[1] if self.origin[1] else y).reshape(points.shape)

    def predict_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise", of: str = "label"
    ) -> tuple[Floats, Floats]:
        """Lower and upper limits that should hold a new label with probability `coverage`.

        With ``of="curve"`` they are for the curve itself. A stack of layers keeps no measure of its own error, so
        there both are the same.
        """
        check_interval(coverage, of)
        centre, shifted = self.predict(x, outside), self.inputs.numbers(x) - self.origin[0]
        records, tail = self.records, -math.log1p(-coverage)
        if not (known := [record for record in records if record.half_width.size]):
            raise LadderError("this model has seen no samples, so it has no intervals")
        records = tuple(record if record.half_width.size else known[0] for record in records)
        rows = np.array([record.half_width.reshape(2, -1) for record in records])
        widths = np.apply_along_axis(lambda row: np.interp(tail, TAIL_GRID, row), 2, rows)
        widths *= max(1.0, tail / TAIL_GRID[-1])
        level, side = self.level_of(x), (shifted >= 0).astype(int)
        along = np.maximum(np.abs(shifted) / self.scales.edges[level], 1 / self.scales.beta)
        power = np.where(along > 1, 1.0, np.array([record.noise_power for record in records])[level, side])
        half = self.scales.gammas[level] * widths[level, side] * along**power
        return centre - half, centre + half

    @cached_property
    def _compiled(self) -> "inference.StepTables | None":
        from ladder.learning import inference  # Numba is slow to load
        from ladder.learning.layers.step import StepFamily

        kinds = {level.layer for level in self.levels} - {IDENTITY}
        steps = [
            (self._unit(k) * level.knots, self._unit(k) * level.family.heights(level.weights))
            if isinstance(level.family, StepFamily)
            else (np.zeros(1), np.zeros(2))
            for k, level in enumerate(self.levels, 1)
        ]
        return inference.StepTables.build(steps) if steps and self.chained and kinds <= {"step"} else None

    def _inside(self, x: Floats, early_exit: bool = True) -> tuple[Floats, bool]:
        """Outputs, NaN beyond the trained scales, and whether there may be any such."""
        y, unserved = self._through_levels(x, early_exit)
        if self.frames:
            old = np.abs(x) < self._inherited.reach
            y[old] = self._inherited._inside(x[old], early_exit)[0]
        return y, unserved

    def _through_levels(self, x: Floats, early_exit: bool) -> tuple[Floats, bool]:
        compiled, gammas = self._compiled, self.scales.gammas[: self.depth + 1]
        edges = self.scales.edges[: self.depth + 1]
        if compiled is not None and self.exact_base is None:
            return compiled.run(x, x, self.slope, edges, gammas, early_exit)
        scale = np.minimum(self.scales.index(x), self.depth)
        position = np.where(np.abs(x) < self.reach, x / gammas[scale], np.nan)
        value = self.base(position)
        if compiled is not None:
            return compiled.run(x, value * gammas[scale], 1.0, edges, gammas, early_exit)
        climbing = np.flatnonzero(~np.isnan(position))
        for k in range(1, self.depth + 1):
            climbing = climbing[scale[climbing] >= k]
            own = climbing if self.chained else climbing[scale[climbing] == k]
            value[own] += self.layer(k, value[own], position[own])
        return value * gammas[scale], True

    def _extrapolate(self, x: Floats) -> Floats:
        inner = max(self.scales.edges[self.depth - 1], self.reach / 2) if self.depth else 0.0
        ends = np.outer([-1.0, 1.0], [inner, np.nextafter(self.reach, 0)])
        values = self._inside(ends.ravel())[0].reshape(2, 2)
        side = (x > 0).astype(int)
        return values[side, 1] + (np.diff(values) / np.diff(ends))[side, 0] * (x - ends[side, 1])


def is_stack(model: Predictor) -> TypeGuard[Model]:
    """Whether it is made of layers, and predicts by them. Every trained model passes `isinstance`."""
    return Model in type(model).__mro__ and model.dilations is model
