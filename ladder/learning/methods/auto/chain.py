"""The Gaussian chain: a value z and its slope s at each knot, where dz = s dt and ds = (−κ s + g) dt.

The push g is Gaussian, and constant between knots. Given its size and the noise's, all else is a Gaussian integral,
and one eigendecomposition does that integral for every size at once.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.learning.methods.auto.axes import hermite, sums

# The push's variance over the noise's, in units of the best-measured mode: from a bare trend to the limit of rounding.
_RATIOS = np.append(1e-30, np.logspace(-1, 13, 43))
_RATIO_DECAY = 0.08  # a prior against nearly noiseless readings of a few points, which always fit
_NOISE_LEAN = 0.5
_WIGGLE_DECAY, _USUAL_WIGGLE = 0.7, 0.1
_BARE_TREND = 3.0
_LEAST_NOISE = 1e-9  # of z's spread; below it the sums of squares are rounding
_OVERDISPERSED = 4.0  # the log odds against a known sigma being too small
_RANK_SHARE = 0.6  # how far knots follow the samples' ranks; the rest lie evenly, so that gaps get some
_LEAST_GAP = 1e-4
_KNOWN_FREEDOM = 1e9  # as good as infinite


def glide(damping: float | Floats, distance: Floats) -> Floats:
    """How far a unit slope carries the value over `distance`: (1 − e^(−κd))/κ."""
    damping = np.where(damping == 0, 1e-12, damping)
    return -np.expm1(np.minimum(-damping * distance, 200.0)) / damping


def place_knots(places: Floats, pieces: int) -> Floats:
    """Knots from 0 to 1 for distinct sorted `places`, which lie in that range."""
    if places.size < 2:
        return np.array([0.0, 1.0])
    measure = _RANK_SHARE * np.linspace(0, 1, places.size) + (1 - _RANK_SHARE) * places
    knots = np.interp(np.linspace(0, 1, pieces + 1), measure, places)
    return np.unique(np.round(knots / _LEAST_GAP)) / round(1 / _LEAST_GAP)


@dataclass(frozen=True)
class Prior:
    damping: float  # κ, in units of the data's range
    memory: float  # the push's correlation length in those units; 0 for white noise
    log_weight: float = 0.0


class Design:
    """The samples' places among the knots. A state is a vector of the value and the slope at each knot in turn."""

    def __init__(self, knots: Floats, places: Floats) -> None:
        self.knots, self.size = knots, 2 * knots.size
        piece, self.basis = hermite(knots, places)
        self.columns = 2 * piece[:, None] + np.arange(4)
        self._responses: dict[Prior, Floats] = {}

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, Floats]:
        index = self.columns[:, :, None] * self.size + self.columns[:, None, :]
        return index.reshape(-1, 16), (self.basis[:, :, None] * self.basis[:, None, :]).reshape(-1, 16)

    def gram(self, weight: Floats) -> Floats:
        index, products = self._pairs
        return sums(index, products * weight[:, None], self.size**2).reshape(self.size, -1)

    def gather(self, values: Floats) -> Floats:
        return sums(self.columns, self.basis * values[:, None], self.size)

    def values(self, state: Floats) -> Floats:
        return np.einsum("ij,ij...->i...", self.basis, state[self.columns])

    def variances(self, covariance: Floats) -> Floats:
        index, products = self._pairs
        return np.einsum("ij,ij->i", products, covariance.ravel()[index])

    def response(self, prior: Prior) -> Floats:
        """The state as a linear map of the first value, the first slope, and a standard normal for each piece."""
        if prior not in self._responses:
            self._responses[prior] = _response(self.knots, prior)
        return self._responses[prior]


