"""The presets `auto` and `laws`: each level keeps its scale's rows, and `fitting` fits all that have been kept."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ladder.arrays import Floats
from ladder.errors import MAX_DEPTH, LadderError, LadderWarning
from ladder.fitting.names import check_input_count, numbered
from ladder.fitting.notes import notes_on
from ladder.fitting.options import Options
from ladder.fitting.solution import NoSolution
from ladder.learning.fit_model import FitModel
from ladder.learning.level import Level
from ladder.learning.methods.protocol import Method
from ladder.learning.predictor import Predictor
from ladder.learning.recipe import NAMED_TEMPERATURES, SCHEDULES, Recipe
from ladder.learning.task import Task
from ladder.problem.inputs import Inputs
from ladder.problem.ruler import Ruler
from ladder.problem.samples import Samples
from ladder.problem.scales import GivenScales, Scales

_CURVE = "ramp"  # auto's default layer, under which the model is one smooth curve
_HEEDED_BY_LAWS = (
    "preset",
    "seed",
    "origin",
    "limits",
    "law",
    "correction",
    "errors",
    "size",
    "bounds",
    "start",
    "inputs",
    "input_labels",
    "y_name",
)
# A saved curve holds a fit for each level, so more levels cost time and leave the last one's fit as it is.
_SAMPLES_PER_SCALE = 64
_MOST_LEVELS = 6


def _options(settings: Mapping[str, Any], columns: int) -> Options:
    """From a recipe's values, or from the same as a model file holds them. An old file lacks the newer keys."""
    limits = settings.get("limits")
    if limits:
        least, greatest = limits
        limits = (-math.inf if least is None else least, math.inf if greatest is None else greatest)
    return Options(
        inputs=tuple(settings.get("inputs") or numbered(columns)),
        origin=tuple(settings.get("origin", (0.0, 0.0))),
        limits=limits,
        y_name=settings.get("y_name") or "y",
        laws=tuple(settings.get("law") or ()),
        correction=settings.get("correction", True),
        bounds=dict(settings.get("bounds") or ()),
        start=dict(settings.get("start") or ()),
        size=settings.get("size"),
        errors=settings.get("errors"),
        labels=Inputs.of(settings).labels,
        monotone=settings.get("monotone"),
    )


def _advanced(
    model: FitModel, samples: Samples, task: Task, rng: np.random.Generator | None, level: int | None = None
) -> FitModel:
    """With a stage for these samples. h_0's takes the settings of level 1."""
    from ladder.fitting import solve as fitting  # SciPy is slow to load

    recipe, level = task.recipe, max(len(model.state) if level is None else level, 1)
    options = replace(
        _options(vars(recipe), task.columns),
        most_pieces=recipe.width and recipe.width * level,
        most_push=recipe.value("radius", level, task.scales, task.size),
        rng=rng if recipe.predictor == "draw" else None,
    )
    temperature = recipe.value("temperature", level, task.scales, task.size)
    if samples.sigma is None and temperature is not None and math.isfinite(temperature):
        # The paper's Gibbs measure is the posterior under Laplace noise of scale nλ, which has this deviation.
        sigma = max(math.sqrt(2) * task.size * temperature, np.finfo(float).tiny)
        samples = replace(samples, sigma=np.full(samples.size, sigma))
    if samples.weight is not None:
        samples = samples[samples.weight > 0]
    batch = fitting.keep(samples, options, share=min(samples.size / task.size, 1))
    record = Level(count=samples.size, temperature=math.nan if temperature is None else temperature)
    return model.advanced(batch, options, record)


def _require_fit(model: FitModel) -> None:
    """So that training, and not the first prediction, takes the time and raises any error."""
    solution = model.fit.solution
    if isinstance(solution, NoSolution):
        raise LadderError(solution.reason)
    for remark in solution.remarks:
        warnings.warn(remark, LadderWarning, stacklevel=1)


def fit_model(samples: Samples, task: Task) -> FitModel:
    """All the levels at once, as one job for each would train them."""
    model = FitModel(task.scales, (), task.recipe.origin, task.settings)
    for level, of_scale in enumerate(samples.by_scale(task.scales, task.ruler)):
        model = _advanced(model, of_scale, task, task.stream(level) if level else None)
    _require_fit(model)
    return model


def _least_size(sizes: Floats, x_max: float) -> float:
    """ε. A stray value very near 0 should not add dozens of empty scales."""
    low = float(np.quantile(sizes, 0.02, method="nearest"))
    return min(max(float(sizes.min()), low / 64, x_max * 1e-99) * (1 - 1e-9), x_max / 1.001)


