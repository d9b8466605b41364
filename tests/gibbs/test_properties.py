"""The samplers against enumeration, on generated measures. Residuals on a lattice of quarters make ties common."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax, logsumexp
from scipy.stats import binom

from ladder.gibbs import RampGibbs, StepGibbs, ball_size
from ladder.learning.layers import Design, FiniteFamily
from ladder.learning.layers.ramp import RampFamily
from ladder.learning.layers.step import StepFamily

residuals = st.integers(-28, 28).map(lambda quarters: quarters / 4)
inverse_temperatures = st.sampled_from([0.0, 0.05, 0.7, 3.0, 40.0, 5e3, math.inf])


def ball(width, budget):
    grid = np.array(list(itertools.product(range(-budget, budget + 1), repeat=width + 1)))
    return grid[np.abs(grid).sum(axis=1) <= budget]


def chains(nodes, reach, stride):
    grid = np.array(list(itertools.product(range(-reach, reach + 1), repeat=nodes)))
    return grid[np.abs(np.diff(grid)).max(axis=1) <= stride]


def log_weights(energy, inverse_temperature):
    if math.isinf(inverse_temperature):
        return np.where(energy <= energy.min() + 1e-9, 0.0, -np.inf)
    return -inverse_temperature * energy


def assert_counts_are_plausible(draws, members, log_chances):
    """Each member's count is binomial. Over all the examples, a true sampler fails less than once in 10,000."""
    index = {tuple(member): i for i, member in enumerate(members)}
    counts = np.bincount([index[tuple(draw)] for draw in draws.tolist()], minlength=len(members))
    law = binom(len(draws), np.minimum(np.exp(log_chances), 1))
    assert np.minimum(law.cdf(counts), law.sf(counts - 1)).min() > 1e-7 / len(members)


@st.composite
def step_measures(draw):
    width = draw(st.integers(0, 3))
    samples = draw(st.lists(st.tuples(st.integers(0, width), residuals), max_size=8))
    cell, residual = np.array([j for j, _ in samples], int), np.array([r for _, r in samples], float)
    return cell, residual, width, draw(st.integers(0, 4)), draw(inverse_temperatures)


@pytest.mark.parametrize("method", ["auto", "recursion"])
@given(step_measures())
def test_step_draws_and_their_probabilities_match_enumeration(method, measure):
    cell, residual, width, budget, inverse_temperature = measure
    members, gibbs = ball(width, budget), StepGibbs(*measure)
    weights = log_weights(np.abs(members.cumsum(axis=1)[:, cell] - residual).sum(axis=1), inverse_temperature)
    draws = gibbs.sample(np.random.default_rng(0), 4000, method)
    assert len(members) == ball_size(width, budget)
    assert_counts_are_plausible(draws, members, log_softmax(weights))
    drawn = (members == draws[0]).all(axis=1)
    assert gibbs.log_probability(draws[0]) == pytest.approx(log_softmax(weights)[drawn][0], abs=1e-9)
    if math.isfinite(inverse_temperature):
        assert gibbs.log_partition == pytest.approx(logsumexp(weights), abs=1e-9)


@given(st.integers(1, 3), st.integers(0, 2), st.integers(0, 3), inverse_temperatures, st.integers(0, 999))
def test_ramp_draws_and_their_marginals_match_enumeration(width, reach, stride, inverse_temperature, seed):
    rng, frozen = np.random.default_rng(seed), math.isinf(inverse_temperature)
    start, pair = rng.integers(0, 4, 2 * reach + 1) / 4, rng.integers(0, 4, (width, 2 * reach + 1, 2 * stride + 1)) / 4
    members = chains(width + 1, reach, stride)
    moves = pair[np.arange(width), members[:, :-1] + reach, np.diff(members) + stride]
    weights = log_weights(start[members[:, 0] + reach] + moves.sum(axis=1), inverse_temperature)
    factor = 1.0 if frozen else inverse_temperature
    gibbs = RampGibbs(factor * start, factor * pair, frozen)
    assert gibbs.log_partition == pytest.approx(logsumexp(weights), abs=1e-9)
    assert gibbs.mean == pytest.approx(np.exp(log_softmax(weights)) @ members, abs=1e-9)
    assert_counts_are_plausible(gibbs.sample(rng, 4000), members, log_softmax(weights))


def family_and_members(name, budget):
    design = Design(1, (-1.0, 1.0), np.array([-0.5, 0.25]), 2.0 * budget, 2.0, budget)
    if name == "step":
        return StepFamily(design), ball(2, budget)
    if name == "ramp":
        family = RampFamily(design)
        sides = [chains(nodes.size, budget, family.stride) for nodes in family.nodes]
        return family, np.array([np.concatenate(pair) for pair in itertools.product(*sides)])
    return FiniteFamily([np.sin, np.abs, np.negative, np.abs]), np.arange(4)[:, None]


@pytest.mark.parametrize("name", ["step", "ramp", "finite"])
@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(-12, 12).map(lambda eighths: eighths / 8), residuals), max_size=6),
    st.integers(1, 2),
    inverse_temperatures,
)
def test_a_family_reports_the_gibbs_measure_of_its_own_functions(name, samples, budget, inverse_temperature):
    """The certificate rests on these three logarithms. Inputs fall on the knots and beyond the span too."""
    family, members = family_and_members(name, budget)
    value, residual = np.array(samples, float).reshape(-1, 2).T
    energy = np.array([np.abs(family.apply(member, value) - residual).sum() for member in members])
    weights = log_weights(energy, inverse_temperature)
    draw = family.draw(value, residual, inverse_temperature, np.random.default_rng(0))
    drawn = (members == draw.weights).all(axis=1)
    assert family.log_size == pytest.approx(math.log(len(members)))
    assert draw.log_probability == pytest.approx(log_softmax(weights)[drawn][0], abs=1e-8)
    expected = logsumexp(weights) if math.isfinite(inverse_temperature) else math.nan
    assert draw.log_partition == pytest.approx(expected, abs=1e-8, nan_ok=True)
