"""Multiscale entropic training (Section 4): one level at a time, each on its own scale's samples."""

from collections.abc import Sequence

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.methods.protocol import Trained
from ladder.learning.predictor import Predictor
from ladder.learning.presets import LevelPlan
from ladder.learning.recipe import Recipe
from ladder.learning.task import Task
from ladder.problem.samples import Samples
from ladder.problem.streams import Stream, stream

_ROUNDING = 1e-12  # the edges of a grown ladder's scales are computed anew


def start(task: Task, samples: Samples | None = None) -> Predictor:
    """The model of no levels."""
    return task.recipe.method.start(task, samples).changed(settings=task.settings)


def grow(model: Trained, task: Task, samples: Samples) -> Trained:
    """A trained model on the task's scales, for `climb` to go on from."""
    return task.recipe.method.grow(model, task, samples).changed(settings=task.settings)


def refine(model: Trained, samples: Samples, task: Task) -> Trained:
    """`model` with those of the samples that lie within its trained scales, but beyond the data that it has seen."""
    sizes = model.ruler.sizes(samples.x)
    new = (sizes >= model.frontier) & (sizes < model.scales.edges[model.depth])
    if model.frontier >= model.scales.edges[model.depth] * (1 - _ROUNDING) or not new.any():
        return model
    return task.recipe.method.refine(model, samples[new], task)


def climb(model: Trained, samples: Samples, task: Task) -> Trained:
    """`model` with one more level, from the samples of its scale. Every level is trained through this function."""
    trained = task.recipe.method.train_level(model, samples, task, task.stream(model.depth + 1))
    if trained.depth != model.depth + 1:
        raise LadderError(
            f"train_level of {task.recipe.preset} must return a model with one more level: "
            "use model.advanced(state), or in a stack of layers model.extended(level)"
        )
    return trained.with_count(samples.size)


def climb_to_top(model: Trained, samples: Samples, task: Task) -> Trained:
    """Train every level that `model` lacks."""
    revises = not model.depth and task.recipe.method.revises(task)
    for own in samples.by_scale(model.scales, model.ruler)[model.depth + 1 :]:
        model = climb(model, own, task)
    return revise(model, samples, task) if revises else model


def revise(model: Trained, samples: Samples, task: Task) -> Trained:
    """The finished ladder, once each scale has had the use of all the samples."""
    return task.recipe.method.revise(model, samples, task, stream(task.recipe.seed, Stream.REVISION))


def train_level(
    model: Trained, x: Floats, y: Floats, samples: int, recipe: Recipe, plans: Sequence[LevelPlan] | None
) -> Trained:
    """`climb` for plans of your own; (x, y) are one scale's samples, out of `samples` in all."""
    return climb(model, Samples(x, y), Task(recipe, model.scales, samples, plans=tuple(plans or ())))


def train_levels(model: Trained, x: Floats, y: Floats, recipe: Recipe, plans: Sequence[LevelPlan] | None) -> Trained:
    """`climb_to_top` for plans of your own."""
    return climb_to_top(model, Samples(x, y), Task(recipe, model.scales, x.size, plans=tuple(plans or ())))
