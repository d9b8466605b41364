import itertools

import numpy as np
import pandas as pd
import pytest

import ladder
from ladder.fitting.axes import InputAxes, linear_axis, natural_axis
from ladder.fitting.law.bowls import bowls
from ladder.fitting.law.estimation import Observations
from ladder.fitting.law.surfaces import Frame

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ("size", "two words", "heat")


def offers(x, y, axis=natural_axis):
    seen = Observations(x, axis(y)(y), np.ones(y.size))
    return bowls(Frame(InputAxes.of(x), NAMES[: x.shape[1]], axis(y), seen))


def holds(row, name, truth):
    return row[f"{name}_lower"] <= truth <= row[f"{name}_upper"]


@pytest.mark.parametrize(
    ("inputs", "label", "axis"),
    [
        (np.exp, np.exp, natural_axis),
        (lambda u: -np.exp(u), lambda z: -np.exp(-z), natural_axis),
        (lambda u: 7 * u + 1, lambda z: 3 - 5 * z, linear_axis),
    ],
)
def test_a_bowl_is_its_own_text_and_has_the_right_derivatives(inputs, label, axis):
    u = np.random.default_rng(0).uniform(-1, 1, (30, 3))
    x, y = inputs(u), label(np.exp(-u[:, 0]) / 3 + (u[:, 1] - u[:, 0] / 4) ** 2 + (u[:, 2] + u[:, 1] / 3) ** 2 / 2)
    offered = offers(x, y, axis)
    assert len({offer.law.family for offer in offered}) == len(offered) >= 2
    for offer in offered:
        law = offer.law
        point = offer.start + 0.1 * law.prior.root @ np.cos(np.arange(offer.start.size))
        z, jacobian = law.evaluate(point, x)
        constants = dict(zip(law.names, law.constants(point), strict=True))
        written = eval(law.text, vars(np) | constants | dict(zip(("size", "x2", "heat"), x.T, strict=True)))
        assert written == pytest.approx(axis(y).invert(z), rel=1e-3, abs=1e-3)
        steps = 1e-6 * np.eye(point.size)
        numeric = [(law.evaluate(point + step, x)[0] - law.evaluate(point - step, x)[0]) / 2e-6 for step in steps]
        assert jacobian == pytest.approx(np.transpose(numeric), abs=1e-6)


def test_only_an_input_along_which_the_rows_turn_is_tuned():
    u = np.random.default_rng(0).uniform(-1, 1, (60, 2))
    assert not offers(np.exp(u), 2 + np.exp(-u[:, 0]) + np.exp(-u[:, 1] / 2))
    slanting_valley = np.exp((u[:, 1] - u[:, 0] / 2) ** 2 - u[:, 0] / 20)
    assert offers(np.exp(u), slanting_valley)[0].law.definition.arguments["tuned"] == [1]


def best_rate(tokens):
    return 6e-4 * (tokens / 1e10) ** 0.2


def best_batch(tokens):
    return 140 * (tokens / 1e10) ** 0.45


@pytest.fixture(scope="module")
def tuned():
    """A sweep in which three runs diverged."""
    grid = itertools.product([2e9, 4e9, 8e9, 2e10], np.geomspace(1.7e-4, 2.7e-3, 4), np.geomspace(32, 512, 4))
    x = pd.DataFrame(grid, columns=["tokens", "rate", "batch"])
    loss = 2 + 2000 / x["tokens"] ** 0.38 + np.random.default_rng(0).normal(0, 0.002, len(x))
    loss += 0.02 * np.log(x["rate"] / best_rate(x["tokens"])) ** 2
    loss += 0.015 * np.log(x["batch"] / best_batch(x["tokens"])) ** 2
    loss[[12, 28, 37]] = 6.5
    return ladder.LadderRegressor().fit(x, loss)


def test_the_bottom_moves_with_the_budget_as_a_power(tuned):
    table = tuned.optimum(given="tokens", at=[2e10, 2e11], coverage=0.99)
    assert table["tokens"].tolist() == [2e10, 2e11] and table["extrapolated"].tolist() == [False, True]
    for _, row in table.iterrows():
        for name, truth in {"rate": best_rate(row["tokens"]), "batch": best_batch(row["tokens"])}.items():
            assert holds(row, name, truth) and row[f"{name}_upper"] / row[f"{name}_lower"] < 2
        assert holds(row, "exponent_rate", 0.2) and holds(row, "exponent_batch", 0.45)
        assert row["exponent_rate_lower"] > 0.05 and row["exponent_batch_upper"] < 0.65


def test_a_valley_that_falls_for_ever_has_an_optimum_only_where_its_length_is_held(tuned):
    with pytest.warns(ladder.LadderWarning, match="lies at the data's edge.*hold those with fixed"):
        assert tuned.optimum()["tokens_upper"][0] == np.inf
    row = tuned.optimum(fixed={"tokens": 5e9, "batch": 64}).iloc[0]
    assert [row["tokens"], row["batch_lower"], row["extrapolated"]] == [5e9, 64, False]
    assert row["rate"] == pytest.approx(best_rate(5e9), rel=0.05)


def test_a_saved_bowl_answers_as_it_did(tuned, tmp_path):
    x = np.array([[5e9, 1e-3, 100], [1e12, 1e-5, 4000]])
    ladder.save(tuned.model_, tmp_path / "bowl.nc")
    loaded = ladder.load(tmp_path / "bowl.nc").predict_interval(x, outside="extrapolate")
    assert np.array(loaded) == pytest.approx(np.array(tuned.model_.predict_interval(x, outside="extrapolate")))


def test_the_peak_of_a_small_design_is_the_textbook_response_surfaces():
    corners, axial = list(itertools.product((-1, 1), repeat=2)), np.sqrt(2) * np.eye(2)
    a, b = np.concatenate([corners, axial, -axial, np.zeros((5, 2))]).T
    y = 80 + a + 0.5 * b - 1.4 * a**2 - b**2 + 0.25 * a * b + np.random.default_rng(0).normal(0, 0.1, 13)
    _, *slopes, aa, bb, ab = np.linalg.lstsq(np.column_stack([a**0, a, b, a**2, b**2, a * b]), y)[0]
    peak = [20, 150] + [5, 30] * np.linalg.solve([[2 * aa, ab], [ab, 2 * bb]], -np.array(slopes))
    row = ladder.LadderRegressor().fit(np.column_stack([20 + 5 * a, 150 + 30 * b]), y).optimum(maximum=True).iloc[0]
    assert [row["x1"], row["x2"]] == pytest.approx(peak, rel=0.005)
    assert row["x1_upper"] - row["x1_lower"] < 1.5 and row["x2_upper"] - row["x2_lower"] < 10
