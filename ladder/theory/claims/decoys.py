"""A realizable class built to mislead the training, whose mean risk is known exactly at any size.

Take one level, and f(x) = x + g(x) with g odd, concave for x > 0 and equal to ρ from R/4 on. At β = 2 the true
rung is then −ρ·sign(x) all over the scale. Every other member is a decoy: it has the opposite sign, and so a loss of
2ρ, on a set of probability `wrong`, and is right elsewhere. The decoys' sets are independent under μ, as the
digits of a uniform number are. So the numbers of samples that they get wrong are independent binomials.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom

from ladder.theory.bounds import Ladder


@dataclass(frozen=True)
class Decoys:
    """In units of ρ."""

    samples: int
    log_size: float  # log|W|, the true rung included; under 700, for |W| to be a double
    wrong: float

    def constants(self, temperature: float) -> Ladder:
        return Ladder(np.ones(1), np.ones(1), np.array([self.log_size]), np.array([temperature]), self.samples)

    def gibbs_risk(self, temperature: float) -> float:
        """The mean risk of a Gibbs draw, which at one level is its chained risk too.

        The true rung has weight 1. If the decoys' weights add up to S, it is drawn with probability
        E[1/(1 + S)] = ∫ exp(−u) E[exp(−uS)] du, and E[exp(−uS)] is a product over the decoys.
        """
        mistakes = np.arange(self.samples + 1)
        weight = np.exp(-2 * mistakes / (self.samples * temperature))
        log_u, step = np.linspace(-40, 4, 221, retstep=True)
        u = np.exp(log_u)
        shortfall = -np.expm1(-np.outer(u, weight)) @ binom.pmf(mistakes, self.samples, self.wrong)
        with np.errstate(divide="ignore"):
            log_transform = math.expm1(self.log_size) * np.log1p(-np.minimum(shortfall, 1))
        return 2 * self.wrong * float(1 - step * np.exp(log_u - u + log_transform).sum())

    def worst_minimiser_risk(self) -> float:
        """The mean risk if a decoy that gets every sample right is taken whenever there is one."""
        flawless = (1 - self.wrong) ** self.samples
        return -2 * self.wrong * math.expm1(math.expm1(self.log_size) * math.log1p(-flawless))

    def __str__(self) -> str:
        return f"decoys wrong on {self.wrong:g} of μ, log|W| = {self.log_size:g}, n = {self.samples}"
