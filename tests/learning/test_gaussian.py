"""The preset `gaussian`."""

import json
import pickle

import numpy as np
import pytest
from commands import ROOT
from helpers import sample
from inline import measured, plan_of, run_all, run_inline

import ladder
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings
from ladder.learning.evaluation import evaluate
from ladder.learning.gaussian.layer import Basis

pytestmark = pytest.mark.filterwarnings("ignore::ladder.LadderWarning")
PLANE = ["x1 + 0.3*sin(2*x2)", "x2 - 0.2*x1**2"]


def problem(**settings):
    run = resolve(Settings(**{"preset": "gaussian", "target": PLANE, "samples": 600, "depth": 3, **settings}))
    return run.truth, run.source.read().training


def train(rows, **settings):
    return ladder.train(rows.x, rows.y, **{"preset": "gaussian", "depth": 3, "x_max": 1, "width": 100, **settings})


@pytest.fixture(scope="module")
def plane():
    truth, rows = problem()
    return truth, rows, train(rows)


def test_it_learns_the_default_problem_untold():
    truth = problem(target="tanh(x)", depth=5)[0]
    model = ladder.train(*sample(size=10_000), preset="gaussian")
    assert model.depth == 5 and "target" not in model.settings
    x = truth.draw(2000, np.random.default_rng(1)).x
    x = x[np.abs(x) < model.reach]
    assert np.abs(model.predict(x) - np.tanh(x)).mean() < 1e-9


def test_it_learns_a_map_and_each_level_is_near_its_dilation_off_its_band(plane):
    truth, _, model = plane
    found = evaluate(model, truth.function, truth.distribution, 256)
    assert found.risk < 1e-6 and found.risk_untrained > 1e-2
    assert (found.dilation_error_off_band[1:] < 1e-3 * found.dilation_error_off_band_untrained[1:]).all()


def test_with_knots_on_the_domain_each_layer_sees_only_the_value_below(plane):
    _, rows, _ = plane
    model, x = train(rows, knots="domain"), rows.x[-20:]
    value = x @ model.steps[0].weights[1:]
    for step in model.steps[1:]:
        value = value + step.layer(value, None)
    value += sum(step.constant for step in model.steps)
    np.testing.assert_allclose(model.predict(x), value, atol=1e-8)
    assert np.abs(value - rows.y[-20:]).max() < 1e-5


def test_the_features_give_the_kernel_of_a_plane_and_a_process_that_is_0_at_0():
    u = np.random.default_rng(0).uniform(-0.7, 0.7, (12, 3))
    points = np.vstack([u, np.zeros(3)])
    dense = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / (2 * 0.8**2))
    kernel = (dense - np.outer(dense[-1], dense[-1]))[:-1, :-1] * (1 + 0.8**4) + u @ u.T + 1
    features = Basis.among(u, 0.8, 12).features(u)
    np.testing.assert_allclose(features @ features.T, kernel, atol=1e-12)


@pytest.mark.parametrize("chained", [True, False])
def test_a_level_reads_only_its_own_scales_labels_and_is_then_frozen(plane, chained):
    _, rows, _ = plane
    scale = np.searchsorted([1 / 8, 1 / 4, 1 / 2], np.linalg.norm(rows.x, axis=1), side="right")
    spoiled = type(rows)(rows.x, rows.y + 0.01 * (scale == 2)[:, None])
    before, after = (train(each, chained=chained, revise=False).predict(rows.x) for each in (rows, spoiled))
    assert [np.array_equal(before[scale == k], after[scale == k]) for k in (1, 2, 3)] == [True, False, not chained]


def test_shapes_nan_and_points_beyond(plane):
    truth, rows, model = plane
    assert model.predict(np.zeros((4, 3, 2))).shape == (4, 3, 2) and model.predict(np.empty((0, 2))).shape == (0, 2)
    assert model.levels_used([[0, 0.01], [0.3, 0], [0.6, 0.6]]).tolist() == [0, 2, 3]
    assert np.isnan(model.predict([[np.nan, 0], [0.9, 0.9]], "nan")).all()
    far = np.array([[0.9, 0.9], [-1.2, 0.1]])
    lower, upper = model.predict_interval(far, 0.9, "extrapolate")
    assert ((lower < truth.function(far)) & (truth.function(far) < upper)).all() and (upper - lower < 1).all()
    for wrong, cause in ((far, "beyond the trained scales"), (np.zeros(3), "needs 2 values")):
        with pytest.raises(ladder.LadderError, match=cause):
            model.predict(wrong)
    with pytest.raises(ladder.LadderError, match="one variable"):
        model.exponent(rows.x)
    with pytest.raises(ladder.LadderError, match=r"shapes \(n, p\) and \(n, q\)"):
        ladder.train(rows.x, rows.y[1:], preset="gaussian")
    column = ladder.train(rows.x[:, :1], 2 * rows.x[:, :1], preset="gaussian", depth=2)
    np.testing.assert_allclose(column.predict(rows.x[:, :1]), 2 * rows.x[:, :1])
    with pytest.warns(ladder.LadderWarning, match="gaussian"):
        ladder.train(rows.x, np.tanh(rows.x), width=4, budget=10)


@pytest.mark.parametrize("noise", [{"noise": 0.02}, {"noise_sd": 0.01}, {"noise": 0.02, "noise_sd": "0.01*sqrt(x)"}])
def test_intervals_cover_under_each_kind_of_noise(noise):
    truth, rows = problem(samples=1500, **noise)
    model, new = train(rows), truth.draw(4000, np.random.default_rng(1))
    lower, upper = model.predict_interval(new.x)
    covered, level = (lower <= new.y) & (new.y <= upper), model.level_of(new.x)
    assert all(0.85 <= covered[level == k].mean() <= 0.95 for k in (1, 2, 3))


