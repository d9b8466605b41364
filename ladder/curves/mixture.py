"""Weighing the views and priors by their evidence, in turns with learning the noise."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.curves import chain, damping, noise
from ladder.curves.chain import Basis, Observations, Posterior, Prior
from ladder.curves.transforms import Kind, Transform, sums, weighted_quantile
from ladder.curves.views import LOG, PLAIN, Coordinate, View, label_axes, views

_FIRST_PIECES = 24
MOST_PIECES = 192
_PIECES_PER_PARAMETER = 2.0
_PIECES_IF_MISFIT = 3.0  # where neighbouring residuals agree
_SPARE_PIECES = 8.0  # for each parameter: half as many would do
_ROUNDS = 7
_ROUNDING = 1e-7  # residuals below this share of the labels' range say nothing of the noise
_SETTLED = 0.3  # the noise is learned once a round moves the log weights by less than this
_SMOOTH, _CORNERED = Prior(0.0, 1.0), Prior(0.0, 0.0)
_HOPELESS = 15.0  # a view this far behind in log evidence is given up
_MANY_CELLS = 400  # with that many, time matters and the evidence is clear, so few coordinates and views are kept
_FEW_COORDINATES = 2  # and one more for x of both signs, which has twice as many
_FEW_VIEWS = 3
_DISCRETE = 0.3
_MISFIT = 0.4
_EVIDENCE_POWER = 0.4  # the power of the evidence by which members are weighted, as none of them is quite true
_FAR_BEHIND = 20.0  # in log evidence; the power has doubled by then, or many poor members would outvote a good one
_MOST_MEMBERS = 16
_ADDITIVE_PRIOR = -1.5  # the log odds of even noise on positive labels, against proportional noise
_ASINH_PRIOR = -8.0  # and of proportional noise on labels of both signs, against even noise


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
class WorkingResponse:
    """The labels as the noise is now understood. On a log axis they are log|y|."""

    axis: Transform
    labels: Floats
    fitted: Floats  # about which other axes are linearised
    log_noise: Floats  # up to a constant, unless sigma is known
    robust: Floats


@dataclass(frozen=True, eq=False)
class Member:
    view: View
    basis: Basis
    posterior: Posterior
    response: WorkingResponse
    log_weight: float


@dataclass(frozen=True, eq=False)
class Mixture:
    members: list[Member]
    weights: Floats
    log_evidence: float
    axis: Transform  # on which the noise was learned
    noise: Floats  # at each cell
    quantiles: Floats
    copies: Floats  # with wild labels left out


class _Solver:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.signs = np.sign(problem.y)
        self.sites = noise.Sites(problem.x, problem.copies)
        # Where many labels are one value, as with counts or yes and no, the median says little: fit the mean.
        shares = sums(np.unique(problem.y, return_inverse=True)[1], problem.copies) / problem.copies.sum()
        self.discrete = shares.max() > _DISCRETE and problem.y.size > 2 / _DISCRETE
        self.most_pieces = min(problem.most_pieces, max(2 * self.sites.x.size, 12))
        self.pieces = min(_FIRST_PIECES, self.most_pieces)
        self._bases: dict[tuple[Coordinate, int], Basis] = {}

    def basis(self, coordinate: Coordinate) -> Basis:
        if (coordinate, self.pieces) not in self._bases:
            places = coordinate(self.problem.x)
            self._bases[coordinate, self.pieces] = Basis(chain.place_knots(np.unique(places), self.pieces), places)
        return self._bases[coordinate, self.pieces]

    @property
    def pilot_priors(self) -> list[Prior]:
        """The priors under which the noise is learned. One serves unless the curve is sharp for its samples."""
        sharp = self.pieces > _FIRST_PIECES or self.sites.x.size < _FIRST_PIECES
        return [_SMOOTH, _CORNERED] if sharp else [_SMOOTH]

    def needs_pieces(self, member: Member, per_parameter: float = _PIECES_PER_PARAMETER) -> bool:
        """Whether the fit could use more pieces, and may have them."""
        return member.posterior.parameters * per_parameter > self.pieces and self.pieces < self.most_pieces

    def first_responses(self, found: list[View]) -> list[tuple[WorkingResponse, float]]:
        """The labels as they are, on each axis that they might be even on, with the log of each one's prior."""
        y, sigma, logarithmic = self.problem.y, self.problem.sigma, any(view.axis == LOG for view in found)
        axes = [LOG] if logarithmic else [PLAIN] if sigma is not None or self.discrete else label_axes(y)
        robust = np.ones(y.size)
        if not self.discrete:
            robust[noise.spikes(axes[-1](np.abs(y) if logarithmic else y))] = 0
        responses = []
        for axis in axes:
            labels = axis(np.abs(y) if logarithmic else y)
            log_stretch = np.log(axis.stretch(labels))
            jacobian = -float((self.problem.copies * robust) @ log_stretch)
            log_noise = np.zeros(y.size) if sigma is None else np.log(sigma) - log_stretch
            if logarithmic:
                log_noise = np.minimum(log_noise, 0)
            log_prior = _ASINH_PRIOR if axis.kind == Kind.ASINH else 0.0
            responses.append((WorkingResponse(axis, labels, labels, log_noise, robust), jacobian + log_prior))
            if logarithmic and sigma is None and 0.5 < np.ptp(labels) < 12:
                additive = WorkingResponse(axis, labels, labels, labels.mean() - labels, robust)
                responses.append((additive, jacobian + _ADDITIVE_PRIOR))
        return responses

    def linearise(self, view: View, response: WorkingResponse) -> tuple[Floats, Floats]:
        """The fit on the view's axis, and the derivative of that axis by the response's."""
        signs = self.signs if response.axis == LOG else 1.0
        divisor = view.divisor(self.problem.x)
        fitted = view.axis(signs * response.axis.invert(response.fitted) / divisor)
        return fitted, signs * response.axis.stretch(response.fitted) / divisor / view.axis.stretch(fitted)

    def on_working_axis(self, view: View, response: WorkingResponse, z: Floats) -> Floats:
        y = view.axis.invert(z) * view.divisor(self.problem.x)
        fitted = response.axis(self.signs * y if response.axis == LOG else y)
        if view.axis == response.axis or response.axis == PLAIN:
            return fitted
        return fitted.clip(response.fitted - 3, response.fitted + 3)  # a line may pass 0, where log y has no value

    def weigh(
        self,
        view: View,
        response: WorkingResponse,
        priors: list[Prior],
        log_prior: float = 0.0,
        law_noise: float | None = None,
    ) -> list[Member]:
        """A member for each prior, and for a law that leaves about `law_noise` if there is one."""
        fitted, gain = self.linearise(view, response)
        copies, basis = self.problem.copies * response.robust, self.basis(view.coordinate)
        seen = Observations(
            fitted + gain * (response.labels - response.fitted),
            np.exp(-2 * response.log_noise) / gain**2,
            copies,
            self.problem.sigma is not None,
            self.problem.most_push * view.coordinate.span**1.5,
        )
        if law_noise is not None and self.sites.x.size > 3:
            priors = priors + damping.priors(basis, seen, law_noise)
        if not priors:
            return []
        if self.problem.most_push < math.inf:  # the limit is on white noise
            priors = list(dict.fromkeys(replace(prior, memory=0.0) for prior in priors))
        log_prior += view.log_prior + float(copies @ np.log(np.abs(gain)))
        posteriors = chain.solve(basis, seen, priors)
        log_weights = log_prior + np.array([each.log_evidence + each.prior.log_weight for each in posteriors])
        if view.axis != response.axis:
            log_weights -= self._linearisation_correction(view, response, seen, posteriors)
        return [
            Member(view, basis, each, response, weight) for each, weight in zip(posteriors, log_weights, strict=True)
        ]

    def _linearisation_correction(
        self, view: View, response: WorkingResponse, seen: Observations, posteriors: list[Posterior]
    ) -> Floats:
        """How much linearising the view's axis has added to each log evidence, by making large misses look small."""
        z = self.basis(view.coordinate).values(np.array([each.mean for each in posteriors]).T).T
        seeming = (z - seen.z) ** 2 @ (seen.copies * seen.precision)
        misses = (self.on_working_axis(view, response, z) - response.labels).clip(-1e30, 1e30)
        real = misses**2 @ (seen.copies * np.exp(-2 * response.log_noise))
        count = seen.copies.sum()
        return (
            count
            / 2
            * np.log1p(np.maximum(real - seeming, 0) / (count * np.array([each.noise**2 for each in posteriors])))
        )

    def _with_known_noise(self, axis: Transform, fitted: Floats, sigma: Floats, free: Floats) -> WorkingResponse:
        """The noise is normal in y itself, so the labels are carried to `axis` along its tangent at the fit."""
        y, stretch = np.abs(self.problem.y) if axis == LOG else self.problem.y, axis.stretch(fitted)
        error = y - axis.invert(fitted)
        if axis == LOG:  # labels that are all of one sign cannot be less certain than their own size
            sigma = np.minimum(sigma, np.maximum(y, stretch))
        robust = noise.robust_weights(error / sigma / np.sqrt(free), self.problem.copies, least=1.0)
        return WorkingResponse(axis, fitted + error / stretch, fitted, np.log(sigma / stretch), robust)

    def next_response(self, best: Member, first: WorkingResponse) -> tuple[WorkingResponse, Floats]:
        """The next response, from the residuals of the best member so far; and those residuals, studentised."""
        response, basis, copies = best.response, best.basis, self.problem.copies
        _, gain = self.linearise(best.view, response)
        weight = copies * response.robust * np.exp(-2 * response.log_noise) / gain**2
        smoother = best.posterior.smoother

        def smooth(labels: Floats) -> Floats:
            change = basis.values(smoother @ basis.gather(weight * gain * (labels - response.labels)))
            return fitted + change / gain

        fitted = self.on_working_axis(best.view, response, basis.values(best.posterior.mean))
        free = np.clip(1 - basis.variances(smoother) * weight / np.maximum(copies, 1), 1e-6, 1)
        if best.response is first:  # wild labels have pulled the whole of the first fit their way
            fitted = fitted + weighted_quantile(first.labels - fitted, weight, 0.5)
        residual = (first.labels - fitted) / np.sqrt(free)
        if np.abs(first.labels - fitted).max() <= _ROUNDING * (np.ptp(first.labels) or 1.0):
            return replace(first, fitted=first.labels), 0 * residual
        if (sigma := self.problem.sigma) is not None:
            known = self._with_known_noise(response.axis, fitted, sigma, free)
            known.robust[self.sites.exempt(first.labels, best.view.coordinate(self.problem.x))] = 1
            return known, residual
        size = np.abs(response.axis.invert(fitted))
        log_size = fitted if response.axis == LOG else np.log(size + 0.1 * size.mean() + 1e-300)
        scaled = residual / np.exp(response.log_noise)
        log_noise = response.log_noise
        # Residuals that run smoothly are the curve's own, and to call them noise would smooth it further.
        misfit = self.needs_pieces(best) or abs(self.sites.misfit(scaled, copies * response.robust)[1]) > _MISFIT
        if not misfit:
            start = fitted.mean() - fitted if first.log_noise.any() else first.log_noise
            trust = copies * free * response.robust
            log_noise = noise.growth(residual, trust, self.sites.rank, log_size, self.problem.x == 0, start)
            scaled = residual / np.exp(log_noise)
        if self.discrete:
            return WorkingResponse(response.axis, first.labels, fitted, log_noise, first.robust), residual
        robust = noise.robust_weights(scaled, copies)
        robust[
            self.sites.corroborated(
                first.labels, best.view.coordinate(self.problem.x), residual, copies * robust + 1e-200
            )
        ] = 1
        robust[self.sites.exempt(first.labels, best.view.coordinate(self.problem.x))] = 1
        if misfit:
            return WorkingResponse(response.axis, first.labels, fitted, log_noise, robust), residual
        kept = copies * robust
        turn = noise.bend(scaled, kept)
        if turn < math.inf:
            size = np.exp(log_noise) * noise.typical_size(scaled, kept)
            labels = noise.softened(first.labels, fitted, size, kept, turn, smooth)
        else:
            labels = first.labels + np.exp(log_noise) * noise.median_offset(scaled, kept)
        return WorkingResponse(response.axis, labels, fitted, log_noise, robust), residual


