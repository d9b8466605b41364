"""A sweep's runs arranged by what they are: settings, each of which is repeated over seeds."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.experiment.config import Experiment
from ladder.experiment.config.outputs import is_seed
from ladder.experiment.config.sweep import Axis
from ladder.experiment.report.labels import Labels, setting
from ladder.experiment.report.statistics import SEEDS
from ladder.experiment.report.summary import Summary

STOPPED = "stopped"  # the status of a run that has all the levels that --until-level asks for, and lacks others


def as_number(label: object) -> float:
    try:
        value = float(str(label))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def is_group(axis: Axis) -> bool:
    """The groups of a file's rows: different curves, not different ways to learn one. They change no setting."""
    return not any(axis.points)


def numbers(axis: Axis) -> Floats:
    """The axis's first key as numbers, NaN for a name. All are NaN if the axis is better read as a list of cases."""
    values = np.array([as_number(label) for label in next(iter(axis.columns.values()))])
    known = values[np.isfinite(values)]
    fewest = 2 if len(axis.columns) == 1 else 3  # two bundles of settings are two cases, not a trend
    ordered = known.size >= fewest and np.unique(known).size == known.size and not is_group(axis)
    return values if ordered else values * np.nan


def combinations(axes: Sequence[Axis]) -> list[dict[str, object]]:
    """The values of the keys at each combination of the axes' points, with the last axis varying fastest."""
    points = [[axis.at(i) for i in range(len(axis.points))] for axis in axes]
    return [{key: value for part in parts for key, value in part.items()} for parts in itertools.product(*points)]


class Grid:
    """Values come as arrays of (line, point of one axis, any dimension of their own, the two kinds of seed).

    The axis is `x` unless another is asked for, and there is a line for each combination of the rest.
    """

    def __init__(self, summary: Summary, experiment: Experiment) -> None:
        self.summary, self.experiment = summary, experiment
        self.seed_axes = [axis for axis in experiment.axes if is_seed(axis)]
        self.setting_axes = [axis for axis in experiment.axes if not is_seed(axis)]
        self.varied = [axis for axis in self.setting_axes if len(axis.points) > 1]
        ordered = [axis for axis in self.varied if np.isfinite(numbers(axis)).any()]
        self.x = next(iter(ordered or self.varied), None)
        self.seeds = math.prod(len(axis.points) for axis in self.seed_axes)
        self.done = np.isin(summary["status"].values, ("done", STOPPED))
        self.labels = Labels(experiment.labels)

    def others(self, along: Axis | None = None) -> list[Axis]:
        return [axis for axis in self.varied if axis is not (along or self.x)]

    def _arrange(self, order: Sequence[Axis], shape: tuple[int, ...]) -> Integers:
        axes = self.experiment.axes
        names = [axis.name for axis in axes]
        indices = np.arange(self.done.size).reshape([len(axis.points) for axis in axes])
        seeds = [*(len(axis.points) for axis in self.seed_axes), 1, 1][:2]
        return indices.transpose([names.index(axis.name) for axis in (*order, *self.seed_axes)]).reshape(*shape, *seeds)

    @cached_property
    def by_setting(self) -> Integers:
        """The runs' indices as (setting, the two kinds of seed), with the settings in the config's order."""
        return self._arrange(self.setting_axes, (-1,))

    def one_of_each_setting(self) -> list[int]:
        """The index of a finished run, for each setting that has one."""
        firsts = (
            int(repeats[self.done[repeats].argmax()]) for repeats in self.by_setting.reshape(len(self.by_setting), -1)
        )
        return [index for index in firsts if self.done[index]]

    def indices(self, along: Axis | None = None) -> Integers:
        along = along or self.x
        order = sorted(self.setting_axes, key=lambda axis: axis is along)
        return self._arrange(order, (-1, len(along.points) if along else 1))

    def has(self, name: str) -> bool:
        return name in self.summary and bool(np.isfinite(self.summary[name].values).any())

    def column(self, name: str) -> Floats:
        """A value for each run, in the summary's order; NaN if no run has it."""
        return self.summary[name].values if name in self.summary else np.full(self.done.size, np.nan)

    def values(self, name: str, along: Axis | None = None) -> Floats:
        return np.moveaxis(self.column(name)[self.indices(along)], (2, 3), SEEDS)

    def line_names(self, along: Axis | None = None) -> list[str]:
        return [setting(values) for values in combinations(self.others(along))]

    def point_names(self, along: Axis | None = None) -> list[str]:
        along = along or self.x
        return [setting(values) for values in combinations([along] if along else [])]

    def setting_names(self) -> list[str]:
        return [setting(values) for values in combinations(self.varied)]

    @cached_property
    def data_ids(self) -> np.ndarray:
        return np.array([run.data_id for run in self.experiment.runs])

    def preset_of(self, indices: Integers) -> str | None:
        """That of these runs, or None if they have several."""
        presets = {self.experiment.runs[index].settings.preset for index in indices.flat}
        return presets.pop() if len(presets) == 1 else None

    @cached_property
    def told_target(self) -> np.ndarray:
        """For each run, whether its method is given the true curve, as no peer is."""
        return np.array([run.recipe.method.needs_target for run in self.experiment.runs])

    @cached_property
    def on_file(self) -> bool:
        return any(run.settings.data is not None for run in self.experiment.runs)

    @cached_property
    def overlap(self) -> float:
        """Held-out rows over training rows, if the seeds are splits of a file, and otherwise 0."""
        shares = [run.settings.holdout for run in self.experiment.runs if run.settings.data is not None]
        return max(shares) / (1 - max(shares)) if shares and not self.seeds_share_data else 0.0

    @cached_property
    def seeds_share_data(self) -> bool:
        ids = self.data_ids[self.by_setting]
        return self.seeds > 1 and bool((ids == ids[:, :1, :1]).all())

    @property
    def repeat(self) -> str:
        """What one more seed is."""
        if sum(len(axis.points) > 1 for axis in self.seed_axes) > 1:
            return "run"
        return "split" if self.overlap else "seed"
