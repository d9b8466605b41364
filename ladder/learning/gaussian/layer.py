"""One layer in R^p: a linear map plus Gaussian bumps, all 0 at the origin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from ladder.arrays import Floats

_BLOCK = 1 << 18  # the numbers in one block of features: it stays in the cache, and memory does not grow with n
_RESOLVED = 1e-14  # a bump that adds less than this share of the variance is the others' sum, but for rounding
_LARGEST_EXPONENT = 700.0


def blocks(rows: int, width: int) -> Iterator[slice]:
    step = _BLOCK // max(width, 1)
    return (slice(start, start + step) for start in range(0, rows, step))


def bumps(u: Floats, centres: Floats, length: float) -> Floats:
    """The kernel exp(−‖u − c‖²/2ℓ²) given that the function is 0 at 0, in a form in which nothing cancels.

    It is scaled so that the size of a function's quadratic part does not fade as ℓ grows.
    """
    values = u @ (centres.T / length**2)
    np.expm1(np.minimum(values, _LARGEST_EXPONENT, out=values), out=values)
    values *= np.exp(-(u**2).sum(axis=1) / (2 * length**2))[:, None]
    values *= np.exp(-(centres**2).sum(axis=1) / (2 * length**2)) * (1 + length**4)
    return values


@dataclass(frozen=True, eq=False)
class Basis:
    """Features in which the reference measure's weights are independent: 1, u, and the bumps made white."""

    centres: Floats
    length: float
    whitening: Floats  # L⁻¹, where LLᵀ is the centres' kernel matrix
    left_out: float  # the variance that one more bump would have added; 0 if they explain all

    @classmethod
    def among(cls, candidates: Floats, length: float, width: int, negligible: float = 0.0) -> "Basis":
        """Each centre is the candidate that the earlier ones explain least.

        There are up to `width` of them, and none but the first adds a variance that is `negligible`.
        """
        kernel = bumps(candidates, candidates, length)
        least = max(_RESOLVED * kernel.max(), negligible)
        root, order, rank, _ = lapack.dpstrf(kernel.T, least, lower=True, overwrite_a=True)
        left_out, rank = float(root[width, width]) ** 2 if rank > width else 0.0, min(rank, width)
        whitening = lapack.dtrtri(np.tril(root[:rank, :rank]), lower=True)[0]
        return cls(candidates[order[:rank] - 1], length, whitening, left_out)

    @property
    def size(self) -> int:
        return 1 + sum(self.centres.shape)

    def unseen(self, rows: int) -> float:
        """The variance that the bumps typically leave out at a new point, if their centres were chosen from `rows`.

        Where nearly every row is a centre, a new point is like a centre that was left out of the others.
        """
        if not len(self.centres):
            return 0.0
        return float(np.median(1 / (self.whitening**2).sum(axis=0))) * (len(self.centres) / rows) ** 2

    def features(self, u: Floats) -> Floats:
        white = blas.dtrmm(1.0, self.whitening, bumps(u, self.centres, self.length).T, lower=True, overwrite_b=True)
        return np.column_stack([np.ones(len(u)), u, white.T])

    def plain(self, weights: Floats) -> Floats:
        """Weights of `features`, as weights of 1, of u and of the bumps themselves."""
        affine = 1 + self.centres.shape[1]
        return np.vstack([weights[:affine], self.whitening.T @ weights[affine:]])


@dataclass(frozen=True, eq=False)
class BumpLayer:
    """F(v) = Φ(u)·weights, where u = v·metric lies in about the unit ball.

    If it is `pulled_back`, u is z·metric, for the z that the levels below take to v. That is how Theorem 1 builds a
    rung. A point on its way up the ladder knows its z, so nothing has to be inverted.
    """

    metric: Floats
    centres: Floats
    length: float
    weights: Floats  # a row for each coordinate of u, and then for each centre
    pulled_back: bool

    def __call__(self, value: Floats, z: Floats) -> Floats:
        u, inputs = (z if self.pulled_back else value) @ self.metric, self.metric.shape[1]
        total = u @ self.weights[:inputs]
        for rows in blocks(len(u), len(self.centres)):
            total[rows] += bumps(u[rows], self.centres, self.length) @ self.weights[inputs:]
        return total
