"""Where a run's samples come from."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ladder.arrays import Floats
from ladder.problem.distribution import Distribution, from_counts, label, make_distribution, nonnegative
from ladder.problem.rungs import Decomposition, decompose
from ladder.problem.samples import Samples
from ladder.problem.scales import Scales
from ladder.problem.streams import Stream, stream
from ladder.problem.target import Target, make_target


@dataclass(frozen=True)
class Truth:
    """What is known of a problem apart from its samples."""

    formula: str
    scales: Scales
    alpha: float = 2.0
    density: str | None = None
    noise: float = 0.0  # relative
    noise_sd: float | str = 0.0  # additive: a number or a formula in x
    counts: tuple[int, ...] | None = None  # for a user's samples, their histogram in place of a density

    @property
    def target(self) -> Target:
        return make_target(self.formula, self.scales.x_max)

    @property
    def distribution(self) -> Distribution:
        if self.counts is not None:
            return from_counts(self.scales, self.counts)
        return make_distribution(self.scales, self.alpha, self.density)

    @property
    def decomposition(self) -> Decomposition:
        return decompose(self.target, self.scales)

    @property
    def noisy(self) -> bool:
        return bool(self.noise or self.noise_sd)

    def _added_sd(self, x: Floats) -> Floats | float:
        return nonnegative("standard deviation", self.noise_sd, x) if isinstance(self.noise_sd, str) else self.noise_sd

    def noise_at(self, x: Floats) -> Floats:
        """The standard deviation of a label."""
        return np.hypot(self.noise * self.target(x), self._added_sd(x))

    def labels(self, x: Floats, rng: np.random.Generator) -> Floats:
        y = label(self.target, x, self.noise, rng)
        return y + self._added_sd(x) * rng.standard_normal(x.shape) if self.noise_sd else y

    def draw(self, size: int, rng: np.random.Generator) -> Samples:
        x, _ = self.distribution.sample(size, rng)
        return Samples(x, self.labels(x, rng))


@dataclass(frozen=True)
class Split:
    training: Samples
    held_out: Samples | None = None  # None where fresh samples can be drawn from the truth


class Source(Protocol):
    """Generated samples, or a file's rows."""

    @property
    def size(self) -> int:
        """n, the number of training samples."""

    @property
    def truth(self) -> Truth | None: ...

    def read(self) -> Split: ...


@dataclass(frozen=True)
class Generated:
    truth: Truth
    size: int
    seed: int
    inherited: int = 0  # a grown run's samples must be independent of those behind its inherited levels

    def read(self) -> Split:
        return Split(self.truth.draw(self.size, stream(self.seed, Stream.SAMPLES, self.inherited)))
