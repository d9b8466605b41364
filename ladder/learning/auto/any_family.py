"""`auto` with another layer family: the evidence, through the family's own log Z, picks among a grid of sets."""

import itertools
import math
from dataclasses import replace

import numpy as np

from ladder.errors import LadderError
from ladder.learning.drawing import LevelData, draw_level
from ladder.learning.layers import Design
from ladder.learning.level import Level
from ladder.learning.model import Model
from ladder.learning.presets import LevelPlan, build_family, quantise, spread_knots
from ladder.learning.recipe import Recipe

_WIDTHS = (1, 2, 4, 8, 16, 32, 64)
_BUDGET = 100


def fit_any_family(model: Model, data: LevelData, recipe: Recipe, rng: np.random.Generator) -> Level:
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
    return replace(
        level := draw_level(plan, recipe.layer_name, data, rng),
        record=replace(level.record, log_evidence=best.log_evidence),
    )
