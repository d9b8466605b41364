"""The attributes that programs may read from any `Model`, for those that are no stack of layers."""

from typing import Any

import numpy as np

from ladder.arrays import Floats


class ModelAttributes:
    """Such a model has no line or formula for its h_0, and its levels add no layer."""

    slope = 0.0
    exact_base: Any = None
    frames: tuple[Any, ...] = ()

    def layer(self, level: int, value: Floats, position: Floats) -> Floats:
        return np.zeros_like(value)
