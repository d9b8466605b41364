"""Training one level: add its scale's cells to those below, and solve the chain again."""

import math
from dataclasses import replace

import numpy as np

from ladder.learning.level import Level, Record
from ladder.learning.methods.auto.cells import Cells, summarise
from ladder.learning.methods.auto.curve import Curve
from ladder.learning.methods.auto.mixture import MOST_PIECES
from ladder.learning.methods.auto.model import CurveModel
from ladder.learning.methods.auto.state import Stage, State
from ladder.learning.methods.auto.tabulation import Limits, Solution, solve
from ladder.learning.task import Task
from ladder.problem.samples import Samples

_SLICES = 96  # shared among the scales by their numbers of samples
_LEAST_SLICES = 12  # and these for each
SIGNS = {None: 0, "increasing": 1, "decreasing": -1}


def _counted(samples: Samples, task: Task) -> Samples:
    """The rows that have weight, measured from the origin."""
    if samples.weight is not None:
        samples = samples[samples.weight > 0]
    x0, y0 = task.recipe.origin
    return replace(samples, x=samples.x - x0, y=samples.y - y0) if x0 or y0 else samples


def _cells(samples: Samples, task: Task, level: int) -> Cells:
    sigma = samples.sigma
    temperature = task.recipe.value("temperature", max(level, 1), task.scales, task.size)
    if sigma is None and temperature is not None and math.isfinite(temperature):
        # The paper's Gibbs measure is the posterior under Laplace noise of scale nλ, which has this deviation.
        sigma = np.full(samples.size, max(math.sqrt(2) * task.size * temperature, np.finfo(float).tiny))
    slices = _LEAST_SLICES + round(_SLICES * min(samples.size / task.size, 1))
    return summarise(samples.x, samples.y, samples.weight, sigma, slices)


def _limits(task: Task, level: int) -> Limits:
    recipe, level = task.recipe, max(level, 1)
    radius = recipe.value("radius", level, task.scales, task.size)
    pieces = MOST_PIECES if recipe.width is None else min(recipe.width * level, MOST_PIECES)
    return Limits(pieces, math.inf if radius is None else radius, SIGNS[recipe.monotone])


def _next_stage(
    below: list[Stage], samples: Samples, task: Task, rng: np.random.Generator | None
) -> tuple[Stage, Solution | None]:
    last = below[-1] if below else Stage(Cells.none(), Curve.unknown(), math.inf, -math.inf, 0.0)
    if not samples.size:
        return replace(last, cells=Cells.none()), None
    cells = _cells(samples, task, len(below))
    solution = solve(Cells.join([*(stage.cells for stage in below), cells]), _limits(task, len(below)), rng)
    least, greatest = min(last.least_x, samples.x.min()), max(last.greatest_x, samples.x.max())
    return Stage(cells, solution.curve, least, greatest, solution.log_evidence), solution


def start(task: Task, samples: Samples) -> CurveModel:
    """h_0 is the curve through the samples below the first scale, and 0 if there are none."""
    lowest = _counted(samples[np.abs(samples.x - task.recipe.origin[0]) < task.scales.x_min], task)
    stage, _ = _next_stage([], lowest, task, None)
    return CurveModel(
        task.scales, 0.0, origin=task.recipe.origin, base_record=Level(count=lowest.size), state=State.of([stage])
    )


def train_level(model: CurveModel, samples: Samples, task: Task, rng: np.random.Generator) -> CurveModel:
    samples = _counted(samples, task)
    stage, solution = _next_stage(model.stages, samples, task, rng if task.recipe.predictor == "draw" else None)
    # Z_k is the density of this scale's labels given those below.
    log_partition = stage.log_evidence - model.stages[-1].log_evidence
    level = Level(record=Record(count=samples.size, log_partition=log_partition, log_evidence=log_partition))
    if solution is not None:
        temperature = task.recipe.value("temperature", model.depth + 1, task.scales, task.size)
        cells = stage.cells
        loss = float(np.average(np.abs(stage.curve.predict(cells.x) - cells.y), weights=cells.weight))
        record = replace(level.record, training_loss=loss, temperature=math.nan if temperature is None else temperature)
        level = Level(width=solution.pieces, radius=solution.push, record=record)
    return replace(model, levels=(*model.levels, level), state=State.of([*model.stages, stage]))
