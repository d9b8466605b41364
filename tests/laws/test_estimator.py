import json
import pickle

import numpy as np
import pandas as pd
import pytest
from commands import ROOT

import ladder
from benchmarks.curve_families import draw
from ladder import LadderError, LadderRegressor, LadderWarning
from ladder.fitting import constants

RUNS = pd.read_csv(ROOT / "examples/runs.csv", comment="#")
X, Y = RUNS[["params", "tokens"]], RUNS["loss"]
CHINCHILLA = "E + A/params**alpha + B/tokens**beta"
TRUTH = pd.Series({"E": 1.8, "A": 480, "alpha": 0.35, "B": 2100, "beta": 0.37})
FAR = pd.DataFrame({"params": [1e10, 3e10], "tokens": [3e11, 1e12]})
LINE = np.geomspace(1, 100, 20)


def loss(rows):
    return (1.8 + 480 / rows["params"] ** 0.35 + 2100 / rows["tokens"] ** 0.37).to_numpy()


def noisy(y, share=0.01, seed=0):
    return y * np.exp(share * np.random.default_rng(seed).normal(size=len(y)))


def holds(limits, truth):
    return np.all((limits[0] <= truth) & (truth <= limits[1]))


@pytest.fixture(scope="module")
def built_in():
    return LadderRegressor().fit(X, Y)


@pytest.fixture(scope="module")
def named():
    return LadderRegressor(law=CHINCHILLA).fit(X, Y)


def test_several_inputs_need_no_formula(built_in):
    assert built_in.predict(FAR) == pytest.approx(loss(FAR), rel=0.01)
    assert holds(built_in.predict_interval(FAR, 0.9, of="curve"), loss(FAR))
    terms = np.column_stack([-0.35 * 480 / X["params"] ** 0.35, -0.37 * 2100 / X["tokens"] ** 0.37])
    assert built_in.exponent(X) == pytest.approx(terms / loss(X)[:, None], abs=0.01)
    assert built_in.derivative(X) == pytest.approx(terms / X.to_numpy(), rel=0.15)
    assert holds(built_in.exponent_interval(X, 0.999), terms / loss(X)[:, None])
    table = built_in.laws_
    assert list(table) == ["law", "weight", "backtest"] and table["weight"].sum() == pytest.approx(1)
    assert table["weight"].is_monotonic_decreasing and (table["backtest"] > 0).all()


@pytest.mark.parametrize("law", [lambda a, b: 2 * a**2 / b, lambda a, b: 2 * a + b], ids=["product", "sum"])
def test_rows_with_no_noise_get_their_own_law_which_holds(law):
    """A law that is absurd on the smaller half must not gain by that."""
    x = np.exp(np.random.default_rng(1).uniform(0, 4, (30, 2)))
    fitted = LadderRegressor().fit(x, law(*x.T))
    assert fitted.predict([[1e3, 1e3]]) == pytest.approx(law(1e3, 1e3), rel=1e-4) and fitted.model_.fit.solution.holds()


def test_a_formula_gives_its_constants(named):
    table = named.parameters_
    assert list(table) == ["estimate", "standard_error", "lower", "upper"] and list(table.index) == list(TRUTH.index)
    assert holds((table["lower"], table["upper"]), TRUTH) and not constants.undetermined(table)
    assert named.model_.fit.solution.verdict().startswith("The law holds")


def test_a_wrong_law_is_said_not_to_hold_and_is_corrected():
    y = noisy(LINE**0.5 * (1 + 0.2 * np.sin(2 * np.log(LINE))))
    corrected, alone = (LadderRegressor(law="a*x**b", correction=each).fit(LINE, y) for each in (True, False))
    assert "the correction had to make up for it by 1" in corrected.model_.fit.solution.verdict()
    assert np.abs(corrected.predict(LINE) / y - 1).max() < 0.03 < 0.15 < np.abs(alone.predict(LINE) / y - 1).max()
    assert np.ptp(alone.exponent(LINE)) < 1e-6


