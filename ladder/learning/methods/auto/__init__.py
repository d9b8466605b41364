"""The preset `auto`, which knows only the data."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, ClassVar

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.auto.assumptions import broken_assumptions
from ladder.learning.auto.search import fit_level
from ladder.learning.auto.side import State
from ladder.learning.auto.start import choose_scales, fit_base
from ladder.learning.drawing import LevelData, with_training_errors
from ladder.learning.methods.protocol import Method
from ladder.learning.model import Model
from ladder.learning.recipe import NAMED_TEMPERATURES, SCHEDULES
from ladder.learning.task import Task
from ladder.problem.samples import Samples
from ladder.problem.scales import GivenScales, Scales

_MAX_REACH = 200


class Auto(Method):
    defaults: ClassVar[Mapping[str, Any]] = {"knots": "quantile", "layer": "ramp"}
    ignores = ("base",)

    def check(self, task: Task) -> None:
        recipe = task.recipe
        if recipe.temperature in NAMED_TEMPERATURES or recipe.layer == "finite":
            what = "layer finite" if recipe.layer == "finite" else f"temperature {recipe.temperature}"
            raise LadderError(f"{what} is computed from the target, so it needs preset paper or tight")
        for level in range(1, task.scales.depth + 1):
            budget = {key: recipe.value(key, level, task.scales, task.size) for key in SCHEDULES}["budget"]
            if recipe.layer_name == "ramp" and budget is not None and budget > _MAX_REACH:
                raise LadderError(f"under preset auto the budget is the lattice's reach, at most 200, not {budget:g}")

    def choose_scales(self, x: Floats, given: GivenScales) -> Scales:
        return choose_scales(x, **asdict(given))

    def notes(self, task: Task, samples: Samples) -> list[str]:
        return broken_assumptions(samples.x, samples.y, task.recipe.origin)

    def start(self, task: Task, samples: Samples | None) -> Model:
        assert samples is not None
        return fit_base(samples.x, samples.y, task.scales, task.recipe.origin)

    def train_level(self, model: Model, samples: Samples, task: Task, rng: np.random.Generator) -> Model:
        data = LevelData.of(model, samples, task.size)
        level, state = fit_level(model, data, task.recipe, rng)
        return replace(model.extended(with_training_errors(level, data, model.records[-1])), state=state)

    def restore(self, model: Model, state: Mapping[str, np.ndarray]) -> Model:
        return replace(model, state=State(**state))
