"""The `auto` preset as a scikit-learn regressor."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.front.api import train
from ladder.learning.level import Level
from ladder.learning.methods import FOR_DATA


class LadderRegressor(RegressorMixin, BaseEstimator):
    """Regression on one feature, learned scale by scale. None leaves a choice to the data.

    Parameters
    ----------
    depth, beta, x_min, x_max : optional
        The number of scales, the ratio between them, and the range of |x| that they cover.
    width : int, optional
        The most cells that a level may use for each sign of x.
    radius, temperature : float or str, optional
        Fix what the evidence would choose, as in the config.
    origin : (float, float), default (0, 0)
        The point that the function is known to pass through.
    predictor : {"mean", "draw"}, default "mean"
        Each level's posterior mean, or one exact draw.
    random_state : int, RandomState or None
        Seeds the draws; the mean does not depend on it.

    Attributes
    ----------
    model_ : ladder.Model
        The trained ladder; `ladder.save` writes it.

    Examples
    --------
    >>> X = np.geomspace(0.01, 1, 200)[:, None]
    >>> LadderRegressor().fit(X, np.tanh(X[:, 0])).predict([[0.5]]).round(3)
    array([0.462])
    """

    def __init__(
        self,
        *,
        depth: int | None = None,
        beta: float | None = None,
        x_min: float | None = None,
        x_max: float | None = None,
        width: int | None = None,
        radius: float | str | None = None,
        temperature: float | str | None = None,
        origin: tuple[float, float] = (0.0, 0.0),
        predictor: str = "mean",
        random_state: Any = None,
    ) -> None:
        self.depth = depth
        self.beta = beta
        self.x_min = x_min
        self.x_max = x_max
        self.width = width
        self.radius = radius
        self.temperature = temperature
        self.origin = origin
        self.predictor = predictor
        self.random_state = random_state

    def _feature(self, X: Any, reset: bool) -> Floats:
        if not reset:
            check_is_fitted(self)
        values = check_array(X, dtype=np.float64, ensure_2d=False, estimator=self, input_name="X")
        validate_data(self, X if values.ndim == 2 else values.reshape(-1, 1), reset=reset, skip_check_array=True)
        if values.ndim == 2 and values.shape[1] != 1:
            raise LadderError(f"X must have shape (n,) or (n, 1), but has {values.shape[1]} features")
        return values.ravel()

    def fit(self, X: ArrayLike, y: ArrayLike) -> "LadderRegressor":
        """X has shape (n, 1) or (n,)."""
        x = self._feature(X, reset=True)
        labels = check_array(column_or_1d(y, warn=True), dtype=np.float64, ensure_2d=False, input_name="y")
        check_consistent_length(x, labels)
        settings = self.get_params()
        state = settings.pop("random_state")
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1)
        self.model_ = train(x, labels, preset=FOR_DATA, seed=seed, **settings)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Beyond the training range, the chord of its last stretch is continued."""
        x = self._feature(X, reset=False)
        return self.model_.predict(x, outside="extrapolate")

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper limits that should hold a new label with probability `coverage`."""
        x = self._feature(X, reset=False)
        return self.model_.predict_interval(x, coverage, outside="extrapolate")

    def staged_predict(self, X: ArrayLike) -> Iterator[Floats]:
        """The predictions after each level, with the identity for the levels still to come."""
        x, model = self._feature(X, reset=False), self.model_
        for stage in range(1, model.depth + 1):
            levels = model.levels[:stage] + (Level(),) * (model.depth - stage)
            yield replace(model, levels=levels).predict(x, outside="extrapolate")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        return tags
