"""What a model does on samples that played no part in it. The workflow and `ladder fit` both ask this."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers, described
from ladder.fitting.measures import errors, mean_error, measurable
from ladder.fitting.trial import Trial
from ladder.learning.fit_model import by_label, fit_of, rows_by_label
from ladder.learning.predictor import Predictor
from ladder.problem.samples import Samples
from ladder.theory.certificate import Certificate, certify_losses


@dataclass(frozen=True, eq=False)
class HeldOut:
    """An assessment, as the workflow stores it."""

    error_heldout: float = described("mean absolute error on the held-out rows")
    coverage_heldout: float = described("share of the held-out rows inside the 90% prediction interval")
    rows_heldout: int = described("number of held-out rows")
    error_heldout_by_scale: Floats = described("mean absolute error on the scale's held-out rows", "level")
    rows_heldout_by_scale: Integers = described("number of the scale's held-out rows", "level")
    error_relative_heldout: float = described("mean of |log(prediction/y)| on the held-out rows")


def scale_of(model: Predictor, rows: Samples) -> Integers:
    """From 1 to the model's depth: the rows beyond either end count in the nearest scale."""
    return np.maximum(model.level_of(rows.x), 1)


def mean_by_scale(model: Predictor, rows: Samples, values: Floats) -> tuple[Floats, Integers]:
    """Weighted means, and counts. The mean of a scale without rows is NaN."""
    scale = scale_of(model, rows) - 1
    weight = np.ones(rows.size) if rows.weight is None else rows.weight
    totals = np.bincount(scale, weight, model.depth)
    means = np.bincount(scale, weight * values, model.depth) / np.where(totals, totals, np.nan)
    return means, np.bincount(scale, minlength=model.depth)


def error_by_scale(model: Predictor, prediction: Floats, rows: Samples, relative: bool) -> Floats:
    """Of anyone's predictions, in the scales of `model`."""
    used = measurable(rows, relative)
    return mean_by_scale(model, rows[used], errors(prediction, rows.y, relative)[used])[0]


@dataclass(frozen=True, eq=False)
class Assessment(Trial[Predictor]):
    """A trial of a ladder, which also has scales and a certificate."""

    def by_label(self) -> dict[tuple[str, ...], "Assessment"]:
        """For each model of `by_label` that has rows held out."""
        training, held_out = (rows_by_label(self.model, rows) for rows in (self.training, self.held_out))
        models = by_label(self.model).items()
        return {key: Assessment(model, training[key], held_out[key]) for key, model in models if held_out[key].size}

    def error_by_scale(self, relative: bool, scales_of: Predictor | None = None) -> Floats:
        """In the scales of the model, or of another."""
        return error_by_scale(scales_of or self.model, self.predictions, self.held_out, relative)

    def certificate(self, delta: float, relative: bool, least_cap: float = 0.0) -> Certificate:
        """For rows held out at random, each counted once. The cap is at least the largest training error."""
        seen = errors(self.model.predict(self.training.x, "extrapolate"), self.training.y, relative)
        new = errors(self.predictions, self.held_out.y, relative)
        cap = float(seen[measurable(self.training, relative)].max(initial=least_cap))
        kind = "relative" if relative else "absolute"
        return certify_losses(new[measurable(self.held_out, relative)], cap, delta, f"the mean {kind} error")

    def stored(self) -> HeldOut:
        counts = np.bincount(scale_of(self.model, self.held_out) - 1, minlength=self.model.depth)
        absolute, relative = self.error(relative=False), self.error(relative=True)
        return HeldOut(absolute, self.coverage, self.held_out.size, self.error_by_scale(False), counts, relative)


def errors_by_law(trial: Assessment | None) -> dict[Hashable, float]:
    """Each law's own error on the held-out rows, under the law's family."""
    if trial is None:
        return {}
    fit, rows = fit_of(trial.model), trial.held_out
    return {law.family: mean_error(fit.only(law).predict(rows.x), rows, trial.relative) for law in fit.solution.laws}
