"""The preset `tight`: the paper's algorithm, with each level's set fitted to its rung."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ladder.arrays import Floats
from ladder.learning.drawing import LevelData
from ladder.learning.level import Level
from ladder.learning.methods.planned import Planned
from ladder.learning.presets import LevelPlan
from ladder.learning.recipe import Recipe
from ladder.problem.rungs import Decomposition

MARGIN = 1.25  # room in the radius for the error of the levels below
_ROUNDING = 4 * np.finfo(float).eps


class Tight(Planned):
    defaults: ClassVar[Mapping[str, Any]] = {**Planned.defaults, "knots": "domain", "budget": 400}

    def radius(self, recipe: Recipe, facts: Decomposition, level: int, reach: float, precision: float | None) -> float:
        variation = facts.variation[level - 1]
        # A rung below the rounding of the value that it is added to is zero in all but name.
        return MARGIN * variation if variation > _ROUNDING * np.ptp(facts.domain[level - 1]) else 0.0

    def temperatures(self, recipe: Recipe, sizes: Floats, samples: int) -> Floats:
        return sizes / (4 * samples * recipe.get("width"))

    def choose(self, plan: LevelPlan, name: str, data: LevelData, rng: np.random.Generator) -> Level:
        if data.residual.size == 0:  # a uniform draw would only do harm
            return Level(temperature=plan.temperature)
        return super().choose(plan, name, data, rng)
