"""Models on disk. Each file is a whole model, usable with no other."""

import json
import os
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ladder.errors import LadderError
from ladder.learning.plugins import trust
from ladder.learning.predictor import Predictor
from ladder.storage import netcdf
from ladder.storage.groups import groups_from
from ladder.storage.migrations.models import migrated
from ladder.storage.model_layout import base_formula, model_from, model_variables


def save(model: Predictor, path: str | os.PathLike[str]) -> None:
    """Write a model to a netCDF file, in the format of the workflow's ``level_k.nc``. The file holds no code."""
    if not isinstance(model, Predictor):
        raise LadderError(f"save takes a Model, such as a fitted regressor's model_, not a {type(model).__name__}")
    netcdf.write(Path(path), "model", model_variables(model), model.settings, exact_base=base_formula(model))


def load(path: str | os.PathLike[str], allow: Collection[str] = ()) -> Any:
    """The `Model` in a ``level_k.nc``, or in a file saved by `save` or by ``ladder fit``.

    A file from ``ladder fit --by`` gives `Groups`, a mapping from each group's labels to its `Model`.

    Parameters
    ----------
    allow : collection of str
        Names written ``module:Class`` that the file may import, as its layer family or its method. Importing runs
        the module's code, so any other such name raises `LadderError`.
    """
    with netcdf.opened(Path(path), "model") as file:
        stored = {name: variable.values for name, variable in file.variables().items()}
        settings, exact_base, by = json.loads(file.text("settings")), file.text("exact_base"), file.text("by")
        version = int(file.text("format_version"))
    allowed = [allow] if isinstance(allow, str) else allow
    trust(allowed)
    if by:
        return groups_from(stored, json.loads(by), version, allowed)
    return model_from(migrated(stored, settings, version), settings, exact_base, allowed)


def to_bytes(model: Predictor) -> bytes:
    """The contents of its file."""
    with TemporaryDirectory() as folder:
        save(model, Path(folder, "model.nc"))
        return Path(folder, "model.nc").read_bytes()


def from_bytes(contents: bytes) -> Predictor:
    with TemporaryDirectory() as folder:
        Path(folder, "model.nc").write_bytes(contents)
        return load(Path(folder, "model.nc"))
