"""A run's peers: fitted to its samples, and scored as its model is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ladder.arrays import Floats
from ladder.experiment.config.peer_names import find_regressor
from ladder.experiment.peers.regressors import ALL_PEERS, Unsuited, any_regressor
from ladder.learning.evaluation import Predict
from ladder.problem.samples import Samples
from ladder.storage.netcdf import Variable

_CHECKED_ROWS = 1000


def _fitter(name: str) -> Callable[..., Predict]:
    if name in ALL_PEERS:
        return ALL_PEERS[name]
    regressor = find_regressor(name)
    if getattr(regressor, "random_state", 0) is None:
        regressor.random_state = 0
    return partial(any_regressor, regressor)


def _weights(rows: Samples) -> Floats | None:
    """A known deviation counts as a weight in inverse proportion to its square."""
    if rows.sigma is None:
        return rows.weight
    precision = (rows.sigma.min() / rows.sigma) ** 2
    return precision / precision.mean() * (1.0 if rows.weight is None else rows.weight)


def fit_peer(name: str, training: Samples, origin: tuple[float, float]) -> Predict:
    """Raises `Unsuited` for one that fails, and for one that would be ranked though it has learned nothing."""
    rows = training if training.weight is None else training[training.weight > 0]
    x, y = rows.x - origin[0], rows.y - origin[1]
    try:
        predict = _fitter(name)(x, y, _weights(rows))
        seen = predict(x[:: 1 + rows.size // _CHECKED_ROWS])
    except Unsuited:
        raise
    except Exception as error:  # it may be anyone's code, and its failure must not cost the run
        raise Unsuited(f"it failed with {type(error).__name__}: {str(error).partition(chr(10))[0]}") from None
    if not np.isfinite(seen).all():
        raise Unsuited("its predictions are not all finite")
    if np.ptp(y, axis=0).any() and not np.ptp(seen, axis=0).any():
        raise Unsuited("it predicts one value everywhere")
    return lambda new: predict(new - origin[0]) + origin[1]


@dataclass(frozen=True)
class Comparison:
    """Every peer that was asked for. One that is left out has a reason, and NaN for every score."""

    predictors: dict[str, Predict]
    left_out: dict[str, str]

    @classmethod
    def of(cls, names: Sequence[str], training: Samples, origin: tuple[float, float]) -> "Comparison":
        def unknown(x: Floats) -> Floats:
            return np.full((len(x), *training.y.shape[1:]), np.nan)

        found = cls({}, {})
        for name in names:
            try:
                found.predictors[name] = fit_peer(name, training, origin)
            except Unsuited as reason:
                found.predictors[name], found.left_out[name] = unknown, str(reason)
        return found

    def labels(self) -> dict[str, Variable]:
        reasons = [self.left_out.get(name, "") for name in self.predictors]
        return {
            "peer": Variable(("peer",), list(self.predictors), "another regressor, fitted to the same samples"),
            "peer_left_out": Variable(("peer",), reasons, "why the peer cannot serve this problem; empty if it can"),
        }
