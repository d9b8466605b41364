"""What someone with a curve across scales might use instead. Each peer predicts the held-out rows of many splits."""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import make_smoothing_spline
from scipy.optimize import least_squares
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from threadpoolctl import threadpool_limits

from benchmarks.curve_data import Split
from ladder.arrays import Floats
from ladder.experiment.peers.regressors import PEERS, Predictor, Unsuited

Peer = Callable[[Sequence[Split]], list[Floats]]
_MOST_PROCESS_ROWS = 500  # a Gaussian process takes time as the cube of this


def run_mgcv(script: str, splits: Sequence[Split]) -> list[Floats]:
    """The predictions of an R script beside this file, which reads the inputs as x1, x2, …"""
    if shutil.which("Rscript") is None:
        raise SystemExit("this benchmark needs Rscript on PATH, with mgcv: docs/benchmarks-curves.md says how")
    parts = []
    for number, split in enumerate(splits):
        for train, x, y in ((1, split.x, split.y), (0, split.new_x, 0.0)):
            inputs = pd.DataFrame(x).rename(columns=lambda column: f"x{column + 1}")
            parts.append(inputs.assign(split=number, train=train, y=y))
    with tempfile.TemporaryDirectory() as folder:
        rows, out = Path(folder, "rows.csv"), Path(folder, "out.csv")
        pd.concat(parts).to_csv(rows, index=False)
        subprocess.run(["Rscript", Path(__file__).with_name(script), rows, out], check=True, capture_output=True)
        predicted = pd.read_csv(out)["y"].to_numpy()
    return np.split(predicted, np.cumsum([len(split.new_x) for split in splits])[:-1])


def mgcv(splits: Sequence[Split]) -> list[Floats]:
    return run_mgcv("mgcv.R", splits)


def straight_line(u: Floats, v: Floats) -> Predictor:
    return np.polynomial.Polynomial.fit(u, v, 1)


def smoothing_spline(u: Floats, v: Floats) -> Predictor:
    """SciPy's, by generalised cross-validation. It goes on straight beyond the data, as a natural spline does."""
    # It refuses repeated x and fails on nearly repeated x, so each thousandth of the range is merged.
    _, group, counts = np.unique(np.round((u - u.min()) / np.ptp(u), 3), return_inverse=True, return_counts=True)
    if counts.size < 5:
        return straight_line(u, v)
    places, means = np.bincount(group, u) / counts, np.bincount(group, v) / counts
    step = np.ptp(places) / counts.size  # its search for the penalty assumes steps near 1
    spline = make_smoothing_spline(places / step, means, counts / counts.mean())

    def predict(new: Floats) -> Floats:
        inside = new.clip(places[0], places[-1])
        return spline(inside / step) + spline(inside / step, 1) * (new - inside) / step

    return predict


def gaussian_process(u: Floats, v: Floats) -> Predictor:
    """scikit-learn's, with a squared-exponential kernel and white noise, optimised from one start."""
    kept = np.random.default_rng(0).permutation(u.size)[:_MOST_PROCESS_ROWS]
    kernel = ConstantKernel() * RBF(u.std()) + WhiteKernel(0.1, (1e-10, 10))
    fitted = GaussianProcessRegressor(kernel, normalize_y=True).fit(u[kept, None], v[kept])
    return lambda new: fitted.predict(new[:, None])


def floored_power_law(u: Floats, v: Floats) -> Predictor:
    """y = c + a·x^b with a, c > 0, by least squares in log y from three starts."""

    def curve(terms: Floats, at: Floats) -> Floats:
        return np.logaddexp(terms[0], terms[1] + terms[2] * (at - u.mean()))

    slope = np.polyfit(u, v, 1)[0]
    starts = [(v.min() - below, v.mean(), slope) for below in (0.1, 1.0, 5.0)]
    best = min((least_squares(lambda terms: curve(terms, u) - v, start) for start in starts), key=lambda fit: fit.cost)
    return lambda new: curve(best.x, new)


def _each(fit: Callable[[Floats, Floats], Predictor]) -> Peer:
    def predicted(split: Split) -> Floats:
        try:
            return fit(split.x, split.y)(split.new_x)
        except Unsuited:
            return np.full(len(split.new_x), np.nan)

    def peer(splits: Sequence[Split]) -> list[Floats]:
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            return [predicted(split) for split in splits]

    return peer


def _on_log_axes(peer: Peer) -> Peer:
    """The peer on the rows with x, y > 0. It has no answer at other x."""

    def logged(splits: Sequence[Split]) -> list[Floats]:
        logs = []
        for split in splits:
            usable = (split.x > 0) & (split.y > 0)
            new = np.log(np.where(split.new_x > 0, split.new_x, 1.0))
            logs.append(Split(np.log(split.x[usable]), np.log(split.y[usable]), new, split.new_y))
        return [np.where(split.new_x > 0, np.exp(v), np.nan) for split, v in zip(splits, peer(logs), strict=True)]

    return logged


CURVE_PEERS: dict[str, Peer] = {
    "mgcv": _on_log_axes(mgcv),
    "plain mgcv": mgcv,
    "spline": _on_log_axes(_each(smoothing_spline)),
    "process": _on_log_axes(_each(gaussian_process)),
    "power law": _on_log_axes(_each(straight_line)),
    "with floor": _on_log_axes(_each(floored_power_law)),
}
GENERAL_PEERS: dict[str, Peer] = {name: _each(fit) for name, fit in PEERS.items()}


def predict(name: str, splits: Sequence[Split]) -> list[Floats]:
    return (CURVE_PEERS | GENERAL_PEERS)[name](splits)
