"""A run: settings that have been checked against each other, and the ids that name its files."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ladder.arrays import Floats
from ladder.errors import MAX_SAMPLES, LadderError, LadderWarning
from ladder.experiment.settings import RIVALS, DataFile, Settings
from ladder.learning import presets
from ladder.learning.auto.start import choose_scales
from ladder.learning.layers import find_family
from ladder.learning.model import Model
from ladder.learning.recipe import NAMED_TEMPERATURES, Recipe
from ladder.problem import formula
from ladder.problem.distribution import Distribution, make_distribution
from ladder.problem.rungs import Decomposition, decompose
from ladder.problem.scales import Scales
from ladder.problem.streams import Stage, stream
from ladder.problem.target import Target, make_target

GENERATOR_KEYS = ("target", "alpha", "distribution", "samples", "noise")
_SCHEDULE_KEYS = ("radius", "precision", "budget", "temperature")
_RECIPE_KEYS = ("preset", "layer", "knots", "width", *_SCHEDULE_KEYS, "predictor", "seed")
_DEFAULTS = Settings()
_MIN_ROWS = 5


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Rows:
    """What a data file held when the config was loaded."""

    content: str  # a hash of the values
    used: int
    skipped: int


@dataclass(frozen=True)
class Run:
    settings: Settings
    scales: Scales
    rows: Rows | None = None

    @property
    def auto(self) -> bool:
        return self.settings.preset == "auto"

    @property
    def size(self) -> int:
        return self.rows.used if self.rows else self.settings.samples

    @cached_property
    def recipe(self) -> Recipe:
        """With whatever merely repeats the preset left out, so that equal runs have equal recipes."""
        recipe = Recipe(**{key: getattr(self.settings, key) for key in _RECIPE_KEYS})
        by_preset: dict[str, dict[str, Any]] = {
            "paper": {"knots": "paper", "precision": presets.PAPER_PRECISION, "temperature": "corollary2"},
            "tight": {"knots": "domain", "budget": presets.TIGHT_BUDGET},
            "auto": {"knots": "quantile", "layer": "ramp"},
        }
        usual = by_preset[recipe.preset]
        if not self.auto:
            usual |= {"layer": "step", "width": presets.WIDTH}
            recipe = replace(recipe, predictor="mean")
        repeated: dict[str, Any] = {key: None for key, value in usual.items() if getattr(recipe, key) == value}
        return replace(recipe, **repeated)

    @property
    def target(self) -> Target:
        return make_target(formula.canonical(self.settings.target), self.scales.x_max)

    @property
    def distribution(self) -> Distribution:
        return make_distribution(self.scales, self.settings.alpha, self.settings.distribution)

    def plans(self, facts: Decomposition, recipe: Recipe | None = None) -> tuple[presets.LevelPlan, ...]:
        return presets.plan_levels(recipe or self.recipe, self.target, self.distribution, facts, self.settings.samples)

    def untrained(self) -> Model:
        """h_0, for the presets that know the target."""
        exact = self.target if self.settings.base == "exact" else None
        return Model(self.scales, self.target.slope, exact, settings=self.training_settings)

    @cached_property
    def data_settings(self) -> dict[str, Any]:
        """What determines the samples."""
        keys = ("seed", "holdout", "origin") if self.rows else ("seed", *GENERATOR_KEYS)
        own = {key: getattr(self.settings, key) for key in keys} | ({"data": self.rows.content} if self.rows else {})
        return own | {"x_max": self.scales.x_max, "beta": self.scales.beta, "depth": self.scales.depth}

    @cached_property
    def training_settings(self) -> dict[str, Any]:
        """What determines the samples and the weights."""
        base = {} if self.auto else {"base": self.settings.base}
        return self.data_settings | base | {key: getattr(self.recipe, key) for key in _RECIPE_KEYS}

    @cached_property
    def data_id(self) -> str:
        return _identify(self.data_settings)

    @cached_property
    def run_id(self) -> str:
        return _identify(self.training_settings)

    def to_json(self) -> dict[str, Any]:
        given = self.settings.model_dump(mode="json", exclude_unset=True)
        return {
            "settings": given,
            "scales": [self.scales.x_max, self.scales.beta, self.scales.depth],
            "rows": self.rows and vars(self.rows),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Run":
        return cls(
            Settings(**stored["settings"]),
            Scales(*stored["scales"]),
            stored["rows"] and Rows(**stored["rows"]),
        )


def _identify(values: Mapping[str, Any]) -> str:
    """Keys at their defaults are left out, so a key added in a later release changes no id."""
    formulas = ("target", "distribution", *_SCHEDULE_KEYS)
    plain = {k: formula.canonical(v) if k in formulas and isinstance(v, str) else v for k, v in values.items()}
    return digest({key: value for key, value in plain.items() if value != getattr(_DEFAULTS, key)})


def given_scales(settings: Settings) -> Scales:
    if settings.x_min is None:
        return Scales(settings.x_max, settings.beta, settings.depth)
    if "beta" in settings.model_fields_set:
        raise LadderError("beta and x_min are both set, but each follows from the other: give one")
    return Scales.spanning(settings.x_min, settings.x_max, settings.depth)


def scales_from_data(settings: Settings, x: Floats) -> Scales:
    given = {key: getattr(settings, key) for key in {"x_max", "x_min", "beta", "depth"} & settings.model_fields_set}
    if {"x_min", "beta", "depth"} <= given.keys():
        raise LadderError("x_min, beta and depth are all set, but any two give the third: omit one")
    return choose_scales(x - settings.origin[0], **given)


def held_out_rows(rows: int, settings: Settings) -> np.ndarray:
    """A mask of the rows that training does not see."""
    if rows < _MIN_ROWS:
        raise LadderError(f"a held-out error needs at least {_MIN_ROWS} rows, and there are {rows}")
    count = min(max(1, round(rows * settings.holdout)), rows - 2)
    return stream(settings.seed, Stage.HELD_OUT).permutation(rows) < count


def read_data(data: DataFile) -> tuple[Floats, Floats, Rows]:
    path = Path(data.file).expanduser()
    status = path.stat() if path.is_file() else None
    return _read_data(data, path.resolve(), status and (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read_data(data: DataFile, path: Path, version: object) -> tuple[Floats, Floats, Rows]:
    from ladder.storage.tables import Dialect, read_pairs  # generated data does without pandas

    x, y, skipped = read_pairs(path, data.x, data.y, Dialect(data.sheet, data.decimal, data.delimiter, data.encoding))
    if x.size > MAX_SAMPLES:
        raise LadderError(f"{data.file} has {x.size:,} rows; the limit is {MAX_SAMPLES:,}")
    return x, y, Rows(hashlib.sha256(x.tobytes() + y.tobytes()).hexdigest(), x.size, skipped)


def check_combination(settings: Settings) -> None:
    for a, b in RIVALS[1:]:
        if {a, b} <= settings.model_fields_set:
            raise LadderError(f"{a} and {b} are both set, but one stands in place of the other: give one")
    if settings.layer is not None:
        find_family(settings.layer)
    if settings.preset != "auto":
        if settings.knots == "quantile" or settings.origin != (0, 0):
            raise LadderError(f"{'knots: quantile' if settings.origin == (0, 0) else 'origin'} needs preset auto")
    elif settings.temperature in NAMED_TEMPERATURES or settings.layer == "finite":
        what = "layer finite" if settings.layer == "finite" else f"temperature {settings.temperature}"
        raise LadderError(f"{what} is computed from the target, so it needs preset paper or tight")


def resolve(settings: Settings) -> Run:
    """The run, once everything that can be checked before training has been."""
    check_combination(settings)
    if settings.data is not None:
        if settings.preset != "auto":
            raise LadderError(f"preset {settings.preset} needs a known target; a data file needs preset auto")
        for key in settings.model_fields_set & set(GENERATOR_KEYS):
            raise LadderError(f"{key} describes generated samples, so it cannot go with a data file")
        with warnings.catch_warnings(action="ignore", category=LadderWarning):  # the samples' job gives them
            x, _, rows = read_data(settings.data)
        run = Run(settings, scales_from_data(settings, x[~held_out_rows(x.size, settings)]), rows)
    else:
        if settings.origin != (0, 0):
            raise LadderError("origin is for a data file; generated samples pass through (0, 0)")
        run = Run(settings, given_scales(settings))
    _check_levels(replace(run, settings=settings.model_copy(update={"seed": 0})))
    return run


@lru_cache(maxsize=4096)
def _check_levels(run: Run) -> None:
    if run.rows is None:
        _ = run.target, run.distribution
    if run.auto:
        check_schedules(run)
    else:
        run.plans(decompose(run.target, run.scales))


def check_schedules(run: Run) -> None:
    """For preset auto, which plans no level in advance."""
    for key in _SCHEDULE_KEYS:
        for level in range(1, run.scales.depth + 1):
            value = run.recipe.value(key, level, run.scales, run.size)
            if key == "budget" and run.recipe.layer_name == "ramp" and (value or 0) > 200:
                raise LadderError(f"under preset auto the budget is the lattice's reach, at most 200, not {value:g}")
