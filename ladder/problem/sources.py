"""Where a run's samples come from."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.problem import invertibility
from ladder.problem.distribution import Distribution, Radial, from_counts, label, make_distribution, nonnegative
from ladder.problem.maps import Map, Random, make_map
from ladder.problem.ruler import Ruler
from ladder.problem.rungs import Decomposition, decompose
from ladder.problem.samples import Samples
from ladder.problem.scales import Scales
from ladder.problem.streams import Stream, stream
from ladder.problem.target import PlainTarget, Target, any_target, make_target


@dataclass(frozen=True)
class Truth:
    """What is known of a problem apart from its samples."""

    formula: str | tuple[str, ...] | Random  # one formula, or a map in R^p
    scales: Scales
    alpha: float = 2.0
    density: str | None = None
    noise: float = 0.0  # relative
    noise_sd: float | str = 0.0  # additive: a number or a formula in x
    counts: tuple[int, ...] | None = None  # for a user's samples, their histogram in place of a density
    norm: float = 2.0

    @property
    def ruler(self) -> Ruler:
        if isinstance(self.formula, str):
            return Ruler()
        columns = self.formula.dimension if isinstance(self.formula, Random) else len(self.formula)
        return Ruler(0.0, columns, self.norm)

    @property
    def function(self) -> Target | PlainTarget | Map:
        """f, in any dimension."""
        if isinstance(self.formula, str):
            return any_target(self.formula, self.scales.x_max)
        return make_map(self.formula, self.scales.x_max, self.norm)

    def require_rungs(self) -> None:
        """Raise `LadderError` unless f is a diffeomorphism with f(0) = 0, as the paper assumes."""
        if isinstance(self.formula, str):
            make_target(self.formula, self.scales.x_max)
        elif not isinstance(self.formula, Random):
            invertibility.check(make_map(self.formula, self.scales.x_max, self.norm))

    @property
    def has_rungs(self) -> bool:
        try:
            self.require_rungs()
        except LadderError:
            return False
        return True

    @property
    def target(self) -> Target:
        """f, for what needs it to be of one variable."""
        if not isinstance(self.formula, str):
            raise LadderError(
                "this needs a target of one variable; for a map in several dimensions use preset gaussian"
            )
        return make_target(self.formula, self.scales.x_max)

    @property
    def distribution(self) -> Distribution:
        if self.counts is not None:
            sizes = from_counts(self.scales, self.counts)
            return sizes if self.ruler.columns == 1 else Radial(sizes, self.ruler)
        return make_distribution(self.scales, self.alpha, self.density, self.ruler)

    def shifted(self, density: str) -> Distribution:
        """Another distribution over the same scales."""
        return make_distribution(self.scales, 0, density, self.ruler)

    @property
    def decomposition(self) -> Decomposition:
        return decompose(self.target, self.scales)

    @property
    def noisy(self) -> bool:
        return bool(self.noise or self.noise_sd)

    def _added_sd(self, x: Floats) -> Floats | float:
        """In R^p, the formula's x is the size."""
        if not isinstance(self.noise_sd, str):
            return self.noise_sd
        return nonnegative(
            "standard deviation", self.noise_sd, x if self.ruler.columns == 1 else self.ruler.sizes(x)[:, None]
        )

    def noise_at(self, x: Floats) -> Floats:
        """The standard deviation of a label."""
        return np.hypot(self.noise * self.function(x), self._added_sd(x))

    def labels(self, x: Floats, rng: np.random.Generator) -> Floats:
        y = label(self.function, x, self.noise, rng)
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
