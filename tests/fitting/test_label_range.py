"""y keeps to its range; counts and outcomes are evidence; a failed run is left out."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

import ladder
from ladder.fitting.failed_runs import failed_runs
from ladder.fitting.label_range import Reason, label_range
from ladder.fitting.options import Options
from ladder.fitting.rows import Rows
from ladder.problem.samples import Samples

pytestmark = pytest.mark.filterwarnings("error")
STEPS = np.arange(1.0, 11)
BUDGETS = np.geomspace(2e17, 5e19, 8)


def fit(x, y, name=None, **settings):
    return ladder.LadderRegressor(**settings).fit(x, pd.Series(y, name=name))


def normal(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def decided(x, y, **options):
    return label_range(Rows.of(Samples(x, y)), Options(**options))


def accuracy(budget):
    return 1 / (1 + (1.1e17 / budget) ** 0.26)


ACCURACIES = accuracy(BUDGETS) + 0.004 * normal(8)


@pytest.mark.parametrize(
    ("name", "scale", "ceiling"),
    [
        ("accuracy", 1, 1),
        ("val_acc", 100, 100),
        ("top1Acc", 1, 1),
        ("Yield (%)", 1, 100),
        ("fraction bound", 1, 1),
        ("fraction", 100, np.inf),
        ("accuracy", 1000, np.inf),
        ("acceleration", 1, np.inf),
    ],
)
def test_a_name_makes_a_share_only_of_labels_within_its_ceiling(name, scale, ceiling):
    assert decided(BUDGETS, scale * ACCURACIES, y_name=name).limits == (0, ceiling)


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        (26 - 2 * STEPS, Reason.STRAIGHT),
        (26 - 2 * STEPS + 0.3 * normal(10), Reason.STRAIGHT),
        (110 - STEPS**2, Reason.STRAIGHT),
        (np.array([27.0, 17, 24, 15, 19, 10, 14, 6, 9, 5]), Reason.COUNTS),
        (250 * np.exp(-STEPS / 5 + 0.01 * normal(10)), Reason.ONE_SIGN),
        (100 * np.tanh(STEPS / 3), Reason.SHOWN_SHARE),
        (9.99 * STEPS, Reason.ONE_SIGN),
        (1.0 * (STEPS % 3 == 0), Reason.OUTCOMES),
        (STEPS - 5.5, Reason.NONE),
    ],
)
def test_the_labels_show_their_range(y, reason):
    assert decided(STEPS, y).reason == reason


def test_a_formula_may_cross_zero_unless_the_labels_flatten_towards_it():
    assert decided(STEPS, 3.1 - np.log(STEPS), laws=("a - b*log(x)",)).limits == (-np.inf, np.inf)
    assert decided(STEPS, 3.1 * np.exp(-STEPS), laws=("a*exp(-k*x) + c",)).limits == (0, np.inf)


@pytest.mark.parametrize("x", [STEPS, np.arange(14.0)])
def test_a_straight_fall_crosses_zero_unless_limits_forbid_it(x):
    assert fit(x, 26 - 2 * x).predict([13.0, 20.0]) == pytest.approx([0, -14], abs=0.01)
    assert fit(x, 26 - 2 * x, limits=(0, None)).predict([20.0]) >= 0


def test_a_named_share_rises_to_its_ceiling_and_is_saved_so(tmp_path):
    fitted, far = fit(BUDGETS, ACCURACIES, "acc"), np.array([1e21, 1e23, 1e25])
    ladder.save(fitted.model_, tmp_path / "model.nc")
    model = ladder.load(tmp_path / "model.nc")
    assert model.predict(far, "extrapolate") == pytest.approx(accuracy(far), abs=0.035)
    assert model.predict_interval(far, 0.9, "extrapolate")[1].max() <= 1
    assert model.fit.y_range == fitted.model_.fit.y_range
    assert fit(BUDGETS, ACCURACIES, "acc", limits=(None, None)).predict([1e25]) > 1


def test_a_ceiling_in_doubt_is_named_and_the_interval_spans_both_readings():
    fitted, unbounded = fit(BUDGETS, ACCURACIES, "sciq"), fit(BUDGETS, ACCURACIES, limits=(0, None))
    with pytest.warns(ladder.LadderWarning, match="passes 1, which it cannot if sciq is a share"):
        assert fitted.predict([1e25]) == unbounded.predict([1e25])
    lower, upper = fitted.predict_interval([1e25])
    assert lower < accuracy(1e25) and upper == unbounded.predict_interval([1e25])[1]


@pytest.mark.parametrize("power", [0.5, 1, 2])
def test_a_clear_power_law_below_a_ceiling_raises_no_doubt(power):
    x = np.geomspace(0.01, 1, 12)
    assert not decided(x, 0.8 * x**power * np.exp(0.02 * normal(12))).is_in_doubt


def test_counts_that_die_out_stay_above_zero_and_follow_their_rate():
    days = np.linspace(0, 10, 25)
    fitted = fit(days, np.random.default_rng(0).poisson(20 * np.exp(-days)))
    later = np.linspace(6, 30, 20)
    assert (fitted.predict(later) > 0).all() and (fitted.predict(later) < 0.3).all()
    assert (fitted.predict_interval(later)[0] == 0).all()
    assert fitted.predict([0.0, 2.0]) == pytest.approx(20 * np.exp([0, -2]), rel=0.35)


def test_intervals_for_sparse_counts_are_whole_and_cover():
    x = np.geomspace(1, 1e4, 100)
    mean, covers = 20 * (x / 1e4) ** 2, []
    for seed in range(6):
        lower, upper = fit(x, np.random.default_rng(seed).poisson(mean)).predict_interval(x)
        assert np.array_equal(upper, upper.round())
        covers.append((poisson.cdf(upper, mean) - poisson.cdf(lower - 1, mean))[mean > 1].mean())
    assert 0.88 < np.mean(covers) < 0.97


def test_counts_in_another_unit_get_the_same_curve():
    counts = np.random.default_rng(0).poisson(np.arange(30) / 8)
    whole, rates = fit(np.arange(30.0), counts), fit(np.arange(30.0), counts / 0.007)
    assert np.allclose(np.array(rates.predict_interval(STEPS)) * 0.007, whole.predict_interval(STEPS))
    assert rates.predict(STEPS) * 0.007 == pytest.approx(whole.predict(STEPS))


def test_counts_that_fall_along_a_line_do_not_cross_zero_in_any_unit():
    x = np.arange(1.0, 41)
    rates = np.random.default_rng(1).poisson(20.5 - x / 2) / 0.007
    fitted = fit(x, rates)
    assert fitted.predict([60.0]) >= 0 and fitted.predict_interval(x)[1].max() < 2 * rates.max()


def test_counts_that_scatter_more_than_poissons_get_wider_intervals():
    x, rng = np.linspace(1, 10, 200), np.random.default_rng(0)
    counts, new = rng.negative_binomial(2, 2 / (2 + x), (2, x.size))
    lower, upper = fit(x, counts).predict_interval(x)
    assert 0.88 < np.mean((lower <= new) & (new <= upper)) < 0.98


def test_twenty_trials_are_twenty_observations_and_a_pasted_table_is_one():
    doses, failures = np.array([1.0, 2, 4, 8, 16, 32]), np.array([0, 0, 5, 16, 20, 20])
    x, y = np.repeat(doses, 20), (np.arange(20) < failures[:, None]).ravel() * 1.0
    once, twice = fit(x, y), fit(np.tile(x, 2), np.tile(y, 2))
    assert once.predict(doses) == pytest.approx(failures / 20, abs=0.06)
    lower, upper = once.predict_interval([4.0], of="curve")
    assert 0.1 < upper - lower < 2 * 1.645 * np.sqrt(0.25 * 0.75 / 20)
    assert np.allclose(twice.predict_interval([4.0], of="curve"), (lower, upper))
    assert fit(x, x > 5).predict(doses[[0, 1, 4, 5]]) == pytest.approx([0, 0, 1, 1], abs=0.06)


def test_a_step_down_to_zero_keeps_its_top_and_its_intervals_their_size():
    x = np.linspace(0.1, 9, 26)
    fitted = fit(x, (x < 3.8) * (1 + 0.015 * normal(26)))
    assert fitted.predict([1.0, 7.0]) == pytest.approx([1, 0], abs=0.1)
    assert fitted.predict_interval(x)[1].max() < 2


@pytest.mark.parametrize("size", [12, 5000])
def test_a_failed_run_is_left_out(size):
    x = np.geomspace(1, 1e4, size)
    y = x**1.5 * np.exp(0.02 * normal(size))
    y[size // 2] = 0
    with pytest.warns(ladder.LadderWarning, match="taken for a failed run"):
        assert fit(x, y).predict(x) == pytest.approx(x**1.5, rel=0.05)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.arange(12.0), np.arange(12.0) ** 2),
        (STEPS, np.array([900.0, 400, 170, 80, 31, 14, 6, 3, 1, 0])),
        (STEPS**2, STEPS**2 * np.log(STEPS)),
        (np.arange(1.0, 22), (np.arange(1.0, 22) - 11) ** 2 / 3),
        (
            np.array([-9, -7.3, -3, -1.9, -0.2, 1.7, 2.1, 3, 26]),
            np.array([0.05, 0.12, 1, 0.48, 0, 0.37, 0.61, 1, 0.01]),
        ),
    ],
    ids=["a blank", "a last count", "n log n at 1", "the bottom of a parabola", "between the signs of x"],
)
def test_a_zero_that_the_curve_leads_to_is_real(x, y):
    assert not failed_runs(x, y).any()
