"""Distributions of x over the scales, and samples from them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.errors import LadderError
from ladder.problem.directions import spread_directions
from ladder.problem.ruler import Ruler
from ladder.problem.scales import Scales
from ladder.problem.streams import Stream, stream

_COUNT_STEPS = 32  # on each side of each scale; the coarsest quadrature has two points in each


class Distribution(ABC):
    """μ. A draw picks its scale first, then its place in that scale, so no power of the range is ever formed."""

    ruler = Ruler()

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

    def in_each_scale(self, points: int) -> Floats:
        """The x of `rule`, for every scale that has any mass."""
        levels = np.flatnonzero(self.probabilities) + 1
        return np.concatenate([self.rule(k, points)[0] for k in levels.tolist()])

    def rule(self, level: int, points: int) -> tuple[Floats, Floats]:
        """`quadrature`, as a list of points and their weights."""
        x, weights = self.quadrature(level, points)
        return self.ruler.rows(x), weights.ravel()

    def inside_band(self, count: int) -> Floats:
        """A list of points of size below R/β, with their sizes evenly spread."""
        return np.linspace(-1, 1, count) * self.scales.x_max / self.scales.beta

    def beyond(self, factor: float, points: int) -> Floats:
        """A list of points from R to `factor` times R, evenly in log|x|, on the signs that the last scale reaches."""
        return self.scales.beyond(factor, points)[self.quadrature(self.scales.depth, points)[1].any(axis=1)].ravel()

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
    """A density given as a formula in x, up to a factor. With `of_size`, x stands for |x|."""

    STEPS = 4096

    def __init__(self, scales: Scales, text: str, of_size: bool = False) -> None:
        along = scales.beta ** ((np.arange(self.STEPS) + 0.5) / self.STEPS)
        x = scales.edges[:-1, None, None] * np.outer([-1, 1], along)
        density = nonnegative("distribution", text, np.abs(x) if of_size else x)
        if not density.any():
            raise LadderError(f"the distribution {text!r} is zero on every scale")
        super().__init__(scales, density / density.max() * np.abs(x))


class Radial(Distribution):
    """In R^p: ‖x‖ is distributed as |x| is under `sizes`, and the direction is uniform."""

    REPLICATES = 8  # independent sets of quadrature points, whose differences measure the quadrature's error

    def __init__(self, sizes: Distribution, ruler: Ruler) -> None:
        self.scales, self.probabilities, self.ruler, self._sizes = sizes.scales, sizes.probabilities, ruler, sizes

    def _place(self, level: int, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        return self._sizes._place(level, count, rng)

    def _mass(self, level: int, x: Floats) -> Floats:
        return self._sizes._mass(level, x)

    def _at_sizes(self, sizes: Floats, rng: np.random.Generator) -> Floats:
        return sizes[:, None] * spread_directions(sizes.size, self.ruler.columns, self.ruler.norm, rng)

    def quadrature(self, level: int, points: int) -> tuple[Floats, Floats]:
        """Twice `points` in all, as in one dimension. Every run gets the same, with a row for each replicate."""
        rng, count = stream(0, Stream.QUADRATURE, level), 2 * points // self.REPLICATES
        along = (np.arange(count) + rng.uniform(1e-6, 1 - 1e-6, (self.REPLICATES, count))) / count
        sizes = self.scales.edges[level - 1] * self.scales.beta**along
        mass = self._mass(level, sizes)
        mass[~mass.any(axis=1)] = 1
        weights = mass / mass.sum(axis=1, keepdims=True) / self.REPLICATES
        return np.array([self._at_sizes(row, rng) for row in sizes]), weights

    def inside_band(self, count: int) -> Floats:
        return self._at_sizes(np.abs(super().inside_band(count)), stream(0, Stream.QUADRATURE))

    def beyond(self, factor: float, points: int) -> Floats:
        return self._at_sizes(self.scales.beyond(factor, points)[1], stream(0, Stream.QUADRATURE))

    def sample(self, size: int, rng: np.random.Generator) -> tuple[Floats, Integers]:
        sizes, counts = super().sample(size, rng)
        x = rng.standard_normal((size, self.ruler.columns))
        # Rounding must not carry a point over its scale's edge.
        edges = self.scales.edges[np.repeat(np.arange(counts.size), counts)]
        sizes = np.abs(sizes).clip(edges * (1 + 1e-14), edges * self.scales.beta * (1 - 1e-14))
        return x * (sizes / self.ruler.sizes(x))[:, None], counts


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
def make_distribution(
    scales: Scales, alpha: float, density: str | None = None, ruler: Ruler | None = None
) -> Distribution:
    """With a `ruler` of several columns, `alpha` or `density` is that of the size."""
    several = ruler is not None and ruler.columns > 1
    line = PowerLaw(scales, alpha) if density is None else Density(scales, density, several)
    return Radial(line, ruler) if ruler and several else line


def label(target: Callable[[Floats], Floats], x: Floats, noise: float, rng: np.random.Generator) -> Floats:
    """y = f(x)·(1 + noise·N(0, 1)), independently in each coordinate."""
    return target(x) * (1 + noise * rng.standard_normal(x.shape)) if noise else target(x)
