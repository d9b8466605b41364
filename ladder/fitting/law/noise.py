"""Noise with heavy tails, as Student's t, which gives wild rows less weight."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from ladder.arrays import Floats
from ladder.fitting.law.estimation import Covariance, Estimate, Observations

_TAILS = (8.0, 4.0, 2.0)  # degrees of freedom
_NORMAL_LOG_ODDS = 2.0
_ROUNDS = 15
_ROUNDING = 1e-8  # on y's axis; residuals this small say nothing of the noise


@dataclass(frozen=True)
class Tails:
    """Noise with these degrees of `freedom`, which are infinite if it is normal, as it describes some residuals."""

    freedom: float
    weights: Floats  # of each row
    log_densities: Floats  # of each residual

    @property
    def log_prior(self) -> float:
        return 0.0 if math.isinf(self.freedom) else -_NORMAL_LOG_ODDS


def left_out_residuals(fit: Estimate, seen: Observations, covariance: Covariance, precision: Floats) -> Floats:
    """Each row's residual from a fit to the others, over its standard error had the row this `precision`."""
    z, jacobian = fit.law.evaluate(fit.point, seen.x)
    root, whitened = covariance.root, covariance.whiten(np.column_stack([jacobian @ fit.spread, seen.z - z]))
    if root.ndim == 2:
        back, diagonal = root.T @ whitened, np.sum(root**2, axis=0)
    else:
        back, diagonal = root[:, None] * whitened, root**2
    inverse = np.maximum(diagonal - np.sum(back[:, :-1] ** 2, axis=1) / fit.variance, 1e-9 * diagonal)
    return back[:, -1] / inverse / np.sqrt(np.maximum(1 / inverse - 1 / seen.precision, 0) + 1 / precision)


def normal_noise(residuals: Floats) -> Tails:
    squares = residuals**2 + _ROUNDING**2
    log_densities = -(math.log(2 * math.pi * squares.mean()) + squares / squares.mean()) / 2
    return Tails(math.inf, np.ones(squares.size), log_densities)


def _student_noise(residuals: Floats, freedom: float) -> Tails:
    squares = residuals**2 + _ROUNDING**2
    variance = 2 * float(np.median(squares))
    for _ in range(_ROUNDS):
        weights = (freedom + 1) / (freedom + squares / variance)
        variance = float(np.mean(weights * squares))
    peak = gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - math.log(freedom * math.pi * variance) / 2
    return Tails(freedom, weights, peak - (freedom + 1) / 2 * np.log1p(squares / variance / freedom))


def likeliest_noise(residuals: Floats) -> Tails:
    choices = [normal_noise(residuals), *(_student_noise(residuals, freedom) for freedom in _TAILS)]
    return max(choices, key=lambda tails: tails.log_prior + tails.log_densities.sum())


def inefficiency(freedom: float) -> float:
    """The variance of an estimate under Student's noise, over what least squares with its weights reports."""
    return 1 + 2 / (freedom + 1)
