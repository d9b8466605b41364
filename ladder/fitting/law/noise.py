"""Noise with heavy tails, as Student's t, which gives wild rows less weight."""

import math

import numpy as np
from scipy.special import gammaln

from ladder.arrays import Floats
from ladder.fitting.law.estimation import Covariance, Estimate, Observations

_TAILS = (8.0, 4.0, 2.0)  # degrees of freedom
_NORMAL_LOG_ODDS = 2.0
_ROUNDS = 15
_ROUNDING = 1e-8  # on y's axis; residuals this small say nothing of the noise


def left_out_residuals(found: Estimate, seen: Observations, covariance: Covariance, precision: Floats) -> Floats:
    """Each row's residual from a fit to the others, over its standard error had the row this `precision`."""
    root = covariance.root if covariance.root.ndim == 2 else np.diag(covariance.root)
    z, jacobian = found.law.evaluate(found.point, seen.x)
    back = root.T @ covariance.whiten(np.column_stack([jacobian @ found.spread, seen.z - z]))
    own = np.sum(root**2, axis=0)
    inverse = np.maximum(own - np.sum(back[:, :-1] ** 2, axis=1) / found.variance, 1e-9 * own)
    return back[:, -1] / inverse / np.sqrt(np.maximum(1 / inverse - 1 / seen.precision, 0) + 1 / precision)


def robust_weights(residuals: Floats) -> tuple[float, Floats]:
    """The likeliest degrees of freedom, which are infinite for normal noise, and the weight of each row under them."""
    squares, count = residuals**2 + _ROUNDING**2, residuals.size
    best = _NORMAL_LOG_ODDS - count * (math.log(2 * math.pi * squares.mean()) + 1) / 2, math.inf, np.ones(count)
    for tails in _TAILS:
        variance = 2 * float(np.median(squares))
        for _ in range(_ROUNDS):
            weights = (tails + 1) / (tails + squares / variance)
            variance = float(np.mean(weights * squares))
        peak = gammaln((tails + 1) / 2) - gammaln(tails / 2) - math.log(tails * math.pi * variance) / 2
        likelihood = count * peak - (tails + 1) / 2 * np.log1p(squares / variance / tails).sum()
        if likelihood > best[0]:
            best = likelihood, tails, weights
    return best[1:]


def inefficiency(tails: float) -> float:
    """The variance of an estimate under Student's noise, over what least squares with its weights reports."""
    return 1 + 2 / (tails + 1)
