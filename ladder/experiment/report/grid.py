"""A sweep's runs arranged by what they are: settings, each of which is repeated over seeds."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ladder.arrays import Floats, Integers
from ladder.experiment.config import Experiment
from ladder.experiment.config.outputs import is_seed
from ladder.experiment.config.run import columns_of
from ladder.experiment.config.sweep import Axis, Label
from ladder.experiment.report.labels import Labels, setting
from ladder.experiment.report.statistics import SEEDS, estimate
from ladder.experiment.report.summary import Summary
from ladder.wording import between, giving_way, plus_minus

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


def axis_title(axis: Axis) -> str:
    return ", ".join(axis.columns) if is_group(axis) else axis.name


def _in_users_names(experiment: Experiment) -> list[Axis]:
    """Its axes, where that of the groups has a key for each of the file's columns that tell them apart."""
    if not (experiment.axes and is_group(experiment.axes[-1])):
        return list(experiment.axes)
    *swept, groups = experiment.axes
    runs = experiment.runs[: len(groups.points)]
    by = columns_of(runs[0].settings).by
    renamed = [
        replace(axis, columns={giving_way(key, by): labels for key, labels in axis.columns.items()}) for axis in swept
    ]
    labels: dict[str, list[Label]] = {name: [run.group[i] or "(empty)" for run in runs] for i, name in enumerate(by)}
    return [*renamed, replace(groups, columns=labels)]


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
        self.axes = _in_users_names(experiment)
        self.seed_axes = [axis for axis, given in zip(self.axes, experiment.axes, strict=True) if is_seed(given)]
        self.setting_axes = [axis for axis in self.axes if axis not in self.seed_axes]
        self.varied = [axis for axis in self.setting_axes if len(axis.points) > 1]
        ordered = [axis for axis in self.varied if np.isfinite(numbers(axis)).any()]
        self.x = next(iter(ordered or self.varied), None)
        self.seeds = math.prod(len(axis.points) for axis in self.seed_axes)
        self.done = np.isin(summary["status"].values, ("done", STOPPED))
        self.labels = Labels(experiment.labels)

    def others(self, along: Axis | None = None) -> list[Axis]:
        return [axis for axis in self.varied if axis is not (along or self.x)]

    def _arrange(self, order: Sequence[Axis], shape: tuple[int, ...]) -> Integers:
        names = [axis.name for axis in self.axes]
        indices = np.arange(self.done.size).reshape([len(axis.points) for axis in self.axes])
        seeds = [*(len(axis.points) for axis in self.seed_axes), 1, 1][:2]
        return indices.transpose([names.index(axis.name) for axis in (*order, *self.seed_axes)]).reshape(*shape, *seeds)

    @cached_property
    def by_setting(self) -> Integers:
        """The runs' indices as (setting, the two kinds of seed), with the settings in the config's order."""
        return self._arrange(self.setting_axes, (-1,))

    def one_of_each_setting(self) -> list[int]:
        """The index of a finished run, for each setting that has one."""
        settings = self.by_setting.reshape(len(self.by_setting), -1)
        return [int(runs[self.done[runs]][0]) for runs in settings if self.done[runs].any()]

    def swept(self, runs: Integers, axes: Sequence[Axis] | None = None) -> pd.DataFrame:
        """A row for each of these runs, with its values along the axes."""
        places = np.unravel_index(runs, [len(axis.points) for axis in self.axes]) if self.axes else ()
        columns = {
            key: np.array(labels, object)[place]
            for axis, place in zip(self.axes, places, strict=True)
            for key, labels in axis.columns.items()
            if axes is None or axis in axes
        }
        return pd.DataFrame(columns, index=range(len(runs)))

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

    def span(self, values: Floats) -> str:
        """One setting's mean with its error, or the range of several settings' means."""
        means = estimate(values[self.by_setting])
        means = means[means.runs > 0]
        if means.mean.size == 1:
            return plus_minus(float(means.mean[0]), float(means.error[0]))
        return between(means.mean.min(), means.mean.max())

    def line_names(self, along: Axis | None = None) -> list[str]:
        return [setting(values) for values in combinations(self.others(along))]

    def point_names(self, along: Axis | None = None) -> list[str]:
        along = along or self.x
        return [setting(values) for values in combinations([along] if along else [])]

    def name_of(self, run: int) -> str:
        """That of the run's setting."""
        return setting(self.swept(np.array([run]), self.varied).to_dict("index")[0]) if self.varied else ""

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

    @property
    def noun(self) -> str:
        """What one more setting is."""
        return "group" if all(map(is_group, self.varied)) else "setting"

    @property
    def is_backtest(self) -> bool:
        return all(run.settings.data is not None and run.settings.split == "largest" for run in self.experiment.runs)
