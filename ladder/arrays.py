"""Names for the array types in signatures, and what stored arrays need."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import Field, field, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]


def described(long_name: str, *dims: str, **options: Any) -> Any:
    """A dataclass field that says what it is, and along which dimensions, when it is stored."""
    return field(metadata={"long_name": long_name, "dims": dims}, **options)


class Variable(NamedTuple):
    dims: tuple[str, ...]
    values: Any
    long_name: str


def stored_fields(record: Any) -> list[Field]:
    return [part for part in fields(record) if "long_name" in part.metadata]


def variables_of(record: Any) -> dict[str, Variable]:
    """The fields of a dataclass that are declared with `described`."""
    return {
        part.name: Variable(part.metadata["dims"], getattr(record, part.name), part.metadata["long_name"])
        for part in stored_fields(record)
    }


def padded(arrays: Sequence[Floats]) -> Floats:
    """Arrays of one rank in one table, with NaN after each one's own values. A file holds no empty dimension."""
    shape = [max(1, *sizes) for sizes in zip(*map(np.shape, arrays), strict=True)]
    table = np.full((len(arrays), *shape), np.nan)
    for index, array in enumerate(arrays):
        place: tuple[Any, ...] = (index, *map(slice, np.shape(array)))
        table[place] = array
    return table


def unpadded(entry: Floats) -> Floats:
    """One of those arrays again, if it has at most two dimensions. Without rows it keeps the table's columns."""
    if entry.ndim < 2:
        return entry[~np.isnan(entry)] if entry.ndim else entry
    rows = entry[~np.isnan(entry[:, 0])]
    return np.ascontiguousarray(rows[:, ~np.isnan(rows).any(axis=0)])


def end_to_end(records: Sequence[dict[str, Variable]], dim: str, suffix: str) -> dict[str, Variable]:
    """Each variable with all the records' values in one row, and under its name and `suffix`, their shapes.

    `dim` names the dimension along the records. A record may lack a variable.
    """
    joined = {}
    for name, first in ChainMap(*records).items():
        absent = np.zeros([0] * len(first.dims), np.asarray(first.values).dtype)
        parts = [np.asarray(record[name].values) if name in record else absent for record in records]
        values = np.concatenate([part.ravel() for part in parts])
        joined[name] = Variable((f"{name}_item" if first.dims else dim,), values, first.long_name)
        if first.dims:
            shapes, about = np.array([part.shape for part in parts]), f"the {dim}'s size along {', '.join(first.dims)}"
            joined[name + suffix] = Variable((dim, f"rank_{len(first.dims)}"), shapes, about)
    return joined


def apart(joined: Mapping[str, np.ndarray], count: int, suffix: str) -> list[dict[str, np.ndarray]]:
    """The values of each of `count` records again. Empty ones are left out, as a file leaves them out."""
    records: list[dict[str, np.ndarray]] = [{} for _ in range(count)]
    for name, values in joined.items():
        if name.endswith(suffix):
            continue
        parts = list(values)
        shapes = joined.get(name + suffix)
        if shapes is not None:
            pieces = np.split(values, np.cumsum(shapes.prod(axis=1))[:-1])
            parts = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
        for record, part in zip(records, parts, strict=True):
            if np.size(part):
                record[name] = part
    return records
