"""Upper confidence limits on means and on probabilities."""

import math

import numpy as np
from scipy.special import betaincinv, rel_entr

from ladder.arrays import Floats, Integers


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
