"""The mean of several ladders that were drawn independently from the same samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ladder.arrays import Floats, described, padded, unpadded
from ladder.learning.level import Level
from ladder.learning.model import Model


@dataclass(frozen=True, eq=False)
class Draws:
    weights: Floats = described("each ladder's weights, padded with NaN", "drawn_level", "draw", "drawn_weight")


def _fields_of(model: Any, **changed: Any) -> dict[str, Any]:
    return {each.name: getattr(model, each.name) for each in fields(Model)} | changed


@dataclass(frozen=True, eq=False)
class MeanOfDraws(Model):
    """Its `levels` are the first ladder's. The others differ only in their weights, which its `state` holds."""

    @classmethod
    def of(cls, model: Any, state: Draws | None) -> Self:
        return cls(**_fields_of(model, state=state))

    def ladders(self, count: int) -> list[Model]:
        """Before the first level they are all h_0."""
        return [Model(**_fields_of(self, levels=self._levels_of(draw), state=None)) for draw in range(count)]

    def _levels_of(self, draw: int) -> tuple[Level, ...]:
        return tuple(
            replace(level, weights=unpadded(self.state.weights[k, draw])) for k, level in enumerate(self.levels)
        )

    @cached_property
    def _ladders(self) -> list[Model]:
        return self.ladders(self.state.weights.shape[1] if self.depth else 1)

    def with_levels(self, first: Level, weights: Sequence[Floats]) -> Self:
        """With one more level in each ladder."""
        below = list(self.state.weights[: self.depth]) if self.depth else []
        return replace(self.extended(first), state=Draws(padded([*below, padded(weights)])))

    def outputs(self, position: Floats, depth: int) -> Iterator[Floats]:
        for values in zip(*(ladder.outputs(position, depth) for ladder in self._ladders), strict=True):
            yield np.mean(values, axis=0)

    def _inside(self, x: Floats, early_exit: bool = True) -> tuple[Floats, bool]:
        total = np.zeros(x.size)
        for ladder in self._ladders:
            y, unserved = ladder._inside(x, early_exit)
            total += y
        return total / len(self._ladders), unserved
