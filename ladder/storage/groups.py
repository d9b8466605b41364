"""One file with a curve for each group of a long table. docs/data.md describes its layout."""

import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ladder.arrays import Variable, apart, end_to_end
from ladder.errors import LadderError
from ladder.learning.predictor import Predictor
from ladder.storage import netcdf
from ladder.storage.migrations.models import migrated, migrated_settings
from ladder.storage.model_layout import base_formula, code_names, model_from, model_variables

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
    if not models:
        raise LadderError("there are no groups to save")
    exact_bases = [base_formula(model) for model in models]
    variables = {
        "labels": Variable(("group", "by"), np.array(list(groups)), "the group's label in each column"),
        "settings": Variable(("group",), np.array([json.dumps(model.settings) for model in models]), "as JSON"),
        "exact_base": Variable(("group",), np.array(exact_bases), "the formula of h_0, if it has one"),
    }
    variables |= end_to_end([model_variables(model) for model in models], "group", _SHAPE)
    read_back = partial(groups_from, allow=code_names(models))
    netcdf.write(Path(path), "model", variables, {}, read_back=read_back, by=json.dumps(groups.by))


def groups_from(file: netcdf.Reader, allow: Collection[str] = ()) -> Groups:
    """The reverse of `save_groups`."""
    stored = {name: variable.values for name, variable in file.variables().items()}
    by, version = json.loads(file.text("by")), int(file.text("format_version"))
    models = {}
    for arrays in apart(stored, len(stored["labels"]), _SHAPE):
        settings = json.loads(str(arrays["settings"]))
        variables = migrated(arrays, settings, version)
        model = model_from(variables, migrated_settings(settings, version), str(arrays["exact_base"]), allow)
        models[tuple(arrays["labels"].tolist())] = model
    return Groups(by, models)


def as_groups(loaded: Predictor | Groups) -> Groups:
    """One curve is the only group, with no labels."""
    return loaded if isinstance(loaded, Groups) else Groups((), {(): loaded})
