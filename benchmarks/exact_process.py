"""The exact Gaussian process that `gaussian` is measured against, with every advantage that we could give it.

It sees all the samples at once. Its kernel is linear plus squared-exponential, conditioned on f(0) = 0 in a form in
which nothing cancels. Its noise is in proportion to ‖x‖, as in the data. The evidence picks its length, to a quarter of
an octave, and its ridge, down to where the kernel matrix can no longer be factorised.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, cholesky
from scipy.spatial.distance import cdist

from ladder.arrays import Floats


def _climb(score: Callable[[float], float], value: float, step: float, least: float, most: float) -> float:
    for signed in (-step, step):
        while least <= value + signed <= most and score(value + signed) > score(value):
            value += signed
    return value


def _kernel(a: Floats, b: Floats, length: float) -> Floats:
    """Divided by the size of each point of `b`."""
    size_a, size_b = np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1)
    products = a @ b.T
    values = np.expm1(products / length**2)
    values *= np.exp(-(size_a**2) / (2 * length**2))[:, None]
    values *= np.exp(-(size_b**2) / (2 * length**2))
    values += products
    values /= size_b
    return values


def _polar_kernel(a: Floats, b: Floats, length: float, stretch: float) -> Floats:
    """‖a‖·‖b‖ times a squared exponential in the log of the size and in the direction, likewise divided."""
    size_a, size_b = np.linalg.norm(a, axis=1, keepdims=True), np.linalg.norm(b, axis=1, keepdims=True)
    polar_a, polar_b = (
        np.hstack([stretch * np.log(size_a), a / size_a]),
        np.hstack([stretch * np.log(size_b), b / size_b]),
    )
    return size_a * np.exp(cdist(polar_a, polar_b, "sqeuclidean") / (-2 * length**2))


@dataclass(frozen=True)
class ExactProcess:
    predict: Callable[[Floats], Floats]
    evidence: float  # its logarithm, but for a constant
    factorised: int  # matrices


def polar_process(x: Floats, y: Floats) -> ExactProcess:
    """For noisy labels. The evidence also picks how log‖x‖ is weighed against the direction."""
    processes = (
        exact_process(x, y, True, partial(_polar_kernel, stretch=stretch)) for stretch in (0.125, 0.25, 0.5, 1)
    )
    return max(processes, key=lambda process: process.evidence)


def exact_process(
    x: Floats, y: Floats, noisy: bool, covariance: Callable[[Floats, Floats, float], Floats] = _kernel
) -> ExactProcess:
    """`noisy` only says where the search for the ridge starts."""
    sizes, ridges = np.linalg.norm(x, axis=1, keepdims=True), dict[float, float]()

    @lru_cache(maxsize=1)
    def matrix(log_length: float) -> Floats:
        return covariance(x, x, 2**log_length) / sizes

    @cache
    def fit(log_length: float, log_ridge: float) -> tuple[float, Floats]:
        kernel = matrix(log_length).copy()
        kernel[np.diag_indices_from(kernel)] += 10**log_ridge
        try:
            root = cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
        except LinAlgError:
            return -np.inf, y
        weights = cho_solve((root, True), y / sizes, check_finite=False)
        return -y.size / 2 * np.log((weights * y / sizes).sum()) - y.shape[1] * np.log(root.diagonal()).sum(), weights

    def at_best_ridge(log_length: float) -> float:
        if log_length not in ridges:
            start = next(reversed(ridges.values()), -3.0 if noisy else -12.0)
            ridges[log_length] = _climb(lambda log_ridge: fit(log_length, log_ridge)[0], start, 1, -16, 2)
        return fit(log_length, ridges[log_length])[0]

    log_length = _climb(at_best_ridge, _climb(at_best_ridge, 0, 0.5, -4, 4), 0.25, -4, 4)
    evidence, weights = fit(log_length, ridges[log_length])
    return ExactProcess(lambda new: covariance(new, x, 2**log_length) @ weights, evidence, fit.cache_info().currsize)