def _best(members: list[Member]) -> Member:
    return max(members, key=lambda member: member.log_weight)


def _contenders(members: list[Member], margin: float, most: int) -> list[View]:
    ranked = sorted(members, key=lambda member: -member.log_weight)
    close = [member.view for member in ranked if member.log_weight >= ranked[0].log_weight - margin]
    return list(dict.fromkeys(close))[:most]


def _change(old: WorkingResponse, new: WorkingResponse, residual: Floats, copies: Floats) -> float:
    """In the log of the noise's shape, and in the share of the squared residuals that is counted."""
    squares = copies * (residual / np.exp(new.log_noise)) ** 2
    recounted = squares @ np.abs(new.robust - old.robust) / (squares @ new.robust + 1e-300)
    return float(np.std(new.log_noise - old.log_noise) + recounted)


def mix(problem: Problem) -> Mixture:
    solver, found = _Solver(problem), views(problem.x, problem.y)
    members = [
        member
        for response, log_prior in solver.first_responses(found)
        for view in found
        if view.axis == response.axis
        for member in solver.weigh(
            view, response, solver.pilot_priors, log_prior, law_noise=None if response.axis == LOG else math.inf
        )
    ]
    best = _best(members)
    if problem.x.size > _MANY_CELLS:
        coordinates = list(dict.fromkeys(view.coordinate for view in _contenders(members, math.inf, len(found))))
        kept_coordinates = coordinates[: _FEW_COORDINATES + int(problem.x[0] < 0)]
        found = [view for view in found if view.coordinate in kept_coordinates]
    first, contenders = best.response, found
    for _ in range(_ROUNDS):
        response, residual = solver.next_response(best, first)
        settled = _change(best.response, response, residual, problem.copies) < _SETTLED
        correlation = solver.sites.misfit(residual / np.exp(response.log_noise), problem.copies * response.robust)[0]
        runs = correlation > max(0.2, 3 / math.sqrt(solver.sites.x.size)) and best.response is not first
        if solver.needs_pieces(best, _PIECES_IF_MISFIT if runs else _PIECES_PER_PARAMETER):
            solver.pieces = min(2 * solver.pieces, solver.most_pieces)
        elif settled and best.response is not first:
            break
        if best.response is not first and (problem.x.size > _MANY_CELLS or solver.pieces > 2 * _FIRST_PIECES):
            contenders = _contenders(members, math.inf, _FEW_VIEWS)
        members = [member for view in contenders for member in solver.weigh(view, response, solver.pilot_priors)]
        best = _best(members)
    contenders = _contenders(members, _HOPELESS, _FEW_VIEWS if problem.x.size > _MANY_CELLS else len(found))
    while solver.pieces > max(_FIRST_PIECES, _SPARE_PIECES * best.posterior.parameters):
        solver.pieces = (solver.pieces + 1) // 2  # the first rounds may have chased labels now known to be wild
    members = []
    for view in found:
        listed = view.coordinate.priors if solver.sites.x.size > 2 else [_SMOOTH]  # two places cannot show a bend
        priors = listed if view in contenders else []
        members += solver.weigh(view, response, priors, law_noise=best.posterior.noise)
    members.sort(key=lambda member: -member.log_weight)
    log_weights = np.array([member.log_weight for member in members])
    behind = log_weights[0] - log_weights[:_MOST_MEMBERS]
    weights = np.exp(-_EVIDENCE_POWER * behind * (1 + behind / _FAR_BEHIND))
    weights = weights[weights > 0.03]
    weights /= weights.sum()
    members = members[: weights.size]

    shape = np.exp(response.log_noise)
    size = math.exp(weights @ np.log([member.posterior.noise for member in members]))
    kept = problem.copies * response.robust
    if problem.sigma is None and np.ptp(response.labels - first.labels) > 0:  # softened labels scatter less
        softened = np.abs((response.labels - response.fitted) / shape)
        size *= math.sqrt(
            (kept @ ((first.labels - response.fitted) / shape) ** 2 + 1e-300) / (kept @ softened**2 + 1e-300)
        )
    law = noise.SCORES if problem.sigma is not None else noise.quantiles(residual / shape / size, problem.copies)
    jacobian = problem.copies @ np.log(first.axis.stretch(first.labels))
    return Mixture(
        members, weights, float(np.logaddexp.reduce(log_weights) - jacobian), first.axis, size * shape, law, kept
    )
