"""The `auto` models of format 1. They are loaded and predict, but nothing trains one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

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


class Segments:
    """A pickled model names this class for tables that it had cached. They are dropped when it is loaded."""


def upgrade_level(values: Mapping[str, Any]) -> dict[str, Any]:
    """A level's values from any format, as `Level` takes them. Format 1 also held the state of auto's search."""
    kept = {name: value for name, value in values.items() if name != "memory"}
    return kept | {"family": BandRamp(kept["knots"])} if kept.get("layer") == BAND_RAMP else kept
