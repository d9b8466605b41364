"""All that a method is told of a run, apart from its samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ladder.errors import LadderError
from ladder.learning.presets import LevelPlan
from ladder.learning.recipe import Recipe
from ladder.problem.ruler import Ruler
from ladder.problem.rungs import Decomposition
from ladder.problem.scales import Scales
from ladder.problem.sources import Truth
from ladder.problem.streams import Stream, stream


@dataclass(frozen=True)
class Task:
    recipe: Recipe
    scales: Scales
    size: int  # n, the number of training samples in all the scales
    truth: Truth | None = None
    plans: tuple[LevelPlan, ...] | None = field(default=None, compare=False)
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)  # stored in the model
    inherited: int = 0  # the levels that come from a smaller ladder
    columns: int = 1  # of x

    @property
    def known(self) -> Truth:
        """The truth, for a method that needs it."""
        if self.truth is None:
            raise LadderError(
                f"preset {self.recipe.preset} needs a known target: give target beside data, or use preset auto"
            )
        return self.truth

    @property
    def ruler(self) -> Ruler:
        """What measures the size of a sample."""
        return self.recipe.method.ruler(self.recipe, self.columns).in_frame(self.scales.frame)

    def stream(self, level: int) -> np.random.Generator:
        """The randomness of one level, which does not depend on the order of jobs."""
        return stream(self.recipe.seed, Stream.TRAINING, level)

    def planned(self, facts: Decomposition | None = None) -> "Task":
        """With the method's plans, so that they are made once for all the levels."""
        return replace(self, plans=self.recipe.method.plan(self, facts))

    def inexact(self) -> str | None:
        """What declares that its draws are not exact, if anything does."""
        if not self.recipe.method.exact:
            return f"the method {self.recipe.preset}"
        families = [plan.family for plan in self.plans] if self.plans else [self.recipe.factory]
        if not all(getattr(family, "exact", True) for family in families):
            return f"the layer family {self.recipe.layer_name}"
        return None
