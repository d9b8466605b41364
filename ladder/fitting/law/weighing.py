"""Laws under each size of correction, and the weights that the rows give them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.errors import LadderError
from ladder.fitting.law.correction import Correction, Process
from ladder.fitting.law.estimation import Observations, estimate
from ladder.fitting.law.law import Law
from ladder.fitting.law.mixture import in_blocks
from ladder.fitting.law.noise import left_out_residuals, likeliest_noise, normal_noise
from ladder.fitting.law.plan import LawPlan
from ladder.fitting.law.posterior import Component, Points
from ladder.fitting.law.rows import MOST_CELLS
from ladder.fitting.transforms import sums

_RATIOS = (0.3, 3.0, 30.0, 300.0, 3e3, 3e4, 3e5)
_PILOT_RATIOS = _RATIOS[1::2]
_TILT_SHARES = {0.0: 0.5, 0.4: 0.25, -0.4: 0.25}  # the prior
_PAST_THE_PEAK = 4.0  # the fall in the log evidence at which no larger correction is tried
_ROBUST_ROUNDS = 3
_KEPT_SHARE = 0.995  # of a law's weight; the lightest corrections beyond it are dropped

Start = tuple[Law, Floats]


def _under_corrections(start: Start, process: Process, tilt: float, ratios: Sequence[float]) -> Iterator[Component]:
    """Under growing corrections, each fit starting from the last."""
    (law, point), peak = start, -math.inf
    for ratio in (0.0, *ratios):
        correction = Correction(ratio, tilt)
        fit = estimate(law, process.seen, process.covariance(correction), point)
        if math.isfinite(fit.log_evidence):
            yield Component(process, correction, fit)
        point, peak = fit.point, max(peak, fit.log_evidence)
        if not fit.log_evidence > peak - _PAST_THE_PEAK:
            return


def evidence(component: Component) -> float:
    return component.estimate.log_evidence


def mean_at(component: Component, x: Floats) -> Floats:
    return in_blocks(lambda block: component.mean(Points(component.process, block)), x)


def pilot(starts: Sequence[Start], process: Process, plan: LawPlan, ratio_unit: float = 1.0) -> Component | None:
    """The likeliest law and correction on a coarse grid, from which the wild rows are found."""
    ratios = [ratio_unit * ratio for ratio in _PILOT_RATIOS if plan.correction]
    tried = [component for start in starts for component in _under_corrections(start, process, 0.0, ratios)]
    return max(tried, key=evidence, default=None)


def all_components(
    starts: Sequence[Start], process: Process, plan: LawPlan, ratio_unit: float = 1.0
) -> list[Component]:
    """Noise that is known, or whose kind the user gave, is not tilted."""
    tilts = _TILT_SHARES if plan.correction and not (process.seen.known or plan.errors) else [0.0]
    ratios = [ratio_unit * ratio for ratio in _RATIOS if plan.correction]
    return [part for start in starts for tilt in tilts for part in _under_corrections(start, process, tilt, ratios)]


def log_priors(components: Sequence[Component], holding: float) -> Floats:
    """Of their corrections, if a law needs none with the probability `holding`."""
    corrections = [component.correction for component in components]
    sizes = [(1 - holding) / len(_RATIOS) if correction.ratio else holding for correction in corrections]
    return np.log(sizes) + np.log([_TILT_SHARES[correction.tilt] for correction in corrections])


def robust(best: Component, given: Observations | None = None) -> tuple[Component, float]:
    """The fit again with less weight on wild rows, and the degrees of freedom of the noise.

    `given` has the rows' own precisions, if `best` was fitted with others.
    """
    given = given or best.process.seen
    for _ in range(_ROBUST_ROUNDS):
        seen = best.process.seen
        tails = likeliest_noise(left_out_residuals(best.estimate, seen, best.covariance, given.precision / given.count))
        if math.isinf(tails.freedom) and np.array_equal(seen.precision, given.precision):
            break
        process = replace(best.process, seen=replace(given, precision=given.precision * tails.weights))
        fit = estimate(best.estimate.law, process.seen, process.covariance(best.correction), best.estimate.point)
        best = Component(process, best.correction, fit)
    return best, tails.freedom


def representatives(cells: Integers) -> Integers:
    """Rows for the pilot: one from each cell, and others at random where the cells are few."""
    order = np.random.default_rng(0).permutation(cells.size)
    is_first = np.zeros(order.size, bool)
    is_first[np.unique(cells[order], return_index=True)[1]] = True
    return np.sort(np.concatenate([order[is_first], order[~is_first]])[:MOST_CELLS])


def summarised(seen: Observations, cells: Integers, best: Component, is_robust: bool) -> tuple[Observations, float]:
    """Each cell as one observation, and the degrees of freedom of the noise.

    The residuals from the pilot are averaged, and not y, so that the law's curvature within a cell leaves no bias.
    """
    inputs = best.process.inputs

    residuals = seen.z - mean_at(best, seen.x)
    if np.isnan(residuals).any():
        raise LadderError(f"the law {best.estimate.law.text!r} is undefined at {seen.x[np.isnan(residuals)][0]}")
    tails = (likeliest_noise if is_robust else normal_noise)(residuals * np.sqrt(seen.precision / seen.count))
    precisions = seen.precision * tails.weights
    precision = sums(cells, precisions)

    def mean(values: Floats) -> Floats:
        return sums(cells, precisions * values) / precision

    x = inputs.invert(np.column_stack([mean(column) for column in inputs.standard(seen.x).T]))
    x, middle = x.clip(seen.x.min(axis=0), seen.x.max(axis=0)), mean(residuals)
    scatter = sums(cells, precisions * (residuals - middle[cells]) ** 2)
    count = sums(cells, seen.count * np.ones(cells.size))
    return Observations(x, mean_at(best, x) + middle, precision, seen.known, count, scatter), tails.freedom


def heaviest(components: Sequence[Component], log_weights: Floats) -> tuple[tuple[Component, ...], Floats]:
    """The heaviest components of each law, heaviest first, and their weights, which add up to 1."""
    kept: list[int] = []
    for law in dict.fromkeys(component.estimate.law for component in components):
        of_law = [index for index in np.argsort(-log_weights) if components[index].estimate.law is law]
        shares = np.cumsum(np.exp(log_weights[of_law] - log_weights[of_law[0]]))
        kept += of_law[: 1 + np.searchsorted(shares, _KEPT_SHARE * shares[-1])]
    kept.sort(key=lambda index: -log_weights[index])
    return tuple(components[index] for index in kept), log_weights[kept] - np.logaddexp.reduce(log_weights[kept])
