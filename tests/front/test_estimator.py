import pickle
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import sample
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.estimator_checks import check_estimator

from ladder import LadderError, LadderRegressor, LadderWarning, train

X, Y = sample(size=400, noise=0.02)
X = X[:, None]
# docs/data.md says why these fail.
NEEDS_TWO_DIMENSIONS = {"check_fit1d"}
NEED_TEN_COLUMNS = {
    "check_dtype_object",
    "check_fit2d_1sample",
    "check_regressor_data_not_an_array",
    "check_regressors_int",
    "check_regressors_train",
    "check_sample_weight_equivalence_on_dense_data",
}


class FirstSix(LadderRegressor):
    """Takes the checks' wide matrices."""

    def _feature(self, X, reset):
        x = super()._feature(X, reset)
        return x[:, :6] if x.ndim == 2 else x


class FirstColumn(LadderRegressor):
    """So that the checks reach the curve of one feature."""

    def _feature(self, X, reset):
        x = super()._feature(X, reset)
        return x[:, 0] if x.ndim == 2 else x


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "failing"),
    [(LadderRegressor, NEED_TEN_COLUMNS), (FirstSix, set()), (FirstColumn, {"check_regressors_train"})],
)
def test_scikit_learns_own_checks(kind, failing):
    results = check_estimator(kind(), on_fail=None)
    assert len(results) > 50
    assert {each["check_name"] for each in results if each["status"] == "failed"} == failing | NEEDS_TWO_DIMENSIONS


def test_pipelines_searches_and_pickles():
    pipeline = make_pipeline(MaxAbsScaler(), LadderRegressor(random_state=0))
    search = GridSearchCV(pipeline, {"ladderregressor__width": np.array([1, 16])}, cv=3, error_score="raise").fit(X, Y)
    assert search.best_score_ > 0.995
    assert np.array_equal(
        pickle.loads(pickle.dumps(search)).predict(X), clone(search.best_estimator_).fit(X, Y).predict(X)
    )


def test_data_frames_keep_their_names():
    frame = pd.DataFrame({"mass": X[:, 0]})
    fitted = LadderRegressor().fit(frame, pd.Series(Y))
    assert fitted.feature_names_in_.tolist() == ["mass"] and fitted.n_features_in_ == 1
    assert np.array_equal(fitted.predict(frame), LadderRegressor().fit(frame["mass"], Y).predict(X))
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame.rename(columns={"mass": "other"}))


def test_stages_end_at_the_prediction():
    fitted = LadderRegressor(depth=4).fit(X, Y)
    stages = list(fitted.staged_predict(X))
    assert len(stages) == 4 and np.array_equal(stages[-1], fitted.predict(X))
    assert np.abs(stages[0] - Y).mean() > 2 * np.abs(stages[-1] - Y).mean()


@pytest.mark.parametrize("count", [7, 30])
def test_more_than_six_features_are_refused(count):
    with pytest.raises(ValueError, match=f"at most 6 inputs, but there are {count} features"):
        LadderRegressor().fit(np.tile(X, count), Y)


POWER_X = np.geomspace(1, 1000, 60)
POWER_Y = 5 / np.sqrt(POWER_X) * np.exp(np.random.default_rng(0).normal(0, 0.002, 60))


def test_every_question_has_the_closed_forms_answer():
    fitted = LadderRegressor(monotone="decreasing").fit(POWER_X, POWER_Y)
    x = np.array([4.0, 100, 1600])
    y = 5 / np.sqrt(x)
    np.testing.assert_allclose(fitted.derivative(x[:, None]), -y / (2 * x), rtol=0.02)
    np.testing.assert_allclose(fitted.exponent(x[:, None]), -0.5, rtol=0.02)
    np.testing.assert_allclose(fitted.invert(y), x, rtol=0.02)
    curve, label = fitted.predict_interval(x, 0.999, of="curve"), fitted.predict_interval(x, 0.999)
    for (lower, upper), truth in [
        (curve, y),
        (fitted.exponent_interval(x, 0.999), -0.5),
        (fitted.invert_interval(y, 0.999), x),
    ]:
        assert (lower < truth).all() and (truth < upper).all()
    assert (label[0] < curve[0]).all() and np.isnan(fitted.invert(-1))


