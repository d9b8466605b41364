"""The Gaussian chain: a value z and its slope s at each knot, where dz = s dt and ds = (−κ s + g) dt.

The push g is Gaussian, and constant between knots. Given its size and the noise's, all else is a Gaussian integral,
and one eigendecomposition does that integral for every size at once.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.transforms import hermite, sums

# The push's variance over the noise's, in units of the best-measured mode: from a bare trend to the limit of rounding.
_RATIOS = np.append(1e-30, np.logspace(-1, 13, 43))
_RATIO_DECAY = 0.08  # a prior against nearly noiseless fits to a few points, which always fit
_NOISE_LEAN = 0.5  # the power of the noise in its prior, for the same reason
_UNSEEN_NOISE = 0.1  # of the spread, supposed where two points cannot show it
LEAST_NOISE = 2e-7  # of z's spread; below it the sums of squares are rounding
_OVERDISPERSED = 4.0  # the log odds against a known sigma being too small, beside the log of the factor
_AS_GIVEN = 1.5  # σ², below which a known sigma is taken to be exact
_RANK_SHARE = 0.6  # how far knots follow the samples' ranks; the rest lie evenly, so that gaps get some
_LEAST_GAP = 1e-4
MOST_DAMPING = 30.0


def glide(damping: float | Floats, distance: Floats) -> Floats:
    """How far a unit slope carries the value over `distance`: (1 − e^(−κd))/κ."""
    damping = damping + 1e-12 * (damping == 0)
    return -np.expm1(np.minimum(-damping * distance, 200.0)) / damping


def place_knots(places: Floats, pieces: int) -> Floats:
    """Knots from 0 to 1 for distinct sorted `places`, which lie in that range."""
    if places.size < 2:
        return np.array([0.0, 1.0])
    measure = _RANK_SHARE * np.linspace(0, 1, places.size) + (1 - _RANK_SHARE) * places
    knots = np.interp(np.linspace(0, 1, pieces + 1), measure, places)
    return np.unique(np.round(knots / _LEAST_GAP)) / round(1 / _LEAST_GAP)


@dataclass(frozen=True)
class PushPrior:
    damping: float  # κ, in units of the data's range
    memory: float  # the push's correlation length in those units; 0 for white noise
    log_weight: float = 0.0


SMOOTH = PushPrior(damping=0.0, memory=1.0)  # a push that lasts as long as the data do
CORNERED = PushPrior(damping=0.0, memory=0.0)  # white noise


class KnotBasis:
    """The samples' places among the knots. A state is a vector of the value and the slope at each knot in turn."""

    def __init__(self, knots: Floats, places: Floats) -> None:
        self.knots, self.size = knots, 2 * knots.size
        piece, self.weights = hermite(knots, places)
        self.columns = 2 * piece[:, None] + np.arange(4)
        self._responses: dict[tuple[float, float], Floats] = {}

    @classmethod
    def along(cls, places: Floats, pieces: int) -> "KnotBasis":
        return cls(place_knots(np.unique(places), pieces), places)

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, Floats]:
        index = self.columns[:, :, None] * self.size + self.columns[:, None, :]
        return index.reshape(-1, 16), (self.weights[:, :, None] * self.weights[:, None, :]).reshape(-1, 16)

    def gram(self, weight: Floats) -> Floats:
        index, products = self._pairs
        return sums(index, products * weight[:, None], self.size**2).reshape(self.size, -1)

    @cached_property
    def plain_gram(self) -> Floats:
        return self.gram(np.ones(len(self.weights)))

    def gather(self, values: Floats) -> Floats:
        return sums(self.columns, self.weights * values[:, None], self.size)

    def values(self, state: Floats) -> Floats:
        return np.einsum("ij,ij...->i...", self.weights, state[self.columns])

    def variances(self, covariance: Floats) -> Floats:
        index, products = self._pairs
        return np.einsum("ij,ij->i", products, covariance.ravel()[index])

    def response(self, prior: PushPrior) -> Floats:
        """The state as a linear map of the first value, the first slope, and a standard normal for each piece."""
        key = prior.damping, prior.memory
        if key not in self._responses:
            if prior.damping >= 0:
                self._responses[key] = self._forwards.response(*key)
            else:  # run from the other end, along which nothing grows
                mirrored = self._backwards.response(-prior.damping, prior.memory).reshape(self.knots.size, 2, -1)
                self._responses[key] = (mirrored[::-1] * [[1.0], [-1.0]]).reshape(self.size, -1)
        return self._responses[key]

    @cached_property
    def _forwards(self) -> "_Walk":
        return _Walk(self.knots)

    @cached_property
    def _backwards(self) -> "_Walk":
        return _Walk(1 - self.knots[::-1])


