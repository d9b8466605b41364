"""Confidence limits on means and on probabilities."""

import math

import numpy as np
from scipy.special import betaincinv, logsumexp, rel_entr

from ladder.arrays import Floats, Integers

_STAKES = np.append([0.9, 0.7], 0.5 ** np.arange(1, 11))  # shares of the wealth; the best falls as 1/√n
_MARGINS = np.geomspace(1e-8, 1, 2000, endpoint=False)  # the limits that are tried, as shares below the samples' mean


def betting_lower(values: Floats, delta: float) -> float:
    """A lower limit on the mean of independent values that cannot be negative.

    For a candidate mean μ, stake the share λ of a wealth on each value X in turn, so that it ends as
    W(μ) = Π(1 − λ + λX/μ), and average that over the stakes. At the true mean W has a mean of 1, so by Markov's
    inequality it reaches 1/δ with probability at most δ. W falls as μ rises, so any μ at which it does is a lower
    limit. With ξ = X/μ − 1, each log(1 + λξ) is replaced by λξ + (log(1 − λ) + λ)ξ², which is no more and needs only
    the values' mean and variance.
    """
    if not values.any():
        return 0.0
    mean, shares = values.mean(), 1 - _MARGINS[:, None]
    first, second = 1 / shares - 1, ((values / mean).var() + (1 - shares) ** 2) / shares**2
    log_wealth = values.size * (_STAKES * first + (np.log1p(-_STAKES) + _STAKES) * second)
    refuted = logsumexp(log_wealth, axis=1) >= math.log(_STAKES.size / delta)
    return float(mean * shares[refuted].max(initial=0))


def kl_upper(mean: float, allowance: float) -> float:
    """sup{q : kl(mean ‖ q) ≤ allowance}, from above."""
    low, high = min(mean, 1.0), 1.0
    for _ in range(60):
        q = (low + high) / 2
        low, high = (q, high) if rel_entr(mean, q) + rel_entr(1 - mean, 1 - q) <= allowance else (low, q)
    return high


def clipped_mean_bound(loss: Floats, cap: float, nats: float) -> float:
    """The kl bound on the mean loss, clipped at `cap`, with an allowance of `nats` over all the samples."""
    if loss.size == 0 or cap == 0:
        return cap
    return cap * kl_upper(float(np.minimum(loss / cap, 1).mean()), nats / loss.size)


def scale_certificate(loss: Floats, cap: float, information: float, delta: float) -> float:
    """U_k: a bound on a scale's mean loss, clipped at `cap`, from losses that the prior has not seen, and ι_k."""
    nats = information + math.log(2 * math.sqrt(max(loss.size, 1)) / delta)
    return clipped_mean_bound(loss, cap, max(0.0, nats))


def worst_probabilities(counts: Integers, values: Floats, delta: float) -> Floats:
    """The p that makes p·values largest, of those under the counts' Clopper–Pearson limits.

    The true probabilities are under all those limits with probability 1 − δ.
    """
    others = counts.sum() - counts
    limits = np.where(others > 0, betaincinv(counts + 1, np.maximum(others, 1), 1 - delta / counts.size), 1.0)
    probabilities, left = np.zeros(counts.size), 1.0
    for scale in np.argsort(-values):
        probabilities[scale] = min(limits[scale], left)
        left -= probabilities[scale]
    return probabilities
