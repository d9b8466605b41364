"""From rows to the fitted curve."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve import forecast, sanity
from ladder.fitting.curve.counts import mix_counts
from ladder.fitting.curve.curve import Curve
from ladder.fitting.curve.lawful import Contest
from ladder.fitting.curve.mixture import Mixture, mix
from ladder.fitting.curve.response import MOST_PIECES, CurveProblem
from ladder.fitting.curve.solution import CurveSolution
from ladder.fitting.curve.tabulation import draw, tabulate
from ladder.fitting.curve.views import LOG, PLAIN, plain_views, views
from ladder.fitting.label_range import LabelRange
from ladder.fitting.options import DIRECTIONS, Limits, Options
from ladder.fitting.rows import LEAST_DISPERSION, Batch, Rows, are_outcomes, count_unit, label_step
from ladder.fitting.solution import Effort, FoundLaw

_SIGMAS = (1e-60, 1e60)  # in units of the largest |y|; the chain takes their fourth powers
_LEAST_EXPONENT = 0.25  # of the approach to a row at (0, 0)
# A normal error in the logarithm of a mean overstates how large that mean may be, as zeros rule out large means and no
# small ones. So standard errors beyond about this grow only as their logarithm.
_SKEW = 2.4
_MOST_DISPERSION = 30.0  # whole numbers whose variance is this many times their mean are as good as continuous


@dataclass(frozen=True, eq=False)
class _Solved:
    """A curve in the problem's units."""

    curve: Curve
    mixture: Mixture
    y_unit: float
    law: FoundLaw | None = None


def _pinned(cells: Rows, direction: int, limits: Limits) -> bool:
    """Whether the rows at x = 0 only say that a curve of one sign starts from (0, 0), as a power law does."""
    blank = cells.x == 0
    x, y = cells.x[~blank], cells.y[~blank]
    if not blank.any() or cells.y[blank].any() or np.unique(x).size < 3:
        return False
    least, greatest = limits
    if (direction * np.sign(x) * y < 0).any() or not least <= 0 <= greatest:
        return False
    one_sign = abs(np.sign(y).sum()) == y.size or abs(np.sign(x) @ np.sign(y)) == y.size
    return one_sign and abs(y[np.abs(x).argmin()]) < np.median(np.abs(y))


def _units(x: Floats, y: Floats) -> tuple[float, float]:
    """Signed units in which x is positive if it has one sign, and y is positive or has x's sign if it can."""
    x_unit = (float(np.abs(x).max()) or 1.0) * (-1 if np.sign(x).sum() + np.sign(x.min() + x.max()) / 2 < 0 else 1)
    agreement = np.sign(x / x_unit) @ np.sign(y)
    lean = agreement if abs(agreement) == y.size else np.sign(y).sum() + np.sign(y.min() + y.max()) / 2
    return x_unit, (float(np.abs(y).max()) or 1.0) * (-1 if lean < 0 else 1)


def _from_zero(curve: Curve, first: float) -> Curve:
    """Below the first x, go down to 0 at least as fast as a weak power law."""
    start = int(np.searchsorted(curve.nodes, math.log(first) - 1e-12))
    exponent = max(float(curve.slopes[start]), _LEAST_EXPONENT)
    line = curve.values[start] + exponent * (curve.nodes - curve.nodes[start])
    return curve.through(np.where(curve.nodes < curve.nodes[start], line, curve.values))


def _chain(problem: CurveProblem) -> tuple[Mixture, Curve]:
    """The mixture on the axes that suit the labels, or with y in its own units if that is wild in them."""
    mixture = mix(problem, views(problem.x, problem.y))
    curve = tabulate(problem, mixture)
    if sanity.is_wild(curve, problem.x, problem.y):
        mixture = mix(problem, plain_views(problem.x))
        curve = tabulate(problem, mixture)
    return mixture, curve


def _problem(cells: Rows, x_unit: float, y_unit: float, options: Options) -> CurveProblem:
    y = cells.y / y_unit
    sigma = None
    if not np.isnan(cells.sigma).any():
        rounding = label_step(y) / math.sqrt(12)  # an empty bin is not exact, whatever its sigma says
        sigma = np.maximum((cells.sigma / abs(y_unit)).clip(*_SIGMAS), rounding)
    pieces = min(options.most_pieces or MOST_PIECES, MOST_PIECES)
    push = math.inf if options.most_push is None else options.most_push
    return CurveProblem(cells.x / x_unit, y, cells.copies(), sigma, pieces, push)


def _with_limits(curve: Curve, limits: Limits, y_unit: float) -> Curve:
    least, greatest = sorted(limit / y_unit for limit in limits)
    return replace(curve, least_y=least, greatest_y=greatest)


