"""One law's constants under one covariance of the rows: generalised least squares, and Laplace's evidence."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.counts import ROOT_AXIS, deviances
from ladder.fitting.law.law import ConstantsPrior, Law

_UNDEFINED = 1e50  # the residual of a row at which the law is undefined, so that the optimiser steps back
_LEAST_NOISE = 1e-9  # on y's axis; an optimiser leaves errors of about this size in an exact fit
_LEAST_SINGULAR = 1e-10  # of the largest; below it, a combination of constants has no effect on the rows
_ANCHOR = 1e-8  # of each constant's own effect on the rows
_RESCALING_COST = 2.0  # the evidence by which residuals must speak against a known sigma
_NOISE_ROUNDS = 6
_SETTLED = 0.4  # the change in the logarithm of the noise's variance at which a law with a prior is not fitted again
_OUT_OF_STEPS = 5  # MINPACK's status
MOST_STEPS = 200
ROUGH = 1e-5  # a relative fall in the sum of squares that is far below what the noise could tell

# At a point: the derivatives of the residuals, with the residuals as last column.
Residuals = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Observations:
    """Rows on y's axis. A row may be a cell that stands for `count` rows, whose own sum of squares is `scatter`."""

    x: Floats
    z: Floats
    precision: Floats
    known: bool = False  # whether the precisions are those of a given sigma, and not only in proportion
    count: Floats | float = 1.0
    scatter: Floats | float = 0.0
    counted: Floats | None = None  # y itself, if the errors are Poisson's

    def __getitem__(self, which: np.ndarray) -> "Observations":
        return Observations(**{name: part[which] if np.ndim(part) else part for name, part in vars(self).items()})

    @property
    def least_variance(self) -> float:
        """That of the errors which an optimiser leaves in an exact fit."""
        return _LEAST_NOISE**2 * float(self.precision.mean())

    def misses(self, z: Floats, jacobian: Floats) -> Floats:
        """From a law's values and derivatives: the derivatives of its residuals, with the residuals as last column."""
        if self.counted is None:
            return np.column_stack([jacobian, z - self.z])
        residuals, slopes = deviances(ROOT_AXIS.invert(z), self.counted)
        return np.column_stack([jacobian * (slopes * ROOT_AXIS.stretch(z))[:, None], residuals])


@dataclass(frozen=True)
class Covariance:
    """That of the observations, over the noise's variance. Whitening divides by `scale`, then applies `root`."""

    root: Floats  # lower triangular, or the diagonal alone; so the first rows whiten by themselves
    scale: Floats | float = 1.0

    def whiten(self, columns: Floats) -> Floats:
        scaled = (columns.T / self.scale).T
        return self.root @ scaled if self.root.ndim == 2 else (scaled.T * self.root).T


@dataclass(frozen=True)
class Estimate:
    law: Law
    point: Floats
    spread: Floats  # times its transpose, the covariance of the point
    variance: float  # of the noise, where the precision and the scale are 1
    freedom: float  # the degrees of freedom of that variance
    log_evidence: float
    converged: bool = field(default=True, compare=False)

    @property
    def constants(self) -> Floats:
        return self.law.constants(self.point)


def minimise(
    residuals: Residuals, start: Floats, bounds: tuple[Floats, Floats] | None, tolerance: float, steps: int
) -> tuple[Floats, bool]:
    """The point with the least sum of squares near `start`, and whether it was reached within `steps`."""
    from scipy.optimize import least_squares, leastsq  # slow to load, and a saved curve answers without it

    if not start.size:
        return start, True
    # A faint pull towards the start, or constants that the rows cannot tell apart would wander off on rounding errors.
    pull = np.diag(np.nan_to_num(_ANCHOR * np.linalg.norm(residuals(start)[:, :-1], axis=0), posinf=0.0))
    latest: dict[bytes, Floats] = {}  # the optimisers ask for the residuals and their derivatives in turn

    def both(point: Floats) -> Floats:
        key = point.tobytes()
        if key not in latest:
            latest.clear()
            table = np.concatenate([residuals(point), np.column_stack([pull, pull @ (point - start)])])
            latest[key] = table if np.abs(table).max() < _UNDEFINED else np.full(table.shape, _UNDEFINED)
        return latest[key]

    def values(point: Floats) -> Floats:
        return both(point)[:, -1]

    def slopes(point: Floats) -> Floats:
        return both(point)[:, :-1]

    point, *_, status = leastsq(values, start, Dfun=slopes, ftol=tolerance, xtol=1e-12, maxfev=steps, full_output=True)
    if bounds is None or ((bounds[0] <= point) & (point <= bounds[1])).all():
        return point, status != _OUT_OF_STEPS
    bounded = least_squares(
        values, start.clip(*bounds), slopes, bounds, "dogbox", tolerance, 1e-12, None, "jac", max_nfev=steps
    )
    return bounded.x, bounded.success


