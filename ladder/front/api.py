"""Training in memory, with the config's keys and no files."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ladder.errors import LadderError, LadderWarning
from ladder.experiment.config.arrays import settings_for, task_for
from ladder.experiment.config.run import scales_from_data, with_method
from ladder.experiment.config.settings import Role, Settings
from ladder.experiment.config.values import validate
from ladder.front.inputs import checked_samples, column_name, has_several_inputs, inputs_in
from ladder.learning.fit_model import FitModel
from ladder.learning.layers import FiniteFamily
from ladder.learning.methods import FOR_DATA, find_method
from ladder.learning.methods.auto import fit_model
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.learning.training import climb_to_top, start
from ladder.problem.inputs import LABELS
from ladder.problem.samples import Samples
from ladder.problem.scales import empty_scales_message


def train(
    x: ArrayLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    **settings: Any,
) -> Predictor:
    """Train a ladder on the samples (x, y), by the function that the workflow uses.

    Parameters
    ----------
    x, y : array_like of one size
        The samples. NaN, infinite and masked values are refused. Under ``preset="gaussian"`` they may have shapes
        (n, p) and (n, q), for a map. Under `auto`, x may have p columns with one y for each row, and then
        gets a law.
    sample_weight : array_like, optional
        A sample counts as this many copies of itself.
    sigma : float or array_like, optional
        The known standard deviation of each y, in y's own units.
    **settings
        The config's keys, with the config's defaults. So give ``preset="auto"`` for measured data, and the scales
        then come from the data; the default, `tight`, needs the formula of a `target`. `layer` may also be a list of
        functions, or a callable from a `Design` to a layer family.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.linspace(-0.99, 0.99, 2001)
    >>> model = train(x, np.tanh(x), preset="tight", target="tanh(x)", depth=3)
    >>> bool(abs(model.predict(0.7) - np.tanh(0.7)) < 0.01)
    True
    """
    if settings.get("data") is not None:
        raise LadderError("data names a file for the workflow; train takes x and y")
    if settings.get("start_from") is not None:
        raise LadderError("start_from names a model for the workflow; here, use extend(load(file), x, y)")
    settings.setdefault("y_name", column_name(y))
    inputs = inputs_in(x, settings.get("law"), settings.get("inputs"))
    if inputs.first_dates or inputs.labels:
        x = inputs.numbers(x)
    if inputs.labels:
        settings |= {LABELS: inputs.labels, "inputs": settings.get("inputs") or inputs.names or None}
    family = None if isinstance(settings.get("layer"), str | None) else settings.pop("layer")
    others = {key: value for key, value in settings.items() if key not in ("target", "distribution", "dimension")}
    given = validate(Settings, others)
    several_inputs = find_method(given.preset).most_dimensions == 1 and has_several_inputs(x, y)
    method = find_method(with_method(given, several_inputs).preset)
    samples = checked_samples(x, y, sample_weight, sigma, method.most_dimensions > 1, several_inputs)
    # Unless the method needs them the formulas are never read, so no slip in them matters.
    checked = settings_for(samples, settings if method.needs_target else others, several_inputs)
    task = task_for(samples, checked, scales_from_data(checked, samples.x))
    if family is not None:
        layer = family if callable(family) else lambda design: FiniteFamily(family)
        task = replace(task, recipe=replace(task.recipe, layer=layer))
    method.check(task)
    model = climb_to_top(start(task, samples), samples, task.planned())
    _warn_of_samples(model, samples, task, checked)
    if checked.inputs or len(inputs.names) != task.columns:
        inputs = replace(inputs, names=())
    return model.changed(settings={**model.settings, **inputs.settings()})


def fit_measurements(samples: Samples, settings: Mapping[str, Any]) -> FitModel:
    """The model that `train` gives under `auto`, for `LadderRegressor` and `ladder fit`."""
    checked = settings_for(samples, {**settings, "preset": FOR_DATA}, several_inputs=samples.x.ndim > 1)
    task = task_for(samples, checked, scales_from_data(checked, samples.x))
    task.recipe.method.check(task)
    model = fit_model(samples, task)
    _warn_of_samples(model, samples, task, checked)
    return model


def _warn_of_samples(model: Predictor, samples: Samples, task: Task, settings: Settings) -> None:
    notes = task.recipe.method.notes(task, samples)
    # Scales that a method chose for itself are no concern of the user's when they are empty.
    if task.truth is not None or settings.model_fields_set & set(Settings.keys_of(Role.SCALES)):
        notes.append(empty_scales_message(model.counts) or "")
    for note in filter(None, notes):
        warnings.warn(note, LadderWarning, stacklevel=3)
