"""Names for the array types in signatures, and what stored arrays need."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]


def described(long_name: str, *dims: str, **options: Any) -> Any:
    """A dataclass field that says what it is, and along which dimensions, when it is stored."""
    return field(metadata={"long_name": long_name, "dims": dims}, **options)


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
