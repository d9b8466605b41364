"""The paper's bounds as printed, and the corrected one. docs/guarantees.md derives it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.learning.presets import LevelPlan
from ladder.problem.distribution import PowerLaw
from ladder.problem.rungs import Decomposition
from ladder.problem.scales import Scales


def _quotient(top: Floats, bottom: Floats) -> Floats:
    """With 0/0 = 0: a level with nothing to choose costs nothing at any temperature."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(top == 0, 0.0, top / bottom)


@dataclass(frozen=True, eq=False)
class Ladder:
    """The constants that the bounds are made of, one per level."""

    gammas: Floats  # γ_1 … γ_d
    radii: Floats
    log_sizes: Floats
    temperatures: Floats
    samples: int

    @classmethod
    def planned(cls, plans: Sequence[LevelPlan], scales: Scales, samples: int) -> "Ladder":
        columns = np.array([(plan.design.radius, plan.log_size, plan.temperature) for plan in plans]).T
        return cls(scales.gammas[1:], columns[0], columns[1], columns[2], samples)

    @property
    def sizes(self) -> Floats:
        """s_k = γ_k ρ_k."""
        return self.gammas * self.radii

    @property
    def gaps(self) -> Floats:
        """λ_k − λ_(k+1)."""
        return -np.diff(self.temperatures, append=0.0)

    def _chained(self, variance: Floats) -> float:
        terms = 2 * self.gaps * np.cumsum(self.log_sizes) + _quotient(variance, self.samples * self.gaps)
        return float(terms.sum()) if np.isfinite(terms).all() else math.inf

    def theorem3(self) -> float:
        return self._chained(self.radii**2 / 2)

    def eq23(self) -> float:
        return self._chained(8 * self.sizes**2)

    def eq24(self) -> float:
        return float(4 * self.sizes @ np.sqrt(np.cumsum(self.log_sizes) / self.samples))

    def eq29(self, factor: float) -> float:
        """NaN unless Theorem 4's factor is positive."""
        return self.eq24() / factor if factor > 0 else math.nan

    def eq30(self) -> float:
        return float(self.radii.sum() * math.sqrt(self.log_sizes.sum() / self.samples))


def theorem4_factor(beta: float, alpha: float, c1r: float, power: float = 1.0) -> float:
    """1 − β^(power − α)(1 + C1R(1 − 1/β)). The paper prints `power` = 1; the change of variable gives 2."""
    return 1 - beta ** (power - alpha) * (1 + c1r * (1 - 1 / beta))


def example2_ratio(span: float, depth: int, growth: float = 1.0, first: int = 1) -> float:
    """Λ of Example 2, for R/ε = `span` and ρ_k ∝ β^(growth·k). The denominator's sum starts at k = `first`."""
    gammas = span ** (np.arange(depth + 1) / depth - 1)
    top = gammas[1:] ** (1 + growth) @ np.sqrt(np.arange(1, depth + 1))
    return float((top / (gammas[first:] ** growth).sum()) ** 2 / depth)


def approximation_error(plan: LevelPlan) -> tuple[float, float]:
    """δ_k, the sup distance of one member of W_k from the clamped rung: as measured, and with a margin for
    what lies between the points measured."""
    rung, knots = plan.design.rung, plan.design.knots
    assert rung is not None
    position = np.linspace(-rung.target.x_max, rung.target.x_max, 4097)
    far = 2 * np.abs([*plan.design.span, *rung.domain]).max()
    special = np.concatenate([knots, np.nextafter(knots, -np.inf), [-far, far]])
    u = np.concatenate([rung.target.dilation(rung.lower, position), special])
    wanted = np.concatenate([rung.at_position(position), rung(special)])
    member = 0.0 if plan.family is None else plan.family.apply(plan.family.approximate(rung), u)
    measured = float(np.abs(member - wanted).max())
    return measured, measured + min(measured, float(np.abs(np.diff(wanted[: position.size])).max()))


def linear_base_error(law: PowerLaw, facts: Decomposition) -> float:
    """e_0: what h_0 = f'(0)x adds to the first scale's risk."""
    x, weights = law.quadrature(1, 1024)
    second_moment = law.probabilities[0] * (weights * x**2).sum()
    return float(facts.stretch[0] * facts.m2 / (2 * law.scales.beta) * second_moment)


def corrected_bound(ladder: Ladder, law: PowerLaw, stretch: Floats, errors: Floats, base_error: float = 0.0) -> float:
    """A bound on the mean risk that needs no realizability. `errors` are the δ_k, and `stretch` the Lipschitz
    constants of I + ψ_k."""
    p, n, s, temperatures = law.probabilities, ladder.samples, ladder.sizes, ladder.temperatures
    chosen = (
        temperatures * ladder.log_sizes + _quotient(p * s**2, 2 * n * temperatures) + 2 * s * np.sqrt(p * (1 - p) / n)
    )
    own = np.where(ladder.log_sizes > 0, chosen, 0.0) + ladder.gammas * p * errors
    carried, total = base_error, 0.0
    for k, term in enumerate(own.tolist()):
        carried = term + (carried * law.scales.beta ** (2 - law.alpha) * float(stretch[k]) if k else carried)
        total += carried
    return total
