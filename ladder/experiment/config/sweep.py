"""The axes of a sweep: lists, ranges, keys that move together, and what an axis may be called."""

import math
import re
import reprlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ladder.errors import MAX_RUNS, LadderError
from ladder.experiment.config.settings import KEYS, PARAMETER, WHOLE_KEYS, DataFile, Settings, overlay
from ladder.experiment.config.values import check_keys, number, validate, whole

Label = float | int | str


# No list may grow, or a config that was accepted would be refused. Where an axis has the name of a value that is
# not listed here, summary.nc gives the value another name.
_RESULTS = re.compile(r"bin|peer|status|run_id|(level|risk|bound|error|rows|profile|certificate|chained)(_.*)?")
_SETTINGS = re.compile(
    "alpha|base|beta|budget|data|delta|depth|distribution|evaluation_points|holdout|knots|layer|noise|origin|precision|"
    "predictor|preset|radius|samples|seed|target|temperature|timing|width|x_max|x_min"
)
# A group's axis is also a column of the tables, so it keeps clear of these too.
_LATER_SETTINGS = re.compile("data_seed|forecast|monotone|noise_sd|parameters|peers|split|start_from|test_distribution")
_COLUMNS = re.compile(r"runs|y_decades|exponent_.*|(levels|coverage|dilation|probability)(_.*)?")


def check_zip_name(name: str, own_keys: Collection[str], other_keys: Collection[str]) -> None:
    """`other_keys` are those that the experiment's other axes sweep."""
    if not str(name).isidentifier() or name in other_keys or (_SETTINGS.fullmatch(name) and name not in own_keys):
        raise LadderError(f"{name!r} cannot name a zip axis: use one word that is not another setting")
    if _RESULTS.fullmatch(name):
        raise LadderError(f"{name!r} cannot name a zip axis, as the summary has values of that name")


def suits_groups(column: str) -> bool:
    """Whether the axis of a file's groups can be named after the column that holds them."""
    return column.isidentifier() and not any(
        names.fullmatch(column) for names in (_RESULTS, _SETTINGS, _LATER_SETTINGS, _COLUMNS)
    )


@dataclass(frozen=True)
class Axis:
    """One dimension of a summary."""

    name: str
    points: tuple[dict[str, Any], ...]  # the settings at each position, as typed
    columns: dict[str, list[Label]]  # each key's values: numbers, or text if any of them is not one

    def at(self, index: int | np.integer) -> dict[str, Label]:
        """Each key's value at one position."""
        return {key: column[index] for key, column in self.columns.items()}

    @property
    def labels(self) -> list[Label]:
        if self.name in self.columns:
            return self.columns[self.name]
        return [describe(self.at(i)) for i in range(len(self.points))]


def text(value: Any) -> str:
    """A setting's value as a person would type it."""
    match value:
        case bool():
            return str(value).lower()
        case None:
            return "default"
        case float():
            return f"{value:.12g}"
        case tuple() | list():
            return f"[{', '.join(map(text, value))}]"
        case dict():
            return describe(value)
        case DataFile():
            sheet, where = value.sheet and f" ({value.sheet})", value.where and f" where {value.where}"
            return f"{value.file}: {text(value.y)} on {text(value.x)}{sheet or ''}{where or ''}"
    return str(value)


