"""Peers are scored as the model is, and none is ranked that has failed."""

import random

import helpers
import numpy as np
import pandas as pd
import pytest
from commands import levels
from forked import forked
from inline import measured, plan_of, run_inline
from scipy.stats import binom, uniform
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ladder
from ladder.experiment.config.peer_names import PEER_NAMES
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings
from ladder.experiment.peers.comparison import FittedPeers, fit_peer
from ladder.experiment.peers.regressors import ALL_PEERS
from ladder.problem.samples import Samples
from ladder.storage import netcdf
from ladder.storage.samples import read_split
from ladder.theory.certificate import certify_gain

NEIGHBOURS = "sklearn.neighbors:KNeighborsRegressor"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_config_names_every_peer():
    assert tuple(ALL_PEERS) == PEER_NAMES


@pytest.mark.parametrize("noise", [{"noise": 0.02}, {"noise_sd": 0.02}])
@pytest.mark.parametrize("target", ["exp(x) - 1", "x - x**2/3"])
def test_flexible_peers_learn_a_target_that_is_not_odd_or_are_left_out(target, noise):
    run = resolve(Settings(target=target, samples=10_000, **noise))
    names = ["spline of y/x", "spline of log(y/x)", "gaussian process", "power law"]
    found, x = (
        FittedPeers(names, run.source.read().training, (0, 0)),
        run.truth.draw(4000, np.random.default_rng(1)).x,
    )
    assert list(found.left_out) == (names[1::2] if "noise_sd" in noise else [])
    untrained = np.abs(x - run.target(x)).mean()
    for name in set(names[:3]) - set(found.left_out):
        assert np.abs(found.predictors[name](x) - run.target(x)).mean() < untrained / 4, name


@pytest.mark.parametrize("name", [name for name in PEER_NAMES if name != "neural network"])
def test_a_peer_that_takes_weights_follows_the_heavy_rows(name):
    x = np.repeat(np.geomspace(1, 5, 60), 3)
    heavy = np.arange(x.size) % 3 == 0
    predict = fit_peer(name, Samples(x, np.where(heavy, x, 2 * x), np.where(heavy, 1000.0, 1)), (0, 0))
    assert np.abs(predict(x) / x - 1).mean() < 0.1


def test_peers_are_scored_by_scale_shifted_and_beyond_in_any_dimension():
    peers = f"[isotonic, boosting, neural network, gaussian process, '{NEIGHBOURS}', 'sklearn.dummy:DummyRegressor']"
    problem = "preset: gaussian, target: [x1 + x2**2/3, x2], samples: 200, depth: 2, width: 30, alpha: 3"
    run_inline(plan := plan_of(f"experiments: {{a: {{{problem}, test_distribution: 1, forecast: 2, peers: {peers}}}}}"))
    (found,), (nodes,) = measured(plan, "a"), plan.runs["a"]
    assert found["peer_left_out"].tolist() == [
        "it takes only one variable",
        *[""] * 4,
        "it predicts one value everywhere",
    ]
    assert np.isnan(found["risk_peer"][[0, -1]]).all() and found["risk_peer"][3] < 1e-4 and found["risk_peer"][2] < 0.01
    np.testing.assert_allclose(found["risk_by_scale_peer"] @ found["probability"], found["risk_peer"])
    rows, truth = read_split(plan.results / nodes.samples.output).training, nodes.bounds.subject.truth
    fitted, x = (
        KNeighborsRegressor().fit(rows.x, rows.y),
        truth.shifted("1").sample(20_000, np.random.default_rng(0))[0],
    )
    expected = np.linalg.norm(fitted.predict(x) - truth.function(x), axis=1).mean()
    assert (
        found["risk_shifted_peer"][4] == pytest.approx(expected, rel=0.03)
        and expected < found["error_forecast_peer"][4]
    )


def own_peer(monkeypatch, factory):
    """A name for it."""
    monkeypatch.setattr(helpers, "peer", factory, raising=False)
    return "helpers:peer"


