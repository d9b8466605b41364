"""Eleven families of curves, most of which are still bending where their data end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import gmean

import ladder
from benchmarks import curve_peers
from benchmarks.curve_data import Split
from benchmarks.measure import Goal, keep, show
from ladder.arrays import Floats

Range = tuple[float, float]
_IN_LOGARITHM = ("k", "d")  # these constants are drawn evenly in their logarithm
_SIZES, _NOISES = (10, 40), (0.01, 0.04)
_HELD_OUT = 5
_COUNT, _SEED = 200, 1  # the constants were chosen with seed 0
# The mean RMSLE of release c8ce38b on those curves, in the order of the families. The goals are set against it.
_RELEASED = (0.2339, 0.1969, 0.2118, 0.2503, 0.211, 0.06028, 0.0403, 0.02729, 0.02908, 0.2043, 0.05029)


@dataclass(frozen=True)
class Family:
    """`truth` takes x and the constants, which are drawn from `ranges`. x runs from `first` to 1, and on to `last`."""

    truth: Callable[..., Floats]
    ranges: dict[str, Range]
    first: float = 1e-3
    last: float = 10.0
    even: bool = False  # whether x is spaced evenly, and not evenly in its logarithm
    size: int | None = None


FAMILIES = {
    "overhead": Family(lambda x, b, k: k**b + x**b, {"b": (1, 3), "k": (0.02, 0.2)}),
    "two terms": Family(
        lambda x, a, c, k: (x / k) ** a + (x / k) ** (a + c), {"a": (0.5, 1), "c": (0.7, 1.3), "k": (0.1, 0.6)}
    ),
    "datum": Family(lambda x, d, b: (x - d) ** b, {"d": (1, 100), "b": (1.3, 2.5)}, 0.15, 2, even=True),
    "tail": Family(lambda x, k, m: np.exp(-k * x) - np.exp(-m * k * x), {"k": (1.5, 3), "m": (5, 20)}, 0.01, 2),
    "ceiling": Family(lambda x, k, h, f: f + 1 / (1 + (k / x) ** h), {"k": (0.1, 0.5), "h": (0.8, 2), "f": (0, 0.3)}),
    "floor": Family(lambda x, a, f: f + x**-a, {"a": (0.2, 0.8), "f": (0.5, 3)}),
    "n log n": Family(lambda x: x * np.log(2e4 * x), {}),
    "power": Family(lambda x, a: x**a, {"a": (-2, 2)}),
    "gentle power": Family(lambda x, a: x**a, {"a": (-0.3, -0.05)}),
    "broken": Family(
        lambda x, a, c, k, way: x**a * (1 + (x / k) ** 4) ** (np.sign(way) * c / 4),
        {"a": (-1, 1), "c": (0.3, 0.8), "k": (0.03, 0.2), "way": (-1, 1)},
    ),
    "warm-up": Family(
        lambda x, a, k: 3 + 5 / (1 + 100 * x) ** a + 2.5 / (1 + (x / k) ** 4),
        {"a": (0.4, 0.6), "k": (0.05, 0.15)},
        last=4,
        even=True,
        size=200,
    ),
}


@dataclass(frozen=True, eq=False)
class Drawn(Split):
    """One curve's noisy rows, and those beyond them by which its forecast is scored."""

    constants: dict[str, float]


def _log_uniform(rng: np.random.Generator, between: Range) -> float:
    return float(np.exp(rng.uniform(*np.log(between))))


def draw(name: str, count: int, seed: int) -> Iterator[Drawn]:
    family, rng = FAMILIES[name], np.random.default_rng([seed, list(FAMILIES).index(name)])
    spaced = np.linspace if family.even else np.geomspace
    for _ in range(count):
        constants = {
            key: _log_uniform(rng, between) if key in _IN_LOGARITHM else rng.uniform(*between)
            for key, between in family.ranges.items()
        }
        size, noise = family.size or round(_log_uniform(rng, _SIZES)), rng.uniform(*_NOISES)
        x = np.append(spaced(family.first, 1, size), spaced(1, family.last, _HELD_OUT + 1)[1:]) + constants.get("d", 0)
        y = family.truth(x, **constants) * np.exp(noise * rng.normal(size=x.size))
        yield Drawn(x[:size], y[:size], x[size:], y[size:], constants)


def rmsle(predicted: Floats, y: Floats) -> float:
    return float(np.sqrt(np.mean(np.minimum(np.abs(np.log(np.maximum(predicted, 1e-300) / y)), 3) ** 2)))


def score(curve: Split) -> dict[str, float]:
    """The forecast's RMSLE, the coverage and the width in log y of its 90% intervals, and whether a law was found."""
    model = ladder.train(curve.x, curve.y, preset="auto")
    lower, upper = model.predict_interval(curve.new_x, 0.9, "extrapolate")
    return {
        "ladder": rmsle(model.predict(curve.new_x, "extrapolate"), curve.new_y),
        "cover": float(np.mean((lower <= curve.new_y) & (curve.new_y <= upper))),
        "width": float(np.minimum(np.log(upper / lower), 3).mean()),
        "law found": getattr(model, "law", None) is not None,
    }


def run(cache: Path | None) -> Iterator[Goal]:
    rows = {}
    for name in FAMILIES:
        curves = list(draw(name, _COUNT, _SEED))
        scores = pd.DataFrame(map(score, curves))
        peer = Memory(cache, verbose=0).cache(curve_peers.predict)("mgcv", curves)
        scores["mgcv"] = [rmsle(predicted, curve.new_y) for predicted, curve in zip(peer, curves, strict=True)]
        rows[name] = {**scores.mean(), "standard error": scores["ladder"].sem()}
    table = pd.DataFrame(rows).T[["ladder", "standard error", "mgcv", "cover", "law found"]]
    ratios = table["ladder"] / _RELEASED
    show(f"Mean RMSLE of {_COUNT} forecasts", table.assign(**{"over c8ce38b": ratios}).reset_index(names="family"))
    keep(table.reset_index(names="family"), "curves_families")
    yield Goal("families: error over mgcv's", gmean(table["ladder"] / table["mgcv"]), most=1)
    yield Goal("families: error over c8ce38b's", gmean(ratios), most=0.7)
    yield Goal("families: the same for the worst", ratios.max(), most=1.25)
    yield Goal("families: coverage of 90% intervals", table["cover"].mean(), 0.85, 0.97)
