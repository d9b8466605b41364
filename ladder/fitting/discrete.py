"""Counts, and outcomes of yes or no: their likelihood, and the limits for a new one, which are whole numbers."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.transforms import Kind, Transform

_SCORES, _CHANCES = np.polynomial.hermite_e.hermegauss(15)  # stand for the uncertainty of the mean
_CHANCES = _CHANCES / _CHANCES.sum()
_LEAST_OVERDISPERSION = 1e-9  # at which a negative binomial is Poisson's law for any purpose here
MOST_LOG_MEAN = 12.0  # a larger count has about the same limits, as shares of its mean
DEEPEST = 30.0  # on the axis; a mean beyond this is as good as 0
_LONGEST_STEP = 8.0  # on the axis, from the fit to a working label
_OVERDISPERSIONS = np.append(0.0, np.geomspace(0.003, 5, 16))
_POISSON_LOG_ODDS = 1.0  # against each of the other overdispersions
_BISECTIONS = 18


@dataclass(frozen=True)
class Likelihood:
    """Bernoulli's on the logit axis. On the log axis, the negative binomial of variance μ + overdispersion·μ²."""

    axis: Transform
    overdispersion: float = 0.0

    @property
    def is_binary(self) -> bool:
        return self.axis.kind == Kind.LOGIT

    def log_mass(self, y: Floats, z: Floats) -> Floats:
        from scipy.special import gammaln  # slow to load, and a saved curve answers without it

        if self.is_binary:
            return y * z - np.logaddexp(0, z)
        if not self.overdispersion:
            return y * z - np.exp(z) - gammaln(y + 1)
        shape = 1 / self.overdispersion
        log_odds = z - math.log(shape)
        ways = gammaln(y + shape) - gammaln(shape) - gammaln(y + 1)
        return ways + y * log_odds - (y + shape) * np.logaddexp(0, log_odds)

    def information(self, z: Floats) -> Floats:
        """What one label tells of z."""
        slope = self.axis.stretch(z)
        return slope / (1 + self.overdispersion * slope)

    def working_labels(self, y: Floats, z: Floats, leverage: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Labels on the axis, and their precisions, whose normal likelihood has this one's slope and curvature at z.

        Firth's term, half a label for each unit of `leverage`, keeps z finite where the labels are all 0 or all 1.
        """
        mean = self.axis.invert(z)
        score = (y - mean) / (1 + self.overdispersion * mean)
        score += leverage * (1 / 2 - mean if self.is_binary else 1 / 2)
        precision = np.maximum(self.information(z), np.abs(score) / _LONGEST_STEP)
        return z + score / precision, precision

    def refitted(self, y: Floats, z: Floats, copies: Floats) -> "Likelihood":
        """With the overdispersion that suits these means."""
        if self.is_binary:
            return self
        candidates = [replace(self, overdispersion=float(value)) for value in _OVERDISPERSIONS]
        scores = np.array([copies @ candidate.log_mass(y, z) for candidate in candidates])
        scores[0] += _POISSON_LOG_ODDS
        return candidates[scores.argmax()]

    def label_limits(self, z: Floats, spread: Floats, coverage: float) -> Floats:
        """Those of a new label, where z has the standard deviation `spread`."""
        if self.is_binary:
            return np.array(outcome_limits(z, spread, coverage))
        held = z.clip(max=MOST_LOG_MEAN)
        logs = [count_quantile(held, spread, self.overdispersion, (1 + way * coverage) / 2) for way in (-1, 1)]
        return np.ceil(self.axis.invert(np.array(logs) + (z - held)) - 1).clip(min=0) + 0.0


def count_quantile(log_mean: Floats, spread: Floats, overdispersion: float, share: float) -> Floats:
    """log(1 + q), where q > −1 varies smoothly, and rounded up is the quantile of a new count.

    The count is negative binomial, and the logarithm of its mean is normal with the standard deviation `spread`.
    """
    from scipy.special import betaincc  # slow to import, and a fit does not need it

    shape = 1 / max(overdispersion, _LEAST_OVERDISPERSION)
    means = np.exp((log_mean[:, None] + spread[:, None] * _SCORES).clip(-DEEPEST, DEEPEST))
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
