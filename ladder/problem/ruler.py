"""The size of a sample, which decides its scale."""

from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.problem.frame import TableFrame


@dataclass(frozen=True)
class Ruler:
    """One variable is measured by its distance from `centre`. Several lie along x's last axis, and have a `norm`."""

    centre: float = 0.0
    columns: int = 1
    norm: float = 2.0
    frame: TableFrame | None = None  # of several variables
    labelled: tuple[int, ...] = ()  # the columns that only number some labels, and so have no size

    def in_frame(self, frame: TableFrame | None) -> "Ruler":
        """The unit of one variable is always 1."""
        if frame is None:
            return self
        return replace(self, centre=self.centre + frame.centre[0]) if self.columns == 1 else replace(self, frame=frame)

    def sizes(self, x: Floats) -> Floats:
        """The size of each sample. Every scale is found from this."""
        if self.columns == 1:
            return np.abs(x - self.centre)
        rows = self.frame.place(self.rows(x)) if self.frame else self.rows(x)
        return np.linalg.norm(rows, self.norm, axis=1).reshape(x.shape[:-1])

    def by_label(self, x: Floats) -> list[np.ndarray]:
        """The indices of each label's samples; without labels, those of all."""
        if not self.labelled:
            return [np.arange(len(x))]
        keys, which = np.unique(x[:, self.labelled], axis=0, return_inverse=True)
        return [np.flatnonzero(which == index) for index in range(len(keys))]

    def largest(self, x: Floats, share: float) -> np.ndarray:
        """Which are the largest `share` of each label's samples. No size is parted, and two sizes are left."""
        chosen, all_sizes = np.zeros(len(x), bool), self.sizes(x)
        for rows in self.by_label(x):
            sizes = all_sizes[rows]
            cut = np.sort(sizes)[-max(1, min(round(sizes.size * share), sizes.size - 2))]
            chosen[rows] = sizes >= cut if np.unique(sizes[sizes < cut]).size >= 2 else sizes > cut
        return chosen

    def along(self, x: Floats) -> Floats:
        """The samples on one line from the origin: x itself if it is one variable, and else its size."""
        return x - self.centre if self.columns == 1 else self.sizes(x)

    def rows(self, x: Floats) -> Floats:
        """Points in any arrangement, as a list: of shape (n,) for one variable, and (n, columns) for several."""
        if self.columns == 1:
            return x.ravel()
        if x.shape[-1:] != (self.columns,):
            raise LadderError(f"each point needs {self.columns} values, along the last axis, but x has shape {x.shape}")
        return x.reshape(-1, self.columns)

    def arrangement(self, x: Floats) -> tuple[int, ...]:
        """The shape of an array with one number for each point."""
        return x.shape if self.columns == 1 else x.shape[:-1]


def distances(a: Floats, b: Floats) -> Floats:
    """The error of each row of predictions: absolute for one column, and Euclidean for several."""
    difference = a - b
    return np.abs(difference) if difference.ndim == 1 else np.linalg.norm(difference, axis=1)
