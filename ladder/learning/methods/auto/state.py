"""What an `auto` model holds: the cells so far, and the curve as it stood after each level."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ladder.arrays import Floats, described
from ladder.fitting.curve.cells import Cells
from ladder.fitting.curve.curve import Curve
from ladder.fitting.curve.lawful import FoundLaw
from ladder.fitting.curve.solve import Solution


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What h_0 or one level added, and the curve through all the samples so far, solved when it is asked for."""

    cells: Cells
    least_x: float  # of all the samples so far, from the origin; ∞ if there are none
    greatest_x: float
    solve: Callable[[], Solution]

    @classmethod
    def solved(cls, cells: Cells, least_x: float, greatest_x: float, solution: Solution) -> "Snapshot":
        return cls(cells, least_x, greatest_x, lambda: solution)

    @cached_property
    def solution(self) -> Solution:
        return self.solve()


Stage = Snapshot  # the name that pickles hold


@dataclass(frozen=True, eq=False)
class State:
    """The snapshots, and the same laid end to end as a file holds them. Each form is made from the other on demand.

    A file calls a snapshot a stage. The fields of `Cells` and `Curve` keep their meanings.
    """

    cells: Floats = described("number of cells that the stage added; stage 0 is h_0", "stage")
    cell_x: Floats = described("x of the cell, from the origin", "cell")
    cell_y: Floats = described("y of the cell, from the origin", "cell")
    cell_weight: Floats = described("sum of the weights of the cell's samples", "cell")
    cell_count: Floats = described("number of different samples in the cell", "cell")
    cell_sigma: Floats = described("known standard deviation of one of the cell's samples, or NaN", "cell")
    least_x: Floats = described("least x seen up to the stage, from the origin", "stage")
    greatest_x: Floats = described("greatest x seen up to the stage, from the origin", "stage")
    log_evidence: Floats = described("log evidence of the samples up to the stage", "stage")
    node_count: Floats = described("number of nodes of the stage's curve", "stage")
    x_kind: Floats = described("axis t of x: 0 for x/unit, 1 for its log, 2 for its asinh", "stage")
    x_unit: Floats = described("unit of x", "stage")
    y_kind: Floats = described("axis z of y: 0 for y/unit, 1 for its log, 2 for its asinh", "stage")
    y_unit: Floats = described("unit of y", "stage")
    freedom: Floats = described("degrees of freedom of the standard errors", "stage")
    direction: Floats = described("the sign that dz/dt is known to have, or 0", "stage")
    least_y: Floats = described("the lower limit of y, from the origin", "stage")
    greatest_y: Floats = described("the upper limit of y, from the origin", "stage")
    law: np.ndarray = described("the law that the samples follow, with its constants, in JSON; or null", "stage")
    quantiles: Floats = described("a label's error over its noise, at normal scores from -4 to 4", "stage", "score")
    nodes: Floats = described("t at the node", "node")
    values: Floats = described("z at the node", "node")
    slopes: Floats = described("dz/dt at the node", "node")
    spread: Floats = described("standard error of z", "node")
    slope_spread: Floats = described("standard error of dz/dt", "node")
    correlation: Floats = described("correlation of the errors of z and dz/dt", "node")
    noise: Floats = described("standard deviation of a label's z", "node")

    @classmethod
    def of(cls, snapshots: list[Snapshot]) -> "State":
        state = object.__new__(cls)
        vars(state)["snapshots"] = snapshots
        return state

    @classmethod
    def restored(cls, arrays: Mapping[str, np.ndarray]) -> "State":
        """A file leaves out empty arrays."""
        return cls(**{f"cell_{each.name}": np.empty(0) for each in fields(Cells)} | _completed(arrays))

    def __getattr__(self, name: str) -> Floats:
        if name not in self.__dataclass_fields__:
            raise AttributeError(name)
        vars(self).update(_end_to_end(self.snapshots))
        return vars(self)[name]

    def __getstate__(self) -> dict[str, Floats]:
        """A pickle holds every curve solved, so that its answers do not depend on the version that opens it."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __setstate__(self, arrays: Mapping[str, np.ndarray]) -> None:
        vars(self).update(_completed(arrays))

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        cells = Cells(*(getattr(self, f"cell_{each.name}") for each in fields(Cells)))
        cell_edges, node_edges = (np.append(0, np.cumsum(each)).astype(int) for each in (self.cells, self.node_count))
        found = []
        for k in range(self.cells.size):
            nodes = slice(*node_edges[k : k + 2])
            table = {
                each.name: getattr(self, each.name)[nodes if each.name in _BY_NODE else k] for each in fields(Curve)
            }
            law = json.loads(self.law[k])
            solution = Solution(Curve(**table), self.log_evidence[k], law=law and FoundLaw(**law))
            own = cells[slice(*cell_edges[k : k + 2])]
            found.append(Snapshot.solved(own, self.least_x[k], self.greatest_x[k], solution))
        return found


_BY_NODE = {each.name for each in fields(State) if each.metadata["dims"] == ("node",)}


def _completed(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Format 2 has no limits and no law."""
    absent = {"least_y": -np.inf, "greatest_y": np.inf, "law": json.dumps(None)}
    return {name: np.full(arrays["cells"].size, value) for name, value in absent.items()} | dict(arrays)


def _end_to_end(snapshots: list[Snapshot]) -> dict[str, Floats]:
    cells, curves = Cells.join([each.cells for each in snapshots]), [each.solution.curve for each in snapshots]
    arrays = {f"cell_{name}": values for name, values in vars(cells).items()}
    arrays["cells"] = np.array([each.cells.x.size for each in snapshots])
    arrays["node_count"] = np.array([curve.nodes.size for curve in curves])
    arrays["least_x"] = np.array([each.least_x for each in snapshots])
    arrays["greatest_x"] = np.array([each.greatest_x for each in snapshots])
    arrays["log_evidence"] = np.array([each.solution.log_evidence for each in snapshots])
    arrays["law"] = np.array([json.dumps(each.solution.law, default=vars) for each in snapshots])
    for each in fields(Curve):
        parts = [getattr(curve, each.name) for curve in curves]
        arrays[each.name] = np.concatenate(parts) if each.name in _BY_NODE else np.array(parts)
    return arrays
