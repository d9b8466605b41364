import numpy as np
import pandas as pd
import pytest
from commands import ROOT

from ladder import LadderError, LadderRegressor, LadderWarning

pytestmark = pytest.mark.filterwarnings("error")
RUNS = pd.read_csv(ROOT / "examples/runs.csv", comment="#")
X, Y = RUNS[["params", "tokens"]], RUNS["loss"]


def noise(size, share=0.01):
    return np.exp(share * np.random.default_rng(0).normal(size=size))


def holds(row, name, truth):
    return row[f"{name}_lower"] <= truth <= row[f"{name}_upper"]


@pytest.fixture(scope="module")
def chinchilla():
    return LadderRegressor(law="E + A/params**alpha + B/tokens**beta", correction=False).fit(X, Y)


def test_the_best_split_of_a_budget_is_the_closed_form(chinchilla):
    _, a, alpha, b, beta = chinchilla.parameters_["estimate"]
    compute = np.array([1e19, 1e22, 1e30])
    found = chinchilla.optimum(given="6*params*tokens", at=compute)
    ends = ("", "_lower", "_upper")
    inputs = [name + end for name in X for end in ends]
    assert list(found) == [*inputs, "prediction", "lower", "upper", "extrapolated", *(f"exponent_{c}" for c in inputs)]
    assert found["exponent_params"].to_numpy() == pytest.approx(beta / (alpha + beta), abs=1e-4)
    assert (found["exponent_params_upper"] + found["exponent_tokens_lower"]).to_numpy() == pytest.approx(1, abs=1e-4)
    best = (a * alpha / (b * beta) * (compute / 6) ** beta) ** (1 / (alpha + beta))
    assert found["params"].to_numpy() == pytest.approx(best, rel=2e-3)
    assert (6 * found["params"] * found["tokens"]).to_numpy() == pytest.approx(compute)
    assert found["extrapolated"].tolist() == [False, True, True]
    assert found["prediction"].to_numpy() == pytest.approx(chinchilla.predict(found[["params", "tokens"]]))
    assert (found["params_upper"] / found["params_lower"]).is_monotonic_increasing
    assert (found["tokens_lower"] * found["params_upper"]).to_numpy() == pytest.approx(compute / 6, rel=1e-3)


def test_the_interval_of_an_exponent_is_that_of_the_constants_that_give_it(chinchilla):
    derived = chinchilla.constants(derive=["beta/(alpha + beta)"]).iloc[-1]
    row = chinchilla.optimum(given="6*params*tokens", at=1e19).iloc[0]
    width = row["exponent_params_upper"] - row["exponent_params_lower"]
    assert width == pytest.approx(derived["upper"] - derived["lower"], rel=0.2)


def test_a_fixed_input_leaves_the_budget_to_the_other(chinchilla):
    row = chinchilla.optimum(given="6*params*tokens", at=1e22, fixed={"tokens": 3e11}).iloc[0]
    assert row["tokens"] == row["tokens_lower"] == 3e11 and row["params"] == pytest.approx(1e22 / 18e11)
    assert [row["exponent_params"], row["exponent_tokens"]] == [1, 0]


def test_the_interval_of_a_vertex_is_the_delta_methods():
    x = np.linspace(-2, 4, 60)
    y = (x - 1) ** 2 - 1 + np.random.default_rng(0).normal(0, 0.3, 60)
    (a, b, _), covariance = np.polyfit(x, y, 2, cov=True)
    slopes = np.array([b / (2 * a**2), -1 / (2 * a), 0])
    row = LadderRegressor(law="a*x**2 + b*x + c", correction=False).fit(x, y).optimum().iloc[0]
    assert row["x"] == pytest.approx(-b / (2 * a), abs=1e-3)
    assert row["x_upper"] - row["x_lower"] == pytest.approx(2 * 1.672 * np.sqrt(slopes @ covariance @ slopes), rel=0.1)