class Refit(Method[Any]):
    """What the two presets share."""

    gives_fit = True

    def ruler(self, recipe: Recipe, columns: int) -> Ruler:
        check_input_count(columns)
        if recipe.inputs and len(recipe.inputs) != columns:
            raise LadderError(f"inputs has {len(recipe.inputs)} names, but the number of x's columns is {columns}")
        return _options(vars(recipe), columns).ruler

    def choose_scales(self, x: Floats, given: GivenScales) -> Scales:
        sizes = np.abs(x[x != 0])
        if not sizes.size:
            raise LadderError("every x is at the origin, so there is nothing to learn from")
        x_max = GivenScales(given.x_max).holding(x).x_max
        if given.beta is not None and given.depth is not None:
            return Scales(x_max, given.beta, given.depth)
        x_min = _least_size(sizes, x_max) if given.x_min is None else given.x_min
        span = math.log(Scales.spanning(x_min, x_max, 1).beta)
        if given.beta is None:
            usual = max(1, min(round(span / math.log(2)), sizes.size // _SAMPLES_PER_SCALE, _MOST_LEVELS))
            return Scales.spanning(x_min, x_max, given.depth or usual)
        needed = max(1, math.ceil(span / math.log(given.beta) - 1e-12))
        if needed > MAX_DEPTH:
            raise LadderError(f"at beta = {given.beta:g} the data span {needed:,} scales, past {MAX_DEPTH}: raise beta")
        return Scales(x_max, given.beta, needed)

    def notes(self, task: Task, samples: Samples) -> list[str]:
        return notes_on(samples, _options(vars(task.recipe), task.columns))

    def start(self, task: Task, samples: Samples | None) -> Predictor:
        """h_0 is the fit to the samples below the first scale."""
        assert samples is not None
        lowest = samples[task.ruler.sizes(samples.x) < task.scales.x_min]
        return _advanced(FitModel(task.scales, (), task.recipe.origin), lowest, task, None)

    def train_level(self, model: Any, samples: Samples, task: Task, rng: np.random.Generator) -> Predictor:
        trained = _advanced(model, samples, task, rng)
        if trained.depth == task.scales.depth:
            _require_fit(trained)
        return trained

    def refine(self, model: Any, samples: Samples, task: Task) -> Predictor:
        refined = _advanced(model, samples, task, task.stream(model.depth), level=model.depth).merged()
        if refined.depth == task.scales.depth:
            _require_fit(refined)
        return refined

    def restore(self, model: Predictor, state: Mapping[str, np.ndarray]) -> FitModel:
        return FitModel.restored(model, state, _options(model.settings, model.settings.get("dimension") or 1))


class Auto(Refit):
    """One smooth curve (docs/auto.md); or with another layer family, the paper's stack of layers."""

    defaults: ClassVar[Mapping[str, Any]] = {"knots": "quantile", "layer": _CURVE}
    ignores = ("base", "norm", "revise", "draws", "M1", "M2")
    revision = 2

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

    def start(self, task: Task, samples: Samples | None) -> Predictor:
        if task.recipe.layer_name == _CURVE:
            return super().start(task, samples)
        from ladder.learning.methods import any_family  # it loads the compiled samplers

        assert samples is not None
        return any_family.start(task, samples)

    def train_level(self, model: Any, samples: Samples, task: Task, rng: np.random.Generator) -> Predictor:
        if isinstance(model, FitModel):
            return super().train_level(model, samples, task, rng)
        from ladder.learning.methods import any_family

        return any_family.train_level(model, samples, task, rng)

    def grow(self, model: Any, task: Task, samples: Samples) -> Predictor:
        if not isinstance(model, FitModel):
            raise LadderError(
                "this auto model holds layers and no rows, as it is from an earlier release or has another layer "
                "family, so it cannot grow: fit it again on all the samples"
            )
        return super().grow(model, task, samples)


class Laws(Refit):
    """A law with unknown constants, and a smooth correction (docs/laws.md)."""

    fits_laws = True
    revision = 1
    ignores = ("base", "knots", "precision", "budget", "norm", "revise", "draws", "M1", "M2")

    def check(self, task: Task) -> None:
        from ladder.fitting import solve as fitting  # SciPy is slow to load

        usual = Recipe()
        for key, value in vars(task.recipe).items():
            if key not in _HEEDED_BY_LAWS and value != getattr(usual, key):
                raise LadderError(f"{key} is for auto's curve of one input, and cannot go with a law or several inputs")
        if not task.recipe.law and task.columns == 1:
            raise LadderError("the built-in laws are for several inputs: give law, or use preset auto")
        fitting.check(_options(vars(task.recipe), task.columns))

    def choose_scales(self, x: Floats, given: GivenScales) -> Scales:
        """If each row has an input of 0, as indicators do, all sizes are 0 and any one scale will serve."""
        return super().choose_scales(x if x.any() else np.ones(1), given)
