"""The paper's algorithm: each level is one draw from a Gibbs measure whose set and temperature are fixed in advance."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.drawing import LevelData, draw_level, with_training_errors
from ladder.learning.ensemble import Draws, MeanOfDraws
from ladder.learning.level import Level
from ladder.learning.methods.protocol import Method
from ladder.learning.model import Model
from ladder.learning.predictor import Predictor
from ladder.learning.presets import LevelPlan, plan_levels
from ladder.learning.recipe import Recipe
from ladder.learning.task import Task
from ladder.problem.rungs import Decomposition
from ladder.problem.samples import Samples
from ladder.problem.scales import GivenScales, Scales

# Labels whose median error is over this share of their median size are not samples of the target.
_FAR_FROM_TARGET = 0.25


class Planned(Method[Model]):
    """A subclass gives `radius`, and either `temperatures` or a named temperature among its defaults."""

    needs_target = True
    fits_base = False
    unchains = True
    defaults: ClassVar[Mapping[str, Any]] = {"layer": "step", "width": 64}
    ignores: ClassVar[tuple[str, ...]] = ("predictor", "norm", "revise")

    def radius(self, recipe: Recipe, facts: Decomposition, level: int, reach: float, precision: float | None) -> float:
        """ρ_k, where the user gives none. `reach` is M1R, and `precision` is the user's η."""
        raise NotImplementedError

    def temperatures(self, recipe: Recipe, sizes: Floats, samples: int) -> Floats:
        """Every λ_k, where the user gives none. `sizes` are s_k = γ_kρ_k."""
        raise NotImplementedError

    def choose(self, plan: LevelPlan, name: str, data: LevelData, rng: np.random.Generator) -> Level:
        """The level itself, from the planned set of the family `name`."""
        return draw_level(plan, name, data, rng)

    def check(self, task: Task) -> None:
        if task.recipe.knots == "quantile":
            raise LadderError("knots: quantile needs preset auto")
        if task.recipe.monotone is not None:
            raise LadderError("monotone needs preset auto; a target is monotone already")
        if task.recipe.limits is not None:
            raise LadderError("limits needs preset auto")
        if any(task.recipe.origin):
            raise LadderError("origin needs preset auto, as a target passes through (0, 0)")
        self.plan(task)

    def choose_scales(self, x: Floats, given: GivenScales) -> Scales:
        scales = given.fixed()
        if (largest := np.abs(x).max()) >= scales.x_max:
            raise LadderError(f"the data reach |x| = {largest:g}, but must lie below x_max = {scales.x_max:g}")
        return scales

    def plan(self, task: Task, facts: Decomposition | None = None) -> tuple[LevelPlan, ...]:
        truth = task.known
        return plan_levels(task.recipe, truth.target, truth.distribution, facts or truth.decomposition, task.size)

    def notes(self, task: Task, samples: Samples) -> list[str]:
        error = np.median(np.abs(samples.y - task.known.target(samples.x)))
        if error <= _FAR_FROM_TARGET * np.median(np.abs(samples.y)):
            return []
        return [f"the labels are far from the target {task.known.formula}; give target, or use preset='auto'"]

    def start(self, task: Task, samples: Samples | None) -> Model:
        target = task.known.target
        return Model(task.scales, target.slope, target if task.recipe.base == "exact" else None)

    def train_level(self, model: Model, samples: Samples, task: Task, rng: np.random.Generator) -> Model:
        if samples.sigma is not None or (samples.weight is not None and np.unique(samples.weight).size > 1):
            raise LadderError(f"preset {task.recipe.preset} counts every sample alike: weights and sigma need auto")
        plan, name = (task.plans or self.plan(task))[model.depth], task.recipe.layer_name
        if task.recipe.draws == 1:
            data = LevelData.of(model, samples, task.size)
            return model.extended(with_training_errors(self.choose(plan, name, data, rng), data, model.records[-1]))
        mean, levels, errors = MeanOfDraws.of(model, model.state), [], np.zeros(samples.size)
        # The first ladder is the one that a single draw gives.
        for ladder, own in zip(mean.ladders(task.recipe.draws), [rng, *rng.spawn(task.recipe.draws - 1)], strict=True):
            data = LevelData.of(ladder, samples, task.size)
            levels.append(self.choose(plan, name, data, own))
            errors += (levels[-1](data.value, data.position) - data.residual) / task.recipe.draws
        first = with_training_errors(levels[0], data, model.records[-1], errors)
        return mean.with_levels(first, [level.weights for level in levels])

    def restore(self, model: Predictor, state: Mapping[str, np.ndarray]) -> Predictor:
        return MeanOfDraws.of(model, Draws(**state)) if model.settings.get("draws", 1) > 1 else model
