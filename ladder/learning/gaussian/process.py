"""Revised levels: bumps that each level adds to those below it, with weights that were fitted together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ladder.arrays import Floats
from ladder.learning.gaussian.kernel import LINEAR, NUGGET, Axes, Kernel, KernelPoints
from ladder.learning.gaussian.layer import blocks


@dataclass(frozen=True, eq=False)
class NestedBasis:
    """A constant, the inputs, and bumps made white in their order, so that each adds what the earlier ones lack."""

    kernel: Kernel
    centres: KernelPoints

    @property
    def affine(self) -> int:
        """How many features come before the bumps."""
        return 1 + self.centres.flat.shape[1]

    @cached_property
    def root(self) -> Floats:
        covariance = self.kernel.bumps(self.centres, self.centres)
        np.fill_diagonal(covariance, covariance.diagonal() * (1 + NUGGET))
        return cholesky(covariance, lower=True, check_finite=False)

    def plane(self, points: KernelPoints) -> Floats:
        return np.column_stack([np.ones(len(points)), points.flat * np.sqrt(self.kernel.variances[LINEAR])])

    def features(self, points: KernelPoints, width: int) -> tuple[Floats, Floats]:
        """With the first `width` bumps; and the variance that these leave out at each point."""
        bumps = self.kernel.bumps(points, self.centres[:width])
        white = solve_triangular(self.root[:width, :width], bumps.T, lower=True, check_finite=False).T
        whole = self.kernel.bump_variance(points)
        left_out = np.maximum(whole - np.einsum("ij,ij->i", white, white), 0) + NUGGET * whole
        return np.hstack([self.plane(points), white]), left_out


@dataclass(frozen=True, eq=False)
class SparseProcess:
    """The revised answers for some of the outputs. `State` says what each field is."""

    axes: Axes
    outputs: np.ndarray
    parameters: Floats
    centres: Floats
    exits: Floats
    weights: Floats
    errors: Floats
    variance: Floats
    freedom: float

    @cached_property
    def basis(self) -> NestedBasis:
        return NestedBasis(Kernel(self.parameters), self.axes.points(self.centres))

    @cached_property
    def _bump_weights(self) -> dict[int, Floats]:
        """Those of the bumps themselves, for each number of them after which a point leaves."""
        root, weights = self.basis.root, self.weights[self.basis.affine :]
        return {
            width: solve_triangular(root[:width, :width], weights[:width], lower=True, trans="T", check_finite=False)
            for width in {*map(int, self.exits), len(self.centres)}
        }

    def _width(self, scale: int) -> int:
        """Beyond the last scale, a point passes through all the bumps."""
        return int(self.exits[scale]) if scale < len(self.exits) else len(self.centres)

    def values(self, x: Floats, scale: int) -> Floats:
        """At points of one scale, which leave after its bumps."""
        basis, points, width = self.basis, self.axes.points(x), self._width(scale)
        y = basis.plane(points) @ self.weights[: basis.affine]
        for rows in blocks(len(x), width):
            y[rows] += basis.kernel.weighted_bumps(points[rows], basis.centres[:width], self._bump_weights[width])
        return y

    def deviations(self, x: Floats, scale: int, with_noise: bool) -> Floats:
        """Of the map at those points, or of a new label there."""
        points, width = self.axes.points(x), self._width(scale)
        relative = self.basis.kernel.noise(points) if with_noise else np.zeros(len(x))
        for rows in blocks(len(x), width):
            features, left_out = self.basis.features(points[rows], width)
            relative[rows] += left_out + ((features @ self.errors[: features.shape[1]]) ** 2).sum(axis=1)
        return np.sqrt(np.outer(relative, self.variance))
