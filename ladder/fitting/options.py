"""What the user asks of a fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ladder.fitting.size import SizeRuler

Limits = tuple[float, float]
NO_LIMITS: Limits = (-math.inf, math.inf)
DIRECTIONS = {None: 0, "increasing": 1, "decreasing": -1}


@dataclass(frozen=True)
class Options:
    """The names are those of `LadderRegressor`'s parameters, which say what each means."""

    inputs: tuple[str, ...] = ("x",)
    origin: tuple[float, float] = (0.0, 0.0)
    limits: Limits | None = None  # with none, the labels and their name decide
    y_name: str = "y"

    # For a law.
    laws: tuple[str, ...] = ()
    correction: bool = True
    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    start: Mapping[str, float] = field(default_factory=dict)
    size: str | None = None
    errors: str | None = None
    labels: tuple[tuple[str, ...], ...] = ()  # for each input, the labels that its values number, if it holds labels

    # For a curve.
    monotone: str | None = None
    most_pieces: int | None = None
    most_push: float | None = None
    rng: np.random.Generator | None = None  # with one, the curve is a draw and not the mean

    @property
    def want_law(self) -> bool:
        """A formula or several inputs get a law. One input alone gets a curve."""
        return bool(self.laws) or len(self.inputs) > 1

    @property
    def is_quick(self) -> bool:
        """Whether a fit costs so little that one may be kept for every part of the rows."""
        return not self.want_law

    @property
    def labelled(self) -> tuple[int, ...]:
        """The inputs that hold labels."""
        return tuple(index for index, labels in enumerate(self.labels) if labels)

    @property
    def ruler(self) -> SizeRuler:
        return SizeRuler(
            self.origin[0], len(self.inputs), labelled=self.labelled, inputs=self.inputs, formula=self.size
        )
