"""Labelled points, as every part of the package passes them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ladder.arrays import Floats
from ladder.problem.scales import Scales


@dataclass(frozen=True, eq=False)
class Samples:
    x: Floats
    y: Floats
    weight: Floats | None = None  # a row counts as this many copies
    sigma: Floats | None = None  # the known standard deviation of y

    @property
    def size(self) -> int:
        return self.x.size

    def columns(self) -> dict[str, Floats]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def __getitem__(self, rows: Any) -> "Samples":
        return Samples(**{name: values[rows] for name, values in self.columns().items()})

    def by_scale(self, scales: Scales, centre: float = 0.0) -> list["Samples"]:
        """The samples below ε, then those of each scale of |x − centre|, each in their own order."""
        scale = scales.index(self.x - centre).astype(np.uint8)
        order = np.argsort(scale, kind="stable")
        starts = np.searchsorted(scale[order], np.arange(scales.depth + 2))
        return [self[order[starts[k] : starts[k + 1]]] for k in range(scales.depth + 1)]
