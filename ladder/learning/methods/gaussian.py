"""The preset `gaussian`: the paper's ladder in any dimension, told nothing of its target. See docs/gaussian.md."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ladder.arrays import Floats
from ladder.errors import MAX_DIMENSION, LadderError
from ladder.learning.gaussian import levels
from ladder.learning.gaussian.model import GaussianLadder
from ladder.learning.gaussian.revision import revise
from ladder.learning.gaussian.state import State
from ladder.learning.methods.protocol import Method
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.problem.frame import TableFrame
from ladder.problem.ruler import Ruler
from ladder.problem.samples import Samples
from ladder.problem.scales import DEFAULT_SCALES, GivenScales, Scales

_MOST_CHOSEN_LEVELS = 20  # data of a wider range get wider scales
_FIRST_SCALE_ROWS = 2  # chosen scales leave this many times the rows that the first level needs


class Gaussian(Method[GaussianLadder]):
    most_dimensions = MAX_DIMENSION
    unchains = True
    revision = 1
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

    def scales_for_table(self, x: Floats, ruler: Ruler, given: GivenScales) -> Scales:
        """As many scales as leave the first one enough rows. Any that the user sets are in x's own units, about 0."""
        if given.depth is not None or given.x_min is not None:
            return self.choose_scales(ruler.along(x), given)
        rows = x.reshape(len(x), -1) - ruler.centre
        rows = rows[levels.distinct(rows)[0]]
        frame = TableFrame.of(rows) if given == GivenScales() and not ruler.centre else TableFrame.plain(ruler.columns)
        sizes = np.sort(np.linalg.norm(frame.place(rows), ruler.norm, axis=1))
        if not sizes.any():
            raise LadderError("every x lies at the origin, so there is no scale to learn on")
        x_max, beta = GivenScales(given.x_max).holding(sizes).x_max, given.beta or DEFAULT_SCALES.beta
        first_edge = sizes[sizes > 0][: _FIRST_SCALE_ROWS * levels.enough_rows(ruler.columns)][-1]
        depth = max(1, math.ceil(math.log(x_max / first_edge, beta) - 1e-6))
        if given.beta is None and depth > _MOST_CHOSEN_LEVELS:
            beta, depth = beta ** ((depth - 1) / (_MOST_CHOSEN_LEVELS - 1)), _MOST_CHOSEN_LEVELS
        return Scales(x_max, beta, depth, frame)

    def start(self, task: Task, samples: Samples | None) -> GaussianLadder:
        assert samples is not None
        if task.recipe.knots == "domain" and math.prod(samples.y.shape[1:]) < task.columns:
            raise LadderError("with knots: domain a layer sees only y, which needs at least as many columns as x")
        return levels.start(task, samples)

    def train_level(
        self, model: GaussianLadder, samples: Samples, task: Task, rng: np.random.Generator
    ) -> GaussianLadder:
        return levels.train_level(model, samples, task, rng)

    def grow(self, model: GaussianLadder, task: Task, samples: Samples) -> GaussianLadder:
        shape = (task.columns, math.prod(samples.y.shape[1:]))
        if shape != (model.ruler.columns, model.output_count):
            raise LadderError(
                f"the ladder has {model.ruler.columns} and {model.output_count} columns of x and y, "
                f"but the new samples have {shape[0]} and {shape[1]}"
            )
        return model.on_scales(task.scales)

    def revises(self, task: Task) -> bool:
        """Levels without their chain, or in a plain composition, exist only as frozen ones."""
        return task.recipe.revise and task.recipe.chained and task.recipe.knots != "domain"

    def revise(self, model: GaussianLadder, samples: Samples, task: Task, rng: np.random.Generator) -> GaussianLadder:
        return revise(model, samples, task, rng)

    def restore(self, model: Predictor, state: Mapping[str, np.ndarray]) -> GaussianLadder:
        restored = State.of(state)
        return GaussianLadder.of(model, restored).on_scales(replace(model.scales, frame=restored.chosen_frame()))
