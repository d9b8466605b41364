"""Constants with a value for each label, as in ec[drug]."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import ladder
from ladder import LadderError, LadderRegressor
from ladder.fitting.law import named
from ladder.storage.file_source import hold_out

LAW = "low + (high - low)/(1 + (dose/ec[drug])**h)"
FIT = f"fit t.csv --x dose --x drug --y response --law {LAW.replace(' ', '')} -o m.nc"
DOSES = np.geomspace(0.03, 30, 10)
PLATE = pd.DataFrame({"dose": np.r_[10 * DOSES, DOSES], "drug": np.repeat(["B", "A"], 10)})


def hill(dose, low, high, half, h):
    return low + (high - low) / (1 + (dose / half) ** h)


def both(_, low, high, of_a, of_b, h):
    return hill(PLATE["dose"], low, high, np.where(PLATE["drug"] == "A", of_a, of_b), h)


RESPONSE = both(None, 5, 100, 1, 8, 1.3) + np.random.default_rng(0).normal(size=20)


@pytest.fixture(scope="module")
def fitted():
    return LadderRegressor(law=LAW, errors="constant").fit(PLATE, RESPONSE)


def test_shared_and_own_constants_are_those_of_one_least_squares_fit(fitted):
    best, covariance = curve_fit(both, np.arange(20), RESPONSE, [5, 100, 1, 8, 1.3])
    table = fitted.constants(['ec["B"]/ec["A"]', "ec[B] - ec[A]"])
    assert list(table.index[:5]) == ["low", "high", "ec[A]", "ec[B]", "h"]
    assert table["estimate"].tolist() == pytest.approx([*best, best[3] / best[2], best[3] - best[2]], rel=1e-5)
    difference = np.sqrt(covariance[2, 2] + covariance[3, 3] - 2 * covariance[2, 3])
    errors = table["standard_error"].drop('ec["B"]/ec["A"]')
    assert errors.tolist() == pytest.approx([*np.sqrt(np.diag(covariance)), difference], rel=1e-3)
    assert fitted.predict(PLATE) == pytest.approx(both(None, *best), abs=0.1)


def test_a_ratio_has_the_interval_that_it_has_as_a_constant_of_its_own(fitted):
    numbered = PLATE.assign(drug=PLATE["drug"] == "B")
    law = "low + (high - low)/(1 + (dose/(ec*ratio**drug))**h)"
    direct = LadderRegressor(law=law, errors="constant", correction=False).fit(numbered, RESPONSE)
    derived = fitted.constants("ec[B]/ec[A]", coverage=0.99).iloc[-1]
    assert derived.tolist() == pytest.approx(direct.constants(coverage=0.99).loc["ratio"].tolist(), rel=3e-3)


def test_each_label_is_inverted_and_has_its_own_region_and_backtest(fitted):
    constants = fitted.parameters_["estimate"]
    half = [(constants["low"] + constants["high"]) / 2]
    assert fitted.invert(half).iloc[0].to_dict() == pytest.approx(
        {"A": constants["ec[A]"], "B": constants["ec[B]"]}, rel=0.01
    )
    lower, upper = fitted.invert_interval(half, 0.999)
    assert lower["B"].iloc[0] < 8 < upper["B"].iloc[0] < 10
    assert fitted.model_.extrapolates({"dose": 100.0, "drug": ["A", "B"]}).tolist() == [True, False]
    held_out = hold_out(fitted.model_.samples(), 0.2, 0, "largest", fitted.model_.ruler).held_out
    assert sorted(held_out.x[:, 0]) == pytest.approx([*DOSES[-2:], *10 * DOSES[-2:]])


def test_labels_outlast_a_pickle_and_an_unknown_one_is_named(fitted):
    again = pickle.loads(pickle.dumps(fitted))
    assert again.predict(PLATE) == pytest.approx(fitted.predict(PLATE), rel=1e-12)
    pd.testing.assert_frame_equal(again.parameters_, fitted.parameters_)
    with pytest.raises(LadderError, match="no constants for the label 'C'"):
        again.predict(PLATE.assign(drug="C"))


def test_peaks_far_apart_share_a_width_and_numbers_can_be_labels(monkeypatch):
    monkeypatch.setattr(named, "MOST_CELLS", 100)
    x, run = np.tile(np.linspace(0, 100, 50), 3), np.repeat([1, 2, 10], 50)
    y = 5 * np.exp(-(((x - np.repeat([20, 50, 85], 50)) / 4) ** 2)) + np.random.default_rng(0).normal(0, 0.05, 150)
    settings = {"law": "a*exp(-((x1 - c[x2])/w)**2)", "bounds": {"c": (0, 100)}, "errors": "constant"}
    model = ladder.train(np.column_stack([x, run]), y, preset="auto", **settings)
    expected = {"a": 5, "c[1]": 20, "c[2]": 50, "c[10]": 85, "w": 4}
    assert {name: row[0] for name, row in model.law.constants.items()} == pytest.approx(expected, rel=0.02)
    assert model.predict([[50, 1], [50, 2]]) == pytest.approx([0, 5], abs=0.1)


def test_each_label_has_its_own_optimum(run, ask):
    table = pd.DataFrame({"t": np.tile(np.arange(1.0, 10), 2), "site": np.repeat(["north", "south"], 9)})
    y = (table["t"] - np.repeat([3, 6], 9)) ** 2 + np.random.default_rng(0).normal(0, 0.1, 18)
    fitted = LadderRegressor(law="(t - m[site])**2", errors="constant").fit(table, y)
    best = fitted.optimum(fixed={"site": "south"})
    assert best["site"].tolist() == ["south"] and best["t_lower"][0] < best["t"][0] == pytest.approx(6, abs=0.02)
    ladder.save(fitted.model_, "m.nc")
    assert ask("optimum m.nc").set_index("site")["t"].to_dict() == pytest.approx({"north": 3, "south": 6}, abs=0.02)
    assert "no constants for the label 'east'" in run("optimum m.nc --fix site=east", status=2)


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ("a[drug]*dose + drug", "drug holds labels"),
        ("a[drug]*dose + a", "same square brackets"),
        ("a[drug]*dose + b[drugs]", "needs drugs to be an input. Did you mean 'drug'"),
        ("a[drug] + b[dose]", "every input holds labels"),
    ],
)
def test_a_misused_label_is_named(law, message):
    with pytest.raises(LadderError, match=message):
        LadderRegressor(law=law).fit(PLATE, RESPONSE)


def test_the_commands_take_and_give_labels(fitted, run, ask, write):
    write(**PLATE, response=RESPONSE)
    said = run(f"{FIT} --errors constant")
    assert "ec[B]" in said and "The errors are constant" in said and "drug rows" in said
    constants = ask("constants m.nc --derive ec[B]/ec[A] --interval 0.95").set_index("name")
    pd.testing.assert_frame_equal(constants, fitted.constants("ec[B]/ec[A]", 0.95))
    answer = ask("predict m.nc --at dose=10,drug=B --with-x --derivative")
    assert (
        list(answer) == ["dose", "drug", "prediction", "extrapolated", "derivative_dose"] and answer["drug"][0] == "B"
    )
    assert answer["prediction"][0] == pytest.approx(fitted.predict(pd.DataFrame({"dose": [10], "drug": ["B"]}))[0])
    assert ask("predict m.nc t.csv")["prediction"].to_numpy() == pytest.approx(fitted.predict(PLATE))
    assert ask("invert m.nc --at 50").set_index("drug")["dose"].to_dict() == pytest.approx(
        fitted.invert([50]).iloc[0].to_dict()
    )
    assert "no constants for the label 'C'" in run("predict m.nc --at dose=1,drug=C", status=2)
    assert "'k' is not a constant" in run("constants m.nc --derive 1/k", status=2)
