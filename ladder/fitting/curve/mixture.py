"""Weighing the views and priors by their evidence, in turns with learning the noise."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve import chain, noise, sanity
from ladder.fitting.curve.chain import CORNERED, SMOOTH, ChainData, KnotBasis, Posterior, PushPrior
from ladder.fitting.curve.continuation import Continuation
from ladder.fitting.curve.pooling import shares
from ladder.fitting.curve.response import CurveProblem, PilotFit, WorkingResponse, first_responses, next_response
from ladder.fitting.curve.views import LOG, PLAIN, AxesView, Coordinate, logarithmic_axis
from ladder.fitting.transforms import HUGE, Transform

FIRST_PIECES = 24
_PIECES_PER_PARAMETER = 2.0
_ROUNDS = 7
_SETTLED = 0.3  # the noise is learned once a round moves the log weights by less than this
_MANY_CELLS = 400  # with that many, time matters and the evidence is clear, so few views are kept
_FEW_VIEWS = 3


@dataclass(frozen=True, eq=False)
class Member:
    view: AxesView
    basis: KnotBasis
    posterior: Posterior
    response: WorkingResponse
    log_weight: float


@dataclass(frozen=True, eq=False)
class Mixture:
    members: list[Member]  # the most probable first
    weights: Floats
    log_weight: float  # of them all together, as a density of the working response
    log_evidence: float  # the same as a density of y
    scale: float  # the working response's noise, where its `log_noise` is 0
    noise: Floats  # of a label, at each cell
    quantiles: Floats

    @property
    def response(self) -> WorkingResponse:
        return self.members[0].response

    @property
    def axis(self) -> Transform:
        """On which the noise was learned."""
        return self.response.axis


def needs_more_pieces(member: Member, pieces: int, problem: CurveProblem) -> bool:
    """Whether a fit of so many pieces could use more, and may have them."""
    return member.posterior.parameters * _PIECES_PER_PARAMETER > pieces and pieces < problem.pieces_allowed


class _Solver:
    def __init__(self, problem: CurveProblem) -> None:
        self.problem = problem
        self.pieces = min(FIRST_PIECES, problem.pieces_allowed)
        self._signs = np.sign(problem.y)
        self._bases: dict[tuple[Coordinate, int], KnotBasis] = {}
        self._probes = sanity.probes(problem.x, logarithmic_axis(problem.x))
        self._at_probes: dict[KnotBasis, Continuation] = {}

    def _basis(self, coordinate: Coordinate) -> KnotBasis:
        if (coordinate, self.pieces) not in self._bases:
            basis = KnotBasis.along(coordinate(self.problem.x), self.pieces)
            self._bases[coordinate, self.pieces] = basis
            self._at_probes[basis] = Continuation(basis.knots, coordinate(self._probes))
        return self._bases[coordinate, self.pieces]

    def _sanity(self, view: AxesView, posteriors: list[Posterior]) -> Floats:
        continuation = self._at_probes[self._basis(view.coordinate)]
        z = np.array(
            [continuation.follow(posterior.prior, posterior.mean[:, None])[0][:, 0] for posterior in posteriors]
        )
        return sanity.log_prior(view.labels(z, self._probes), self.problem.y, self._probes, self.problem.x)

    @property
    def pilot_priors(self) -> list[PushPrior]:
        """The priors under which the noise is learned. One serves unless the curve is sharp for its samples."""
        sharp = self.pieces > FIRST_PIECES or self.problem.sites.x.size < FIRST_PIECES
        return [SMOOTH, CORNERED] if sharp else [SMOOTH]

    def _linearise(self, view: AxesView, response: WorkingResponse) -> tuple[Floats, Floats, Floats]:
        """The points about which the view's axis is taken to be straight, the labels on that axis, and its slope.

        They are the labels themselves, which no wild fit can move, unless the noise is known or of counts.
        """
        problem = self.problem
        about = response.fitted if problem.sigma is not None or problem.discrete else response.labels
        signs, divisor = self._signs if response.axis == LOG else 1.0, view.divisor(problem.x)
        place = view.axis(signs * response.axis.invert(about) / divisor)
        gain = signs * response.axis.stretch(about) / divisor / view.axis.stretch(place)
        return about, place + gain * (response.labels - about), gain

    def _on_working_axis(self, view: AxesView, response: WorkingResponse, about: Floats, z: Floats) -> Floats:
        y = view.labels(z, self.problem.x)
        fitted = response.axis(self._signs * y if response.axis == LOG else y)
        if view.axis == response.axis or response.axis == PLAIN:
            return fitted
        return fitted.clip(about - 3, about + 3)  # a line may pass 0, where log y has no value

    def weigh(
        self, view: AxesView, response: WorkingResponse, priors: list[PushPrior], log_prior: float = 0.0
    ) -> list[Member]:
        """A member for each prior."""
        problem, (about, z, gain) = self.problem, self._linearise(view, response)
        copies, basis = problem.copies * response.robust, self._basis(view.coordinate)
        precision = np.exp(-2 * response.log_noise)
        data = ChainData(
            z,
            precision / gain**2,
            copies,
            problem.sigma is not None,
            problem.most_push * view.coordinate.span**1.5,
            problem.rounding * gain / response.axis.stretch(about),
        )
        if problem.most_push < math.inf:  # the limit is on white noise
            priors = list(dict.fromkeys(replace(prior, memory=0.0) for prior in priors))
        posteriors = chain.solve(basis, data, priors)
        log_weights = np.array([posterior.log_evidence + posterior.prior.log_weight for posterior in posteriors])
        log_weights += log_prior + view.log_prior + copies @ np.log(np.abs(gain)) + self._sanity(view, posteriors)
        if view.axis != response.axis:  # take back what linearising has gained by making large misses look small
            means = basis.values(np.array([posterior.mean for posterior in posteriors]).T).T
            seeming = (means - z) ** 2 @ (copies * data.precision)
            misses = (self._on_working_axis(view, response, about, means) - response.labels).clip(-HUGE, HUGE)
            squares = copies.sum() * np.array([posterior.noise**2 for posterior in posteriors])
            hidden = np.maximum(misses**2 @ (copies * precision) - seeming, 0)
            log_weights -= copies.sum() / 2 * np.log1p(hidden / squares)
        return [
            Member(view, basis, posterior, response, weight)
            for posterior, weight in zip(posteriors, log_weights, strict=True)
        ]

    def pilot(self, best: Member) -> PilotFit:
        response, basis, copies = best.response, best.basis, self.problem.copies
        about, _, gain = self._linearise(best.view, response)
        weight = copies * response.robust * np.exp(-2 * response.log_noise) / gain**2
        smoother = best.posterior.smoother
        fitted = self._on_working_axis(best.view, response, about, basis.values(best.posterior.mean))
        free = np.clip(1 - basis.variances(smoother) * weight / np.maximum(copies, 1), 1e-6, 1)

        def refit(labels: Floats) -> Floats:
            return fitted + basis.values(smoother @ basis.gather(weight * gain * (labels - response.labels))) / gain

        return PilotFit(response, fitted, free, refit, needs_more_pieces(best, self.pieces, self.problem))


def _ranked(members: list[Member]) -> list[Member]:
    return sorted(members, key=lambda member: -member.log_weight)


def _contenders(ranked: list[Member]) -> list[AxesView]:
    return list(dict.fromkeys(member.view for member in ranked))


def _change(old: WorkingResponse, new: WorkingResponse, residual: Floats, copies: Floats) -> float:
    """In the log of the noise's shape, and in the share of the squared residuals that is counted."""
    squares = copies * (residual / np.exp(new.log_noise)) ** 2
    recounted = squares @ np.abs(new.robust - old.robust) / (squares @ new.robust + 1e-300)
    return float(np.std(new.log_noise - old.log_noise) + recounted)


