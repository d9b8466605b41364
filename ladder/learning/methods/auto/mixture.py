"""Weighing the views and priors by their evidence, in turns with learning the noise."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.learning.methods.auto import chain, noise
from ladder.learning.methods.auto.axes import Axis, weighted_quantile
from ladder.learning.methods.auto.chain import Design, Observations, Posterior, Prior
from ladder.learning.methods.auto.views import LOG, PLAIN, Ruler, View, label_axes, views

_FIRST_PIECES = 24
MOST_PIECES = 192
_PIECES_PER_PARAMETER = 2.0
_ROUNDS = 6
_ROUNDING = 1e-7  # residuals below this share of the labels' range say nothing of the noise
_SETTLED = 0.15  # the noise is learned once a round moves the log weights by less than this
_SCOUTS = [Prior(0.0, 0.0), Prior(0.0, 1.0)]
_HOPELESS = 25.0  # a view this far behind in log evidence is given up
_TEMPER = 0.5
_MOST_MEMBERS = 16
_ADDITIVE_PRIOR = -1.5


@dataclass(frozen=True, eq=False)
class Problem:
    """The cells in order of x, in units in which the largest |x| and |y| are 1, and the user's limits."""

    x: Floats
    y: Floats
    copies: Floats
    sigma: Floats | None
    most_pieces: int = MOST_PIECES
    most_push: float = math.inf


@dataclass(frozen=True, eq=False)
class Reading:
    """The labels as the noise is now understood. On a log axis they are log|y|."""

    axis: Axis
    labels: Floats
    fitted: Floats  # about which other axes are linearised
    log_noise: Floats  # up to a constant, unless sigma is known
    tame: Floats


@dataclass(frozen=True, eq=False)
class Member:
    view: View
    design: Design
    posterior: Posterior
    reading: Reading
    log_weight: float


@dataclass(frozen=True, eq=False)
class Mixture:
    members: list[Member]
    weights: Floats
    log_evidence: float
    axis: Axis  # on which the noise was learned
    noise: Floats  # at each cell
    quantiles: Floats
    copies: Floats  # with wild labels left out


class _Solver:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.signs = np.sign(problem.y)
        self.distinct = np.unique(problem.x).size
        self.most_pieces = min(problem.most_pieces, max(2 * self.distinct, 12))
        self.pieces = min(_FIRST_PIECES, self.most_pieces)
        self._designs: dict[tuple[Ruler, int], Design] = {}

    def design(self, ruler: Ruler) -> Design:
        if (ruler, self.pieces) not in self._designs:
            places = ruler(self.problem.x)
            self._designs[ruler, self.pieces] = Design(chain.place_knots(np.unique(places), self.pieces), places)
        return self._designs[ruler, self.pieces]

    def first_readings(self, found: list[View]) -> list[tuple[Reading, float]]:
        """The labels as they are, on each axis that they might be even on, with the log of each one's prior."""
        y, sigma, ones = self.problem.y, self.problem.sigma, np.ones(self.problem.y.size)
        logarithmic = any(view.axis == LOG for view in found)
        readings = []
        for axis in [LOG] if logarithmic else [PLAIN] if sigma is not None else label_axes(y):
            labels = axis(np.abs(y) if logarithmic else y)
            log_stretch = np.log(axis.stretch(labels))
            jacobian = -float(self.problem.copies @ log_stretch)
            log_noise = 0 * ones if sigma is None else np.log(sigma) - log_stretch
            readings.append((Reading(axis, labels, labels, log_noise, ones), jacobian))
            if logarithmic and sigma is None and 0.5 < np.ptp(labels) < 12:
                readings.append(
                    (Reading(axis, labels, labels, labels.mean() - labels, ones), jacobian + _ADDITIVE_PRIOR)
                )
        return readings

    def linearise(self, view: View, reading: Reading) -> tuple[Floats, Floats]:
        """The fit on the view's axis, and the derivative of that axis by the reading's."""
        signs = self.signs if reading.axis == LOG else 1.0
        divisor = view.divisor(self.problem.x)
        fitted = view.axis(signs * reading.axis.invert(reading.fitted) / divisor)
        return fitted, signs * reading.axis.stretch(reading.fitted) / divisor / view.axis.stretch(fitted)

    def on_readings_axis(self, member: Member, z: Floats) -> Floats:
        view, reading = member.view, member.reading
        y = view.axis.invert(z) * view.divisor(self.problem.x)
        fitted = reading.axis(self.signs * y if reading.axis == LOG else y)
        if view.axis == reading.axis or reading.axis == PLAIN:
            return fitted
        return fitted.clip(reading.fitted - 1, reading.fitted + 1)  # a line may pass 0, where log y has no value

    def weigh(self, view: View, reading: Reading, priors: list[Prior], log_prior: float = 0.0) -> list[Member]:
        if self.problem.most_push < math.inf:  # the limit is on white noise
            priors = [prior for prior in priors if not prior.memory]
        fitted, gain = self.linearise(view, reading)
        copies, design = self.problem.copies * reading.tame, self.design(view.ruler)
        seen = Observations(
            fitted + gain * (reading.labels - reading.fitted),
            np.exp(-2 * reading.log_noise) / gain**2,
            copies,
            self.problem.sigma is not None,
            self.problem.most_push * view.ruler.span**1.5,
        )
        log_prior += view.log_prior + float(copies @ np.log(np.abs(gain))) - math.log(len(priors))
        return [
            Member(view, design, posterior, reading, posterior.log_evidence + log_prior + posterior.prior.log_weight)
            for posterior in chain.solve(design, seen, priors)
        ]

    def _with_known_noise(self, axis: Axis, fitted: Floats, sigma: Floats, free: Floats) -> Reading:
        """The noise is normal in y itself, so the labels are carried to `axis` along its tangent at the fit."""
        y, stretch = np.abs(self.problem.y) if axis == LOG else self.problem.y, axis.stretch(fitted)
        error = y - axis.invert(fitted)
        tame = noise.tameness(error / sigma / np.sqrt(free), self.problem.copies, least=1.0)
        return Reading(axis, fitted + error / stretch, fitted, np.log(sigma / stretch), tame)

    def reread(self, best: Member, first: Reading) -> tuple[Reading, Floats]:
        """The next reading, from the residuals of the best member so far; and those residuals, studentised."""
        reading, design, copies = best.reading, best.design, self.problem.copies
        _, gain = self.linearise(best.view, reading)
        weight = copies * reading.tame * np.exp(-2 * reading.log_noise) / gain**2
        smoother = best.posterior.smoother

        def smooth(labels: Floats) -> Floats:
            change = design.values(smoother @ design.gather(weight * gain * (labels - reading.labels)))
            return fitted + change / gain

        fitted = self.on_readings_axis(best, design.values(best.posterior.mean))
        free = np.clip(1 - design.variances(smoother) * weight / np.maximum(copies, 1), 1e-6, 1)
        if best.reading is first:  # wild labels have pulled the whole of the first fit their way
            fitted = fitted + weighted_quantile(first.labels - fitted, weight, 0.5)
        residual = (first.labels - fitted) / np.sqrt(free)
        if np.abs(first.labels - fitted).max() <= _ROUNDING * (np.ptp(first.labels) or 1.0):
            return replace(first, fitted=first.labels), residual
        if (sigma := self.problem.sigma) is not None:
            return self._with_known_noise(reading.axis, fitted, sigma, free), residual
        size = np.abs(reading.axis.invert(fitted))
        log_size = fitted if reading.axis == LOG else np.log(size + 0.1 * size.mean() + 1e-300)
        rank = np.interp(self.problem.x, *_tied(self.problem.x, (np.cumsum(copies) - copies / 2) / copies.sum()))
        start = fitted.mean() - fitted if first.log_noise.any() else first.log_noise
        log_noise = noise.growth(residual, copies * free * reading.tame, rank, log_size, self.problem.x == 0, start)
        scaled = residual / np.exp(log_noise)
        tame = noise.tameness(scaled, copies)
        kept = copies * tame
        turn = noise.bend(scaled, kept)
        if turn < math.inf:
            size = np.exp(log_noise) * noise.typical_size(scaled, kept)
            labels = noise.softened(first.labels, fitted, size, kept, turn, smooth)
        else:
            labels = first.labels + np.exp(log_noise) * noise.median_offset(scaled, kept)
        return Reading(reading.axis, labels, fitted, log_noise, tame), residual