def test_wild_rows_hardly_move_the_constants():
    wild = Y * np.where(np.isin(np.arange(36), [0, 17, 33]), 1.5, 1)
    found = LadderRegressor(law=CHINCHILLA, correction=False).fit(X, wild).parameters_["estimate"]
    assert found[["E", "alpha", "beta"]].to_numpy() == pytest.approx([1.8, 0.35, 0.37], rel=0.06)


def test_noise_of_one_size_is_not_taken_for_relative_noise():
    x = np.linspace(0, 5, 80)
    y = np.abs(100 * np.exp(-x) + np.random.default_rng(0).normal(size=80))
    lower, upper = LadderRegressor(law="a*exp(-k*x)").fit(x, y).predict_interval([0.1, 4.0])
    assert upper - lower == pytest.approx([3.3, 3.3], rel=0.4)


@pytest.mark.parametrize("truth", ["a*x*log(x)", "a*x**2"])
def test_the_right_law_ranks_first(truth):
    x = np.geomspace(100, 1e4, 12)
    y = noisy(1e-7 * x * (np.log(x) if "log" in truth else x), 0.1)
    table = LadderRegressor(law=["a*x*log(x)", "a*x**2"]).fit(x, y).laws_
    assert table["law"][0] == truth and table["weight"][0] > 0.99 and table["backtest"][0] < table["backtest"][1]


def test_constants_that_the_data_do_not_determine_are_named():
    y = noisy(6 * LINE + 20)
    assert constants.undetermined(LadderRegressor(law="a*b*x + c").fit(LINE, y).parameters_) == ["a", "b"]
    saturating = LadderRegressor(law="V*x/(K + x)").fit(LINE, noisy(1e5 * LINE / (1e5 + LINE)))
    assert constants.undetermined(saturating.parameters_) == ["V", "K"]


def test_bounds_hold_and_a_start_picks_among_equal_fits():
    y = noisy(LINE**-0.3 - 0.1)
    bounded = LadderRegressor(law="E + A*x**-a", bounds={"E": (0, None)}, correction=False).fit(LINE, y).parameters_
    power = np.polyfit(np.log(LINE), np.log(y), 1)
    assert bounded["estimate"].tolist() == pytest.approx([0, np.exp(power[1]), -power[0]], abs=0.02)
    assert bounded.loc["E", "lower"] == 0
    for start in (3, -3):
        fitted = LadderRegressor(law="(x/k)**2", start={"k": start}).fit(LINE, noisy(LINE**2 / 4))
        assert fitted.parameters_.loc["k", "estimate"] == pytest.approx(2 * np.sign(start), rel=0.01)


def test_a_constant_that_stops_at_its_bound_leaves_its_misfit_in_the_intervals():
    y = noisy(2 * LINE**0.7)
    bounded = LadderRegressor(law="a*x**b", bounds={"b": (2, 3)})
    assert not bounded.fit(LINE, y).model_.fit.solution.holds()
    assert holds(bounded.set_params(correction=False).fit(LINE, y).predict_interval(LINE, 0.99), y)


def test_constants_that_cannot_forecast_give_way_to_others_that_fit_nearly_as_well():
    """By chance these rows fit best with b < 0, with which the law ends at x = 2.9."""
    curve = list(draw("warm-up", 64, 20))[-1]
    fitted = LadderRegressor(law="c + A/(1 + b*x)**a + B/(1 + (x/k)**4)", correction=False).fit(curve.x, curve.y)
    assert fitted.predict(curve.new_x) == pytest.approx(curve.new_y, rel=0.1)
    x = np.linspace(1, 9, 20)
    ending = LadderRegressor(law="a*(d - x)**b").fit(x, noisy(2 * np.sqrt(10 - x), 0.001))
    assert ending.parameters_["estimate"].tolist() == pytest.approx([2, 10, 0.5], rel=0.05)


