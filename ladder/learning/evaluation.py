"""Risks against a known target, integrated scale by scale so that rare scales are measured as well as common."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, described
from ladder.learning.model import Model
from ladder.problem.distribution import Distribution
from ladder.problem.rungs import rungs
from ladder.problem.target import Target

POINTS = 4096
PROFILE_BINS = 20


@dataclass(frozen=True, eq=False)
class Evaluation:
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


def risk_of(predict: Callable[[Floats], Floats], target: Target, distribution: Distribution, points: int) -> float:
    """The mean absolute error of any predictor, on the points that `evaluate` uses."""
    rules = [distribution.quadrature(k, points) for k in range(1, distribution.scales.depth + 1)]
    errors = [weights.ravel() @ np.abs(predict(x.ravel()) - target(x.ravel())) for x, weights in rules]
    return float(distribution.probabilities @ errors)


def evaluate(model: Model, target: Target, distribution: Distribution, points: int = POINTS) -> Evaluation:
    """Measure a fully trained model on `points` points on each side of each scale."""
    scales, p = model.scales, distribution.probabilities
    staged = np.empty((scales.depth + 1, scales.depth))  # [j, k−1]: the risk in scale k after stage j
    comparator, before, on_band, off_band, off_band_untrained = np.empty((5, scales.depth))
    sums, counts = np.zeros((2, PROFILE_BINS))
    bins = np.geomspace(scales.x_min, scales.x_max, PROFILE_BINS + 1)
    inside = np.linspace(-1, 1, 512) * scales.x_max / scales.beta
    for k, rung in enumerate(rungs(target, scales.gammas), 1):
        gamma = scales.gammas[k]
        x, weights = distribution.quadrature(k, points)
        truth = target(x) / gamma
        for stage, value in enumerate(model.outputs(x / gamma, k)):
            error = np.abs(value - truth)
            staged[stage:, k - 1] = gamma * (weights * error).sum()
            if stage == k - 1:
                comparator[k - 1] = gamma * (weights * np.abs(value + rung(value) - truth)).sum()
                # The largest change between neighbours covers whatever lies between the points.
                before[k - 1] = error.max() + np.abs(np.diff(value - truth)).max()
        on_band[k - 1] = error.mean()
        off_band[k - 1] = np.abs(model.output(inside, k) - target.dilation(gamma, inside)).mean()
        off_band_untrained[k - 1] = np.abs(model.base(inside) - target.dilation(gamma, inside)).mean()
        sums += np.histogram(np.abs(x), bins, weights=gamma * error)[0]
        counts += np.histogram(np.abs(x), bins)[0]
    risks, chained = staged @ p, p * (staged[-1] - comparator)
    return Evaluation(
        risk=float(risks[-1]),
        risk_untrained=float(risks[0]),
        chained_risk=float(chained.sum()),
        levels_per_prediction=float(p @ np.arange(1, scales.depth + 1)),
        probability=p,
        risk_by_scale=staged[-1],
        risk_untrained_by_scale=staged[0],
        chained_risk_by_scale=chained,
        risk_after_stage=risks[1:],
        error_before_level=before,
        dilation_error_on_band=on_band,
        dilation_error_off_band=off_band,
        dilation_error_off_band_untrained=off_band_untrained,
        profile_x=np.sqrt(bins[1:]) * np.sqrt(bins[:-1]),
        profile_error=sums / counts,
    )
