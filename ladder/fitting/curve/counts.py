"""Counts with zeros, and outcomes of yes or no. The chain is the logarithm of their mean, or its log odds.

Their likelihood is not normal. It is replaced by the normal one that has its slope and curvature at the fit, and the
fit is made again until it settles.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve import chain, noise
from ladder.fitting.curve.chain import ChainData, KnotBasis
from ladder.fitting.curve.mixture import FIRST_PIECES, Member, Mixture, needs_more_pieces
from ladder.fitting.curve.pooling import shares
from ladder.fitting.curve.response import CurveProblem, WorkingResponse
from ladder.fitting.curve.views import LOG, LOGIT, AxesView, coordinates
from ladder.fitting.transforms import Transform

_ROUNDS = 25
_SETTLED = 0.02  # the greatest change of the fit in a round, in standard deviations of one label
_LONGEST_STEP = 8.0  # on the axis, from the fit to a working label
_DEEPEST = 30.0  # on the axis; a mean beyond this is as good as 0
_OVERDISPERSIONS = np.append(0.0, np.geomspace(0.003, 5, 16))
_POISSON_LOG_ODDS = 1.0  # against each of the other overdispersions


@dataclass(frozen=True)
class _Likelihood:
    """Bernoulli's on the logit axis. On the log axis, the negative binomial of variance μ + overdispersion·μ²."""

    axis: Transform
    overdispersion: float = 0.0

    def log_mass(self, y: Floats, z: Floats) -> Floats:
        from scipy.special import gammaln  # slow to load, and a saved curve answers without it

        if self.axis == LOGIT:
            return y * z - np.logaddexp(0, z)
        if not self.overdispersion:
            return y * z - np.exp(z) - gammaln(y + 1)
        shape = 1 / self.overdispersion
        log_odds = z - math.log(shape)
        ways = gammaln(y + shape) - gammaln(shape) - gammaln(y + 1)
        return ways + y * log_odds - (y + shape) * np.logaddexp(0, log_odds)

    def information(self, z: Floats) -> Floats:
        """What one label tells of z."""
        slope = self.axis.stretch(z)
        return slope / (1 + self.overdispersion * slope)

    def working_response(self, y: Floats, z: Floats, leverage: Floats) -> WorkingResponse:
        """Firth's term, half a label for each unit of leverage, keeps z finite where all the labels are 0 or all 1."""
        mean, information = self.axis.invert(z), self.information(z)
        score = (y - mean) / (1 + self.overdispersion * mean)
        score += leverage * (1 / 2 - mean if self.axis == LOGIT else 1 / 2)
        precision = np.maximum(information, np.abs(score) / _LONGEST_STEP)
        return WorkingResponse(self.axis, z + score / precision, z, -np.log(precision) / 2, np.ones(y.size))

    def refitted(self, y: Floats, z: Floats, copies: Floats) -> "_Likelihood":
        """With the overdispersion that suits these means."""
        if self.axis == LOGIT:
            return self
        candidates = [replace(self, overdispersion=float(value)) for value in _OVERDISPERSIONS]
        scores = np.array([copies @ candidate.log_mass(y, z) for candidate in candidates])
        scores[0] += _POISSON_LOG_ODDS
        return candidates[scores.argmax()]


def _members(
    problem: CurveProblem, likelihood: _Likelihood, response: WorkingResponse, bases: dict[AxesView, KnotBasis]
) -> list[Member]:
    """One for each view and prior, the most probable first. Their evidence is that of the real likelihood."""
    precision, copies, members = np.exp(-2 * response.log_noise), problem.copies, []
    for view, basis in bases.items():
        data = ChainData(response.labels, precision, copies, True, problem.most_push * view.coordinate.span**1.5)
        priors = [prior for prior in view.coordinate.priors if problem.most_push == math.inf or not prior.memory]
        for posterior in chain.solve(basis, data, priors):
            z = basis.values(posterior.mean).clip(-_DEEPEST, _DEEPEST)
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
    likelihood = _Likelihood(LOGIT if are_outcomes else LOG)
    start = (y + 1 / 2) / 2 if are_outcomes else (y + copies @ y / copies.sum()) / 2
    z, leverage = likelihood.axis(start), np.zeros(y.size)
    pieces = min(FIRST_PIECES, problem.pieces_allowed)
    bases = _bases(problem, likelihood.axis, pieces)
    for _ in range(_ROUNDS):
        response = likelihood.working_response(y, z, leverage)
        members = _members(problem, likelihood, response, bases)
        log_weights = np.array([member.log_weight for member in members])
        weights = np.trim_zeros(shares(log_weights))
        members, best = members[: weights.size], members[0]
        fitted = weights @ [member.basis.values(member.posterior.mean) for member in members]
        fitted = fitted.clip(-_DEEPEST, min(z.max() + 1, _DEEPEST))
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
