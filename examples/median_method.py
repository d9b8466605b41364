"""A training method outside the ladder package: in each cell, take the median of what is left to learn.

From this folder, set `preset: median_method:Medians` in a config, or pass it to `ladder.train`.
"""

from dataclasses import replace

import numpy as np

from ladder.learning.drawing import LevelData
from ladder.learning.level import Level
from ladder.learning.methods.tight import Tight
from ladder.learning.presets import LevelPlan


class Medians(Tight):
    """`tight`'s knots and grid of weights, but no Gibbs measure and no budget."""

    exact = False  # it is no draw from the planned measure, so a run reports no certificate
    ignores = (*Tight.ignores, "temperature", "layer")

    def choose(self, plan: LevelPlan, name: str, data: LevelData, rng: np.random.Generator) -> Level:
        design = plan.design
        if plan.family is None or data.residual.size == 0:
            return Level()  # the identity
        cell = np.searchsorted(design.knots, data.value, side="right")
        seen = np.unique(cell)
        medians = [np.median(data.residual[cell == each]) for each in seen]
        heights = np.interp(np.arange(design.knots.size + 1), seen, medians)  # an empty cell follows its neighbours
        steps = np.diff(np.rint(heights / design.precision), prepend=0)
        return replace(Level.of(design, name, plan.family), weights=steps)
