"""The preset `paper`: Section 6 to the letter."""

from collections.abc import Mapping
from typing import Any, ClassVar

from ladder.learning.methods.planned import Planned
from ladder.learning.presets import paper_radius
from ladder.learning.recipe import Recipe
from ladder.problem.rungs import Decomposition


class Paper(Planned):
    defaults: ClassVar[Mapping[str, Any]] = {
        **Planned.defaults,
        "knots": "paper",
        "precision": 0.01,
        "temperature": "corollary2",
    }

    def radius(self, recipe: Recipe, facts: Decomposition, level: int, reach: float, precision: float | None) -> float:
        lipschitz, smoothness = facts.lipschitz_bound[level - 1], facts.smoothness_bound[level - 1]
        return paper_radius(lipschitz, smoothness, reach, recipe.get("width"), precision or self.defaults["precision"])
