"""One centre and one standard error from several curves that the data allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve.curve import TAIL_NODES
from ladder.fitting.transforms import HUGE

_LEAST_WEIGHT = 0.003  # over the greatest, below which a curve is left out
_TRIM = 0.2  # the share of the weight that a mean leaves out at an end, where a curve may have run away
_SPREAD_TRIM = 0.1  # the same for the mean of the standard errors, which must not hide a real rival


@dataclass(frozen=True, eq=False)
class Candidate:
    """A curve's z at the nodes, with the standard errors of z and dz/dt, and their correlation."""

    values: Floats
    spread: Floats
    slope_spread: Floats
    correlation: Floats

    @classmethod
    def of(cls, nodes: Floats, values: Floats, factor: Floats) -> "Candidate":
        """The covariance of the values is `factor` times its transpose."""
        factor = factor.clip(-HUGE, HUGE)
        rise = (factor[2:] - factor[:-2]) / (nodes[2:] - nodes[:-2])[:, None]
        rise = np.concatenate([rise[:1], rise, rise[-1:]])
        spread, slope_spread = np.sqrt(np.vecdot(factor, factor)), np.sqrt(np.vecdot(rise, rise))
        correlation = np.vecdot(factor, rise) / (spread * slope_spread + 1e-300)
        return cls(values.clip(-HUGE, HUGE), spread, slope_spread, correlation)


def shares(log_weights: Floats) -> Floats:
    """Each curve's share, from the log of its evidence and prior. It is 0 for those far behind."""
    weights = np.exp(log_weights - log_weights.max())
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()


def _trimmed(values: Floats, weights: Floats, low: float, high: float) -> Floats:
    """For each column, the weighted mean of the rows between two quantiles."""
    order = np.argsort(values, axis=0)
    shares = np.diff(np.cumsum(weights[order], axis=0).clip(low, high), axis=0, prepend=low)
    return (shares * np.take_along_axis(values, order, axis=0)).sum(axis=0) / (high - low)


def _centre(means: Floats, weights: Floats) -> Floats:
    """Among the data, the mean, which is smooth. Beyond them it moves by a trimmed mean, as a curve may run away."""
    nearest = np.arange(means.shape[1]).clip(TAIL_NODES, means.shape[1] - 1 - TAIL_NODES)
    return weights @ means[:, nearest] + _trimmed(means - means[:, nearest], weights, _TRIM, 1 - _TRIM)


def pool(nodes: Floats, candidates: Sequence[Candidate], weights: Floats) -> Candidate:
    """The standard errors include the candidates' disagreement."""
    means = np.array([candidate.values for candidate in candidates])
    spreads = np.array([candidate.spread for candidate in candidates])
    slope_spreads = np.array([candidate.slope_spread for candidate in candidates])
    correlations = np.array([candidate.correlation for candidate in candidates])
    centre = _centre(means, weights)
    offsets = means - centre
    turns = np.gradient(offsets, nodes, axis=1)
    covariances = correlations * spreads * slope_spreads + offsets * turns
    spreads, slope_spreads = np.hypot(spreads, offsets), np.hypot(slope_spreads, turns)
    spread = _trimmed(spreads, weights, 0.0, 1 - _SPREAD_TRIM)
    slope_spread = _trimmed(slope_spreads, weights, 0.0, 1 - _SPREAD_TRIM)
    return Candidate(centre, spread, slope_spread, weights @ (covariances / (spreads * slope_spreads + 1e-300)))
