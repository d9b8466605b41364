"""How fast the error falls with the samples, the width or the depth: the r of error ∝ x^r."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.experiment.config.outputs import rate_key
from ladder.experiment.config.sweep import Axis, Label
from ladder.experiment.report.grid import Grid, as_number, combinations, is_group
from ladder.experiment.report.measures import Measure, moves
from ladder.experiment.report.statistics import (
    SEEDS,
    MeanAndError,
    logarithm,
    mean_of,
    slope_of_points,
    slope_over_seeds,
)

# A layer of width τ comes within O(τ^−order) of a smooth rung.
_APPROXIMATION_ORDER = {"step": 1.0, "ramp": 2.0}
_ESTIMATION_RATE = -0.5  # of eqs. 24 and 29 and the corrected bound, which fall as √(log|W|/n)


@dataclass(frozen=True, eq=False)
class Rate:
    """Of one line of a sweep."""

    against: str
    setting: dict[str, object]  # of the other axes
    measure: Measure
    peer: str  # empty for the ladder itself
    slope: MeanAndError  # it means nothing if the line turns
    last: MeanAndError  # between the last two points
    turns: bool  # whether the least or the greatest mean lies between the ends
    best: Label  # where the mean is least
    untrained: float  # the rate of the same measure before training
    moves_untrained: bool
    theory: float  # the rate of the bounds
    points: int
    runs: int
    over_seeds: bool  # whether the interval is from the seeds, or from the points' scatter about the line


def _theory(grid: Grid, key: str, log_x: Floats, runs: Integers) -> float:
    """The rate of the bounds, up to logarithms, for a method that they cover."""
    recipes = [grid.experiment.runs[index].recipe for index in runs[:, 0, 0]]
    if key == "depth" or not all(recipe.method.needs_target for recipe in recipes):
        return math.nan
    layers = {recipe.layer_name for recipe in recipes}
    order = _APPROXIMATION_ORDER.get(layers.pop(), math.nan) if len(layers) == 1 else math.nan
    if key == "width":
        return -order
    widths = mean_of(logarithm(grid.column("level_width")[runs]).reshape(log_x.size, -1), -1)
    if not np.ptp(widths) > 0:
        return _ESTIMATION_RATE
    # With τ ∝ n^growth, log|W| grows as τ does, and the slower of the bound's two parts sets its rate.
    growth = float(slope_of_points(log_x, widths).mean)
    return float(np.maximum(-order * growth, _ESTIMATION_RATE * (1 - growth)))


def _slope(log_x: Floats, logs: Floats, overlap: float) -> MeanAndError:
    over_seeds = slope_over_seeds(log_x, logs, overlap)
    return over_seeds if over_seeds.runs > 1 else slope_of_points(log_x, mean_of(logs))


def _rates_along(grid: Grid, axis: Axis, key: str, measure: Measure) -> Iterator[Rate]:
    x = np.array([as_number(label) for label in axis.columns[key]])
    order = np.argsort(x)[: np.isfinite(x).sum()]
    regressors = {"": measure.values}
    if key == "samples":  # width and depth mean nothing to a peer
        regressors |= measure.peers
    for setting, line in zip(combinations(grid.others(axis)), grid.indices(axis), strict=True):
        for peer, values in regressors.items():
            # Without its zeros, a point would keep only its worst runs.
            used = order[(values[line[order]] > 0).any(SEEDS) & ~(values[line[order]] == 0).any(SEEDS)]
            if used.size < 2 or np.unique(x[used]).size < used.size:
                continue
            runs, log_x = line[used], np.log(x[used])
            means, logs = mean_of(values[runs]), logarithm(values[runs])
            slope = _slope(log_x, logs, grid.overlap)
            before = means * np.nan if peer or measure.untrained is None else mean_of(measure.untrained[runs])
            yield Rate(
                key,
                setting,
                measure,
                peer,
                slope,
                last=_slope(log_x[-2:], logs[-2:], grid.overlap),
                turns=bool(means.min() < means[[0, -1]].min() or means.max() > means[[0, -1]].max()),
                best=axis.columns[key][order[np.nanargmin(mean_of(values[line[order]]))]],
                untrained=float(slope_of_points(log_x, logarithm(before)).mean),
                moves_untrained=moves(before),
                theory=_theory(grid, key, log_x, runs) if measure.column == "risk" and not peer else math.nan,
                points=used.size,
                runs=int(slope.runs) * used.size if slope.runs > 1 else int(np.isfinite(logs).sum()),
                over_seeds=bool(slope.runs > 1),
            )


def rates(grid: Grid, measures: Sequence[Measure]) -> Iterator[Rate]:
    for axis in grid.varied:
        key = rate_key(axis)
        if key and not is_group(axis):
            for measure in measures:
                yield from _rates_along(grid, axis, key, measure)
