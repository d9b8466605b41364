"""What several test files share."""

from collections import Counter

import numpy as np
from scipy.special import softmax
from scipy.stats import chisquare

from ladder.problem.distribution import PowerLaw, label
from ladder.problem.scales import Scales
from ladder.problem.target import make_target
from ladder.storage.samples import read_split


def assert_follows(draws, members, log_weights):
    """A chi-square test of the draws against an enumerated measure, its rare members pooled."""
    seen = Counter(map(tuple, draws))
    observed = np.array([seen[tuple(member)] for member in members])
    expected = softmax(log_weights) * len(draws)
    assert observed[expected > 1e-7].sum() == len(draws), "a draw is outside the set, or all but impossible"
    order = np.argsort(expected)
    pooled = max((expected < 5).sum(), np.searchsorted(np.cumsum(expected[order]), 5) + 1)
    observed, expected = (np.append(v[order[pooled:]], v[order[:pooled]].sum()) for v in (observed, expected))
    assert len(observed) == 1 or chisquare(observed, expected).pvalue > 1e-3


def sample(target="tanh(x)", size=2000, depth=5, alpha=2.0, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.permutation(PowerLaw(Scales(1.0, 2.0, depth), alpha).sample(size, rng)[0])
    return x, label(make_target(target, 1.0), x, noise, rng)


def read_samples(path):
    training = read_split(path).training
    return training.x, training.y
