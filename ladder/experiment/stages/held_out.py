"""What a model does on samples that played no part in it."""

from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers, described
from ladder.learning.model import Model
from ladder.theory.certificate import certify_held_out

CERTIFIES = "the mean absolute error on new labels, clipped at {cap:.3g}, from {count:,} held-out samples"


@dataclass(frozen=True, eq=False)
class HeldOut:
    error_heldout: float = described("mean absolute error on the held-out rows")
    coverage_heldout: float = described("share of the held-out rows inside the 90% prediction interval")
    rows_heldout: int = described("number of held-out rows")
    error_heldout_by_scale: Floats = described("mean absolute error on the scale's held-out rows", "level")
    rows_heldout_by_scale: Integers = described("number of the scale's held-out rows", "level")


def mean_by_scale(model: Model, x: Floats, values: Floats) -> tuple[Floats, Integers]:
    """Means and counts, with the points beyond either end counted in the nearest scale."""
    scale = np.maximum(model.levels_used(x), 1) - 1
    counts = np.bincount(scale, minlength=model.depth)
    return np.bincount(scale, values, model.depth) / np.where(counts, counts, np.nan), counts


def assess(model: Model, x: Floats, y: Floats) -> HeldOut:
    error = np.abs(model.predict(x, "extrapolate") - y)
    lower, upper = model.predict_interval(x, 0.9, "extrapolate")
    return HeldOut(
        float(error.mean()),
        float(((lower <= y) & (y <= upper)).mean()),
        x.size,
        *mean_by_scale(model, x, error),
    )


def certify(
    model: Model, training: tuple[Floats, Floats], held_out: tuple[Floats, Floats], delta: float
) -> tuple[float, str]:
    """The certificate, and what it certifies. The clip is the largest training error, so the held-out samples
    have no say in it."""
    cap, loss = (np.abs(model.predict(x, "extrapolate") - y) for x, y in (training, held_out))
    return certify_held_out(loss, float(cap.max()), delta), CERTIFIES.format(cap=cap.max(), count=loss.size)
