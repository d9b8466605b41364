"""The task for samples that are given as arrays. Unless a method needs a target, there is no run behind it."""

from collections.abc import Mapping
from typing import Any

from ladder.experiment.config.formulas import with_parameters
from ladder.experiment.config.run import Run, check_combination, recipe_of, with_method
from ladder.experiment.config.settings import Settings
from ladder.experiment.config.values import validate
from ladder.learning.methods import find_method
from ladder.learning.task import Task
from ladder.problem.samples import Samples
from ladder.problem.scales import Scales


def _columns(samples: Samples) -> int:
    return samples.x.shape[1] if samples.x.ndim > 1 else 1


def settings_for(samples: Samples, given: Mapping[str, Any], several_inputs: bool) -> Settings:
    """Checked, and with the preset that the samples call for."""
    settings = with_method(validate(Settings, {**given, "samples": samples.size}), several_inputs)
    check_combination(settings, _columns(samples))
    return settings


def task_for(samples: Samples, settings: Settings, scales: Scales) -> Task:
    method, columns = find_method(settings.preset), _columns(samples)
    if method.needs_target:
        return Run(settings, scales).task
    recipe = recipe_of(with_parameters(settings), samples.size)
    stored = {"x_max": scales.x_max, "beta": scales.beta, "depth": scales.depth, **vars(recipe)}
    stored["dimension"] = columns if columns > 1 else None
    if method.revision:
        stored["revision"] = method.revision
    return Task(recipe, scales, samples.size, settings=stored, columns=columns)