class _Walk:
    """The chain from the first knot on. Priors share the work for a damping, and that for a memory."""

    def __init__(self, knots: Floats) -> None:
        self._knots, self._widths = knots, knots[1:] - knots[:-1]
        after = knots[:, None] - knots
        self._reached, self._distances = after >= 0, np.maximum(after, 0)
        self._by_damping: dict[float, Floats] = {}
        self._by_memory: dict[float, Floats] = {}

    def _to_unit_pushes(self, damping: float) -> Floats:
        """The state as a linear map of the first value, the first slope, and each piece's push."""
        widths, size = self._widths, self._knots.size
        carried, gained = glide(damping, self._distances), glide(damping, widths)
        within = (widths - gained) / damping if damping > 1e-3 else widths**2 / 2
        response: Floats = np.zeros((size, 2, size + 1))
        response[:, 0, 0] = 1
        response[:, 0, 1:] = carried
        response[:, 1, 1:] = (1 - damping * carried) * self._reached
        response[:, :, 2:] *= gained
        response[:, 0, 2:] += within * self._reached[:, 1:]
        return response.reshape(2 * size, -1)

    def _pushes(self, memory: float) -> Floats:
        """The pushes as a linear map of standard normals."""
        if not memory:
            return np.diag(1 / np.sqrt(self._widths))
        middles = (self._knots[1:] + self._knots[:-1]) / (2 * memory)
        fresh = np.ones(middles.size)
        fresh[1:] = np.sqrt(-np.expm1(-2 * (middles[1:] - middles[:-1])))
        return np.exp(-np.abs(middles[:, None] - middles)) * fresh * self._reached[1:, 1:]

    def response(self, damping: float, memory: float) -> Floats:
        if damping not in self._by_damping:
            self._by_damping[damping] = self._to_unit_pushes(damping)
        if memory not in self._by_memory:
            self._by_memory[memory] = self._pushes(memory)
        response = self._by_damping[damping].copy()
        response[:, 2:] = response[:, 2:] @ self._by_memory[memory]
        return response


@dataclass(frozen=True, eq=False)
class ChainData:
    """Cell i has `copies[i]` observations near z[i], each with variance σ²/precision[i]. σ is 1 if `known`."""

    z: Floats
    precision: Floats
    copies: Floats
    known: bool = False
    most_push: float = math.inf  # a limit on the push's standard deviation
    rounding: Floats | float = 0.0  # the standard deviation that rounding gives each z, whatever the residuals say


@dataclass(frozen=True, eq=False)
class Posterior:
    """One prior's posterior. Along `modes` it is independent, given the ratio of the push's variance to σ²."""

    prior: PushPrior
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

    @cached_property
    def noise(self) -> float:
        return math.sqrt(self.chances @ self.noises)

    @property
    def push(self) -> float:
        return math.sqrt(self.chances @ (self.noises * self.ratios))

    @property
    def parameters(self) -> float:
        """The effective number."""
        return float(2 + self.chances @ self._shrunk @ self.strengths)

    @cached_property
    def mean(self) -> Floats:
        return self.trend + self.modes @ (self.chances @ self._shrunk * self.loads)

    @property
    def smoother(self) -> Floats:
        """The matrix that takes `KnotBasis.gather` of weighted observations to their mean state."""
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
        doubt = self.freedom / rng.chisquare(self.freedom) if self.freedom < math.inf else 1.0
        noise = math.sqrt(self.noises[ratio] * doubt)
        shrunk = self._shrunk[ratio]
        along = shrunk * self.loads + noise * np.sqrt(shrunk) * rng.normal(size=shrunk.size)
        return self.trend + noise * self.trend_factor @ rng.normal(size=2) + self.modes @ along


