"""Tilt and reject: exact draws in O(width · budget).

The constraint |m|_1 ≤ B gives way to a factor exp(−θ|m|_1), and a proposal within the budget is accepted with
probability exp(θ(|m|_1 − B)). That is exact for every tilt θ ≥ 0: the search for θ affects only the speed.
"""

import math

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.gibbs import step_kernels as kernels

_MAX_TILT = 1e5
_BATCH = 48


def table_bytes(width: int, budget: int) -> int:
    """A cell has up to four rows of doubles and a mask, a pass needs four more rows, and proposals come in batches."""
    return (33 * (width + 1) + 32) * (2 * budget + 1) + 48 * _BATCH * (width + 1)


def find_tilt(energy: Floats, halvings: int) -> float:
    """A tilt at which about half of the proposals are within the budget."""
    cells, size = energy.shape
    # The search has a stream of its own, so the tilt is a function of the energies alone.
    uniform = np.random.default_rng(0).random((_BATCH, 2 * cells))

    def share_within(tilt: float) -> float:
        _, log_chance = kernels.try_proposals(kernels.stopping_chances(energy, tilt), tilt, uniform)
        return float(np.isfinite(log_chance).mean())

    low, high = 0.1 / size, _MAX_TILT
    if share_within(low) >= 0.35:
        return low
    for _ in range(halvings):
        middle = math.sqrt(low * high)
        share = share_within(middle)
        if 0.35 <= share <= 0.65:
            return middle
        low, high = (middle, high) if share < 0.35 else (low, middle)
    return high


def coarse_tilt(energy: Floats) -> float:
    """`find_tilt` on every few columns of the table."""
    budget = energy.shape[1] // 2
    stride = max(1, budget // max(400, 8 * len(energy)))
    coarse = np.ascontiguousarray(energy[:, budget % stride :: stride])
    # A cold cell's best value falls between the columns; its nearest column stands in for it.
    nearest = np.clip(np.rint((energy.argmin(axis=1) - budget % stride) / stride), 0, coarse.shape[1] - 1)
    if stride > 1:
        coarse[np.arange(len(coarse)), nearest.astype(int)] = 0.0
    return find_tilt(coarse, halvings=14) / stride


def sample(energy: Floats, tilt: float, rng: np.random.Generator, size: int, patience: int) -> Integers:
    """Up to `size` exact draws: fewer if `patience` proposals in a row are refused."""
    stop = kernels.stopping_chances(energy, tilt)
    batch = min(_BATCH * size, max(_BATCH, 2**19 // len(energy)))
    accepted: list[Integers] = [np.empty((0, len(energy)), np.int64)]
    count = refused = 0
    while count < size and refused < patience:
        steps, log_chance = kernels.try_proposals(stop, tilt, rng.random((batch, 2 * len(energy))))
        accepted.append(steps[rng.random(batch) < np.exp(log_chance)])
        count += len(accepted[-1])
        refused = 0 if len(accepted[-1]) else refused + batch
    return np.concatenate(accepted)[:size]