@pytest.mark.parametrize("count", [1, 2, 5, 20])
@pytest.mark.parametrize("dimension", [1, 3])
def test_very_few_samples_and_empty_scales_do_no_harm(count, dimension):
    truth, rows = problem(target="random", dimension=dimension, samples=count, depth=6, alpha=1, noise=0.02)
    model, new = train(rows, depth=6), truth.draw(300, np.random.default_rng(1))
    lower, upper = model.predict_interval(new.x)
    assert np.isfinite([lower, upper]).all()
    assert np.abs(model.predict(new.x) - new.y).mean() < (1 if count < 20 else 0.25) * np.abs(new.y).mean()


def test_units_and_maps_that_fold_are_no_obstacle(plane):
    _, rows, _ = plane
    y = rows.y * [1e9, 1e-9]
    np.testing.assert_allclose(
        ladder.train(1e6 * rows.x, y, preset="gaussian", width=100).predict(1e6 * rows.x) / [1e9, 1e-9],
        rows.y,
        atol=1e-5,
    )
    x = np.linspace(0.01, 3, 300)
    assert (
        np.abs(
            ladder.train(x, np.sin(4 * x), preset="gaussian").predict(x[1:] - 0.005) - np.sin(4 * x[1:] - 0.02)
        ).max()
        < 1e-3
    )


def test_a_draw_lies_within_the_curves_interval_about_as_often_as_it_should():
    truth, rows = problem(noise=0.05, depth=1, samples=200)
    x = truth.draw(200, np.random.default_rng(1)).x
    lower, upper = train(rows, depth=1).predict_interval(x, 0.9, of="curve")
    draws = np.array([train(rows, depth=1, predictor="draw", seed=seed).predict(x) for seed in range(12)])
    assert 0.8 < ((lower < draws) & (draws < upper)).mean() < 0.98


def test_it_is_saved_pickled_cut_short_and_grown(plane, tmp_path):
    truth, rows, model = plane
    inner = rows.x[np.linalg.norm(rows.x, axis=1) < 0.5]
    ladder.save(model.truncated(2), tmp_path / "two.nc")
    for same in (ladder.load(tmp_path / "two.nc"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(same.predict_interval(inner), model.predict_interval(inner))
    small = ladder.train(inner, truth.function(inner), preset="gaussian", x_max=0.5, depth=2, width=100)
    grown = ladder.extend(small, rows.x, rows.y)
    assert grown.depth == 3 and np.array_equal(grown.predict(inner), small.predict(inner))
    assert evaluate(grown, truth.function, truth.distribution, 64).risk < 1e-6


def test_format_3_opens():
    expected = json.loads((ROOT / "tests/fixtures/format_3_gaussian.json").read_text())
    model = ladder.load(ROOT / "tests/fixtures/format_3_gaussian.nc")
    np.testing.assert_allclose(
        [model.predict(expected["x"]), *model.predict_interval(expected["x"])], expected["y"], rtol=1e-7
    )


def test_the_certificates_fail_no_more_often_than_delta_allows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = "preset: gaussian, depth: 1, samples: 60, holdout: 0.9, delta: 0.25, evaluation_points: 256"
    run_inline(plan := plan_of(f"experiments: {{a: {{{settings}, sweep: {{noise: [0, 0.1], seed: {{count: 12}}}}}}}}"))
    failures = np.zeros(2)
    for nodes, found in zip(plan.runs["a"], measured(plan, "a"), strict=True):
        model, new = (
            ladder.load(plan.results / nodes.model().output),
            nodes.bounds.subject.truth.draw(20_000, np.random.default_rng(9)),
        )
        loss, base = (np.abs(each - new.y).mean() for each in (model.predict(new.x), model.base(new.x)))
        failures += [found["certificate"] < loss, found["certificate_gain"] > base - loss]
    assert (failures <= 0.25 * 24).all()


def test_the_report_draws_a_plane_a_grown_map_a_line_and_a_file(plane, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, rows, _ = plane
    np.savetxt("map.csv", np.hstack([rows.x, rows.y])[:200], delimiter=",", header="a,b,u,v", comments="")
    experiments = {
        "plane": {"target": PLANE},
        "space": {"target": "random", "dimension": 3, "x_max": 0.5, "show": ["risk"]},
        "grown": {"start_from": "space", "depth": 3},
        "line": {},
        "cusp": {"target": "1 + sqrt(abs(x))", "noise_sd": 0.01},
        "file": {
            "preset": "gaussian",
            "data": {"file": "map.csv", "x": ["a", "b"], "y": ["u", "v"]},
            "peers": ["line through 0"],
        },
        "one_y": {
            "preset": "gaussian",
            "data": {"file": "map.csv", "x": ["a", "b"], "y": "u"},
            "peers": ["polynomial"],
        },
    }
    defaults = {"preset": "gaussian", "depth": 2, "samples": 200, "evaluation_points": 64}
    run_all(plan := plan_of(json.dumps({"defaults": defaults, "experiments": experiments})))
    drawn = {name: {each.stem for each in (plan.results / name).glob("*.png")} for name in experiments}
    assert drawn["plane"] == drawn["line"] == {"fit", "levels", "stages"}
    assert drawn["grown"] == drawn["cusp"] == {"fit", "stages"} and drawn["file"] == {"fit", "peers"}
    (grown,), (on_file,) = measured(plan, "grown"), measured(plan, "file")
    assert grown["levels_inherited"] == 2 and grown["risk"] < grown["risk_untrained"] / 10
    assert on_file["error_heldout"] < 1e-3 and measured(plan, "one_y")[0]["error_heldout"] < 1e-3
    assert measured(plan, "cusp")[0]["risk"] < 0.005
