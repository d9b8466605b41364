"""The limits for a new count or outcome, which are whole numbers."""

import numpy as np

from ladder.arrays import Floats

_SCORES, _CHANCES = np.polynomial.hermite_e.hermegauss(15)  # stand for the uncertainty of the mean
_CHANCES = _CHANCES / _CHANCES.sum()
_LEAST_OVERDISPERSION = 1e-9  # at which a negative binomial is Poisson's law for any purpose here
MOST_LOG_MEAN = 12.0  # a larger count has about the same limits, as shares of its mean
_DEEPEST = 30.0  # of the logarithm of a mean, with its error
_BISECTIONS = 18


def count_quantile(log_mean: Floats, spread: Floats, overdispersion: float, share: float) -> Floats:
    """log(1 + q), where q > −1 varies smoothly, and rounded up is the quantile of a new count.

    The count is negative binomial, and the logarithm of its mean is normal with the standard deviation `spread`.
    """
    from scipy.special import betaincc  # slow to import, and a fit does not need it

    shape = 1 / max(overdispersion, _LEAST_OVERDISPERSION)
    means = np.exp((log_mean[:, None] + spread[:, None] * _SCORES).clip(-_DEEPEST, _DEEPEST))
    low, high = np.log(np.minimum(means[:, 0], 1)) - 5, np.log1p(means[:, -1]) + 5
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        at_most = betaincc(np.exp(middle)[:, None], shape, means / (shape + means)) @ _CHANCES
        low, high = np.where(at_most < share, middle, low), np.where(at_most < share, high, middle)
    return high


def outcome_limits(log_odds: Floats, spread: Floats, coverage: float) -> tuple[Floats, Floats]:
    """0 and 1, unless one of them is so rare that the other alone has the `coverage`."""
    flattened = log_odds / np.sqrt(1 + np.pi * spread**2 / 8)  # MacKay's approximation to the mean chance
    chance = (1 + np.tanh(flattened / 2)) / 2
    rare = (1 - coverage) / 2
    return (chance > 1 - rare).astype(float), (chance >= rare).astype(float)
