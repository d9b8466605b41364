"""Counts with zeros, and outcomes of yes or no. The chain is the logarithm of their mean, or its log odds.

Their likelihood is not normal. It is replaced by the normal one that has its slope and curvature at the fit, and the
fit is made again until it settles.
"""

import math

import numpy as np

from ladder.fitting.curve import chain, noise
from ladder.fitting.curve.chain import ChainData, KnotBasis
from ladder.fitting.curve.mixture import FIRST_PIECES, Member, Mixture, needs_more_pieces
from ladder.fitting.curve.pooling import shares
from ladder.fitting.curve.response import CurveProblem, WorkingResponse
from ladder.fitting.curve.views import LOG, LOGIT, AxesView, coordinates
from ladder.fitting.discrete import DEEPEST, Likelihood
from ladder.fitting.transforms import Transform

_ROUNDS = 25
_SETTLED = 0.02  # the greatest change of the fit in a round, in standard deviations of one label


def _members(
    problem: CurveProblem, likelihood: Likelihood, response: WorkingResponse, bases: dict[AxesView, KnotBasis]
) -> list[Member]:
    """One for each view and prior, the most probable first. Their evidence is that of the real likelihood."""
    precision, copies, members = np.exp(-2 * response.log_noise), problem.copies, []
    for view, basis in bases.items():
        data = ChainData(response.labels, precision, copies, True, problem.most_push * view.coordinate.span**1.5)
        priors = [prior for prior in view.coordinate.priors if problem.most_push == math.inf or not prior.memory]
        for posterior in chain.solve(basis, data, priors):
            z = basis.values(posterior.mean).clip(-DEEPEST, DEEPEST)
            working = (np.log(precision / (2 * math.pi)) - precision * (response.labels - z) ** 2) / 2
            log_evidence = posterior.log_evidence + copies @ (likelihood.log_mass(problem.y, z) - working)
            log_weight = log_evidence + posterior.prior.log_weight + view.log_prior
            members.append(Member(view, basis, posterior, response, log_weight))
    return sorted(members, key=lambda member: -member.log_weight)


def _bases(problem: CurveProblem, axis: Transform, pieces: int) -> dict[AxesView, KnotBasis]:
    return {
        AxesView(coordinate, axis, log_prior=log_prior): KnotBasis.along(coordinate(problem.x), pieces)
        for coordinate, log_prior in coordinates(problem.x).items()
    }


def mix_counts(problem: CurveProblem, are_outcomes: bool) -> tuple[Mixture, float]:
    """The mixture for labels that are whole numbers, and their overdispersion, which is NaN for outcomes."""
    y, copies = problem.y, problem.copies
    likelihood = Likelihood(LOGIT if are_outcomes else LOG)
    start = (y + 1 / 2) / 2 if are_outcomes else (y + copies @ y / copies.sum()) / 2
    z, leverage = likelihood.axis(start), np.zeros(y.size)
    pieces = min(FIRST_PIECES, problem.pieces_allowed)
    bases = _bases(problem, likelihood.axis, pieces)
    for _ in range(_ROUNDS):
        labels, precision = likelihood.working_labels(y, z, leverage)
        response = WorkingResponse(likelihood.axis, labels, z, -np.log(precision) / 2, np.ones(y.size))
        members = _members(problem, likelihood, response, bases)
        log_weights = np.array([member.log_weight for member in members])
        weights = np.trim_zeros(shares(log_weights))
        members, best = members[: weights.size], members[0]
        fitted = weights @ [member.basis.values(member.posterior.mean) for member in members]
        fitted = fitted.clip(-DEEPEST, min(z.max() + 1, DEEPEST))
        trend = best.posterior.trend_factor  # only its two constants have no prior to keep them finite
        leverage = (best.basis.variances(trend @ trend.T) * np.exp(-2 * response.log_noise)).clip(0, 1)
        change = np.abs(fitted - z) * np.sqrt(likelihood.information(np.maximum(fitted, z)))
        z, likelihood = fitted, likelihood.refitted(y, fitted, copies)
        if needs_more_pieces(best, pieces, problem):
            pieces = min(2 * pieces, problem.pieces_allowed)
            bases = _bases(problem, likelihood.axis, pieces)
        elif change.max() < _SETTLED:
            break
    total = float(np.logaddexp.reduce(log_weights))
    label_noise = np.minimum(1 / np.sqrt(likelihood.information(z)), 1.0)
    overdispersion = math.nan if are_outcomes else likelihood.overdispersion
    return Mixture(members, weights, total, total, 1.0, label_noise, noise.SCORES), overdispersion
