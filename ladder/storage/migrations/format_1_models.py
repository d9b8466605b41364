"""The `auto` models of format 1. They are loaded and predict, but nothing trains one."""

from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats

BAND_RAMP = "band_ramp"


@dataclass(frozen=True, eq=False)
class BandRamp:
    """Linear between the knots, where the weights are its values."""

    knots: Floats
    reads_position = True  # its input is x/γ_k, not h_(k−1)

    def apply(self, weights: np.ndarray, position: Floats) -> Floats:
        return np.interp(position, self.knots, weights)
