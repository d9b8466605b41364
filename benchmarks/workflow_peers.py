"""Whether the workflow's flexible peers learn targets that are not odd, under both kinds of noise."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import Goal, show
from ladder.experiment.config.peer_names import PEER_NAMES
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings
from ladder.experiment.peers.comparison import FittedPeers

_PROBLEMS = 20
_FAMILIES = ("expm1(a*x)", "x + a*x**2/3", "log1p(a*x/2)", "tanh(x) - a*x**2/8", "x/(1 + a*x/3)")
_RIGID = ("line through 0", "power law")
_SMOOTH = ("spline of y/x", "spline of log(y/x)", "gaussian process")


def _measure(seed: int) -> Iterator[dict[str, Any]]:
    """Each peer's risk over h_0's, and its error in the target's even part, f(x) + f(−x), over that part's size."""
    rng, noise = np.random.default_rng(seed), ("noise", "noise_sd")[seed % 2]
    settings: dict[str, Any] = {"parameters": {"a": rng.choice([-1, 1]) * rng.uniform(0.7, 1.3)}, noise: 0.02}
    run = resolve(Settings(target=_FAMILIES[seed % len(_FAMILIES)], samples=10_000, seed=seed, **settings))
    names, x = [name for name in PEER_NAMES if name not in _RIGID], run.truth.draw(20_000, rng).x
    peers, outer = FittedPeers(names, run.source.read().training, (0, 0)), np.linspace(0.5, 0.95, 200)
    untrained, even = np.abs(run.untrained().base(x) - run.target(x)).mean(), run.target(outer) + run.target(-outer)
    for name in set(names) - set(peers.left_out):
        predict = peers.predictors[name]
        yield {
            "peer": name,
            "risk": np.abs(predict(x) - run.target(x)).mean() / untrained,
            "even part": np.abs(predict(outer) + predict(-outer) - even).mean() / np.abs(even).mean(),
        }


def run() -> Iterator[Goal]:
    runs = pd.DataFrame([row for seed in range(_PROBLEMS) for row in _measure(seed)])
    worst = runs.groupby("peer").max().assign(shown=runs.groupby("peer").size())
    show(f"The worst of {_PROBLEMS} problems, at n = 1e4", worst.reset_index())
    yield Goal("a peer's error in the even part, where ignoring the sign gives 1", worst["even part"].max(), most=0.5)
    yield Goal("a spline's or the Gaussian process's risk over h_0's", worst["risk"][list(_SMOOTH)].max(), most=0.5)
