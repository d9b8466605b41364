"""The regressors that a user might pick instead. Each is a function of (x, y) that returns its predictor."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from ladder.arrays import Floats
from ladder.experiment.stages.power_law import power_law
from ladder.problem.samples import Samples

Predictor = Callable[[Floats], Floats]


def line(x: Floats, y: Floats) -> Predictor:
    """Through 0, with the least absolute error."""
    used = x != 0
    slope = np.quantile(y[used] / x[used], 0.5, weights=np.abs(x[used]), method="inverted_cdf")
    return lambda new: slope * new


def isotonic(x: Floats, y: Floats) -> Predictor:
    return IsotonicRegression(increasing="auto", out_of_bounds="clip").fit(x, y).predict


def boosting(x: Floats, y: Floats) -> Predictor:
    fitted = HistGradientBoostingRegressor(loss="absolute_error", random_state=0).fit(x[:, None], y)
    return lambda new: fitted.predict(new[:, None])


def interpolation(x: Floats, y: Floats) -> Predictor:
    """Straight lines between the samples, through the mean of those that share an x."""
    places, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    means = np.bincount(which, y) / counts
    return lambda new: np.interp(new, places, means)


def neighbours(x: Floats, y: Floats) -> Predictor:
    fitted = KNeighborsRegressor(min(5, x.size)).fit(x[:, None], y)
    return lambda new: fitted.predict(new[:, None])


def _spline(x: Floats, values: Floats) -> Predictor:
    """A cubic spline in log|x| with 12 knots; leave-one-out error picks its ridge penalty."""
    if np.unique(np.abs(x)).size < 3:
        return lambda new: np.full(new.shape, values.mean())
    fitted = make_pipeline(SplineTransformer(n_knots=12), RidgeCV(np.logspace(-6, 2, 9)))
    fitted.fit(np.log(np.abs(x))[:, None], values)
    return lambda new: fitted.predict(np.log(np.maximum(np.abs(new), np.abs(x).min()))[:, None])


def ratio_spline(x: Floats, y: Floats) -> Predictor:
    ratio = _spline(x[x != 0], y[x != 0] / x[x != 0])
    return lambda new: new * ratio(new)


def log_ratio_spline(x: Floats, y: Floats) -> Predictor:
    """For each sign of x, on the samples where y/x has its usual sign."""
    ratio = np.divide(y, x, out=np.zeros(x.size), where=x != 0)
    usual = 1.0 if np.sign(ratio).sum() >= 0 else -1.0
    if not (usable := usual * ratio > 0).any():
        return np.zeros_like
    sides = [side if side.any() else usable for side in (usable & (x < 0), usable & (x > 0))]
    left, right = (_spline(x[side], np.log(usual * ratio[side])) for side in sides)
    return lambda new: usual * new * np.exp(np.where(new < 0, left(new), right(new)))


def plain_power_law(x: Floats, y: Floats) -> Predictor:
    """0 on a side of x where y changes sign, as no power law fits there."""
    return lambda new: np.nan_to_num(power_law(Samples(x, y), new, (0.0, 0.0)))


PEERS: dict[str, Callable[[Floats, Floats], Predictor]] = {
    "line through 0": line,
    "isotonic": isotonic,
    "boosting": boosting,
    "5 neighbours": neighbours,
    "spline of y/x": ratio_spline,
    "spline of log(y/x)": log_ratio_spline,
}
# Without noise, interpolation is the one to beat, and beyond the data a power law is.
ALL_PEERS = PEERS | {"linear interpolation": interpolation, "power law": plain_power_law}
