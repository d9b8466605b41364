"""The rows to fit, and their labels as the noise is understood after each round of fitting."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve import noise
from ladder.fitting.curve.chain import LEAST_NOISE
from ladder.fitting.curve.views import LOG, PLAIN
from ladder.fitting.rows import label_step
from ladder.fitting.transforms import Transform, sums

MOST_PIECES = 192
_LEAST_PIECES = 12
_DISCRETE = 0.3  # the share of the labels that have one value, from which their median says little
_ADDITIVE_PRIOR = -1.5  # the log odds of even noise on positive labels, against proportional noise
_ASINH_PRIOR = -8.0  # and of proportional noise on labels of both signs, against even noise


@dataclass(frozen=True, eq=False)
class CurveProblem:
    """The cells in order of x, in units in which the largest |x| and |y| are 1, and the user's limits."""

    x: Floats
    y: Floats
    copies: Floats
    sigma: Floats | None
    most_pieces: int = MOST_PIECES
    most_push: float = math.inf
    crosses_zero: bool = False  # whether positive labels are to be forecast below 0

    @cached_property
    def sites(self) -> noise.Sites:
        return noise.Sites(self.x, self.copies)

    @property
    def pieces_allowed(self) -> int:
        return min(self.most_pieces, max(2 * self.sites.x.size, _LEAST_PIECES))

    @cached_property
    def tied(self) -> np.ndarray:
        """The labels of a value that very many have, as where a response is cut off at 0."""
        _, value = np.unique(self.y, return_inverse=True)
        shares = sums(value, self.copies) / self.copies.sum()
        is_common = shares.max() > _DISCRETE and self.y.size > 2 / _DISCRETE
        return (value == shares.argmax()) & is_common

    @cached_property
    def rounding(self) -> Floats:
        """The least noise of each label: that of rounding it to the labels' step, or a tied one to the next value.

        Without it, equal labels would prove that there is no noise, and the curve would pass through all the others.
        """
        if self.sigma is not None or self.tied.all():
            return np.zeros(self.y.size)
        steps = np.full(self.y.size, label_step(self.y))
        if self.discrete:
            steps[self.tied] = np.abs(self.y[~self.tied] - self.y[self.tied][0]).min()
        return steps / math.sqrt(12)

    @cached_property
    def discrete(self) -> bool:
        """Whether any labels are `tied`. The curve is then their mean."""
        return bool(self.tied.any())


@dataclass(frozen=True, eq=False)
class WorkingResponse:
    """The labels as the noise is now understood. On a log axis they are log|y|."""

    axis: Transform
    labels: Floats
    fitted: Floats
    log_noise: Floats  # up to a constant, unless sigma is known
    robust: Floats
    power: float = 0.0  # of the curve's size, with which the noise is first taken to grow


@dataclass(frozen=True, eq=False)
class PilotFit:
    """The best fit so far, at the cells and on the working response's axis."""

    response: WorkingResponse
    fitted: Floats
    free: Floats  # the share of its own noise that each residual keeps
    refit: Callable[[Floats], Floats]  # the fit to other labels
    coarse: bool  # whether it needs more pieces


def _log_size(axis: Transform, z: Floats) -> Floats:
    """Of y, less its mean."""
    size = np.abs(axis.invert(z))
    log_size = z if axis == LOG else np.log(size + 0.1 * size.mean() + 1e-300)
    return log_size - log_size.mean()


class _Growth(NamedTuple):
    """A way in which the noise might grow: as this power of the labels' size, on this axis."""

    axis: Transform
    power: float = 0.0
    log_prior: float = 0.0


def _growths(problem: CurveProblem, axes: list[Transform]) -> list[_Growth]:
    if LOG in axes:
        return [_Growth(LOG), _Growth(LOG, power=-1.0, log_prior=_ADDITIVE_PRIOR)]
    growths = [_Growth(PLAIN)]
    if problem.rounding.any() and problem.y.min() >= 0:  # like counts, whose variance is their mean
        growths.append(_Growth(PLAIN, power=0.5))
    if not problem.discrete:
        growths += [_Growth(axis, log_prior=_ASINH_PRIOR) for axis in axes if axis != PLAIN]
    return growths


