"""The rows of a table as observations on y's axis, and a large table as a few hundred cells."""

import heapq
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.fitting.axes import InputAxes
from ladder.fitting.law.estimation import Observations
from ladder.fitting.transforms import Transform

MOST_CELLS = 640  # the correction's cost grows as the cube of this


@dataclass(frozen=True, eq=False)
class Rows:
    """Distinct rows, from the smallest size to the largest. x has a column for each input."""

    x: Floats
    y: Floats
    weight: Floats
    sigma: Floats | None

    @classmethod
    def of(
        cls, x: Floats, y: Floats, size: Floats, weight: Floats | None = None, sigma: Floats | None = None
    ) -> "Rows":
        """A weight counts as that many copies of its row. Copies say which rows matter, but are not fresh evidence."""
        weight = np.ones(y.size) if weight is None else weight
        table = np.column_stack([size, x, y, np.zeros(y.size) if sigma is None else sigma])[weight > 0]
        order = np.lexsort(table.T[::-1])
        firsts = np.flatnonzero(np.append(True, np.diff(table[order], axis=0).any(axis=1)))
        distinct, weights = table[order[firsts]], np.add.reduceat(weight[weight > 0][order], firsts)
        weights = weights / np.exp(np.log(weights).mean())
        return cls(distinct[:, 1:-2], distinct[:, -2], weights, None if sigma is None else distinct[:, -1])

    def __getitem__(self, which: np.ndarray) -> "Rows":
        return Rows(self.x[which], self.y[which], self.weight[which], None if self.sigma is None else self.sigma[which])

    def errors(self, axis: Transform) -> Floats:
        """The known sigma on y's axis, or 1."""
        return np.ones(self.y.size) if self.sigma is None else self.sigma / np.abs(axis.stretch(axis(self.y)))

    def on(self, axis: Transform) -> Observations:
        return Observations(self.x, axis(self.y), self.weight / self.errors(axis) ** 2, self.sigma is not None)


def cells_of(inputs: InputAxes, x: Floats) -> Integers:
    """Each row's cell, numbered in the order of their first rows.

    The widest cell is halved until there are enough, so a row that lies far from the others keeps a cell to itself.
    """
    places = inputs.standard(x)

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
    for number, (_, _, members) in enumerate(sorted(heap, key=lambda each: each[1])):
        cells[members] = number
    return cells
