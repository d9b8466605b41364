import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import sample
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from ladder import LadderRegressor

X, Y = (values[:, None] if i == 0 else values for i, values in enumerate(sample(size=400, noise=0.02)))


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
