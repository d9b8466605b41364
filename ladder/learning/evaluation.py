"""Risks against a known target, integrated scale by scale so that rare scales are measured as well as common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ladder.arrays import Floats, described
from ladder.learning.predictor import Dilations, Predictor
from ladder.learning.task import Task
from ladder.learning.training import start
from ladder.problem.distribution import Distribution
from ladder.problem.rungs import rungs
from ladder.problem.samples import Samples
from ladder.problem.target import Target

POINTS = 4096
PROFILE_BINS = 20

Predict = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What concerns h_k is NaN for a model without dilations."""

    risk: float = described("mean absolute error against the noiseless target")
    risk_untrained: float = described("risk of h_0 alone")
    chained_risk: float = described("chained risk (Definition 10) against the true rungs, clamped")
    levels_per_prediction: float = described("mean number of levels that a prediction passes through")
    probability: Floats = described("p_k, the probability of the scale", "level")
    risk_by_scale: Floats = described("mean absolute error given the scale", "level")
    risk_untrained_by_scale: Floats = described("mean absolute error of h_0 alone given the scale", "level")
    chained_risk_by_scale: Floats = described("the level's term of the chained risk", "level")
    risk_after_stage: Floats = described("risk with this many levels trained and the rest the identity", "level")
    error_before_level: Floats = described("sup of |h_k-1 - f_[gamma_k]| over the level's band", "level")
    dilation_error_on_band: Floats = described("mean of |h_k - f_[gamma_k]| on the level's band", "level")
    dilation_error_off_band: Floats = described("mean of |h_k - f_[gamma_k]| inside the band", "level")
    dilation_error_off_band_untrained: Floats = described("the same for h_0 in place of h_k", "level")
    profile_x: Floats = described("middle of each of the equal bins of log|x|", "bin")
    profile_error: Floats = described("mean absolute error in the bin, evenly in log|x|", "bin")


def as_it_was(model: Predictor, depth: int) -> Predict | None:
    """The predictions after that many levels, for x of every scale. None if the model has kept no trace of them."""
    if (dilations := model.dilations) is not None:

        def through_dilations(x: Floats) -> Floats:
            y, level = np.empty(x.shape), model.levels_used(x)
            for k in np.unique(level).tolist():
                gamma, own = model.scales.gammas[k], level == k
                position = (x[own] - model.origin[0]) / gamma
                y[own] = gamma * dilations.output(position, min(k, depth)) + model.origin[1]
            return y

        return through_dilations
    earlier = model.truncated(depth)
    if depth < model.depth and model.state is not None and earlier.state is model.state:
        return None
    return lambda x: earlier.predict(x, "extrapolate")


def untrained(model: Predictor, task: Task, samples: Samples) -> Predict:
    """h_0, which is made again from the training samples if the model has kept no trace of it."""
    return as_it_was(model, 0) or partial(start(task, samples).predict, outside="extrapolate")


def risks_by_scale(predict: Predict, target: Target, distribution: Distribution, points: int, depth: int) -> Floats:
    """The mean absolute error of any predictor in each of the scales 1 to `depth`."""
    rules = (distribution.quadrature(k, points) for k in range(1, depth + 1))
    return np.array([weights.ravel() @ np.abs(predict(x.ravel()) - target(x.ravel())) for x, weights in rules])


def risk_of(predict: Predict, target: Target, distribution: Distribution, points: int) -> float:
    """The mean absolute error of any predictor, on the points that `evaluate` uses."""
    return float(
        distribution.probabilities @ risks_by_scale(predict, target, distribution, points, distribution.scales.depth)
    )


@dataclass(frozen=True, eq=False)
class _Climb:
    """How the model came to be. Every array has an entry for each scale."""

    staged: Floats  # with a row for each number of levels, from 0
    comparator: Floats  # the risk with the true rung in place of the scale's own layer
    before: Floats
    on_band: Floats
    off_band: Floats
    off_band_untrained: Floats

    @classmethod
    def unknown(cls, depth: int) -> "_Climb":
        return cls(np.full((depth + 1, depth), np.nan), *np.full((5, depth), np.nan))


