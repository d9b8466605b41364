"""Any regressor in scikit-learn's manner as a peer, with seeds and weights for all its parts."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ladder.arrays import Floats

SEED = 0


class _WeightedPipeline(Pipeline):
    """Takes `sample_weight` as a plain regressor does, so that a search or an ensemble around it can pass that on."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        weighted = [name for name, step in self.steps if sample_weight is not None and takes_weights(step)]
        return super().fit(X, y, **{f"{name}__sample_weight": sample_weight for name in weighted})


def prepared(part: Any) -> Any:
    """The regressor, with a seed wherever one was left open, and with pipelines that take weights."""
    if type(part) in (list, tuple):
        return type(part)(map(prepared, part))
    if type(part) is dict:
        return {key: prepared(value) for key, value in part.items()}
    if isinstance(part, BaseEstimator):
        part.set_params(**prepared(part.get_params(deep=False)))
    if getattr(part, "random_state", SEED) is None:
        part.random_state = SEED
    return _WeightedPipeline(**part.get_params(deep=False)) if type(part) is Pipeline else part


def takes_weights(part: Any) -> bool:
    """Whether `fit(..., sample_weight=...)` reaches what makes its predictions."""
    if isinstance(part, _WeightedPipeline):
        return takes_weights(part.steps[-1][1])
    if not hasattr(part, "fit"):  # a step such as "passthrough"
        return False
    if has_fit_parameter(part, "sample_weight"):
        return True
    passes_on = any(given.kind is given.VAR_KEYWORD for given in inspect.signature(part.fit).parameters.values())
    if not passes_on or not isinstance(part, BaseEstimator) or isinstance(part, Pipeline):
        return False
    inner = [value for value in part.get_params().values() if hasattr(value, "predict")]
    return bool(inner) and all(map(takes_weights, inner))


def as_table(x: Floats) -> Floats:
    return x.reshape(len(x), -1)


def any_regressor(
    regressor: Any, x: Floats, y: Floats, weight: Floats | None = None, together: bool = False
) -> Callable[[Floats], Floats]:
    """Fit a copy of it for each column of y, or one for all of them `together`, and return the predictor."""
    options = {"sample_weight": weight} if weight is not None and takes_weights(regressor) else {}
    copies = []
    for labels in [y] if together else as_table(y).T:
        copies.append(clone(regressor, safe=False))
        copies[-1].fit(as_table(x), labels, **options)

    def predict(new: Floats) -> Floats:
        columns = [copy.predict(as_table(new)) for copy in copies]
        return np.column_stack(columns).reshape(len(new), *y.shape[1:])

    return predict
