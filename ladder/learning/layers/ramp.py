"""Piecewise-linear layers: a Lipschitz class, as Theorem 1 says the rungs are."""

import math
from functools import cached_property

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.errors import require_memory
from ladder.gibbs.ramp import RampGibbs, absolute_pair_energies
from ladder.learning.layers.protocol import Design, Draw
from ladder.problem.rungs import Rung


def locate(nodes: Floats, value: Floats) -> tuple[Integers, Floats]:
    """The cell of each value, and how far along it the value lies, clamped to the nodes."""
    cell = np.searchsorted(nodes[1:-1], value, side="right")
    return cell, ((value - nodes[cell]) / np.diff(nodes)[cell]).clip(0, 1)


class RampFamily:
    """F is η·c_j at the nodes and linear between them, with |c_j| ≤ B and |c_(j+1) − c_j| ≤ S.

    Each sign of the input has a chain of its own. S lets F cross its whole range in half of the span.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        nodes = np.union1d(design.knots, design.span)
        left, right = nodes[nodes < 0], nodes[nodes >= 0]
        self.nodes = [
            left if left.size > 1 else np.union1d(left, [design.span[0] / 2]),
            right if right.size > 1 else np.union1d(right, [design.span[1] / 2]),
        ]
        longest = max(np.diff(side).max() for side in self.nodes)
        self.stride = min(2 * design.budget, math.ceil(4 * design.budget * longest / np.ptp(design.span)))

    @property
    def draw_bytes(self) -> float:
        """The most that a draw holds at once: three tables for one sign's cells, and three more cells' worth."""
        cells = max(map(len, self.nodes)) - 1
        return 8.0 * 3 * (cells + 1) * (2 * self.design.budget + 2) * (2 * self.stride + 1)

    def check_memory(self) -> None:
        require_memory(
            self.draw_bytes,
            f"level {self.design.level} is a ramp with a budget of {self.design.budget:,}; raise precision, or lower "
            "budget or radius",
        )

    @cached_property
    def log_size(self) -> float:
        total, c = 0.0, np.arange(2 * self.design.budget + 1)
        for side in self.nodes:
            paths = np.ones(c.size)
            for _ in side[1:]:
                total += math.log(paths.sum())
                below = np.append(0, np.cumsum(paths / paths.sum()))
                paths = below[np.minimum(c + self.stride + 1, c.size)] - below[np.maximum(c - self.stride, 0)]
            total += math.log(paths.sum())
        return total

    def apply(self, weights: np.ndarray, value: Floats) -> Floats:
        left, right = np.split(self.design.precision * weights, [self.nodes[0].size])
        return np.where(value < 0, np.interp(value, self.nodes[0], left), np.interp(value, self.nodes[1], right))

    def draw(self, value: Floats, residual: Floats, inverse_temperature: float, rng: np.random.Generator) -> Draw:
        left, right = (
            self._draw_side(nodes, value[chosen], residual[chosen], inverse_temperature, rng)
            for nodes, chosen in zip(self.nodes, (value < 0, value >= 0), strict=True)
        )
        return Draw(
            np.concatenate([left.weights, right.weights]),
            left.log_partition + right.log_partition,
            left.log_probability + right.log_probability,
        )

    def _draw_side(
        self, nodes: Floats, value: Floats, residual: Floats, inverse_temperature: float, rng: np.random.Generator
    ) -> Draw:
        """One sign's chain. Its tables are freed before the other's are made."""
        eta, reach, frozen = self.design.precision, self.design.budget, math.isinf(inverse_temperature)
        cell, along = locate(nodes, value)
        pair = absolute_pair_energies(cell, 1 - along, along, residual / eta, nodes.size - 1, reach, self.stride)
        if not frozen:
            pair *= inverse_temperature * eta
        gibbs = RampGibbs(np.zeros(2 * reach + 1), pair, frozen)
        path = gibbs.sample(rng)[0]
        return Draw(path, math.nan if frozen else gibbs.log_partition, gibbs.log_probability(path))

    def approximate(self, rung: Rung) -> np.ndarray:
        weights: list[float] = []
        for nodes in self.nodes:
            wanted = np.rint(rung(nodes) / self.design.precision).clip(-self.design.budget, self.design.budget)
            weights.append(wanted[0])
            for c in wanted[1:]:
                weights.append(min(max(c, weights[-1] - self.stride), weights[-1] + self.stride))
        return np.array(weights, np.int64)
