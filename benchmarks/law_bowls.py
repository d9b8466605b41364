"""The optimum of surfaces that turn, with no formula: on generated bowls, and on measured learning rates."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import sem
from threadpoolctl import threadpool_limits

import ladder
from benchmarks.measure import Goal, show
from ladder.arrays import Floats

_STUDIES, _SEED = 40, 31
_TOKENS = np.array([2e9, 4e9, 8e9, 2e10])
_BUDGETS = {"inside": 1e10, "beyond": 2e11}
_TUNED = {"rate": 6e-4, "batch": 128}  # the middle of each grid

Verdicts = dict[str, float]  # for each kind of interval, the share of them that hold the truth


def _held(best: pd.Series, truths: dict[str, float]) -> float:
    return float(np.mean([best[f"{name}_lower"] <= truth <= best[f"{name}_upper"] for name, truth in truths.items()]))


def _tuning(rng: np.random.Generator, lopsided: bool) -> Verdicts:
    """Loss against tokens, a learning rate and a batch size, whose best values are powers of the tokens.

    A `lopsided` bowl is steeper on one side, in a way that no built-in law is, and its runs lie on no grid.
    """
    steps = np.array(list(itertools.product(np.linspace(-1.4, 1.4, 5), repeat=2)))
    tokens, places = np.repeat(_TOKENS, len(steps)), np.tile(steps, (_TOKENS.size, 1))
    if lopsided:
        places = rng.uniform(-1.4, 1.4, places.shape)
    bottom, exponents = rng.uniform(-0.4, 0.4, 2), rng.uniform([-0.2, 0.2], [0.3, 0.6])

    def best_places(budget: Floats) -> Floats:
        return bottom + exponents * np.log(budget[:, None] / 6e9)

    gaps = places - best_places(tokens)
    squares = 2 * (np.expm1(0.7 * gaps) - 0.7 * gaps) / 0.7**2 if lopsided else gaps**2
    depths = rng.uniform(0.01, 0.04, 2)
    height = squares @ depths + rng.uniform(-0.5, 0.5) * np.prod(np.sqrt(depths) * gaps, axis=1)
    loss = 1.9 + 0.5 * (tokens / 6e9) ** -rng.uniform(0.25, 0.45) + height
    x = pd.DataFrame(np.exp(places) * list(_TUNED.values()), columns=list(_TUNED)).assign(tokens=tokens)
    fitted = ladder.LadderRegressor().fit(x, loss * np.exp(rng.uniform(0.001, 0.004) * rng.normal(size=loss.size)))

    verdicts = {}
    for where, budget in _BUDGETS.items():
        best = fitted.optimum(given="tokens", at=budget).iloc[0]
        truths = np.exp(best_places(np.array([budget]))[0]) * list(_TUNED.values())
        verdicts[f"the optimum, {where}"] = _held(best, dict(zip(_TUNED, truths, strict=True)))
        verdicts[f"its exponent, {where}"] = _held(
            best, {"exponent_rate": exponents[0], "exponent_batch": exponents[1]}
        )
    return verdicts


def _process(rng: np.random.Generator) -> Verdicts:
    """A yield that is a quadratic in time and heat: a central composite design of 13 runs, or a grid of 25."""
    corners = list(itertools.product((-1, 1), repeat=2))
    composite = np.concatenate([corners, np.sqrt(2) * np.eye(2), -np.sqrt(2) * np.eye(2), np.zeros((5, 2))])
    grid = np.array(list(itertools.product(np.linspace(-1.4, 1.4, 5), repeat=2)))
    places = composite if rng.random() < 0.5 else grid
    peak, depths = rng.uniform(-0.5, 0.5, 2), rng.uniform(1, 3, 2) * rng.choice([1, 3])
    gaps = np.sqrt(depths) * (places - peak)
    y = 80 - np.sum(gaps**2, axis=1) + rng.uniform(-0.8, 0.8) * gaps.prod(axis=1)
    middle, step = np.array([40, 120]), rng.uniform([5, 10], [15, 30])
    x = pd.DataFrame(middle + step * places, columns=["minutes", "celsius"])
    fitted = ladder.LadderRegressor().fit(x, y + rng.uniform(0.1, 0.5) * rng.normal(size=y.size))
    truths = dict(zip(x, middle + step * peak, strict=True))
    return {"the optimum, inside": _held(fitted.optimum(maximum=True).iloc[0], truths)}


FAMILIES: dict[str, Callable[[np.random.Generator], Verdicts]] = {
    "tuning": partial(_tuning, lopsided=False),
    "lopsided tuning": partial(_tuning, lopsided=True),
    "process": _process,
}


def _generated() -> Iterator[Goal]:
    rows = []
    for family, study in FAMILIES.items():
        verdicts = pd.DataFrame(study(np.random.default_rng([_SEED, number])) for number in range(_STUDIES))
        rows += [[family, what, shares.mean(), sem(shares)] for what, shares in verdicts.items()]
    table = pd.DataFrame(rows, columns=["bowls", "interval for", "coverage", "its error"])
    show(f"Coverage of 90% intervals in {_STUDIES} studies of each kind", table)
    for what in ("the optimum", "its exponent"):
        coverage = table["coverage"][table["interval for"].str.startswith(what)].mean()
        yield Goal(f"coverage on generated bowls for {what}", coverage, 0.85, 0.97)


def _measured(folder: Path) -> Iterator[Goal]:
    """Each model is fitted without its largest number of tokens, and asked for the best run there."""
    for model, runs in pd.read_csv(folder / "learning_rates.csv").groupby("model"):
        budget = runs["tokens"].max()
        smaller, largest = runs[runs["tokens"] < budget], runs[runs["tokens"] == budget]
        fitted = ladder.LadderRegressor().fit(smaller[["tokens", "lr", "batch"]], smaller["loss"])
        table = fitted.optimum(given="tokens", at=budget)
        show(f"The optimum of {model}", table.filter(regex="lr|batch").T.reset_index())
        best = table.iloc[0]
        distances = np.hypot(np.log(largest["lr"] / best["lr"]), np.log(largest["batch"] / best["batch"]))
        excess = largest["loss"][distances.idxmin()] / largest["loss"].min() - 1
        yield Goal(f"{model}: loss of the run nearest to the optimum, in % above the best", 100 * excess, most=0.1)
        limits = best[["lr_lower", "lr_upper", "batch_lower", "batch_upper"]].to_numpy(float)
        yield Goal(f"{model}: open limits", np.sum((limits == 0) | ~np.isfinite(limits)), most=0)


def run(folder: Path | None) -> Iterator[Goal]:
    with warnings.catch_warnings(action="ignore", category=ladder.LadderWarning), threadpool_limits(1):
        goals = list(_generated())
        if folder is not None:
            goals += _measured(folder)
    return iter(goals)