WRAPPERS = {
    "pipeline": lambda inner: make_pipeline(StandardScaler(), "passthrough", inner),
    "pipeline in a pipeline": lambda inner: make_pipeline(make_pipeline(StandardScaler(), inner)),
    "search": lambda inner: GridSearchCV(inner, {}, cv=2),
    "search of a pipeline": lambda inner: GridSearchCV(make_pipeline(StandardScaler(), inner), {}, cv=2),
    "pipeline that ends in a search": lambda inner: make_pipeline(StandardScaler(), GridSearchCV(inner, {}, cv=2)),
    "vote": lambda inner: VotingRegressor([("one", make_pipeline(StandardScaler(), inner))]),
    "transformed y": lambda inner: TransformedTargetRegressor(make_pipeline(StandardScaler(), inner)),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_weight_counts_as_copies_inside_a_pipeline_or_a_search(monkeypatch, wrapper):
    rng = np.random.default_rng(0)
    x, y, copies = rng.random(30), rng.random(30), rng.integers(1, 9, 30)
    name = own_peer(monkeypatch, lambda: WRAPPERS[wrapper](Ridge()))
    repeated = WRAPPERS[wrapper](Ridge()).fit(np.repeat(x, copies)[:, None], np.repeat(y, copies))
    np.testing.assert_allclose(fit_peer(name, Samples(x, y, 1.0 * copies), (0, 0))(x), repeated.predict(x[:, None]))


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_peer_that_takes_no_weights_is_fitted_and_says_so(monkeypatch, wrapper):
    x, name = np.arange(20.0), own_peer(monkeypatch, lambda: WRAPPERS[wrapper](KNeighborsRegressor(1)))
    with pytest.warns(ladder.LadderWarning, match="without the rows' weights"):
        np.testing.assert_allclose(fit_peer(name, Samples(x, x**2, 1 + x), (0, 0))(x), x**2)


class Jitter:
    def fit(self, x, y):
        self.slope = np.random.random() + random.random()  # noqa: NPY002

    def predict(self, x):
        return self.slope * x[:, 0]


@pytest.mark.parametrize(
    "factory",
    [
        lambda: make_pipeline(StandardScaler(), ExtraTreesRegressor(2)),
        lambda: RandomizedSearchCV(Ridge(), {"alpha": uniform(0, 9)}, n_iter=2, cv=KFold(2, shuffle=True)),
        Jitter,
    ],
)
def test_a_peer_gives_the_same_fit_every_time(monkeypatch, factory):
    x, name = np.arange(20.0), own_peer(monkeypatch, factory)
    first, second = (fit_peer(name, Samples(x, x**2), (0, 0))(x + 0.3) for _ in range(2))
    assert np.array_equal(first, second)


OWN_PEERS = """
import numpy as np

class Line:
    def fit(self, x, y):
        self.largest = np.abs(x).max()
    def predict(self, x):
        return SLOPE * x[:, 0]

class Blank(Line):
    def predict(self, x):
        return np.where(np.abs(x[:, 0]) > 1.5, np.nan, x[:, 0])

class Fails(Line):
    def predict(self, x):
        assert np.abs(x).max() <= self.largest, "too far"
        return x[:, 0]

SLOPE = 1
"""
SMALL_RUN = "depth: 1, width: 4, budget: 10, samples: 50, evaluation_points: 64, forecast: 2"


def test_a_peer_that_fails_only_at_new_x_is_left_out_of_every_score(tmp_path):
    (tmp_path / "brittle.py").write_text(OWN_PEERS)
    peers = "['brittle:Line', 'brittle:Blank', 'brittle:Fails']"
    run_inline(plan := plan_of(f"experiments: {{a: {{{SMALL_RUN}, peers: {peers}}}}}"))
    (scores,) = measured(plan, "a")
    assert scores["peer_left_out"].tolist() == [
        "",
        "its predictions at new x are not all finite",
        "it failed at new x with AssertionError: too far",
    ]
    for key in ("risk_peer", "risk_by_scale_peer", "error_forecast_peer"):
        assert np.isfinite(scores[key][0]).all() and np.isnan(scores[key][1:]).all()


def test_an_edit_to_the_users_peer_scores_it_again_and_trains_nothing(tmp_path):
    """In forks, as each command is a new process."""
    (tmp_path / "config.yaml").write_text(f"experiments: {{a: {{{SMALL_RUN}, show: [], peers: ['changing:Line']}}}}")
    risks, trained = [], []
    for slope in ("1", "20"):
        (tmp_path / "changing.py").write_text(OWN_PEERS.replace("SLOPE = 1", f"SLOPE = {slope}"))
        assert "0 of 1 runs done" in forked(tmp_path, "status")
        forked(tmp_path, "run", "--until", "evaluate", "bounds")
        (path,) = tmp_path.glob("results/runs/*/evaluation.nc")
        risks.append(netcdf.read(path, "evaluation")["risk_peer"].values[0])
        trained.append(levels(tmp_path))
    assert risks[1] > 50 * risks[0] and trained[0] == trained[1]
    assert "1 of 1 runs done" in forked(tmp_path, "status")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gausian process", "Did you mean 'gaussian process'"),
        ("sklearn.svm:Nothing", "cannot be imported"),
        ("builtins:dict", "no regressor"),
    ],
)
def test_an_unknown_peer_is_refused_before_any_job(name, cause):
    with pytest.raises(ladder.LadderError, match=cause):
        plan_of(f"experiments: {{a: {{peers: ['{name}']}}}}")