def mix(problem: CurveProblem, views: list[AxesView]) -> Mixture:
    """The chain on each of the views and under each prior, weighed under the noise that the best fit leaves."""
    solver, sites = _Solver(problem), problem.sites
    many = problem.x.size > _MANY_CELLS
    if sites.x.size <= 2:  # every view fits two places, and they cannot show a bend
        views = [max(views, key=lambda view: view.log_prior)]
    members = []
    axes = list(dict.fromkeys(view.axis for view in views))
    for response, log_prior in first_responses(problem, axes):
        for view in views:
            if view.axis == response.axis:
                members += solver.weigh(view, response, solver.pilot_priors, log_prior)
    members = _ranked(members)
    first = members[0].response
    for round_ in range(_ROUNDS):
        best = members[0]
        response, residual = next_response(problem, first, solver.pilot(best))
        if needs_more_pieces(best, solver.pieces, problem):
            solver.pieces = min(2 * solver.pieces, problem.pieces_allowed)
        elif round_ and _change(best.response, response, residual, problem.copies) < _SETTLED:
            break
        if round_ and (many or solver.pieces > 2 * FIRST_PIECES):
            views = _contenders(members)[:_FEW_VIEWS]
        members = _ranked([member for view in views for member in solver.weigh(view, response, solver.pilot_priors)])
    # Other priors can make up much of a view's lag, so it is given up only if it is twice as far behind as is hopeless.
    hopeful = np.count_nonzero(shares(np.array([member.log_weight for member in members]) / 2))
    views = _contenders(members[:hopeful])[: _FEW_VIEWS if many else None]
    members = []
    for view in views:
        members += solver.weigh(view, response, view.coordinate.priors if sites.x.size > 2 else [SMOOTH])
    return _mixture(problem, _ranked(members), first, residual)


def _mixture(problem: CurveProblem, members: list[Member], first: WorkingResponse, residual: Floats) -> Mixture:
    log_weights, response = np.array([member.log_weight for member in members]), members[0].response
    weights = np.trim_zeros(shares(log_weights))
    members = members[: weights.size]

    scale = math.exp(weights @ np.log([member.posterior.noise for member in members]))
    size, quantiles = scale * np.exp(response.log_noise), noise.SCORES
    if problem.sigma is None:
        real, softened = (
            problem.copies * response.robust @ ((labels - response.fitted) / size) ** 2 + 1e-300
            for labels in (first.labels, response.labels)
        )
        size *= math.sqrt(real / softened)  # softened labels scatter less
        quantiles = noise.quantiles(residual / size, problem.copies)
    total = float(np.logaddexp.reduce(log_weights))
    jacobian = float(problem.copies @ np.log(first.axis.stretch(first.labels)))
    return Mixture(members, weights, total, total - jacobian, scale, size, quantiles)