def _unit_of_counts(cells: Rows, problem: CurveProblem, mixture: Mixture) -> float | None:
    """What one event adds to y, if the labels are counts with zeros, in any unit, and scatter as counts do."""
    y = cells.y
    if problem.sigma is not None or problem.crosses_zero or problem.sites.x.size < 3 or not y.min() == 0 < y.max():
        return None
    if are_outcomes(y):
        return 1.0
    unit = count_unit(y)
    if not unit:
        return None
    deviations = mixture.noise * mixture.axis.stretch(mixture.response.fitted)  # learned without supposing counts
    dispersion = y.max() / unit * (problem.copies @ deviations**2) / (problem.copies @ problem.y)
    return unit if LEAST_DISPERSION < dispersion < _MOST_DISPERSION else None


def _of_counts(problem: CurveProblem, outcomes: bool, rng: np.random.Generator | None) -> tuple[Mixture, Curve] | None:
    """None if the curve is wild on its axis. The problem's labels are whole numbers."""
    mixture, overdispersion = mix_counts(problem, outcomes)
    curve = tabulate(problem, mixture)
    curve = replace(curve, spread=_SKEW * np.log1p(curve.spread / _SKEW), overdispersion=overdispersion)
    if sanity.is_wild(curve, problem.x, problem.y, of="curve"):
        return None
    curve = forecast.extrapolate(curve)
    if rng is not None:
        curve = curve.through(draw(curve, problem, mixture, rng))
    return mixture, forecast.restrained(curve)


def _solved(cells: Rows, x_unit: float, y_unit: float, options: Options, y_range: LabelRange) -> _Solved:
    limits = y_range.from_origin(options.origin[1])
    problem = replace(_problem(cells, x_unit, y_unit, options), crosses_zero=y_range.crosses_zero)
    mixture, curve = _chain(problem)
    unit = _unit_of_counts(cells, problem, mixture)
    if unit is not None:
        whole = replace(problem, y=np.round(cells.y / unit))
        counted = _of_counts(whole, are_outcomes(cells.y), options.rng)
        if counted is not None:
            mixture, curve = counted
            return _Solved(forecast.saturating(_with_limits(curve, limits, unit)), mixture, unit)

    is_logarithmic = mixture.axis == LOG and curve.y_axis != PLAIN
    if is_logarithmic:
        curve = forecast.extrapolate(curve)
    # A share is fitted as if it had no ceiling, so that a power law that fits is not ruled out by its far forecast.
    is_share = curve.y_axis == LOG and y_range.is_share and limits[0] == 0 and y_unit > 0
    contest = Contest(curve if is_share else _with_limits(curve, limits, y_unit), problem, mixture)
    curve = contest.curve(options.rng)
    if is_logarithmic:
        curve = forecast.restrained(curve)
    curve = forecast.as_share(curve, limits[1] / y_unit) if is_share else forecast.saturating(curve)
    return _Solved(_with_limits(curve, limits, y_unit), mixture, y_unit, contest.winner(x_unit, y_unit))


def _effort(solved: _Solved, observations: float) -> Effort:
    best = solved.mixture.members[0]
    return Effort(
        log_evidence=solved.mixture.log_evidence - observations * math.log(abs(solved.y_unit)),
        pieces=best.basis.knots.size - 1,
        push=best.posterior.push / best.view.coordinate.span**1.5,
    )


def solve_curve(batch: Batch, options: Options, y_range: LabelRange) -> CurveSolution:
    """The curve through rows of one input.

    Parameters
    ----------
    batch : Batch
        The rows, measured from the origin.
    options : Options
        With their `rng` the curve is one draw from the mixture, and not its centre.
    y_range : LabelRange
        The curve keeps within it.
    """
    cells = batch.rows
    if not cells.size:
        return CurveSolution.of_no_samples()
    direction, limits = DIRECTIONS[options.monotone], y_range.from_origin(options.origin[1])
    pinned = _pinned(cells, direction, limits)
    if pinned:
        cells, y_range = cells[cells.x != 0], replace(y_range, crosses_zero=False)
    x_unit, y_unit = _units(cells.x, cells.y)
    if not cells.y.any() and cells.sigma.max() > 0:
        y_unit = float(cells.sigma.max())
    cells = cells[np.argsort(cells.x / x_unit, kind="stable")]

    solved = _solved(cells, x_unit, y_unit, options, y_range)
    curve = forecast.widening(solved.curve)
    first_x = cells.x[0] / x_unit
    if pinned and first_x > 0:
        curve = _from_zero(curve, first_x)
    if direction:
        curve = curve.monotone(direction * int(np.sign(x_unit) * np.sign(y_unit)))
    curve = replace(
        curve.within_limits(),
        x_unit=curve.x_unit * x_unit,
        y_unit=curve.y_unit * solved.y_unit,
        least_y=limits[0],
        greatest_y=limits[1],
    )
    effort = _effort(solved, cells.copies().sum())
    return CurveSolution(curve, float(batch.least_x), float(batch.greatest_x), effort, solved.law)