def test_a_weight_is_copies_and_a_known_error_lessens_a_rows_say():
    copies = np.arange(60) % 3
    weighted = LadderRegressor().fit(POWER_X, POWER_Y, copies)
    repeated = LadderRegressor().fit(POWER_X.repeat(copies), POWER_Y.repeat(copies))
    np.testing.assert_allclose(weighted.predict(POWER_X), repeated.predict(POWER_X), rtol=1e-6)
    poor = np.arange(60) % 3 > 0
    fitted = LadderRegressor().fit(POWER_X, POWER_Y * (1 + 0.2 * poor), sigma=POWER_Y * np.where(poor, 0.5, 0.002))
    np.testing.assert_allclose(fitted.predict(POWER_X), 5 / np.sqrt(POWER_X), rtol=0.01)


@pytest.mark.parametrize("fit", [LadderRegressor().fit, partial(train, preset="auto")])
@pytest.mark.parametrize("hidden", range(4))
@pytest.mark.parametrize("form", [np.ma.asarray, list])
def test_a_masked_value_reaches_no_fit(fit, hidden, form):
    given = [POWER_X, POWER_Y, np.ones(60), np.ones(60)]
    given[hidden] = form(np.ma.masked_array(given[hidden], np.arange(60) == 7))
    with warnings.catch_warnings(action="ignore"), pytest.raises(LadderError, match="masked"):
        fit(*given[:2], sample_weight=given[2], sigma=given[3])


def test_a_masked_question_has_no_answer():
    fitted, x = LadderRegressor().fit(POWER_X, POWER_Y), np.ma.masked_array([[2.0], [3.0]], [[False], [True]])
    answers = [fitted.predict(x), fitted.predict(list(x)), fitted.exponent(x), fitted.invert(x).ravel()]
    assert np.isnan([*answers, *fitted.predict_interval(x)]).tolist() == [[False, True]] * 6


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"sample_weight": -np.ones(60)}, "not negative"),
        ({"sample_weight": np.zeros(60)}, "every weight is zero"),
        ({"sample_weight": [1, 2]}, "one for each of the 60"),
        ({"sigma": 0}, "above 0"),
        ({"sigma": "wide"}, "must hold numbers"),
        ({"sample_weight": POWER_X, "preset": "tight", "target": "x", "x_max": 1024}, "weight"),
    ],
)
def test_unusable_weights_and_errors_are_refused(given, cause):
    with pytest.raises(LadderError, match=cause):
        train(POWER_X, POWER_Y, **{"preset": "auto"} | given)


def test_train_warns_when_it_flattens_columns():
    with pytest.warns(LadderWarning, match=r"shape \(30, 2\)"):
        train(POWER_X.reshape(30, 2), POWER_Y, preset="auto")
    with warnings.catch_warnings(action="error"):
        train(POWER_X[:, None], POWER_Y, preset="auto")


@pytest.mark.parametrize(("fitted_in", "asked_in"), [("s", "ns"), ("ns", "D"), ("D", "M")])
def test_dates_mean_the_same_in_any_unit(fitted_in, asked_in):
    days = np.arange("2020-01-01", "2020-04-01", dtype="datetime64[D]")
    fitted = LadderRegressor().fit(days.astype(f"datetime64[{fitted_in}]"), 5 + np.arange(days.size))
    assert fitted.predict(np.array(["2020-02-01"], f"datetime64[{asked_in}]")) == pytest.approx([36], abs=0.01)
    assert fitted.predict(pd.Series(pd.to_datetime(["2020-02-01 13:00+01:00"]))) == pytest.approx([36.5], abs=0.01)
    with pytest.raises(ValueError, match="NaN"):
        fitted.predict(np.array(["NaT"], "datetime64[s]"))
    with pytest.raises(LadderError, match="holds durations, but the fit had dates"):
        fitted.predict(days - days[0])


def test_durations_in_a_frame_and_as_labels():
    hours = np.arange(1, 30).astype("timedelta64[h]")
    fitted = LadderRegressor().fit(pd.DataFrame({"age": hours.astype("timedelta64[s]")}), 2 * hours)
    assert fitted.predict(pd.DataFrame({"age": hours.astype("timedelta64[ms]")}))[4] == pytest.approx(10)
    assert fitted.invert(np.array([120], "timedelta64[m]")) == pytest.approx([3600])


def test_a_failed_fit_leaves_the_estimator_unfitted():
    for estimator in (LadderRegressor(), LadderRegressor().fit(X, Y)):
        with pytest.raises(ValueError, match="NaN"):
            estimator.fit(X, Y * np.nan)
        with pytest.raises(NotFittedError):
            estimator.predict(X)
