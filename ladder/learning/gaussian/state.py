"""What a `gaussian` model holds: h_0, each level's layer with its errors and its anchors, and their revision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ladder.arrays import Floats, described, padded, unpadded
from ladder.learning.gaussian.kernel import Axes
from ladder.learning.gaussian.layer import BumpLayer
from ladder.learning.gaussian.process import SparseProcess
from ladder.learning.gaussian.selection import LevelChoice
from ladder.problem.frame import TableFrame

_OF_PROCESSES = [field.name for field in fields(SparseProcess) if field.name != "axes"]
_OF_AXES = [field.name for field in fields(Axes)]


@dataclass(frozen=True, eq=False)
class Step:
    """h_0 or one frozen level. `State` says what each field is."""

    edge: float
    metric: Floats
    centres: Floats
    weights: Floats
    errors: Floats
    choice: LevelChoice
    variance: Floats
    freedom: float
    evidence: Floats
    anchors: Floats
    anchor_copies: Floats

    @property
    def layer(self) -> BumpLayer:
        return BumpLayer(
            self.metric, self.centres, 2**self.choice.log_length, self.weights[1:], bool(self.choice.pulled_back)
        )

    @property
    def constant(self) -> Floats:
        """What it adds to the map's value at the centre. That is in y's own units, and is not dilated."""
        return self.edge * self.weights[0]

    def uncertainty(self, value: Floats, z: Floats) -> Floats:
        """The variance of what it adds, over the noise's."""
        return ((self.errors[0] + replace(self.layer, weights=self.errors[1:])(value, z)) ** 2).sum(axis=1)

    def variance_at(self, edge: float) -> Floats:
        """That of the noise at another scale's outer edge, in that scale's units."""
        return self.variance * (edge / self.edge) ** (2 * self.choice.noise_power - 2)


@dataclass(frozen=True, eq=False)
class State:
    """The steps and the processes, with NaN after each one's own rows and columns."""

    edge: Floats = described("outer edge of the scale, which is the stage's unit; stage 0 is h_0", "stage")
    metric: Floats = described("the layer's input times this is u", "stage", "metric_row", "coordinate")
    centres: Floats = described("u at the centre of each bump", "stage", "centre", "coordinate")
    weights: Floats = described("of the constant, of each coordinate of u, and of each bump", "stage", "feature", "y")
    errors: Floats = described("weights whose outputs' squares add up to the variance", "stage", "feature", "error")
    choice: Floats = described(
        "log2 length, log10 ridge, log10 trust, 1 if pulled back, and the noise's power", "stage", "choice"
    )
    variance: Floats = described("of the noise in each output, at the outer edge", "stage", "y")
    freedom: Floats = described("degrees of freedom of that variance", "stage")
    evidence: Floats = described("log evidence of each output's labels in the scales that it answers for", "stage", "y")
    anchors: Floats = described("x of some of the scale's samples", "stage", "anchor", "coordinate")
    anchor_copies: Floats = described("how many samples each anchor stands for", "stage", "anchor")

    first_trained: int = described("the first level with enough samples; h_0 answers for the scales below it")
    least_size: float = described("below this size, a frozen level's noise shrinks no further")
    y_rank: int = described("1 if y is a list of numbers, and 2 if it is a table")
    bend_by_output: int = described("1 if a forecast's interval allows for the bend in each output's units")
    frame: Floats = described("the centre and the units of the scales, where these were chosen", "frame", "coordinate")

    axes_pin: Floats = described("the innermost sample", "coordinate")
    axes_spread: Floats = described("the deviation of each input", "coordinate")
    axes_units: Floats = described("units in which a typical sample has size 1", "coordinate")
    axes_innermost: float = described("the size of the smallest samples, in those units")
    revised_outputs: Floats = described("the columns of y that the process answers for", "process", "output")
    revised_parameters: Floats = described("of its kernel", "process", "parameter")
    revised_centres: Floats = described("x at the centre of each bump", "process", "bump", "coordinate")
    revised_exits: Floats = described("the bumps passed in each scale that it answers for, from 0", "process", "exit")
    revised_weights: Floats = described("of the constant, the inputs and the white bumps", "process", "term", "output")
    revised_errors: Floats = described("weights whose squares add up to the variance", "process", "term", "column")
    revised_variance: Floats = described("of the noise in each output, at a typical size", "process", "output")
    revised_freedom: Floats = described("degrees of freedom of that variance", "process")

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "State":
        """A file leaves out whatever has no values."""
        return cls(**{field.name: values.get(field.name, np.empty(0)) for field in fields(cls)})

    @classmethod
    def starting(cls, base: Step, frame: TableFrame | None, **others: Any) -> "State":
        placing = np.array([frame.centre, frame.units] if frame else [])
        return cls.of(_stacked([base]) | others | {"frame": placing, "bend_by_output": 1})

    def chosen_frame(self) -> TableFrame | None:
        return TableFrame(*map(tuple, self.frame.tolist())) if self.frame.size else None

    def with_steps(self, steps: Sequence[Step]) -> "State":
        return replace(self, **_stacked(steps))

    def steps(self) -> list[Step]:
        steps = []
        for stage in range(len(self.edge)):
            values: dict[str, Any] = {field.name: unpadded(getattr(self, field.name)[stage]) for field in fields(Step)}
            values["choice"] = LevelChoice(*values["choice"].tolist())
            steps.append(Step(**values))
        return steps

    def with_processes(self, processes: Sequence[SparseProcess]) -> "State":
        """They all have the same axes."""
        values: dict[str, Any] = {f"revised_{name}": np.empty(0) for name in _OF_PROCESSES}
        if processes:
            values = {f"revised_{name}": padded([getattr(one, name) for one in processes]) for name in _OF_PROCESSES}
            values |= {f"axes_{name}": getattr(processes[0].axes, name) for name in _OF_AXES}
        return replace(self, **values)

    def processes(self) -> list[SparseProcess]:
        axes, processes = Axes(*(getattr(self, f"axes_{name}") for name in _OF_AXES)), []
        for index in range(len(self.revised_freedom)):
            values: dict[str, Any] = {name: unpadded(getattr(self, f"revised_{name}")[index]) for name in _OF_PROCESSES}
            values["outputs"] = values["outputs"].astype(int)
            processes.append(SparseProcess(axes, **values))
        return processes


def _stacked(steps: Sequence[Step]) -> dict[str, Any]:
    return {field.name: padded([getattr(step, field.name) for step in steps]) for field in fields(Step)}
