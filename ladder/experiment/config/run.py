"""A run: settings that have been checked against each other, and the ids that name its files."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ladder.arrays import Floats
from ladder.errors import MAX_DEPTH, MAX_DIMENSION, LadderError, LadderWarning, require_memory
from ladder.experiment.config.formulas import (
    FORMULA_KEYS,
    dimension_of,
    is_random,
    target_of,
    width_at,
    with_parameters,
)
from ladder.experiment.config.peer_names import find_regressor, users_peers
from ladder.experiment.config.settings import GENERATOR_KEYS, LAW_KEYS, RIVALS, Role, Settings
from ladder.experiment.config.start import Start, check_kept
from ladder.experiment.config.values import within
from ladder.fitting import spelling
from ladder.learning.layers import find_family
from ladder.learning.methods import find_method, preset_for_laws
from ladder.learning.presets import LevelPlan
from ladder.learning.recipe import SCHEDULES, Recipe
from ladder.learning.task import Task
from ladder.learning.training import start as start_model
from ladder.problem.distribution import Distribution, count_steps
from ladder.problem.formula_text import canonical
from ladder.problem.frame import TableFrame
from ladder.problem.inputs import FIRST_DATES, LABELS, Inputs
from ladder.problem.maps import BEND, RANDOM, Random
from ladder.problem.ruler import Ruler
from ladder.problem.rungs import Decomposition
from ladder.problem.scales import GivenScales, Scales
from ladder.problem.sources import Generated, Source, Truth
from ladder.problem.target import Target
from ladder.storage.file_source import Columns, FileRows, FileSource, read_groups, read_labels

_DEFAULTS = dict(Settings())
_CHECKED_POINTS = 256  # on each side of each scale
_BYTES_PER_VALUE = 72  # for each number in x, while the samples are drawn; training takes up to twice as much


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


_digest_of = lru_cache(maxsize=256)(digest)


def _identify(values: Mapping[str, Any]) -> str:
    """Keys at their defaults are left out, so a key added in a later release changes no id."""
    plain = {k: canonical(v) if k in FORMULA_KEYS and isinstance(v, str) else v for k, v in values.items()}
    plain |= {"law": tuple(map(spelling.canonical, values["law"]))} if values.get("law") else {}
    return digest({key: value for key, value in plain.items() if value != _DEFAULTS.get(key)})


def recipe_of(filled: Settings, size: int) -> Recipe:
    """For `size` samples. Whatever the method would do anyway is left out, so that equal runs have equal recipes."""
    method, given = find_method(filled.preset), filled.values_of(Role.TRAINING)
    if isinstance(given["width"], str):
        given["width"] = width_at(given["width"], size)
    idle = {*method.ignores, *(key for key, usual in method.defaults.items() if given[key] == usual)}
    return Recipe(**{key: _DEFAULTS[key] if key in idle else value for key, value in given.items()})


@dataclass(frozen=True)
class Run:
    settings: Settings
    scales: Scales
    rows: FileRows | None = None
    group: tuple[str, ...] = ()  # its values in the `by` columns of a data file
    start: Start | None = None

    @cached_property
    def filled(self) -> Settings:
        """The settings with the parameters' values in their formulas."""
        return with_parameters(self.settings)

    @property
    def inherited(self) -> int:
        return self.start.levels if self.start else 0

    @property
    def data_seed(self) -> int:
        return self.settings.seed if self.settings.data_seed is None else self.settings.data_seed

    @property
    def size(self) -> int:
        return self.rows.used if self.rows else self.settings.samples

    @cached_property
    def columns(self) -> int:
        """Of x."""
        return columns_of_x(self.settings)

    @property
    def sample_bytes(self) -> float:
        """The memory that its samples take in a job, with the held-out ones and their working copies."""
        return _BYTES_PER_VALUE * self.size * self.columns * (1 + self.settings.holdout)

    @cached_property
    def formula(self) -> str | tuple[str, ...] | Random:
        """The target, with its parameters filled in."""
        return target_of(self.filled, self.data_seed)

    @property
    def _target_settings(self) -> dict[str, Any]:
        """What names the target. A map of the random family is drawn from its bend and the data's seed."""
        if isinstance(self.formula, Random):
            return {"target": RANDOM, "parameters": {BEND: self.formula.bend}}
        return {"target": self.formula if is_random(self.filled) else self.filled.target}

    @cached_property
    def recipe(self) -> Recipe:
        return recipe_of(self.filled, self.source.size if isinstance(self.filled.width, str) else self.size)

    @cached_property
    def source(self) -> Source:
        settings, norm = self.filled, float(self.settings.norm)
        if self.rows is None:
            truth = Truth(
                self.formula,
                self.scales,
                settings.alpha,
                settings.distribution,
                settings.noise,
                settings.noise_sd,
                norm=norm,
            )
            return Generated(truth, settings.samples, self.data_seed, self.inherited)
        source = _file_source(settings, self.group, self.rows, self.start)
        if "target" not in settings.model_fields_set:
            return source
        counts = count_steps(self.scales, ruler_of(settings).along(source.samples().x))
        return replace(source, truth=Truth(self.formula, self.scales, counts=counts, norm=norm))

    @cached_property
    def task(self) -> Task:
        """A method is told the target only if it says that it needs it."""
        truth = self.source.truth if self.recipe.method.needs_target else None
        return Task(
            self.recipe,
            self.scales,
            self.source.size,
            truth,
            settings=self.training_settings,
            inherited=self.inherited,
            columns=self.columns,
        )

    @property
    def truth(self) -> Truth:
        if self.source.truth is None:
            raise LadderError("this run has no known target")
        return self.source.truth

    @property
    def target(self) -> Target:
        return self.truth.target

    @property
    def distribution(self) -> Distribution:
        return self.truth.distribution

    def plans(self, facts: Decomposition, recipe: Recipe | None = None) -> tuple[LevelPlan, ...]:
        return replace(self.task, recipe=recipe or self.recipe).planned(facts).plans or ()

    def untrained(self) -> Any:
        """h_0, for a method that does not fit it."""
        return start_model(self.task)

    @cached_property
    def data_settings(self) -> dict[str, Any]:
        """What determines the samples."""
        if self.rows is None:
            values = self.filled.values_of(Role.GENERATED) | ({"inherited": self.inherited} if self.inherited else {})
            values |= self._target_settings
        else:
            values = self.settings.values_of(Role.FILE) | {"data": self.rows.content}
        values |= {"seed": self.data_seed, "data_seed": None, "dimension": self.columns if self.columns > 1 else None}
        if self.scales.frame:
            values["frame"] = astuple(self.scales.frame)
        return values | {"x_max": self.scales.x_max, "beta": self.scales.beta, "depth": self.scales.depth}

    @cached_property
    def training_settings(self) -> dict[str, Any]:
        """What determines the samples and the weights."""
        method, values = self.recipe.method, self.data_settings | vars(self.recipe)
        if self.data_seed != self.recipe.seed:
            values["data_seed"] = self.data_seed
        if method.needs_target:
            values |= self._target_settings
        if self.rows and self.rows.first_dates:
            values[FIRST_DATES] = self.rows.first_dates
        if method.revision:
            values["revision"] = method.revision
        return values | ({"start_from": self.start.identity} if self.start else {})

    @cached_property
    def data_id(self) -> str:
        return _identify(self.data_settings)

    @cached_property
    def run_id(self) -> str:
        return _identify(self.training_settings)

    def digest_of(self, role: Role) -> str:
        """Of the settings that say how it is measured, and the target, which a method may not have needed."""
        target = self.source.truth and str(self.source.truth.formula)
        return _digest_of((*self.filled.values_of(role).items(), target))

    def to_json(self) -> dict[str, Any]:
        return {
            "settings": self.settings.model_dump(mode="json", exclude_unset=True),
            "scales": _plain(self.scales),
            "rows": self.rows and {key: value for key, value in vars(self.rows).items() if value != ()},
            "group": self.group,
            "start": self.start and vars(self.start) | {"scales": _plain(self.start.scales)},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Run":
        rows, start = stored["rows"], stored["start"]
        rows = rows and FileRows(**rows | {FIRST_DATES: tuple(rows.get(FIRST_DATES, ()))})
        start = start and Start(**start | {"scales": _scales_from(*start["scales"])})
        return cls(Settings(**stored["settings"]), _scales_from(*stored["scales"]), rows, tuple(stored["group"]), start)


def _plain(scales: Scales) -> list[Any]:
    return [scales.x_max, scales.beta, scales.depth, *(astuple(scales.frame) if scales.frame else ())]


def _scales_from(x_max: float, beta: float, depth: int, *frame: list[float]) -> Scales:
    return Scales(x_max, beta, depth, TableFrame(*map(tuple, frame)) if frame else None)


def columns_of(settings: Settings, start: Start | None = None) -> Columns:
    """A ladder that grows goes on counting dates as its `start` did."""
    assert settings.data is not None
    first_dates = Inputs.of(start.settings).first_dates if start else None
    return Columns(**dict(settings.data), first_dates=first_dates, labels=settings.input_labels or ())


def _file_source(settings: Settings, group: tuple[str, ...], rows: FileRows, start: Start | None) -> FileSource:
    seed = settings.seed if settings.data_seed is None else settings.data_seed
    return FileSource(
        columns_of(settings, start), group, rows, settings.holdout, seed, settings.split, ruler=ruler_of(settings)
    )


def columns_of_x(settings: Settings) -> int:
    if settings.data is None:
        return dimension_of(settings)
    return 1 if isinstance(settings.data.x, str) else len(settings.data.x)


def ruler_of(settings: Settings, columns: int | None = None) -> Ruler:
    """What measures x. Unlike `Task.ruler`, this is known before the scales are."""
    recipe = Recipe(**with_parameters(settings).values_of(Role.TRAINING))
    return find_method(settings.preset).ruler(recipe, columns or columns_of_x(settings))


def _with_file_inputs(settings: Settings) -> Settings:
    """With the names of the file's inputs, and the labels of those by which a law's constants go."""
    columns = columns_of(settings)
    inputs = settings.inputs or tuple(columns.of("x"))
    labels = settings.input_labels or read_labels(columns, spelling.label_columns(settings.law, inputs))
    return settings.model_copy(update={"inputs": inputs} | ({LABELS: labels} if labels else {}))


def with_method(settings: Settings, several_inputs: bool) -> Settings:
    """With the preset that a law or several inputs call for. Only that preset is told the inputs' names."""
    preset = settings.preset
    if settings.law or several_inputs:
        preset = preset_for_laws(preset if "preset" in settings.model_fields_set else None)
    if not find_method(preset).gives_fit:
        settings = settings.model_copy(update={"y_name": None}) if settings.y_name else settings
    elif settings.data and not settings.y_name:
        settings = settings.model_copy(update={"y_name": columns_of(settings).of("y")[0]})
    if find_method(preset).fits_laws:
        settings = settings.model_copy(update={"preset": preset})
        return settings if settings.data is None else _with_file_inputs(settings)
    if settings.law or several_inputs:
        raise LadderError(
            f"preset {preset} cannot fit {'a law' if settings.law else 'several inputs'}: use preset auto"
        )
    given = [key for key in LAW_KEYS if getattr(settings, key) != _DEFAULTS[key]]
    if given:
        raise LadderError(f"{given[0]} is for a law or several inputs: give law, or omit {given[0]}")
    return settings.model_copy(update={"inputs": None}) if settings.inputs else settings


def _given_scales(settings: Settings) -> GivenScales:
    given = settings.model_fields_set & {"x_max", "x_min", "beta", "depth"}
    return GivenScales(**{key: getattr(settings, key) for key in given})


def scales_from_data(settings: Settings, x: Floats) -> Scales:
    if {"x_min", "beta", "depth"} <= settings.model_fields_set:
        raise LadderError("x_min, beta and depth are all set, but any two give the third: omit one")
    method, given = find_method(settings.preset), _given_scales(settings)
    listed = [getattr(settings, key) for key in SCHEDULES if isinstance(getattr(settings, key), tuple)]
    if listed and listed[0] and not method.needs_target and given.depth is None and given.beta is None:
        given = replace(given, depth=min(len(listed[0]), MAX_DEPTH))
    ruler = ruler_of(settings, x.shape[1] if x.ndim > 1 else 1)
    if settings.data is not None and "target" in settings.model_fields_set:
        return method.choose_scales(ruler.along(x), given)
    return method.scales_for_table(x, ruler, given)


def check_combination(settings: Settings, columns: int) -> None:
    for a, b in RIVALS[1:]:
        if {a, b} <= settings.model_fields_set:
            raise LadderError(f"{a} and {b} are both set, but one stands in place of the other: give one")
    if settings.layer is not None:
        find_family(settings.layer)
    method = find_method(settings.preset)
    if not (settings.chained or method.unchains):
        raise LadderError(
            f"preset {settings.preset} has no chain to undo: chained: false needs paper, tight or gaussian"
        )
    if method.fits_laws and settings.data and not settings.data.has_one_y:
        raise LadderError("a law has one y, so data.y must name one column")
    if settings.data and not settings.data.has_one_y and len(settings.data.y) > method.most_dimensions:
        advice = f"the limit is {MAX_DIMENSION}" if method.most_dimensions > 1 else "use preset gaussian"
        raise LadderError(f"preset {settings.preset} cannot learn that many columns of y: {advice}")
    if columns > method.most_dimensions and not method.fits_laws:
        advice = "use preset gaussian" if columns <= MAX_DIMENSION else f"the limit is {MAX_DIMENSION}"
        raise LadderError(f"preset {settings.preset} cannot learn a map in {columns} dimensions: {advice}")
    if columns > 1 and any(settings.origin):
        raise LadderError("origin is for one variable: in several dimensions, subtract it from x and y")


def _resolve_file(settings: Settings, group: tuple[str, ...], start: Start | None) -> Run:
    columns, method = columns_of(settings, start), find_method(settings.preset)
    known = "target" in settings.model_fields_set
    misplaced = sorted(settings.model_fields_set & set(GENERATOR_KEYS) - {"target"})
    if misplaced:
        raise LadderError(f"{misplaced[0]} describes generated samples, so it cannot go with a data file")
    if method.needs_target and not known:
        raise LadderError(f"preset {settings.preset} needs a known target: give target beside data, or use preset auto")
    if known and any(settings.origin):
        raise LadderError("a target is measured from (0, 0), so it cannot go with origin")
    if method.fits_laws and len(columns.of("x")) > 1 and (known or settings.forecast):
        raise LadderError(
            f"{'target' if known else 'forecast'} cannot go with several inputs: use split: largest, or ladder predict"
        )
    if not known and settings.test_distribution:
        raise LadderError("test_distribution is measured against a target: give target beside data")
    if not known and settings.forecast and ruler_of(settings).columns > 1:
        raise LadderError("forecast follows one x beyond the data; with several, ask a model with `ladder predict`")
    with warnings.catch_warnings(action="ignore", category=LadderWarning):  # the samples' job gives them
        table = read_groups(columns)[group]
    # A target holds only on the scales, so with one they must take in the held-out rows too.
    x = table.samples.x if known else _file_source(settings, group, table.rows, start).read().training.x
    if start is None:
        return Run(settings, scales_from_data(settings, x), table.rows, group)
    largest = float(ruler_of(settings).in_frame(start.scales.frame).sizes(x).max())
    return Run(
        settings, start.scales.grown(start.levels, _given_scales(settings).depth, largest), table.rows, group, start
    )


def resolve(settings: Settings, check: bool = True, group: tuple[str, ...] = (), start: Start | None = None) -> Run:
    """The run, once everything that can be checked before training has been.

    Without `check`, the slow checks of its formulas and levels are left out.
    """
    data = settings.data
    several_inputs = bool(data and isinstance(data.x, tuple) and data.has_one_y)
    settings = with_method(settings, several_inputs and find_method(settings.preset).most_dimensions == 1)
    check_combination(settings, columns_of_x(settings))
    if settings.data is None and settings.law and columns_of_x(settings) > 1:
        raise LadderError("a law has one y, so it cannot learn a map in several dimensions: use preset gaussian")
    if settings.data is not None:
        run = _resolve_file(settings, group, start)
    elif any(settings.origin):
        raise LadderError("origin is for a data file; generated samples are measured from (0, 0)")
    elif settings.split != "random":
        raise LadderError("split is for a data file; on generated samples, forecast measures what lies beyond them")
    else:
        scales = _given_scales(settings).fixed() if start is None else start.scales.grown(start.levels, settings.depth)
        run = Run(settings, scales, start=start)
    if start is not None:
        check_kept(start.settings, run.filled)
    if check:
        if run.rows is None:
            dimensions = f" in {run.columns} dimensions" if run.columns > 1 else ""
            require_memory(run.sample_bytes, "lower samples", f"{run.size:,} samples{dimensions}")
        for name in users_peers(settings.peers):
            find_regressor(name)
        if run.source.truth is not None:
            told = run.recipe.method.needs_target
            _check_truth(run.source.truth, told, run.filled.test_distribution, settings.forecast)
        _check_task(replace(run.task, recipe=replace(run.recipe, seed=0)))
    return run


@lru_cache(maxsize=4096)
def _check_truth(truth: Truth, told: bool, test_distribution: str | None, forecast: float | None) -> None:
    scales = truth.scales
    with within("target"):
        target = truth.function
        if told:
            truth.require_rungs()
    with within("distribution"):
        distribution = truth.distribution
    with within("target"):
        x = distribution.in_each_scale(_CHECKED_POINTS)
        undefined = x[~np.isfinite(target(x)).reshape(len(x), -1).all(axis=1)]
        if undefined.size:
            place = ", ".join(f"{value:.3g}" for value in np.ravel(undefined[0]))
            raise LadderError(f"the target {target.text} is not finite at x = {place}: lower x_max or choose another")
    with within("noise_sd"):
        for level in range(1, scales.depth + 1) if isinstance(truth.noise_sd, str) else ():
            truth.noise_at(distribution.rule(level, _CHECKED_POINTS)[0])
    with within("test_distribution"):
        if test_distribution is not None:
            truth.shifted(test_distribution)
    if forecast and not np.isfinite(target(distribution.beyond(forecast, _CHECKED_POINTS))).all():
        raise LadderError(f"the target is not finite out to {forecast:g} times x_max: lower forecast")


@lru_cache(maxsize=4096)
def _check_task(task: Task) -> None:
    task.recipe.method.check(task)
