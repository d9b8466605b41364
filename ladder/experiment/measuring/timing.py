"""The costs that Section 1.2 says the ladder saves, in processor time."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ladder.arrays import Floats, described
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.learning.training import climb
from ladder.problem.samples import Samples
from ladder.problem.sources import Truth
from ladder.problem.streams import Stream, stream

_POINTS = 200_000


@dataclass(frozen=True, eq=False)
class Times:
    levels_measured: float = described("mean number of levels passed by the timed points")
    seconds_per_prediction: float = described("processor time per point, with early exit")
    seconds_per_full_pass: float = described("processor time per point, through every level")
    training_seconds: Floats = described("processor time to train the level", "level")
    separate_seconds: Floats = described("processor time to train levels 1 to k afresh, for user k alone", "level")


def _seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return min(times)


def measure_times(task: Task, truth: Truth | None, model: Predictor, samples: Samples) -> Times:
    rng = stream(task.recipe.seed, Stream.TIMING)
    points = rng.permutation(truth.distribution.sample(_POINTS, rng)[0]) if truth else rng.choice(samples.x, _POINTS)
    by_scale = samples.by_scale(model.scales, model.ruler)

    def train(first: int, last: int) -> None:
        trained = model.truncated(first - 1)
        for own in by_scale[first : last + 1]:
            trained = climb(trained, own, task)

    levels = range(1, model.depth + 1)
    return Times(
        float(model.levels_used(points).mean()),
        _seconds(lambda: model.predict(points), 7) / _POINTS,
        _seconds(lambda: model.predict(points, early_exit=False), 7) / _POINTS,
        np.array([_seconds(partial(train, k, k), 2) for k in levels]),
        np.array([_seconds(partial(train, 1, k), 2) for k in levels]),
    )
