"""The preset `auto`, against curves whose truth is known."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from helpers import sample
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import ladder
from ladder.experiment.peers.regressors import PEERS
from ladder.fitting import solve as fitting
from ladder.fitting.curve import cells
from ladder.learning.recipe import Recipe
from ladder.learning.task import Task
from ladder.learning.training import climb_to_top, start
from ladder.problem.samples import Samples
from ladder.problem.scales import GivenScales, Scales

pytestmark = pytest.mark.filterwarnings("error")
ON = "extrapolate"


def fit(x, y, **settings):
    return ladder.train(x, y, preset="auto", **settings)


def fit_samples(samples, scales=None, **settings):
    recipe = Recipe("auto", **settings)
    task = Task(recipe, scales or recipe.method.choose_scales(samples.x, GivenScales()), samples.size)
    return climb_to_top(start(task, samples), samples, task)


def noisy(y, size, seed=0):
    return y * np.exp(size * np.random.default_rng(seed).normal(size=np.size(y)))


def error(model, x, y):
    return np.abs(model.predict(x, ON) - y).mean()


CURVES = {
    "cube": (lambda x: x**3, 2.0 ** np.arange(10), 0, 1024),
    "inverse square": (lambda x: 50 / x**2, np.geomspace(0.1, 10, 12), 0.01, 20),
    "diode": (lambda x: 1e-12 * np.expm1(x / 0.035), np.linspace(0.3, 0.75, 16), 0.01, 0.77),
    "square": (lambda x: x**2, np.linspace(10, 1000, 100), 0.001, 2000),
    "loss": (lambda x: 1.7 + 400 / x**0.34, np.geomspace(1e6, 1e10, 17), 0.002, 1e11),
    "peak": (lambda x: x / (1 + x**2), np.geomspace(0.02, 50, 40), 0.005, 100),
    "timestamps": (lambda x: 5 + np.sin((x - 1.7e9) / 1e3), 1.7e9 + np.linspace(0, 9e3, 90), 0.002, 1.7e9 + 9.1e3),
    "through zero": (lambda x: x**2.5, np.arange(12.0), 0.002, 20),
    "negative": (lambda x: -((-x) ** 1.5), -np.geomspace(1, 100, 9), 0.005, -200),
    "three points": (lambda x: 2 * x**0.7, np.array([1.0, 10, 100]), 0, 300),
}


@pytest.mark.parametrize("name", CURVES)
def test_ordinary_curves_are_right_inside_and_beyond(name):
    truth, x, noise, beyond = CURVES[name]
    model, between = fit(x, noisy(truth(x), noise)), np.append(x, (x[2:] + x[1:-1]) / 2)
    assert model.predict(between) == pytest.approx(truth(between), rel=0.03, abs=1e-100)
    assert model.predict(beyond, ON) == pytest.approx(truth(beyond), rel=0.05)


@settings(max_examples=25)
@given(st.floats(-4, 4), st.integers(6, 30), st.floats(1, 4), st.floats(-9, 9), st.sampled_from([0, 0.001, 0.005]))
def test_any_power_law_is_right_inside_and_beyond(power, size, decades, unit, noise):
    x = np.logspace(0, decades, size)
    model, grid = fit(10**unit * x, noisy(x**power, noise, seed=size)), np.geomspace(1, x[-1], 50)
    assert model.predict(10**unit * grid, ON) == pytest.approx(grid**power, rel=0.03)
    assert model.predict(10**unit * 2 * x[-1], ON) == pytest.approx((2 * x[-1]) ** power, rel=0.05)


@pytest.mark.parametrize("target", ["tanh(x)", "exp(x)-1"])
def test_it_beats_the_peers_and_its_intervals_cover(target):
    (x, y), (new, truth) = sample(target, noise=0.02), sample(target, 20_000, seed=1)
    model, labels = fit(x, y), truth * (1 + 0.02 * np.random.default_rng(2).normal(size=new.size))
    for name in ("line through 0", "isotonic", "5 neighbours"):
        assert error(model, new, truth) < 0.6 * np.abs(PEERS[name](x, y)(new) - truth).mean()
    for coverage in (0.5, 0.9, 0.99):
        lower, upper = model.predict_interval(new, coverage, ON)
        expected = 0.02 * np.abs(truth) * 2 * norm.ppf((1 + coverage) / 2)
        assert np.mean((lower <= labels) & (labels <= upper)) == pytest.approx(coverage, abs=0.04)
        assert np.median((upper - lower) / expected) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(("a", "b"), [(1000.0, 1.0), (1.0, 1e-9), (3e-20, 7e200), (1.0, -2.0), (-5.0, 1.0)])
@pytest.mark.parametrize("signs", [np.asarray, np.abs])
def test_rescaling_rescales_the_predictions(a, b, signs):
    x, y = map(signs, sample("exp(x)-1", 300, noise=0.05))
    np.testing.assert_allclose(fit(a * x, b * y).predict(a * x) / b, fit(x, y).predict(x), rtol=1e-5)


def awkward(name):
    x, y = sample(size=600, alpha=1, noise=0.01)
    wild = np.where(np.arange(600) % 25 == 0, 1000.0, 1.0)
    doses = np.round(x * 16) / 16
    return {
        "positive": (abs(x), abs(y)),
        "negative": (-abs(x), -abs(y)),
        "zeros": (np.append(x, [0] * 50), np.append(y, [0] * 50)),
        "repeats": (doses, np.tanh(doses) * y / np.tanh(x)),
        "outliers": (x, y * wild),
        "twenty": (x[:20], y[:20]),
        "a gap": (x[(abs(x) < 0.1) | (abs(x) > 0.4)], y[(abs(x) < 0.1) | (abs(x) > 0.4)]),
    }[name]


@pytest.mark.parametrize("name", ["positive", "negative", "zeros", "repeats", "outliers", "twenty", "a gap"])
@pytest.mark.parametrize("predictor", ["mean", "draw"])
def test_awkward_data_are_fitted_to_within_their_noise(name, predictor):
    x, y = awkward(name)
    grid = np.linspace(x.min(), x.max(), 200)
    assert error(fit(x, y, predictor=predictor), grid, np.tanh(grid)) < 0.01 * np.abs(np.tanh(grid)).mean() * (
        3 if name == "twenty" else 1
    )


@pytest.mark.parametrize(("slope", "offset"), [(0.0, 0.0), (0.0, 7.0), (-2.5, 0.0), (2.0, -30.0), (2.0, 30.0)])
def test_a_line_is_reproduced(slope, offset):
    x = np.geomspace(1, 100, 50)
    assert fit(x, offset + slope * x).predict(x) == pytest.approx(offset + slope * x, abs=1e-5 if offset else 1e-9)


@pytest.mark.parametrize("doses", [[0.01, 0.1, 1, 10, 100], [1, 2, 5, 10, 20, 50, 100]])
@pytest.mark.parametrize("replicates", [3, 50])
def test_between_a_few_doses_it_does_as_well_as_joining_their_means(doses, replicates):
    x, grid = np.repeat(doses, replicates), np.geomspace(doses[0], 100, 200)
    y = x / (1 + x) + np.random.default_rng(0).normal(0, 0.02, x.size)
    model, joined = fit(x, y), np.interp(grid, doses, y.reshape(-1, replicates).mean(axis=1))
    assert error(model, grid, grid / (1 + grid)) < 1.2 * np.abs(joined - grid / (1 + grid)).mean()
    assert model.predict(150, ON) == pytest.approx(1, abs=0.1)


def test_blanks_at_the_origin_set_its_interval():
    x, y = sample(size=300, noise=0.001)
    blanks = np.random.default_rng(0).normal(0, 0.05, 300)
    upper = fit(np.append(x, 0 * blanks), np.append(y, blanks)).predict_interval(0, 0.9)[1]
    assert upper == pytest.approx(0.05 * norm.ppf(0.95), rel=0.15)


def test_many_samples_are_summarised_with_no_loss_and_wild_ones_ignored(monkeypatch):
    rng = np.random.default_rng(0)
    x, grid = np.exp(rng.uniform(0, 8, 60_000)), np.geomspace(1.1, 2900, 50)
    y, wild = noisy(x**2 / (30 + x), 0.05), rng.uniform(size=x.size) < 0.02
    model = fit(x, y * np.where(wild, 1000, 1))
    kept = [stage.batch.rows for stage in model.state]
    assert sum(rows.size for rows in kept) < 5000 and sum(rows.count.sum() for rows in kept) == x.size
    assert np.abs(model.predict(grid) / (grid**2 / (30 + grid)) - 1).mean() < 0.001
    monkeypatch.setattr(cells, "KEPT_WHOLE", x.size)
    assert model.predict(grid) == pytest.approx(fit(x, y * np.where(wild, 1000, 1), depth=1).predict(grid), rel=0.001)


def test_positive_data_get_positive_answers_everywhere_and_extrapolation_is_flagged():
    x = np.geomspace(1, 500, 30)
    model, far = fit(x, noisy(x**0.75, 1.0)), np.array([-5, 0, 1e-3, 1, 300, 500, 1e3, 1e30])
    lower, upper = model.predict_interval(far, 0.99, ON)
    assert (lower > 0).all() and (lower <= model.predict(far, ON)).all() and np.isfinite(upper).all()
    assert model.extrapolates(far).tolist() == [True, True, True, False, False, False, True, True]
    assert np.isfinite(model.predict(far[:6])).all()


def error_rate(x):
    """Flat, then falling, then levelling off."""
    return np.exp(1.8 * ((1 + (x / 8) ** 2) ** -0.17 - 1))


@pytest.mark.parametrize("truth", [error_rate, lambda x: 1.02 - error_rate(x)])
def test_a_noisy_learning_curve_is_forecast_to_level_off(truth):
    x, beyond = np.geomspace(1, 400, 60), 1600.0
    forecasts = [fit(x, noisy(truth(x), 0.01, seed)).predict(beyond, ON) for seed in range(12)]
    # A straight line on log-log axes, from the true end with the true exponent, is out by 0.045 and 0.023.
    assert np.abs(np.log(np.array(forecasts) / truth(beyond))).mean() < 0.02


@pytest.mark.parametrize(
    ("truth", "way"),
    [(lambda x: x**-0.4 + 0.005 * x**0.8, 1), (lambda x: x / (1 + (x / 100) ** 1.5), -1), (np.log1p, 1)],
    ids=["turned up", "turned down", "still rising"],
)
def test_a_forecast_goes_on_the_way_that_the_curve_ends(truth, way):
    x = np.geomspace(1, 1e3, 20)
    for seed in range(6):
        forecast = np.log(fit(x, noisy(truth(x), 0.02, seed)).predict(np.geomspace(1e3, 1e5, 9), ON))
        assert (way * np.diff(forecast) > -1e-3).all() and way * (forecast[-1] - forecast[0]) > 0.1


def test_a_gentle_power_law_is_not_taken_to_level_off():
    x = np.geomspace(1, 1e3, 200)
    models = [fit(x, noisy(x**-0.05, 0.03, seed)) for seed in range(10)]
    assert np.median([model.exponent(1e5, ON) for model in models]) == pytest.approx(-0.05, abs=0.005)
    limits = np.array([model.exponent_interval(2e3, 0.9, ON) for model in models])
    assert np.count_nonzero((limits[:, 0] < -0.05) & (limits[:, 1] > -0.05)) >= 7


@pytest.mark.parametrize("seed", range(3))
def test_a_law_is_found_among_many_samples_of_both_signs(seed):
    x = np.geomspace(1 / 32, 1, 2000) * np.random.default_rng(seed).choice([-1, 1], 2000)
    np.testing.assert_allclose(fit(x, noisy(1 + x**2, 0.02, seed)).predict(np.array([-4, 4.0]), ON), 17, rtol=0.05)


def test_intervals_widen_in_a_gap_and_with_distance():
    x = np.append(np.geomspace(1, 10, 40), np.geomspace(1e3, 1e4, 40))
    model = fit(x, noisy(x * (1 + 0.3 * np.sin(2 * np.log(x))), 0.01))
    lower, upper = model.predict_interval([3, 100, 3e3, 2e4, 1e5, 1e7], 0.9, ON, of="curve")
    inside, gap, *outward = np.log(upper / lower)
    assert gap > 5 * inside and (np.diff(outward) > 0).all()


@pytest.fixture(scope="module")
def hill():
    x = np.geomspace(0.01, 100, 400)
    return fit(x, noisy(x**2 / (1 + x), 0.01))


def test_the_derivative_and_the_exponent_are_the_curves_own_and_continuous(hill):
    x = np.geomspace(1e-3, 1e3, 40_001)
    y, exponent = hill.predict(x, ON), hill.exponent(x, ON)
    assert hill.depth > 1 and np.abs(np.diff(exponent)).max() < 1e-3
    assert exponent == pytest.approx(np.gradient(np.log(y), np.log(x)), abs=1e-3)
    assert hill.derivative(x, ON) == pytest.approx(exponent * y / x)
    inside = ~hill.extrapolates(x)
    lower, upper = hill.exponent_interval(x[inside], 0.99)
    truth = 2 - x[inside] / (1 + x[inside])
    assert np.mean((lower < truth) & (truth < upper)) > 0.9 and (upper - lower).max() < 0.2


@pytest.mark.parametrize("x", [np.geomspace(1, 500, 30), np.linspace(-3, 5, 30), 1.7e9 + 3600 * np.arange(30.0)])
def test_many_points_at_once_get_what_a_few_get(x):
    model, span = fit(x, 2 + np.sin(5 * (x - x[0]) / np.ptp(x))), np.ptp(x)
    at = np.append(np.linspace(x[0] - span, x[-1] + span, 120_000), [np.nan, 0, -1, np.inf, 1e-300])
    few = np.concatenate([model.predict(part, ON) for part in np.array_split(at, 4)])
    np.testing.assert_allclose(model.predict(at[::-1], ON)[::-1], few, rtol=2e-9)


def test_the_exponent_of_signed_data():
    x = np.linspace(-3, 3, 200)
    model, at = fit(x, x**3 + 1 + np.random.default_rng(0).normal(0, 0.01, x.size)), np.array([-2.5, 1.0, 2.0])
    lower, upper = model.exponent_interval(at, 0.999)
    assert model.derivative(at) == pytest.approx(3 * at**2, rel=0.03)
    assert (lower < 3 * at**3 / (at**3 + 1)).all() and (upper > 3 * at**3 / (at**3 + 1)).all()


def test_the_inverse_undoes_the_curve_and_its_interval_ends_on_the_band(hill):
    x = np.array([0.005, 0.3, 50, 400])
    y = hill.predict(x, ON)
    lower, upper = hill.invert_interval(y, 0.9)
    assert hill.invert(y) == pytest.approx(x)
    assert hill.predict_interval(lower, 0.9, ON, of="curve")[1] == pytest.approx(y)
    assert hill.predict_interval(upper, 0.9, ON, of="curve")[0] == pytest.approx(y)
    assert np.isnan(hill.invert([-1, 0, np.nan])).all() and np.isnan(hill.invert_interval(-1)).all()


def test_several_crossings_are_listed_and_none_is_nan():
    x = np.geomspace(0.02, 50, 60)
    model = fit(x, x / (1 + x**2))
    with pytest.raises(ladder.LadderError, match=r"2 values of x: (0\.5|0\.4999)\d*, (2|1\.999)"):
        model.invert(0.4)
    assert np.isnan(model.invert(0.6))


@pytest.mark.parametrize(("monotone", "sign"), [("increasing", 1), ("decreasing", -1)])
@pytest.mark.parametrize("flip", [1, -1])
def test_a_monotone_curve_never_turns_back(monotone, sign, flip):
    x = np.geomspace(1, 100, 80)
    y = sign * flip * noisy(np.minimum(x, 10) * (1 + 0.05 * np.sin(6 * np.log(x))), 0.01)
    grid = np.sort(flip * np.geomspace(1e-3, 1e5, 5000))
    free, held = (fit_samples(Samples(flip * x, y), monotone=each) for each in (None, monotone))
    assert (sign * free.derivative(grid, ON)).min() < 0 <= (sign * held.derivative(grid, ON)).min() + 1e-12
    assert held.predict(flip * x) == pytest.approx(y, rel=0.1)


def test_a_weight_is_that_many_copies_and_equal_weights_change_nothing():
    x, weight = np.geomspace(1, 100, 40), np.random.default_rng(0).integers(0, 4, 40)
    y = noisy(np.log1p(x), 0.05)
    plain, equal, weighted = (
        fit_samples(Samples(x, y, each)).predict(x, ON) for each in (None, np.full(40, 0.3), weight.astype(float))
    )
    assert equal == pytest.approx(plain) and weighted != pytest.approx(plain, rel=1e-3)
    assert weighted == pytest.approx(fit(x.repeat(weight), y.repeat(weight)).predict(x, ON))


def test_a_known_sigma_weighs_the_rows_and_sets_the_intervals():
    x, rough = np.geomspace(1, 100, 40), np.arange(40) % 2 == 1
    relative = np.where(rough, 0.2, 0.002)
    assert fit_samples(Samples(x, noisy(x, relative), sigma=relative * x)).predict(x) == pytest.approx(x, rel=0.004)
    lower, upper = fit_samples(Samples(x, x, sigma=0.01 * x)).predict_interval(10.0)
    assert upper - lower == pytest.approx(2 * norm.ppf(0.95) * 0.1, rel=0.1)


def test_a_fit_solves_one_curve_and_a_lower_level_is_solved_once_when_asked(monkeypatch):
    solved, solve = [], fitting.solve_curve
    monkeypatch.setattr(
        fitting, "solve_curve", lambda batch, *rest: solved.append(batch.rows.size) or solve(batch, *rest)
    )
    x = np.geomspace(1, 1e3, 40)
    fitted = ladder.LadderRegressor(depth=4).fit(x, noisy(np.log1p(x), 0.02))
    model = fitted.model_
    model.predict_interval(x)
    assert solved == [40] and model.counts == [10] * 4
    model.truncated(2).predict(x, ON), model.truncated(2).invert(1.0)
    assert solved == [40, 20]
    copy = pickle.loads(pickle.dumps(fitted)).model_
    assert sorted(solved) == [0, 10, 20, 30, 40]
    assert np.array_equal(copy.truncated(1).predict(x, ON), model.truncated(1).predict(x, ON)) and len(solved) == 5
    assert [level.record.log_partition for level in copy.levels] == [level.log_partition for level in model.levels]


def test_a_level_sees_no_labels_above_its_scale_and_a_grown_model_is_the_whole_one(tmp_path):
    x = np.geomspace(1.01, 15.9, 120)
    samples, low = Samples(x, noisy(np.log1p(x), 0.02)), x < 4
    whole, part = fit_samples(samples, Scales(16, 2, 4)), fit_samples(samples[low], Scales(4, 2, 2))
    assert np.array_equal(whole.truncated(2).predict(x, ON), part.predict(x, ON))
    task = Task(Recipe("auto"), whole.scales, samples.size)
    ladder.save(replace(part, settings={"preset": "auto"}), tmp_path / "part.nc")
    grown = task.recipe.method.grow(ladder.load(tmp_path / "part.nc"), task, samples[~low])
    grown = pickle.loads(pickle.dumps(climb_to_top(grown, samples[~low], task)))
    assert np.array_equal(grown.predict_interval(x), whole.predict_interval(x))
    assert sum(level.log_partition for level in whole.levels) == pytest.approx(whole.fit.solution.effort.log_evidence)


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        (lambda y: np.ma.masked_greater(y, 0.5), {}, "missing"),
        (np.asarray, {"beta": 1.001}, "raise beta"),
        (np.asarray, {"temperature": "corollary2"}, "needs preset paper or tight"),
    ],
)
def test_what_it_cannot_serve_is_named(labels, settings, cause):
    x, y = sample()
    with pytest.raises(ladder.LadderError, match=cause):
        fit(x, labels(y), **settings)


def test_an_empty_scale_is_bridged():
    x, y = awkward("a gap")
    with pytest.warns(ladder.LadderWarning, match="no samples in scale 3"):
        model = fit(x, y, x_max=1, beta=2, depth=5)
    assert model.predict(0.2) == pytest.approx(np.tanh(0.2), rel=0.005)


def test_only_a_draw_depends_on_the_seed():
    x, y = sample(size=200, noise=0.05)
    for predictor, same in (("mean", True), ("draw", False)):
        first, again, other = (fit(x, y, predictor=predictor, seed=seed).predict(x) for seed in (0, 0, 1))
        assert np.array_equal(first, again) and np.array_equal(first, other) == same


def test_an_origin_is_where_x_and_y_are_measured_from():
    x, y = sample(size=200, noise=0.01)
    moved = fit(x + 300, y + 5, origin=(300, 5))
    assert moved.predict(x + 300) - 5 == pytest.approx(fit(x, y).predict(x), abs=1e-6)


def test_what_the_user_fixes_is_kept():
    x, y = sample(size=400, noise=0.01)
    model = fit(x, y, depth=3, width=2, radius=0.01, temperature=1e-4, budget=1000)
    assert [level.width for level in model.levels] == [2, 4, 6] and model.levels[-1].radius <= 0.01
    lower, upper = model.predict_interval(0.5)
    assert upper - lower == pytest.approx(2 * norm.ppf(0.95) * np.sqrt(2) * 400 * 1e-4, rel=0.1)
