"""What the residuals say of the noise: how it grows along the curve, which labels are wild, and its law."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ladder.arrays import Floats
from ladder.curves.transforms import sums, weighted_quantile

SCORES = np.linspace(-4, 4, 33)  # the normal scores at which the noise's quantiles are kept
_SHARES = np.array([NormalDist().cdf(score) for score in SCORES])
_MEDIAN_SIZE = 0.6745  # of a standard normal

_POWER_SPREAD = 0.3  # prior standard deviation of the power of |y| with which the noise grows
_MOST_POWER = 1.2  # a little more than from additive noise to proportional
_WAVE_SPREAD = 0.25  # and of the first wave in its logarithm
_BLANK_SPREAD = 1.0  # and of the logarithm of its own noise that a blank, at x = 0, may have
_WAVES = 6
_MOST_GROWTH = 12.0  # in log noise either way; more leaves too few digits for the noisiest labels
_WILD = 5.0  # standard deviations
_NEIGHBOURS = 7
_SPIKE = 10.0  # times the usual step between neighbours
_MOST_WAVE = 2.0  # in log noise either way, or a corner in exact data would pass for noise
_CORROBORATED = 0.3  # of its residual
_ISOLATED = 0.25  # of the data's range
_LEAST_BEND = 0.25
_BEND_SCALE = 0.1
_CHANCE = 8.0


def typical_size(residual: Floats, copies: Floats) -> float:
    """A standard deviation that wild labels do not inflate."""
    size = np.abs(residual)
    usual = max(
        float(weighted_quantile(size, copies, 0.5)) / _MEDIAN_SIZE, float(weighted_quantile(size, copies, 0.75)) / 1.15
    )
    return usual or float(copies @ size / copies.sum()) or 1.0


def growth(residual: Floats, trust: Floats, rank: Floats, log_size: Floats, blank: np.ndarray, start: Floats) -> Floats:
    """The log of the noise at each cell, up to a constant: a power of the curve's size, times a few waves in rank.

    `trust` is how many residuals each is worth, and `start` is the guess that the priors are centred on.
    """
    orders = np.arange(1, _WAVES + 1)
    features = np.column_stack(
        [
            _POWER_SPREAD * log_size,
            _BLANK_SPREAD * blank,
            np.cos(np.pi * rank[:, None] * orders) * _WAVE_SPREAD / orders,
        ]
    )
    features -= trust @ features / trust.sum()
    # log(|r| + ¼) has variance 0.33 for a standard normal r, and moves by 0.7 when log σ moves by 1.
    information = 0.7**2 / 0.33
    inverse = np.linalg.inv(information * (features.T * trust) @ features + np.eye(features.shape[1]))
    terms = np.zeros(features.shape[1])

    def shape() -> Floats:
        waves = (features[:, -_WAVES:] @ terms[-_WAVES:]).clip(-_MOST_WAVE, _MOST_WAVE)
        return (start + features[:, :-_WAVES] @ terms[:-_WAVES] + waves).clip(-_MOST_GROWTH, _MOST_GROWTH)

    for _ in range(4):
        size = np.abs(residual) * np.exp(-shape())
        score = np.log(np.minimum(size / typical_size(size, trust), _WILD) + 0.25) / 0.7
        terms += inverse @ (information * (trust * score) @ features - terms)
        terms[0] = np.clip(terms[0], -_MOST_POWER / _POWER_SPREAD, _MOST_POWER / _POWER_SPREAD)
    return shape()


def robust_weights(residual: Floats, copies: Floats, least: float = 0.0) -> Floats:
    """Near 1, but near 0 for a residual far beyond the noise, which is at least `least`, and beyond its neighbours."""
    size = np.abs(residual)
    if size.size < _NEIGHBOURS:
        return np.ones(size.size)
    usual: float | Floats = max(typical_size(residual, copies), least)
    if copies.max() < _NEIGHBOURS:  # a cell of many samples has only other bands for neighbours
        local = np.sort(sliding_window_view(size, _NEIGHBOURS), axis=1)[:, _NEIGHBOURS // 2]
        usual = np.maximum(usual, local[np.clip(np.arange(size.size) - _NEIGHBOURS // 2, 0, local.size - 1)])
    return 1 / (1 + np.minimum(size / (_WILD * (1 + 4 / copies.sum()) * usual), 1e6) ** 8)


def spikes(labels: Floats) -> np.ndarray:
    """Labels so far from their neighbours that a first fit must not see them, or it would bend to pass through them."""
    found = np.zeros(labels.size, bool)
    if labels.size > _NEIGHBOURS:
        middle = np.sort(sliding_window_view(np.pad(labels, 1, "edge"), 5), axis=1)[:, 2]
        steps = np.sort(sliding_window_view(np.pad(np.abs(np.diff(labels)), 3, "reflect"), 8), axis=1)[:, 3]
        found[1:-1] = np.abs(labels[1:-1] - middle) > _SPIKE * np.maximum(steps, np.median(steps))
        found &= steps.any()
    return found


class Sites:
    """The distinct values of sorted x, through which neighbours tell a feature of the curve from noise."""

    def __init__(self, x: Floats, copies: Floats) -> None:
        fresh = np.diff(x, prepend=-np.inf) > 0
        self.x, self.index = x[fresh], np.cumsum(fresh) - 1
        self.copies = sums(self.index, copies)
        self.rank = ((np.cumsum(self.copies) - self.copies / 2) / self.copies.sum())[self.index]

    def means(self, values: Floats, weight: Floats) -> Floats:
        return sums(self.index, weight * values) / (sums(self.index, weight) + 1e-300)

    def misfit(self, residual: Floats, weight: Floats) -> tuple[float, float]:
        """The correlation of neighbouring sites' mean residuals, and the share of the squares that runs so smoothly."""
        means, mass = self.means(residual, weight), sums(self.index, weight)
        scores = means * np.sqrt(mass)
        shared = float(scores[1:] @ scores[:-1])
        return shared / float(scores @ scores + 1e-300), shared / float(weight @ residual**2 + 1e-300)

    def exempt(self, labels: Floats, places: Floats) -> np.ndarray:
        """Which labels are alone at their x, and are either in step with their neighbours or have none near."""
        at, means = (self.means(each, np.ones(each.size)) for each in (places, labels))
        alone = np.bincount(self.index) == 1
        isolated = _isolated(at) if (np.diff(at) >= 0).all() else False
        return (alone & (isolated | _in_step(at, means)))[self.index]

    def corroborated(self, labels: Floats, places: Floats, error: Floats, weight: Floats) -> np.ndarray:
        """Which labels, for all their `error`, are borne out by many replicates, or by the two sites on one side.

        They lie on a corner, a step or a peak that the fit has yet to follow.
        """
        means, at = self.means(labels, weight), self.means(places, np.ones(places.size))
        guesses = np.full((3, means.size), np.nan)
        guesses[0] = np.where(self.copies >= _NEIGHBOURS, means, np.nan)
        if means.size > 2:
            gaps = np.maximum(np.diff(at), 1e-12)
            slopes = np.diff(means) / gaps
            guesses[1, 2:], guesses[2, :-2] = means[1:-1] + slopes[:-1] * gaps[1:], means[1:-1] - slopes[1:] * gaps[:-1]
        return (np.abs(guesses[:, self.index] - labels) < _CORROBORATED * np.abs(error)).any(axis=0)


