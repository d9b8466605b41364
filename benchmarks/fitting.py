"""The estimator's time and memory against boosting, isotonic regression and a Gaussian process."""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.isotonic import IsotonicRegression
from threadpoolctl import threadpool_limits

import ladder
from benchmarks.curve_peers import gaussian_process
from benchmarks.curve_shapes import generate
from benchmarks.measure import Goal, race, show
from ladder.arrays import Floats
from ladder.problem.distribution import PowerLaw
from ladder.problem.scales import Scales

SIZES = (100_000, 1_000_000, 10_000_000)


def _race(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """In processor time on one thread, which depends little on the machine's other work or its number of cores."""
    with threadpool_limits(1):
        return race(*works, rounds=rounds, clock=time.process_time)


def _data(size: int, noise: str) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(0)
    x = rng.permutation(PowerLaw(Scales(1.0, 2.0, 5), 2.0).sample(size, rng)[0])
    return x[:, None], np.tanh(x) * (1 + 0.02 * getattr(rng, noise)(size=size))


def _growth(size: int) -> tuple[float, float]:
    """Seconds to fit, and the most bytes that the fit holds."""
    fit = partial(ladder.LadderRegressor().fit, *_data(size, "normal"))
    (seconds,) = _race(fit, rounds=2)
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def _million(noise: str) -> Iterator[tuple[str, float, str, float, float]]:
    """The work, our seconds, the peer, its seconds, and how many times as fast we should be."""
    x, y = _data(10**6, noise)
    own, boosting = ladder.LadderRegressor(), HistGradientBoostingRegressor(loss="absolute_error", random_state=0)
    ours, theirs = _race(partial(own.fit, x, y), partial(boosting.fit, x, y), rounds=3)
    yield f"fit 1e6 points, {noise} noise", ours, "boosting", theirs, 8
    isotonic = IsotonicRegression(out_of_bounds="clip").fit(x, y)
    ours, theirs = _race(partial(own.predict, x), partial(isotonic.predict, x), rounds=9)
    yield f"predict 1e6 points, {noise} noise", ours, "isotonic regression", theirs, 8


def _hundred() -> tuple[str, float, str, float, float]:
    """The mean over the generated shapes."""
    times = []
    for curve in generate(seed=1, repeats=1):
        if curve.x.size == 100:
            own = partial(ladder.LadderRegressor().fit, curve.x, curve.y)
            with warnings.catch_warnings(action="ignore"):
                times.append(_race(own, partial(gaussian_process, np.log(curve.x), np.log(curve.y))))
    ours, theirs = np.mean(times, axis=0)
    return "fit 100 points", ours, "the Gaussian process", theirs, 1 / 2


def run() -> Iterator[Goal]:
    rows = [*_million("normal"), *_million("laplace"), _hundred()]
    show("Best times", pd.DataFrame(rows, columns=["ladder", "seconds", "against", "its seconds", "goal"]))
    for work, ours, peer, theirs, least in rows:
        yield Goal(f"{work}, times as fast as {peer}", theirs / ours, least=least)

    seconds, memory = np.array([_growth(size) for size in SIZES]).T
    show("Growth with n", pd.DataFrame({"n": SIZES, "seconds": seconds, "MB": memory / 1e6}))
    for name, values in (("time", seconds), ("memory", memory)):
        yield Goal(f"{name} grows as n to the power", np.polyfit(np.log(SIZES), np.log(values), 1)[0], most=1.15)
