"""The rows of a table as observations on y's axis, and a large table as a few hundred cells."""

import heapq
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.errors import LadderError
from ladder.fitting.axes import InputAxes
from ladder.fitting.law.estimation import Observations
from ladder.fitting.rows import Rows
from ladder.fitting.transforms import Kind, Transform

MOST_CELLS = 640  # the correction's cost grows as the cube of this
_APART = 1e9  # stretches an input of labels, so that cells part them before anything else


@dataclass(frozen=True, eq=False)
class LawRows:
    """Distinct rows, from the smallest size to the largest. x has a column for each input."""

    x: Floats
    y: Floats
    weight: Floats
    count: Floats  # the observations that each stands for
    sigma: Floats | None
    repeats: Floats | float = 1.0  # how often each stood in the table, which counts if the user gives the errors

    @classmethod
    def of(cls, rows: Rows, sizes: Floats, errors: str | None = None) -> "LawRows":
        if not rows.size:
            raise LadderError("there are no rows to fit")
        unknown = np.isnan(rows.sigma)
        if unknown.any() and not unknown.all():
            raise LadderError("some rows have a sigma and others have none: give it for all or for none")
        table = np.column_stack([sizes, rows.x, rows.y, np.nan_to_num(rows.sigma)])
        rows = rows[np.lexsort(table.T[::-1])]
        repeats = replace(rows, weight=np.ones(rows.size)).merged().weight
        rows = rows.merged()
        copies = rows.weight if errors == "counts" else rows.copies()
        count = copies if errors == "counts" or rows.are_tallies() else rows.count
        return cls(rows.x.reshape(rows.size, -1), rows.y, copies, count, None if unknown.all() else rows.sigma, repeats)

    def __getitem__(self, which: np.ndarray) -> "LawRows":
        return LawRows(**{name: part[which] if np.ndim(part) else part for name, part in vars(self).items()})

    def errors(self, axis: Transform) -> Floats:
        """The known sigma on y's axis, or 1."""
        return np.ones(self.y.size) if self.sigma is None else self.sigma / np.abs(axis.stretch(axis(self.y)))

    def on(self, axis: Transform) -> Observations:
        if axis.kind == Kind.ROOT:
            return Observations(self.x, axis(self.y), self.weight, True, self.count, counted=self.y)
        precision = self.weight / self.errors(axis) ** 2
        return Observations(self.x, axis(self.y), precision, self.sigma is not None, self.count)


def cells_of(inputs: InputAxes, x: Floats) -> Integers:
    """Each row's cell, numbered in the order of their first rows.

    The widest cell is halved until there are enough, so a row that lies far from the others keeps a cell to itself.
    """
    places = inputs.standard(x)
    places[:, inputs.labelled] *= _APART

    def entry(members: Integers) -> tuple[float, int, Integers]:
        return -float(np.ptp(places[members], axis=0).max()), int(members[0]), members

    heap = [entry(np.arange(len(x)))]
    while len(heap) < MOST_CELLS and heap[0][0] < -1e-9:
        members = heapq.heappop(heap)[2]
        along = places[members, np.ptp(places[members], axis=0).argmax()]
        below = along <= (along.min() + along.max()) / 2
        heapq.heappush(heap, entry(members[below]))
        heapq.heappush(heap, entry(members[~below]))
    cells = np.empty(len(x), int)
    for number, (_, _, members) in enumerate(sorted(heap, key=lambda cell: cell[1])):
        cells[members] = number
    return cells
