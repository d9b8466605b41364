"""Small awkward tables get no absurd answer."""

import numpy as np
import pytest

import ladder
from benchmarks import curve_awkward

pytestmark = pytest.mark.filterwarnings("error", "ignore:the forecast passes")


def fit(x, y, sigma=None, weight=None, **settings):
    return ladder.LadderRegressor(**settings).fit(np.array(x, float), y, sample_weight=weight, sigma=sigma)


def normal(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def holds(limits, value):
    return (limits[0] <= value) & (value <= limits[1])


def test_no_generated_table_gets_an_absurd_answer():
    for table in curve_awkward.tables(150, seed=2):
        excursion, width = curve_awkward.absurdity(table)
        assert excursion <= curve_awkward.MOST_EXCURSION and width <= curve_awkward.MOST_WIDTH, table.kind


def test_a_square_seen_only_far_from_zero_still_dips_towards_it():
    x = np.append(-np.linspace(10, 11, 10), np.linspace(10, 11, 10))
    assert fit(x, x**2).predict([0.0, 5.0]) == pytest.approx([0, 25], abs=1)
    assert fit(x, x**2 * (1 + 0.002 * normal(20))).predict([0.0])[0] < 50


@pytest.mark.parametrize("seed", range(4))
def test_a_lines_interval_at_zero_holds_its_intercept(seed):
    x = np.arange(8.0, 41)
    fitted = fit(x, 50 + 2 * x + normal(x.size, seed))
    assert holds(fitted.predict_interval([0.0], 0.9), 50) and fitted.predict([0.0]) == pytest.approx(50, rel=0.2)


@pytest.mark.parametrize("seed", range(4))
def test_a_response_that_has_fallen_to_zero_stays_near_it(seed):
    dose = 0.03 * 3.0 ** np.arange(6)
    response = 100 / (1 + (dose / 1.5) ** 4) + 0.7 * normal(6, seed)
    response[-1] = -0.2
    assert abs(fit(dose, response).predict([60.0])[0]) < 20


def test_a_steep_falling_response_gives_its_doses():
    dose = 0.03 * 3.0 ** np.arange(8)
    fitted = fit(dose, 100 / (1 + (dose / 1.5) ** 4) + 0.7 * normal(8), monotone="decreasing")
    assert fitted.invert([90, 10]) == pytest.approx(1.5 * 9.0 ** np.array([-0.25, 0.25]), rel=0.15)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([3, 15, 120, 150, 240, 4e5], [1.004, 0.991, 0.985, 1.006, 0.995, 2e-4]),
        ([0.8, 4.4, 5.1, 5.7, 6.0, 6.6, 8.5, 9.6], [1.01, 0.041, 0.022, 0.011, 0.013, 4e-4, 0.0015, 0.0026]),
        ([*(1 + 0.1 * np.random.default_rng(0).uniform(size=49)), 1e3], [*(1 + 0.1 * normal(49)), 3e-4]),
    ],
    ids=["plateau", "decay", "cluster"],
)
def test_a_lone_point_does_not_move_the_curve_off_the_others(x, y):
    fitted = fit(x, y)
    lower, upper = fitted.predict_interval(x[:1], 0.9)
    assert fitted.predict(x[:1]) == pytest.approx(1, abs=0.1) and 0.5 < lower < y[0] < upper < 1.5
    assert abs(fitted.predict(x[-1:])) < 0.05


def test_a_steep_rise_is_not_carried_across_a_gap():
    x = np.append(np.geomspace(0.1, 3, 20), 8)
    y = 2 + 3 / (1 + (2.4 / x) ** 6) + 0.01 * normal(21)
    y[-4:-1] += [0.15, -0.15, 0.25]
    assert fit(x, y).predict([5.0]) == pytest.approx(4.9, abs=0.4)


def test_sparse_counts_keep_a_counts_scatter():
    x = np.geomspace(1, 1e4, 100)
    fitted = fit(x, np.random.default_rng(3).poisson(20 * (x / 1e4) ** 2))
    lower, upper = fitted.predict_interval([1e4], 0.9)
    assert fitted.predict([1e4]) == pytest.approx(20, abs=5) and 7 < upper - lower < 30


def test_a_tiny_sigma_on_empty_bins_does_not_flatten_a_histogram():
    x = np.linspace(-6, 6, 25)
    counts = np.random.default_rng(0).poisson(300 * np.exp(-(x**2) / 2))
    assert fit(x, counts, sigma=np.sqrt(counts) + 1e-6).predict([0.0]) == pytest.approx(300, rel=0.1)


def test_a_row_at_the_origin_does_not_break_a_direction():
    with pytest.warns(ladder.LadderWarning, match="y mostly rises"):
        predicted = fit(range(5), [0, 5, 7, 8, 8.5], monotone="decreasing").predict(np.linspace(0, 4, 41))
    assert (np.diff(predicted) <= 1e-12).all()


def test_large_whole_weights_on_replicates_are_no_fresh_evidence():
    dose, covered = np.repeat(2.0 ** np.arange(6), 4), []
    for seed in range(15):
        weight = np.random.default_rng(seed).integers(50, 150, 24)
        fitted = fit(dose, np.round(np.log1p(dose) + 0.1 * normal(24, seed), 3), weight=weight)
        covered.append(holds(fitted.predict_interval(dose, 0.9, of="curve"), np.log1p(dose)))
    assert np.mean(covered) > 0.8


def test_tallies_of_yes_and_no_are_fresh_evidence():
    dose, yes = np.repeat(np.arange(1.0, 7), 2), np.tile([1.0, 0], 6)
    fitted = fit(dose, yes, weight=np.where(yes, 100 * dose + 1, 799 - 100 * dose))
    lower, upper = fitted.predict_interval([4.0], 0.9, of="curve")
    assert 0.45 < lower < 0.5 < upper < 0.55


def test_a_decay_that_underflows_to_zero_is_fitted():
    x = np.geomspace(1, 1e3, 16)
    assert fit(x, np.exp(1 - x**1.5 / 9)).predict(x) == pytest.approx(np.exp(1 - x**1.5 / 9), abs=0.1)
