"""Labelled points, as every part of the package passes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ladder.arrays import Floats
from ladder.problem.ruler import Ruler
from ladder.problem.scales import Scales


@dataclass(frozen=True, eq=False)
class Samples:
    """x and y each have one column, of shape (n,), or several, of shape (n, p)."""

    x: Floats
    y: Floats
    weight: Floats | None = None  # a row counts as this many copies
    sigma: Floats | None = None  # the known standard deviation of y

    @property
    def size(self) -> int:
        return len(self.x)

    def columns(self) -> dict[str, Floats]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def __getitem__(self, rows: Any) -> "Samples":
        return Samples(**{name: values[rows] for name, values in self.columns().items()})

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in parts[0].columns()})

    def by_scale(self, scales: Scales, centre: Ruler | float = 0.0) -> list["Samples"]:
        """The samples below ε, then those of each scale, each in their own order.

        `centre` is what measures x, or for one variable just the point from which it is measured.
        """
        ruler = centre if isinstance(centre, Ruler) else Ruler(centre)
        scale = scales.index(ruler.sizes(self.x)).astype(np.uint8)
        order = np.argsort(scale, kind="stable")
        starts = np.searchsorted(scale[order], np.arange(scales.depth + 2))
        return [self[order[starts[k] : starts[k + 1]]] for k in range(scales.depth + 1)]
