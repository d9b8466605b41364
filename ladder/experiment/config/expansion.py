"""From an experiment's settings and axes to its runs."""

import itertools
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ladder.errors import LadderError, LadderWarning
from ladder.experiment.config.formulas import names_in
from ladder.experiment.config.run import Run, columns_of, resolve
from ladder.experiment.config.settings import GENERATOR_KEYS, PARAMETER, Settings, overlay
from ladder.experiment.config.start import LEVEL_FILE, Start, inherit, read_start
from ladder.experiment.config.sweep import Axis, count_points, describe, require_few_runs, suits_groups, value_of
from ladder.experiment.config.values import validate
from ladder.learning.methods import FOR_DATA
from ladder.storage.file_source import MIN_ROWS, read_groups

# `defaults` describe the generated problem. A data file finds these for itself, unless its experiment gives a target.
_FOUND_FROM_DATA = ("x_max", "x_min", "beta", "depth", "base", "preset", "width")
_NEED_A_TARGET = ("test_distribution", "forecast")


class Expansion:
    """Takes a config's experiments in order, as one may grow from an earlier one."""

    def __init__(self, defaults: Mapping[str, Any], results: Path, check: bool) -> None:
        self.defaults, self.results, self.check = defaults, results, check
        self.notes: dict[str, list[str]] = {}  # by experiment
        self._run_count = 0
        self._earlier: dict[str, tuple[tuple[Axis, ...], tuple[Run, ...]]] = {}

    def add(
        self, name: str, given: Mapping[str, Any], axes: tuple[Axis, ...]
    ) -> tuple[tuple[Axis, ...], tuple[Run, ...]]:
        """The experiment's axes, with one more if its file has groups, and its runs."""
        runs: list[Run] = []
        notes = self.notes[name] = []
        groups: list[tuple[str, ...]] | None = None
        for parts in itertools.product(*(axis.points for axis in axes)):
            point = {key: value for part in parts for key, value in part.items()}
            try:
                settings, start = self._settings(overlay(given, point))
                in_file = self._groups(settings, notes)
                if groups not in (None, in_file):
                    raise LadderError("its data files have different groups, so they need an experiment each")
                groups = in_file
                require_few_runs(self._run_count + count_points(axes) * len(groups))
                runs += [self._resolve(settings, group, start) for group in groups]
            except LadderError as error:
                raise LadderError(f"with {describe(point)}, {error}" if point else str(error)) from None
        self._run_count += len(runs)
        _check_swept_parameters(axes, runs)
        if groups and groups != [()]:
            axes = (*axes, _group_axis(columns_of(runs[0].settings).by, groups, axes))
        self._earlier[name] = (axes, tuple(runs))
        return self._earlier[name]

    def _resolve(self, settings: Settings, group: tuple[str, ...], start: Start | None) -> Run:
        try:
            return resolve(settings, self.check, group, start)
        except LadderError as error:
            raise LadderError(f"in the group {', '.join(group)!r}, {error}" if group else str(error)) from None

    def _settings(self, given: Mapping[str, Any]) -> tuple[Settings, Start | None]:
        defaults = dict(self.defaults)
        if given.get("data") is not None and defaults.get("data") is None:
            dropped = [*GENERATOR_KEYS, *(() if given.get("target") else (*_FOUND_FROM_DATA, *_NEED_A_TARGET))]
            defaults = {key: value for key, value in defaults.items() if key not in dropped}
        merged = overlay(defaults, given)
        if merged.get("data") is not None and merged.get("target") is None:
            merged = {"preset": FOR_DATA} | merged
        settings = validate(Settings, merged)
        if settings.start_from is None:
            return settings, None
        start = self._start(settings.start_from, settings)
        return validate(Settings, inherit(start.settings, defaults, given)), start

    def _start(self, source: str, settings: Settings) -> Start:
        """A level that this config makes is known before it exists, and comes first in the plan."""
        if source in self._earlier:
            run = self._partner(source, settings)
            return self._planned_start(run, run.scales.depth)
        named = LEVEL_FILE.fullmatch(source)
        if named and os.path.abspath(Path(source).parents[2]) == os.path.abspath(self.results):  # noqa: PTH100
            for run in (run for _, runs in self._earlier.values() for run in runs):
                if run.run_id == named["run"] and run.inherited < int(named["level"]) <= run.scales.depth:
                    return self._planned_start(run, int(named["level"]))
        return read_start(source, (settings.preset, settings.layer or ""))

    def _planned_start(self, run: Run, level: int) -> Start:
        file = str(self.results / "runs" / run.run_id / f"level_{level}.nc")
        return Start(file, f"{run.run_id}/{level}", "", run.scales, level, run.training_settings)

    def _partner(self, name: str, settings: Settings) -> Run:
        """The run of that experiment whose swept settings are this run's."""
        axes, runs = self._earlier[name]
        keys = [key for axis in axes for key in axis.points[0]]
        alike = [run for run in runs if all(value_of(run.settings, key) == value_of(settings, key) for key in keys)]
        if len(runs) > 1 and len(alike) != 1:
            raise LadderError(
                f"start_from names {name!r}, which has {len(runs)} runs, and {len(alike)} of them share this run's "
                f"{' and '.join(keys) or 'settings'}: sweep the same values here, or name one level's file"
            )
        return (alike or runs)[0]

    def _groups(self, settings: Settings, notes: list[str]) -> list[tuple[str, ...]]:
        if settings.data is None or not settings.data.by:
            return [()]
        with warnings.catch_warnings(action="ignore", category=LadderWarning):  # the samples' job gives them
            sizes = {name: group.rows.used for name, group in read_groups(columns_of(settings)).items()}
        small = [", ".join(name) for name, size in sizes.items() if size < MIN_ROWS]
        if len(small) == len(sizes):
            raise LadderError(f"no group of {settings.data.file} has the {MIN_ROWS} rows that a held-out error needs")
        note = f"these groups of {settings.data.file} have under {MIN_ROWS} rows, and are left out: {'; '.join(small)}"
        if small and note not in notes:
            notes.append(note)
        return [name for name, size in sizes.items() if size >= MIN_ROWS]


def _check_swept_parameters(axes: Sequence[Axis], runs: Sequence[Run]) -> None:
    swept = [key for axis in axes for key in axis.columns if key.startswith(PARAMETER)]
    for key in swept:
        if not any(key.removeprefix(PARAMETER) in names_in(run.settings) for run in runs):
            raise LadderError(f"{key} is swept, but no formula uses it")


def _group_axis(by: tuple[str, ...], groups: Sequence[tuple[str, ...]], others: Sequence[Axis]) -> Axis:
    """Named after the column, unless that name is taken or would not do for a netCDF dimension."""
    taken = {key for axis in others for key in (axis.name, *axis.columns)}
    usable = len(by) == 1 and by[0] not in taken and suits_groups(by[0])
    name = by[0] if usable else "group"
    if name in taken:
        raise LadderError("the groups' axis is named 'group', so no zip axis can be")
    return Axis(name, ({},) * len(groups), {name: [", ".join(group) or "(empty)" for group in groups]})
