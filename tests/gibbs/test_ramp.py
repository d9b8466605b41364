import itertools

import numpy as np
import pytest
from helpers import assert_follows
from scipy.special import logsumexp, softmax

from ladder.gibbs import RampGibbs
from ladder.gibbs.ramp import absolute_pair_energies


@pytest.mark.parametrize(("points", "inverse_temperature"), [(0, 1.0), (9, 0.3), (9, 4.0), (9, 900.0), (2, np.inf)])
def test_ramp_matches_enumeration(points, inverse_temperature):
    rng = np.random.default_rng(points)
    width, reach, stride = 3, 3, 2
    cell, left, right = rng.integers(0, width, points), rng.random(points), rng.random(points)
    residual = rng.normal(0, 3, points)
    paths = np.array(list(itertools.product(range(-reach, reach + 1), repeat=width + 1)))
    paths = paths[np.abs(np.diff(paths)).max(axis=1) <= stride]
    energy = np.abs(left * paths[:, cell] + right * paths[:, cell + 1] - residual).sum(axis=1)
    pair = absolute_pair_energies(cell, left, right, residual, width, reach, stride)
    if np.isinf(inverse_temperature):
        log_weights = np.where(energy <= energy.min() + 1e-9, 0.0, -np.inf)
        gibbs = RampGibbs(np.zeros(2 * reach + 1), pair, frozen=True)
    else:
        log_weights = -inverse_temperature * energy
        gibbs = RampGibbs(np.zeros(2 * reach + 1), inverse_temperature * pair)

    assert gibbs.log_partition == pytest.approx(logsumexp(log_weights), abs=1e-9)
    assert gibbs.mean == pytest.approx(softmax(log_weights) @ paths, abs=1e-9)
    best = log_weights.argmax()
    assert gibbs.log_probability(paths[best]) == pytest.approx(np.log(softmax(log_weights)[best]), abs=1e-9)
    assert_follows(gibbs.sample(rng, 30_000), paths, log_weights)
