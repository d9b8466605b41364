"""The sampler and the predictor against NumPy and scikit-learn."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression

import ladder
from benchmarks.measure import Goal, race, show
from ladder.gibbs import StepGibbs
from ladder.problem.distribution import PowerLaw
from ladder.problem.scales import Scales

POINTS = 10**6


def _draw(inverse_temperature: float, rng: np.random.Generator) -> list[float]:
    width, budget = 64, 100_000
    cell = rng.integers(0, width + 1, 10_000)
    residual = 0.3 * budget * (cell / 32 - 1) ** 3 + rng.normal(0, 100, cell.size)
    table = rng.normal(size=(width + 1, 2 * budget + 1))
    return race(
        lambda: StepGibbs(cell, residual, width, budget, inverse_temperature).sample(rng, 1),
        lambda: np.logaddexp.accumulate(table, axis=1),
    )


def _trained(depth: int, rng: np.random.Generator) -> tuple[ladder.Model, IsotonicRegression, np.ndarray]:
    law = PowerLaw(Scales(1.0, 2.0, depth), 2.0)
    x = law.sample(100_000, rng)[0]
    y = np.tanh(x) * (1 + 0.02 * rng.normal(size=x.size))
    with warnings.catch_warnings(action="ignore", category=ladder.LadderWarning):  # the largest scales are empty
        model = ladder.train(x, y, depth=depth, base="linear")
    peer = IsotonicRegression(out_of_bounds="clip").fit(x, y)
    return model, peer, rng.permutation(law.sample(POINTS, rng)[0])


def run() -> Iterator[Goal]:
    rng = np.random.default_rng(0)
    draws = {name: _draw(s, rng) for name, s in (("hot", 1e-7), ("warm", 1e-4), ("cold", 1e-1))}
    (model, peer, x), (deep, _, deep_x) = _trained(5, rng), _trained(20, rng)
    predict = race(lambda: model.predict(x), lambda: peer.predict(x), rounds=9)
    early = race(lambda: deep.predict(deep_x), lambda: deep.predict(deep_x, early_exit=False), rounds=9)
    rows = [(f"one {name} draw", ours, "logaddexp.accumulate", theirs) for name, (ours, theirs) in draws.items()]
    rows += [("predict", predict[0], "isotonic", predict[1]), ("early exit", early[0], "every level", early[1])]
    show("Best times", pd.DataFrame(rows, columns=["ladder", "seconds", "against", "its seconds"]))
    yield Goal("the slowest exact draw, in scans of its table", max(a / b for a, b in draws.values()), most=10)
    yield Goal("predict, times as fast as isotonic regression", predict[1] / predict[0], least=8)
    yield Goal("early exit at depth 20, times as fast", early[1] / early[0], least=3)
