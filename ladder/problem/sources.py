"""Where a run's samples come from."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ladder.arrays import Floats
from ladder.problem.distribution import Distribution, label, make_distribution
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
    noise: float = 0.0

    @property
    def target(self) -> Target:
        return make_target(self.formula, self.scales.x_max)

    @property
    def distribution(self) -> Distribution:
        return make_distribution(self.scales, self.alpha, self.density)

    @property
    def decomposition(self) -> Decomposition:
        return decompose(self.target, self.scales)

    def noise_at(self, x: Floats) -> Floats:
        """The standard deviation of a label."""
        return self.noise * np.abs(self.target(x))

    def draw(self, size: int, rng: np.random.Generator) -> Samples:
        x, _ = self.distribution.sample(size, rng)
        return Samples(x, label(self.target, x, self.noise, rng))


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

    def read(self) -> Split:
        return Split(self.truth.draw(self.size, stream(self.seed, Stream.SAMPLES)))
