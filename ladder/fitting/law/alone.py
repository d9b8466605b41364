"""A law by itself, with no correction: its constants under constant, relative or counting errors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.axes import linear_axis, natural_axis
from ladder.fitting.law import counts
from ladder.fitting.law.estimation import Covariance, Estimate, Observations, estimate, linearised, minimise, misfit
from ladder.fitting.law.law import Law
from ladder.fitting.law.noise import Tails, left_out_residuals, likeliest_noise, normal_noise
from ladder.fitting.law.rows import LawRows
from ladder.fitting.rows import are_counts
from ladder.fitting.transforms import Kind, Transform

ERRORS = {Kind.LINEAR: "constant", Kind.LOG: "relative", Kind.LOGIT: "relative", Kind.ROOT: "counts"}  # by y's axis
LIGHT = 0.5  # a row with less than this weight is said to have lost weight

_TOLERANCE, _MOST_STEPS = 1e-9, 300
_LAST_TOLERANCE, _LAST_STEPS = 1e-15, 40
_NEGLIGIBLE = 0.1  # a fall in the sum of squares over those last steps, in variances of the noise
_LEAST_SINGULAR = 1e-10  # of the largest; below it, a combination of constants has no effect on the rows
_ROBUST_ROUNDS = 12
_SETTLED = 0.01  # the change in the logarithm of any row's weight


def axes_for(rows: LawRows, errors: str | None) -> list[Transform]:
    """y's axis for each kind of errors that the rows could have, or for the one that the user gave."""
    axes = {"constant": linear_axis(rows.y)}
    if natural_axis(rows.y).kind == Kind.LOG:
        axes["relative"] = natural_axis(rows.y)
    if are_counts(rows.y) and rows.sigma is None:
        axes["counts"] = counts.ROOT_AXIS
    if errors is None and rows.sigma is not None:  # the axis on which it is most nearly of one size
        return [min(axes.values(), key=lambda axis: np.log(rows.errors(axis)).std())]
    if errors is None:
        return list(axes.values())
    if errors in axes:
        return [axes[errors]]
    if errors == "relative":
        raise LadderError("relative errors need every y to have one sign, and none to be 0")
    if rows.sigma is not None:
        raise LadderError("counting errors follow from the counts themselves, so omit sigma")
    raise LadderError("counting errors need every y to be a whole number, and none to be negative")


@dataclass(frozen=True, eq=False)
class LawAlone:
    """`given` has the rows' own precisions, and `seen` has those after wild rows lost weight."""

    estimate: Estimate
    given: Observations
    seen: Observations
    tails: Tails

    @property
    def z(self) -> Floats:
        """The law at the rows, on y's axis."""
        return self.estimate.law.evaluate(self.estimate.point, self.seen.x)[0]

    @property
    def information(self) -> Floats:
        """The weight of each row in the estimate, on y's axis."""
        if self.seen.counted is None:
            return self.seen.precision
        return self.seen.precision * counts.information(counts.ROOT_AXIS.invert(self.z))

    @property
    def deviation(self) -> float:
        """Of the residuals: on y's axis, or as a multiple of a known sigma or of Poisson's."""
        seen, z = self.seen, self.z
        squares = self.information @ (z - seen.z) ** 2
        if seen.counted is not None:
            squares = seen.precision @ counts.deviances(counts.ROOT_AXIS.invert(z), seen.counted)[0] ** 2
        count = np.sum(seen.count * np.ones(z.size))
        typical = 1.0 if seen.known else self.given.precision.sum() / count
        return math.sqrt((squares + np.sum(seen.scatter)) / typical / (count - self.estimate.point.size))

    def log_likelihood(self, axis: Transform) -> float:
        """Of the rows in y's own units, less a cost for each constant. Kinds of errors can be compared by it."""
        given, constants = self.given, self.estimate.point.size
        count = given.count * np.ones(given.z.size)
        cost = constants / 2 * math.log(count.sum())
        if given.counted is not None:
            fitted = counts.log_likelihood(axis.invert(self.z), given.counted, count, self.estimate.variance)
            return fitted - cost - constants / 2  # the others' residuals are those of rows left out
        stretches = np.abs(axis.stretch(given.z))
        densities = self.tails.log_densities + np.log(given.precision / count) / 2 - np.log(stretches)
        y = axis.invert(given.z)
        if np.allclose(y, y.round(), rtol=0, atol=1e-6) and np.ptp(y) > 0.5:
            densities = -np.logaddexp(0, -2 * densities) / 2  # no whole number has a probability above 1
        return float(count @ densities) + self.tails.log_prior - cost


