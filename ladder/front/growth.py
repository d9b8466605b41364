"""Adding levels for larger scales to a trained ladder."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ladder.errors import LadderError, LadderWarning
from ladder.experiment.config.arrays import settings_for, task_for
from ladder.experiment.config.formulas import with_parameters
from ladder.experiment.config.settings import GENERATOR_KEYS, Settings
from ladder.experiment.config.start import check_kept, inherit
from ladder.experiment.config.values import validate
from ladder.front.inputs import checked_samples, has_several_inputs
from ladder.learning.fit_model import REACH, FitModel, just_above
from ladder.learning.level import IN_MEMORY
from ladder.learning.methods import find_method
from ladder.learning.plugins import require_trusted
from ladder.learning.predictor import Predictor
from ladder.learning.training import climb_to_top, grow, refine
from ladder.problem.inputs import Inputs
from ladder.problem.scales import empty_scales_message
from ladder.wording import counted


def extend(
    model: Predictor,
    x: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    **settings: Any,
) -> Predictor:
    """`model` with more levels, trained on the samples that are larger than any it knows. It is not itself changed.

    It keeps its ε, β and levels. Under `paper` and `tight` its predictions on the old scales stay exactly as they
    were; under `auto` the new samples also refine the curve below them, and its `reach` ends with them.

    Parameters
    ----------
    x, y, sample_weight, sigma : array_like of one size
        As for `train`.
    **settings
        Training settings for the new levels, which are otherwise the model's own. Without `depth`, there are as many
        as the samples need.

    Examples
    --------
    >>> import numpy as np
    >>> from ladder import train
    >>> x = np.linspace(-0.99, 0.99, 2001)
    >>> small = train(x / 4, np.tanh(x / 4), x_max=0.25, depth=3)
    >>> outer = x[abs(x) >= small.reach]
    >>> larger = extend(small, outer, np.tanh(outer))
    >>> larger.depth, larger.reach, bool(larger.predict(0.2) == small.predict(0.2))
    (5, 1.0, True)
    """
    if not isinstance(model, Predictor):
        raise LadderError(f"extend takes a Model, such as a fitted regressor's model_, not a {type(model).__name__}")
    if "layer" not in settings and model.has_layers and any(level.layer == IN_MEMORY for level in model.levels):
        raise LadderError("this model's layer family was given as a Python object: name the new levels' as layer=")
    require_trusted({key: value for key, value in model.settings.items() if key not in settings})
    x = model.inputs.numbers(x) if model.inputs != Inputs() else x
    maps = "preset" in model.settings and find_method(model.settings["preset"]).most_dimensions > 1
    several_inputs = not maps and model.ruler.columns > 1 and has_several_inputs(x, y)
    samples = checked_samples(x, y, sample_weight, sigma, maps or model.ruler.columns > 1, several_inputs)
    sizes = model.ruler.sizes(samples.x)
    if not (new := sizes >= model.frontier).any():
        raise LadderError(f"every sample lies within the model's reach of {model.frontier:g}, so it has nothing to add")
    checked = with_parameters(settings_for(samples, inherit(model.settings, {}, settings), several_inputs))
    check_kept({**model.settings, "target": None} if model.ruler.columns > 1 else model.settings, checked)
    depth, scales = settings.get("depth") and checked.depth, model.scales
    if depth or sizes.max() >= scales.edges[model.depth]:
        scales = scales.grown(model.depth, depth, float(sizes.max()))
    task = task_for(samples, checked, scales)
    generated = {*GENERATOR_KEYS, "parameters"}  # arrays say nothing of these, so they stay as they were
    changed = {key: value for key, value in task.settings.items() if key not in generated}
    if isinstance(model, FitModel):
        changed[REACH] = None if depth else just_above(sizes)
    task = replace(task, settings={**model.settings, **changed})
    task.recipe.method.check(task)
    refined = refine(grow(model, task, samples[new]), samples[new], task)
    larger = climb_to_top(refined, samples[new], task.planned())
    notes = task.recipe.method.notes(task, larger.samples() if isinstance(larger, FitModel) else samples[new])
    if not new.all():
        notes.append(f"{(~new).sum():,} samples lie within the model's reach of {model.frontier:g}, and are not used")
    if task.truth is not None:
        notes.append(empty_scales_message([1] * model.depth + larger.counts[model.depth :]) or "")
    for note in filter(None, notes):
        warnings.warn(note, LadderWarning, stacklevel=2)
    return larger


def settings_to_grow(model: Predictor, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `given` that `extend` can honour. Any that it would have to pass over is refused."""
    settings = {key: value for key, value in given.items() if key not in ("inputs", "y_name")}
    if isinstance(model, FitModel):
        settings["y_name"] = model.settings.get("y_name") or given.get("y_name")
    checked, preset = validate(Settings, settings), model.settings.get("preset", "")
    check_kept(model.settings, checked, settings)
    require_trusted(model.settings)
    for key in find_method(preset).ignores:
        if key in settings:
            raise LadderError(f"the ladder to be grown has preset {preset}, on which {key} has no effect: omit it")
    return settings


def columns_to_grow(model: Predictor, x: Sequence[str], y: Sequence[str]) -> tuple[list[str], str]:
    """The columns of x in the model's order, and the name to record for y. Other columns than its own are refused."""
    inputs, recorded = model.inputs, model.settings.get("columns")
    label = (recorded and recorded[-1]) or model.settings.get("y_name")
    if len(x) != model.ruler.columns:
        raise LadderError(f"the model has {counted(model.ruler.columns, 'input')}, so it needs as many --x")
    if (inputs.are_named or recorded) and None in inputs.among(x):
        raise LadderError(f"the model was fitted to {', '.join(inputs.names)}, so --x cannot be {', '.join(x)}")
    if label and Inputs((label,)).among(y) == [None]:
        raise LadderError(f"the model was fitted to {label!r}, so --y cannot be {y[0]!r}: if it is that, rename it")
    return inputs.in_order(x), label or y[0]
