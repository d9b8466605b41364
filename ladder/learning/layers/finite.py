"""A layer family given as a list of functions, and trained by enumeration."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.layers.protocol import Design, Draw

if TYPE_CHECKING:
    from ladder.problem.rungs import Rung

Function = Callable[[Floats], Floats]


class FiniteFamily:
    """The weight is the index of the function. At temperature 0, losses within a part in 1e12 are tied."""

    def __init__(self, functions: Sequence[Function]) -> None:
        if not functions:
            raise LadderError("a finite layer family needs at least one function")
        self.functions = list(functions)

    @property
    def log_size(self) -> float:
        return math.log(len(self.functions))

    def apply(self, weights: np.ndarray, value: Floats) -> Floats:
        return np.zeros_like(value) + self.functions[int(weights[0])](value)

    def log_weights(self, value: Floats, residual: Floats, inverse_temperature: float) -> Floats:
        loss = np.array([np.abs(function(value) - residual).sum() for function in self.functions])
        if math.isinf(inverse_temperature):
            return np.where(loss <= loss.min() + 1e-12 * loss.max(), 0.0, -np.inf)
        return -inverse_temperature * loss

    def draw(self, value: Floats, residual: Floats, inverse_temperature: float, rng: np.random.Generator) -> Draw:
        from scipy.special import logsumexp  # every model imports this module, and few of them train with it

        log_weights = self.log_weights(value, residual, inverse_temperature)
        relative = log_weights - log_weights.max()
        log_total = float(logsumexp(relative))
        index = rng.choice(relative.size, p=np.exp(relative - log_total))
        log_partition = math.nan if math.isinf(inverse_temperature) else log_total + log_weights.max()
        return Draw(np.array([index]), log_partition, relative[index] - log_total)

    def approximate(self, rung: "Rung") -> np.ndarray:
        u = np.linspace(*rung.domain, 257)
        wanted = rung(u)
        return np.array([np.argmin([np.abs(function(u) - wanted).max() for function in self.functions])])


def multiples_of_rung(design: Design) -> FiniteFamily:
    """`layer: finite`: about τ evenly spaced multiples of the true rung that lie within the radius.

    The rung itself is one of them, so the class is realizable, as Section 5 assumes.
    """
    if (rung := design.rung) is None:
        raise LadderError("layer 'finite' is made of the target's rungs, so it needs the preset paper or tight")
    size = np.abs(rung(np.linspace(*rung.domain, 1025))).max()
    half, room = max(1, design.knots.size // 2), design.radius / size if size else 0.0
    parts = max(1, int(half / room)) if room >= 1 else half
    factors = [i / parts for i in range(-half, half + 1) if abs(i / parts) <= room]
    return FiniteFamily([_multiple(rung, factor) for factor in factors])


def _multiple(rung: "Rung", factor: float) -> Function:
    return lambda u: factor * rung(u)
