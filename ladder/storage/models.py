"""Models on disk. Each file is a whole model, usable with no other."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ladder.errors import LadderError
from ladder.learning.layers import find_family
from ladder.learning.level import BAND_RAMP, IDENTITY, IN_MEMORY, Level
from ladder.learning.model import Model
from ladder.problem.rungs import Rung
from ladder.problem.scales import Scales
from ladder.problem.target import make_target
from ladder.storage import netcdf
from ladder.storage.netcdf import Variable

_BASE_FIELDS = ("half_width", "noise_power", "memory")


def _stack(rows: list[np.ndarray]) -> np.ndarray:
    """Rows of different lengths, padded with NaN."""
    table = np.full((len(rows), max([1, *map(len, rows)])), np.nan)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)] = row
    return table


def _trim(row: np.ndarray) -> np.ndarray:
    return row[~np.isnan(row)]


def level_variables(model: Model) -> dict[str, Variable]:
    variables = {}
    for field in netcdf.stored_fields(Level):
        dims, values = field.metadata["dims"], [getattr(level, field.name) for level in model.levels]
        column = _stack(values) if dims else np.array(values, field.type)
        variables[field.name] = Variable(("level", *dims), column, field.metadata["long_name"])
    return variables


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model in the format of the workflow's ``level_k.nc``."""
    if not isinstance(model, Model):
        raise LadderError(f"save takes a Model, such as a fitted regressor's model_, not a {type(model).__name__}")
    if any(level.layer == IN_MEMORY for level in model.levels):
        raise LadderError("a layer family given as a Python object cannot be saved: register it as an entry point")
    variables = {
        "x_max": Variable((), float(model.scales.x_max), "R, the end of the last scale"),
        "beta": Variable((), float(model.scales.beta), "ratio between scales"),
        "depth": Variable((), model.scales.depth, "d, the number of scales, trained or not"),
        "slope": Variable((), float(model.slope), "slope of h_0 at 0"),
        "origin": Variable(("axis",), np.array(model.origin, float), "the point (x, y) that the model passes through"),
        **level_variables(model),
    }
    for name, variable in netcdf.variables_of(model.base_record).items():
        if name in _BASE_FIELDS:
            variables[f"base_{name}"] = Variable(
                (f"base_{name}_item",), _stack([variable.values])[0], f"h_0: {variable.long_name}"
            )
    exact_base = "" if model.exact_base is None else model.exact_base.text
    netcdf.write(Path(path), "model", variables, model.settings, exact_base=exact_base)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a ``level_k.nc``, or a model saved by `save` or by ``ladder fit``."""
    with netcdf.opened(Path(path), "model") as file:
        stored = {name: variable.values for name, variable in file.variables().items()}
        settings, exact_base = json.loads(file.text("settings")), file.text("exact_base")
    scales = Scales(float(stored["x_max"]), float(stored["beta"]), int(stored["depth"]))
    return Model(
        scales,
        float(stored["slope"]),
        make_target(exact_base, scales.x_max) if exact_base else None,
        tuple(_level(stored, k, scales, settings.get("target")) for k in map(int, stored.get("level", ()))),
        (float(stored["origin"][0]), float(stored["origin"][1])),
        Level(**{name: _trim(stored[f"base_{name}"]) for name in _BASE_FIELDS}),  # type: ignore[arg-type]
        settings,
    )


def _level(stored: dict[str, np.ndarray], k: int, scales: Scales, target: str | None) -> Level:
    values: dict[str, Any] = {}
    for field in netcdf.stored_fields(Level):
        convert: Any = _trim if field.metadata["dims"] else field.type
        values[field.name] = convert(stored[field.name][k - 1])
    level = Level(**values)
    if level.layer in (IDENTITY, BAND_RAMP):
        return level
    rung = Rung(make_target(target, scales.x_max), *scales.gammas[k - 1 : k + 1].tolist()) if target else None
    return replace(level, family=find_family(level.layer)(level.design(k, rung)))
