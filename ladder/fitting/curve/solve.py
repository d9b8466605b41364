"""From rows to the fitted curve."""

import math
from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve import forecast, noise, sanity
from ladder.fitting.curve.curve import INSIDE, Curve
from ladder.fitting.curve.lawful import Contest
from ladder.fitting.curve.mixture import Mixture, mix
from ladder.fitting.curve.response import MOST_PIECES, Problem
from ladder.fitting.curve.solution import CurveSolution
from ladder.fitting.curve.tabulation import tabulate
from ladder.fitting.curve.views import LOG, plain_views, views
from ladder.fitting.options import DIRECTIONS, Options
from ladder.fitting.rows import Batch, Rows
from ladder.fitting.solution import Effort

_SIGMAS = (1e-60, 1e60)  # in units of the largest |y|; the chain takes their fourth powers
_LEAST_EXPONENT = 0.25  # of the approach to a row at (0, 0)


def _pinned(cells: Rows, options: Options) -> bool:
    """Whether the rows at x = 0 only say that a curve of one sign starts from (0, 0), as a power law does."""
    blank = cells.x == 0
    x, y = cells.x[~blank], cells.y[~blank]
    if not blank.any() or cells.y[blank].any() or np.unique(x).size < 3:
        return False
    least, greatest = options.limits_from_origin
    if (DIRECTIONS[options.monotone] * np.sign(x) * y < 0).any() or not least <= 0 <= greatest:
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


def _chain(problem: Problem) -> tuple[Mixture, Curve]:
    """The mixture on the axes that suit the labels, or with y in its own units if that is wild in them."""
    mixture = mix(problem, views(problem.x, problem.y))
    curve = tabulate(problem, mixture)
    if sanity.is_wild(curve, problem.x, problem.y):
        mixture = mix(problem, plain_views(problem.x))
        curve = tabulate(problem, mixture)
    return mixture, curve


def solve_curve(batch: Batch, options: Options) -> CurveSolution:
    """The mixture's centre, or with the options' `rng` one draw from it."""
    cells = batch.rows
    if not cells.size:
        return CurveSolution.of_no_samples()
    pinned = _pinned(cells, options)
    if pinned:
        cells = cells[cells.x != 0]
    x_unit, y_unit = _units(cells.x, cells.y)
    if not cells.y.any() and cells.sigma.max() > 0:
        y_unit = float(cells.sigma.max())
    cells = cells[np.argsort(cells.x / x_unit, kind="stable")]
    sigma = None if np.isnan(cells.sigma).any() else (cells.sigma / abs(y_unit)).clip(*_SIGMAS)
    x, y = cells.x / x_unit, cells.y / y_unit
    rounding = noise.rounding(y)
    if sigma is not None:
        sigma, rounding = np.maximum(sigma, rounding), 0.0
    pieces = min(options.most_pieces or MOST_PIECES, MOST_PIECES)
    push = math.inf if options.most_push is None else options.most_push
    problem = Problem(x, y, cells.copies(), sigma, pieces, push, rounding)
    mixture, curve = _chain(problem)
    if mixture.axis == LOG:
        curve = forecast.extrapolate(curve)
    least, greatest = sorted(limit / y_unit for limit in options.limits_from_origin)
    contest = Contest(replace(curve, least_y=least, greatest_y=greatest), problem, mixture)
    curve = contest.curve(options.rng)
    curve = forecast.widening(forecast.saturating(forecast.restrained(curve) if mixture.axis == LOG else curve))
    if pinned and problem.x[0] > 0:
        curve = _from_zero(curve, problem.x[0])
    if options.monotone:
        inside = np.zeros(curve.nodes.size, bool)
        inside[INSIDE] = True
        curve = curve.monotone(DIRECTIONS[options.monotone] * int(np.sign(x_unit) * np.sign(y_unit)), inside)
    best, (least, greatest) = mixture.members[0], options.limits_from_origin
    curve = replace(curve.within_limits(), least_y=least, greatest_y=greatest)
    effort = Effort(
        log_evidence=mixture.log_evidence - problem.copies.sum() * math.log(abs(y_unit)),
        pieces=best.basis.knots.size - 1,
        push=best.posterior.push / best.view.coordinate.span**1.5,
    )
    curve = replace(curve, x_unit=curve.x_unit * x_unit, y_unit=curve.y_unit * y_unit)
    return CurveSolution(curve, float(batch.least_x), float(batch.greatest_x), effort, contest.winner(x_unit, y_unit))
