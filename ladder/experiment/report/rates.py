"""How fast the error falls with the samples, the width or the depth: the r of error ∝ x^r."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.experiment.config.outputs import rate_key
from ladder.experiment.config.sweep import Axis
from ladder.experiment.report.grid import Grid, as_number, combinations
from ladder.experiment.report.measures import Measure, measures
from ladder.experiment.report.statistics import (
    SEEDS,
    Estimate,
    logarithm,
    mean_of,
    slope_of_points,
    slope_over_seeds,
)

# A layer of width τ comes within O(τ^−order) of a smooth rung.
_APPROXIMATION_ORDER = {"step": 1.0, "ramp": 2.0}
_ESTIMATION_RATE = -0.5  # of eqs. 24 and 29 and the corrected bound, which fall as √(log|W|/n)
_NO_THEORY = (math.nan, "")


@dataclass(frozen=True, eq=False)
class Rate:
    against: str
    setting: dict[str, object]  # of the other axes
    measure: Measure
    peer: str  # empty for the ladder itself
    slope: Estimate
    last: Estimate  # between the last two points
    points: int
    runs: int
    over_seeds: bool  # whether the interval is from the seeds, or from the points' scatter about the line
    theory: float = math.nan
    theory_of: str = ""  # the bound, or the part of it that has that rate


def _theory(grid: Grid, key: str, log_x: Floats, indices: Integers) -> tuple[float, str]:
    """The rate of the bounds, up to logarithms, for a method that they cover; and which part of them has it."""
    recipes = [grid.experiment.runs[index].recipe for index in indices[:, 0, 0]]
    if key == "depth" or not all(recipe.method.needs_target for recipe in recipes):
        return _NO_THEORY
    layers = {recipe.layer_name for recipe in recipes}
    order = _APPROXIMATION_ORDER.get(layers.pop(), math.nan) if len(layers) == 1 else math.nan
    if key == "width":
        return -order, "the part of the bound that more width removes"
    widths = mean_of(logarithm(grid.column("level_width")[indices]).reshape(log_x.size, -1), -1)
    if not np.ptp(widths) > 0:
        return _ESTIMATION_RATE, "the part of the bound that more samples remove"
    # With τ ∝ n^growth, log|W| grows as τ does, and the slower of the bound's two parts sets its rate.
    growth = float(slope_of_points(log_x, widths).mean)
    return float(np.maximum(-order * growth, _ESTIMATION_RATE * (1 - growth))), "the bound as the width grows"


def _fit(log_x: Floats, logs: Floats, overlap: float) -> tuple[Estimate, int, bool]:
    slope = slope_over_seeds(log_x, logs, overlap)
    if slope.runs > 1:
        return slope, int(slope.runs) * log_x.size, True
    return slope_of_points(log_x, mean_of(logs)), int(np.isfinite(logs).sum()), False


def _rates_along(grid: Grid, axis: Axis, key: str) -> Iterator[Rate]:
    x = np.array([as_number(label) for label in axis.columns[key]])
    order = np.argsort(x)[: np.isfinite(x).sum()]
    found = measures(grid)
    for setting, indices in zip(combinations(grid.others(axis)), grid.indices(axis)[:, order], strict=True):
        for measure in found:
            # Width and depth mean nothing to a peer.
            for peer, values in ({"": measure.values} | (measure.peers if key == "samples" else {})).items():
                logs = logarithm(values[indices])
                # Without its zeros, a point would keep only its worst runs.
                used = np.isfinite(logs).any(SEEDS) & ~(values[indices] == 0).any(SEEDS)
                log_x, logs = np.log(x[order][used]), logs[used]
                if log_x.size < 2 or np.unique(log_x).size < log_x.size:
                    continue
                slope, runs, over_seeds = _fit(log_x, logs, grid.overlap)
                last = _fit(log_x[-2:], logs[-2:], grid.overlap)[0]
                bounded = measure.column == "risk" and not peer
                theory = _theory(grid, key, log_x, indices[used]) if bounded else _NO_THEORY
                yield Rate(key, setting, measure, peer, slope, last, log_x.size, runs, over_seeds, *theory)


def rates(grid: Grid) -> list[Rate]:
    return [rate for axis in grid.varied if (key := rate_key(axis)) for rate in _rates_along(grid, axis, key)]
