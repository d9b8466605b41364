"""What a curve and a law share."""

import inspect
import pickle
import pickletools
from importlib import import_module

import numpy as np
import pytest

import ladder
from ladder import LadderRegressor
from ladder.fitting.law.rows import LawRows
from ladder.fitting.rows import Rows
from ladder.problem.samples import Samples

X = np.geomspace(1, 100, 20)
NOISE = np.random.default_rng(0).normal(1, 0.002, X.size)
RUNS = 10 ** np.random.default_rng(1).uniform(0, 2, (20, 2))


def reloaded(model, folder):
    ladder.save(model, folder / "m.nc")
    return ladder.load(folder / "m.nc")


def test_a_law_is_measured_from_the_origin(tmp_path):
    fitted = LadderRegressor(law="a*x**b", origin=(500, -7)).fit(X + 500, 3 * X**2 * NOISE - 7)
    assert fitted.parameters_["estimate"].tolist() == pytest.approx([3, 2], rel=0.005)
    model = reloaded(fitted.model_, tmp_path)
    assert model.predict(510) == pytest.approx(293, rel=0.005) and model.exponent(510) == pytest.approx(2, rel=0.005)
    assert model.invert(293) == pytest.approx(510, abs=0.05)
    assert model.extrapolates([500.5, 550, 601]).tolist() == [True, False, True]


def test_an_optimum_is_given_in_the_users_units_whatever_the_origin():
    x = np.linspace(101, 109, 20)
    fitted = LadderRegressor(law="c + a*(x - m)**2", origin=(100, 0)).fit(x, (2 + (x - 104) ** 2) * NOISE)
    best = fitted.optimum().iloc[0]
    assert best["x_lower"] <= best["x"] <= best["x_upper"]
    assert [best["x"], best["prediction"]] == pytest.approx([104, 2], abs=0.02)


def test_a_law_keeps_to_its_limits(tmp_path):
    fitted = LadderRegressor(law="a*x", limits=(None, 300)).fit(X, 2 * X * NOISE)
    model = reloaded(fitted.model_, tmp_path)
    assert model.predict([50, 1e3], "extrapolate") == pytest.approx([100, 300], rel=0.005)
    assert np.max(model.predict_interval([149.9, 1e3], 0.9, "extrapolate")) == 300
    assert model.derivative([50, 1e3], "extrapolate") == pytest.approx([2, 0], rel=0.005)
    assert model.invert([250, 400]) == pytest.approx([125, np.nan], rel=0.005, nan_ok=True)


def test_several_inputs_keep_to_their_limits():
    fitted = LadderRegressor(limits=(0, 1)).fit(RUNS, 0.1 * RUNS.prod(axis=1) ** 0.2 * NOISE)
    assert fitted.predict([[10, 10], [1e6, 1e6]]) == pytest.approx([0.1 * 100**0.2, 1], rel=0.01)
    assert fitted.exponent([[10, 10], [1e6, 1e6]]) == pytest.approx(np.array([[0.2, 0.2], [0, 0]]), abs=0.01)


def test_a_curve_that_follows_a_law_gives_its_constants():
    fitted = LadderRegressor().fit(X, 3 * X**1.5 * NOISE)
    assert fitted.parameters_["estimate"].to_dict() == pytest.approx({"a": 3, "b": 1.5}, rel=0.005)
    best = fitted.laws_.iloc[0]
    assert best["law"] == "a*x**b" and best["weight"] > 0.3 and best["backtest"] < 0.01
    wavy = LadderRegressor().fit(X, X * (1 + 0.2 * np.sin(2 * np.log(X))) * NOISE)
    assert not hasattr(wavy, "parameters_")


@pytest.mark.parametrize(
    ("x", "y", "weight", "copies"),
    [
        ([1, 2, 3], [0.31, 0.57, 0.93], [1, 1, 4], [0.5, 0.5, 2]),  # they say which rows matter
        ([1, 1, 2, 2], [0, 1, 0, 1], [9, 1, 3, 7], [9, 1, 3, 7]),  # tallies are observations
    ],
)
def test_a_weight_means_the_same_to_a_curve_and_to_a_law(x, y, weight, copies):
    x, y = np.array(x, float), np.array(y, float)
    weighted = Rows.of(Samples(x, y, np.array(weight, float)))
    repeated = Rows.of(Samples(np.repeat(x, weight), np.repeat(y, weight)))
    for rows in (weighted, repeated):
        assert rows.merged().copies() == pytest.approx(copies)
        assert LawRows.of(rows, rows.x).weight == pytest.approx(copies)


def test_a_stored_law_needs_none_of_the_built_in_laws(tmp_path, monkeypatch):
    model = LadderRegressor().fit(RUNS, (1 + 3 / np.sqrt(RUNS).sum(axis=1)) * NOISE).model_
    ladder.save(model, tmp_path / "m.nc")
    for module in ("surfaces", "bowls"):  # whoever has imported their functions, none can run
        for function in vars(import_module(f"ladder.fitting.law.{module}")).values():
            if inspect.isfunction(function) and function.__module__.endswith(module):
                monkeypatch.setattr(function, "__code__", (lambda *_, **__: 1 / 0).__code__)
    monkeypatch.delattr("ladder.fitting.axes.input_axis")
    loaded = ladder.load(tmp_path / "m.nc")
    assert np.array_equal(loaded.predict_interval(RUNS), model.predict_interval(RUNS)) and loaded.law == model.law


@pytest.mark.parametrize("law", [None, "a*x**b"])
def test_a_pickled_estimator_names_no_inner_module(law):
    fitted = LadderRegressor(law=law).fit(X, 3 * X**2 * NOISE)
    pickled = pickle.dumps(fitted)
    names = [value for _, value, _ in pickletools.genops(pickled) if isinstance(value, str)]
    assert [name for name in names if name.startswith("ladder")] == ["ladder"]
    assert np.array_equal(pickle.loads(pickled).predict_interval(X), fitted.predict_interval(X))
