"""Models on disk. Each file is a whole model, usable with no other."""

import json
import os
from collections.abc import Collection
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ladder.errors import LadderError
from ladder.learning.plugins import trust
from ladder.learning.predictor import Predictor
from ladder.storage import netcdf
from ladder.storage.groups import groups_from
from ladder.storage.migrations.models import migrated, migrated_settings
from ladder.storage.model_layout import base_formula, code_names, model_from, model_variables


def save(model: Predictor, path: str | os.PathLike[str]) -> None:
    """Write a model to a netCDF file, in the format of the workflow's ``level_k.nc``. The file holds no code.

    It is loaded again before it replaces anything, so an error leaves an earlier file as it was.
    """
    if not isinstance(model, Predictor):
        raise LadderError(f"save takes a Model, such as a fitted regressor's model_, not a {type(model).__name__}")
    variables, read_back = model_variables(model), partial(_read, allowed=code_names([model]))
    netcdf.write(Path(path), "model", variables, model.settings, read_back=read_back, exact_base=base_formula(model))


def _read(file: netcdf.Reader, allowed: Collection[str]) -> Any:
    if file.text("by"):
        return groups_from(file, allowed)
    stored = {name: variable.values for name, variable in file.variables().items()}
    settings, version = json.loads(file.text("settings")), int(file.text("format_version"))
    return model_from(
        migrated(stored, settings, version), migrated_settings(settings, version), file.text("exact_base"), allowed
    )


def load(path: str | os.PathLike[str], allow: Collection[str] = ()) -> Any:
    """The `Model` in a ``level_k.nc``, or in a file saved by `save` or by ``ladder fit``.

    A file from ``ladder fit --by`` gives `Groups`, a mapping from each group's labels to its `Model`.

    Parameters
    ----------
    allow : collection of str
        Names written ``module:Class`` that the file may import, as its layer family or its method. Importing runs
        the module's code, so any other such name raises `LadderError`.
    """
    allowed = [allow] if isinstance(allow, str) else allow
    with netcdf.opened(Path(path), "model") as file:
        trust(allowed)
        return _read(file, allowed)


def to_bytes(model: Predictor) -> bytes:
    """The contents of its file."""
    with TemporaryDirectory() as folder:
        save(model, Path(folder, "model.nc"))
        return Path(folder, "model.nc").read_bytes()


def from_bytes(contents: bytes) -> Predictor:
    with TemporaryDirectory() as folder:
        Path(folder, "model.nc").write_bytes(contents)
        return load(Path(folder, "model.nc"))