def first_responses(problem: CurveProblem, axes: list[Transform]) -> list[tuple[WorkingResponse, float]]:
    """The labels as they are, under each way in which their noise might grow, with the log of each one's prior."""
    y, sigma = np.abs(problem.y) if LOG in axes else problem.y, problem.sigma
    growths = _growths(problem, axes)
    robust = np.ones(y.size)
    if not problem.discrete:
        robust[noise.spikes(growths[-1].axis(y))] = 0
    responses = []
    for axis, power, log_prior in growths if sigma is None else growths[:1]:
        labels = axis(y)
        log_stretch = np.log(axis.stretch(labels))
        if sigma is None:
            log_noise = (power * _log_size(axis, labels)).clip(-noise.MOST_GROWTH, noise.MOST_GROWTH)
        else:
            log_noise = np.log(sigma) - log_stretch
            if axis == LOG:
                log_noise = np.minimum(log_noise, 0)
        jacobian = -float((problem.copies * robust) @ log_stretch)
        responses.append((WorkingResponse(axis, labels, labels, log_noise, robust, power), jacobian + log_prior))
    return responses


def _with_known_noise(problem: CurveProblem, axis: Transform, fitted: Floats, free: Floats) -> WorkingResponse:
    """The noise is normal in y itself, so the labels are carried to `axis` along its tangent at the fit."""
    y, sigma, stretch = np.abs(problem.y) if axis == LOG else problem.y, problem.sigma, axis.stretch(fitted)
    assert sigma is not None
    error = y - axis.invert(fitted)
    if axis == LOG:  # labels that are all of one sign cannot be less certain than their own size
        sigma = np.minimum(sigma, np.maximum(y, stretch))
    robust = noise.robust_weights(error / sigma / np.sqrt(free), problem.copies, least=1.0)
    return WorkingResponse(axis, fitted + error / stretch, fitted, np.log(sigma / stretch), robust)


def next_response(problem: CurveProblem, first: WorkingResponse, pilot: PilotFit) -> tuple[WorkingResponse, Floats]:
    """The next response, from the pilot's residuals; and those residuals, studentised."""
    axis, labels, copies, sites = first.axis, first.labels, problem.copies, problem.sites
    residual = (labels - pilot.fitted) / np.sqrt(pilot.free)
    if np.abs(labels - pilot.fitted).max() <= LEAST_NOISE * (np.ptp(labels) or 1.0):  # they say nothing of the noise
        return first, 0 * residual
    fitted = pilot.fitted.clip(labels.min(), labels.max())  # or a wild fit would excuse its own misses as noise
    if problem.sigma is not None:
        return _with_known_noise(problem, axis, fitted, pilot.free), residual
    log_noise, kept = pilot.response.log_noise, copies * pilot.response.robust
    if not pilot.coarse:  # or the curve's own detail would pass for noise, and be smoothed further
        log_size = _log_size(axis, fitted)
        size = np.hypot(residual, problem.rounding / axis.stretch(fitted))
        log_noise = noise.growth(size, kept * pilot.free, sites.rank, log_size, problem.x == 0, first.power * log_size)
    response, scaled = WorkingResponse(axis, labels, fitted, log_noise, first.robust), residual / np.exp(log_noise)
    if problem.discrete:
        return response, residual
    robust = noise.robust_weights(scaled, copies)
    kept = copies * robust
    turn = math.inf if pilot.coarse else noise.bend(scaled, kept)
    if turn < math.inf:
        size = np.exp(log_noise) * noise.typical_size(scaled, kept)
        labels = noise.softened(labels, fitted, size, kept, turn, pilot.refit)
    return replace(response, labels=labels, robust=robust), residual