def describe(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={text(value)}" for key, value in settings.items())


def _range(key: str, kind: str, spec: Any) -> list[Any]:
    if kind == "count":
        if key not in ("seed", "data_seed"):
            raise ValueError("takes no count, which is for seed; use a list, {linear: …} or {log: …}")
        start, stop, count = 0.0, whole(spec) - 1.0, whole(spec)
    elif isinstance(spec, list) and len(spec) == 3:
        start, stop, count = number(spec[0]), number(spec[1]), whole(spec[2])
    else:
        raise ValueError(f"must be {{{kind}: [from, to, count]}}")
    if count > MAX_RUNS:
        raise ValueError(f"has {count:,} values, past the limit of {MAX_RUNS:,} runs: lower its count")
    if kind == "log" and min(start, stop) <= 0:
        raise ValueError("is a log range, so both of its ends must be above 0")
    values = (np.geomspace if kind == "log" else np.linspace)(start, stop, max(count, 0))
    return list(dict.fromkeys(round(value) if key in WHOLE_KEYS else float(f"{value:.12g}") for value in values))


def _values(key: str, spec: Any) -> list[Any]:
    try:
        if isinstance(spec, Mapping) and len(spec) == 1:
            check_keys(spec, ("log", "linear", "count", "zip"))
            spec = _range(key, *next(iter(spec.items())))
        if spec is None or spec == []:
            raise ValueError("is empty")
        if not isinstance(spec, list):
            raise ValueError(f"must be a list or a range, not {reprlib.repr(spec)}")
    except ValueError as error:
        joint = ": " if isinstance(error, LadderError) else " "
        raise LadderError(f"the sweep axis {key!r}{joint}{error}") from None
    return spec


def value_of(settings: Settings, key: str) -> Any:
    """Of a key that can be swept."""
    if key.startswith(PARAMETER):
        return (settings.parameters or {}).get(key.removeprefix(PARAMETER))
    return getattr(settings, key)


def _labels(key: str, typed: list[Any]) -> list[Label]:
    checked = [validate(Settings, overlay({}, {key: value})) for value in typed]
    values = [value_of(settings, key) for settings in checked]
    if all(type(value) in (int, float) for value in values):
        return [int(v) for v in values] if key in WHOLE_KEYS and all(v == int(v) for v in values) else values
    return list(map(text, values))


def _is_zip(spec: Any) -> bool:
    return isinstance(spec, Mapping) and set(spec) == {"zip"}


def _typed_values(name: str, spec: Any) -> dict[str, list[Any]]:
    """Each key of an axis with its values, which are not checked yet."""
    if _is_zip(spec):
        if not (isinstance(spec["zip"], Mapping) and spec["zip"]):
            raise LadderError(f"the sweep axis {name!r} is empty: zip takes a list for each key")
        specs = spec["zip"]
    else:
        specs = {name: spec}
    check_keys({key: None for key in specs if not str(key).startswith(PARAMETER)}, KEYS)
    typed = {key: _values(key, values) for key, values in specs.items()}
    if len({len(values) for values in typed.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(values)}" for key, values in typed.items())
        raise LadderError(f"the lists of the zip axis {name!r} differ in length: {lengths}")
    return typed


def _axis(name: str, typed: Mapping[str, list[Any]]) -> Axis:
    points = tuple(dict(zip(typed, row, strict=True)) for row in zip(*typed.values(), strict=True))
    axis = Axis(name, points, {key: _labels(key, values) for key, values in typed.items()})
    for label, count in Counter(axis.labels).items():
        if count > 1:
            raise LadderError(f"the sweep axis {name!r} repeats the value {text(label)}")
    return axis


def require_few_runs(count: int) -> None:
    if count > MAX_RUNS:
        raise LadderError(f"the config comes to {count:,} runs here, past the limit of {MAX_RUNS:,}: shorten a sweep")


def count_points(axes: Iterable[Axis]) -> int:
    return math.prod(len(axis.points) for axis in axes)


def parse_sweep(spec: Mapping[str, Any], earlier_runs: int = 0) -> tuple[Axis, ...]:
    """The runs are counted, with the config's `earlier_runs`, before the slow check of each value."""
    typed, runs = {}, 1
    for name, axis_spec in spec.items():
        typed[name] = _typed_values(name, axis_spec)
        runs *= max(map(len, typed[name].values()))
        require_few_runs(earlier_runs + runs)
    axes = tuple(_axis(name, values) for name, values in typed.items())
    for key, count in Counter(key for axis in axes for key in axis.columns).items():
        if count > 1:
            raise LadderError(f"the key {key!r} is in two sweep axes")
    for axis in axes:
        if _is_zip(spec[axis.name]):
            other_keys = [key for other in axes if other is not axis for key in other.columns]
            check_zip_name(axis.name, axis.columns, other_keys)
    return axes
