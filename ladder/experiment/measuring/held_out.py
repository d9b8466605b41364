"""What a model does on samples that played no part in it. The workflow and `ladder fit` both ask this."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats, Integers, described
from ladder.fitting.measures import RELATIVE_FROM, decades, errors, mean_error, mean_over, measurable
from ladder.fitting.power_law import power_law
from ladder.learning.predictor import Predictor
from ladder.problem.samples import Samples
from ladder.theory.certificate import Certificate, certify_losses

COVERAGE = 0.9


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
class Assessment:
    """A model, the rows that it was fitted to, and those that it was not. Every mean counts the rows by weight."""

    model: Predictor
    training: Samples
    held_out: Samples

    @cached_property
    def predictions(self) -> Floats:
        return self.model.predict(self.held_out.x, "extrapolate")

    @cached_property
    def decades(self) -> float:
        """The powers of ten that |y| spans, over all the rows."""
        return decades(Samples.joined([self.training, self.held_out]))

    @property
    def relative(self) -> bool:
        """Whether relative errors suit these rows better than absolute ones."""
        return self.decades >= RELATIVE_FROM

    def error(self, relative: bool) -> float:
        return mean_error(self.predictions, self.held_out, relative)

    def power_law_error(self, relative: bool) -> float:
        """That of a plain power law in the model's place. NaN unless one predicts every held-out row."""
        return mean_error(power_law(self.training, self.held_out.x, self.model.origin), self.held_out, relative)

    def error_by_scale(self, relative: bool, scales_of: Predictor | None = None) -> Floats:
        """In the scales of the model, or of another."""
        return error_by_scale(scales_of or self.model, self.predictions, self.held_out, relative)

    @cached_property
    def covered(self) -> np.ndarray:
        """For each held-out row, the share of its y that lie in their intervals; NaN if the model gives none."""
        rows = self.held_out
        if not self.model.has_intervals:
            return np.full(rows.size, math.nan)
        lower, upper = self.model.predict_interval(rows.x, COVERAGE, "extrapolate")
        return ((lower <= rows.y) & (rows.y <= upper)).reshape(rows.size, -1).mean(axis=1)

    @property
    def coverage(self) -> float:
        return mean_over(self.covered, self.held_out)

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


def assess(model: Predictor, rows: Samples) -> HeldOut:
    """What can be said without the training rows."""
    return Assessment(model, rows[:0], rows).stored()
