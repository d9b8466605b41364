"""The plain regressors that a user might pick instead.

Each is a function of x, y and perhaps the rows' weights, which returns its predictor, or raises `Unsuited`.
"""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import SplineTransformer

from ladder.arrays import Floats
from ladder.experiment.peers.axes import on_even_axes
from ladder.experiment.peers.gaussian_process import gaussian_process, polar_process
from ladder.experiment.peers.polynomial import polynomial
from ladder.experiment.peers.scikit import any_regressor, as_table
from ladder.fitting.power_law import power_law
from ladder.problem.samples import Samples

Predictor = Callable[[Floats], Floats]
Weights = Floats | None

_NETWORK = {"hidden_layer_sizes": (32, 32), "activation": "tanh", "solver": "lbfgs", "max_iter": 400, "tol": 1e-9}
_NETWORK_ROWS = 20_000  # it is trained on all its rows at once


class Unsuited(Exception):
    """Why a peer cannot serve these samples."""


def _require_one_variable(*columns: Floats) -> None:
    if any(column.ndim > 1 for column in columns):
        raise Unsuited("it takes only one variable")


def line(x: Floats, y: Floats, weight: Weights = None) -> Predictor:
    """Through 0, with the least absolute error; of several variables, with the least squares."""
    weight = np.ones(len(x)) if weight is None else weight
    if x.ndim > 1 or y.ndim > 1:
        root = np.sqrt(weight)
        matrix = np.linalg.lstsq(root[:, None] * as_table(x), (root * y.T).T)[0]
        return lambda new: as_table(new) @ matrix
    used = x != 0
    slope = np.quantile(y[used] / x[used], 0.5, weights=(weight * np.abs(x))[used], method="inverted_cdf")
    return lambda new: slope * new


def isotonic(x: Floats, y: Floats, weight: Weights = None) -> Predictor:
    _require_one_variable(x, y)
    return IsotonicRegression(increasing="auto", out_of_bounds="clip").fit(x, y, weight).predict


def boosting(x: Floats, y: Floats, weight: Weights = None) -> Predictor:
    return any_regressor(HistGradientBoostingRegressor(loss="absolute_error", random_state=0), x, y, weight)


def interpolation(x: Floats, y: Floats, weight: Weights = None) -> Predictor:
    """Straight lines between the samples, through the mean of those that share an x."""
    _require_one_variable(x, y)
    weight = np.ones(x.size) if weight is None else weight
    places, which = np.unique(x, return_inverse=True)
    means = np.bincount(which, weight * y) / np.bincount(which, weight)
    return lambda new: np.interp(new, places, means)


def neighbours(x: Floats, y: Floats, weight: Weights = None) -> Predictor:
    """The weighted mean of the five nearest rows."""
    weight = np.ones(len(x)) if weight is None else weight
    index = NearestNeighbors(n_neighbors=min(5, len(x))).fit(as_table(x))

    def predict(new: Floats) -> Floats:
        nearest = index.kneighbors(as_table(new), return_distance=False)
        shares = weight[nearest] / weight[nearest].sum(axis=1, keepdims=True)
        return np.einsum("nk,nk...->n...", shares, y[nearest])

    return predict


def _spline(size: Floats, values: Floats, weight: Floats) -> Predictor:
    """A cubic spline in log|x| with 12 knots; leave-one-out error picks its ridge penalty.

    It is fitted twice, the second time with less weight where the first left larger errors, as a power of |x|.
    """
    if np.unique(size).size < 3:
        return lambda new: np.full(new.shape, np.average(values, weights=weight))
    logs, basis = np.log(size), SplineTransformer(n_knots=12)
    features, fitted = basis.fit_transform(logs[:, None]), RidgeCV(np.logspace(-6, 4, 11))
    errors = np.abs(fitted.fit(features, values, weight / weight.mean()).predict(features) - values)
    power = np.polyfit(logs - logs.mean(), np.log(errors + np.finfo(float).tiny), 1)[0].clip(-1, 0)
    weight = weight * np.exp(-2 * power * (logs - logs.max()))
    fitted.fit(features, values, weight / weight.mean())
    return lambda new: fitted.predict(basis.transform(np.log(np.maximum(new, size.min()))[:, None]))


def _spline_on_each_side(x: Floats, values: Floats, weight: Floats) -> Predictor:
    """A sign of x that has no samples takes the other's spline."""
    sides = [side if side.any() else ~side for side in (x < 0, x > 0)]
    left, right = (_spline(np.abs(x[side]), values[side], weight[side]) for side in sides)
    return lambda new: np.where(new < 0, left(np.abs(new)), right(np.abs(new)))


def ratio_spline(x: Floats, y: Floats, weight: Weights = None) -> Predictor:
    _require_one_variable(x, y)
    used, weight = x != 0, np.ones(x.size) if weight is None else weight
    ratio = _spline_on_each_side(x[used], y[used] / x[used], weight[used])
    return lambda new: new * ratio(new)


def log_ratio_spline(x: Floats, y: Floats, weight: Weights = None) -> Predictor:
    _require_one_variable(x, y)
    used, weight = (x != 0) & (y != 0), np.ones(x.size) if weight is None else weight
    ratio = y[used] / x[used]
    if np.unique(np.sign(ratio)).size != 1:
        raise Unsuited("y/x does not keep one sign, so it has no logarithm")
    logs = _spline_on_each_side(x[used], np.log(np.abs(ratio)), weight[used])
    return lambda new: np.sign(ratio[0]) * new * np.exp(logs(new))


def plain_power_law(x: Floats, y: Floats, weight: Weights = None) -> Predictor:
    _require_one_variable(y)

    def predict(new: Floats) -> Floats:
        return np.where((as_table(new) == 0).any(axis=1), 0.0, power_law(Samples(x, y, weight), new, (0.0, 0.0)))

    if np.isnan(predict(x)).any():
        raise Unsuited("it needs two values of x, and y of one sign, on each side of 0")
    return predict


def _network(x: Floats, y: Floats, weight: Weights) -> Predictor:
    """Two layers of 32 tanh units, on standardised inputs and outputs."""
    rows = np.random.default_rng(0).permutation(len(x))[:_NETWORK_ROWS]
    (x_mean, x_sd), (y_mean, y_sd) = (
        (values.mean(axis=0), values.std(axis=0) + np.finfo(float).tiny) for values in (x, y)
    )
    inputs, outputs = (x[rows] - x_mean) / x_sd, (y[rows] - y_mean) / y_sd
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # its budget is a number of steps
        fitted = any_regressor(
            MLPRegressor(**_NETWORK, random_state=0), inputs, outputs, None if weight is None else weight[rows], True
        )
    return lambda new: y_mean + y_sd * fitted((new - x_mean) / x_sd)


PEERS: dict[str, Callable[..., Predictor]] = {
    "line through 0": line,
    "isotonic": isotonic,
    "boosting": boosting,
    "5 neighbours": neighbours,
    "spline of y/x": ratio_spline,
    "spline of log(y/x)": log_ratio_spline,
}
# Without noise, interpolation is the one to beat, and beyond the data a power law is.
ALL_PEERS = PEERS | {
    "linear interpolation": interpolation,
    "power law": plain_power_law,
    "gaussian process": on_even_axes(gaussian_process),
    "polar process": polar_process,
    "polynomial": polynomial,
    "neural network": on_even_axes(_network),
}
