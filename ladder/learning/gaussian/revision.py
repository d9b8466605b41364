"""Revising a finished ladder: all its levels are fitted again together, so each scale's labels serve the others."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack, solve_triangular

from ladder.arrays import Floats, Integers
from ladder.gibbs.gaussian import GaussianGibbs, Squares
from ladder.learning.gaussian.kernel import NUGGET, Axes, Kernel, KernelPoints
from ladder.learning.gaussian.layer import blocks
from ladder.learning.gaussian.levels import as_rows, error_columns
from ladder.learning.gaussian.model import GaussianLadder
from ladder.learning.gaussian.process import NestedBasis, SparseProcess
from ladder.learning.gaussian.tuning import KernelPrior, KernelTrial, TuningRows, choose_kernels, plane_if_enough
from ladder.learning.task import Task
from ladder.problem.samples import Samples

_SPARE_INPUTS = 4  # a revision needs this many more different inputs than a plane does
_NOISELESS = 3e-4  # of an output's spread in the first scale
_SEVERAL_LEVELS = 3
_PILOT_ROWS_PER_WEIGHT = 120  # of a plane
_MOST_PILOT_ROWS = 800
_MOST_BUMPS = 1000  # in all the levels, unless one level may have more
_BATCH = 256  # of candidates for bumps
_SATURATED = 0.1  # a scale has enough bumps once less than this share of a batch is needed
_NEGLIGIBLE = 2.0  # a bump is needed if its variance is this many times that of the mean noise of the scale's labels
_PROBES = 64  # of each kind, in each scale
_EXIT_ERROR = 0.15  # leaving early may move an answer by this share of its standard error
_CONSTANT_SD = 10.0  # of the constant's prior, over the labels' spread
_JUDGED_ROWS = 20_000
_CLEARLY = 4.0  # standard deviations
_LEVEL_ALLOWANCE = 5.0  # the log evidence that a frozen level gains merely by making its own choices


@dataclass(frozen=True, eq=False)
class _Table:
    """All the samples, with y in units of its spread."""

    x: Floats
    y: Floats
    precision: Floats
    axes: Axes
    points: KernelPoints
    by_scale: list[Integers]  # the rows of scales 0 to d, each in a random order


def _pilot(table: _Table) -> TuningRows:
    """Each scale gives rows in proportion to the root of its count. Their number grows slowly with n."""
    count = min(300 + 4 * math.isqrt(len(table.x)), _PILOT_ROWS_PER_WEIGHT * (table.x.shape[1] + 1), _MOST_PILOT_ROWS)
    turn = np.concatenate([np.arange(rows[:count].size) / math.sqrt(rows.size or 1) for rows in table.by_scale])
    rows = np.concatenate([rows[:count] for rows in table.by_scale])[np.argsort(turn, kind="stable")[:count]]
    prior = KernelPrior.of(table.x.shape[1], table.axes.least_knee)
    return TuningRows(table.points[rows], table.y[rows], table.precision[rows], prior)


def _choose_centres(table: _Table, kernel: Kernel, budget: int) -> tuple[Integers, list[int]]:
    """The rows that get bumps, from the innermost scale out, and how many of the bumps each scale's rows need.

    Each is the row that the earlier ones explain least, against its noise. A scale that runs out of bumps needs all.
    """
    chosen, root, needed = np.empty(0, int), np.empty((0, 0)), []
    reserved = np.minimum(
        [rows.size for rows in table.by_scale], budget // sum(rows.size > 0 for rows in table.by_scale)
    )
    for scale, rows in enumerate(table.by_scale):
        limit = budget - reserved[scale + 1 :].sum()
        for first in range(0, rows.size, _BATCH):
            batch = rows[first : first + _BATCH]
            points = table.points[batch]
            white = solve_triangular(root, kernel.bumps(table.points[chosen], points), lower=True, check_finite=False)
            covariance = kernel.bumps(points, points)
            noise = _NEGLIGIBLE * kernel.noise(points) / table.precision[rows].sum()
            least = np.sqrt(noise + 10 * NUGGET * covariance.diagonal())
            np.fill_diagonal(covariance, covariance.diagonal() * (1 + NUGGET))
            unexplained = (covariance - white.T @ white) / np.outer(least, least)
            factor, order, rank, _ = lapack.dpstrf(unexplained, 1.0, lower=True)
            rank = min(rank if unexplained.diagonal().max() > 1 else 0, limit - chosen.size)
            taken = order[:rank] - 1
            corner = least[taken, None] * np.tril(factor[:rank, :rank])
            root = np.block([[root, np.zeros((chosen.size, rank))], [white[:, taken].T, corner]])
            chosen = np.append(chosen, batch[taken])
            if chosen.size == limit or rank < _SATURATED * batch.size:
                break
        needed.append(budget if rows.size and chosen.size == limit else chosen.size)
    return chosen, np.minimum(np.maximum.accumulate(needed), chosen.size).tolist()


def _squares(table: _Table, basis: NestedBasis, needed: list[int], constant_sd: float) -> Squares:
    """What the bumps leave out at a row counts as noise there."""
    total = Squares.none(basis.affine, table.y.shape[1])
    for rows, width in zip(table.by_scale, needed, strict=True):
        total = total.widened(basis.affine + width)
        for part in (rows[block] for block in blocks(rows.size, total.features)):
            features, left_out = basis.features(table.points[part], width)
            features[:, 0] = constant_sd
            noise = basis.kernel.noise(table.points[part]) / table.precision[part]
            total = total.with_rows(features, table.y[part], 1 / (noise + left_out), np.ones(part.size))
    return total


def _probes(table: _Table, model: GaussianLadder, scale: int, rng: np.random.Generator) -> Floats:
    """Some of the scale's samples, and points all over the scale in directions that lie between samples."""
    between = table.x[rng.integers(len(table.x), size=(2, _PROBES))].sum(axis=0)
    inner, outer = np.append(0, model.scales.edges)[scale : scale + 2]
    if scale == model.scales.first:
        inner = 0
    stretch = rng.uniform(inner, outer, _PROBES) / np.maximum(model.sizes(between), np.finfo(float).eps * outer)
    return np.vstack([table.x[table.by_scale[scale][:_PROBES]], between * stretch[:, None]])


