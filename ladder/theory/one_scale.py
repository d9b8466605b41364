"""U_k: the certificate of one scale, given the earlier levels and how many samples fell in each scale."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.level import Level
from ladder.learning.model import Model
from ladder.problem.streams import Stream, stream
from ladder.problem.target import Target
from ladder.theory.caps import Band, rough_fit
from ladder.theory.concentration import scale_certificate
from ladder.theory.prior import log_prior

NoiseSd = Callable[[Floats], Floats]

# With a quarter the limits are alike from n = 1e5 on, and twice as large at 1e3 and 1e4.
PRIOR_SHARE = 0.5
MOST_PRIOR_SAMPLES = 2**18  # at n = 1e7, more take twice the time and give no lower limit
# Gaussian noise passes this many standard deviations once in 16,000 labels, so the clip hardly lowers the risk.
CLIP_DEVIATIONS = 4


@dataclass(frozen=True)
class ScaleBound:
    limit: float  # U_k
    cap: float  # B_k
    information: float  # ι_k, against the prior that was used
    prior_samples: int  # m


def _log_chance(level: Level) -> float:
    """log P(w_k). Where training did not record it this is 0, which is valid however the layer was chosen."""
    return level.information - level.log_size


@dataclass(frozen=True, eq=False)
class ScaleCertifier:
    """What the scales of one certificate have in common."""

    model: Model
    target: Target
    noise_sd: NoiseSd | None
    unknown_noise: bool
    samples: int  # n, over all scales
    delta: float  # one scale's share
    seed: int

    def bound(self, k: int, x: Floats, y: Floats) -> ScaleBound:
        """From the samples of scale k. Scale 0 is |x| < ε, which has no level and so nothing to pay for."""
        level = self.model.levels[k - 1] if k else Level()
        if k and level.count != x.size:
            raise LadderError(
                f"level {k} was trained on {level.count:,} samples, but {x.size:,} of those given lie in its "
                "scale: the certificate needs the training samples themselves"
            )
        band = Band.of(self.model, self.target, k)
        margin = 0.0 if self.noise_sd is None else CLIP_DEVIATIONS * float(np.max(self.noise_sd(band.x.ravel())))
        cap = band.cap(np.zeros_like, level.radius)
        loss = np.abs(self.model.predict(x) - y)

        # Files often come sorted, so the prior's samples are chosen by a stream that nothing else uses.
        rng = stream(self.seed, Stream.HELD_OUT, k + 1)
        seen = rng.permutation(x.size)[: min(int(PRIOR_SHARE * x.size), MOST_PRIOR_SAMPLES)]
        # The least of two bounds holds if each gets half of δ. The first cannot measure an unknown noise.
        with_all = not (self.unknown_noise and seen.size)
        with_split = seen.size > 0 and (level.family is not None or self.unknown_noise)
        delta, candidates = self.delta / (with_all + with_split), []
        if with_all:
            information = 0.0 if level.family is None else level.family.log_size + _log_chance(level)
            limit = scale_certificate(loss, cap + margin, information, delta)
            candidates.append(ScaleBound(limit, cap + margin, information, 0))
        if with_split:
            if self.unknown_noise:
                margin = float(np.abs(y[seen] - self.target(x[seen])).max())
            tube_cap, information = self._informed(k, level, band, x[seen], y[seen], rng)
            cap = min(cap, tube_cap) + margin
            limit = scale_certificate(np.delete(loss, seen), cap, information, delta)
            candidates.append(ScaleBound(limit, cap, information, seen.size))
        return min(candidates, key=lambda candidate: candidate.limit)

    def _informed(
        self, k: int, level: Level, band: Band, x: Floats, y: Floats, rng: np.random.Generator
    ) -> tuple[float, float]:
        """The noiseless cap and ι_k, for a prior that has seen the samples (x, y)."""
        if level.family is None:
            return math.inf, 0.0
        value = self.model.layer_input(x / band.gamma, k)
        residual = y / band.gamma - value
        centre = rough_fit(value, residual)
        radius = band.tube_radius(centre, partial(level.family.apply, level.weights), level.radius)

        # A prior that is sharper than the lattice of weights only pays more for each weight that it misses.
        coldest = 1 / (level.precision or level.radius)
        if level.temperature:
            coldest = min(coldest, band.gamma / (self.samples * level.temperature))
        information = _log_chance(level) - log_prior(level.family, level.weights, value, residual, coldest, rng)
        return band.cap(centre, radius), information
