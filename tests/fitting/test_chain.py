"""The chain against dense Gaussian algebra, on a covariance built from the differential equation by SciPy."""

import math

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.linalg import expm
from scipy.special import logsumexp, softmax

from ladder.fitting.curve import chain
from ladder.fitting.curve.chain import ChainData, KnotBasis, PushPrior

KNOTS = np.array([0, 0.1, 0.25, 0.3, 0.55, 0.8, 1])
PRIORS = [PushPrior(0, 0), PushPrior(0, 1), PushPrior(4, 0), PushPrior(2.5, 0.3), PushPrior(-3, 1)]


def columns(prior, places):
    """z at `places` for a unit first value, a unit first slope, and a unit push on each piece."""
    generator = np.array([[0, 1, 0], [0, -prior.damping, 1], [0, 0, 0]])
    units = np.eye(KNOTS.size + 1)
    states = [units[:2]]
    for piece, width in enumerate(np.diff(KNOTS)):
        states.append((expm(generator * width) @ np.vstack([states[-1], units[2 + piece]]))[:2])
    return CubicHermiteSpline(KNOTS, *np.swapaxes(states, 0, 1))(places)


def push_covariance(prior):
    middles = (KNOTS[1:] + KNOTS[:-1]) / 2
    return np.exp(-abs(middles[:, None] - middles) / prior.memory) if prior.memory else np.diag(1 / np.diff(KNOTS))


def dense(prior, ratio, places, seen):
    """Universal kriging at the knots, with σ = 1: the mean, the covariance, the squares left, and the log volume."""
    at_rows, at_knots = columns(prior, places), columns(prior, KNOTS)
    trend, pushes = at_rows[:, :2], ratio * push_covariance(prior)
    inverse = np.linalg.inv(at_rows[:, 2:] @ pushes @ at_rows[:, 2:].T + np.diag(1 / seen.precision))
    information = trend.T @ inverse @ trend
    constants = np.linalg.solve(information, trend.T @ inverse @ seen.z)
    residual, cross = seen.z - trend @ constants, at_knots[:, 2:] @ pushes @ at_rows[:, 2:].T
    unexplained = at_knots[:, :2] - cross @ inverse @ trend
    covariance = at_knots[:, 2:] @ pushes @ at_knots[:, 2:].T - cross @ inverse @ cross.T
    covariance += unexplained @ np.linalg.solve(information, unexplained.T)
    flat_prior = trend[:, 1].std() / seen.z.var()
    volume = (np.linalg.slogdet(inverse)[1] - np.linalg.slogdet(information)[1]) / 2 + math.log(flat_prior)
    return at_knots[:, :2] @ constants + cross @ inverse @ residual, covariance, residual @ inverse @ residual, volume


@pytest.fixture
def problem(monkeypatch):
    """With a flat prior on the ratios that dense algebra can still resolve."""
    monkeypatch.setattr(chain, "_RATIOS", np.logspace(-1, 6, 15))
    monkeypatch.setattr(chain, "_log_prior", lambda *arguments: 0.0)
    rng = np.random.default_rng(0)
    places, precision = np.sort(rng.uniform(size=25)), rng.uniform(100, 900, 25)
    return places, 2 + np.sin(4 * places) + 0.8 * rng.normal(size=25) / np.sqrt(precision), precision


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("prior", PRIORS, ids=str)
def test_the_evidence_mean_and_covariance_are_those_of_dense_algebra(problem, prior, known):
    places, z, precision = problem
    seen = ChainData(z, precision, np.ones(z.size), known)
    found = chain.solve(KnotBasis(KNOTS, places), seen, PRIORS)[PRIORS.index(prior)]
    each = [dense(prior, ratio, places, seen) for ratio in found.ratios]
    means, covariances, squares, volumes = map(np.array, zip(*each, strict=True))
    freedom = z.size - 2
    if known:
        scores, noises = volumes - (squares + freedom * math.log(2 * math.pi)) / 2, np.ones(squares.size)
    else:
        scores = volumes + math.lgamma(freedom / 2) - math.log(2) - freedom / 2 * np.log(math.pi * squares)
        noises = squares / freedom
    chances = softmax(scores)
    apart = means - chances @ means
    covariance = np.tensordot(chances * noises, covariances, 1) + (apart.T * chances) @ apart

    tolerance = 1e-3 if known else 1e-6  # a known σ may be too small, which adds a little to the poorest ratios
    assert found.log_evidence == pytest.approx(logsumexp(scores), abs=tolerance)
    assert found.mean[::2] == pytest.approx(chances @ means, abs=tolerance / 10)
    assert found.noise**2 == pytest.approx(chances @ noises, rel=tolerance)
    assert found.factor[::2] @ found.factor[::2].T == pytest.approx(covariance, abs=0.01 * covariance.max())


def test_draws_have_the_posteriors_mean_and_spread(problem):
    places, z, precision = problem
    (found,) = chain.solve(KnotBasis(KNOTS, places), ChainData(z, precision, np.ones(z.size), True), [PushPrior(0, 1)])
    rng = np.random.default_rng(1)
    draws, spread = np.array([found.draw(rng) for _ in range(2000)]), np.linalg.norm(found.factor, axis=1)
    assert (abs(draws.mean(axis=0) - found.mean) < 4 * spread / math.sqrt(2000)).all()
    assert draws.std(axis=0) == pytest.approx(spread, rel=0.06)


def test_copies_are_repeated_observations(problem):
    places, z, precision = problem
    copies = np.arange(z.size) % 3 + 1
    (merged,) = chain.solve(KnotBasis(KNOTS, places), ChainData(z, precision, copies * 1.0), [PushPrior(1, 0)])
    rows = np.repeat(np.arange(z.size), copies)
    seen = ChainData(z[rows], precision[rows], np.ones(rows.size))
    (repeated,) = chain.solve(KnotBasis(KNOTS, places[rows]), seen, [PushPrior(1, 0)])
    assert merged.mean == pytest.approx(repeated.mean) and merged.noise == pytest.approx(repeated.noise)
