"""A target from the ball in R^p to R^p. Points are rows."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ladder.arrays import Floats
from ladder.problem.directions import rays
from ladder.problem.streams import Stream, stream

RANDOM = "random"
BEND = "bend"  # the random family's parameter
_PUSH = 0.6  # the Lipschitz constant of what each of its two steps adds; under 1, so each can be undone
_SHIFT_SD = 0.5
_NEAR = 1e-4  # of R; within this a formula such as exp(x1) - 1 cancels, and f is integrated from its derivative
_NEWTON_STEPS = 30


class Map(ABC):
    """f on the ball of radius `x_max` in `norm`."""

    text: str

    def __init__(self, dimension: int, x_max: float, norm: float) -> None:
        self.dimension, self.x_max, self.norm = dimension, x_max, norm

    @abstractmethod
    def formula(self, x: Floats) -> Floats:
        """f as it is written."""

    @abstractmethod
    def jacobian(self, x: Floats) -> Floats:
        """[n, i, j] is ∂f_i/∂x_j at the n-th point."""

    def sizes(self, x: Floats) -> Floats:
        return np.linalg.norm(x, self.norm, axis=-1)

    def __call__(self, x: Floats) -> Floats:
        y, near = self.formula(x), np.abs(x).max(axis=1) < _NEAR * min(self.x_max, 1)
        if near.any() and self._is_its_integral:
            y[near] = self._integral(x[near])
        return y

    def _integral(self, x: Floats) -> Floats:
        """Of the derivative, from 0."""
        nodes, weights = np.polynomial.legendre.leggauss(2)
        slopes = sum(w / 2 * self.jacobian((1 + t) / 2 * x) for t, w in zip(nodes, weights, strict=True))
        return np.einsum("nij,nj->ni", slopes, x)

    @cached_property
    def _is_its_integral(self) -> bool:
        """Not if f(0) is other than 0, or f is not smooth there."""
        x = _NEAR * min(self.x_max, 1) * rays(8, 1, self.dimension, self.norm)[1]
        y = self.formula(x)
        return bool(np.abs(self._integral(x) - y).max() <= 1e-9 * np.abs(y).max())

    def dilation(self, gamma: float, x: Floats) -> Floats:
        """f_[γ](x) = f(γx)/γ."""
        return self(gamma * x) / gamma

    def into_ball(self, x: Floats) -> Floats:
        return x / np.maximum(self.sizes(x) / self.x_max, 1)[:, None]

    def inverse(self, y: Floats, guess: Floats | None = None) -> Floats:
        """By Newton's method within the ball, from `guess` or else from 0. Where it finds no such x, f(x) is not y."""
        x = np.zeros(y.shape) if guess is None else guess
        for _ in range(_NEWTON_STEPS):
            step: np.ndarray = np.linalg.solve(self.jacobian(x), (y - self(x))[..., None])[..., 0]
            x = self.into_ball(x + self.into_ball(4 * step) / 4)  # a longer step could leap over the answer
            if np.all(self.sizes(step) <= 1e-9 * self.sizes(x)):  # the error is the square of the last step
                break
        return x


class FormulaMap(Map):
    """One formula in x1 … xp for each coordinate of y."""

    def __init__(self, texts: tuple[str, ...], x_max: float, norm: float) -> None:
        from ladder.problem import formula  # SymPy is slow to load

        super().__init__(len(texts), x_max, norm)
        self.text = f"[{', '.join(texts)}]"
        self._formula, self._jacobian = formula.map_and_jacobian(texts)

    def formula(self, x: Floats) -> Floats:
        return self._formula(x)

    def jacobian(self, x: Floats) -> Floats:
        return self._jacobian(x).reshape(len(x), self.dimension, self.dimension)


@dataclass(frozen=True)
class Random:
    """One member of the family `random`: twice, x ← x + (0.6/c)·(tanh(c·xA + b) − tanh b)·A′, with c = bend·√p.

    Each A and A′ is a random orthogonal matrix, and b is N(0, 0.5²) in each coordinate.
    """

    dimension: int
    bend: float
    seed: int

    def steps(self) -> list[tuple[Floats, Floats, Floats]]:
        """c·A, b and (0.6/c)·A′ of each step."""
        rng, c = stream(self.seed, Stream.TARGET), self.bend * math.sqrt(self.dimension)
        factors = np.linalg.qr(rng.standard_normal((4, self.dimension, self.dimension)))
        turns = factors.Q * np.sign(factors.R.diagonal(axis1=1, axis2=2))[:, None]  # uniform among orthogonal matrices
        shifts = rng.normal(0, _SHIFT_SD, (2, self.dimension))
        return [(c * turns[i], shifts[i], _PUSH / c * turns[i + 2]) for i in range(2)]

    def formula(self) -> str:
        """In one dimension, where every preset can learn it."""
        text = "x"
        for inner, shift, outer in self.steps():
            a, b, c = (f"{each.item():.6g}" for each in (inner, shift, outer))
            text = f"({text} + {c}*(tanh({a}*{text} + {b}) - tanh({b})))"
        return text


class RandomMap(Map):
    text = RANDOM

    def __init__(self, member: Random, x_max: float, norm: float) -> None:
        super().__init__(member.dimension, x_max, norm)
        self._steps = member.steps()

    def formula(self, x: Floats) -> Floats:
        for inner, shift, outer in self._steps:
            x = x + (np.tanh(x @ inner + shift) - np.tanh(shift)) @ outer
        return x

    def jacobian(self, x: Floats) -> Floats:
        total = np.eye(self.dimension)
        for inner, shift, outer in self._steps:
            squashed = np.tanh(x @ inner + shift)
            total = total + (outer.T * (1 - squashed**2)[:, None]) @ inner.T @ total
            x = x + (squashed - np.tanh(shift)) @ outer
        return total


@lru_cache(maxsize=64)
def make_map(given: tuple[str, ...] | Random, x_max: float, norm: float) -> Map:
    """Built once for each target and ball. `invertibility.check` says whether it is a diffeomorphism."""
    return RandomMap(given, x_max, norm) if isinstance(given, Random) else FormulaMap(given, x_max, norm)