def test_logarithms_have_their_usual_names():
    for name, log in (("ln", np.log), ("log2", np.log2), ("log10", np.log10)):
        fitted = LadderRegressor(law=f"a*{name}(x) + 1", correction=False).fit(LINE, 3 * log(LINE) + 1)
        assert fitted.parameters_.loc["a", "estimate"] == pytest.approx(3)


def test_a_formula_may_cross_zero_beyond_positive_data():
    fitted = LadderRegressor(law="a - b*log(x)").fit(LINE, noisy(5 - np.log(LINE)))
    assert fitted.predict([1e4]) == pytest.approx(5 - np.log(1e4), abs=0.05)
    assert holds(fitted.predict_interval([1e4], 0.999), 5 - np.log(1e4))


def test_a_law_of_one_input_is_inverted():
    dose = np.append(0, np.geomspace(0.01, 100, 15))
    fitted = LadderRegressor(law="low + (high - low)/(1 + (x/ec50)**h)").fit(dose, noisy(10 + 90 / (1 + dose / 2)))
    assert fitted.invert([55.0]) == pytest.approx(2, rel=0.05) and np.isnan(fitted.invert([5.0]))
    assert holds(fitted.invert_interval([55.0], 0.99), 2) and fitted.predict([0.0]) == pytest.approx(100, rel=0.02)


@pytest.mark.parametrize(
    "surface",
    [lambda a, b: 2 * a - b**2, lambda a, b: np.exp(a / 2) * (1 + b), lambda a, b: -np.exp(a / 2) * (1 + b)],
    ids=["both signs", "positive", "negative"],
)
def test_zeros_and_both_signs_enter_as_they_are(surface):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.uniform(-2, 2, 70), rng.integers(0, 4, 70)])
    fitted = LadderRegressor().fit(x[:50], surface(*x[:50].T) + 0.01 * rng.normal(size=50))
    assert fitted.predict(x[50:]) == pytest.approx(surface(*x[50:].T), abs=0.08)
    is_a_bowl = fitted.laws_["law"].str.contains(r"h\d")  # the smaller rows need not show a turn, and then test none
    assert (fitted.laws_["backtest"].notna() | is_a_bowl).all()


def test_an_input_that_spans_decades_may_also_be_zero():
    def surface(x):
        return (1 + x[:, 0]) ** 0.3 * np.sqrt(x[:, 1])

    x = np.column_stack([np.r_[0, 0, 0, np.geomspace(1, 1e6, 27)], np.random.default_rng(0).uniform(1, 50, 30)])
    fitted, asked = LadderRegressor().fit(x, noisy(surface(x))), np.array([[0, 4], [100, 4], [1e4, 4], [1e8, 4]])
    assert fitted.predict(asked) == pytest.approx(surface(asked), rel=0.1)
    assert fitted.exponent(asked[1:]) == pytest.approx(np.tile([0.3, 0.5], (3, 1)), abs=0.03)
    again = LadderRegressor(law=fitted.laws_["law"][0]).fit(x, noisy(surface(x)))
    assert again.predict(asked) == pytest.approx(surface(asked), rel=0.1)


def test_six_inputs_are_fitted_and_seven_refused():
    x = np.exp(np.random.default_rng(0).normal(size=(40, 7)))
    powers = np.array([1, -0.5, 0, 0.3, 2, -1])
    fitted = LadderRegressor(correction=False).fit(x[:, :6], noisy(np.prod(x[:, :6] ** powers, axis=1)))
    assert fitted.exponent(np.ones((1, 6)))[0] == pytest.approx(powers, abs=0.02)
    with pytest.raises(LadderError, match="at most 6 inputs, but there are 7"):
        LadderRegressor().fit(x, x[:, 0])


