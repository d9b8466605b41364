"""The preset `gaussian` with no settings on ordinary tables, against scikit-learn's Gaussian process and a plane."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ladder
from benchmarks.measure import Goal, geometric_mean, keep, show
from ladder.arrays import Floats

SEEDS = range(300)  # the defaults were chosen on seeds from 1,000 on
_NEW_ROWS = 500

# Each is a function of u, the inputs in about the unit cube; of t, three random mixtures of them; and of random c.
FAMILIES: dict[str, Callable[[Floats, Floats, Floats], Floats]] = {
    "network": lambda u, t, c: np.tanh(2 * t + c[:3]) @ c[3:6],
    "waves": lambda u, t, c: np.sin(3 * t + 3 * c[:3]) @ c[3:6],
    "additive": lambda u, t, c: np.sin(2 * u + 3 * c[: u.shape[1]]) @ 0.5 ** np.arange(u.shape[1]),
    "cubic": lambda u, t, c: t[:, 0] + c[0] * t[:, 1] * t[:, 2] + 0.5 * c[1] * t[:, 0] ** 3,
    "peak": lambda u, t, c: 1 / (1 + 2 * ((u - 0.3 * c[: u.shape[1]]) ** 2).sum(axis=1)),
    "growth": lambda u, t, c: np.exp(t[:, 0]) * (1 + 0.3 * t[:, 1]),
    "kink": lambda u, t, c: np.abs(t[:, 0] - 0.2 * c[0]) + 0.5 * t[:, 1],
    "two inputs": lambda u, t, c: np.sin(3 * u[:, 0] + c[0]) * (1 + 0.5 * u[:, -1]),
    "nearly flat": lambda u, t, c: t[:, 0] + 0.05 * c[0] * t[:, 1] ** 2,
}
LAYOUTS = ("uniform", "clustered", "far from 0", "normal")


@dataclass(frozen=True, eq=False)
class Table:
    about: dict[str, object]
    x: Floats
    y: Floats
    new_x: Floats
    new_y: Floats
    truth: Floats  # at `new_x`

    def error(self, predictions: Floats) -> float:
        """The root mean square against the truth, with each output in units of its own spread."""
        return float(np.sqrt((((predictions - self.truth) / self.truth.std(axis=0)) ** 2).mean()))


def make_table(seed: int, most_rows: int = 1000) -> Table:
    rng = np.random.default_rng([24, seed])
    rows, noise = round(50 * (most_rows / 50) ** rng.random()), 0.003 * (0.1 / 0.003) ** rng.random()
    inputs, outputs = int(rng.integers(1, 7)), int(rng.integers(1, 5))
    family, layout = list(FAMILIES)[seed % len(FAMILIES)], LAYOUTS[seed % len(LAYOUTS)]
    shape = (rows + _NEW_ROWS, inputs)
    u = rng.normal(0, 0.5, shape) if layout == "normal" else rng.uniform(-1, 1, shape)
    if layout == "clustered":
        u = 0.8 * u[rng.integers(4, size=len(u))] + rng.normal(0, 0.15, shape)
    columns = []
    for _ in range(outputs):
        mixtures = u @ rng.standard_normal((inputs, 3)) / np.sqrt(inputs)
        columns.append(FAMILIES[family](rng.permutation(u, axis=1), mixtures, rng.standard_normal(6)))
    truth = np.column_stack(columns)
    truth /= truth.std(axis=0)
    is_relative = rng.random() < 0.25
    deviation = noise * (np.abs(truth) / np.sqrt((truth**2).mean(axis=0)) if is_relative else 1)
    y = truth + deviation * rng.standard_normal(truth.shape)
    shift = 10 ** rng.uniform(0.5, 3, inputs) if layout == "far from 0" else rng.integers(2, size=inputs)
    x = (u + shift) * 10 ** rng.uniform(-3, 3, inputs)
    offset, unit = rng.normal(0, 10, outputs), 10 ** rng.uniform(-3, 3, outputs)
    y, truth = (y + offset) * unit, (truth + offset) * unit
    about = {"seed": seed, "family": family, "layout": layout, "n": rows, "p": inputs, "q": outputs, "noise": noise}
    return Table(about, x[:rows], y[:rows], x[rows:], y[rows:], truth[rows:])


def process_predictions(x: Floats, y: Floats, new_x: Floats) -> Floats:
    """A process for each output, with a length for each input, on standardised columns."""
    kernel = ConstantKernel() * RBF(np.full(x.shape[1], 2.0), (1e-2, 1e3)) + WhiteKernel(1e-2, (1e-8, 1))
    regressor = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # an idle input's length is unbounded
        return np.column_stack([regressor.fit(x, column).predict(new_x) for column in y.T])


def measure(tables: Iterable[Table], cache: Path | None = None) -> pd.DataFrame:
    peer, rows = Memory(cache, verbose=0).cache(process_predictions), []
    for table in tables:
        model = ladder.train(table.x, table.y, preset="gaussian")
        error = table.error(model.predict(table.new_x, "extrapolate"))
        lower, upper = model.predict_interval(table.new_x, 0.9, "extrapolate")
        plane = make_pipeline(StandardScaler(), LinearRegression()).fit(table.x, table.y)
        measured = {
            "error": error,
            "over the process": error / table.error(peer(table.x, table.y, table.new_x)),
            "over a plane": error / table.error(plane.predict(table.new_x)),
            "coverage": ((lower <= table.new_y) & (table.new_y <= upper)).mean(),
        }
        rows.append(table.about | measured)
    return pd.DataFrame(rows)


def goals(results: pd.DataFrame) -> Iterator[Goal]:
    yield Goal("error over the process's, as a geometric mean", geometric_mean(results["over the process"]), most=1.2)
    yield Goal("error over a plane's, at worst", results["over a plane"].max(), most=2)
    yield Goal("coverage of 90% intervals", results["coverage"].mean(), least=0.85, most=0.95)
    yield Goal("share of the tables with a coverage under 70%", (results["coverage"] < 0.7).mean(), most=0.02)


def run(cache: Path | None) -> Iterator[Goal]:
    results = measure(map(make_table, SEEDS), cache)
    keep(results, "map_tables")
    for by in ("family", "layout"):
        summary = results.groupby(by).agg({"over the process": geometric_mean, "coverage": "mean"})
        show(f"By {by}", summary.reset_index())
    print(f"The mean log of that ratio has a standard error of {np.log(results['over the process']).sem():.3f}.\n")
    yield from goals(results)
