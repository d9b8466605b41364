"""Multiscale entropic training (Section 4): one level at a time, each on its own scale's samples."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.learning.auto.search import fit_level
from ladder.learning.drawing import LevelData, draw_level, with_training_errors
from ladder.learning.level import Level
from ladder.learning.model import Model
from ladder.learning.presets import LevelPlan
from ladder.learning.recipe import Recipe
from ladder.problem.streams import Stage, stream


def train_level(
    model: Model, x: Floats, y: Floats, samples: int, recipe: Recipe, plans: Sequence[LevelPlan] | None
) -> Model:
    """`model` with one more level, from the samples (x, y) of that level's scale, out of `samples` in all.

    Without `plans` the level is chosen by evidence, as the `auto` preset does.
    """
    k = model.depth + 1
    gamma, rng = float(model.scales.gammas[k]), stream(recipe.seed, Stage.TRAINING, k)
    position = (x - model.origin[0]) / gamma
    value = model.output(position, k - 1)
    data = LevelData(position, value, (y - model.origin[1]) / gamma - value, gamma, samples)
    if plans is None:
        level = fit_level(model, data, recipe, rng)
    elif x.size == 0 and recipe.preset == "tight":
        level = Level(temperature=plans[k - 1].temperature)
    else:
        level = draw_level(plans[k - 1], recipe.layer_name, data, rng)
    level = with_training_errors(level, data, model.records[-1])
    if math.isnan(level.log_partition) and level.log_size == 0 and level.temperature > 0:
        total = level.count * level.training_loss if level.count else 0.0
        level = replace(level, log_partition=-total / (samples * level.temperature))
    return model.extended(level)


def train_levels(model: Model, x: Floats, y: Floats, recipe: Recipe, plans: Sequence[LevelPlan] | None) -> Model:
    """Train every level that `model` lacks."""
    scale = model.scales.index(x - model.origin[0]).astype(np.uint8)
    order = np.argsort(scale, kind="stable")
    starts = np.searchsorted(scale[order], np.arange(model.scales.depth + 2))
    for k in range(model.depth + 1, model.scales.depth + 1):
        chosen = order[starts[k] : starts[k + 1]]
        model = train_level(model, x[chosen], y[chosen], x.size, recipe, plans)
    return model