@pytest.mark.parametrize("law", [None, "a*x**b*exp(-k*x)"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_curve_has_its_peak_or_its_trough(law, sign):
    x = np.geomspace(0.05, 8, 40)
    row = (
        LadderRegressor(law=law)
        .fit(x, sign * x * np.exp(-x / 2) * noise(40))
        .optimum(maximum=sign > 0, coverage=0.99)
        .iloc[0]
    )
    assert holds(row, "x", 2) and row["x_upper"] / row["x_lower"] < 1.3 and not row["extrapolated"]
    assert row["prediction"] == pytest.approx(sign * 2 / np.e, rel=0.02)


def test_a_bowl_is_found_with_no_formula_and_under_a_sum():
    x = np.random.default_rng(0).uniform(-2, 3, (80, 2))
    fitted = LadderRegressor().fit(x, (5 + (x[:, 0] - 1) ** 2 + 2 * x[:, 1] ** 2) * noise(80, 0.005))
    row = fitted.optimum(coverage=0.99).iloc[0]
    assert holds(row, "x1", 1) and holds(row, "x2", 0) and row["x1_upper"] - row["x1_lower"] < 0.6
    row = fitted.optimum(given="x1 + x2", at=2.5).iloc[0]
    assert [row["x1"], row["x2"]] == pytest.approx([2, 0.5], abs=0.15) and not row["extrapolated"]


@pytest.mark.parametrize("law", [None, "c + a/x**b"])
def test_a_curve_that_never_turns_has_its_lowest_point_at_the_edge(law):
    x = np.geomspace(1, 100, 20)
    with pytest.warns(LadderWarning, match="lies at the data's edge"):
        row = LadderRegressor(law=law).fit(x, (1 + 5 / np.sqrt(x)) * noise(20)).optimum().iloc[0]
    assert row["x"] == pytest.approx(100, rel=1e-3) and row["x_upper"] == np.inf and row["extrapolated"]


def test_at_the_edge_only_the_input_that_runs_off_has_an_open_interval():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.uniform(-2, 3, 60), rng.choice([1, 10, 100, 1000], 60)])
    fitted = LadderRegressor().fit(x, (x[:, 0] - 1) ** 2 - np.log(x[:, 1]) + 0.1 * rng.normal(size=60))
    with pytest.warns(LadderWarning, match="lies at the data's edge"):
        row = fitted.optimum().iloc[0]
    assert 0.5 < row["x1_lower"] < 1 < row["x1_upper"] < 1.5 and row["x2_lower"] > 500 and row["x2_upper"] == np.inf


def test_a_turn_beyond_the_data_is_said_to_be_there():
    x = np.linspace(1, 5, 20)
    with pytest.warns(LadderWarning, match="lies beyond the data's edge"):
        row = LadderRegressor(law="a + b*(x - c)**2").fit(x, (3 + (x - 7) ** 2) * noise(20, 0.002)).optimum().iloc[0]
    assert row["x"] == pytest.approx(7, abs=0.1) and row["extrapolated"]


def test_an_optimum_that_does_not_exist_is_empty(chinchilla):
    product = LadderRegressor(law="A/params**a/tokens**b", correction=False).fit(X, Y)
    with pytest.warns(LadderWarning, match="with params[*]tokens = 1e[+]24, the lowest point does not exist"):
        found = product.optimum(given="params*tokens", at=1e24)
    assert found.drop(columns="extrapolated").isna().all(axis=None)
    with pytest.warns(LadderWarning, match="no inputs of the kind in the data have that value"):
        assert chinchilla.optimum(given="params*tokens", at=-1)["params"].isna().all()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"given": "6*params*tokens"}, "given and at go together"),
        ({"at": 1e22}, "given and at go together"),
        ({"given": "6*N*D", "at": 1e22}, "'N' is not an input"),
        ({"given": "6", "at": 6}, "uses no input"),
        ({"given": "params", "at": [np.inf]}, "finite numbers"),
        ({"fixed": {"param": 1e9}}, "'param', which is not an input. Did you mean 'params'"),
        ({"fixed": {"params": np.nan}}, "fixed takes finite numbers"),
        ({"fixed": ["params"]}, "a value for each input's name"),
        ({"given": "2*params", "at": 1e9, "fixed": {"params": 1e9}}, "fixed holds every input of '2[*]params'"),
        ({"coverage": 90}, "between 0 and 1"),
    ],
)
def test_a_bad_question_is_named(chinchilla, asked, message):
    with pytest.raises(LadderError, match=message):
        chinchilla.optimum(**asked)
