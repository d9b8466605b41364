"""`auto` with another layer family: the paper's model, in which each level is one draw from the set that the evidence
picks, through the family's own log Z, among a grid of widths and radii."""

import itertools
import math
from dataclasses import replace

import numpy as np

from ladder.errors import LadderError
from ladder.learning.drawing import LevelData, draw_level, with_training_errors
from ladder.learning.layers import Design
from ladder.learning.level import Level, tabulate_half_widths
from ladder.learning.model import Model
from ladder.learning.presets import LevelPlan, build_family, quantise, spread_knots
from ladder.learning.recipe import Recipe
from ladder.learning.task import Task
from ladder.problem.samples import Samples

_WIDTHS = (1, 2, 4, 8, 16, 32, 64)
_BUDGET = 100
_BASE_SAMPLES = 12


def start(task: Task, samples: Samples) -> Model:
    """The model of no levels: h_0 is the least-absolute-error line through the origin on the smallest samples."""
    if samples.sigma is not None or (samples.weight is not None and np.ptp(samples.weight) > 0):
        raise LadderError(f"weights and sigma need auto's own layer, not {task.recipe.layer_name}: omit layer")
    x, y, scales, origin = samples.x, samples.y, task.scales, task.recipe.origin
    blanks = y[x == origin[0]] - origin[1]
    x, y = x[x != origin[0]] - origin[0], y[x != origin[0]] - origin[1]
    size = np.abs(x)
    rank = min(_BASE_SAMPLES, max(3, x.size // 5), x.size) - 1
    chosen = size <= max(np.partition(size, rank)[rank], np.nextafter(scales.x_min, 0))
    ratio, weights = y[chosen] / x[chosen], size[chosen] / size[chosen].max()
    slope = float(np.quantile(ratio, 0.5, weights=weights, method="inverted_cdf"))
    half_width = tabulate_half_widths(np.append(blanks, y[chosen] - slope * x[chosen])) / scales.gammas[0]
    record = Level(count=int(chosen.sum()), half_width=np.tile(half_width, 2), noise_power=np.zeros(2))
    return Model(scales, slope, origin=origin, base_record=record)


def train_level(model: Model, samples: Samples, task: Task, rng: np.random.Generator) -> Model:
    data = LevelData.of(model, samples, task.size)
    return model.extended(with_training_errors(_draw(model, data, task.recipe, rng), data, model.records[-1]))


def _draw(model: Model, data: LevelData, recipe: Recipe, rng: np.random.Generator) -> Level:
    k, count, size = model.depth + 1, data.residual.size, np.abs(data.residual)
    if not size.any() or np.ptp(data.value) == 0:
        return Level()
    radius, precision, budget, temperature = (
        recipe.value(key, k, model.scales, data.samples) for key in ("radius", "precision", "budget", "temperature")
    )
    budget = _BUDGET if budget is None and precision is None else budget
    radii = [radius] if radius is not None else [factor * float(np.quantile(size, 0.9)) for factor in (1, 3, 9)]
    widths = [width for width in _WIDTHS if width <= min(recipe.width or count, count)]
    reach = float(np.abs(data.value).max())

    def evidence(log_mean_weight: float, sigma: float) -> float:
        return log_mean_weight - count * math.log(2 * sigma * data.gamma)

    best, best_plan = Level(log_evidence=evidence(-count, size.mean())), None
    for width, each in itertools.product(widths, radii):
        knots = np.unique(np.quantile(data.value, spread_knots((0, 1), width)))
        design = Design(k, (-reach, reach), knots, each, *quantise(each, precision, budget))
        family, sigma = build_family(recipe, design), float(size.mean())
        for _ in range(2 if family else 0):  # the second draw is at the noise that the first one leaves
            plan = LevelPlan(design, family, sigma * data.gamma / data.samples)
            level = draw_level(plan, recipe.layer_name, data, rng)
            if math.isnan(level.log_partition):
                raise LadderError(
                    f"auto needs log Z, which layer {recipe.layer_name!r} does not give here: lower budget"
                )
            if (score := evidence(level.log_partition - level.log_size, sigma)) > best.log_evidence:
                best, best_plan = Level(log_evidence=score), plan
            sigma = max(float(np.abs(level(data.value, data.position) - data.residual).mean()), 1e-9 * sigma)
    if best_plan is None:
        return best
    plan = best_plan if temperature is None else replace(best_plan, temperature=temperature)
    level = draw_level(plan, recipe.layer_name, data, rng)
    return replace(level, record=replace(level.record, log_evidence=best.log_evidence))
