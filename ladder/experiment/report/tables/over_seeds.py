"""The tables of statistics: means, paired differences and rates."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ladder import wording
from ladder.experiment.report import certificates
from ladder.experiment.report.grid import Grid, is_group
from ladder.experiment.report.measures import H_0_ALONE, main_measure, measures, peer_column, told_target
from ladder.experiment.report.rates import Rate, rates
from ladder.experiment.report.statistics import SEEDS, Comparison, compare, estimate
from ladder.experiment.report.tables.runs import certificate_columns, main_columns, run_values
from ladder.experiment.report.tables.table import (
    Table,
    View,
    after_swept,
    heading,
    intervals,
    swept_view,
    value_columns,
    with_errors,
)

_ALL_PAIRS_UP_TO = 16  # values of an axis; beyond it the pairs would outnumber the runs many times over
_RATE_COLUMNS = (
    "against measure rate rate_se rate_lower rate_upper theory rate_last points runs interval_from best rate_untrained"
)


def _mean_frames(grid: Grid) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each setting's swept values, and its means."""
    columns: dict[str, Any] = {"runs": grid.done[grid.by_setting].sum(SEEDS)}
    for name, values in run_values(grid).items():
        if values.dtype.kind == "f":
            means = estimate(values[grid.by_setting])
            columns |= {f"{name}_mean": means.mean, f"{name}_se": means.error}
    subjects = certificates.subjects(grid)[grid.by_setting]
    columns["certificate_covers"] = [max(of_setting.flat, key=len) for of_setting in subjects]
    return grid.swept(grid.by_setting[:, 0, 0], grid.setting_axes), pd.DataFrame(columns)


def _mean_view(grid: Grid, swept: pd.DataFrame, frame: pd.DataFrame, headings: Mapping[str, str]) -> View:
    counts = value_columns(frame, ["runs"]) if grid.seeds > 1 or not grid.done.all() else {}
    means = {
        words: with_errors(frame[f"{name}_mean"], frame[f"{name}_se"])
        for name, words in headings.items()
        if f"{name}_mean" in frame
    }
    return View(swept_view(grid, swept), counts | means)


def paper_view(grid: Grid) -> View:
    """The few means that a paper would print."""
    headings = {name: heading(name) for name in main_columns(grid) if not name.startswith("coverage")}
    # A certificate on a clipped error would be misread beside the whole one.
    if not certificates.on_other_error(grid).any():
        headings |= certificate_columns(grid)
    return _mean_view(grid, *_mean_frames(grid), headings)


def mean_table(grid: Grid) -> Table:
    swept, frame = _mean_frames(grid)
    of_peers = [peer_column(measure.column, peer) for measure in measures(grid) for peer in measure.peers]
    headings = {name: heading(name) for name in (*main_columns(grid), *of_peers)} | certificate_columns(grid)
    caption = "A row for each setting: the mean ± its standard error, over the runs that finished." + told_target(grid)
    return Table("means", "Means", caption, after_swept(swept, frame), _mean_view(grid, swept, frame, headings))


def _pairs(count: int) -> list[tuple[int, int]]:
    if count <= _ALL_PAIRS_UP_TO:
        return list(itertools.combinations(range(count), 2))
    return list(itertools.pairwise(range(count)))


def _compared(comparison: Comparison, first: Any, second: Any, measure: str, same_samples: Any) -> pd.DataFrame:
    difference, log_ratio = comparison.difference, comparison.log_ratio
    with np.errstate(over="ignore"):
        ratio, ratio_lower, ratio_upper = np.exp([log_ratio.mean, log_ratio.lower, log_ratio.upper])
    verdict = np.select(
        [comparison.sign < 0, comparison.sign > 0, comparison.judged],
        ["second is lower", "first is lower", "within the error"],
        "no error to judge by",
    )
    columns = {
        "first": first,
        "second": second,
        "measure": measure,
        "pairs": difference.runs,
        "first_mean": comparison.first.mean,
        "second_mean": comparison.second.mean,
        "difference": difference.mean,
        "difference_se": difference.error,
        "difference_lower": difference.lower,
        "difference_upper": difference.upper,
        "ratio": ratio,
        "ratio_lower": ratio_lower,
        "ratio_upper": ratio_upper,
        "verdict": verdict,
        "same_samples": same_samples,
    }
    return pd.DataFrame(columns)