def _exit(process: SparseProcess, probes: Floats) -> int:
    """The fewest bumps after which the rest hardly move the answers at those points."""
    basis = process.basis
    features, left_out = basis.features(process.axes.points(probes), len(process.centres))
    variance = np.outer(left_out + ((features @ process.errors) ** 2).sum(axis=1), process.variance)
    terms = features[:, basis.affine :, None] * process.weights[basis.affine :]
    rest = np.cumsum(terms[:, ::-1], axis=1)[:, ::-1]
    matters = (rest**2 / variance[:, None]).mean(axis=0).max(axis=1) > _EXIT_ERROR**2
    return int(np.flatnonzero(matters).max(initial=-1)) + 1


def _fit(
    table: _Table, outputs: Integers, trial: KernelTrial, task: Task, rng: np.random.Generator
) -> tuple[SparseProcess, float]:
    """The process, still without exits and in the table's units of y, and the log evidence of all the labels."""
    width = task.recipe.get("width")
    budget = max(width, min(width * task.scales.depth, _MOST_BUMPS))
    chosen, needed = _choose_centres(table, trial.kernel, budget)
    basis, constant_sd = NestedBasis(trial.kernel, table.points[chosen]), _CONSTANT_SD / trial.noise_sd
    squares = _squares(replace(table, y=table.y[:, outputs]), basis, needed, constant_sd)
    gibbs = GaussianGibbs(squares, Squares.none(squares.features, outputs.size), ridge=1.0, trust=0.0)
    # The constant and the kernel's parameters were fitted to the same labels, and each hides some of their noise.
    freedom = max(squares.count - 1 - trial.fitted, 2.0)
    variance = gibbs.misfit / freedom
    weights = gibbs.draw(variance, rng) if task.recipe.predictor == "draw" else gibbs.mean.copy()
    errors = error_columns(gibbs, rng)
    weights[0] *= constant_sd
    errors[0] *= constant_sd
    parameters = trial.kernel.parameters
    process = SparseProcess(
        table.axes, outputs, parameters, table.x[chosen], np.empty(0), weights, errors, variance, freedom
    )
    return process, gibbs.log_partition(variance)


