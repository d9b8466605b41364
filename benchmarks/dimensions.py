"""The preset `gaussian`: its risk against an exact Gaussian process, its intervals, certificate, time and memory."""

import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory
from threadpoolctl import threadpool_limits

from benchmarks.exact_process import exact_process
from benchmarks.measure import Goal, geometric_mean, keep, show
from ladder.experiment.config.run import Run, resolve
from ladder.experiment.config.settings import Role, Settings
from ladder.experiment.job import Measuring
from ladder.experiment.measuring.certifying import certificates
from ladder.experiment.measuring.held_out import Assessment
from ladder.learning.evaluation import evaluate, risk_of
from ladder.learning.predictor import Predictor
from ladder.learning.training import climb_to_top, start
from ladder.problem.samples import Samples
from ladder.problem.sources import Split

SEEDS = range(5)
POINTS = 1024
# Dimension, samples, noise and bend.
RANDOM = [
    (2, 2000, 0, 1),
    (2, 2000, 0, 3),
    (2, 2000, 0.02, 1),
    (4, 2000, 0, 1),
    (4, 2000, 0.02, 1),
    (8, 3000, 0, 1),
    (8, 3000, 0.02, 1),
]
# Each coordinate is bent by the next ones, round the ring: a is this one, and b and c follow it.
SMOOTH = {
    "sine": "{a} + 0.3*sin(2*{b} + 0.5) - 0.3*sin(0.5)",
    "polynomial": "{a} + 0.2*{a}*{b} + 0.1*{c}**3",
    "exponential": "{a}*exp(0.3*{b}) + 0.1*expm1({c})",
}


def _run(**settings: Any) -> Run:
    return resolve(Settings(preset="gaussian", **settings))


def _train(run: Run, samples: Samples) -> Predictor:
    return climb_to_top(start(run.task, samples), samples, run.task)


def _peer_risk(settings: dict[str, Any]) -> float:
    run = _run(**settings)
    samples = run.source.read().training
    return risk_of(
        exact_process(samples.x, samples.y, run.truth.noisy).predict, run.truth.function, run.distribution, POINTS
    )


def _measure(settings: dict[str, Any], cache: Memory) -> dict[str, float]:
    run = _run(**settings)
    samples = run.source.read().training
    model, new = _train(run, samples), run.truth.draw(4000, np.random.default_rng(1))
    found, assessment = evaluate(model, run.truth.function, run.distribution, POINTS), Assessment(model, samples, new)
    subject = Measuring(run.task, run.truth, run.filled.values_of(Role.CERTIFICATE))
    bound = certificates(subject, run.task, model, Split(samples))["certificate"].values
    return {
        "risk": found.risk,
        "peer": cache.cache(_peer_risk)(settings) if run.columns > 1 else np.nan,
        "off band": found.dilation_error_off_band[-1] / found.dilation_error_off_band_untrained[-1],
        "coverage": assessment.coverage if run.truth.noisy else np.nan,
        "certificate": bound / (assessment.error(relative=False) if run.truth.noisy else found.risk),
    }


def _over_seeds(label: dict[str, Any], settings: dict[str, Any], cache: Memory) -> dict[str, Any]:
    runs = pd.DataFrame([_measure(settings | {"seed": seed}, cache) for seed in SEEDS])
    logs = np.log(runs[["risk", "peer"]].assign(ratio=runs["risk"] / runs["peer"]))
    return label | {
        **np.exp(logs.mean()),
        "its error": np.exp(logs["ratio"].mean()) * logs["ratio"].sem(),
        "off band, over h_0": runs["off band"].max(),
        "coverage": runs["coverage"].mean(),
        "least certificate over error": runs["certificate"].min(),
    }


def _ring(pattern: str, dimension: int) -> list[str]:
    names = [f"x{1 + i % dimension}" for i in range(dimension + 2)]
    return [pattern.format(a=names[i], b=names[i + 1], c=names[i + 2]) for i in range(dimension)]


def accuracy(folder: Path | None) -> Iterator[Goal]:
    cache = Memory(folder, verbose=0)
    line = pd.DataFrame([_over_seeds({"noise": noise}, {"noise": noise}, cache) for noise in (0, 0.02)])
    show("The default problem", line.dropna(axis=1, how="all"))
    yield Goal("risk on the default problem", line["risk"][0], most=1e-9)
    yield Goal("the same with 2% noise", line["risk"][1], most=3.3e-5)
    rows = []
    for p, n, noise, bend in RANDOM:
        settings = {"target": "random", "dimension": p, "samples": n, "noise": noise, "parameters": {"bend": bend}}
        rows.append(_over_seeds({"p": p, "n": n, "noise": noise, "bend": bend}, settings, cache))
    show("The family `random`", random := pd.DataFrame(rows))
    rows = []
    for family, pattern in SMOOTH.items():
        for p, noise in ((2, 0), (4, 0), (4, 0.02)):
            settings = {"target": _ring(pattern, p), "samples": 2000, "noise": noise}
            rows.append(_over_seeds({"family": family, "p": p, "n": 2000, "noise": noise}, settings, cache))
    show("Smoother families, with 2,000 samples", smooth := pd.DataFrame(rows))
    every = pd.concat([line.assign(family="tanh", p=1), random.assign(family="random"), smooth])
    keep(every[["family", "p", "n", "noise", "bend", "risk", "peer", "ratio", "its error", "coverage"]], "maps")
    for noise, most_mean, most in ((0, 0.8, 1), (0.02, 1.1, 1.3)):
        ratios = every["ratio"][every["noise"] == noise].dropna()
        what = f"risk over the exact process's with a noise of {noise:g}"
        yield Goal(f"{what}, as a geometric mean", geometric_mean(ratios), most=most_mean)
        yield Goal(f"{what}, at worst", ratios.max(), most=most)
    yield Goal("the last level off its band, over h_0, at worst", every["off band, over h_0"].max(), most=1)
    yield Goal("least coverage of 90% intervals", every["coverage"].min(), least=0.85)
    yield Goal("greatest coverage", every["coverage"].max(), most=0.95)
    yield Goal("least certificate over the error that it bounds", every["least certificate over error"].min(), least=1)


def speed() -> Iterator[Goal]:
    with threadpool_limits(1):
        yield from _speed()


def _speed() -> Iterator[Goal]:
    """In processor time, at p = 4 with 2% noise."""
    rows = []
    for size in (10**4, 10**5, 10**6):
        run = _run(target="random", dimension=4, samples=size, noise=0.02)
        samples = run.source.read().training
        tracemalloc.start()
        began = time.process_time()
        _train(run, samples)
        rows.append({"n": size, "seconds": time.process_time() - began, "MB": tracemalloc.get_traced_memory()[1] / 1e6})
        tracemalloc.stop()
        if size == 10**4:
            began = time.process_time()
            factorised = exact_process(samples.x, samples.y, noisy=True).factorised
            peer = time.process_time() - began
    show("Training", table := pd.DataFrame(rows))
    print(f"The exact process took {peer:.0f} s at n = 1e4, for {factorised} factorisations.\n")
    yield Goal("times as fast as the exact process, at n = 1e4", peer / table["seconds"][0], least=10)
    yield Goal("time at n = 1e6 over that at 1e5", table["seconds"][2] / table["seconds"][1], most=12)
    yield Goal("MB beyond the samples at n = 1e6", table["MB"][2], most=1000)
