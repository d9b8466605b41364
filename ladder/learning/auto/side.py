"""What one sign of x carries from level to level."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from ladder.arrays import Floats, described
from ladder.learning.auto.candidate import Noise


@dataclass(frozen=True, eq=False)
class Line:
    """A broken line over the band: sign(x)·h/R against t = |x|/(Rγ_k)."""

    t: Floats
    v: Floats

    def __call__(self, t: Floats) -> Floats:
        return np.interp(t, self.t, self.v)

    @staticmethod
    def combine(terms: list[tuple[float, "Line"]]) -> "Line":
        t = np.unique(np.concatenate([line.t for _, line in terms]))
        return Line(t, np.sum([weight * line(t) for weight, line in terms], axis=0))


@dataclass(frozen=True)
class Memory:
    """The level below's findings, which set the next level's priors."""

    variance: float  # of h/t at the band's outer edge
    sigma: float
    radius: float
    absolute: float  # 1 for the absolute loss, 0 for the squared
    power: float
    pooled: float  # 1 if the two signs shared a chain
    seen: float  # samples of this sign so far

    @property
    def noise(self) -> Noise:
        return Noise(bool(self.absolute), self.power)

    @staticmethod
    def merge(a: "Memory", b: "Memory") -> "Memory":
        """For a chain that both signs share."""
        lead = a if a.seen > b.seen else b
        if min(a.seen, b.seen) == 0:
            return lead
        sigma, radius = math.sqrt(a.sigma * b.sigma), math.sqrt(a.radius * b.radius)
        return Memory((a.variance + b.variance) / 2, sigma, radius, lead.absolute, lead.power, 1.0, a.seen + b.seen)


@dataclass(frozen=True, eq=False)
class State:
    memory: Floats = described("each sign's Memory", "memory_item")


def pack(memories: list[Memory]) -> State:
    return State(np.array([astuple(memory) for memory in memories], float).ravel())


def unpack(stored: State) -> list[Memory]:
    return [Memory(*row) for row in stored.memory.reshape(2, -1).tolist()]
