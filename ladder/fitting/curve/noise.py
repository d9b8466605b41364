"""What the residuals say of the noise: how it grows along the curve, which labels are wild, and its law."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ladder.arrays import Floats
from ladder.fitting.transforms import sums, weighted_quantile

SCORES = np.linspace(-4, 4, 33)  # the normal scores at which the noise's quantiles are kept
_SHARES = np.array([NormalDist().cdf(score) for score in SCORES])
_MEDIAN_SIZE = NormalDist().inv_cdf(0.75)  # of a standard normal

_GROWTH_SPREAD = 0.3  # the prior standard deviation of each term in the logarithm of the noise
MOST_GROWTH = 12.0  # in log noise either way; more leaves too few digits for the noisiest labels
_STEPS = 5  # of the iterations that find the noise's growth, and the fit under an absolute loss
_WILD = 5.0  # standard deviations
_NEIGHBOURS = 5  # a label is wild only beside the median residual of this many
_LEAST_ROWS = _NEIGHBOURS + 2  # among fewer, no label is taken to be wild
_SPIKE = 10.0  # times the usual step between neighbours
_LEAST_BEND = 0.25
_BEND_SCALE = 0.1
_CHANCE = 8.0


def typical_size(residual: Floats, copies: Floats) -> float:
    """A standard deviation that wild labels do not inflate."""
    size = np.abs(residual)
    usual = float(weighted_quantile(size, copies, 0.5)) / _MEDIAN_SIZE
    return usual or float(copies @ size / copies.sum()) or 1.0


def growth(residual: Floats, trust: Floats, rank: Floats, log_size: Floats, blank: np.ndarray, start: Floats) -> Floats:
    """The log of the noise at each cell, up to a constant: a power of the curve's size, and a drift along the rows.

    A `blank`, at x = 0, may have a noise of its own. `trust` is how many residuals each is worth, and `start` is the
    guess that the priors are centred on.
    """
    features = np.column_stack([_GROWTH_SPREAD * log_size, _GROWTH_SPREAD * np.cos(np.pi * rank), blank])
    features -= trust @ features / trust.sum()
    # log(|r| + ¼) has variance 0.33 for a standard normal r, and moves by 0.7 when log σ moves by 1.
    information = 0.7**2 / 0.33
    inverse = np.linalg.inv(information * (features.T * trust) @ features + np.eye(features.shape[1]))
    terms, shape = np.zeros(features.shape[1]), start.clip(-MOST_GROWTH, MOST_GROWTH)
    for _ in range(_STEPS):
        size = np.abs(residual) * np.exp(-shape)
        score = np.log(np.minimum(size / typical_size(size, trust), _WILD) + 0.25) / 0.7
        terms += inverse @ (information * (trust * score) @ features - terms)
        shape = (start + features @ terms).clip(-MOST_GROWTH, MOST_GROWTH)
    return shape


def robust_weights(residual: Floats, copies: Floats, least: float = 0.0) -> Floats:
    """Near 1, but near 0 for a residual far beyond the noise, which is at least `least`, and beyond its neighbours."""
    size = np.abs(residual)
    if size.size < _LEAST_ROWS:
        return np.ones(size.size)
    usual: float | Floats = max(typical_size(residual, copies), least)
    if copies.max() < _LEAST_ROWS:  # a cell of many samples has only other bands for neighbours
        local = np.sort(sliding_window_view(size, _NEIGHBOURS), axis=1)[:, _NEIGHBOURS // 2]
        usual = np.maximum(usual, local[np.clip(np.arange(size.size) - _NEIGHBOURS // 2, 0, local.size - 1)])
    return 1 / (1 + np.minimum(size / (_WILD * (1 + 4 / copies.sum()) * usual), 1e6) ** 8)


def spikes(labels: Floats) -> np.ndarray:
    """Labels so far from their neighbours that a first fit must not see them, or it would bend to pass through them."""
    is_spike = np.zeros(labels.size, bool)
    if labels.size > _LEAST_ROWS:
        middle = np.median(sliding_window_view(np.pad(labels, 1, "edge"), _NEIGHBOURS), axis=1)
        around = sliding_window_view(np.pad(np.abs(np.diff(labels)), _NEIGHBOURS - 2, "reflect"), 2 * _NEIGHBOURS - 2)
        steps = np.quantile(around, 0.5, axis=1, method="lower")
        is_spike[1:-1] = np.abs(labels[1:-1] - middle) > _SPIKE * np.maximum(steps, np.median(steps))
        is_spike &= steps.any()
    return is_spike


class Sites:
    """The distinct values of sorted x, and each row's rank among them."""

    def __init__(self, x: Floats, copies: Floats) -> None:
        fresh = np.diff(x, prepend=-np.inf) > 0
        self.x, self.index = x[fresh], np.cumsum(fresh) - 1
        self.copies = sums(self.index, copies)
        self.rank = ((np.cumsum(self.copies) - self.copies / 2) / self.copies.sum())[self.index]


def bend(residual: Floats, copies: Floats) -> float:
    """Where the loss turns from squared to absolute, in standard deviations: never, unless the noise is clearly
    skewed or heavy-tailed. The curve is the labels' median, which for normal noise the mean finds best."""
    count = copies.sum()
    centred = residual - copies @ residual / count
    deviation = math.sqrt(copies @ centred**2 / count)
    if deviation == 0:
        return math.inf
    skew = float(weighted_quantile(centred, copies, 0.5)) / deviation
    peak = max(math.sqrt(2 / math.pi) - copies @ np.abs(centred) / count / deviation, 0.0)
    # Under normal noise these have variances 0.57/n and 0.045/n.
    excess = skew**2 / 0.57 + peak**2 / 0.045 - _CHANCE / count
    return max(_BEND_SCALE / math.sqrt(excess), _LEAST_BEND) if excess > 1e-3 else math.inf


def softened(
    labels: Floats, fitted: Floats, noise: Floats, copies: Floats, turn: float, smooth: Callable[[Floats], Floats]
) -> Floats:
    """Labels whose least-squares fit is the real labels' fit under a loss that is absolute beyond `turn`."""
    for _ in range(_STEPS):
        residual = (labels - fitted) / noise
        slack = 1 / np.sqrt(1 + (residual / turn) ** 2)
        working = fitted + noise * residual * slack / max(copies @ slack**3 / copies.sum(), _LEAST_BEND / 2)
        fitted = (fitted + smooth(working)) / 2  # a whole step overshoots where the residuals crowd together
    return working


def quantiles(residual: Floats, copies: Floats) -> Floats:
    """Of residuals in units of the noise, at `SCORES`. With few residuals they are mostly the normal law's."""
    count = copies.sum()
    reach = np.abs(SCORES) <= max(-NormalDist().inv_cdf(min(3 / count, 0.5)), 0.0)
    observed = weighted_quantile(residual, copies, _SHARES[reach])
    observed -= observed[observed.size // 2]
    inner = SCORES.clip(SCORES[reach][0], SCORES[reach][-1])
    observed = np.interp(SCORES, SCORES[reach], observed)
    stretch = np.maximum(np.divide(observed, inner, out=np.ones(SCORES.size), where=inner != 0), 1.0)
    trust = count / (count + 50)
    return trust * (observed + stretch * (SCORES - inner)) + (1 - trust) * SCORES
