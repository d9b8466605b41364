import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import sample
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.estimator_checks import check_estimator

from ladder import LadderError, LadderRegressor

X, Y = sample(size=400, noise=0.02)
X = X[:, None]
# docs/data.md says why no regressor of one feature passes these.
IMPOSSIBLE = {"check_regressors_train", "check_fit1d", "check_fit2d_predict1d"}
NEED_COLUMNS = {
    "check_dict_unchanged",
    "check_dont_overwrite_parameters",
    "check_dtype_object",
    "check_estimator_sparse_array",
    "check_f_contiguous_array_estimator",
    "check_fit2d_1feature",
    "check_fit2d_1sample",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_n_features_in",
    "check_n_features_in_after_fitting",
    "check_regressors_no_decision_function",
}


class FirstColumn(LadderRegressor):
    """Takes the checks' wide matrices, so that those which index them reach the estimator."""

    def _feature(self, X, reset):
        try:
            return super()._feature(X, reset)
        except LadderError:
            return np.asarray(X, float)[:, 0]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = False
        return tags


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("kind", "failing"), [(LadderRegressor, IMPOSSIBLE | NEED_COLUMNS), (FirstColumn, IMPOSSIBLE)])
def test_scikit_learns_own_checks(kind, failing):
    results = check_estimator(kind(), on_fail=None)
    assert len(results) > 50
    assert {each["check_name"] for each in results if each["status"] == "failed"} == failing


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


def test_a_second_feature_is_refused():
    with pytest.raises(ValueError, match="2 features"):
        LadderRegressor().fit(np.hstack([X, X]), Y)
