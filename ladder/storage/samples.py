"""Samples on disk, ordered by scale so that a level reads its own and no others."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ladder.arrays import Floats, Integers
from ladder.storage import netcdf
from ladder.storage.netcdf import Variable


def write_samples(
    path: Path,
    x: Floats,
    y: Floats,
    counts: Integers,
    settings: Mapping[str, Any],
    held_out: tuple[Floats, Floats] | None = None,
) -> None:
    """`counts` are those of the scales 1 … d; any samples below ε come before them."""
    variables = {
        "x": Variable(("sample",), x, "training instances, ordered by scale"),
        "y": Variable(("sample",), y, "training labels"),
        "count": Variable(("level",), counts, "N_k, the number of samples in the scale"),
    }
    if held_out is not None:
        variables["x_held_out"] = Variable(("held_out",), held_out[0], "held-out instances")
        variables["y_held_out"] = Variable(("held_out",), held_out[1], "held-out labels")
    netcdf.write(path, "samples", variables, settings)


def read_scale(path: Path, level: int) -> tuple[Floats, Floats, int]:
    """One scale's x and y, and the number of samples in all."""
    with netcdf.opened(path, "samples") as file:
        counts, total = file.values("count"), file.size("sample")
        start = total - counts[level - 1 :].sum()
        own = slice(start, start + counts[level - 1])
        return file.values("x", own), file.values("y", own), total


def read_samples(path: Path, held_out: bool = False) -> tuple[Floats, Floats]:
    suffix = "_held_out" * held_out
    with netcdf.opened(path, "samples") as file:
        return file.values(f"x{suffix}"), file.values(f"y{suffix}")
