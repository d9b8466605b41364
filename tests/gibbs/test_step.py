import itertools
import math

import numpy as np
import pytest
from helpers import assert_follows
from scipy.special import logsumexp

from ladder.errors import LadderError
from ladder.gibbs import SamplerError, StepGibbs, ball_size

# name: cell, residual, width, budget, inverse temperature
CASES = {
    "hot": ([0, 1, 1, 2, 3], [0.3, -1.2, 2.0, 0.7, 1.1], 3, 4, 0.2),
    "cold": ([0, 0, 1, 2, 2, 3], [0.4, 1.6, 1.5, 0.9, 2.1, 1.48], 3, 5, 40.0),
    "colder than a double's range": ([0, 0, 1, 2], [0.2, 2.5, 1.5, 1.0], 2, 5, 5e3),
    "budget binding": ([0, 1, 2, 3], [3.2, -4.0, 5.5, -9.0], 3, 4, 1.5),
    "empty cells": ([1, 1, 4], [1.4, 0.2, -1.0], 4, 3, 2.0),
    "no data": ([], [], 2, 4, 1.0),
    "infinite temperature": ([0, 1], [1.0, 2.0], 2, 3, 0.0),
    "frozen": ([0, 0, 2, 2], [-0.5, 2.5, 0.7, 2.2], 3, 4, math.inf),
}
STALLING = {
    "frozen and binding": ([0, 1, 2, 2], [3.0, -3.0, 3.5, 4.5], 3, 4, math.inf),
    "cold and binding": ([0, 0, 0, 1, 2, 2, 2], [0, 0, 0, 9.0, 0, 0, 0], 3, 5, 900.0),
}


def enumerate_ball(cell, residual, width, budget, inverse_temperature):
    grid = np.array(list(itertools.product(range(-budget, budget + 1), repeat=width + 1)))
    ball = grid[np.abs(grid).sum(axis=1) <= budget]
    energy = np.abs(np.cumsum(ball, axis=1)[:, np.array(cell, int)] - residual).sum(axis=1)
    if math.isinf(inverse_temperature):
        return ball, np.where(energy <= energy.min() + 1e-9, 0.0, -np.inf)
    return ball, -inverse_temperature * energy


@pytest.mark.parametrize(
    ("name", "method"),
    [*itertools.product(CASES, ["recursion", "tilt"]), *itertools.product(STALLING, ["recursion", "auto"])],
)
def test_draws_follow_the_enumerated_measure(name, method):
    case = (CASES | STALLING)[name]
    ball, log_weights = enumerate_ball(*case)
    gibbs = StepGibbs(*case)
    draws = gibbs.sample(np.random.default_rng(1), 30_000, method)
    assert_follows(draws, ball, log_weights)
    expected = log_weights[(ball == draws[0]).all(axis=1)][0] - logsumexp(log_weights)
    assert gibbs.log_probability(draws[0]) == pytest.approx(expected, abs=1e-9)


def test_log_partition_matches_enumeration():
    rng = np.random.default_rng(2)
    cases = [case for case in (CASES | STALLING).values() if math.isfinite(case[-1])]
    for _ in range(60):
        width, budget, n = rng.integers(0, 4), rng.integers(0, 6), rng.integers(0, 12)
        cases.append((rng.integers(0, width + 1, n), rng.normal(0, 4, n), width, budget, 10 ** rng.uniform(-2, 3)))
    for case in cases:
        assert StepGibbs(*case).log_partition == pytest.approx(logsumexp(enumerate_ball(*case)[1]), abs=1e-9)


@pytest.mark.parametrize("inverse_temperature", [0, 0.01, 1, 30, 300, 560, 590, 640, 700, 1e4])
def test_log_partition_is_exact_on_both_sides_of_the_range_of_a_double(inverse_temperature):
    # The data want a variation of 7, so the least energy within the budget is 1, and Z is about e^−s.
    case = [0, 1, 2], [2.0, -1.0, 1.0], 2, 5
    points = [m for m in itertools.product(range(-5, 6), repeat=3) if np.abs(m).sum() <= 5]
    energies = np.abs(np.cumsum(points, axis=1) - case[1]).sum(axis=1)
    expected = logsumexp(-inverse_temperature * energies)
    assert StepGibbs(*case, inverse_temperature).log_partition == pytest.approx(expected, rel=1e-13)


def test_log_partition_at_temperature_zero_counts_exact_fits():
    assert StepGibbs([0], [1.0], 1, 2, math.inf).log_partition == pytest.approx(math.log(3))
    assert StepGibbs([0], [0.5], 1, 2, math.inf).log_partition == -math.inf


@pytest.mark.parametrize(("width", "budget"), [(0, 0), (3, 4), (64, 400), (1500, 300)])
def test_partition_function_without_data_is_the_size_of_the_ball(width, budget):
    size = sum(2**i * math.comb(width + 1, i) * math.comb(budget, i) for i in range(width + 2))
    assert ball_size(width, budget) == size
    assert StepGibbs([], [], width, budget, 1.0).log_partition == pytest.approx(math.log(size), abs=1e-9)


def test_the_two_methods_agree_where_the_tilt_is_found_on_a_coarse_table():
    rng = np.random.default_rng(3)
    gibbs = StepGibbs(rng.integers(0, 5, 30), rng.normal(200, 300, 30), 6, 900, 0.004)
    tilted, recursed = (gibbs.sample(rng, 4000, method).cumsum(axis=1) for method in ("tilt", "recursion"))
    error = np.sqrt((tilted.var(axis=0) + recursed.var(axis=0)) / 4000)
    assert np.all(np.abs(tilted.mean(axis=0) - recursed.mean(axis=0)) < 4 * error)


@pytest.mark.parametrize("inverse_temperature", [1e-3, 5.0, math.inf])
def test_a_large_budget_draws_but_refuses_log_z(inverse_temperature):
    gibbs = StepGibbs([3, 9], [4000.0, -2500.0], 16, 30_000, inverse_temperature)
    draw = gibbs.sample(np.random.default_rng(0), 1)[0]
    assert np.abs(draw).sum() <= 30_000
    assert np.abs(draw.cumsum()[[3, 9]] - [4000, -2500]).max() <= 10 / inverse_temperature
    with pytest.raises(SamplerError, match="lower the budget"):
        _ = gibbs.log_partition


def test_no_approximate_draw_where_neither_method_serves():
    gibbs = StepGibbs([0, 1], [9e4, -9e4], 1, 100_000, math.inf)
    with pytest.raises(SamplerError, match="no exact draw"):
        gibbs.sample(np.random.default_rng(0), 1)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (([5], [0.0], 2, 3, 1.0), "every cell"),
        (([0], [math.nan], 2, 3, 1.0), "finite"),
        (([0, 1], [0.0], 2, 3, 1.0), "one length"),
        (([0], [0.0], 2, 3, -1.0), "inverse_temperature"),
        (([0], [0.0], 2, 10**13, 1.0), "lower the budget"),
    ],
)
def test_bad_arguments_name_their_cause(case, cause):
    with pytest.raises(LadderError, match=cause):
        StepGibbs(*case)
