"""Training in memory, with the config's keys and no files."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ladder.errors import LadderError, LadderWarning
from ladder.experiment.run import (
    GENERATOR_KEYS,
    Run,
    check_combination,
    check_schedules,
    given_scales,
    scales_from_data,
)
from ladder.experiment.settings import Settings, validate
from ladder.learning.auto.assumptions import broken_assumptions
from ladder.learning.auto.start import fit_base
from ladder.learning.layers import FiniteFamily
from ladder.learning.model import Model
from ladder.learning.training import train_levels
from ladder.problem.rungs import decompose
from ladder.problem.scales import empty_scales_message


def train(x: ArrayLike, y: ArrayLike, **settings: Any) -> Model:
    """Train a ladder on the samples (x, y), by the function that the workflow uses.

    Parameters
    ----------
    x, y : array_like of one size
    **settings
        The config's keys. `layer` may also be a list of functions, or a callable from a `Design` to a
        layer family. Under ``preset="auto"`` the scales come from the data unless given.

    Examples
    --------
    >>> x = np.linspace(-0.99, 0.99, 2001)
    >>> model = train(x, np.tanh(x), preset="tight", target="tanh(x)", depth=3)
    >>> bool(abs(model.predict(0.7) - np.tanh(0.7)) < 0.01)
    True
    """
    x, y = (np.asarray(np.ma.asarray(values, float).filled(np.nan)).ravel() for values in (x, y))
    if x.size != y.size or x.size == 0:
        raise LadderError(f"x and y must have one size above 0, not {x.size} and {y.size}")
    if (bad := np.flatnonzero(~(np.isfinite(x) & np.isfinite(y)))).size:
        raise LadderError(f"sample {bad[0]} is missing or not finite: x = {x[bad[0]]}, y = {y[bad[0]]}")
    if settings.get("data") is not None:
        raise LadderError("data names a file for the workflow; train takes x and y")
    family = None if isinstance(settings.get("layer"), str | None) else settings.pop("layer")
    checked = validate(Settings, settings | {"samples": x.size})
    check_combination(checked)
    run = Run(checked, scales_from_data(checked, x) if checked.preset == "auto" else given_scales(checked))
    recipe = run.recipe
    if family is not None:
        recipe = replace(recipe, layer=family if callable(family) else lambda design: FiniteFamily(family))

    if run.auto:
        check_schedules(run)
        known = {key: value for key, value in run.training_settings.items() if key not in GENERATOR_KEYS}
        base, plans = replace(fit_base(x, y, run.scales, checked.origin), settings=known), None
        notes = broken_assumptions(x, y, checked.origin)
    else:
        if np.abs(x).max() >= run.scales.x_max:
            raise LadderError(
                f"the data reach |x| = {np.abs(x).max():g}, but must lie below x_max = {run.scales.x_max:g}"
            )
        base, plans, notes = run.untrained(), run.plans(decompose(run.target, run.scales), recipe), []
        if np.median(np.abs(y - run.target(x))) > 0.25 * np.median(np.abs(y)):
            notes.append(f"the labels are far from the target {checked.target}; give target, or use preset='auto'")
    model = train_levels(base, x, y, recipe, plans)
    # Scales that auto chose for itself are no concern of the user's when they are empty.
    if not run.auto or checked.model_fields_set & {"depth", "beta", "x_min", "x_max"}:
        notes.append(empty_scales_message([level.count for level in model.levels]) or "")
    for note in filter(None, notes):
        warnings.warn(note, LadderWarning, stacklevel=2)
    return model
