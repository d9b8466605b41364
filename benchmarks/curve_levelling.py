"""Growth that levels off, seen to between 70% and 95% of a ceiling of any size, and forecast to twice the largest x."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import gmean

from benchmarks.curve_data import Split
from benchmarks.curve_families import score
from benchmarks.measure import Goal, show
from ladder.arrays import Floats

# Each is a share of the ceiling at a time. The sigmoids start from the share `first` at time 0.
GROWTHS: dict[str, Callable[[Floats, float], Floats]] = {
    "logistic": lambda time, first: 1 / (1 + (1 / first - 1) * np.exp(-time)),
    "Gompertz": lambda time, first: first ** np.exp(-time),
    "1 - exp(-x)": lambda time, first: -np.expm1(-time),
    "tanh": lambda time, first: np.tanh(time),
}
_HELD_OUT = 5
_COUNT, _SEED = 100, 1  # the constants were chosen with seed 0
# The mean RMSLE of version 0.3.0 on those curves, in the order of the growths. The goals are set against it.
_RELEASED = (0.3926, 0.1425, 0.07102, 0.1159)


def _time_to_reach(share: float, name: str, first: float) -> float:
    return brentq(lambda time: GROWTHS[name](time, first) - share, 0, 50)


def draw(name: str, count: int, seed: int) -> Iterator[Split]:
    """Curves of 10 to 40 rows, mostly evenly spaced, with 1% to 4% of noise that is proportional or of one size."""
    rng = np.random.default_rng([seed, list(GROWTHS).index(name)])
    for _ in range(count):
        first, ceiling, time_unit = 10 ** rng.uniform([-2.3, -2, -1], [-1, 5, 3])
        last = _time_to_reach(rng.uniform(0.7, 0.95), name, first)
        size, noise = rng.integers(10, 41), rng.uniform(0.01, 0.04)
        spaced = np.linspace if rng.uniform() < 0.75 else np.geomspace
        time = np.append(spaced(last / size, last, size), np.linspace(last, 2 * last, _HELD_OUT + 1)[1:])
        truth = GROWTHS[name](time, first)
        errors = noise * rng.normal(size=time.size)
        share = truth * np.exp(errors) if rng.uniform() < 0.75 else truth + errors / 2
        x, y = time * time_unit, share * ceiling
        yield Split(x[:size], y[:size], x[size:], y[size:])


def run() -> Iterator[Goal]:
    rows = {}
    for name in GROWTHS:
        scores = pd.DataFrame(map(score, draw(name, _COUNT, _SEED)))
        rows[name] = {**scores.mean(), "standard error": scores["ladder"].sem()}
    table = pd.DataFrame(rows).T[["ladder", "standard error", "cover", "law found"]]
    ratios = table["ladder"] / _RELEASED
    show(f"Mean RMSLE of {_COUNT} forecasts", table.assign(**{"over 0.3.0": ratios}).reset_index(names="growth"))
    yield Goal("levelling off: error over version 0.3.0's", gmean(ratios), most=0.6)
    yield Goal("levelling off: the same for Gompertz curves", ratios["Gompertz"], most=0.4)
    yield Goal("levelling off: coverage of 90% intervals", table["cover"].mean(), 0.85, 0.97)
