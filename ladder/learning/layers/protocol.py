"""What a layer family must provide. docs/extending.md walks through an example."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ladder.arrays import Floats

if TYPE_CHECKING:
    from ladder.problem.rungs import Rung


@dataclass(frozen=True, eq=False)
class Design:
    """The preset's choices for one level. A family must be a function of these alone."""

    level: int  # k
    span: tuple[float, float]  # the interval that the layer's input lies in
    knots: Floats  # τ increasing points of it
    radius: float  # ρ_k: no member may exceed it in absolute value
    precision: float  # η
    budget: int  # ⌊ρ_k/η⌋
    rung: "Rung | None" = None  # ψ_k, where the preset knows the target


@dataclass(frozen=True, eq=False)
class Draw:
    """One exact draw from a Gibbs measure. The logarithms are NaN where they cost too much to compute."""

    weights: np.ndarray  # one-dimensional and finite; `apply` gets them back as floats
    log_partition: float = math.nan  # log Z; NaN at temperature 0 too
    log_probability: float = math.nan  # of these weights under the measure


class LayerFamily(Protocol):
    """A finite set W_k of functions F(·, w). One whose draws are only approximate says ``exact = False``."""

    @property
    def log_size(self) -> float:
        """log|W_k|."""

    def apply(self, weights: np.ndarray, value: Floats) -> Floats:
        """F(value, weights), for an array of any shape."""

    def draw(self, value: Floats, residual: Floats, inverse_temperature: float, rng: np.random.Generator) -> Draw:
        """An exact draw from P(w) ∝ exp(−inverse_temperature · Σ_i |F(value[i], w) − residual[i]|).

        At ``math.inf`` it is a uniform draw among the minimisers.
        """

    def approximate(self, rung: "Rung") -> np.ndarray:
        """Any member, chosen without data; the nearer to the rung, the smaller `bound_corrected`."""


FamilyFactory = Callable[[Design], LayerFamily]
