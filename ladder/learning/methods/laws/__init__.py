"""The preset `laws`: a law with unknown constants as h_0, and a smooth correction. docs/laws.md describes it."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from ladder.arrays import Floats
from ladder.errors import MAX_INPUTS, LadderError, LadderWarning
from ladder.fitting.axes import InputAxes
from ladder.fitting.law.law import numbered
from ladder.fitting.law.plan import Hints, Plan
from ladder.fitting.region import Region
from ladder.learning.level import Level
from ladder.learning.methods.auto.scales import choose_scales
from ladder.learning.methods.laws.model import LawModel
from ladder.learning.methods.laws.ruler import SizeRuler
from ladder.learning.methods.laws.state import LawState
from ladder.learning.methods.protocol import Method
from ladder.learning.predictor import Predictor
from ladder.learning.recipe import Recipe
from ladder.learning.task import Task
from ladder.problem.samples import Samples
from ladder.problem.scales import GivenScales, Scales

_HEEDED = ("preset", "seed", "law", "correction", "size", "bounds", "start", "inputs")


def check_input_count(columns: int) -> None:
    if columns > MAX_INPUTS:
        raise LadderError(f"a law may have at most {MAX_INPUTS} inputs, but there are {columns} features")


def _inputs(given: Any, columns: int) -> tuple[str, ...]:
    return tuple(given or numbered(columns))


def _plan(settings: Mapping[str, Any], columns: int) -> Plan:
    """From a recipe's values, or from the same as a model file holds them."""
    hints = Hints(dict(settings["bounds"] or ()), dict(settings["start"] or ()))
    return Plan(_inputs(settings["inputs"], columns), tuple(settings["law"] or ()), settings["correction"], hints)


class Laws(Method[LawModel]):
    fits_laws = True
    ignores = ("base", "knots", "precision", "budget", "norm", "draws", "M1", "M2")

    def check(self, task: Task) -> None:
        recipe, usual = task.recipe, Recipe()
        if given := [key for key, value in vars(recipe).items() if key not in _HEEDED and value != getattr(usual, key)]:
            raise LadderError(
                f"{given[0]} is for auto's curve of one input, and cannot go with a law or several inputs"
            )
        plan = _plan(vars(recipe), task.columns)
        if not plan.laws and task.columns == 1:
            raise LadderError("the built-in laws are for several inputs: give law, or use preset auto")
        plan.check()

    def ruler(self, recipe: Recipe, columns: int) -> SizeRuler:
        check_input_count(columns)
        if recipe.inputs and len(recipe.inputs) != columns:
            raise LadderError(f"inputs has {len(recipe.inputs)} names, but the number of x's columns is {columns}")
        return SizeRuler.of(_inputs(recipe.inputs, columns), recipe.size)

    def choose_scales(self, x: Floats, given: GivenScales) -> Scales:
        """If each row has an input of 0, as indicators do, all sizes are 0 and any one scale will serve."""
        return choose_scales(x if x.any() else np.ones(1), **asdict(given))

    def notes(self, task: Task, samples: Samples) -> list[str]:
        names, x = _inputs(task.recipe.inputs, task.columns), samples.x.reshape(samples.size, -1)
        if task.columns == 1:
            return []
        fixed = np.flatnonzero(np.ptp(x, axis=0) == 0)
        notes = [f"every {names[index]} is {x[0, index]:g}, so the data say nothing of its effect" for index in fixed]
        if together := Region(InputAxes.of(x), x).together():
            notes.append(
                f"{' and '.join(names[index] for index in together)} move together, so the data can hardly tell their "
                "effects apart: predictions off that line, and optima, are uncertain"
            )
        return notes

    def start(self, task: Task, samples: Samples | None) -> LawModel:
        """h_0 is the law, fitted to the rows below the first scale if there are enough."""
        assert samples is not None
        lowest = samples[task.ruler.sizes(samples.x) < task.scales.x_min]
        state = LawState.empty(_plan(vars(task.recipe), task.columns)).with_stage(lowest, task.ruler.sizes(lowest.x))
        return LawModel(task.scales, state, base_record=Level(count=lowest.size))

    def train_level(self, model: LawModel, samples: Samples, task: Task, rng: np.random.Generator) -> LawModel:
        """The constants and the correction get one more scale's rows. Only the last level is fitted unasked."""
        state = model.state.with_stage(samples, task.ruler.sizes(samples.x))
        trained = model.advanced(state, Level(count=samples.size))
        if trained.depth == task.scales.depth:
            for text, why in trained.fit.left_out.items():
                warnings.warn(f"the law {text!r} is left out: {why}", LadderWarning, stacklevel=1)
        return trained

    def restore(self, model: Predictor, state: Mapping[str, np.ndarray]) -> LawModel:
        return LawModel.of(model, LawState.restored(_plan(model.settings, model.settings.get("dimension") or 1), state))
