"""Where a run's samples come from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ladder.problem.samples import Samples
from ladder.problem.scales import Scales
from ladder.problem.streams import Stream, stream

if TYPE_CHECKING:
    from ladder.problem.distribution import Distribution
    from ladder.problem.rungs import Decomposition
    from ladder.problem.target import Target


@dataclass(frozen=True)
class Truth:
    """What is known of a problem apart from its samples. SymPy loads only when the target is asked for."""

    formula: str
    scales: Scales
    alpha: float = 2.0
    density: str | None = None
    noise: float = 0.0

    @property
    def target(self) -> "Target":
        from ladder.problem.target import make_target

        return make_target(self.formula, self.scales.x_max)

    @property
    def distribution(self) -> "Distribution":
        from ladder.problem.distribution import make_distribution

        return make_distribution(self.scales, self.alpha, self.density)

    @property
    def decomposition(self) -> "Decomposition":
        from ladder.problem.rungs import decompose

        return decompose(self.target, self.scales)

    def draw(self, size: int, rng: np.random.Generator) -> Samples:
        from ladder.problem.distribution import label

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
