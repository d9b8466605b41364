"""The preset `auto`, which knows only the data. docs/auto.md describes the method."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.methods.auto import levels
from ladder.learning.methods.auto.model import CurveModel
from ladder.learning.methods.auto.scales import choose_scales
from ladder.learning.methods.auto.state import State
from ladder.learning.methods.protocol import Method
from ladder.learning.model import Model
from ladder.learning.predictor import Predictor
from ladder.learning.recipe import NAMED_TEMPERATURES, SCHEDULES
from ladder.learning.task import Task
from ladder.problem.samples import Samples
from ladder.problem.scales import GivenScales, Scales

_CURVE = "ramp"  # the default layer, under which the model is one smooth curve
_COMPARED_ROWS = 300
_CONTRARY = 0.5  # Kendall's τ against the stated direction: three pairs of rows in four


def _against_direction(monotone: str | None, samples: Samples) -> list[str]:
    if monotone is None or samples.size < 3:
        return []
    rows = samples[:: 1 + samples.size // _COMPARED_ROWS]
    agreement = np.sign(rows.x[:, None] - rows.x) * np.sign(rows.y[:, None] - rows.y)
    if agreement.sum() * levels.SIGNS[monotone] >= -_CONTRARY * np.abs(agreement).sum():
        return []
    trend = "falls" if monotone == "increasing" else "rises"
    return [f"monotone is {monotone}, but y mostly {trend} with x, so the curve will be nearly flat"]


def _beyond_limits(task: Task, samples: Samples) -> list[str]:
    least, greatest = levels.limits(task)
    if task.recipe.limits is None or not (beyond := np.count_nonzero((samples.y < least) | (samples.y > greatest))):
        return []
    return [
        f"y lies outside the limits {least:g} to {greatest:g} in {beyond:,} of {samples.size:,} rows, "
        "but the curve and its intervals stay within them"
    ]


class Auto(Method[CurveModel | Model]):
    defaults: ClassVar[Mapping[str, Any]] = {"knots": "quantile", "layer": _CURVE}
    ignores = ("base", "norm", "draws", "M1", "M2")
    revision = 1

    def check(self, task: Task) -> None:
        recipe = task.recipe
        if recipe.temperature in NAMED_TEMPERATURES or recipe.layer == "finite":
            what = "layer finite" if recipe.layer == "finite" else f"temperature {recipe.temperature}"
            raise LadderError(f"{what} is computed from the target, so it needs preset paper or tight")
        for key in ("monotone", "limits"):
            if getattr(recipe, key) and recipe.layer_name != _CURVE:
                raise LadderError(f"{key} needs auto's own layer, not {recipe.layer_name}: omit layer")
        for level in range(1, task.scales.depth + 1):
            for key in SCHEDULES:
                recipe.value(key, level, task.scales, task.size)

    def choose_scales(self, x: Floats, given: GivenScales) -> Scales:
        return choose_scales(x, **asdict(given))

    def notes(self, task: Task, samples: Samples) -> list[str]:
        return _against_direction(task.recipe.monotone, samples) + _beyond_limits(task, samples)

    def start(self, task: Task, samples: Samples | None) -> CurveModel | Model:
        assert samples is not None
        if task.recipe.layer_name == _CURVE:
            return levels.start(task, samples)
        from ladder.learning.methods.auto import any_family  # it loads the compiled samplers

        return any_family.start(task, samples)

    def train_level(
        self, model: CurveModel | Model, samples: Samples, task: Task, rng: np.random.Generator
    ) -> CurveModel | Model:
        if isinstance(model, CurveModel):
            return levels.train_level(model, samples, task, rng)
        from ladder.learning.methods.auto import any_family

        return any_family.train_level(model, samples, task, rng)

    def grow(self, model: CurveModel | Model, task: Task, samples: Samples) -> CurveModel | Model:
        """Cells and curves are in the data's own units, so only the scales change."""
        if not isinstance(model, CurveModel):
            raise LadderError(
                "this auto model holds layers and no cells, as it is from an earlier release or has another layer "
                "family, so it cannot grow: fit it again on all the samples"
            )
        return model.on_scales(task.scales)

    def restore(self, model: Predictor, state: Mapping[str, np.ndarray]) -> CurveModel:
        return CurveModel.of(model, State.restored(state))
