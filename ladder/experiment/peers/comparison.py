"""A run's peers: fitted to its samples, and scored as its model is."""

import random
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from ladder.arrays import Floats, Variable
from ladder.errors import LadderWarning
from ladder.experiment.config.peer_names import find_regressor
from ladder.experiment.peers import scikit
from ladder.experiment.peers.regressors import ALL_PEERS, Unsuited
from ladder.learning.evaluation import Predict
from ladder.problem.samples import Samples

_CHECKED_ROWS = 1000


@contextmanager
def _running_a_peer(where: str = "") -> Iterator[None]:
    """It may be anyone's code. Its failure must not cost the run, nor its scores depend on the jobs before it."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(scikit.SEED)
    np.random.seed(scikit.SEED)  # noqa: NPY002
    try:
        yield
    except Unsuited:
        raise
    except (Exception, SystemExit) as error:
        first_line = str(error).partition("\n")[0]
        raise Unsuited(f"it failed{where} with {type(error).__name__}: {first_line}") from None
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def _weights(rows: Samples) -> Floats | None:
    """A known deviation counts as a weight in inverse proportion to its square."""
    if rows.sigma is None:
        return rows.weight
    precision = (rows.sigma.min() / rows.sigma) ** 2
    return precision / precision.mean() * (1.0 if rows.weight is None else rows.weight)


def _fit(name: str, x: Floats, y: Floats, weight: Floats | None) -> Predict:
    if name in ALL_PEERS:
        return ALL_PEERS[name](x, y, weight)
    regressor = scikit.prepared(find_regressor(name))
    if weight is not None and not scikit.takes_weights(regressor):
        message = f"the peer {name!r} takes no sample_weight, so it is fitted without the rows' weights"
        warnings.warn(message, LadderWarning, stacklevel=1)
    return scikit.any_regressor(regressor, x, y, weight)


def _finite_predictions(predict: Predict, x: Floats, where: str = "") -> Floats:
    with _running_a_peer(where):
        predictions = np.asarray(predict(x), float)
    if not np.isfinite(predictions).all():
        raise Unsuited(f"its predictions{where} are not all finite")
    return predictions


def fit_peer(name: str, training: Samples, origin: tuple[float, float]) -> Predict:
    """Raises `Unsuited` for one that fails, and for one that would be ranked though it has learned nothing."""
    rows = training if training.weight is None else training[training.weight > 0]
    x, y = rows.x - origin[0], rows.y - origin[1]
    with _running_a_peer():
        predict = _fit(name, x, y, _weights(rows))
    on_training_rows = _finite_predictions(predict, x[:: 1 + rows.size // _CHECKED_ROWS])
    if np.ptp(y, axis=0).any() and not np.ptp(on_training_rows, axis=0).any():
        raise Unsuited("it predicts one value everywhere")
    return lambda new: predict(new - origin[0]) + origin[1]


class FittedPeers:
    """Every peer that was asked for. One that fails, in its fit or at any x later, is left out with the reason."""

    def __init__(self, names: Sequence[str], training: Samples, origin: tuple[float, float]) -> None:
        self.predictors: dict[str, Predict] = {name: partial(self._predict, name) for name in names}
        self.left_out: dict[str, str] = {}
        self._fitted: dict[str, Predict] = {}
        self._label_shape = training.y.shape[1:]
        for name in names:
            try:
                self._fitted[name] = fit_peer(name, training, origin)
            except Unsuited as reason:
                self.left_out[name] = str(reason)

    def _predict(self, name: str, x: Floats) -> Floats:
        if name not in self.left_out and len(x):
            try:
                return _finite_predictions(self._fitted[name], x, " at new x")
            except Unsuited as reason:
                self.left_out[name] = str(reason)
        return np.full((len(x), *self._label_shape), np.nan)

    def labelled(self, scores: Mapping[str, Variable]) -> dict[str, Variable]:
        """The scores with the peers' names. One that is left out loses even those that it got before it failed."""
        reasons = [self.left_out.get(name, "") for name in self.predictors]
        variables = {
            "peer": Variable(("peer",), list(self.predictors), "another regressor, fitted to the same samples"),
            "peer_left_out": Variable(("peer",), reasons, "why the peer cannot serve this problem; empty if it can"),
        }
        for key, score in scores.items():
            if score.dims[:1] == ("peer",):
                values = np.array(score.values, float)
                values[[name in self.left_out for name in self.predictors]] = np.nan
                score = score._replace(values=values)
            variables[key] = score
        return variables
