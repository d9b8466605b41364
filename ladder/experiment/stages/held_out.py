"""What a model does on samples that played no part in it."""

import math
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers, described
from ladder.learning.model import Model
from ladder.theory.certificate import certify_held_out

_WORST_RATIO = 3.0  # a factor of 20; a prediction of the wrong sign counts as that


@dataclass(frozen=True, eq=False)
class HeldOut:
    error_heldout: float = described("mean absolute error on the held-out rows")
    coverage_heldout: float = described("share of the held-out rows inside the 90% prediction interval")
    rows_heldout: int = described("number of held-out rows")
    error_heldout_by_scale: Floats = described("mean absolute error on the scale's held-out rows", "level")
    rows_heldout_by_scale: Integers = described("number of the scale's held-out rows", "level")
    error_relative_heldout: float = described("mean of |log(prediction/y)| on the held-out rows")


def mean_by_scale(model: Model, x: Floats, values: Floats) -> tuple[Floats, Integers]:
    """Means and counts, with the points beyond either end counted in the nearest scale."""
    scale = np.maximum(model.levels_used(x), 1) - 1
    counts = np.bincount(scale, minlength=model.depth)
    return np.bincount(scale, values, model.depth) / np.where(counts, counts, np.nan), counts


def relative_error(predicted: Floats, y: Floats) -> float:
    """The mean of |log(prediction/y)|; NaN unless every y has the same sign."""
    if not ((y > 0).all() or (y < 0).all()):
        return math.nan
    ratio = np.maximum(predicted / y, np.finfo(float).tiny)
    return float(np.minimum(np.abs(np.log(ratio)), _WORST_RATIO).mean())


def decades(y: Floats) -> float:
    size = np.abs(y)
    return float(np.log10(size.max()) - np.log10(size.min())) if size.all() else math.nan


def assess(model: Model, x: Floats, y: Floats) -> HeldOut:
    predicted = model.predict(x, "extrapolate")
    error, (lower, upper) = np.abs(predicted - y), model.predict_interval(x, 0.9, "extrapolate")
    return HeldOut(
        float(error.mean()),
        float(((lower <= y) & (y <= upper)).mean()),
        x.size,
        *mean_by_scale(model, x, error),
        relative_error(predicted, y),
    )


def certify(
    model: Model, training: tuple[Floats, Floats], held_out: tuple[Floats, Floats], delta: float
) -> tuple[float, str]:
    """The certificate, and what it certifies. The clip is the largest training error, so the held-out samples
    have no say in it."""
    cap, loss = (np.abs(model.predict(x, "extrapolate") - y) for x, y in (training, held_out))
    covers = f"the mean absolute error on new labels, clipped at {cap.max():.3g}, from {loss.size:,} held-out samples"
    return certify_held_out(loss, float(cap.max()), delta), covers