@dataclass(frozen=True, eq=False)
class _Spectra:
    """The linear algebra for several priors, a row for each."""

    trend: Floats
    trend_factor: Floats
    log_volume: Floats  # what integrating out the trend adds to the log evidence
    squares: Floats  # the weighted sum of squares that the trend leaves
    modes: Floats
    strengths: Floats
    loads: Floats
    wiggle: Floats  # the variance that unit pushes add to the trend, on average over the knots


def _spectra(basis: KnotBasis, z: Floats, weight: Floats, priors: list[PushPrior]) -> _Spectra:
    """z has a weighted mean of 0."""
    responses = np.array([basis.response(prior) for prior in priors])
    level, slopes, pushes = responses[0, :, 0], responses[:, :, 1], responses[:, :, 2:]
    gram, pull, mass = basis.gram(weight), basis.gather(weight * z), weight.sum()

    def centred_mass(matrix: Floats) -> tuple[Floats, Floats]:
        masses = matrix @ level
        centred = slopes - (slopes @ masses / (level @ masses))[:, None] * level
        return centred, np.einsum("ij,ij->i", centred @ matrix, centred)

    variance = np.maximum(centred_mass(basis.plain_gram)[1] / z.size, 1e-24)
    slopes, slope_mass = centred_mass(gram)
    # With one distinct x nothing measures the slope, and it is left about as uncertain as an observation.
    slope_mass = np.where(slope_mass > 1e-24 * mass, slope_mass, mass / z.size)
    trend_factor = np.empty((*slopes.shape, 2))
    trend_factor[:, :, 0], trend_factor[:, :, 1] = level / math.sqrt(mass), slopes / np.sqrt(slope_mass)[:, None]
    rises = slopes @ pull / slope_mass
    trend = rises[:, None] * slopes

    pushes = pushes - trend_factor @ ((gram @ trend_factor).mT @ pushes)
    strengths, turns = np.linalg.eigh(pushes.mT @ (gram @ pushes))
    modes = pushes @ turns
    measured = strengths > 1e-15 * np.maximum(strengths[:, -1:], 1e-12 * mass)
    loads = ((pull - trend @ gram)[:, None] @ modes)[:, 0]
    squares = weight @ z**2 - rises**2 * slope_mass
    log_volume = np.log(variance / (mass * slope_mass)) / 2
    wiggle = np.einsum("ijk,ijk->i", pushes[:, ::2], pushes[:, ::2]) / basis.knots.size
    return _Spectra(trend, trend_factor, log_volume, squares, modes, strengths * measured, loads * measured, wiggle)


def _integrate_noise(left: Floats, freedom: float, known: bool) -> tuple[Floats, Floats]:
    """The log density of residuals whose squares add up to `left`, and σ²."""
    noises = left / freedom
    if not known:
        return math.lgamma(freedom / 2) - math.log(2) - freedom / 2 * np.log(math.pi * left), noises
    as_given = -(left + freedom * math.log(2 * math.pi)) / 2
    as_found = -freedom / 2 * (1 + np.log(2 * math.pi * noises)) - _OVERDISPERSED - np.log(noises) / 2
    understated = (noises > 1) & (as_found > as_given)
    return np.where(understated, as_found, as_given), np.where(understated, noises, 1.0)


def _spread(data: ChainData) -> float:
    """The standard deviation of z, or a little if z is constant."""
    centre = data.copies @ data.z / data.copies.sum()
    return max(math.sqrt(data.copies @ (data.z - centre) ** 2 / data.copies.sum()), 1e-6 * abs(centre), 1e-60)