def _response(knots: Floats, prior: Prior) -> Floats:
    if prior.damping < 0:  # run from the other end, along which nothing grows
        mirrored = _response(1 - knots[::-1], Prior(-prior.damping, prior.memory))
        return (mirrored.reshape(knots.size, 2, -1)[::-1] * [[1.0], [-1.0]]).reshape(mirrored.shape)
    damping, widths = prior.damping, np.diff(knots)
    after = knots[:, None] - knots
    reached = after >= 0
    carried = glide(damping, after * reached)
    gained = glide(damping, widths)
    within = (widths - gained) / damping if damping > 1e-3 else widths**2 / 2
    response: Floats = np.zeros((knots.size, 2, knots.size + 1))
    response[:, 0, 0] = 1
    response[:, 0, 1:] = carried
    response[:, 1, 1:] = (1 - damping * carried) * reached
    response[:, :, 2:] *= gained
    response[:, 0, 2:] += within * reached[:, 1:]
    response = response.reshape(2 * knots.size, -1)
    if prior.memory:
        middles = (knots[1:] + knots[:-1]) / (2 * prior.memory)
        fresh = np.sqrt(-np.expm1(-2 * np.diff(middles, prepend=-np.inf)))
        response[:, 2:] = response[:, 2:] @ np.tril(np.exp(-np.abs(middles[:, None] - middles)) * fresh)
    else:
        response[:, 2:] /= np.sqrt(widths)
    return response


@dataclass(frozen=True, eq=False)
class Observations:
    """Cell i has `copies[i]` readings near z[i], each with variance σ²/precision[i]. σ is 1 if `known`."""

    z: Floats
    precision: Floats
    copies: Floats
    known: bool = False
    most_push: float = math.inf  # a limit on the push's standard deviation


@dataclass(frozen=True, eq=False)
class Posterior:
    """One prior's posterior. Along `modes` it is independent, given the ratio of the push's variance to σ²."""

    prior: Prior
    log_evidence: float
    trend: Floats  # the state that fits best with no push
    trend_factor: Floats
    modes: Floats
    strengths: Floats  # how well the data measure each mode
    loads: Floats  # the data's pull along each mode
    ratios: Floats
    chances: Floats  # of each ratio
    noises: Floats  # σ² at each ratio
    freedom: float  # σ's degrees of freedom

    @cached_property
    def _shrunk(self) -> Floats:
        return 1 / (self.strengths + 1 / self.ratios[:, None])

    @property
    def noise(self) -> float:
        return math.sqrt(self.chances @ self.noises)

    @property
    def push(self) -> float:
        return math.sqrt(self.chances @ (self.noises * self.ratios))

    @property
    def parameters(self) -> float:
        """The effective number."""
        return float(2 + self.chances @ self._shrunk @ self.strengths)

    @property
    def mean(self) -> Floats:
        return self.trend + self.modes @ (self.chances @ self._shrunk * self.loads)

    @property
    def smoother(self) -> Floats:
        """The matrix that takes `Design.gather` of weighted readings to their mean state."""
        return self.trend_factor @ self.trend_factor.T + (self.modes * (self.chances @ self._shrunk)) @ self.modes.T

    @property
    def factor(self) -> Floats:
        """The state's covariance is this times its transpose."""
        likely = self.chances > 1e-3
        within = np.sqrt((self.chances * self.noises) @ self._shrunk)
        between = (
            (self._shrunk[likely] - self.chances @ self._shrunk) * self.loads * np.sqrt(self.chances[likely, None])
        )
        return np.hstack([self.noise * self.trend_factor, self.modes * within, self.modes @ between.T])

    def draw(self, rng: np.random.Generator) -> Floats:
        ratio = rng.choice(self.ratios.size, p=self.chances)
        noise = math.sqrt(self.noises[ratio] * self.freedom / rng.chisquare(self.freedom))
        shrunk = self._shrunk[ratio]
        along = shrunk * self.loads + noise * np.sqrt(shrunk) * rng.normal(size=shrunk.size)
        return self.trend + noise * self.trend_factor @ rng.normal(size=2) + self.modes @ along


