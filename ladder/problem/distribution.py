"""Distributions of x over the scales, and samples from them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.errors import LadderError
from ladder.problem.scales import Scales
from ladder.problem.target import Target

_COUNT_STEPS = 32  # on each side of each scale; the coarsest quadrature has two points in each


class Distribution(ABC):
    """μ. A draw picks its scale first, then its place in that scale, so no power of the range is ever formed."""

    def __init__(self, scales: Scales, log_mass: Floats) -> None:
        self.scales = scales
        mass = np.exp(log_mass - log_mass.max())
        self.probabilities: Floats = mass / mass.sum()  # p_k = μ(X_k)

    @abstractmethod
    def _place(self, level: int, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Signs, and log(|x|/inner edge), of draws from one scale."""

    @abstractmethod
    def _mass(self, level: int, x: Floats) -> Floats:
        """The density of log|x|, up to a factor for each scale."""

    def quadrature(self, level: int, points: int) -> tuple[Floats, Floats]:
        """Points of scale `level`, and weights that average over μ given that scale."""
        x = self.scales.band_grid(level, points)
        mass = self._mass(level, x)
        # A scale that μ never visits is still measured, evenly in log|x|.
        return x, mass / mass.sum() if mass.any() else np.full(x.shape, 1 / x.size)

    def sample(self, size: int, rng: np.random.Generator) -> tuple[Floats, Integers]:
        """Independent draws, ordered by scale, and the count in each scale."""
        counts, edges = rng.multinomial(size, self.probabilities), self.scales.edges
        parts = []
        for level in (np.flatnonzero(counts) + 1).tolist():
            sign, along = self._place(level, counts[level - 1], rng)
            parts.append(sign * np.minimum(edges[level - 1] * np.exp(along), np.nextafter(edges[level], 0)))
        return np.concatenate(parts), counts


class PowerLaw(Distribution):
    """The density q(x) ∝ |x|^(−α) of Section 5.2."""

    def __init__(self, scales: Scales, alpha: float) -> None:
        super().__init__(scales, (1 - alpha) * math.log(scales.beta) * np.arange(scales.depth, dtype=np.float64))
        self.alpha = alpha

    def _place(self, level: int, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        sign, uniform = rng.choice([-1.0, 1.0], count), rng.random(count)
        power, span = 1 - self.alpha, math.log(self.scales.beta)
        return sign, uniform * span if power == 0 else np.log1p(uniform * math.expm1(power * span)) / power

    def _mass(self, level: int, x: Floats) -> Floats:
        return (np.abs(x) / np.abs(x).min()) ** (1 - self.alpha)


class Tabulated(Distribution):
    """Constant in log|x| on each of equal steps. `table` has their masses by scale, sign of x and step."""

    def __init__(self, scales: Scales, table: Floats) -> None:
        self._table, self._steps = table, table.shape[-1]
        with np.errstate(divide="ignore"):
            super().__init__(scales, np.log(table.sum(axis=(1, 2))))

    def _place(self, level: int, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        mass = self._table[level - 1].ravel()
        side, step = np.divmod(rng.choice(mass.size, count, p=mass / mass.sum()), self._steps)
        return 2.0 * side - 1, (step + rng.random(count)) / self._steps * math.log(self.scales.beta)

    def _mass(self, level: int, x: Floats) -> Floats:
        along = np.log(np.abs(x) / self.scales.edges[level - 1]) / math.log(self.scales.beta)
        return self._table[level - 1, (x > 0).astype(int), (along * self._steps).astype(int).clip(0, self._steps - 1)]


class Density(Tabulated):
    """A density given as a formula in x, up to a factor."""

    STEPS = 4096

    def __init__(self, scales: Scales, text: str) -> None:
        along = scales.beta ** ((np.arange(self.STEPS) + 0.5) / self.STEPS)
        x = scales.edges[:-1, None, None] * np.outer([-1, 1], along)
        density = nonnegative("distribution", text, x)
        if not density.any():
            raise LadderError(f"the distribution {text!r} is zero on every scale")
        super().__init__(scales, density / density.max() * np.abs(x))


@lru_cache(maxsize=32)
def _function(text: str) -> Callable[[Floats], Floats]:
    from ladder.problem import formula  # SymPy is slow to load

    return formula.vectorise(formula.expression(text))


def nonnegative(what: str, text: str, x: Floats) -> Floats:
    """The values of a formula that is a density or a standard deviation."""
    values = _function(text)(x)
    if (bad := ~(np.isfinite(values) & (values >= 0))).any():
        raise LadderError(
            f"the {what} {text!r} is negative or not finite at x = {x[bad][0]:.4g}; "
            "it applies on both signs of x, so abs(x) may be what is meant"
        )
    return values


def count_steps(scales: Scales, x: Floats) -> tuple[int, ...]:
    """A histogram of x, to stand for the unknown distribution of a user's samples."""
    scale = scales.index(x)
    inside = (scale >= 1) & (scale <= scales.depth)
    if not inside.any():
        raise LadderError(f"no sample has |x| from {scales.x_min:g} to {scales.x_max:g}: set x_min or x_max")
    x, scale = x[inside], scale[inside] - 1
    step = (np.log(np.abs(x) / scales.edges[scale]) / math.log(scales.beta) * _COUNT_STEPS).astype(int)
    cell = (2 * scale + (x > 0)) * _COUNT_STEPS + step.clip(0, _COUNT_STEPS - 1)
    return tuple(np.bincount(cell, minlength=scales.depth * 2 * _COUNT_STEPS).tolist())


def from_counts(scales: Scales, counts: tuple[int, ...]) -> Distribution:
    return Tabulated(scales, np.array(counts, float).reshape(scales.depth, 2, -1))


@lru_cache(maxsize=32)
def make_distribution(scales: Scales, alpha: float, density: str | None = None) -> Distribution:
    return PowerLaw(scales, alpha) if density is None else Density(scales, density)


def label(target: Target, x: Floats, noise: float, rng: np.random.Generator) -> Floats:
    """y = f(x)·(1 + noise·N(0, 1))."""
    return target(x) * (1 + noise * rng.standard_normal(x.shape)) if noise else target(x)