def _tied(x: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each distinct x of a sorted array, and the mean of the values there."""
    starts = np.flatnonzero(np.diff(x, prepend=-np.inf))
    return x[starts], np.add.reduceat(values, starts) / np.diff(starts, append=x.size)


def _best(members: list[Member]) -> Member:
    return max(members, key=lambda member: member.log_weight)


def _contenders(members: list[Member], margin: float) -> list[View]:
    least = _best(members).log_weight - margin
    return list(dict.fromkeys(member.view for member in members if member.log_weight >= least))


def mix(problem: Problem) -> Mixture:
    solver, found = _Solver(problem), views(problem.x, problem.y)
    members = [
        member
        for reading, log_prior in solver.first_readings(found)
        for view in found
        if view.axis == reading.axis
        for member in solver.weigh(view, reading, _SCOUTS, log_prior)
    ]
    best = _best(members)
    first, contenders = best.reading, found
    for _ in range(_ROUNDS):
        reading, residual = solver.reread(best, first)
        moved = np.std(reading.log_noise - best.reading.log_noise) + np.abs(reading.tame - best.reading.tame).max()
        cramped = (
            best.posterior.parameters * _PIECES_PER_PARAMETER > solver.pieces and solver.pieces < solver.most_pieces
        )
        if cramped:
            solver.pieces = min(2 * solver.pieces, solver.most_pieces)
        elif moved < _SETTLED and best.reading is not first:
            break
        members = [member for view in contenders for member in solver.weigh(view, reading, _SCOUTS)]
        best = _best(members)
        if solver.pieces > _FIRST_PIECES:
            contenders = _contenders(members, 4 * _HOPELESS)
    members = [
        member for view in _contenders(members, _HOPELESS) for member in solver.weigh(view, reading, view.ruler.priors)
    ]
    members.sort(key=lambda member: -member.log_weight)
    log_weights = np.array([member.log_weight for member in members])
    weights = np.exp(_TEMPER * (log_weights - log_weights[0]))[:_MOST_MEMBERS]
    weights = weights[weights > 0.03]
    weights /= weights.sum()
    members = members[: weights.size]

    shape = np.exp(reading.log_noise)
    size = math.sqrt(weights @ [member.posterior.noise**2 for member in members])
    kept = problem.copies * reading.tame
    if problem.sigma is None and np.ptp(reading.labels - first.labels) > 0:  # softened labels scatter less
        softened = np.abs((reading.labels - reading.fitted) / shape)
        size *= math.sqrt(
            (kept @ ((first.labels - reading.fitted) / shape) ** 2 + 1e-300) / (kept @ softened**2 + 1e-300)
        )
    law = noise.SCORES if problem.sigma is not None else noise.quantiles(residual / shape / size, problem.copies)
    jacobian = problem.copies @ np.log(first.axis.stretch(first.labels))
    return Mixture(
        members, weights, float(np.logaddexp.reduce(log_weights) - jacobian), first.axis, size * shape, law, kept
    )
