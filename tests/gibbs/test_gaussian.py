"""The Gaussian Gibbs measure against dense algebra in the space of labels."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from ladder.gibbs.gaussian import GaussianGibbs, Squares

FEATURES, OUTPUTS, RIDGE, TRUST = 5, 2, 0.3, 0.2
VARIANCE = np.array([0.5, 2.0])


def rows(count, rng):
    return rng.normal(size=(count, FEATURES)), rng.normal(size=(count, OUTPUTS)), rng.uniform(0.5, 3, count)


def squares(features, labels, precision, copies=None):
    """In two blocks, as a large scale is."""
    total, copies = Squares.none(FEATURES, OUTPUTS), np.ones(len(labels)) if copies is None else copies
    for part in np.array_split(np.arange(len(labels)), 2):
        total = total.with_rows(features[part], labels[part], precision[part], copies[part])
    return total


def conditioned(mean, covariance, features, labels, precision):
    spread = features @ covariance @ features.T + np.diag(1 / precision)
    gain = covariance @ features.T @ np.linalg.inv(spread)
    return mean + gain @ (labels - features @ mean), covariance - gain @ features @ covariance, spread


@pytest.mark.parametrize(("count", "anchored"), [(12, 7), (3, 0), (1, 20)])
def test_mean_draws_and_log_z(count, anchored):
    rng = np.random.default_rng(count)
    data, anchors = rows(count, rng), rows(anchored, rng)
    gibbs = GaussianGibbs(squares(*data), squares(*anchors), RIDGE, TRUST)
    plain = np.zeros((FEATURES, OUTPUTS)), np.eye(FEATURES) / RIDGE
    *reference, _ = conditioned(*plain, anchors[0], anchors[1], TRUST * anchors[2])
    mean, covariance, spread = conditioned(*reference, *data)
    np.testing.assert_allclose(gibbs.mean, mean, atol=1e-12)
    densities = map(
        multivariate_normal.logpdf, data[1].T, (data[0] @ reference[0]).T, np.multiply.outer(VARIANCE, spread)
    )
    assert gibbs.log_partition(VARIANCE) == pytest.approx(sum(densities), rel=1e-12)
    draws = np.array([gibbs.draw(VARIANCE, rng) for _ in range(4000)])
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean) / np.sqrt(VARIANCE)).reshape(4000, -1)
    np.testing.assert_allclose(white.T @ white / 4000, np.eye(FEATURES * OUTPUTS), atol=0.08)


def test_a_row_counts_as_its_copies():
    data, copies = rows(6, np.random.default_rng(0)), np.array([1, 3, 2, 1, 1, 4])
    weighted, repeated = (
        GaussianGibbs(each, Squares.none(FEATURES, OUTPUTS), RIDGE, TRUST)
        for each in (squares(*data, copies), squares(*(np.repeat(each, copies, axis=0) for each in data)))
    )
    np.testing.assert_allclose(weighted.mean, repeated.mean)
    assert weighted.log_partition(VARIANCE) == pytest.approx(repeated.log_partition(VARIANCE))
