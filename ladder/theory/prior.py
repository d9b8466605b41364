"""How likely the drawn layer was under a prior that has seen part of its scale's samples, and no others."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.learning.layers import LayerFamily


def log_prior(
    family: LayerFamily, weights: np.ndarray, value: Floats, residual: Floats, coldest: float, rng: np.random.Generator
) -> float:
    """log π(weights), where π is a Gibbs measure on these samples, or uniform if the family cannot give its log Z.

    Any temperature gives a valid certificate, but a prior that is surer than the labels' noise allows gives a
    loose one. So the inverse temperature is `coldest` or the reciprocal of that noise, whichever is less.
    """
    noise = _scatter(value, residual)
    inverse_temperature = min(coldest, 1 / noise) if noise else coldest
    if hasattr(family, "log_partition"):
        log_partition = family.log_partition(value, residual, inverse_temperature)
    else:
        log_partition = family.draw(value, residual, inverse_temperature, rng).log_partition
    if not math.isfinite(log_partition):
        return -family.log_size
    energy = float(np.abs(family.apply(weights, value) - residual).sum())
    return -inverse_temperature * energy - log_partition


def _scatter(value: Floats, residual: Floats) -> float:
    """How far a residual typically lies from its neighbour's. Without noise it tends to 0."""
    if residual.size < 2:
        return 0.0
    return float(np.median(np.abs(np.diff(residual[np.argsort(value)]))))
