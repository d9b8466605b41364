"""With several inputs and no formula, y keeps to its range."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import ladder
from ladder import LadderRegressor

pytestmark = pytest.mark.filterwarnings("error")
GRID = np.array(list(itertools.product(range(1, 7), range(1, 6))), float)
FAR = np.array([[10.0, 8.0], [20.0, 10.0]])


def noise(deviation, size=30):
    return np.random.default_rng(0).normal(0, deviation, size)


def by_its_text(fitted, x):
    """The best law's formula, with its constants."""
    names = fitted.parameters_["estimate"].to_dict() | {"x1": x[:, 0], "x2": x[:, 1]}
    return eval(fitted.model_.fit.law.formula, vars(np) | names)


def test_a_straight_fall_crosses_zero():
    fitted = LadderRegressor().fit(GRID, 26 - GRID @ [2, 1] + noise(0.2))
    assert fitted.predict(FAR) == pytest.approx([-2, -24], abs=1)
    assert by_its_text(fitted, FAR) == pytest.approx([-2, -24], abs=1)


def test_a_decay_that_reads_zero_at_its_end_does_not_cross_it():
    truth = 20 * np.exp(-GRID @ [0.8, 0.3])
    fitted = LadderRegressor().fit(GRID, (truth + noise(0.05)).clip(0))
    assert fitted.predict(GRID) == pytest.approx(truth, abs=0.15)
    lower, upper = fitted.predict_interval(FAR)
    assert (lower >= 0).all() and (upper < 1).all() and fitted.predict(FAR) == pytest.approx([0, 0], abs=0.1)


@pytest.mark.parametrize(("name", "ceiling", "slopes"), [("accuracy", 1, [0.5, 0.3]), ("yield (%)", 100, [1.2, 0.6])])
def test_a_share_levels_off_under_its_ceiling(name, ceiling, slopes):
    """The second reaches the ceiling among the rows."""
    share = (expit(GRID @ slopes - 3) + noise(0.005)).clip(0, 1)
    fitted = LadderRegressor().fit(GRID, pd.Series(ceiling * share, name=name))
    assert fitted.predict(FAR) / ceiling == pytest.approx(expit(FAR @ slopes - 3), abs=0.01)
    assert fitted.predict(FAR)[0] < ceiling
    assert by_its_text(fitted, GRID) / ceiling == pytest.approx(share, abs=0.02)


def test_tallies_of_outcomes_give_the_rates_of_a_logistic_regression():
    failures = np.round(20 * expit(GRID @ [0.6, 0.7] - 4.2))
    x, y = np.repeat(GRID, 20, axis=0), (np.arange(20) < failures[:, None]).ravel().astype(float)
    fitted = LadderRegressor().fit(x, y)
    rates = LogisticRegression(C=np.inf).fit(x, y).predict_proba(GRID)[:, 1]
    lower, upper = fitted.predict_interval(GRID, of="curve")
    assert fitted.predict(GRID) == pytest.approx(rates, abs=0.02) and fitted.errors_ == "outcomes"
    assert (lower < rates).all() and (rates < upper).all() and (upper - lower < 0.2).all()


def test_a_rate_that_rises_straight_lies_within_the_intervals_to_its_ends():
    rates = (GRID.sum(axis=1) - 1.5) / 10
    x, y = np.repeat(GRID, 20, axis=0), (np.arange(20) + 0.5 < 20 * rates[:, None]).ravel().astype(float)
    fitted = LadderRegressor().fit(x, y)
    lower, upper = fitted.predict_interval(GRID, of="curve")
    assert (lower < rates).all() and (rates < upper).all()
    straight = next(law for law in fitted.model_.fit.solution.mixture.laws if "straight" in law.family)
    point = np.array([0.1, 0.5, 0.4])
    z, jacobian = straight.evaluate(point, GRID)
    names = dict(zip(straight.names, straight.constants(point), strict=True)) | {"x1": GRID[:, 0], "x2": GRID[:, 1]}
    assert eval(straight.text, vars(np) | names) == pytest.approx(expit(z), abs=1e-5)
    assert jacobian[:, 1] == pytest.approx(
        (straight.evaluate(point + 1e-7 * np.eye(3)[1], GRID)[0] - z) / 1e-7, rel=1e-4
    )


@pytest.mark.parametrize(("rows", "shape"), [(150, np.inf), (700, 1.0)])
def test_sparse_counts_have_a_positive_mean_and_intervals_that_cover(rows, shape, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(1, 13, (rows, 2)) if rows < 200 else rng.uniform(1, 12, (rows, 2))
    mean = 20 * np.exp(-x @ [0.4, 0.2])
    count = stats.poisson(mean) if np.isinf(shape) else stats.nbinom(shape, shape / (shape + mean))
    fitted = LadderRegressor(correction=rows < 200).fit(x, count.rvs(random_state=rng))
    lower, upper = fitted.predict_interval(x)
    assert np.abs(fitted.predict(x) - mean).sum() < 0.15 * mean.sum() and (fitted.predict(FAR) > 0).all()
    least, most = count.interval(0.9)  # whole numbers cover more than they are asked to
    assert np.mean(count.cdf(upper) - count.cdf(lower - 1)) == pytest.approx(
        np.mean(count.cdf(most) - count.cdf(least - 1)), abs=0.02
    )
    assert np.mean(count.cdf(upper)[mean > 3]) > 0.92 and fitted.errors_ == "counts"
    ladder.save(fitted.model_, tmp_path / "counts.nc")
    assert np.array_equal(ladder.load(tmp_path / "counts.nc").predict_interval(x), [lower, upper])


def test_whole_numbers_that_hardly_scatter_are_not_counts():
    x = GRID - 1
    fitted = LadderRegressor().fit(x, x @ [30, 7])
    assert np.ravel(fitted.predict_interval([[2.5, 1]])) == pytest.approx([82, 82], abs=0.1)


def test_a_few_shares_that_span_decades_get_intervals_of_their_own_size():
    x, y = [[3, 100], [4, 2.5], [0, 600], [3, 620]], [0.8, 1, 1e-5, 0.07]
    assert np.abs(LadderRegressor().fit(x, y).predict_interval(x)).max() < 3