def _differences(grid: Grid) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The swept values that the two sides share, and their comparisons."""
    none = np.zeros((0, 1, 1))
    yield grid.swept(np.zeros(0, int), grid.varied), _compared(compare(none, none), "", "", "", True)  # the columns
    for measure in measures(grid):
        for axis in itertools.filterfalse(is_group, grid.varied):
            lines, names = grid.indices(axis), np.array(grid.point_names(axis))
            sides = np.array(_pairs(len(axis.points))).T
            first, second = (lines[:, side].reshape(-1, *lines.shape[-2:]) for side in sides)
            first_names, second_names = (np.tile(names[side], len(lines)) for side in sides)
            same_samples = (grid.data_ids[first] == grid.data_ids[second]).all(SEEDS)
            comparison = compare(measure.values[first], measure.values[second], grid.overlap)
            rows = _compared(comparison, first_names, second_names, measure.column, same_samples)
            yield grid.swept(first[:, 0, 0], grid.others(axis)), rows
        rivals = dict(measure.peers)
        if rivals and measure.untrained is not None and grid.told_target.any():
            rivals[H_0_ALONE] = np.where(grid.told_target, measure.untrained, np.nan)
        for peer, values in rivals.items():
            comparison = compare(measure.values[grid.by_setting], values[grid.by_setting], grid.overlap)
            rows = _compared(comparison, "ladder", peer, measure.column, True)
            yield grid.swept(grid.by_setting[:, 0, 0], grid.varied), rows


def difference_table(grid: Grid) -> Table:
    swept, frame = (pd.concat(parts, ignore_index=True) for parts in zip(*_differences(grid), strict=True))
    paired = frame["pairs"] > 0
    swept, frame = swept[paired].reset_index(drop=True), frame[paired]
    named = value_columns(frame, {side: wording.giving_way(side, swept) for side in ("first", "second")})
    if frame["measure"].nunique() > 1:
        named["measure"] = list(map(heading, frame["measure"]))
    values = value_columns(frame, ["pairs"]) | {
        "second − first": with_errors(frame["difference"], frame["difference_se"]),
        "second / first, 95% interval": intervals(frame["ratio_lower"], frame["ratio_upper"]),
        "verdict": frame["verdict"].tolist(),
        "same samples": ["yes" if same else "no" for same in frame["same_samples"]],
    }
    caption = (
        f"The {main_measure(grid).words} of two settings, or of the ladder and another regressor, "
        f"{grid.repeat} by {grid.repeat}. The difference is a mean ± its standard error.{told_target(grid)}"
    )
    view = View(swept_view(grid, swept) | named, values)
    return Table("differences", "Paired differences", caption, after_swept(swept, frame), view)


def _rate_row(grid: Grid, rate: Rate) -> dict[str, object]:
    row: dict[str, object] = {
        "against": rate.against,
        "measure": peer_column(rate.measure.column, rate.peer) if rate.peer else rate.measure.column,
        "theory": rate.theory,
        "rate_last": float(rate.last.mean),
        "points": rate.points,
        "runs": rate.runs,
        "best": rate.best,
    }
    if rate.turns:
        return row
    slope = rate.slope
    row |= {"rate": float(slope.mean), "rate_se": float(slope.error)}
    row |= {"rate_lower": float(slope.lower), "rate_upper": float(slope.upper)}
    if rate.moves_untrained:
        row["rate_untrained"] = rate.untrained
    if slope.margin >= 0:
        seeds = wording.counted(float(slope.runs), grid.repeat)
        row["interval_from"] = seeds if rate.over_seeds else "scatter about the line"
    return row


def rate_table(grid: Grid) -> Table:
    lines = list(rates(grid, measures(grid)))
    keys = [key for axis in grid.varied for key in axis.columns if any(key in rate.setting for rate in lines)]
    swept = pd.DataFrame([rate.setting for rate in lines], columns=keys, dtype=object)
    frame = pd.DataFrame([_rate_row(grid, rate) for rate in lines], columns=_RATE_COLUMNS.split(), dtype=object)
    named = swept_view(grid, swept) | value_columns(frame, ["against"])
    named["measure"] = list(map(heading, frame["measure"]))
    main = {
        "rate": with_errors(frame["rate"], frame["rate_se"]),
        "95% interval": intervals(frame["rate_lower"], frame["rate_upper"]),
    } | value_columns(frame, {"rate_untrained": "rate before training", "best": "least at", "theory": "theory"})
    more = value_columns(frame, {"rate_last": "rate at the end", "runs": "runs", "interval_from": "interval from"})
    caption = (
        "The slope of log(error) on log(samples, width or depth), ± its standard error: at a rate of −0.5, four times "
        "as much halves the error. A curve that turns has no rate. The rate at the end is that between the last two "
        "points, and theory is the rate of the bounds."
    )
    return Table("rates", "Rates", caption, after_swept(swept, frame), View(named, main | more), View(named, main))