def _rounding_squares(data: ChainData, spread: float) -> float:
    """What rounding adds to any sum of squares: that of the labels, and that of the arithmetic."""
    weight = data.precision * data.copies
    z = data.z - weight @ data.z / weight.sum()
    return float(weight @ (data.rounding**2 + LEAST_NOISE**2 * (z**2 + 1e-4 * spread**2)))


def trend_evidence(data: ChainData, squares: float, constants: int) -> tuple[float, float]:
    """The log evidence and σ² of a law that leaves `squares`, to compare with those of `solve`.

    Two of its constants have the trend's prior. The others have a flat one, of height 1 in whitened units.
    """
    count, spread = data.copies.sum(), _spread(data)
    whole, left = data.precision @ data.copies * spread**2, np.array(squares + _rounding_squares(data, spread))
    fit, noise = _integrate_noise(left, max(count - constants, 1), data.known)
    lean = _lean(noise * count / whole)
    return float(fit + lean + data.copies @ np.log(data.precision) / 2 - math.log(whole)), float(noise)


def _lean(noise: Floats | float) -> Floats:
    """The log prior of the noise's variance, given as a share of z's own."""
    return _NOISE_LEAN / 2 * np.log(np.minimum(noise, 1))


def _log_prior(noise: Floats) -> Floats:
    """Of each ratio, given the noise's variance there as a share of z's own."""
    on_grid = (1 + _RATIOS) ** -_RATIO_DECAY
    return np.log(on_grid / on_grid.sum()) + _lean(noise)


def solve(basis: KnotBasis, data: ChainData, priors: list[PushPrior]) -> list[Posterior]:
    """The posterior under each prior. The evidence is a density of z, in which σ has the prior dσ/σ.

    The first value and slope have flat priors, of height 1/spread(z) for each standard deviation that they add to z.
    """
    weight = data.precision * data.copies
    count, mass = data.copies.sum(), weight.sum()
    centre = weight @ data.z / mass
    z = data.z - centre
    spread = _spread(data)
    spectra = _spectra(basis, z, weight, priors)

    ratios = _RATIOS / np.maximum(spectra.strengths[:, -1:], 0.1 * mass * spectra.wiggle[:, None] + 1e-12 * mass)
    gains = 1 + ratios[:, :, None] * spectra.strengths[:, None]
    left = spectra.squares[:, None] - ratios * (spectra.loads[:, None] ** 2 / gains).sum(axis=2)
    left = np.maximum(left, 0) + _rounding_squares(data, spread)
    if count < 2.5 and not data.known:  # a line through two points says nothing of the noise
        left += mass / count * (_UNSEEN_NOISE * (spread if spread > 1e-5 else max(abs(centre), 1.0))) ** 2
    freedom = max(count - 2, 1.0)
    fit, noises = _integrate_noise(left, freedom, data.known)
    pushes, whole = noises * ratios, mass * spread**2
    scores = fit - np.log(gains).sum(axis=2) / 2 + _log_prior(noises * count / whole)
    too_pushed = np.sqrt(pushes) > data.most_push
    too_pushed[:, 0] = False  # the first ratio is the bare trend
    scores[too_pushed] = -np.inf

    peaks = scores.max(axis=1)
    chances = np.exp(scores - peaks[:, None])
    shared = data.copies @ np.log(data.precision) / 2 - 2 * math.log(spread)
    evidences = peaks + np.log(chances.sum(axis=1)) + spectra.log_volume + shared
    chances /= chances.sum(axis=1, keepdims=True)
    level = basis.response(priors[0])[:, 0]
    return [
        Posterior(
            prior=prior,
            log_evidence=float(evidences[i]),
            trend=centre * level + spectra.trend[i],
            trend_factor=spectra.trend_factor[i],
            modes=spectra.modes[i],
            strengths=spectra.strengths[i],
            loads=spectra.loads[i],
            ratios=ratios[i],
            chances=chances[i],
            noises=noises[i],
            freedom=math.inf if data.known and noises[i] @ chances[i] < _AS_GIVEN else freedom,
        )
        for i, prior in enumerate(priors)
    ]
