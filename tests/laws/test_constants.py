"""A named law's constants: the search, the kinds of errors, and what the correction may and may not change."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import curve_fit, minimize

from benchmarks.law_catalogue import LAWS
from ladder import LadderError, LadderRegressor, LadderWarning
from ladder.fitting.law.counts import count_limits

X = np.linspace(1, 10, 30)


def normal(size=30, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def estimates(law, x, y, **settings):
    return LadderRegressor(law=law, **settings).fit(x, y).parameters_["estimate"].tolist()


def least_squares(law, x, y):
    return estimates(law, x, y, errors="constant", correction=False)


@pytest.mark.parametrize(
    "name", ["two Lorentzians", "two tones", "logistic in years", "Arrhenius in joules", "long wave", "narrow line"]
)
def test_the_search_finds_the_constants_with_their_usual_signs_and_order(name):
    law = LAWS[name]
    assert least_squares(law.formula, law.x, law.values(law.constants)) == pytest.approx(law.constants, rel=1e-5)


def test_of_waves_that_fit_alike_the_slowest_is_taken_unless_the_start_is_another():
    t = np.arange(0, 40, 0.5)
    y = 3 * np.cos(0.7 * t - 0.4) + 0.2 * normal(80)
    assert least_squares("a*cos(b*x + c)", t, y) == pytest.approx([3, 0.7, -0.4], abs=0.06)
    assert estimates("a*cos(b*x + c)", t, y, start={"b": 13.2})[1] == pytest.approx(0.7 + 4 * np.pi, abs=0.01)


def test_a_constant_beyond_a_double_is_refused_and_a_shifted_input_stays_shifted():
    year = np.arange(2014.0, 2025)
    y = 3 * np.exp(0.55 * (year - 2014) + 0.02 * normal(11))
    with pytest.raises(LadderError, match="a runs out of the range of a double"):
        estimates("a*exp(b*x)", year, y)
    assert estimates("a*exp(0.55*(x - 2014))", year, y) == pytest.approx([3], rel=0.02)


def test_constant_errors_are_least_squares_of_every_row_however_wild_or_repeated():
    x, y = np.append(X, X[:5]), np.tile(9 * np.exp(-0.3 * X) + 0.1 * normal(), 2)[:35]
    y[20] += 3
    best, covariance = curve_fit(lambda x, a, k: a * np.exp(-k * x), x, y, [9, 0.3], ftol=1e-14, xtol=1e-14)
    fitted = LadderRegressor(law="a*exp(-k*x)", errors="constant", correction=False).fit(x, y)
    assert fitted.parameters_["estimate"].tolist() == pytest.approx(best, rel=1e-6)
    assert fitted.parameters_["standard_error"].tolist() == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-5)
    assert fitted.residual_sd_ == pytest.approx(np.sqrt(np.sum((y - fitted.predict(x)) ** 2) / 33))
    chosen = LadderRegressor(law="a*exp(-k*x)").fit(x, y)
    assert chosen.parameters_["estimate"].tolist() == pytest.approx([9, 0.3], rel=0.02)
    assert (
        "No row lost" in fitted.model_.fit.solution.scatter() and "No row" not in chosen.model_.fit.solution.scatter()
    )


def test_the_data_choose_their_errors():
    clean = 300 * np.exp(-0.4 * X) + 20
    draws = {
        "constant": clean + 4 * normal(),
        "relative": clean * np.exp(0.1 * normal()),
        "counts": np.random.default_rng(0).poisson(clean / 10),
    }
    assert [LadderRegressor(law="a*exp(-k*x) + c").fit(X, y).errors_ for y in draws.values()] == list(draws)
    for errors, message in {"counts": "a whole number", "relative": "one sign"}.items():
        with pytest.raises(LadderError, match=message):
            estimates("a*x", X, X - 5, errors=errors)


def test_sparse_counts_get_poissons_estimates_and_no_negative_answer():
    y = np.random.default_rng(1).poisson(6 * np.exp(-0.6 * X))
    fitted = LadderRegressor(law="exp(a + b*x)").fit(X, y)
    best = minimize(lambda c: -stats.poisson.logpmf(y, np.exp(c[0] + c[1] * X)).sum(), [1, -0.5], tol=1e-10).x
    design = np.column_stack([np.ones(30), X])
    covariance = np.linalg.inv(design.T * np.exp(design @ best) @ design)
    assert fitted.parameters_["estimate"].tolist() == pytest.approx(best, rel=1e-4)
    assert fitted.parameters_["standard_error"].tolist() == pytest.approx(np.sqrt(np.diag(covariance)), rel=0.03)
    line, far = LadderRegressor(law="a + b*x", errors="counts").fit(X, y), np.append(X, 50)
    assert line.predict(far).min() == line.predict_interval(far, of="curve")[0].min() == 0


def test_a_counts_limits_hold_it_as_often_as_they_should_with_no_value_to_spare():
    means = np.geomspace(0.01, 300, 40)
    (lower, upper), count = count_limits(means, means, 0.9), stats.poisson(means)
    held = count.cdf(upper) - count.cdf(lower - 1)
    assert (held >= 0.9).all() and (held - np.minimum(count.pmf(lower), count.pmf(upper)) < 0.9).all()


def test_the_correction_widens_the_constants_but_neither_moves_them_nor_reaches_far():
    x = np.geomspace(1, 100, 30)
    y = x**0.5 * np.exp(0.1 * np.sin(2 * np.log(x)) + 0.005 * normal())
    corrected, alone = (LadderRegressor(law="a*x**b", correction=choice).fit(x, y) for choice in (True, False))
    a, b = corrected.parameters_["estimate"]
    assert [a, b] == alone.parameters_["estimate"].tolist()
    assert (corrected.parameters_["standard_error"] > 2 * alone.parameters_["standard_error"]).all()
    assert corrected.predict(x) == pytest.approx(y, rel=0.015)
    assert corrected.predict([1e4]) == pytest.approx(a * 1e4**b, rel=1e-4)


def test_a_law_that_misses_a_quick_wave_does_not_hold():
    x = np.linspace(0, 50, 150)
    assert (
        LadderRegressor(law="a + b*x").fit(x, 0.1 * x + np.sin(2 * x) + 0.05 * normal(150)).model_.fit.solution.holds()
        is False
    )


def test_where_no_law_holds_the_best_forecast_ranks_first():
    x = 2.0 ** np.arange(4, 17)
    y = (2e-5 + 1.9e-8 * x * np.log(x)) * np.exp(0.03 * normal(13))
    fitted = LadderRegressor(law=["a*x", "a*x*log(x)", "a*x**2"]).fit(x, y)
    assert fitted.laws_["law"][0] == "a*x*log(x)" and fitted.laws_["backtest"].is_monotonic_increasing
    assert fitted.model_.fit.solution.verdict().startswith("No law holds")


def test_a_law_has_no_say_past_its_pole():
    x = np.array([1, 4, 8, 12, 16, 20, 24, 28, 32, 48, 64.0])
    y = 21 * x / (1 + 0.055 * (x - 1) - 1.5e-4 * x * (x - 1)) * np.exp(0.02 * normal(11))
    laws, far = ["g*x/(1 + a*(x - 1))", "g*x/(1 + a*(x - 1) + b*x*(x - 1))"], np.geomspace(1, 1e5, 400)
    both = LadderRegressor(law=laws).fit(x, y)
    assert both.laws_["law"][0] == laws[0] and both.laws_["weight"][1] > 0.01
    assert (np.diff(both.predict(far)) > 0).all()
    with pytest.warns(LadderWarning, match="has a pole between the data and 100000"):
        assert np.isnan(LadderRegressor(law=laws[1]).fit(x, y).predict([1e5]))


def test_the_place_of_a_step_lies_between_two_rows():
    table = LadderRegressor(law="where(x < k, a, b)").fit(X, np.where(X < 4, 1, 3) + 0.1 * normal()).parameters_
    assert table.loc["k", ["lower", "upper"]].tolist() == pytest.approx(X[9:11], abs=0.01)


def test_a_curve_that_follows_a_law_has_formulas_of_its_constants_too():
    x = np.geomspace(1, 100, 20)
    table = LadderRegressor().fit(pd.Series(x), 3 * x**1.5 * np.exp(0.01 * normal(20))).constants(["1/b"], 0.99)
    assert table.loc["1/b", "upper"] == pytest.approx(1 / table.loc["b", "lower"]) and table.loc["b", "lower"] < 1.5
