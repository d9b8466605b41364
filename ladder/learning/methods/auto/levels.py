"""Training one level: add its scale's cells to those below. Only the last level's curve is solved unasked."""

import math
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from ladder.fitting.curve.cells import Cells, summarise
from ladder.fitting.curve.curve import Curve
from ladder.fitting.curve.response import MOST_PIECES
from ladder.fitting.curve.solve import Constraints, Solution, solve
from ladder.learning.level import Level, Record
from ladder.learning.methods.auto.model import CurveModel
from ladder.learning.methods.auto.state import Snapshot, State
from ladder.learning.task import Task
from ladder.problem.ruler import Ruler
from ladder.problem.samples import Samples

SIGNS = {None: 0, "increasing": 1, "decreasing": -1}
_NOTHING = Snapshot.solved(Cells.none(), math.inf, -math.inf, Solution(Curve.unknown(), 0.0))


class _DeferredLevel(Level):
    """A level that knows its count, and works out the values that need its curve when one is first read."""

    @classmethod
    def made_by(cls, make: Callable[[], Level], count: int) -> Level:
        level = cls()
        for name in ("width", "radius", "record"):
            del vars(level)[name]
        vars(level).update(count=count, _make=cache(make))
        return level

    width = cached_property(lambda self: self._make().width)
    radius = cached_property(lambda self: self._make().radius)
    record = cached_property(lambda self: self._make().record)

    def __reduce__(self) -> tuple[Any, ...]:
        return Level, (), {each.name: getattr(self, each.name) for each in fields(self)}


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
    return summarise(samples.x, samples.y, samples.weight, sigma, min(samples.size / task.size, 1))


def limits(task: Task) -> tuple[float, float]:
    """Of y. An open end is infinite."""
    least, greatest = task.recipe.limits or (None, None)
    return -math.inf if least is None else least, math.inf if greatest is None else greatest


def _constraints(task: Task, level: int) -> Constraints:
    recipe, level = task.recipe, max(level, 1)
    radius = recipe.value("radius", level, task.scales, task.size)
    pieces = MOST_PIECES if recipe.width is None else min(recipe.width * level, MOST_PIECES)
    least, greatest = (end - recipe.origin[1] for end in limits(task))
    return Constraints(pieces, math.inf if radius is None else radius, SIGNS[recipe.monotone], (least, greatest))


def _next_snapshot(below: list[Snapshot], samples: Samples, task: Task, rng: np.random.Generator | None) -> Snapshot:
    last = below[-1] if below else _NOTHING
    if not samples.size:
        return Snapshot(Cells.none(), last.least_x, last.greatest_x, lambda: last.solution)
    cells, constraints = _cells(samples, task, len(below)), _constraints(task, len(below))
    least, greatest = min(last.least_x, samples.x.min()), max(last.greatest_x, samples.x.max())
    parts = [*(each.cells for each in below), cells]
    return Snapshot(cells, least, greatest, lambda: solve(Cells.join(parts), constraints, rng))


def _level(below: Snapshot, own: Snapshot, count: int, temperature: float) -> Level:
    solution, cells = own.solution, own.cells
    # Z_k is the density of this scale's labels given those below.
    log_partition = solution.log_evidence - below.solution.log_evidence
    record = Record(count=count, log_partition=log_partition, log_evidence=log_partition)
    if not count:
        return Level(record=record)
    loss = float(np.average(np.abs(solution.curve.predict(cells.x) - cells.y), weights=cells.weight))
    record = replace(record, training_loss=loss, temperature=temperature)
    return Level(width=solution.pieces, radius=solution.push, record=record)


def start(task: Task, samples: Samples) -> CurveModel:
    """h_0 is the curve through the samples below the first scale, and 0 if there are none."""
    lowest = _counted(samples[Ruler(task.recipe.origin[0]).sizes(samples.x) < task.scales.x_min], task)
    state = State.of([_next_snapshot([], lowest, task, None)])
    return CurveModel(task.scales, state, origin=task.recipe.origin, base_record=Level(count=lowest.size))


def train_level(model: CurveModel, samples: Samples, task: Task, rng: np.random.Generator) -> CurveModel:
    samples, below = _counted(samples, task), model.state.snapshots
    own = _next_snapshot(below, samples, task, rng if task.recipe.predictor == "draw" else None)
    if len(below) == task.scales.depth:
        _ = own.solution  # so that training, and not the first prediction, takes the time and raises any error
    temperature = task.recipe.value("temperature", len(below), task.scales, task.size)
    make = partial(_level, below[-1], own, samples.size, math.nan if temperature is None else temperature)
    return model.advanced(State.of([*below, own]), _DeferredLevel.made_by(make, samples.size))