@pytest.mark.parametrize("law", [None, "E + A*params**-a*tokens**-b", CHINCHILLA])
def test_inputs_that_move_together_get_a_warning_and_wide_intervals_off_their_line(law):
    rows = pd.DataFrame({"params": np.geomspace(1e7, 1e10, 16)}).eval("tokens = 20*params")
    with pytest.warns(LadderWarning, match="params and tokens move together"):
        fitted = LadderRegressor(law=law).fit(rows, noisy(loss(rows), 0.003))
    asked = pd.DataFrame({"params": [3e8, 3e8], "tokens": [6e9, 6e10]})
    lower, upper = fitted.predict_interval(asked)
    assert holds((lower, upper), loss(asked)) and upper[0] / lower[0] < 1.03 and upper[1] > 1.2 * lower[1]
    assert fitted.model_.extrapolates(asked).tolist() == [False, True]


def test_extrapolated_means_outside_the_region_of_the_data(built_in):
    corners = np.array([[2.5e7, 5e11], [2.5e9, 5e7], [4e8, 8e9], [np.nan, 1e9]])
    assert built_in.model_.extrapolates(corners).tolist() == [True, True, False, False]
    assert not built_in.model_.extrapolates(X).any()


def test_an_input_that_leaves_its_sign_gets_an_endless_interval(built_in):
    asked = pd.DataFrame({"params": [0.0, 2.5e7], "tokens": [1e9, 1e9]})
    (first, nearest), (lower, upper) = built_in.predict(asked), built_in.predict_interval(asked)
    assert first == nearest and lower[0] < 1e-100 and upper[0] > 1e100 > upper[1]


def test_a_weight_counts_as_copies_and_sigma_sets_the_noise():
    weight, law = np.arange(20) % 4, LadderRegressor(law="c + a*x**b")
    y = noisy(3 + LINE)
    weighted = law.fit(LINE, y, sample_weight=weight).predict_interval([300.0])[1]
    assert weighted == pytest.approx(
        law.fit(np.repeat(LINE, weight), np.repeat(y, weight)).predict_interval([300.0])[1]
    )
    assert weighted != pytest.approx(law.fit(LINE[weight > 0], y[weight > 0]).predict_interval([300.0])[1])
    lower, upper = law.fit(LINE, y, sigma=0.05 * y).predict_interval([10.0])
    assert (upper - lower) / 13 == pytest.approx(2 * 1.645 * 0.05, rel=0.1)


