"""The preset `gaussian` with no settings on maps with structure at every scale, against exact Gaussian processes."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import ortho_group

import ladder
from benchmarks.exact_process import exact_process, polar_process
from benchmarks.measure import Goal, geometric_mean, keep, show
from ladder.arrays import Floats
from ladder.problem.distribution import label, make_distribution
from ladder.problem.ruler import Ruler, distances
from ladder.problem.scales import Scales

SEEDS = range(5)
_ROWS, _NEW_ROWS, _NOISE = 800, 4000, 0.02
_SCALES = Scales(1.0, 2.0, 10)


def _spiral(size: Floats, u: Floats, mixing: Floats) -> Floats:
    angle = np.log(size) / 2
    return size * (np.cos(angle) * u + np.sin(angle) * u[:, ::-1] * [-1, 1])


# Each has its dimension, and is a function of ‖x‖, of the direction u, and of a random orthogonal matrix.
# The last two played no part in choosing the method.
FAMILIES: dict[str, tuple[int, Callable[[Floats, Floats, Floats], Floats]]] = {
    "spiral": (2, _spiral),
    "cusp": (3, lambda size, u, mixing: size**0.6 * (u + 0.3 * np.tanh(2 * u @ mixing))),
    "ripple": (2, lambda size, u, mixing: size * (u + 0.3 * np.sin(1.5 * np.log(size) + 2 * u @ mixing))),
    "two powers": (4, lambda size, u, mixing: size**0.5 * u + size**0.9 * (u @ mixing) ** 2),
}


def _peers(x: Floats, y: Floats, new: Floats) -> dict[str, Floats]:
    return {"stationary": exact_process(x, y, True).predict(new), "polar": polar_process(x, y).predict(new)}


def _risks(family: str, seed: int, cache: Memory) -> dict[str, float]:
    (dimension, function), rng = FAMILIES[family], np.random.default_rng(seed)
    mixing, distribution = (
        ortho_group.rvs(dimension, random_state=rng),
        make_distribution(_SCALES, 1, None, Ruler(0, dimension)),
    )

    def target(points: Floats) -> Floats:
        size = np.linalg.norm(points, axis=1, keepdims=True)
        return function(size, points / size, mixing)

    x, new = distribution.sample(_ROWS, rng)[0], distribution.sample(_NEW_ROWS, rng)[0]
    y = label(target, x, _NOISE, rng)
    predictions = {
        name: ladder.train(x, y, preset="gaussian", revise=revise).predict(new, "extrapolate")
        for name, revise in (("revised", True), ("frozen", False))
    }
    predictions |= cache.cache(_peers)(x, y, new)
    return {name: float(distances(values, target(new)).mean()) for name, values in predictions.items()}


def run(folder: Path | None) -> Iterator[Goal]:
    cache, rows = Memory(folder, verbose=0), []
    for family in FAMILIES:
        logs = np.log(pd.DataFrame([_risks(family, seed, cache) for seed in SEEDS]))
        row = {"family": family, "risk": np.exp(logs["revised"].mean())}
        for ours in ("revised", "frozen"):
            for peer in ("stationary", "polar"):
                ratio = logs[ours] - logs[peer]
                row[f"{ours} over {peer}"] = np.exp(ratio.mean())
                row[f"error of {ours} over {peer}"] = np.exp(ratio.mean()) * ratio.sem()
        rows.append(row)
    keep(table := pd.DataFrame(rows), "map_scales")
    show("Risks, as geometric means over the seeds", table)
    yield Goal("risk over the stationary process's", geometric_mean(table["revised over stationary"]), most=0.1)
    yield Goal("risk over the polar process's", geometric_mean(table["revised over polar"]), most=1.5)
