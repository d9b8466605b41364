"""The tables of statistics: means, paired differences and rates."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ladder import wording
from ladder.experiment.config.sweep import Axis
from ladder.experiment.report import certificates
from ladder.experiment.report.grid import Grid, combinations, is_group
from ladder.experiment.report.measures import H_0_ALONE, main_measure, measures, peer_column, told_target
from ladder.experiment.report.rates import rates
from ladder.experiment.report.statistics import SEEDS, Comparison, compare, estimate
from ladder.experiment.report.tables.runs import certificate_columns, main_columns, run_values
from ladder.experiment.report.tables.table import (
    Table,
    View,
    heading,
    intervals,
    key_columns,
    value_columns,
    with_errors,
)

_ALL_PAIRS_UP_TO = 16  # values of an axis; beyond it the pairs would outnumber the runs many times over
_DIFFERENCE_COLUMNS = (
    "first second measure pairs first_mean second_mean difference difference_se difference_lower difference_upper "
    "ratio ratio_lower ratio_upper verdict same_samples"
)
_RATE_COLUMNS = "against measure rate rate_se rate_lower rate_upper theory rate_last points runs interval_from"


def _keys(axes: Sequence[Axis]) -> list[str]:
    return [key for axis in axes for key in axis.columns]


def _mean_frame(grid: Grid) -> pd.DataFrame:
    settings = combinations(grid.setting_axes)
    columns: dict[str, Any] = {key: [each[key] for each in settings] for key in _keys(grid.setting_axes)}
    columns["runs"] = grid.done[grid.by_setting].sum(SEEDS)
    for name, values in run_values(grid).items():
        if values.dtype.kind == "f":
            found = estimate(values[grid.by_setting])
            columns |= {f"{name}_mean": found.mean, f"{name}_se": found.error}
    return pd.DataFrame(columns)


def _mean_view(grid: Grid, frame: pd.DataFrame, headings: Mapping[str, str]) -> View:
    counts = value_columns(frame, ["runs"]) if grid.seeds > 1 or not grid.done.all() else {}
    means = {
        words: with_errors(frame[f"{name}_mean"], frame[f"{name}_se"])
        for name, words in headings.items()
        if f"{name}_mean" in frame
    }
    return View(key_columns(frame, _keys(grid.setting_axes)), counts | means)


def paper_view(grid: Grid) -> View:
    """The few means that a paper would print."""
    headings = {name: heading(name) for name in main_columns(grid) if not name.startswith("coverage")}
    # A certificate on a clipped error would be misread beside the whole one.
    if certificates.all_on_risk(grid):
        headings["certificate"] = certificate_columns(grid)["certificate"]
    return _mean_view(grid, _mean_frame(grid), headings)


def mean_table(grid: Grid) -> Table:
    frame = _mean_frame(grid)
    names = [*main_columns(grid), *(peer_column(each.column, peer) for each in measures(grid) for peer in each.peers)]
    headings = {name: heading(name) for name in names} | certificate_columns(grid)
    caption = "A row for each setting: the mean ± its standard error, over the runs that finished." + told_target(grid)
    return Table("means", "Means", caption, frame, _mean_view(grid, frame, headings))


def _pairs(count: int) -> list[tuple[int, int]]:
    if count <= _ALL_PAIRS_UP_TO:
        return list(itertools.combinations(range(count), 2))
    return list(itertools.pairwise(range(count)))


def _compared(found: Comparison, labels: Sequence[dict[str, object]], measure: str, shared: Any) -> pd.DataFrame:
    """A row for each comparison that has a pair of runs. `shared` says where both sides had the same samples."""
    difference, ratio = found.difference, found.log_ratio
    verdicts = np.select(
        [found.sign < 0, found.sign > 0, found.judged],
        ["second is lower", "first is lower", "within the error"],
        "no error to judge by",
    )
    with np.errstate(over="ignore"):
        ratios = np.exp([ratio.mean, ratio.lower, ratio.upper])
    means = (found.first.mean, found.second.mean)
    values = (difference.runs, *means, difference.mean, difference.error, difference.lower, difference.upper, *ratios)
    columns = dict(zip(_DIFFERENCE_COLUMNS.split()[2:], (measure, *values, verdicts, shared), strict=True))
    return pd.DataFrame(labels, dtype=object).assign(**columns)[difference.runs > 0]


def _differences(grid: Grid) -> Iterator[pd.DataFrame]:
    for measure in measures(grid):
        for axis in itertools.filterfalse(is_group, grid.varied):
            indices, names, pairs = grid.indices(axis), grid.point_names(axis), _pairs(len(axis.points))
            first, second = (indices[:, side].reshape(-1, *indices.shape[-2:]) for side in zip(*pairs, strict=True))
            shared = (grid.data_ids[first] == grid.data_ids[second]).all(SEEDS)
            found = compare(measure.values[first], measure.values[second], grid.overlap)
            labels = [
                rest | {"first": names[i], "second": names[j]}
                for rest in combinations(grid.others(axis))
                for i, j in pairs
            ]
            yield _compared(found, labels, measure.column, shared)
        rivals = dict(measure.peers)
        if rivals and measure.untrained is not None and grid.told_target.any():
            rivals[H_0_ALONE] = np.where(grid.told_target, measure.untrained, np.nan)
        for peer, values in rivals.items():
            found = compare(measure.values[grid.by_setting], values[grid.by_setting], grid.overlap)
            labels = [setting | {"first": "ladder", "second": peer} for setting in combinations(grid.varied)]
            yield _compared(found, labels, measure.column, True)


def difference_table(grid: Grid) -> Table:
    keys, parts = _keys(grid.varied), [part for part in _differences(grid) if len(part)]
    frame = (pd.concat(parts) if parts else pd.DataFrame()).reindex(columns=[*keys, *_DIFFERENCE_COLUMNS.split()])
    named = key_columns(frame, keys) | value_columns(frame, ["first", "second"])
    if frame["measure"].nunique() > 1:
        named["measure"] = list(map(heading, frame["measure"]))
    values = value_columns(frame, ["pairs"]) | {
        "second − first": with_errors(frame["difference"], frame["difference_se"]),
        "second / first, 95% interval": intervals(frame["ratio_lower"], frame["ratio_upper"]),
        "verdict": frame["verdict"].tolist(),
        "same samples": ["yes" if each else "no" for each in frame["same_samples"]],
    }
    caption = (
        f"The {main_measure(grid).words} of two settings, or of the ladder and another regressor, "
        f"{grid.repeat} by {grid.repeat}. The difference is a mean ± its standard error. Pairing narrows it most where "
        "both have the same samples."
    ) + told_target(grid)
    return Table("differences", "Paired differences", caption, frame, View(named, values))


def rate_table(grid: Grid) -> Table:
    rows = []
    for rate in rates(grid):
        measure = peer_column(rate.measure.column, rate.peer) if rate.peer else rate.measure.column
        slope = rate.slope
        numbers = np.array([slope.mean, slope.error, slope.lower, slope.upper, rate.theory, rate.last.mean]).tolist()
        source = wording.counted(float(slope.runs), grid.repeat) if rate.over_seeds else "scatter about the line"
        values = (rate.against, measure, *numbers, rate.points, rate.runs, source if slope.margin >= 0 else "")
        rows.append(rate.setting | dict(zip(_RATE_COLUMNS.split(), values, strict=True)))
    keys = [key for key in _keys(grid.varied) if any(key in row for row in rows)]
    frame = pd.DataFrame(rows, columns=[*keys, *_RATE_COLUMNS.split()], dtype=object)
    named = key_columns(frame, keys) | value_columns(frame, ["against"])
    named["measure"] = list(map(heading, frame["measure"]))
    main = {
        "rate": with_errors(frame["rate"], frame["rate_se"]),
        "95% interval": intervals(frame["rate_lower"], frame["rate_upper"]),
    } | value_columns(frame, {"theory": "theory"})
    more = value_columns(frame, {"rate_last": "rate at the end", "runs": "runs", "interval_from": "interval from"})
    caption = (
        "The slope of log(error) on log(samples, width or depth), ± its standard error: at a rate of −0.5, four times "
        "as much halves the error. The rate at the end is that between the last two points, and theory is the rate of "
        "the bounds."
    )
    return Table("rates", "Rates", caption, frame, View(named, main | more), View(named, main))
