"""Bounds on the risk of the one model that was drawn, which hold with probability 1 − δ."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import rel_entr

from ladder.arrays import Floats
from ladder.learning.model import Model
from ladder.problem.target import Target


def kl_upper(mean: float, allowance: float) -> float:
    """sup{q : kl(mean ‖ q) ≤ allowance}, from above."""
    low, high = min(mean, 1.0), 1.0
    for _ in range(60):
        q = (low + high) / 2
        low, high = (q, high) if rel_entr(mean, q) + rel_entr(1 - mean, 1 - q) <= allowance else (low, q)
    return high


def _clipped_mean_bound(loss: Floats, cap: float, nats: float) -> float:
    """The kl bound on the mean loss, clipped at `cap`, with an allowance of `nats` over all the samples."""
    if loss.size == 0 or cap == 0:
        return cap
    return cap * kl_upper(float(np.minimum(loss / cap, 1).mean()), nats / loss.size)


def scale_certificate(loss: Floats, cap: float, information: float, delta: float) -> float:
    """U_k: a bound on a scale's mean loss, clipped at `cap`, from its training losses and ι_k."""
    nats = information + math.log(2 * math.sqrt(max(loss.size, 1)) / delta)
    return _clipped_mean_bound(loss, cap, max(0.0, nats))


def loss_caps(model: Model, target: Target, error_before: Floats, noise: float) -> Floats:
    """B_k, which does not depend on scale k's samples. Without noise no loss exceeds it; with noise it is a
    clip, four standard deviations further out."""
    edges = model.scales.edges[1:]
    largest = np.maximum(np.abs(target(edges)), np.abs(target(-edges)))
    radii = np.array([level.radius for level in model.levels])
    return model.scales.gammas[1:] * (radii + error_before) + (4 * noise + 4 * np.finfo(float).eps) * largest


def certify_scales(
    model: Model, x: Floats, y: Floats, caps: Floats, delta: float, information: Sequence[float] | None = None
) -> Floats:
    """U_1 … U_d from the training samples; the certificate is Σ p_k U_k. `information` replaces the ι_k."""
    loss, scale = np.abs(model.predict(x) - y), model.scales.index(x)
    iotas = [level.information for level in model.levels] if information is None else information
    return np.array(
        [scale_certificate(loss[scale == k + 1], caps[k], iotas[k], delta / model.depth) for k in range(model.depth)]
    )


def certify_held_out(loss: Floats, cap: float, delta: float) -> float:
    """A bound on the mean loss, clipped at `cap`, from samples that played no part in the model or the cap."""
    return _clipped_mean_bound(loss, cap, math.log(1 / delta))