def _fits_worse(process: SparseProcess, model: GaussianLadder, rows: Samples) -> bool:
    """Whether it misses the labels by more than the frozen levels do, given their freedom to follow the noise."""
    of_map, of_noise = (variance[:, process.outputs] for variance in model.frozen_variances(rows.x))
    precision, y = np.asarray(rows.weight)[:, None] / of_noise, rows.y[:, process.outputs]
    frozen, revised = model.at(rows.x)[:, process.outputs], process.values(rows.x, model.depth + 1)
    excess = (precision * ((y - revised) ** 2 - (y - frozen) ** 2)).sum()
    chance = 2 * math.sqrt((precision * (revised - frozen) ** 2).sum())  # the deviation of that excess
    return bool(excess > 2 * np.minimum(precision * of_map, 1).sum() + _CLEARLY * chance)


def _is_noiseless(model: GaussianLadder, innermost_y: Floats) -> np.ndarray:
    """For each output, whether the frozen levels found no noise for a revision to average out."""
    trained = [step for step in model.steps if step.anchor_copies.size]
    if len(trained) < _SEVERAL_LEVELS:
        return np.zeros(model.output_count, bool)
    return trained[0].edge * np.sqrt(trained[0].variance) < _NOISELESS * innermost_y.std(axis=0)


def _processes(
    model: GaussianLadder, rows: Samples, axes: Axes, outputs: Integers, task: Task, rng: np.random.Generator
) -> Iterator[SparseProcess]:
    """Where the frozen levels are clearly better, a process takes only the scales that no level was trained for."""
    outputs = outputs[np.ptp(rows.y[:, outputs], axis=0) > 0]
    if not outputs.size:
        return
    scale, order = model.scale_of(rows.x), rng.permutation(rows.size)
    centre, spread = rows.y[model.sizes(rows.x).argmin(), outputs], rows.y[:, outputs].std(axis=0)
    by_scale = [order[scale[order] == k] for k in range(model.depth + 1)]
    y = (rows.y[:, outputs] - centre) / spread
    table = _Table(rows.x, y, np.asarray(rows.weight), axes, axes.points(rows.x), by_scale)
    # The frozen levels' evidence, in the table's units.
    to_beat = sum(step.evidence[outputs] for step in model.steps) + rows.size * np.log(spread)
    to_beat -= _LEVEL_ALLOWANCE * (model.depth + 1)
    for group, trial in choose_kernels(_pilot(table)):
        # A bend that the pilot cannot show may still be plain in all the rows.
        has_seen_all = len(trial.pilot.y) == rows.size
        process, evidence = _fit(table, group, plane_if_enough(trial) if has_seen_all else trial, task, rng)
        weights, variance = process.weights * spread[group], process.variance * spread[group] ** 2
        weights[0] += centre[group]
        process = replace(process, outputs=outputs[group], weights=weights, variance=variance)
        # The evidence alone would also reward the frozen levels for a better account of the noise.
        is_worse = evidence < to_beat[group].sum() and _fits_worse(process, model, rows[order[:_JUDGED_ROWS]])
        if scale.min() < model.first_trained or not is_worse:
            scales = range(model.first_trained if is_worse else model.depth + 1)
            exits = [_exit(process, _probes(table, model, k, rng)) for k in scales]
            yield replace(process, exits=np.maximum.accumulate(exits))


def revise(model: GaussianLadder, samples: Samples, task: Task, rng: np.random.Generator) -> GaussianLadder:
    """Outputs without noise keep their frozen levels, which are exact to more digits."""
    rows = as_rows(samples, task)
    scale, different = model.scale_of(rows.x), 1 + np.diff(rows.x, axis=0).any(axis=1).sum()  # the rows are sorted
    is_noiseless = _is_noiseless(model, rows.y[scale <= model.first_trained])
    has_untrained_rows = scale.min() < model.first_trained
    if different <= task.columns + _SPARE_INPUTS or (is_noiseless.all() and not has_untrained_rows):
        return model
    axes = Axes.of(rows.x)
    processes = list(_processes(model, rows, axes, np.flatnonzero(~is_noiseless), task, rng))
    if has_untrained_rows:
        inner, inner_rows = model.truncated(model.first_trained), rows[scale <= model.first_trained]
        for process in _processes(inner, inner_rows, axes, np.flatnonzero(is_noiseless), task, rng):
            processes.append(replace(process, exits=process.exits[: model.first_trained]))
    return model.revised(processes)
