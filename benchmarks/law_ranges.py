"""Several inputs and no formula, where y has a range: sparse counts, outcomes of 0 or 1, and measured accuracies."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from threadpoolctl import threadpool_limits

import ladder
from benchmarks.measure import Goal, show

_STUDIES, _SEED, _NEW_ROWS = 20, 32, 200
_KINDS = ("counts", "scattered counts", "outcomes")
_SHAPE = 2.0  # of the gamma factor in a scattered count's mean
_ACCURACIES = ("hellaswag", "sciq", "piqa", "arc_easy")
_BUDGETS = np.logspace(20, 25, 6)


def study(kind: str, rng: np.random.Generator) -> dict[str, float]:
    """The log of the mean, or the log odds, is a plane in two inputs. The peer is told that."""
    size = int(rng.integers(40, 200))
    x = rng.uniform(1, 10, (size + _NEW_ROWS, 2))
    plane = rng.uniform(-1, 0.5) + (x - 5.5) @ rng.uniform(-0.4, 0.4, 2)
    if kind == "outcomes":
        mean = expit(plane)
        y = rng.binomial(1, mean)
        peer = LogisticRegression(C=np.inf).fit(x[:size], y[:size]).predict_proba(x[size:])[:, 1]
    else:
        mean = np.exp(plane)
        y = rng.poisson(mean if kind == "counts" else rng.gamma(_SHAPE, mean / _SHAPE))
        peer = PoissonRegressor(alpha=0).fit(x[:size], y[:size]).predict(x[size:])
    fitted = ladder.LadderRegressor().fit(x[:size], y[:size])
    figures = {
        "error": np.abs(fitted.predict(x[size:]) - mean[size:]).mean(),
        "the true model's": np.abs(peer - mean[size:]).mean(),
    }
    for what, of, truth in (("the mean", "curve", mean[size:]), ("a new label", "label", y[size:])):
        lower, upper = fitted.predict_interval(x[size:], 0.9, of)
        figures[f"coverage for {what}"] = np.mean((lower <= truth) & (truth <= upper))
    return figures


def _generated() -> Iterator[Goal]:
    means = {}
    for kind in _KINDS:
        means[kind] = pd.DataFrame(study(kind, np.random.default_rng([_SEED, n])) for n in range(_STUDIES)).mean()
    show(f"Means of {_STUDIES} studies", pd.DataFrame(means).T.rename_axis("labels").reset_index())
    for kind, figures in means.items():
        yield Goal(f"{kind}: coverage for the mean", figures["coverage for the mean"], 0.85, 0.97)
        yield Goal(f"{kind}: coverage for a new label", figures["coverage for a new label"], least=0.88)


def _accuracies(folder: Path) -> Iterator[Goal]:
    """Against parameters and tokens, with forecasts at 20 tokens for each parameter."""
    params = np.sqrt(_BUDGETS / 120)
    far = pd.DataFrame({"params": params, "tokens": 20 * params})
    highest, lower_limits = [], []
    for _, runs in pd.read_csv(folder / "corpora.csv").groupby("corpus"):
        for name in _ACCURACIES:
            as_share = ladder.LadderRegressor().fit(runs[list(far)], runs[name].rename("accuracy"))
            highest.append(as_share.predict(far).max())
            lower_limits.append(
                ladder.LadderRegressor().fit(runs[list(far)], runs[name]).predict_interval(far)[0].max()
            )
    yield Goal("the highest forecast of a column named accuracy", max(highest), most=1)
    yield Goal("the highest lower limit under the columns' own names", max(lower_limits), most=1)


def run(folder: Path | None) -> Iterator[Goal]:
    with warnings.catch_warnings(action="ignore", category=ladder.LadderWarning), threadpool_limits(1):
        goals = list(_generated())
        if folder is not None:
            goals += _accuracies(folder)
    return iter(goals)