def solve(design: Design, seen: Observations, priors: list[Prior]) -> list[Posterior]:
    """The posterior under each prior. The evidence is a density of z, in which σ has the prior dσ/σ.

    The first value and slope have flat priors, of height 1/spread(z) for each standard deviation that they add to z.
    """
    weight = seen.precision * seen.copies
    count, mass = seen.copies.sum(), weight.sum()
    centre = weight @ seen.z / mass
    z = seen.z - centre
    plain = seen.z - seen.copies @ seen.z / count
    spread = max(math.sqrt(seen.copies @ plain**2 / count), 1e-6 * abs(centre), 1e-100)

    responses = np.array([design.response(prior) for prior in priors])
    gram, level, pushes = design.gram(weight), responses[0, :, 0], responses[:, :, 2:]
    slopes = responses[:, :, 1]
    slope_values = design.values(slopes.T)
    offsets = weight @ slope_values / mass
    slopes, slope_values = slopes - offsets[:, None] * level, slope_values - offsets
    # With one distinct x nothing measures the slope, and it is left about as uncertain as a reading.
    slope_mass = weight @ slope_values**2
    slope_mass = np.where(slope_mass > 1e-24 * mass, slope_mass, mass / count)
    slope_spread = np.maximum(slope_values.std(axis=0), 1e-12)
    trend_factor = np.stack([np.broadcast_to(level / math.sqrt(mass), slopes.shape), slopes], axis=2)
    trend_factor[:, :, 1] /= np.sqrt(slope_mass)[:, None]
    rises = (weight * z) @ slope_values / slope_mass
    residuals = z[:, None] - slope_values * rises
    squares = weight @ residuals**2

    pushes = pushes - trend_factor @ ((gram @ trend_factor).mT @ pushes)
    strengths, turns = np.linalg.eigh(pushes.mT @ (gram @ pushes))
    modes = pushes @ turns
    best = np.maximum(strengths[:, -1:], 1e-12 * mass)
    measured = strengths > 1e-15 * best
    strengths = strengths * measured
    pulls = np.array([design.gather(weight * residual) for residual in residuals.T])
    loads = (pulls[:, None] @ modes)[:, 0] * measured

    ratios = _RATIOS / best
    gains = 1 + ratios[:, :, None] * strengths[:, None]
    left = squares[:, None] - ratios * (loads[:, None] ** 2 / gains).sum(axis=2)
    left = np.maximum(left, 1e-13 * squares[:, None]) + mass * (_LEAST_NOISE * spread) ** 2
    freedom = max(count - 2, 1.0)
    if count < 2.5:  # a line through two points says nothing of the noise: suppose a tenth of their spread
        left = left + mass / count * (0.1 * (spread if count > 1.5 else max(abs(centre), 1.0))) ** 2
    noises = left / freedom
    fit = math.lgamma(freedom / 2) - math.log(2) - freedom / 2 * np.log(math.pi * left)
    fit += _NOISE_LEAN / 2 * np.log(np.minimum(noises * count / (mass * spread**2), 1.0))
    if seen.known:
        as_given = -(left + freedom * math.log(2 * math.pi)) / 2
        as_found = -freedom / 2 * (1 + np.log(2 * math.pi * noises)) - _OVERDISPERSED
        understated = (noises > 1) & (as_found > as_given)
        fit, noises = np.where(understated, as_found, as_given), np.where(understated, noises, 1.0)
    log_prior = -_RATIO_DECAY * np.log1p(_RATIOS)
    log_prior[0] += math.log(_BARE_TREND)
    scores = fit - np.log(gains).sum(axis=2) / 2 + log_prior - np.logaddexp.reduce(log_prior)
    wiggles = noises * ratios * strengths.sum(axis=1, keepdims=True) / (mass * spread**2)
    scores -= _WIGGLE_DECAY * np.log1p(wiggles / _USUAL_WIGGLE**2)
    scores[:, 1:][(noises * ratios)[:, 1:] > seen.most_push**2] = -np.inf
    totals = np.logaddexp.reduce(scores, axis=1)
    shared = seen.copies @ np.log(seen.precision) / 2 - 2 * math.log(spread)
    evidences = totals + shared - np.log(mass * slope_mass) / 2 + np.log(slope_spread)
    chances = np.exp(scores - totals[:, None])
    return [
        Posterior(
            prior,
            float(evidences[i]),
            centre * level + rises[i] * slopes[i],
            trend_factor[i],
            modes[i],
            strengths[i],
            loads[i],
            ratios[i],
            chances[i] / chances[i].sum(),
            noises[i],
            _KNOWN_FREEDOM if seen.known and noises[i] @ chances[i] < 1.5 else freedom,
        )
        for i, prior in enumerate(priors)
    ]