def _diagonal(seen: Observations) -> Covariance:
    return Covariance(np.sqrt(seen.precision))


def with_textbook_errors(law: Law, point: Floats, seen: Observations) -> Estimate:
    """The estimate at `point`, with the covariance that any least-squares program gives, or Fisher's for counts."""
    z, jacobian = law.evaluate(point, seen.x)
    fit, precision = linearised(law, point, seen, _diagonal(seen)), seen.precision
    if law.prior is not None or not math.isfinite(fit.log_evidence):
        return fit
    if seen.counted is not None:
        means = counts.ROOT_AXIS.invert(z)
        precision = precision * counts.information(means)
    whitened = jacobian * np.sqrt(precision)[:, None]
    lengths = np.linalg.norm(whitened, axis=0)
    lengths[lengths == 0] = 1.0
    _, singular, directions = np.linalg.svd(whitened / lengths, full_matrices=False)
    freedom = float(np.sum(seen.count * np.ones(z.size)) - np.sum(singular > _LEAST_SINGULAR))
    if seen.counted is not None:
        variance = counts.dispersion(means, seen.counted, seen.precision, point.size)
        freedom = math.inf if variance == 1 else freedom
    elif math.isinf(fit.freedom):
        variance, freedom = fit.variance, fit.freedom
    else:
        variance = max(float(precision @ (z - seen.z) ** 2) / freedom, seen.least_variance)
    spread = math.sqrt(variance) * directions.T / np.maximum(singular, _LEAST_SINGULAR) / lengths[:, None]
    return replace(fit, spread=spread, variance=variance, freedom=freedom)


def refined(law: Law, point: Floats, seen: Observations) -> Estimate:
    """The best constants near `point`, to all their digits."""
    if law.prior is not None:
        return estimate(law, seen, _diagonal(seen), point)
    residuals = misfit(law, seen, _diagonal(seen), 1.0)
    near, _ = minimise(residuals, point, law.bounds, _TOLERANCE, _MOST_STEPS)
    point, _ = minimise(residuals, near, law.bounds, _LAST_TOLERANCE, _LAST_STEPS)
    fit = with_textbook_errors(law, point, seen)
    # Constants may run off together for ever. That is no failure once the curve has settled: their intervals are open.
    gain = np.sum(residuals(near)[:, -1] ** 2 - residuals(point)[:, -1] ** 2) / fit.variance
    return replace(fit, converged=bool(gain < _NEGLIGIBLE))


def _residuals(fit: Estimate, seen: Observations, given: Observations) -> Floats:
    return left_out_residuals(fit, seen, _diagonal(seen), given.precision / given.count)


def as_fitted(fit: Estimate, given: Observations) -> LawAlone:
    """With every row at its full weight."""
    return LawAlone(fit, given, given, normal_noise(_residuals(fit, given, given)))


def without_wild_rows(alone: LawAlone) -> LawAlone:
    """The fit again with less weight on wild rows, if there are any."""
    given = alone.given
    for _ in range(_ROBUST_ROUNDS):
        tails = likeliest_noise(_residuals(alone.estimate, alone.seen, given))
        if np.abs(np.log(tails.weights * given.precision / alone.seen.precision)).max() < _SETTLED:
            return replace(alone, tails=tails)
        seen = replace(given, precision=given.precision * tails.weights)
        fit = refined(alone.estimate.law, alone.estimate.point, seen)
        if not math.isfinite(fit.log_evidence):
            break
        alone = LawAlone(fit, given, seen, tails)
    return alone
