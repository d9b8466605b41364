"""A run: settings that have been checked against each other, and the ids that name its files."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning
from ladder.experiment.config.settings import GENERATOR_KEYS, RIVALS, Role, Settings
from ladder.experiment.config.values import within
from ladder.learning.layers import find_family
from ladder.learning.methods import find_method
from ladder.learning.model import Model
from ladder.learning.presets import LevelPlan
from ladder.learning.recipe import SCHEDULES, Recipe
from ladder.learning.task import Task
from ladder.problem.distribution import Distribution
from ladder.problem.formula_text import canonical
from ladder.problem.rungs import Decomposition
from ladder.problem.scales import GivenScales, Scales
from ladder.problem.sources import Generated, Source, Truth
from ladder.problem.target import Target
from ladder.storage.file_source import Columns, FileSource, Rows, read_rows

_DEFAULTS = dict(Settings())
_FORMULAS = ("target", "distribution", *SCHEDULES)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


_digest_of = lru_cache(maxsize=256)(digest)


def _identify(values: Mapping[str, Any]) -> str:
    """Keys at their defaults are left out, so a key added in a later release changes no id."""
    plain = {k: canonical(v) if k in _FORMULAS and isinstance(v, str) else v for k, v in values.items()}
    return digest({key: value for key, value in plain.items() if value != _DEFAULTS.get(key)})


@dataclass(frozen=True)
class Run:
    settings: Settings
    scales: Scales
    rows: Rows | None = None

    @property
    def size(self) -> int:
        return self.rows.used if self.rows else self.settings.samples

    @cached_property
    def recipe(self) -> Recipe:
        """With whatever the method would do anyway left out, so that equal runs have equal recipes."""
        method, given = find_method(self.settings.preset), self.settings.values_of(Role.TRAINING)
        idle = {*method.ignores, *(key for key, usual in method.defaults.items() if given[key] == usual)}
        return Recipe(**{key: _DEFAULTS[key] if key in idle else value for key, value in given.items()})

    @cached_property
    def source(self) -> Source:
        settings = self.settings
        if self.rows is not None:
            return _file_source(settings, self.rows)
        truth = Truth(canonical(settings.target), self.scales, settings.alpha, settings.distribution, settings.noise)
        return Generated(truth, settings.samples, settings.seed)

    @cached_property
    def task(self) -> Task:
        """A method is told the target only if it says that it needs it."""
        truth = self.source.truth if self.recipe.method.needs_target else None
        return Task(self.recipe, self.scales, self.source.size, truth, settings=self.training_settings)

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

    def untrained(self) -> Model:
        """h_0, for a method that does not fit it."""
        return replace(self.recipe.method.start(self.task, None), settings=self.training_settings)

    @cached_property
    def data_settings(self) -> dict[str, Any]:
        """What determines the samples."""
        if self.rows is None:
            own = self.settings.values_of(Role.GENERATED)
        else:
            own = self.settings.values_of(Role.FILE) | {"data": self.rows.content}
        return own | {"x_max": self.scales.x_max, "beta": self.scales.beta, "depth": self.scales.depth}

    @cached_property
    def training_settings(self) -> dict[str, Any]:
        """What determines the samples and the weights."""
        revision = self.recipe.method.revision
        return self.data_settings | vars(self.recipe) | ({"revision": revision} if revision else {})

    @cached_property
    def data_id(self) -> str:
        return _identify(self.data_settings)

    @cached_property
    def run_id(self) -> str:
        return _identify(self.training_settings)

    def digest_of(self, role: Role) -> str:
        return _digest_of(tuple(self.settings.values_of(role).items()))

    def to_json(self) -> dict[str, Any]:
        return {
            "settings": self.settings.model_dump(mode="json", exclude_unset=True),
            "scales": [self.scales.x_max, self.scales.beta, self.scales.depth],
            "rows": self.rows and vars(self.rows),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Run":
        rows = stored["rows"] and Rows(**stored["rows"])
        return cls(Settings(**stored["settings"]), Scales(*stored["scales"]), rows)


def _file_source(settings: Settings, rows: Rows) -> FileSource:
    assert settings.data is not None
    return FileSource(Columns(**dict(settings.data)), rows, settings.holdout, settings.seed)


def _given_scales(settings: Settings) -> GivenScales:
    given = settings.model_fields_set
    return GivenScales(**{key: value for key, value in settings.values_of(Role.SCALES).items() if key in given})


def scales_from_data(settings: Settings, x: Floats) -> Scales:
    if {"x_min", "beta", "depth"} <= settings.model_fields_set:
        raise LadderError("x_min, beta and depth are all set, but any two give the third: omit one")
    return find_method(settings.preset).choose_scales(x - settings.origin[0], _given_scales(settings))


def check_combination(settings: Settings) -> None:
    for a, b in RIVALS[1:]:
        if {a, b} <= settings.model_fields_set:
            raise LadderError(f"{a} and {b} are both set, but one stands in place of the other: give one")
    if settings.layer is not None:
        find_family(settings.layer)


def _resolve_file(settings: Settings) -> Run:
    assert settings.data is not None
    if misplaced := sorted(settings.model_fields_set & set(GENERATOR_KEYS)):
        raise LadderError(f"{misplaced[0]} describes generated samples, so it cannot go with a data file")
    if find_method(settings.preset).needs_target:
        raise LadderError(f"preset {settings.preset} needs a known target; a data file needs preset auto")
    with warnings.catch_warnings(action="ignore", category=LadderWarning):  # the samples' job gives them
        _, rows = read_rows(Columns(**dict(settings.data)))
        training = _file_source(settings, rows).read().training
    return Run(settings, scales_from_data(settings, training.x), rows)


def resolve(settings: Settings, check: bool = True) -> Run:
    """The run, once everything that can be checked before training has been.

    Without `check`, the slow checks of its formulas and levels are left out.
    """
    check_combination(settings)
    if settings.data is not None:
        run = _resolve_file(settings)
    elif any(settings.origin):
        raise LadderError("origin is for a data file; generated samples pass through (0, 0)")
    else:
        run = Run(settings, _given_scales(settings).fixed())
    if check:
        _check(replace(run.task, recipe=replace(run.recipe, seed=0)), run.source.truth)
    return run


@lru_cache(maxsize=4096)
def _check(task: Task, truth: Truth | None) -> None:
    if truth is not None:
        with within("target"):
            _ = truth.target
        with within("distribution"):
            _ = truth.distribution
    task.recipe.method.check(task)