def test_columns_lend_their_names_which_win_over_ours():
    y = noisy(2 * LINE**1.5)
    for x, law in ((pd.Series(LINE, name="e"), "N*e**beta"), (pd.DataFrame({"two words": LINE}), "N*x**beta")):
        found = LadderRegressor(law=law).fit(x, y).parameters_["estimate"]
        assert found.to_dict() == pytest.approx({"N": 2, "beta": 1.5}, rel=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"law": "E + A/params**"}, "is not a formula"),
        ({"law": "log(loss) = a*params*tokens"}, "a law gives y itself"),
        ({"law": "params = a*params*tokens"}, "must give y, but 'params' is an input"),
        ({"law": "params**lambda*tokens"}, "the name lambda is reserved"),
        ({"law": "a*lg(params)*tokens"}, "'lg' is not a known function. Did you mean 'log'"),
        ({"law": "log*params*tokens"}, "log is a function"),
        ({"law": "__import__('os').system('true') + params*tokens"}, "is not arithmetic"),
        ({"law": "E + A/param**a + B/tokens**b"}, "does not use the input 'params'"),
        ({"law": "a*log(-params - tokens)"}, "finite number at every row"),
        ({"law": CHINCHILLA, "bounds": {"Alpha": (0, 1)}}, "bounds names 'Alpha'.*Did you mean 'alpha'"),
        ({"law": CHINCHILLA, "bounds": {"E": (2, 1)}}, "lower bound below its upper"),
        ({"law": CHINCHILLA, "bounds": {"E": (0, 1)}, "start": {"E": 2}}, "outside its bounds"),
        ({"bounds": {"E": (0, 1)}}, "needs law"),
        ({"size": "6*params*token"}, "'token' is not an input. Did you mean 'tokens'"),
        ({"size": "params - tokens"}, "size must be finite and not negative"),
        ({"monotone": "decreasing"}, "monotone is for auto's curve"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(LadderError, match=message):
        LadderRegressor(**settings).fit(X, Y)


def test_too_few_rows_and_a_fit_that_does_not_converge_are_named(monkeypatch):
    with pytest.raises(LadderError, match="at least 6 different rows, not 5"):
        LadderRegressor(law=CHINCHILLA).fit(X[::8], Y[::8])
    with pytest.raises(LadderError, match="at least 4 different rows, not 3"):
        LadderRegressor().fit(X[::13], Y[::13])
    with pytest.raises(LadderError, match="correction is for a law"):
        LadderRegressor(correction=False).fit(LINE, LINE)
    with pytest.warns(LadderWarning, match="'a [+] b[*]x[*][*]c' is left out: it needs a row more"):
        fitted = LadderRegressor(law=["a + b*x**c", "a*x"]).fit([1, 2, 3], [2.0, 4.1, 5.9])
    assert fitted.laws_[["law", "weight"]].to_numpy().tolist() == [["a*x", pytest.approx(1)], ["a + b*x**c", 0]]
    monkeypatch.setattr("ladder.fitting.law.choice.search", lambda *_: np.array([[1.0, 50, 0.2, 50, 0.2]]))
    monkeypatch.setattr("ladder.fitting.law.alone._MOST_STEPS", 2)
    with pytest.raises(LadderError, match="did not converge, and had reached E = "):
        LadderRegressor(law=CHINCHILLA, errors="constant").fit(X, Y)


def answers(model):
    points = FAR.to_numpy()
    return np.concatenate(
        [*model.predict_interval(points, 0.8, "extrapolate"), np.ravel(list(model.law.constants.values()))]
    )


@pytest.mark.parametrize("which", ["built_in", "named"])
def test_a_file_and_a_pickle_answer_as_the_model_did_without_fitting_again(which, request, tmp_path, monkeypatch):
    fitted = request.getfixturevalue(which)
    ladder.save(fitted.model_, tmp_path / "m.nc")
    monkeypatch.setattr("ladder.fitting.solve.solve_laws", None)
    for model in (ladder.load(tmp_path / "m.nc"), pickle.loads(pickle.dumps(fitted)).model_):
        assert answers(model) == pytest.approx(answers(fitted.model_), rel=1e-9)


@pytest.mark.parametrize("name", ["built_in", "formula"])
def test_format_3_opens_with_the_same_answers(name):
    expected = json.loads((ROOT / "tests/fixtures/format_3_laws.json").read_text())[name]
    model = ladder.load(ROOT / f"tests/fixtures/format_3_laws_{name}.nc")
    assert model.predict(expected["x"], "extrapolate") == pytest.approx(expected["y"], rel=1e-9)
    limits = model.predict_interval(expected["x"], 0.9, "extrapolate")
    assert np.ravel(limits) == pytest.approx(expected["limits"], rel=1e-6)
    assert constants.constants(model.law)["estimate"].to_dict() == pytest.approx(expected["constants"], rel=1e-9)


def test_each_level_is_the_fit_to_the_scales_so_far_and_a_model_grows(named):
    staged = LadderRegressor(law=CHINCHILLA, depth=6).fit(X, Y)
    stages = list(staged.staged_predict(FAR))
    small = (X["params"] * 1.0 * X["tokens"] < staged.model_.scales.edges[4]).to_numpy()
    early = LadderRegressor(law=CHINCHILLA).fit(X[small], Y[small])
    assert np.isnan(stages[0]).all() and stages[3] == pytest.approx(early.predict(FAR))
    grown = ladder.extend(early.model_, X[~small], Y[~small])
    assert stages[-1] == pytest.approx(named.predict(FAR)) == grown.predict(FAR, "extrapolate")
    with pytest.raises(LadderError, match="so law cannot be"):
        ladder.extend(early.model_, X[~small], Y[~small], law="a*params*tokens")
