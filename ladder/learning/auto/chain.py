"""Choose one chain's layer by evidence: its noise, its starting shape, its width, radius and temperature."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import logsumexp

from ladder.arrays import Floats
from ladder.learning.auto.candidate import Candidate, Layout, Noise, weigh
from ladder.learning.auto.gaps import lonely
from ladder.learning.auto.side import Line, Memory

WIDTHS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024, 2048, 4096)
POWERS = (0.0, 0.5, 1.0)
# The priors that tie a level to the one below, in nats: for changing the noise or the pooling of the signs,
# and for each factor of e in σ and in the radius.
HABIT = 5.0
SIGMA_PULL = 2.0
RADIUS_PULL = 0.5


@dataclass(frozen=True)
class Fixed:
    """What the user has taken out of the evidence's hands, in the units of the chain."""

    max_width: int
    even_knots: bool = False
    sigma: float | None = None
    radius: float | None = None
    precision: float | None = None
    reach: int | None = None


@dataclass(frozen=True, eq=False)
class Option:
    """A candidate added to a starting shape; with no candidate, the shape alone."""

    shape: Line
    noise: Noise
    sigma: float
    log_evidence: float
    score: float  # the evidence, less what the choices cost
    candidate: Candidate | None = None

    def line(self, rng: np.random.Generator | None = None) -> Line:
        if self.candidate is None:
            return self.shape
        knots, g, inner = self.candidate.knots, self.candidate.values(rng), self.shape.t[0]
        t, v = [inner, *knots], [inner * g[0] * (self.candidate.joint if knots.size > 1 else 1), *(knots * g)]
        if knots.size > 1:  # the last cell runs on for at most its own length
            t.append(min(1.0, 2 * knots[-1] - knots[-2]))
            v.append(v[-1] + (v[-1] - v[-2]) * (t[-1] - t[-2]) / (t[-2] - t[-3]))
        t, v = [*t, 1.0], [*v, v[-1] / t[-1]]
        nodes, last = np.unique(t[::-1], return_index=True)
        return Line.combine([(1.0, self.shape), (1.0, Line(nodes, np.array(v[::-1])[last]))])


@dataclass(frozen=True, eq=False)
class Choice:
    """A chain's options under the best noise, the best first."""

    options: list[Option]
    memory: Memory

    @property
    def score(self) -> float:
        return float(logsumexp([option.score for option in self.options]))

    def line(self, rng: np.random.Generator | None) -> Line:
        """The posterior's mean over all the options, or with `rng` one exact draw from it."""
        weights = np.exp(np.array([option.score for option in self.options]) - self.score)
        if rng is not None:
            return self.options[rng.choice(len(weights), p=weights / weights.sum())].line(rng)
        kept = np.flatnonzero(weights >= 0.01)
        return Line.combine([(weights[i] / weights[kept].sum(), self.options[i].line()) for i in kept])


def tame(t: Floats, v: Floats) -> Floats:
    """Pull isolated wild labels in towards their neighbours.

    The absolute loss already ignores how far out they lie, but they would pass for noise everywhere.
    """
    if t.size < 5:
        return v
    ratio = v / t
    jumps = np.abs(np.diff(ratio))
    usual = np.quantile(jumps, 0.75 if t.size > 16 else 0.5)
    if usual == 0:
        return v
    # A spike makes two large jumps among five; a steep stretch makes more, and so raises its own limit.
    limit = 8 * np.maximum(usual, np.pad(median_filter(jumps, 5, mode="mirror"), (0, 1), "edge"))
    middle = median_filter(ratio, 5, mode="mirror")
    limit[lonely(t)] = np.inf
    return np.where(np.abs(ratio - middle) > limit, t * ratio.clip(middle - limit, middle + limit), v)


def continuations(below: Line) -> list[Line]:
    """Shapes that join the level below at the edge, and go on as it went.

    y/x stays level, or changes as over the band below: by the same factor (a power law), or by β or β² times
    as much (the second and third terms of a Taylor series).
    """
    inner, first, last = below.t[0], below.v[0] / below.t[0], below.v[-1]
    shapes = [Line(below.t[[0, -1]], last * below.t[[0, -1]])]
    if abs(last - first) > 1e-9 * abs(last):
        t = np.geomspace(inner, 1, 33)
        if first and inner**4 < last / first < inner**-4:
            shapes.append(Line(t, t * last * (last / first) ** np.linspace(0, 1, t.size)))
        for power in (1, 2):
            shapes.append(Line(t, t * (last + (last - first) * ((t / inner) ** power - 1) / (1 - inner**power))))
    return shapes


