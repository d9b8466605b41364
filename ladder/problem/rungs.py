"""The ladder decomposition (Definition 9), and its measured constants beside Theorem 1's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats, described
from ladder.errors import LadderError
from ladder.problem.scales import Scales
from ladder.problem.target import Target


@dataclass(frozen=True)
class Rung:
    """ψ = f_[upper] ∘ f_[lower]⁻¹ − I on its domain D = f_[lower]((−R, R)), and constant beyond it."""

    target: Target
    lower: float
    upper: float

    @property
    def domain(self) -> tuple[float, float]:
        low, high = np.sort(self.target.dilation(self.lower, [-self.target.x_max, self.target.x_max]))
        return float(low), float(high)

    def _position(self, u: ArrayLike) -> Floats:
        return self.target.inverse(self.lower * np.clip(u, *self.domain)) / self.lower

    def at_position(self, z: Floats) -> Floats:
        """ψ(f_[lower](z)), which needs no inverse."""
        return z * (self.target.secant_change(self.upper * z) - self.target.secant_change(self.lower * z))

    def slope_at_position(self, z: Floats) -> Floats:
        f = self.target
        return (f.slope_change(self.upper * z) - f.slope_change(self.lower * z)) / f.derivative(self.lower * z)

    def bend_at_position(self, z: Floats) -> Floats:
        f, a, b = self.target, self.lower * z, self.upper * z
        change = self.upper * f.second_derivative(b) * f.derivative(a)
        return (change - self.lower * f.derivative(b) * f.second_derivative(a)) / f.derivative(a) ** 3

    def __call__(self, u: ArrayLike) -> Floats:
        return self.at_position(self._position(u))

    def derivative(self, u: ArrayLike) -> Floats:
        """ψ' on the domain."""
        return self.slope_at_position(self._position(u))


def rungs(target: Target, gammas: Sequence[float] | Floats, chained: bool = True) -> list[Rung]:
    """ψ_1 … ψ_d at any scales 0 < γ_0 < … < γ_d ≤ 1. Unless they are `chained`, each starts from γ_0."""
    if len(gammas) < 2 or not (gammas[0] > 0 and gammas[-1] <= 1 and np.all(np.diff(gammas) > 0)):
        raise LadderError("the scale parameters must increase, from above 0 to at most 1")
    return [Rung(target, float(lower if chained else gammas[0]), float(upper)) for lower, upper in pairwise(gammas)]


@dataclass(frozen=True, eq=False)
class Decomposition:
    """What the presets and the bounds know of a target's rungs."""

    m1: float = described("M1, the Lipschitz constant of the target and its inverse")
    m2: float = described("M2, the smoothness constant of the target and its inverse")
    domain: Floats = described("ends of the rung's domain D_k", "level", "end")
    band: Floats = described("inner ends of the two parts of D_k where the level has data", "level", "end")
    supremum: Floats = described("sup of |psi_k|", "level")
    variation: Floats = described("|psi_k| at the left end of D_k plus its total variation", "level")
    lipschitz: Floats = described("measured Lipschitz constant of psi_k", "level")
    lipschitz_bound: Floats = described("Theorem 1's Lipschitz constant, C1 R (gamma_k - gamma_k-1)", "level")
    smoothness: Floats = described("measured smoothness constant of psi_k", "level")
    smoothness_bound: Floats = described("Theorem 1's smoothness constant, C2", "level")
    stretch: Floats = described("Lipschitz constant of I + psi_k, clamped beyond D_k", "level")


def measure(target: Target, gammas: Sequence[float] | Floats, chained: bool = True) -> Decomposition:
    """Measure each rung on 2,049 points of its domain."""
    z = np.sign(target.slope) * np.linspace(-target.x_max, target.x_max, 2049)  # left to right in D_k
    rows = []
    for rung, below in zip(rungs(target, gammas, chained), gammas, strict=False):
        values, slopes = rung.at_position(z), rung.slope_at_position(z)
        rows.append(
            {
                "domain": rung.domain,
                "band": target.dilation(rung.lower, z[[0, -1]] * below / rung.upper),
                "supremum": np.abs(values).max(),
                "variation": abs(values[0]) + np.abs(np.diff(values)).sum(),
                "lipschitz": np.abs(slopes).max(),
                "lipschitz_bound": target.c1r * (rung.upper - rung.lower),
                "smoothness": np.abs(rung.bend_at_position(z)).max(),
                "smoothness_bound": target.m2 * (target.m1**2 + target.m1),
                "stretch": max(1.0, np.abs(1 + slopes).max()),
            }
        )
    return Decomposition(target.m1, target.m2, **{name: np.array([row[name] for row in rows]) for name in rows[0]})


@lru_cache(maxsize=256)
def decompose(target: Target, scales: Scales, chained: bool = True) -> Decomposition:
    return measure(target, scales.gammas, chained)
