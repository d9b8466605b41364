"""Choosing one level's Gaussian measure by the evidence of its scale's labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ladder.arrays import Floats
from ladder.gibbs.gaussian import GaussianGibbs, Squares
from ladder.learning.gaussian.layer import Basis, blocks


class LevelChoice(NamedTuple):
    """What the evidence picks."""

    log_length: float = 0.5  # log2 of the bumps' length ℓ
    log_ridge: float = -4.0  # log10 of the noise's variance over a weight's
    log_trust: float = 0.0  # log10 of an anchor's precision over a label's
    pulled_back: float = 0.0  # 0 if the bumps are round in the layer's input, and 1 if they are round in x
    noise_power: float = 1.0  # the noise grows as ‖x‖ to this power: 0 if it is added, and 1 if it is relative


_LEAST, _MOST = LevelChoice(-4, -24, -6, 0, 0), LevelChoice(4, 6, 0, 1, 1)
_STEP = LevelChoice(0.5, 1, 1, 1, 0.5)
# How far a choice is expected to lie from the last level's. This decides only where a scale has few samples.
_DRIFT = LevelChoice(1, 3, 2, 1, 0.5)
_NOISE_MEMORY = 2  # the noise that the last level found counts as this many samples
_NOISELESS = -12  # the log10 of such a level's ridge is below this
_RIDGE_MARGIN = 2  # a pass has the bumps for a ridge this many powers of ten below the one that asks for it
_PILOT_ROWS = 6000  # a larger scale is first searched on this many of its samples
_SEARCHED_WIDTH = 320  # and every scale with at most this many bumps
_CANDIDATES = 1.5  # for each bump
_SIZE_POWER = 2  # the layer bends most where x is largest, so a candidate's chance grows as this power of its size


@dataclass(frozen=True, eq=False)
class LevelRows:
    """Samples or anchors, as a layer sees them."""

    u: Floats  # its input, and then x, each taken into about the unit ball: [row, pulled back, coordinate]
    residual: Floats  # what it should add
    size: Floats  # ‖x‖ over the scale's outer edge, but no less than that of the smallest samples
    copies: Floats  # how many samples an anchor stands for; 1 for a sample
    precision: Floats  # each label's against a typical one's

    def __getitem__(self, rows: slice | np.ndarray) -> "LevelRows":
        return LevelRows(*(values[rows] for values in vars(self).values()))

    def precision_at(self, noise_power: float) -> Floats:
        return self.precision * self.size ** (-2 * noise_power)

    def squares(self, basis: Basis, choice: LevelChoice) -> Squares:
        total = Squares.none(basis.size, self.residual.shape[1])
        for rows in (self[part] for part in blocks(len(self.u), basis.size)):
            features = basis.features(rows.u[:, int(choice.pulled_back)])
            total = total.with_rows(features, rows.residual, rows.precision_at(choice.noise_power), rows.copies)
        return total


@dataclass(frozen=True, eq=False)
class LevelMeasure:
    """A level's Gibbs measure."""

    choice: LevelChoice
    basis: Basis
    gibbs: GaussianGibbs
    variance: Floats  # σ² of each output, at size 1
    freedom: float  # the degrees of freedom of that estimate
    score: float  # the log evidence, and the log of the choice's own prior


@dataclass(frozen=True, eq=False)
class Expectation:
    """What is known of a level before its labels are seen."""

    choice: LevelChoice
    variance: Floats | None  # of the noise; None at the first level with samples
    least_variance: Floats  # that of the labels' rounding
    may_turn: bool  # whether `pulled_back` is open


def _walk(best: LevelMeasure, measure: Callable[[LevelChoice], LevelMeasure], name: str, steps: float) -> LevelMeasure:
    """Move one part of the choice by that many steps at a time, for as long as the score rises."""
    step = steps * getattr(_STEP, name)
    while getattr(_LEAST, name) <= (value := getattr(best.choice, name) + step) <= getattr(_MOST, name):
        if not (tried := measure(best.choice._replace(**{name: value}))).score > best.score:
            break
        best = tried
    return best


def _climb(
    best: LevelMeasure, measure: Callable[[LevelChoice], LevelMeasure], name: str, steps: float = 1
) -> LevelMeasure:
    """Down, or else up."""
    lower = _walk(best, measure, name, -steps)
    return _walk(best, measure, name, steps) if lower is best else lower


