"""The ladder decomposition in R^p, and its measured Lipschitz constants beside Theorem 1's.

With r = f_[γ_k] − f_[γ_(k−1)], Dr(z) = Df(γ_k z) − Df(γ_(k−1) z), whose norm is at most M2·R·(γ_k − γ_(k−1)). The rung
is r after the inverse of f_[γ_(k−1)], which stretches by at most M1. So the theorem holds in any norm.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ladder.arrays import Floats, described
from ladder.problem.directions import rays, spread_directions
from ladder.problem.maps import Map

_RAYS, _STEPS = 48, 12
_NUDGE = 1e-5  # of R, for the differences that measure a second derivative
_ROUNDING = 8 * np.finfo(float).eps


@dataclass(frozen=True)
class MapRung:
    """ψ = f_[upper] ∘ f_[lower]⁻¹ − I, on the image of the ball under f_[lower]."""

    target: Map
    lower: float
    upper: float

    def __call__(self, value: Floats) -> Floats:
        return self.target.dilation(self.upper, self.target.inverse(self.lower * value) / self.lower) - value

    def slope_at_position(self, z: Floats) -> Floats:
        """Dψ at f_[lower](z), which needs no inverse of f."""
        below = self.target.jacobian(self.lower * z)
        return (self.target.jacobian(self.upper * z) - below) @ np.linalg.inv(below)


@dataclass(frozen=True, eq=False)
class MapDecomposition:
    """Each constant is the largest found on some hundreds of points, so the true one may be a little larger."""

    m1: float = described("M1, the Lipschitz constant of the target and its inverse")
    m2: float = described("M2, the smoothness constant of the target and its inverse")
    lipschitz: Floats = described("measured Lipschitz constant of psi_k", "level")
    lipschitz_bound: Floats = described("Theorem 1's Lipschitz constant, C1 R (gamma_k - gamma_k-1)", "level")


def measure_map(target: Map, gammas: Sequence[float] | Floats) -> MapDecomposition:
    def largest(matrices: np.ndarray) -> Floats:
        return np.linalg.norm(matrices, target.norm, axis=(1, 2))

    z = target.x_max * rays(_RAYS, _STEPS, target.dimension, target.norm)[1:].reshape(-1, target.dimension)
    slopes = target.jacobian(z)
    inverses = np.linalg.inv(slopes)
    m1, m2 = float(max(largest(slopes).max(), largest(inverses).max())), 0.0
    across = spread_directions(len(z), target.dimension, target.norm, np.random.default_rng(1))
    for direction in (z / target.sizes(z)[:, None], across):
        step = _NUDGE * target.x_max * direction
        bend = (target.jacobian(z + step) - target.jacobian(z - step)) / (2 * _NUDGE * target.x_max)
        moved = target.sizes(np.einsum("nij,nj->ni", slopes, direction))
        m2 = max(m2, float(largest(bend).max()), float((largest(inverses @ bend @ inverses) / moved).max()))
    measured = [largest(MapRung(target, *pair).slope_at_position(z)).max() for pair in pairwise(gammas)]
    # At the smallest scales two Jacobians differ by less than their rounding.
    lipschitz = np.maximum(np.array(measured) - _ROUNDING * m1**2, 0)
    return MapDecomposition(m1, m2, lipschitz, 3 * m1 * m2 * target.x_max * np.diff(gammas))
