"""Multiscale entropic training (Section 4): one level at a time, each on its own scale's samples."""

from collections.abc import Sequence
from dataclasses import replace

from ladder.arrays import Floats
from ladder.learning.model import Model
from ladder.learning.presets import LevelPlan
from ladder.learning.recipe import Recipe
from ladder.learning.task import Task
from ladder.problem.samples import Samples
from ladder.problem.streams import Stream, stream


def start(task: Task, samples: Samples | None = None) -> Model:
    """The model of no levels."""
    return replace(task.recipe.method.start(task, samples), settings=task.settings)


def grow(model: Model, task: Task, samples: Samples) -> Model:
    """A trained model on the task's scales, for `climb` to go on from."""
    return replace(task.recipe.method.grow(model, task, samples), settings=task.settings)


def climb(model: Model, samples: Samples, task: Task) -> Model:
    """`model` with one more level, from the samples of its scale. Every level is trained through this function."""
    rng = stream(task.recipe.seed, Stream.TRAINING, model.depth + 1)
    return task.recipe.method.train_level(model, samples, task, rng)


def climb_to_top(model: Model, samples: Samples, task: Task) -> Model:
    """Train every level that `model` lacks."""
    for own in samples.by_scale(model.scales, model.origin[0])[model.depth + 1 :]:
        model = climb(model, own, task)
    return model


def train_level(
    model: Model, x: Floats, y: Floats, samples: int, recipe: Recipe, plans: Sequence[LevelPlan] | None
) -> Model:
    """`climb` for plans of your own; (x, y) are one scale's samples, out of `samples` in all."""
    return climb(model, Samples(x, y), Task(recipe, model.scales, samples, plans=tuple(plans or ())))


def train_levels(model: Model, x: Floats, y: Floats, recipe: Recipe, plans: Sequence[LevelPlan] | None) -> Model:
    """`climb_to_top` for plans of your own."""
    return climb_to_top(model, Samples(x, y), Task(recipe, model.scales, x.size, plans=tuple(plans or ())))
