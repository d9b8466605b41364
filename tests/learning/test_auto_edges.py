"""The preset `auto` off the usual path: few points, lone points, both signs, and far beyond the data."""

import numpy as np
import pytest

import ladder

pytestmark = pytest.mark.filterwarnings("error")
ON = "extrapolate"


def fit(x, y, **settings):
    return ladder.train(x, y, preset="auto", **settings)


def noisy(y, size, seed=0):
    return y * np.exp(size * np.random.default_rng(seed).normal(size=np.size(y)))


def test_two_points_give_the_power_law_through_them():
    at = np.array([0.5, 1, 1.5, 2, 4, 100])
    assert fit([1, 2], [1, 8]).predict(at, ON) == pytest.approx(at**3, rel=1e-4)


LAWS = {
    "floor": (lambda x: 1.8 + 250 / x**0.3, np.geomspace(1e7, 1e10, 25), 1e12),
    "offset": (lambda x: 40 + x**1.7, np.geomspace(1, 100, 25), 1e3),
    "approach": (lambda x: 3 + 10 * np.exp(-x / 12), np.arange(30.0), 60),
    "logarithm": (lambda x: np.log(x / 10), np.geomspace(1, 1e3, 25), 1e5),
    "line": (lambda x: 5 + (x - 1.7e9) / 3e3, 1.7e9 + np.linspace(0, 9e3, 25), 1.7e9 + 18e3),
}


@pytest.mark.parametrize("name", LAWS)
def test_a_law_of_three_constants_is_carried_far_out_and_never_turns_back(name):
    truth, x, far = LAWS[name]
    model, beyond = fit(x, noisy(truth(x), 0.001)), np.geomspace(x[-1], far, 200)
    assert model.predict(beyond, ON) == pytest.approx(truth(beyond), rel=0.03)
    assert (np.sign(model.derivative(beyond, ON)) == np.sign(truth(far) - truth(x[-1]))).all()


@pytest.mark.parametrize("truth", [np.tanh, lambda x: np.arcsinh(4 * x)])
@pytest.mark.parametrize("side", [1, -1])
def test_an_odd_curve_is_forecast_on_both_sides_within_limits_that_widen(truth, side):
    rng = np.random.default_rng(0)
    x, beyond = 32 ** -rng.uniform(size=400) * rng.choice([-1, 1], 400), side * np.geomspace(1, 4, 50)
    model = fit(x, noisy(truth(x), 0.03))
    lower, upper = model.predict_interval(beyond, 0.9, ON)
    assert model.predict(beyond, ON) == pytest.approx(truth(beyond), rel=0.25)
    assert ((lower < truth(beyond)) & (truth(beyond) < upper)).all()
    assert (np.diff(upper - lower) > 0).all() and (upper - lower).max() < 3 * abs(truth(4))


@pytest.mark.parametrize("size", [12, 300])
def test_a_lone_far_point_is_not_taken_for_an_outlier(size):
    x = np.append(np.linspace(1, 2, size), 1e6)
    y = noisy(x / (1e5 + x), 0.001)
    assert fit(x, y).predict(x) == pytest.approx(y, rel=0.02)


@pytest.mark.parametrize("wild", [1, 7, 18])
def test_a_slip_of_units_is_ignored_even_next_to_an_end(wild):
    x = np.geomspace(1, 100, 20)
    y = noisy(x**0.5, 0.01) * np.where(np.arange(20) == wild, 1000, 1)
    assert fit(x, y).predict(x) == pytest.approx(x**0.5, rel=0.03)


def test_a_peak_in_even_noise_is_followed():
    x = np.linspace(0, 1, 20)
    truth = np.exp(-(((x - 0.5) / 0.15) ** 2))
    assert fit(x, truth + np.random.default_rng(0).normal(0, 0.03, 20)).predict(x) == pytest.approx(truth, abs=0.08)


def test_a_million_noisy_rows_are_fitted_closely_at_every_scale():
    def truth(x):
        return x**0.7 / (1 + x / 1e4) ** 0.4

    x, grid = np.exp(np.random.default_rng(1).uniform(0, 12, 10**6)), np.geomspace(1.01, 1.6e5, 300)
    assert fit(x, noisy(truth(x), 0.2)).predict(grid) == pytest.approx(truth(grid), rel=0.01)


def test_on_a_sign_never_seen_the_curve_is_level_and_the_limits_are_wide():
    x = np.geomspace(1, 500, 30)
    model = fit(x, 3 * x**0.8)
    lower, upper = model.predict_interval(-5)
    assert 0 < lower < 3 and upper > 3 * 499**0.8
    assert model.derivative([-5, 0]) == pytest.approx([0, 2.4])
    assert model.exponent_interval(-5) == (-np.inf, np.inf)


def test_a_row_at_the_origin_is_met_exactly():
    x = np.arange(12.0)
    model = fit(x, noisy(x**0.5, 0.01))
    assert model.predict(0) == 0 and model.predict_interval(0) == (0, 0) and model.invert(0) == 0


