"""Small realizable ladders, on which the theorems can be run under their own assumptions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from ladder.arrays import Floats
from ladder.learning import joint
from ladder.learning.evaluation import Evaluation, evaluate
from ladder.learning.layers import Design, FiniteFamily
from ladder.learning.layers.finite import Function
from ladder.learning.model import Model
from ladder.learning.presets import LevelPlan, corollary2_temperatures
from ladder.learning.recipe import Recipe
from ladder.learning.training import train_levels
from ladder.problem.distribution import PowerLaw
from ladder.problem.rungs import rungs
from ladder.problem.scales import Scales
from ladder.problem.target import Target, make_target
from ladder.theory.bounds import Ladder


@dataclass(frozen=True, eq=False)
class SmallLadder:
    target: Target
    law: PowerLaw
    families: Sequence[FiniteFamily]
    radii: Floats
    _measured: dict[tuple[int, ...], Evaluation] = field(default_factory=dict)

    @cached_property
    def base(self) -> Model:
        return Model(self.law.scales, self.target.slope, self.target)

    def losses(self, x: Floats) -> list[Floats]:
        return joint.loss_tables(self.base, self.families, x, self.target(x))

    def measure(self, indices: Sequence[int]) -> Evaluation:
        if (key := tuple(map(int, indices))) not in self._measured:
            self._measured[key] = evaluate(joint.member(self.base, self.families, key), self.target, self.law, 512)
        return self._measured[key]

    def constants(self, samples: int, heat: float = 1.0) -> Ladder:
        """At `heat` times Corollary 2's temperatures."""
        gammas, log_sizes = (
            self.law.scales.gammas[1:],
            np.array([family.log_size for family in self.families]),
        )
        temperatures = heat * corollary2_temperatures(gammas * self.radii, log_sizes, samples)
        return Ladder(gammas, self.radii, log_sizes, temperatures, samples)

    def mean_risks(self, constants: Ladder, trials: int) -> tuple[float, float]:
        """The mean risk and chained risk of seeded trainings, by the code that trains every other ladder."""
        plans = [
            LevelPlan(Design(k + 1, rung.domain, np.empty(0), self.radii[k], 0.0, 1), self.families[k], temperature)
            for k, (rung, temperature) in enumerate(
                zip(rungs(self.target, self.law.scales.gammas), constants.temperatures.tolist(), strict=True)
            )
        ]
        evaluations = []
        for seed in range(trials):
            x, _ = self.law.sample(constants.samples, np.random.default_rng(seed))
            model = train_levels(self.base, x, self.target(x), Recipe("paper", layer="finite", seed=seed), plans)
            evaluations.append(self.measure([int(level.weights[0]) for level in model.levels]))
        return float(np.mean([each.risk for each in evaluations])), float(
            np.mean([each.chained_risk for each in evaluations])
        )


def example1_rung(gamma: float, factor: float = 1.0) -> Function:
    """A multiple of Example 1's closed form for tanh at R = 1, with γ = γ_(k−1), clamped beyond its domain."""
    end = np.tanh(gamma) / gamma

    def rung(u: Floats) -> Floats:
        inside = np.clip(u, -end, end)
        return -factor * gamma**2 * inside**3 / (1 + (gamma * inside) ** 2)

    return rung


@lru_cache
def tanh_ladder(depth: int, alpha: float) -> SmallLadder:
    """Each level chooses among five multiples of the true rung, the rung itself included."""
    scales = Scales(1.0, 2.0, depth)
    lower = scales.gammas[:-1].tolist()
    families = [FiniteFamily([example1_rung(gamma, a) for a in (-1.5, 0.0, 0.7, 1.0, 1.5)]) for gamma in lower]
    radii = np.array([float(example1_rung(gamma, -1.5)(np.array(1.0))) for gamma in lower])
    return SmallLadder(make_target("tanh(x)", 1.0), PowerLaw(scales, alpha), families, radii)


def shifted_identity(beta: float, alpha: float, shift: float, depth: int = 2) -> SmallLadder:
    """f(x) = x, where F_1 is 0 or `shift`, and every later layer is 0."""
    families = [
        FiniteFamily([np.zeros_like, lambda u: np.full_like(u, shift)]),
        *[FiniteFamily([np.zeros_like])] * (depth - 1),
    ]
    law = PowerLaw(Scales(1.0, beta, depth), alpha)
    return SmallLadder(make_target("x", 1.0), law, families, np.array([shift, *[1e-12] * (depth - 1)]))