def _isolated(places: Floats) -> np.ndarray:
    gaps = np.diff(places, prepend=-np.inf, append=np.inf)
    return np.minimum(gaps[:-1], gaps[1:]) > _ISOLATED


def _in_step(places: Floats, labels: Floats) -> np.ndarray:
    """Which labels rise or fall in step with two neighbours on each side; or at an end, with no great leap."""
    if labels.size < 5:
        return np.ones(labels.size, bool)
    steps = np.diff(labels)
    signs = np.pad(np.sign(steps), 2, "reflect")
    found = np.abs(sliding_window_view(signs, 4).sum(axis=1)) == 4
    slopes = np.abs(steps) / np.maximum(np.abs(np.diff(places)), 1e-12)
    found[[0, -1]] &= slopes[[0, -1]] < _SPIKE * slopes[[1, -2]]
    return found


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
    for _ in range(6):
        residual = (labels - fitted) / noise
        slack = 1 / np.sqrt(1 + (residual / turn) ** 2)
        working = fitted + noise * residual * slack / max(copies @ slack**3 / copies.sum(), _LEAST_BEND / 2)
        fitted = (fitted + smooth(working)) / 2  # a whole step overshoots where the residuals crowd together
    return working


def median_offset(residual: Floats, copies: Floats) -> float:
    """How far the median of nearly normal residuals lies above their mean, by their skewness if that is clear."""
    count = copies.sum()
    centred = residual - copies @ residual / count
    variance = copies @ centred**2 / count
    if variance == 0:
        return 0.0
    skewness = copies @ centred**3 / count / variance**1.5
    clear = max(1 - 12 / count / max(skewness**2, 1e-12), 0.0)  # its variance is 6/n under normal noise
    return -clear * skewness * math.sqrt(variance) / 6


def quantiles(residual: Floats, copies: Floats) -> Floats:
    """Of residuals in units of the noise, at `SCORES`. With few residuals they are mostly the normal law's."""
    count = copies.sum()
    reach = np.abs(SCORES) <= max(-NormalDist().inv_cdf(min(3 / count, 0.5)), 0.0)
    found = weighted_quantile(residual, copies, _SHARES[reach])
    found -= found[found.size // 2]
    inner = SCORES.clip(SCORES[reach][0], SCORES[reach][-1])
    found = np.interp(SCORES, SCORES[reach], found)
    stretch = np.maximum(np.divide(found, inner, out=np.ones(SCORES.size), where=inner != 0), 1.0)
    trust = count / (count + 50)
    return trust * (found + stretch * (SCORES - inner)) + (1 - trust) * SCORES
