import numpy as np
import pytest
from scipy import stats

from ladder.experiment.report.statistics import compare, estimate, slope_of_points, slope_over_seeds


def test_a_mean_has_students_interval_over_the_runs_that_finished():
    values = np.array([1.0, np.nan, 2.5, 4.0, 3.0])
    found, known = estimate(values[:, None]), values[np.isfinite(values)]
    assert (found.runs, found.mean, found.error) == pytest.approx((4, known.mean(), stats.sem(known)))
    assert (found.lower, found.upper) == pytest.approx(stats.ttest_1samp(known, 0).confidence_interval())


def test_a_comparison_is_the_paired_t_test_of_the_logarithms():
    rng = np.random.default_rng(0)
    first = np.exp(rng.normal(size=(300, 5)))
    second = first * np.exp(rng.normal(0.1, 0.1, first.shape))
    found = compare(first[..., None], second[..., None])
    test = stats.ttest_rel(np.log(second), np.log(first), axis=1)
    np.testing.assert_allclose([found.log_ratio.lower, found.log_ratio.upper], test.confidence_interval())
    stated = found.sign != 0
    assert not (stated & (test.pvalue > 0.05)).any() and stated.sum() > 0.9 * (test.pvalue < 0.05).sum() > 50
    assert (np.abs(found.difference.mean) > found.difference.error)[stated].all()


def test_equal_settings_are_seldom_called_different_even_with_two_kinds_of_seed():
    rng = np.random.default_rng(1)
    # Most of the spread comes with the data's seed, so the twelve runs are far from independent.
    first, second = np.exp(rng.normal(size=(2, 4000, 4, 1)) + 0.3 * rng.normal(size=(2, 4000, 4, 3)))
    assert 0.01 < (compare(first, second).sign != 0).mean() < 0.06


def test_one_seed_or_seeds_that_agree_state_nothing():
    for shape in ((1, 1), (3, 1)):
        found = compare(np.ones(shape), np.full(shape, 2.0))
        assert found.sign == 0 and not found.judged


def test_splits_of_one_file_get_the_corrected_resampled_interval():
    values = np.random.default_rng(2).normal(size=10)
    margin = stats.t.ppf(0.975, 9) * np.sqrt((1 / 10 + 20 / 80) * values.var(ddof=1))
    assert estimate(values[:, None], overlap=20 / 80).margin == pytest.approx(margin)


def test_a_rate_is_the_least_squares_slope():
    rng, x = np.random.default_rng(3), np.log([10.0, 30, 100, 1000])
    y = -0.5 * x[:, None] + rng.normal(0, 0.1, (4, 6))
    lines = [stats.linregress(x, each) for each in y.T]
    over_seeds, one = slope_over_seeds(x, y[..., None]), slope_of_points(x, y[:, 0])
    slopes = [line.slope for line in lines]
    assert (over_seeds.mean, over_seeds.error) == pytest.approx((np.mean(slopes), stats.sem(slopes)))
    assert (one.mean, one.error) == pytest.approx((lines[0].slope, lines[0].stderr))
