"""Samples on disk, ordered by scale so that a level reads its own and no others."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ladder.arrays import Floats, Variable
from ladder.problem.samples import Samples
from ladder.problem.sources import Split
from ladder.storage import netcdf

_LONG_NAMES = {"x": "instances", "y": "labels", "weight": "weights", "sigma": "standard deviations of the labels"}
_HELD_OUT = "_held_out"


def _dims(rows: str, name: str, values: Floats) -> tuple[str, ...]:
    return (rows, f"{name}_column")[: values.ndim]


def write_samples(
    path: Path, by_scale: Sequence[Samples], held_out: Samples | None, settings: Mapping[str, Any]
) -> None:
    """`by_scale` starts with the samples below ε."""
    variables = {"count": Variable(("level",), [part.size for part in by_scale[1:]], "N_k, the samples in the scale")}
    for name in by_scale[0].columns():
        values = np.concatenate([getattr(part, name) for part in by_scale])
        variables[name] = Variable(
            _dims("sample", name, values), values, f"training {_LONG_NAMES[name]}, ordered by scale"
        )
    for name, values in (held_out.columns() if held_out else {}).items():
        variables[name + _HELD_OUT] = Variable(_dims("held_out", name, values), values, f"held-out {_LONG_NAMES[name]}")
    netcdf.write(path, "samples", variables, settings)


def _samples(file: netcdf.Reader, suffix: str = "", rows: Any = ...) -> Samples:
    return Samples(**{name: file.values(name + suffix, rows) for name in _LONG_NAMES if name + suffix in file})


def read_scale(path: Path, level: int) -> Samples:
    with netcdf.opened(path, "samples") as file:
        counts = file.values("count")
        start = file.size("sample") - counts[level - 1 :].sum()
        return _samples(file, rows=slice(start, start + counts[level - 1]))


def read_split(path: Path) -> Split:
    with netcdf.opened(path, "samples") as file:
        return Split(_samples(file), _samples(file, _HELD_OUT) if f"x{_HELD_OUT}" in file else None)
