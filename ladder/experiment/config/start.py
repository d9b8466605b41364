"""`start_from`: the trained ladder that a run grows."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ladder.errors import LadderError
from ladder.experiment.config.settings import KEYS, LAW_KEYS, Role, Settings, overlay
from ladder.learning.plugins import require_trusted
from ladder.learning.predictor import Predictor
from ladder.problem.formula_text import canonical_target
from ladder.problem.scales import Scales

LEVEL_FILE = re.compile(r"(?:.*/)?runs/(?P<run>[0-9a-f]{12})/level_(?P<level>\d+)\.nc")
# What a grown ladder cannot change. Its scales follow from these levels too, apart from their number.
_KEPT = (
    "preset",
    "target",
    "base",
    "origin",
    "dimension",
    "norm",
    "chained",
    "draws",
    "inputs",
    "input_labels",
    *LAW_KEYS,
)


@dataclass(frozen=True)
class Start:
    file: str
    identity: str  # a run's id and a level, or for any other model a hash of its values
    content: str  # a hash of its values; empty where the same config makes it, and so the plan follows it
    scales: Scales
    levels: int
    settings: Mapping[str, Any]


def read_start(file: str, allow: Collection[str]) -> Start:
    path = Path(file).expanduser()
    if not path.is_file():
        raise LadderError(f"start_from names {file!r}, which is neither a file nor an earlier experiment or its level")
    return _read_start(str(path), path.resolve(), path.stat().st_ctime_ns, tuple(allow))


@lru_cache(maxsize=64)
def _read_start(file: str, path: Path, version: int, allow: tuple[str, ...]) -> Start:
    from ladder.storage import models  # SciPy is slow to load
    from ladder.storage.model_layout import model_variables

    model = models.load(path, allow)
    if not isinstance(model, Predictor):
        raise LadderError(f"{file} holds a curve for each group, and start_from takes one model")
    require_trusted(model.settings)
    values = (np.asarray(variable.values).tobytes() for variable in model_variables(model).values())
    content = hashlib.sha256(b"".join(values)).hexdigest()[:12]
    named = LEVEL_FILE.fullmatch(file)
    identity = f"{named['run']}/{model.depth}" if named else content
    return Start(file, identity, content, model.scales, model.depth, model.settings)


def inherit(trained_with: Mapping[str, Any], defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a grown run: its own, over the defaults, over those that its start was trained with."""
    fixed = sorted({"x_max", "x_min", "beta"} & {key for key, value in given.items() if value is not None})
    if fixed:
        raise LadderError(f"a grown ladder keeps its ε and β, and R follows from depth, so {fixed[0]} cannot be set")
    roles = Role.TRAINING if given.get("data") or defaults.get("data") else Role.TRAINING | Role.GENERATED
    usable = {
        key: trained_with.get(key) for key in KEYS if key in ("target", "parameters") or key in Settings.keys_of(roles)
    }
    usable = {key: value for key, value in usable.items() if value is not None}
    whole = (*_KEPT, "limits")  # any other list has a value for each old level
    usable = {key: value for key, value in usable.items() if key in whole or not isinstance(value, list | tuple)}
    if "distribution" in usable:
        usable.pop("alpha", None)
    kept = {key: usable[key] for key in _KEPT if key in usable}
    free = {key: value for key, value in defaults.items() if key not in (*kept, "x_max", "x_min", "beta")}
    return overlay(overlay(usable, free), given)


def check_kept(trained_with: Mapping[str, Any], settings: Settings, keys: Collection[str] = _KEPT) -> None:
    """Refuse to change what a grown ladder must keep, among `keys`. A law that it did not have is a change too."""
    usual = Settings()
    for key in (key for key in (*LAW_KEYS, *_KEPT) if key in keys):  # a law comes first, as it changes the preset
        then, now = trained_with.get(key), getattr(settings, key)
        if key in LAW_KEYS and then is None and now != getattr(usual, key):
            raise LadderError(f"the ladder to be grown was fitted without {key}: omit it, or fit all the rows afresh")
        plain: Any = {"target": canonical_target, "origin": tuple}.get(key, json.dumps)
        if then is not None and now is not None and plain(then) != plain(now):
            raise LadderError(f"the ladder to be grown has {key} {then}, so {key} cannot be {now}")