class _LevelSearch:
    """The measures of one set of rows, with at most `width` bumps. What has cost a pass over the rows is kept."""

    def __init__(
        self, data: LevelRows, anchors: LevelRows, candidates: Floats, width: int, expected: Expectation
    ) -> None:
        self.data, self.anchors, self.expected = data, anchors, expected
        self._candidates, self._width = candidates[: int(_CANDIDATES * width)], width
        self._passes: dict[LevelChoice, tuple[float, Basis, Squares, Squares]] = {}

    def _pass(self, choice: LevelChoice) -> tuple[Basis, Squares, Squares]:
        """Bumps that would be lost in the noise are left out, so a pass serves only down to some ridge."""
        key = choice._replace(log_ridge=0, log_trust=0)
        if key not in self._passes or choice.log_ridge < self._passes[key][0]:
            lowest = choice.log_ridge - _RIDGE_MARGIN if choice.log_ridge > _NOISELESS else -np.inf
            precision = sum(rows.copies @ rows.precision_at(key.noise_power) for rows in (self.data, self.anchors))
            candidates = self._candidates[:, int(key.pulled_back)]
            basis = Basis.among(candidates, 2**key.log_length, self._width, float(10**lowest / precision))
            self._passes[key] = lowest, basis, self.data.squares(basis, key), self.anchors.squares(basis, key)
        return self._passes[key][1:]

    def measure(self, choice: LevelChoice) -> LevelMeasure:
        (basis, data, anchors), expected = self._pass(choice), self.expected
        gibbs = GaussianGibbs(data, anchors, 10**choice.log_ridge, 10**choice.log_trust)
        memory, earlier = (0, 0.0) if expected.variance is None else (_NOISE_MEMORY, expected.variance)
        freedom = data.count + memory
        variance = (gibbs.misfit + memory * earlier) / freedom + expected.least_variance
        surprise = memory * (np.log(variance) + earlier / variance).sum()
        surprise += ((np.subtract(choice, expected.choice) / _DRIFT) ** 2).sum()
        return LevelMeasure(
            choice, basis, gibbs, variance, freedom, gibbs.log_partition(variance) - float(surprise) / 2
        )

    def with_best_weights(self, choice: LevelChoice) -> LevelMeasure:
        """The ridge and the trust cost no pass over the rows, so every other choice is judged at their best."""
        best = _climb(self.measure(choice), self.measure, "log_ridge")
        if len(self.anchors.u) and (trusting := _climb(best, self.measure, "log_trust")) is not best:
            return _climb(trusting, self.measure, "log_ridge")
        return best

    def best(self) -> LevelMeasure:
        best = _climb(self.with_best_weights(self.expected.choice), self.with_best_weights, "log_length")
        if self.expected.may_turn:
            turned = self.with_best_weights(best.choice._replace(pulled_back=1 - best.choice.pulled_back))
            # Without noise the score depends so sharply on the length that each placing needs its own.
            if turned.score > best.score or best.choice.log_ridge < _NOISELESS:
                best = max(best, _climb(turned, self.with_best_weights, "log_length"), key=lambda tried: tried.score)
        return _climb(best, self.with_best_weights, "noise_power")

    def after_pilot(self, pilot: LevelChoice) -> LevelMeasure:
        """More samples can only show finer detail than the pilot's did."""
        return _walk(self.with_best_weights(pilot), self.with_best_weights, "log_length", -1)


def _lacks_bumps(measure: LevelMeasure, data: LevelRows) -> bool:
    """Whether the first bump that was left out could stand out from the noise."""
    precision = data.copies @ data.precision_at(measure.choice.noise_power)
    return bool(measure.basis.left_out * precision > 10**measure.choice.log_ridge)


def select(
    data: LevelRows, anchors: LevelRows, width: int, expected: Expectation, rng: np.random.Generator
) -> LevelMeasure:
    chances = np.append(data.size, anchors.size) ** _SIZE_POWER
    order = np.argsort(rng.exponential(size=chances.size) / chances)  # a weighted draw without replacement
    candidates = np.vstack([data.u, anchors.u])[order[: int(_CANDIDATES * width)]]
    narrow = min(width, _SEARCHED_WIDTH)
    search = _LevelSearch(data, anchors, candidates, narrow, expected)
    if len(data.u) <= _PILOT_ROWS:
        best = search.best()
    else:
        few = data[rng.choice(len(data.u), _PILOT_ROWS, replace=False)]
        fewer = replace(anchors, copies=anchors.copies * _PILOT_ROWS / len(data.u))
        best = search.after_pilot(_LevelSearch(few, fewer, candidates, narrow, expected).best().choice)
    if width > narrow and _lacks_bumps(best, data):
        search = _LevelSearch(data, anchors, candidates, width, expected)
        best = search.with_best_weights(best.choice)
    return _climb(best, search.measure, "log_ridge", 0.5)
