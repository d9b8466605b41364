"""Forecasts of curves that follow a law, limits on y, and the inverse of a reading."""

import pickle

import numpy as np
import pytest

import ladder
from benchmarks import curve_families, curve_levelling

pytestmark = pytest.mark.filterwarnings("error", "ignore:the forecast passes")
G, L = np.geomspace, np.linspace


def fit(x, y, **settings):
    return ladder.LadderRegressor(**settings).fit(x, y)


def noisy(y, size, seed=0):
    return y * np.exp(size * np.random.default_rng(seed).normal(size=np.size(y)))


def accuracy(x):
    return 0.25 + 0.72 / (1 + 3e9 / x)


BENDING = {
    "two terms": (lambda x: 1e-6 * x + 1e-10 * x**2, G(16, 32768, 12), 5e5),
    "overhead": (lambda x: 1e-4 + 1e-9 * x**2, G(16, 16384, 11), 5e5),
    "datum": (lambda x: 12 * (x - 50) ** 1.8, L(51, 54, 20), 58),
    "tail": (lambda x: 10 * (np.exp(-0.1 * x) - np.exp(-1.5 * x)), G(0.25, 24, 10), 72),
    "ceiling": (accuracy, G(1e7, 2e10, 11), 1e12),
    "logarithm": (lambda x: np.arcsinh(4 * x), G(0.03, 1, 100), 4),
}


@pytest.mark.parametrize("name", BENDING)
def test_a_curve_that_is_still_bending_is_forecast_by_its_law(name):
    truth, x, far = BENDING[name]
    fits = [fit(x, noisy(truth(x), 0.02, seed)) for seed in range(5)]
    errors = np.abs(np.log([each.predict([far])[0] / truth(far) for each in fits]))
    lower, upper = np.hstack([each.predict_interval([far], 0.9) for each in fits])
    assert np.median(errors) < 0.2 and errors.max() < np.log(2)
    assert np.count_nonzero((lower < truth(far)) & (truth(far) < upper)) >= 4


def test_a_warm_up_does_not_steepen_the_forecast():
    def truth(x):
        return 3 + 5 / (1 + x / 40) ** 0.5 + 2.5 / (1 + (x / 400) ** 4)

    x = L(1, 4000, 1000)
    assert fit(x, noisy(truth(x), 0.01)).predict([2e4]) == pytest.approx(truth(2e4), rel=0.05)


def test_a_curve_that_levels_off_is_not_forecast_to_turn():
    x = G(0.03, 1, 60)
    for seed in range(4):
        assert fit(x, noisy(np.tanh(2 * x), 0.03, seed)).predict([4.0]) == pytest.approx(1, abs=0.4)


@pytest.mark.parametrize("truth", [lambda x: x + x**3, lambda x: np.arcsinh(4 * x), lambda x: np.arctan(3 * x)])
def test_both_signs_of_x_are_forecast_about_as_well_as_one(truth):
    errors = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        size, sign = 32 ** -rng.uniform(size=400), rng.choice([-1, 1], 400)
        forecasts = [fit(x, noisy(truth(x), 0.03, seed)).predict([3.0])[0] for x in (size, sign * size)]
        errors.append(np.abs(np.array(forecasts) / truth(3.0) - 1))
    one, both = np.mean(errors, axis=0)
    assert both < one + 0.04


@pytest.mark.parametrize(("x_sign", "y_sign"), [(1, 1), (-1, 1), (1, -1)])
def test_a_found_law_is_in_the_datas_units_and_is_saved(x_sign, y_sign, tmp_path):
    x = G(3, 900, 30)
    model = fit(x_sign * x, y_sign * noisy(40 + 0.5 * x**1.5, 0.003)).model_
    assert model.law.formula == f"c + a*{'x' if x_sign > 0 else 'abs(x)'}**b"
    for name, value in {"c": 40 * y_sign, "a": 0.5 * y_sign, "b": 1.5}.items():
        estimate, _, lower, upper = model.law.constants[name]
        assert estimate == pytest.approx(value, rel=0.01) and lower < estimate < upper < lower + 0.03 * abs(value)
    ladder.save(model, tmp_path / "m.nc")
    assert ladder.load(tmp_path / "m.nc").law == pickle.loads(pickle.dumps(model)).law == model.law


def test_a_wave_follows_no_law():
    x = G(1, 1e3, 60)
    assert fit(x, noisy(x * (1 + 0.2 * np.sin(2 * np.log(x))), 0.01)).model_.law is None