@pytest.mark.parametrize("column", ["norm", "dimension", "draws"])
def test_a_new_setting_does_not_rename_a_group_axis(column):
    pd.DataFrame({"x": range(1, 13), "y": range(12), column: ["a", "b"] * 6}).to_csv("rows.csv")
    plan = plan_of(f"experiments: {{a: {{data: {{file: rows.csv, x: x, y: y, by: {column}}}}}}}")
    assert plan.experiments["a"].axes[0].name == column


def test_under_noise_the_gain_shows_learning_where_the_certificate_cannot():
    run_inline(plan := plan_of("experiments: {a: {preset: gaussian, noise_sd: 0.02, evaluation_points: 256}}"))
    (found,) = measured(plan, "a")
    assert (
        found["certificate"]
        > found["risk_untrained"]
        > found["certificate_gain_measured"]
        > found["certificate_gain"]
        > 0
    )


def test_the_gains_bound_fails_no_more_often_than_delta_allows_and_is_not_idle():
    """Mostly a small gain, and rarely the greatest loss: the sample's variance then misleads most."""
    gains = np.where(np.random.default_rng(0).random((400, 200)) < 0.01, -1.0, 0.3)
    bounds, mean = np.array([certify_gain(each, 1.0, 0.1) for each in gains]), 0.3 - 0.01 * 1.3
    assert (bounds > mean).mean() <= 0.1 < (gains.mean(axis=1) > mean).mean() and (bounds > 0.1).all()


@pytest.mark.parametrize("count", [0, 1, 10, 1000])
def test_the_exact_chance_that_the_gains_bound_fails_is_under_delta(count):
    """With gains of two values the binomial gives it. It is greatest where the mean is just under a bound."""
    wins = np.arange(count + 1)
    bounds = np.array([certify_gain(np.where(np.arange(count) < each, 0.5, -1.0), 1.0, 0.3) for each in wins])
    shares = ((bounds + 1) / 1.5 - 1e-9).clip(0, 1)
    chances = [binom.pmf(wins, count, share) @ (bounds > 1.5 * share - 1) for share in shares]
    assert max(chances) <= 0.3 and (count < 1000 or max(chances) > 0.01)


def test_the_polynomial_reaches_rounding_on_tanh_and_the_polar_process_learns_a_spiral():
    x, y = helpers.sample(size=3000)
    assert np.abs(fit_peer("polynomial", Samples(x[:2000], y[:2000]), (0, 0))(x[2000:]) - y[2000:]).mean() < 1e-13
    rng = np.random.default_rng(0)
    z = 2 ** rng.uniform(-10, 0, 300) * np.exp(2j * np.pi * rng.random(300))
    x, y = (np.column_stack([values.real, values.imag]) for values in (z, z * np.abs(z) ** 0.5j))
    noisy = Samples(x[:150], y[:150] * rng.normal(1, 0.02, (150, 2)))
    misses = np.linalg.norm(fit_peer("polar process", noisy, (0, 0))(x[150:]) - y[150:], axis=1)
    assert (misses / np.abs(z[150:])).mean() < 0.015
    assert np.abs(fit_peer("polynomial", noisy, (0, 0))(x[150:]) - y[150:]).mean() < np.abs(y).mean()
