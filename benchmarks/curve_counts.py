"""Counts with zeros and outcomes of yes or no: how near the curve is to their mean, and how often intervals hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import ladder
from benchmarks.measure import Goal, show
from ladder.arrays import Floats

_COUNT, _SEED = 40, 1
_NEW_LABELS = 200


@dataclass(frozen=True, eq=False)
class Experiment:
    x: Floats
    mean: Floats
    labels: Callable[[np.random.Generator, Floats], np.ndarray] = lambda rng, mean: rng.poisson(mean)


_DECADES, _DAYS, _DOSES = np.geomspace(1, 1e4, 100), np.linspace(0, 10, 25), np.repeat(2.0 ** np.arange(7), 20)
EXPERIMENTS = {
    "mostly 0": Experiment(_DECADES, 20 * (_DECADES / 1e4) ** 2),
    "dying out": Experiment(_DAYS, 20 * np.exp(-0.8 * _DAYS)),
    "a peak": Experiment(np.arange(60.0), 0.4 + 30 * np.exp(-(((np.arange(60) - 28) / 3) ** 2) / 2)),
    "overdispersed": Experiment(
        np.arange(40.0), 0.3 * np.exp(np.arange(40) / 9), lambda rng, mean: rng.negative_binomial(4, 4 / (4 + mean))
    ),
    "yes or no": Experiment(_DOSES, 1 / (1 + (8 / _DOSES) ** 2), lambda rng, mean: rng.binomial(1, mean)),
}


def score(experiment: Experiment, rng: np.random.Generator) -> dict[str, float]:
    """The error over the mean of the labels, and the coverage of 90% intervals.

    An interval of whole numbers covers nearly all labels where most are 0, so those count only from a mean of 1.
    """
    x, mean = experiment.x, experiment.mean
    fitted = ladder.LadderRegressor().fit(x, experiment.labels(rng, mean))
    new = experiment.labels(rng, np.tile(mean, (_NEW_LABELS, 1)))
    lower, upper = fitted.predict_interval(x, 0.9)
    covered = ((lower <= new) & (new <= upper))[:, mean > 1]
    lower, upper = fitted.predict_interval(x, 0.9, of="curve")
    return {
        "error": np.abs(fitted.predict(x) - mean).mean() / mean.mean(),
        "label": covered.mean() if covered.size else np.nan,
        "curve": ((lower <= mean) & (mean <= upper))[mean > 0.05].mean(),
    }


def run() -> Iterator[Goal]:
    rng, rows = np.random.default_rng(_SEED), {}
    for name, experiment in EXPERIMENTS.items():
        scores = pd.DataFrame(score(experiment, rng) for _ in range(_COUNT))
        rows[name] = {**scores.mean(), "error's standard error": scores["error"].sem()}
    table = pd.DataFrame(rows).T
    show(f"Means of {_COUNT} tables", table.reset_index(names="labels"))
    for kind in ("label", "curve"):
        yield Goal(f"counts: coverage of the {kind}'s 90% intervals", table[kind].mean(), 0.85, 0.97)