def misfit(law: Law, seen: Observations, covariance: Covariance, variance: float) -> Residuals:
    """The whitened residuals, followed by those of the law's prior as they weigh against noise of this variance."""
    prior = law.prior
    pull = None if prior is None else math.sqrt(variance) * np.linalg.inv(prior.root)

    def residuals(point: Floats) -> Floats:
        rows = covariance.whiten(seen.misses(*law.evaluate(point, seen.x)))
        if prior is None or pull is None:
            return rows
        return np.vstack([rows, np.column_stack([pull, pull @ (point - prior.mean)])])

    return residuals


def unit_information(point: Floats, jacobian: Floats, z: Floats) -> ConstantsPrior:
    """The prior under which each constant may move the law by about as much as z varies.

    It does not depend on the constants' units, nor on how the formula is written, so any two laws can be compared.
    """
    lengths = np.linalg.norm(jacobian, axis=0)
    lengths[lengths == 0] = 1.0
    _, singular, directions = np.linalg.svd(jacobian / lengths, full_matrices=False)
    size = math.sqrt(z.size) * max(float(z.std()), 1e3 * _LEAST_NOISE)
    return ConstantsPrior(point, size * directions.T / np.maximum(singular, _LEAST_SINGULAR) / lengths[:, None])


def linearised(
    law: Law, point: Floats, seen: Observations, covariance: Covariance, first: int | None = None
) -> Estimate:
    """The posterior and the evidence of the law's tangent at `point`, given all the rows or only the `first` ones."""
    z, jacobian = law.evaluate(point, seen.x)
    if not (np.isfinite(z).all() and np.abs(jacobian).max(initial=0) < 1 / _LEAST_NOISE**16):
        return Estimate(law, point, np.zeros((point.size, point.size)), 1.0, 1.0, -math.inf)
    prior = law.prior or unit_information(point, jacobian, seen.z)
    rows = covariance.whiten(np.column_stack([jacobian @ prior.root, seen.z - z]))[:first]
    left, singular, right = np.linalg.svd(rows[:, :-1], full_matrices=False)
    explained = left.T @ rows[:, -1]
    ones = np.ones(z.size)
    count = float((seen.count * ones)[:first].sum())
    squares = np.sum((rows[:, -1] - left @ explained) ** 2) + np.sum(
        (seen.scatter * ones / covariance.scale**2)[:first]
    )
    if law.prior is not None:
        explained = explained + singular * (right @ np.linalg.solve(prior.root, point - prior.mean))
    elif law.bounds is not None:  # the tangent could explain more only by passing a bound
        squares, explained = squares + explained @ explained, 0 * explained
    diagonal = covariance.root.diagonal() if covariance.root.ndim == 2 else covariance.root
    log_volume = np.sum((seen.count * np.log(covariance.scale) - np.log(diagonal))[:first])
    spare = count - singular.size

    def log_density(variance: float) -> float:
        totals = variance + singular**2
        along = np.sum(np.log(totals) + explained**2 / totals)
        return float(-(spare * math.log(variance) + squares / variance + along) / 2 - log_volume)

    least = seen.least_variance
    variance = max(squares / spare, least)
    for _ in range(2):  # what the prior settles and the rows do not is left to tell the noise
        unsettled = variance / (variance + singular**2)
        freedom = spare + unsettled.sum()
        variance = max((squares + np.sum((explained * unsettled) ** 2)) / freedom, least)
    evidence = log_density(variance)
    if seen.known:
        evidence -= _RESCALING_COST
        if variance < 1 or evidence < log_density(1.0):
            variance, freedom, evidence = 1.0, math.inf, log_density(1.0)
    spread = prior.root @ right.T * np.sqrt(variance / (variance + singular**2))
    return Estimate(law, point, spread, float(variance), float(freedom), evidence)


def estimate(
    law: Law,
    seen: Observations,
    covariance: Covariance,
    start: Floats,
    tolerance: float = ROUGH,
    steps: int = MOST_STEPS,
) -> Estimate:
    """The most probable constants near `start`. The evidence is −∞ if the law is undefined at a row."""
    with np.errstate(all="ignore"):
        variance = 1.0 if law.prior is None else linearised(law, start, seen, covariance).variance
        for _ in range(_NOISE_ROUNDS):
            start, converged = minimise(misfit(law, seen, covariance, variance), start, law.bounds, tolerance, steps)
            fit = linearised(law, start, seen, covariance)
            if law.prior is None or abs(math.log(fit.variance / variance)) < _SETTLED:
                break
            variance = fit.variance
    return replace(fit, converged=converged)
