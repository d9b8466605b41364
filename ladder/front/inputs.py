"""Users' arrays as `Samples`."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning
from ladder.learning.questions import unmasked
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
            "if its columns are different variables, pass one of them",
            LadderWarning,
            stacklevel=4,
        )
    return array.ravel()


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
    x: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, sigma: ArrayLike | None = None
) -> Samples:
    """The samples that have any weight. A masked value is missing, and is refused as NaN is."""
    x, y = _flat(x, "x"), _flat(y, "y")
    if x.size != y.size or x.size == 0:
        raise LadderError(f"x and y must have one size above 0, not {x.size} and {y.size}")
    if (bad := np.flatnonzero(~(np.isfinite(x) & np.isfinite(y)))).size:
        raise LadderError(f"sample {bad[0]} is missing, masked or not finite: x = {x[bad[0]]}, y = {y[bad[0]]}")
    weight = _one_for_each(sample_weight, "sample_weight", x.size)
    samples = Samples(x, y, weight, _one_for_each(sigma, "sigma", x.size))
    counted = np.ones(x.size, bool) if weight is None else weight > 0
    if not counted.any():
        raise LadderError("every weight is zero, so there is nothing to learn from")
    if samples.sigma is not None and (exact := np.flatnonzero(counted & (samples.sigma == 0))).size:
        raise LadderError(f"sigma must be above 0, but is 0 at sample {exact[0]}: give at least y's rounding error")
    return samples if counted.all() else samples[counted]