class Search:
    """The options of one chain, whose samples (t, v) are sorted by t."""

    def __init__(self, t: Floats, v: Floats, below: Line, memory: Memory, fixed: Fixed) -> None:
        self.t, self.v, self.below, self.memory, self.fixed = t, v, below, memory, fixed
        self.inner, self.distinct = float(below.t[0]), t[np.diff(t, prepend=-1.0) > 1e-9]
        self.log_t = float(np.log(t).sum())
        self.size = max(float(np.abs(v).mean()), float(np.abs(below.v).max()), memory.sigma)

    def choose(self) -> Choice:
        noises = [Noise(absolute, power) for absolute in (True, False) for power in POWERS]
        if self.fixed.sigma is not None:  # a given temperature is the paper's, of the plain absolute loss
            noises = noises[:1]
        noise = self.memory.noise if len(noises) > 1 else noises[0]
        options = self._options(noise)
        best, knots = next((option, option.candidate.knots) for option in options if option.candidate is not None)
        rivals = [self._option(best.shape, other, knots, best) for other in noises if other != noise]
        if rivals and (rival := max(rivals, key=lambda option: option.score)).score > best.score:
            options = max(options, self._options(rival.noise), key=lambda found: found[0].score)
        return Choice(options, self._remember(options))

    def _options(self, noise: Noise) -> list[Option]:
        options = [self._identity(noise)]
        most = min(self.fixed.max_width, self.distinct.size - 1)
        latest: dict[Line, Option | None] = dict.fromkeys(continuations(self.below))
        level_shape, scores = next(iter(latest)), []
        for width in [*(width for width in WIDTHS if width < most), most]:
            found = [self._option(shape, noise, self._knots(width), like) for shape, like in latest.items()]
            options += found
            scores.append(max(option.score for option in found))
            # Give up on shapes that have fallen far behind, and on widths once three in a row gain nothing.
            latest = {
                option.shape: option
                for option in found
                if width < 2 or option.shape is level_shape or option.score > scores[-1] - 8
            }
            if width >= 6 and max(scores[-3:]) < max(scores[:-3]) + 0.1:
                break
        return sorted((option for option in options if not math.isnan(option.score)), key=lambda o: -o.score)

    def _knots(self, width: int) -> Floats:
        if width == 0:
            return self.t[[self.t.size // 2]]
        if self.fixed.even_knots:
            return np.linspace(self.t[0], self.t[-1], width + 1)
        knots = self.distinct[np.rint(np.linspace(0, self.distinct.size - 1, width + 1)).astype(int)]
        return np.append(knots[:-1], self.t[-1])

    def _beliefs(self, noise: Noise) -> Floats:
        """For log σ and log radius: the expected value, the cost per unit away from it, the least, the most."""
        # The noise is expected to join up at the edge, where this level has t = 1/β and the one below had t = 1.
        spread = self.memory.sigma * self.inner ** (1 - noise.power)
        sigma = spread / math.sqrt(2) if noise.absolute else spread
        size = math.log(self.size)
        rows = np.array(
            [
                [math.log(sigma), SIGMA_PULL, size - 25, size + 25],
                [math.log(self.memory.radius), RADIUS_PULL, size - 14, size + 25],
            ]
        )
        for row, given in zip(rows, (self.fixed.sigma, self.fixed.radius), strict=True):
            if given is not None:
                row[[0, 2, 3]] = max(math.log(given), row[2]) if given else row[2]
        return rows

    def _cost(self, noise: Noise) -> float:
        """Of the change of variable, and of a change of noise from the level below."""
        usual = self.memory.noise
        changes = (noise.absolute != usual.absolute) + abs(noise.power - usual.power)
        return noise.power * self.log_t + HABIT * changes

    def _identity(self, noise: Noise) -> Option:
        error, (expected, pull, least, most) = (
            (self.v - self.below(self.t)) / self.t**noise.power,
            self._beliefs(noise)[0],
        )
        power, n = (1 if noise.absolute else 2), self.t.size
        total = float((np.abs(error) ** power).sum()) + 1e-300
        low, high = (math.log(total / max(n + sign * pull, 1e-9)) / power for sign in (1, -1))
        log_sigma = min(max(min(max(expected, low), high), least), most)
        sigma = math.exp(log_sigma)
        log_evidence = -total / (power * sigma**power) - n * noise.log_normaliser(sigma)
        score = log_evidence - self._cost(noise) - pull * abs(log_sigma - expected)
        return Option(self.below, noise, sigma, log_evidence - noise.power * self.log_t, score)

    def _option(self, shape: Line, noise: Noise, knots: Floats, like: Option | None) -> Option:
        shrink, beliefs = self.t**-noise.power, self._beliefs(noise)
        target = (self.v - shape(self.t)) * shrink
        # The search starts from a wide radius: from a narrow one, it can mistake the signal for noise.
        size = float(np.abs(target).mean()) + 1e-300
        g, logs = np.zeros(knots.size), np.log([size, size / float((self.t * shrink).mean())])
        if like is not None and (guess := like.candidate) is not None and guess.knots.size > 1:
            g = np.interp(knots, guess.knots, guess.centre * guess.knots) / knots
            logs = np.log([guess.sigma, max(guess.radius, math.exp(logs[1]))])
        start = (g, logs)
        layout = Layout.build(self.t, knots, self.inner, shrink)
        found = weigh(
            layout,
            target,
            noise,
            self.memory.variance,
            beliefs,
            start,
            self.fixed.precision,
            self.fixed.reach,
        )
        score = found.log_evidence - self._cost(noise) - found.surprise
        return Option(shape, noise, found.sigma, found.log_evidence - noise.power * self.log_t, score, found)

    def _remember(self, options: list[Option]) -> Memory:
        best = options[0]
        fitted = [option for option in options if option.candidate is not None]
        weights = np.exp(np.array([option.score for option in fitted]) - fitted[0].score)
        found = [option.candidate for option in fitted if option.candidate is not None]
        variances = [each.variance[-1] - each.radius**2 * math.log(each.knots[-1]) for each in found]
        return replace(
            self.memory,
            variance=float(np.average(variances, weights=weights)),
            sigma=best.sigma * (math.sqrt(2) if best.noise.absolute else 1),
            radius=math.exp(np.average(np.log([each.radius for each in found]), weights=weights)),
            absolute=float(best.noise.absolute),
            power=best.noise.power,
        )
