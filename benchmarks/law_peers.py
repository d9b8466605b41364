"""What someone with a table of several inputs might use instead. Every peer works on log axes."""

import itertools
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import least_squares, minimize
from scipy.special import huber
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.curve_data import Split
from benchmarks.curve_peers import run_mgcv
from ladder.arrays import Floats

CHINCHILLA = "Chinchilla's form"
_HUBER_DELTA = 1e-3


def log_linear(split: Split) -> Floats:
    return LinearRegression().fit(split.x, split.y).predict(split.new_x)


def gaussian_process(split: Split) -> Floats:
    """scikit-learn's, with a Matérn 5/2 kernel that has a length for each input, and white noise."""
    kernel = ConstantKernel() * Matern(np.full(split.x.shape[1], 2.0), nu=2.5) + WhiteKernel(0.1, (1e-10, 10))
    process = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
    return process.fit(split.x, split.y).predict(split.new_x)


def _terms(constants: Floats, u: Floats) -> Floats:
    """The logarithms of E, A/N^α and B/D^β, from (log E, log A, log B, α, β)."""
    return np.column_stack([np.full(len(u), constants[0]), constants[1:3] - constants[3:] * u])


def chinchilla(split: Split) -> Floats:
    """E + A/N^α + B/D^β by Huber's loss on log y. The inputs are centred, so a few starts are enough."""
    centre = split.x.mean(axis=0)

    def law(constants: Floats, u: Floats) -> Floats:
        return np.logaddexp.reduce(_terms(constants, u - centre), axis=1)

    def misses(constants: Floats) -> Floats:
        return law(constants, split.x) - split.y

    fits = []
    for floor, power in itertools.product((0.2, 0.5, 0.8), (0.1, 0.3, 0.6)):
        start = [*(split.y.mean() + np.log([floor, (1 - floor) / 2, (1 - floor) / 2])), power, power]
        fits.append(least_squares(misses, start, loss="huber", f_scale=_HUBER_DELTA))
    return law(min(fits, key=lambda fit: fit.cost).x, split.new_x)


def published_fit(x: Floats, y: Floats) -> Floats:
    """Hoffmann et al.'s procedure: L-BFGS from a grid of 4,500 starts, here with an exact gradient."""
    u, z = np.log(x), np.log(y)

    def loss(constants: Floats) -> tuple[float, Floats]:
        terms = _terms(constants, u)
        law = np.logaddexp.reduce(terms, axis=1)
        pulls = np.exp(terms - law[:, None]) * (law - z).clip(-_HUBER_DELTA, _HUBER_DELTA)[:, None]
        return huber(_HUBER_DELTA, law - z).sum(), np.r_[pulls.sum(axis=0), -(pulls[:, 1:] * u).sum(axis=0)]

    amplitudes, powers = np.arange(0, 30, 5), np.arange(0, 2.5, 0.5)
    starts = itertools.product(np.arange(-1, 1.5, 0.5), amplitudes, amplitudes, powers, powers)
    return min((minimize(loss, start, jac=True, method="L-BFGS-B") for start in starts), key=lambda fit: fit.fun).x


_IN_PYTHON: dict[str, Callable[[Split], Floats]] = {
    "process": gaussian_process,
    "log-linear": log_linear,
    CHINCHILLA: chinchilla,
}
PEERS = ("mgcv", *_IN_PYTHON)


def predict(name: str, splits: Sequence[Split]) -> list[Floats]:
    """The peer's predictions for the held-out rows of each split of one table."""
    logs = [Split(np.log(split.x), np.log(split.y), np.log(split.new_x), split.new_y) for split in splits]
    with warnings.catch_warnings(action="ignore"):
        found = run_mgcv("mgcv_surface.R", logs) if name == "mgcv" else map(_IN_PYTHON[name], logs)
        return [np.exp(z) for z in found]