@pytest.mark.parametrize(
    ("y", "limits"),
    [
        (lambda x: 0.9 * (x / 100) ** 0.4, (0, 1)),
        (lambda x: -0.9 * (x / 100) ** 0.4, (-1, None)),
        (lambda x: 5 - np.log(x), (0.3, np.inf)),
        (lambda x: np.log(x / 10), (None, 3)),
    ],
)
@pytest.mark.parametrize("settings", [{}, {"predictor": "draw"}, {"origin": (0, 0.25)}], ids=str)
def test_nothing_passes_the_limits_and_the_data_are_still_fitted(y, limits, settings, tmp_path):
    x, far = G(1, 100, 30), np.append(0, G(1e-9, 1e30, 300))
    labels = y(x) + 0.003 * np.random.default_rng(0).normal(size=30)
    ladder.save(fit(x, labels, limits=limits, **settings).model_, tmp_path / "m.nc")
    model = ladder.load(tmp_path / "m.nc")
    low, high = (open_end if end is None else end for end, open_end in zip(limits, (-np.inf, np.inf), strict=True))
    answers = np.array([model.predict(far, "extrapolate"), *model.predict_interval(far, 0.99, "extrapolate")])
    free = fit(x, labels, **settings).predict(far)
    assert ((low <= answers) & (answers <= high)).all() and not ((low <= free) & (free <= high)).all()
    assert model.predict(x) == pytest.approx(y(x), abs=0.02)
    assert abs(model.derivative(1e20, "extrapolate")) * 1e20 < 1e-3


def test_a_grown_model_keeps_its_limits():
    x = G(1, 100, 40)
    y = 0.9 * (x / 100) ** 0.4
    larger = ladder.extend(fit(x[:20], y[:20], limits=(0, 1)).model_, x[20:], y[20:])
    assert 0.9 < larger.predict(1e6, "extrapolate") <= 1


def test_rows_beyond_the_limits_are_warned_of():
    x = G(1, 100, 20)
    with pytest.warns(ladder.LadderWarning, match="outside the limits 0 to 50 in 3 of 20 rows"):
        assert fit(x, x, limits=(0, 50)).predict([10, 100]) == pytest.approx([10, 50], rel=0.01)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"preset": "auto", "limits": (1, 0)}, "lower limit below its upper"),
        ({"preset": "auto", "limits": 1}, "a lower and an upper limit"),
        ({"preset": "auto", "limits": (0, np.nan)}, "limits"),
        ({"preset": "auto", "limits": (0, 1), "layer": "step"}, "limits needs auto's own layer"),
        ({"preset": "tight", "limits": (0, 1)}, "limits needs preset auto"),
        ({"preset": "gaussian", "limits": (0, 1)}, "limits needs preset auto"),
    ],
)
def test_limits_that_cannot_be_served_are_refused(settings, cause):
    x = G(0.05, 0.9, 20)
    with pytest.raises(ladder.LadderError, match=cause):
        ladder.train(x, x, **settings)


def test_the_inverse_of_a_reading_covers_its_x():
    rng = np.random.default_rng(0)
    x, unknown = np.repeat(G(0.05, 12, 8), 8), G(0.5, 6, 400)
    labels, readings = (2.5 * each / (4 + each) + rng.normal(0, 0.03, each.size) for each in (x, unknown))
    fitted = fit(x, labels)
    limits = {of: fitted.invert_interval(readings, 0.9, of=of) for of in ("label", "curve")}
    covered = {of: np.mean((lower < unknown) & (unknown < upper)) for of, (lower, upper) in limits.items()}
    assert covered["label"] == pytest.approx(0.9, abs=0.06) and covered["curve"] < 0.7
    assert np.array_equal(fitted.invert_interval(readings, 0.9), limits["curve"])
    with pytest.raises(ladder.LadderError, match="of must be"):
        fitted.invert_interval(1.0, of="mean")


def test_a_y_that_only_the_interval_reaches_has_a_lower_limit_and_no_upper():
    x = G(1, 100, 15)
    fitted = fit(x, noisy(2 + 3 / x**0.7, 0.01))
    y = fitted.predict([1e14])[0] - 0.01
    (lower,), (upper,) = fitted.invert_interval([y], 0.9)
    assert np.isnan(fitted.invert([y])) and 100 < lower < upper == np.inf
    assert fitted.predict_interval([lower], 0.9, of="curve")[0] == pytest.approx(y)


def test_one_low_last_row_does_not_make_a_power_law_plunge():
    x = G(1e-3, 1, 22)
    y = noisy(1 / x, 0.02)
    y[-1] = 0.92
    assert fit(x, y).predict([10.0]) == pytest.approx(0.1, rel=0.3)


def test_three_rows_on_a_power_law_give_that_law():
    x = np.array([1.0, 10, 100])
    assert fit(x, 3 * x**2).predict([3.0, 200]) == pytest.approx([27, 12e4], rel=1e-3)


@pytest.mark.parametrize("name", curve_levelling.GROWTHS)
def test_growth_that_levels_off_is_forecast_to_level_off(name):
    errors = [curve_families.score(curve)["ladder"] for curve in curve_levelling.draw(name, 5, seed=2)]
    assert np.median(errors) < 0.08  # the labels' own noise is 0.01 to 0.04


def test_cooling_is_forecast_to_stop_at_the_rooms_temperature():
    minutes, rng = L(0, 30, 16), np.random.default_rng(0)
    ends = [fit(minutes, rng.normal(20 + 60 * np.exp(-minutes / 9), 0.4)).predict([60.0])[0] for _ in range(5)]
    assert np.median(ends) == pytest.approx(20.1, abs=1)


def test_noise_about_a_level_follows_no_law():
    assert fit(G(1, 100, 40), noisy(np.full(40, 5.0), 0.05)).model_.law is None
