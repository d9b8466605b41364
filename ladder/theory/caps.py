"""B_k: the largest loss, anywhere in one scale, of any layer in a set that was fixed without the drawn layer.

A layer adds at most ρ_k, so γ_k(ρ_k + sup|h_(k−1) − f_[γ_k]|) is a cap for all of W_k. That is hundreds of times the
mean loss of a trained layer. A narrower cap takes three steps:

1. Fit a rough layer C to the samples that the prior has seen (`rough_fit`).
2. Round the drawn layer's distance from C up to r, which is ρ_k times a power of two (`Band.tube_radius`).
3. Any layer within r of C has a loss of at most γ_k(r + sup|h_(k−1) + C(h_(k−1)) − f_[γ_k]|) (`Band.cap`).

It depends on the drawn layer, yet costs no share of δ. Once the prior's samples are fixed, these steps give every layer
of W_k a cap of its own without a look at the other samples, and Maurer's inequality is applied to one layer at a time.

Each supremum is taken on a grid, with a margin of the largest change between neighbours. That is not interval
arithmetic; the tests compare the caps with the losses on a finer grid.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.learning.model import Model
from ladder.problem.target import Target

Layer = Callable[[Floats], Floats]

_POINTS = 4097  # on each side of 0: at the largest width, still several to a cell
_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Band:
    """Scale k as level k finds it, on a grid with a row for each sign of x. Only `x` is not divided by γ_k."""

    x: Floats
    gamma: float
    value: Floats  # h_(k−1)
    residual: Floats  # what F should add

    @classmethod
    def of(cls, model: Model, target: Target, level: int) -> "Band":
        """Level 0 stands for |x| < ε, where h_0 predicts alone."""
        edges, gamma = model.scales.edges, float(model.scales.gammas[level])
        x = np.outer([-1.0, 1.0], np.linspace(edges[level - 1] if level else 0.0, edges[level], _POINTS))
        value = model.layer_input(x / gamma, max(level, 1))
        return cls(x, gamma, value, target(x) / gamma - value)

    def _around(self, layer: Layer) -> Floats:
        """The layer at each point of the grid, and as far to either side as its input moves between two points."""
        move = np.abs(np.diff(self.value)).max()
        return layer(np.stack([self.value - move, self.value, self.value + move]))

    def cap(self, centre: Layer, radius: float) -> float:
        """A bound on the noiseless loss of every layer that is within `radius` of `centre`."""
        error = np.abs(self._around(centre) - self.residual).max()
        between_points = np.abs(np.diff(self.residual)).max()
        rounding = _ROUNDING * np.abs(self.value + self.residual).max()
        return self.gamma * float(radius + error + between_points + rounding)

    def tube_radius(self, centre: Layer, layer: Layer, radius: float) -> float:
        """The least of 2ρ, ρ, ρ/2, ρ/4 … within which `layer` stays of `centre`. The target plays no part."""
        distance = float(np.abs(self._around(layer) - self._around(centre)).max())
        if distance == 0:
            return 0.0
        return radius * 2.0 ** math.ceil(math.log2(distance / radius))


def rough_fit(value: Floats, residual: Floats) -> Layer:
    """A broken line through the means of about √m groups of neighbouring samples, for each sign of the input."""
    nodes, heights = [], []
    order = np.argsort(value)
    for side in np.split(order, [np.count_nonzero(value < 0)]):
        if side.size:
            groups = np.array_split(side, math.isqrt(side.size))
            nodes += [value[group].mean() for group in groups]
            heights += [residual[group].mean() for group in groups]
    return lambda u: np.interp(u, nodes, heights)
