"""Risks against a known target, integrated scale by scale so that rare scales are measured as well as common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ladder.arrays import Floats, described
from ladder.learning.predictor import Dilations, Predictor
from ladder.learning.task import Task
from ladder.learning.training import start
from ladder.problem.distribution import Distribution, Radial
from ladder.problem.maps import Map
from ladder.problem.ruler import distances
from ladder.problem.rungs import rungs
from ladder.problem.samples import Samples
from ladder.problem.target import PlainTarget, Target

POINTS = 4096
PROFILE_BINS = 20
_OFF_BAND_POINTS = 512

Predict = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What concerns h_k is NaN for a model without dilations. In several dimensions, errors are Euclidean."""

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
    risk_standard_error: float = described("of the risk, from its quasi-random points in R^p", default=np.nan)


def as_it_was(model: Predictor, depth: int) -> Predict | None:
    """The predictions after that many levels, for x of every scale. None if the model has kept no trace of them."""
    if (dilations := model.dilations) is not None:

        def through_dilations(x: Floats) -> Floats:
            y, level = np.empty((len(x), *np.shape(model.intercept))), model.level_of(x)
            for k in np.unique(level).tolist():
                gamma, own = model.scales.gammas[k], level == k
                y[own] = gamma * dilations.output(model.position(x[own]) / gamma, min(k, depth)) + model.intercept
            return y

        return through_dilations
    earlier = model.truncated(depth)
    if depth < model.depth and model.state is not None and earlier.state is model.state:
        return None
    return partial(earlier.predict, outside="extrapolate")


def untrained(model: Predictor, task: Task, samples: Samples) -> Predict:
    """h_0, which is made again from the training samples if the model has kept no trace of it."""
    return as_it_was(model, 0) or partial(start(task, samples).predict, outside="extrapolate")


@dataclass(frozen=True, eq=False)
class Risk:
    """Of any predictor. That of a partly trained model is given that x lies in the scales that it has reached."""

    overall: float
    standard_error: float  # NaN in one dimension, where the points are a fixed grid
    by_scale: Floats
    profile: Floats  # the mean error in each of `profile_bins`


def profile_bins(distribution: Distribution) -> Floats:
    return np.geomspace(distribution.scales.x_min, distribution.scales.x_max, PROFILE_BINS + 1)


def measure_risk(
    predict: Predict, target: Predict, distribution: Distribution, points: int, depth: int | None = None
) -> Risk:
    """On the scales 1 to `depth`, or on all of them."""
    p, bins = distribution.probabilities[:depth], profile_bins(distribution)
    replicates = distribution.REPLICATES if isinstance(distribution, Radial) else 1
    risks, (sums, counts) = np.empty((replicates, p.size)), np.zeros((2, PROFILE_BINS))
    for k in range(1, p.size + 1):
        x, weights = distribution.rule(k, points)
        error, sizes = distances(predict(x), target(x)), distribution.ruler.sizes(x)
        risks[:, k - 1] = replicates * (weights * error).reshape(replicates, -1).sum(axis=1)
        sums += np.histogram(sizes, bins, weights=error)[0]
        counts += np.histogram(sizes, bins)[0]
    overall = risks @ p / (1.0 if depth is None else p.sum() or np.nan)
    standard_error = overall.std(ddof=1) / np.sqrt(replicates) if replicates > 1 else np.nan
    return Risk(float(overall.mean()), standard_error, risks.mean(axis=0), sums / np.where(counts, counts, np.nan))


def risk_of(predict: Predict, target: Predict, distribution: Distribution, points: int) -> float:
    """The mean absolute error of any predictor, on the points that `evaluate` uses."""
    return measure_risk(predict, target, distribution, points).overall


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


def _through_dilations(
    model: Predictor, dilations: Dilations, target: Target | PlainTarget | Map, distribution: Distribution, points: int
) -> _Climb:
    """The chained risk is measured in the paper's own setting: chained levels in one dimension."""
    scales = distribution.scales
    climb, inside = _Climb.unknown(scales.depth), distribution.inside_band(_OFF_BAND_POINTS)
    base, ladder = dilations.output(inside, 0), rungs(target, scales.gammas) if isinstance(target, Target) else []
    for k, gamma in enumerate(scales.gammas[1:], 1):
        x, weights = distribution.rule(k, points)
        truth = (target(x) - model.intercept) / gamma
        for stage, value in enumerate(dilations.outputs(x / gamma, k)):
            error = distances(value, truth)
            climb.staged[stage:, k - 1] = gamma * weights @ error
            if stage == k - 1 and ladder:
                # The largest change between neighbours covers whatever lies between the points.
                climb.before[k - 1] = error.max() + np.abs(np.diff((value - truth).reshape(2, -1))).max()
            if stage == k - 1 and ladder and model.chained:
                climb.comparator[k - 1] = gamma * weights @ np.abs(value + ladder[k - 1](value) - truth)
        dilation = target.dilation(gamma, inside) - model.intercept / gamma
        climb.on_band[k - 1] = error.mean()
        climb.off_band[k - 1] = distances(dilations.output(inside, k), dilation).mean()
        climb.off_band_untrained[k - 1] = distances(base, dilation).mean()
    return climb


def _through_truncation(
    model: Predictor, base: Predict | None, target: Predict, distribution: Distribution, points: int
) -> _Climb:
    climb = _Climb.unknown(model.depth)
    for stage in range(model.depth + 1):
        if predict := as_it_was(model, stage) or (base if stage == 0 else None):
            climb.staged[stage] = measure_risk(predict, target, distribution, points).by_scale
    return climb


def evaluate(
    model: Predictor,
    target: Target | PlainTarget | Map,
    distribution: Distribution,
    points: int = POINTS,
    base: Predict | None = None,
) -> Evaluation:
    """Measure a fully trained model on twice `points` points in each scale.

    `base` is h_0, for a model that has kept no trace of it.
    """
    p, bins = distribution.probabilities, profile_bins(distribution)
    risk = measure_risk(partial(model.predict, outside="extrapolate"), target, distribution, points)
    if (dilations := model.dilations) is None:
        climb = _through_truncation(model, base, target, distribution, points)
    else:
        climb = _through_dilations(model, dilations, target, distribution, points)
    climb.staged[-1] = risk.by_scale
    risks, chained = climb.staged @ p, p * (climb.staged[-1] - climb.comparator)
    return Evaluation(
        risk=float(risks[-1]),
        risk_untrained=float(risks[0]),
        chained_risk=float(chained.sum()),
        levels_per_prediction=float(p @ np.arange(1, p.size + 1)) if model.chained else 1.0,
        probability=p,
        risk_by_scale=risk.by_scale,
        risk_untrained_by_scale=climb.staged[0],
        chained_risk_by_scale=chained,
        risk_after_stage=risks[1:],
        error_before_level=climb.before,
        dilation_error_on_band=climb.on_band,
        dilation_error_off_band=climb.off_band,
        dilation_error_off_band_untrained=climb.off_band_untrained,
        profile_x=np.sqrt(bins[1:]) * np.sqrt(bins[:-1]),
        profile_error=risk.profile,
        risk_standard_error=risk.standard_error,
    )
