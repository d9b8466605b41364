"""Users' arrays as `Samples`."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import MAX_DIMENSION, LadderError, LadderWarning
from ladder.fitting.names import numbered
from ladder.fitting.spelling import label_columns
from ladder.problem.inputs import Inputs, unmasked
from ladder.problem.samples import Samples


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return unmasked(values)
    except (TypeError, ValueError) as error:
        raise LadderError(f"{name} must hold numbers: {error}") from None


def _flat(values: ArrayLike, name: str) -> Floats:
    array = _numbers(values, name)
    if array.squeeze().ndim > 1:
        warnings.warn(
            f"{name} has shape {array.shape}, and is taken as {array.size:,} samples of one variable: "
            "if its columns are different variables, pass one of them, or to learn a map use preset='gaussian'",
            LadderWarning,
            stacklevel=4,
        )
    return array.ravel()


def _as_map(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    given = _numbers(x, "x"), _numbers(y, "y")
    inputs, labels = np.atleast_1d(*given)
    if len(inputs) != len(labels) or max(inputs.ndim, labels.ndim) > 2:
        raise LadderError(f"x and y must have shapes (n, p) and (n, q), not {given[0].shape} and {given[1].shape}")
    for name, table in (("x", inputs), ("y", labels)):
        if table.ndim == 2 and not 1 <= table.shape[1] <= MAX_DIMENSION:
            raise LadderError(
                f"{name} has {table.shape[1]:,} columns, but needs 1 to {MAX_DIMENSION}: a row is one sample"
            )
    if inputs.size == labels.size == len(inputs):  # a curve
        return inputs.ravel(), labels.ravel()
    return inputs.ravel() if inputs.size == len(inputs) else inputs, labels


def has_several_inputs(x: ArrayLike, y: ArrayLike) -> bool:
    """Whether x has a row of several columns for each y."""
    inputs = _numbers(x, "x")
    return inputs.ndim == 2 and inputs.shape[1] > 1 and len(inputs) == _numbers(y, "y").size


def _one_for_each(values: ArrayLike | None, name: str, size: int) -> Floats | None:
    if values is None:
        return None
    array = _numbers(values, name)
    if array.ndim and array.size != size:
        raise LadderError(f"{name} must be one number, or one for each of the {size:,} samples, not {array.size:,}")
    array = np.broadcast_to(array.ravel(), size).copy()
    if (bad := np.flatnonzero(~np.isfinite(array) | (array < 0))).size:
        raise LadderError(
            f"{name} must be finite and not negative or masked, but is {array[bad[0]]} at sample {bad[0]}"
        )
    return array


def checked_samples(
    x: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    maps: bool = False,
    several_inputs: bool = False,
) -> Samples:
    """The samples that have any weight. A masked value is missing, and is refused as NaN is.

    With `maps`, x and y may have a row of several columns for each sample. With `several_inputs`, x alone has.
    """
    if several_inputs:
        x, y = _numbers(x, "x"), _flat(y, "y")
    else:
        x, y = _as_map(x, y) if maps else (_flat(x, "x"), _flat(y, "y"))
    if len(x) != len(y) or x.size == 0:
        raise LadderError(f"x and y must have one size above 0, not {x.size} and {y.size}")
    if (bad := np.nonzero(~np.isfinite(np.column_stack([x, y])))[0]).size:
        raise LadderError(f"sample {bad[0]} is missing, masked or not finite: x = {x[bad[0]]}, y = {y[bad[0]]}")
    weight = _one_for_each(sample_weight, "sample_weight", len(x))
    samples = Samples(x, y, weight, _one_for_each(sigma, "sigma", len(x)))
    counted = np.ones(len(x), bool) if weight is None else weight > 0
    if not counted.any():
        raise LadderError("every weight is zero, so there is nothing to learn from")
    if samples.sigma is not None and (exact := np.flatnonzero(counted & (samples.sigma == 0))).size:
        raise LadderError(f"sigma must be above 0, but is 0 at sample {exact[0]}: give at least y's rounding error")
    return samples if counted.all() else samples[counted]


def column_name(values: ArrayLike) -> str | None:
    """That of a pandas Series, or of a table's only column."""
    names = list(getattr(values, "columns", [getattr(values, "name", None)]))
    return names[0] if len(names) == 1 and isinstance(names[0], str) else None


def inputs_in(x: Any, laws: str | Sequence[str] | None, names: Sequence[str] | None = None) -> Inputs:
    """Those of a table that is to be fitted. A column holds labels if a law's constants go by it."""
    shape: tuple[int, ...] = np.asarray(x).shape if laws else ()
    if len(shape) != 2:
        return Inputs.found_in(x)
    names = names or [str(name) for name in getattr(x, "columns", numbered(shape[1]))]
    return Inputs.found_in(x, label_columns(laws, names))
