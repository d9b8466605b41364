"""One file with a curve for each group of a long table. docs/data.md describes its layout."""

import json
import os
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ladder.errors import LadderError
from ladder.learning.predictor import Predictor
from ladder.storage import netcdf
from ladder.storage.migrations.models import migrated
from ladder.storage.model_layout import base_formula, model_from, model_variables
from ladder.storage.netcdf import Variable

Labels = tuple[str, ...]  # a group's text in each of the columns that tell the groups apart
_SHAPE = "_shape"


class Groups(Mapping[Labels, Predictor]):
    """Each group's model, under a tuple of its labels in the columns `by`. One label alone needs no tuple."""

    def __init__(self, by: Sequence[str], models: Mapping[Labels, Predictor]) -> None:
        self.by = tuple(by)
        self._models = dict(models)

    def __getitem__(self, labels: Labels | str) -> Predictor:
        return self._models[labels if isinstance(labels, tuple) else (labels,)]

    def __iter__(self) -> Iterator[Labels]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def __repr__(self) -> str:
        return f"<Groups: {len(self):,} curves by {', '.join(self.by)}, such as {next(iter(self), None)}>"


def save_groups(groups: Groups, path: str | os.PathLike[str]) -> None:
    """Each variable of a model file holds the groups' values end to end, and a second gives their shapes."""
    models = list(groups.values())
    each = [model_variables(model) for model in models]
    if not each:
        raise LadderError("there are no groups to save")
    exact_bases = [base_formula(model) for model in models]
    variables = {
        "labels": Variable(("group", "by"), np.array(list(groups)), "the group's label in each column"),
        "settings": Variable(("group",), np.array([json.dumps(model.settings) for model in models]), "as JSON"),
        "exact_base": Variable(("group",), np.array(exact_bases), "the formula of h_0, if it has one"),
    }
    for name, first in ChainMap(*each).items():
        absent = np.empty([0] * len(first.dims), np.asarray(first.values).dtype)
        parts = [np.asarray(own[name].values) if name in own else absent for own in each]
        values = np.concatenate([part.ravel() for part in parts])
        variables[name] = Variable((f"{name}_item" if first.dims else "group",), values, first.long_name)
        if first.dims:
            shapes, about = np.array([part.shape for part in parts]), f"the group's size along {', '.join(first.dims)}"
            variables[name + _SHAPE] = Variable(("group", f"rank_{len(first.dims)}"), shapes, about)
    netcdf.write(Path(path), "model", variables, {}, by=json.dumps(groups.by))


def groups_from(
    stored: Mapping[str, np.ndarray], by: Sequence[str], version: int, allow: Collection[str] = ()
) -> Groups:
    """The reverse of `save_groups`, from the file's variables."""
    own: list[dict[str, np.ndarray]] = [{} for _ in stored["labels"]]
    for name, values in stored.items():
        if name.endswith(_SHAPE):
            continue
        parts = list(values)
        if (shapes := stored.get(name + _SHAPE)) is not None:
            pieces = np.split(values, np.cumsum(shapes.prod(axis=1))[:-1])
            parts = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
        for variables, part in zip(own, parts, strict=True):
            if np.size(part):
                variables[name] = part
    models = {}
    for arrays in own:
        settings = json.loads(str(arrays["settings"]))
        model = model_from(migrated(arrays, settings, version), settings, str(arrays["exact_base"]), allow)
        models[tuple(arrays["labels"].tolist())] = model
    return Groups(by, models)


def as_groups(loaded: Predictor | Groups) -> Groups:
    """One curve is the only group, with no labels."""
    return loaded if isinstance(loaded, Groups) else Groups((), {(): loaded})
