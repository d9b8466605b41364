"""Counting errors: Poisson's likelihood, and an axis on which counts have noise of about one size."""

import math
from functools import cache

import numpy as np
from scipy.special import gammaln, xlogy

from ladder.arrays import Floats
from ladder.fitting.transforms import Kind, Transform

ROOT_AXIS = Transform(Kind.ROOT, 1 / 4, -3 / 8)  # Anscombe's 2·sqrt(y + 3/8)
_LEAST_MEAN = 1e-9  # below it the deviance goes on as a parabola, so that a fit is led back from a negative mean
_RARE = 0.5  # a mean below which one count would swamp Pearson's sum, so that the row is given less weight in it
_SCALING_COST = 3.0  # the log odds by which counts must speak for more scatter than Poisson's
_LARGE = 1e6  # a mean from which a count is as good as normal


def deviances(means: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Residuals whose squares add up to Poisson's deviance, and their derivatives by the means."""
    at = np.maximum(means, _LEAST_MEAN)
    excess = at / np.maximum(counts, 1) - 1
    halves = np.where(counts > 0, counts * (excess - np.log1p(excess)), at**2 / (at + _LEAST_MEAN))
    residuals = np.sign(at - counts) * np.sqrt(2 * halves.clip(0))
    slopes = np.where(np.abs(excess) * counts < 1e-5 * counts, 1 / np.sqrt(at), (1 - counts / at) / residuals)
    slopes = np.where(counts > 0, slopes, (at + 2 * _LEAST_MEAN) / (at + _LEAST_MEAN) ** 1.5 / math.sqrt(2))
    return residuals + slopes * (means - at), slopes


def information(means: Floats) -> Floats:
    """Fisher's, on the root axis, in one count with each mean. Rows of zeros cannot rule out half a count in all."""
    means = np.maximum(means, _LEAST_MEAN)
    return ROOT_AXIS.stretch(ROOT_AXIS(means)) ** 2 / np.maximum(means, 0.5 / means.size)


def dispersion(means: Floats, counts: Floats, weights: Floats, constants: int) -> float:
    """The variance of the counts over Poisson's, from Pearson's sum. It is 1 unless they clearly scatter more."""
    means = np.maximum(means, _LEAST_MEAN)
    scales = np.maximum(means, _RARE)
    spare = max(1 - constants / weights.sum(), 1e-3)
    expected = spare * weights @ (means / scales)
    ratio = float(weights @ ((counts - means) ** 2 / scales) / expected)
    half_freedom = expected**2 / (spare * weights @ ((2 * means**2 + means) / scales**2))
    return ratio if ratio > 1 and half_freedom * (ratio - 1 - math.log(ratio)) > _SCALING_COST else 1.0


def log_likelihood(means: Floats, counts: Floats, weights: Floats, scatter: float) -> float:
    """Poisson's, or if the variance is `scatter` times that, Nelder and Pregibon's extension of it, less its cost."""
    saturated = xlogy(counts, counts) - counts - gammaln(counts + 1)
    misfit = deviances(means, counts)[0] ** 2 / scatter + math.log(scatter) * (counts > 0)
    return float(weights @ (saturated - misfit / 2)) - _SCALING_COST * (scatter > 1)


@cache
def _shortfalls() -> tuple[Floats, Floats]:
    """Means, and by how much the root of a count falls short, on average, of the root of its mean."""
    means, counts = np.linspace(0, 7, 141) ** 2, np.arange(150.0)[:, None]
    chances = np.exp(xlogy(counts, means) - means - gammaln(counts + 1))
    return means, ROOT_AXIS(means) - np.sum(chances * ROOT_AXIS(counts), axis=0)


def unbiased_roots(means: Floats, counts: Floats) -> Floats:
    """The counts on the root axis, each raised so that on average it lies at its mean."""
    small_means, shortfalls = _shortfalls()
    large = ROOT_AXIS(means) - ROOT_AXIS(means - 1 / 4)
    return ROOT_AXIS(counts) + np.where(means < small_means[-1], np.interp(means, small_means, shortfalls), large)


def count_limits(means: Floats, variances: Floats, coverage: float) -> Floats:
    """Whole numbers that hold a negative binomial count with at least this probability, and none to spare."""
    from scipy.stats import nbinom, norm  # slow to load

    tail = (1 - coverage) / 2
    limits = (means + np.outer([-1, 1], norm.isf(tail) * np.sqrt(variances))).clip(0).round()
    small = (means < _LARGE) & (variances < _LARGE**2)
    mean = np.maximum(means[small], _LEAST_MEAN)
    share = np.minimum(mean / np.maximum(variances[small], mean), 1 - 1e-6)
    count = nbinom(mean * share / (1 - share), share)
    lower, upper = count.ppf(tail), count.ppf(1 - tail)
    spare = count.cdf(upper) - count.cdf(lower - 1) - coverage
    at_lower, at_upper = count.pmf(lower), count.pmf(upper)
    trimmed = np.minimum(at_lower, at_upper) <= spare
    limits[:, small] = lower + (trimmed & (at_lower < at_upper)), upper - (trimmed & (at_lower >= at_upper))
    return limits
