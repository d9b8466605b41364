"""A law with its correction, given the rows: a Gaussian process whose mean is the law."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.correction import Correction, Process
from ladder.fitting.law.estimation import Covariance, Estimate


@dataclass(frozen=True, eq=False)
class Points:
    """Where predictions are wanted, with what the components share there."""

    process: Process
    x: Floats

    @cached_property
    def places(self) -> Floats:
        return self.process.inputs.standard(self.x)

    @cached_property
    def trend(self) -> Floats:
        return self.process.trend(self.places)

    @cached_property
    def nearness(self) -> Floats:
        return self.process.nearness(self.x)

    @cached_property
    def to_rows(self) -> Floats:
        """The correlation of each row with each point."""
        return self.process.correlation(self.process.places[:, None], self.places)

    @cached_property
    def _whitened(self) -> dict[float, Floats]:
        return {}

    def whitened(self, ratio: float) -> Floats:
        if ratio not in self._whitened:
            self._whitened[ratio] = self.process.variance(ratio) * self.process.root(ratio) @ self.to_rows
        return self._whitened[ratio]


@dataclass(frozen=True)
class Errors:
    """The error at each point is `of_law` times a standard normal vector, plus the correction's own.

    That has the covariance scale·(`variance`·correlation − `explained`ᵀ·`explained`)·scale.
    """

    of_law: Floats
    scale: Floats
    variance: float
    explained: Floats

    def between(self, first: slice, second: slice, correlations: Floats | float) -> Floats:
        """The covariance of each point in `first` with its partner in `second`."""
        left = self.variance * correlations - np.sum(self.explained[:, first] * self.explained[:, second], axis=0)
        return np.sum(self.of_law[first] * self.of_law[second], axis=1) + self.scale[first] * self.scale[second] * left

    def variances(self) -> Floats:
        return self.between(slice(None), slice(None), 1.0).clip(0)


@dataclass(frozen=True, eq=False)
class Component:
    """One law under one correction.

    A formula keeps its own constants. Where the rows would move them by a `shift` once the correction is allowed for,
    the effect of that on the law counts as part of the correction, and fades with it.
    """

    process: Process
    correction: Correction
    estimate: Estimate
    shift: Floats | None = None

    @cached_property
    def covariance(self) -> Covariance:
        return self.process.covariance(self.correction)

    def __getstate__(self) -> dict:
        return {"process": self.process, "correction": self.correction, "estimate": self.estimate, "shift": self.shift}

    @cached_property
    def _rows(self) -> Floats:
        """Whitened: the law's errors at the rows, and then the residuals."""
        fit, seen = self.estimate, self.process.seen
        with np.errstate(all="ignore"):
            z, jacobian = fit.law.evaluate(fit.point, seen.x)
        if self.shift is not None:
            z = z + jacobian @ self.shift
        return self.covariance.whiten(np.column_stack([jacobian @ fit.spread, seen.z - z]))

    @cached_property
    def _pulls(self) -> Floats:
        return self.process.variance(self.correction.ratio) * self.covariance.root.T @ self._rows[:, -1]

    def corrected_by(self, points: Points) -> Floats:
        """The correction's mean."""
        if not self.correction.ratio:
            return np.zeros(len(points.x))
        smooth = np.exp(self.correction.tilt * points.trend) * (self._pulls @ points.to_rows)
        if self.shift is None:
            return smooth
        return smooth + np.nan_to_num(self.estimate.law.evaluate(self.estimate.point, points.x)[1] @ self.shift)

    def mean(self, points: Points) -> Floats:
        of_law = self.estimate.law.evaluate(self.estimate.point, points.x)[0]
        return of_law + points.nearness * self.corrected_by(points) if self.correction.ratio else of_law

    def errors(self, points: Points) -> Errors:
        fit, ratio = self.estimate, self.correction.ratio
        scale = np.exp(self.correction.tilt * points.trend)
        of_law = fit.law.evaluate(fit.point, points.x)[1] @ fit.spread
        explained = np.zeros((0, len(points.x)))
        if ratio:
            explained = points.whitened(ratio)
            of_law = of_law - scale[:, None] * (explained.T @ self._rows[:, :-1])
            # What has faded from the correction is not known to be wrong, so it counts as an error.
            of_law = np.column_stack([of_law, (1 - points.nearness) * self.corrected_by(points)])
        if fit.law.prior is None:  # a formula's tangent does not show a term that the fit has set to nothing
            of_law = np.column_stack([of_law, self.process.off_line(points.x, fit.variance)])
        return Errors(of_law, scale * np.sqrt(fit.variance), self.process.variance(ratio), explained)
