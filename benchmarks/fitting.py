"""The estimator's time and memory against histogram boosting, on two threads each."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import ladder
from benchmarks.measure import Goal, race, show
from ladder.arrays import Floats
from ladder.problem.distribution import PowerLaw
from ladder.problem.scales import Scales

SIZES = (250_000, 1_000_000, 4_000_000)


def _data(size: int, noise: str) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(0)
    x = rng.permutation(PowerLaw(Scales(1.0, 2.0, 5), 2.0).sample(size, rng)[0])
    return x[:, None], np.tanh(x) * (1 + 0.02 * getattr(rng, noise)(size=size))


def _growth(size: int) -> tuple[float, float]:
    """Seconds to fit, and the most bytes that the fit holds."""
    fit = partial(ladder.LadderRegressor().fit, *_data(size, "normal"))
    (seconds,) = race(fit, rounds=2)
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def run() -> Iterator[Goal]:
    rows = []
    for noise in ("normal", "laplace"):
        x, y = _data(10**6, noise)
        both = (ladder.LadderRegressor(), HistGradientBoostingRegressor(loss="absolute_error", random_state=0))
        fit = race(*(partial(each.fit, x, y) for each in both), rounds=3)
        predict = race(*(partial(each.predict, x) for each in both), rounds=3)
        rows.append((noise, *fit, *predict))
        yield Goal(f"fit with {noise} noise, time over boosting's", fit[0] / fit[1], most=1)
        yield Goal(f"predict with {noise} noise, times as fast as boosting", predict[1] / predict[0], least=50)
    columns = ["noise", "fit", "boosting's fit", "predict", "boosting's predict"]
    show("Seconds for a million points", pd.DataFrame(rows, columns=columns))

    seconds, memory = np.array([_growth(size) for size in SIZES]).T
    show("Growth with n", pd.DataFrame({"n": SIZES, "seconds": seconds, "MB": memory / 1e6}))
    for name, values in (("time", seconds), ("memory", memory)):
        yield Goal(f"{name} grows as n to the power", np.polyfit(np.log(SIZES), np.log(values), 1)[0], most=1.15)