def _through_dilations(dilations: Dilations, target: Target, distribution: Distribution, points: int) -> _Climb:
    scales = distribution.scales
    climb, inside = _Climb.unknown(scales.depth), np.linspace(-1, 1, 512) * scales.x_max / scales.beta
    base = dilations.output(inside, 0)
    for k, rung in enumerate(rungs(target, scales.gammas), 1):
        gamma = scales.gammas[k]
        x, weights = distribution.quadrature(k, points)
        truth = target(x) / gamma
        for stage, value in enumerate(dilations.outputs(x / gamma, k)):
            error = np.abs(value - truth)
            climb.staged[stage:, k - 1] = gamma * (weights * error).sum()
            if stage == k - 1:
                climb.comparator[k - 1] = gamma * (weights * np.abs(value + rung(value) - truth)).sum()
                # The largest change between neighbours covers whatever lies between the points.
                climb.before[k - 1] = error.max() + np.abs(np.diff(value - truth)).max()
        dilation = target.dilation(gamma, inside)
        climb.on_band[k - 1] = error.mean()
        climb.off_band[k - 1] = np.abs(dilations.output(inside, k) - dilation).mean()
        climb.off_band_untrained[k - 1] = np.abs(base - dilation).mean()
    return climb


def _through_truncation(
    model: Predictor, base: Predict | None, target: Target, distribution: Distribution, points: int
) -> _Climb:
    depth = distribution.scales.depth
    climb = _Climb.unknown(depth)
    for stage in range(depth + 1):
        if predict := as_it_was(model, stage) or (base if stage == 0 else None):
            climb.staged[stage] = risks_by_scale(predict, target, distribution, points, depth)
    return climb


def evaluate(
    model: Predictor, target: Target, distribution: Distribution, points: int = POINTS, base: Predict | None = None
) -> Evaluation:
    """Measure a fully trained model on `points` points on each side of each scale.

    `base` is h_0, for a model that has kept no trace of it.
    """
    scales, p = model.scales, distribution.probabilities
    by_scale, (sums, counts) = np.empty(scales.depth), np.zeros((2, PROFILE_BINS))
    bins = np.geomspace(scales.x_min, scales.x_max, PROFILE_BINS + 1)
    for k in range(1, scales.depth + 1):
        x, weights = (each.ravel() for each in distribution.quadrature(k, points))
        error = np.abs(model.predict(x, "extrapolate") - target(x))
        by_scale[k - 1] = weights @ error
        sums += np.histogram(np.abs(x), bins, weights=error)[0]
        counts += np.histogram(np.abs(x), bins)[0]
    if (dilations := model.dilations) is None:
        climb = _through_truncation(model, base, target, distribution, points)
    else:
        climb = _through_dilations(dilations, target, distribution, points)
    climb.staged[-1] = by_scale
    risks, chained = climb.staged @ p, p * (climb.staged[-1] - climb.comparator)
    return Evaluation(
        risk=float(risks[-1]),
        risk_untrained=float(risks[0]),
        chained_risk=float(chained.sum()),
        levels_per_prediction=float(p @ np.arange(1, scales.depth + 1)),
        probability=p,
        risk_by_scale=by_scale,
        risk_untrained_by_scale=climb.staged[0],
        chained_risk_by_scale=chained,
        risk_after_stage=risks[1:],
        error_before_level=climb.before,
        dilation_error_on_band=climb.on_band,
        dilation_error_off_band=climb.off_band,
        dilation_error_off_band_untrained=climb.off_band_untrained,
        profile_x=np.sqrt(bins[1:]) * np.sqrt(bins[:-1]),
        profile_error=sums / counts,
    )
