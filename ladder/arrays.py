"""Names for the array types in signatures, and for the fields that hold stored arrays."""

from dataclasses import field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]


def described(long_name: str, *dims: str, **options: Any) -> Any:
    """A dataclass field that says what it is, and along which dimensions, when it is stored."""
    return field(metadata={"long_name": long_name, "dims": dims}, **options)
