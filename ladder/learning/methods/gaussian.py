"""The preset `gaussian`: the paper's ladder in any dimension, told nothing of its target. See docs/gaussian.md."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ladder.arrays import Floats
from ladder.errors import MAX_DIMENSION, LadderError
from ladder.learning.gaussian import levels
from ladder.learning.gaussian.model import GaussianLadder
from ladder.learning.gaussian.state import State
from ladder.learning.methods.protocol import Method
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.problem.samples import Samples
from ladder.problem.scales import DEFAULT_SCALES, GivenScales, Scales

_MOST_CHOSEN_LEVELS = 20  # data of a wider range get wider scales


class Gaussian(Method[GaussianLadder]):
    most_dimensions = MAX_DIMENSION
    unchains = True
    defaults: ClassVar[Mapping[str, Any]] = {"width": 800}
    ignores = ("base", "layer", "radius", "precision", "budget", "temperature", "draws", "M1", "M2")

    def check(self, task: Task) -> None:
        if task.recipe.monotone is not None:
            raise LadderError("monotone needs preset auto")
        if task.recipe.limits is not None:
            raise LadderError("limits needs preset auto")
        if task.recipe.knots not in (None, *levels.PULLED_BACK):
            raise LadderError(f"under gaussian, knots must be domain or band, not {task.recipe.knots}")

    def choose_scales(self, x: Floats, given: GivenScales) -> Scales:
        """Unless they are given, there are enough scales to reach down to the smallest sample."""
        if not x.any():
            raise LadderError("every x lies at the origin, so there is no scale to learn on")
        if given.depth is not None:
            return given.holding(x)
        x_max = GivenScales(given.x_max).holding(x).x_max
        x_min, beta = given.x_min or float(np.abs(x[x != 0]).min()), given.beta or DEFAULT_SCALES.beta
        depth = max(1, math.ceil(math.log(x_max / x_min, beta) - 1e-9))
        if given.beta is None and (given.x_min is not None or depth > _MOST_CHOSEN_LEVELS):
            return Scales.spanning(x_min, x_max, min(depth, _MOST_CHOSEN_LEVELS))
        return Scales(x_max, beta, depth)

    def start(self, task: Task, samples: Samples | None) -> GaussianLadder:
        assert samples is not None
        return levels.start(task, samples)

    def train_level(
        self, model: GaussianLadder, samples: Samples, task: Task, rng: np.random.Generator
    ) -> GaussianLadder:
        return levels.train_level(model, samples, task, rng)

    def restore(self, model: Predictor, state: Mapping[str, np.ndarray]) -> GaussianLadder:
        return GaussianLadder.of(model, State(**state))