@pytest.mark.parametrize("level", [0, 7])
@pytest.mark.parametrize("sigma", [None, 1e90])
def test_a_level_curve_reaches_its_own_value_everywhere_and_others_nowhere(level, sigma):
    model = fit(np.arange(1.0, 9), np.full(8, level), sigma=sigma)
    with pytest.raises(ladder.LadderError, match="values of x"):
        model.invert(level)
    assert np.isnan(model.invert(level + (sigma or 1)))


@pytest.mark.parametrize(("x_sign", "y_sign"), [(1, 1), (-1, 1), (1, -1)])
def test_a_falling_curves_limits_fall_too(x_sign, y_sign):
    x, grid = np.geomspace(1, 1e3, 15), np.geomspace(0.1, 1e6, 400)
    monotone = "decreasing" if x_sign * y_sign > 0 else "increasing"
    model = fit(x_sign * x, y_sign * noisy(1 + 3 / x, 0.03), monotone=monotone)
    for limit in model.predict_interval(x_sign * grid, 0.9, ON, of="curve"):
        assert (np.abs(limit) <= 1.002 * np.minimum.accumulate(np.abs(limit))).all()
    assert model.exponent_interval(x_sign * grid, 0.9, ON)[1].max() == 0


def test_a_direction_against_the_data_is_warned_of():
    x = np.geomspace(1, 500, 30)
    with pytest.warns(ladder.LadderWarning, match="y mostly rises"):
        fit(x, x**0.8, monotone="decreasing")


def test_a_sigma_far_above_the_smallest_labels_does_not_lose_them():
    x = np.append(np.linspace(1, 2, 30), 1e3)
    assert fit(x, x**3, sigma=1e3).predict(x) == pytest.approx(x**3, abs=3e3)


def test_counts_with_zeros_are_fitted_under_their_own_errors():
    x = np.arange(40.0)
    truth = 200 * np.exp(-x / 5)
    y = np.random.default_rng(0).poisson(truth)
    assert (np.abs(fit(x, y, sigma=np.sqrt(np.maximum(y, 1))).predict(x) - truth) < 2 * np.sqrt(truth + 0.25)).all()
    with pytest.raises(ladder.LadderError, match="sigma must be above 0"):
        fit(x, y, sigma=np.sqrt(y))


def test_what_a_mask_hides_gets_no_answer():
    x, masked = np.arange(1.0, 9), np.ma.masked_equal([2.0, 3.0], 3)
    model = fit(x, x)
    answers = [model.predict, model.derivative, model.exponent, model.invert]
    answers += [lambda at: model.predict_interval(at)[0], lambda at: model.invert_interval(at)[1]]
    for answer in answers:
        assert np.isnan(answer(masked)).tolist() == [False, True]


def test_an_extended_model_follows_the_new_scales_and_keeps_the_old():
    x = np.geomspace(1, 1e4, 120)
    truth, low = x / (1 + x / 500), x < 100
    y = noisy(truth, 0.005)
    larger = ladder.extend(fit(x[low], y[low]), x[~low], y[~low])
    assert larger.predict(x) == pytest.approx(truth, rel=0.015) and not larger.extrapolates(x).any()


def test_settings_of_the_lattice_are_accepted_and_change_nothing():
    x = np.geomspace(1, 100, 40)
    y = noisy(np.log1p(x), 0.02)
    for idle in ({"precision": 0.5, "knots": "domain"}, {"budget": 3, "base": "linear"}):
        assert np.array_equal(fit(x, y, **idle).predict(x), fit(x, y).predict(x))
    assert fit(x, y, radius=0).levels[-1].radius < 1e-9


def test_a_known_sigma_lets_a_few_points_show_a_wave():
    x = np.arange(8.0)
    truth = 2 + np.sin(6 * x / 7)
    y = truth + np.random.default_rng(0).normal(0, 0.05, 8)
    assert fit(x, y, sigma=0.05).predict(x) == pytest.approx(truth, abs=0.12)


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({"temperature": 0}, 60),
        ({"sigma": 1e-300}, 60),
        ({"radius": 1e300}, 60),
        ({"target": "2x"}, 60),
        ({"sigma": 1e-300, "depth": 1}, 10_000),
    ],
)
def test_extreme_and_unused_settings_still_give_the_curve(settings, size):
    x = np.geomspace(0.02, 0.9, size)
    assert fit(x, x**2, **settings).predict(x) == pytest.approx(x**2, rel=0.01)


def test_a_sigma_that_drowns_the_labels_gives_an_interval_that_holds_them_all():
    x = np.geomspace(0.02, 0.9, 60)
    lower, upper = fit(x, np.maximum(x - 0.1, 0), sigma=1e200).predict_interval(x, 0.9)
    assert (lower == 0).all() and (upper > 1).all() and np.isfinite(upper - lower).all()


@pytest.mark.parametrize("depth", [1, 4])
def test_a_list_for_each_level_sets_the_depth(depth):
    x = np.geomspace(0.02, 0.9, 60)
    assert fit(x, x**2, radius={"per_level": [0.1] * depth}).depth == depth
    with pytest.raises(ladder.LadderError, match="the depth is 2"):
        fit(x, x**2, radius={"per_level": [0.1] * depth}, depth=2)
