"""Drawing along an axis of a sweep, so that every value of it has a place and every run is accounted for."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ladder import wording
from ladder.arrays import Floats, Integers
from ladder.experiment.config.outputs import rate_key
from ladder.experiment.config.sweep import Axis, text
from ladder.experiment.report.grid import Grid, numbers
from ladder.experiment.report.labels import Labels, varying
from ladder.experiment.report.statistics import SEEDS, estimate
from ladder.experiment.report.tables.table import key_heading
from ladder.fitting.plots import ticks
from ladder.fitting.plots.style import GREY, GUIDE, SLANT, fits_log, folded, whole_ticks

MAX_PANELS = 12
RUNS = "runs"  # the gid of the dots that are single runs
BARS = "bars"  # the gid of the error bars
_STEP_APART = 0.2  # between the values that have no place among the numbers, as a share of the numbers' span
_MOST_TICKS = 6
_MOST_NAMED_TICKS = 40
_MOST_NAMED_GAPS = 8
_MOST_COUNTS = 30  # written on one panel
_CHARACTERS_AN_INCH = 11
_LONGEST_SLANTED = 34  # characters on one line of a label
_SLANTED_HEIGHT = 4.8  # inches, of a figure that has such labels
_RASTER_FROM = 3000  # dots


def _end_to_end(rows: Floats) -> Floats:
    """With a gap after each, so that one line draws them all."""
    return np.pad(rows, ((0, 0), (0, 1)), constant_values=np.nan).ravel()


class XAxis:
    """Numbers lie along it. A zero on a log axis stands apart to their left, and names to their right."""

    def __init__(self, axis: Axis, labels: Labels) -> None:
        self.axis, self.labels = axis, labels
        values = numbers(axis) * (np.nan if labels.lists_points(axis) else 1)
        # On log axes a rate is a slope.
        has_rate = rate_key(axis) == next(iter(axis.columns)) != "depth" and (values > 0).sum() > 2
        self.log = has_rate or fits_log(values[values != 0])
        self.zero = np.flatnonzero(self.log & (values == 0))
        self.named = np.flatnonzero(np.isnan(values))
        joined = np.setdiff1d(np.arange(values.size), [*self.zero, *self.named])
        self.joined = joined[np.argsort(values[joined])]
        self.places = values.copy()
        if self.joined.size:
            self.places[self.zero] = self._beyond(0, np.ones(1))
            self.places[self.named] = self._beyond(-1, np.arange(1, self.named.size + 1, dtype=float))
        else:
            self.places = np.arange(values.size, dtype=float)

    def _beyond(self, end: int, steps: Floats) -> Floats:
        """That many steps outwards from the first (0) or the last (−1) number."""
        near, far = self.places[self.joined[[end, -1 - end]]]
        share = _STEP_APART * steps
        return near * (near / far) ** share if self.log else near + (near - far) * share

    def draw(self, axes: Axes, values: Floats, label: str, dots: bool = False, shift: float = 0, **style: Any) -> None:
        """Means with bars of one standard error, for `values` of (line, point, the two kinds of seed)."""
        means, colour = estimate(values), style["color"]
        x = np.broadcast_to(self.places + shift, means.mean.shape)
        apart = [*self.zero, *self.named]
        if self.joined.size:
            axes.plot(_end_to_end(x[:, self.joined]), _end_to_end(means.mean[:, self.joined]), label=label, **style)
        if apart:
            alone = {"marker": "_", **style, "linestyle": "none", "label": None if self.joined.size else label}
            alone |= {"markersize": 14, "markeredgewidth": 1.5} if alone["marker"] == "_" else {}
            axes.plot(x[:, apart].ravel(), means.mean[:, apart].ravel(), **alone)
        barred = means.error > 0
        if barred.any():
            mean, error = means.mean[barred], means.error[barred]
            axes.vlines(x[barred], mean - error, mean + error, color=colour, linewidth=1.2, gid=BARS)
            # The caps are wider than the marker, so that a bar shorter than the marker still shows.
            ends = np.concatenate([mean - error, mean + error])
            axes.plot(np.tile(x[barred], 2), ends, "_", color=colour, markersize=9, markeredgewidth=0.8, gid=GUIDE)
        if dots:
            known = np.isfinite(values)
            at = np.broadcast_to(x[..., None, None], values.shape)[known]
            faint: dict[str, Any] = {"color": colour, "alpha": 0.35, "markersize": 5, "markeredgewidth": 0}
            axes.plot(at, values[known], ".", gid=RUNS, rasterized=at.size > _RASTER_FROM, zorder=1.5, **faint)
            self._mark_gaps(axes, x, means.mean, means.runs, math.prod(values.shape[-2:]), colour)

    @staticmethod
    def _mark_gaps(axes: Axes, x: Floats, mean: Floats, runs: Integers, seeds: int, colour: Any) -> None:
        short, none = (runs > 0) & (runs < seeds), runs == 0
        if short.any():
            ring: dict[str, Any] = {"markersize": 11, "markerfacecolor": "none", "markeredgecolor": "black"}
            axes.plot(x[short], mean[short], "o", label="lacks runs", **ring)
        for at, height, count in zip(x[short], mean[short], runs[short], strict=True):
            if len(axes.texts) < _MOST_COUNTS:
                axes.annotate(f"{count}/{seeds}", (at, height), (7, 5), textcoords="offset points", fontsize=8)
        if none.any():
            floor: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "gid": GUIDE, "markersize": 8}
            axes.plot(x[none], np.full(none.sum(), 0.03), "x", color=colour, label="no run finished", **floor)

    def finish(self, axes: Axes, inches: float) -> None:
        """Scale, limits, ticks and label, for a panel of that width."""
        key, *along = self.axis.columns
        if not self.joined.size:
            axes.set_xlim(-0.5, self.places.size - 0.5)
            self._name_cases(axes, inches)
            return
        along = [self.labels.word(other) for other in along if other in varying(self.axis, 0)]
        title = self.labels.word(key, key_heading(key)) + (f", with its {wording.listed(along)}" if along else "")
        axes.set_xlabel(folded(self.labels.word(self.axis.name, title), int(inches * _CHARACTERS_AN_INCH)))
        if self.log:
            axes.set_xscale("log")
        # A value whose runs all failed keeps its place.
        axes.update_datalim(np.c_[self.places, np.ones(self.places.size)], updatey=False)
        axes.autoscale(axis="x")
        if self.log or self.named.size:
            self._tick_numbers_and_names(axes)
        elif self._are_good_ticks(self.places[self.joined]):
            axes.set_xticks(self.places, ticks.labels(self.places))
        elif all(isinstance(label, int) for label in self.axis.columns[key]):
            whole_ticks(axes)

    def _are_good_ticks(self, values: Floats) -> bool:
        """Few, round and well apart."""
        along = np.log(values) if self.log else values
        apart = values.size <= _MOST_TICKS and np.diff(along).min() > np.ptp(along) / (1.5 * _MOST_TICKS)
        return apart and all(float(f"{value:.3g}") == value for value in values)

    def _tick_numbers_and_names(self, axes: Axes) -> None:
        numbered = self.places[self.joined]
        if self._are_good_ticks(numbered):
            marks = numbered
        else:
            marks = (
                ticks.log_ticks(numbered[0], numbered[-1], _MOST_TICKS - 1)
                if self.log
                else np.linspace(numbered[0], numbered[-1], 3)
            )
        first = next(iter(self.axis.columns.values()))
        names = [folded(self.labels.point(self.axis, int(index)) or text(first[index]), 24) for index in self.named]
        places = [*self.places[self.zero], *marks, *self.places[self.named]]
        labels = [*("0" for _ in self.zero), *ticks.labels(marks), *names]
        axes.set_xticks(places, labels)
        for end, apart in ((0, self.zero), (-1, self.named)):
            if apart.size:
                axes.axvline(self._beyond(end, np.array([0.5]))[0], color=GREY, linewidth=0.6, ls=":", gid=GUIDE)

    def _name_cases(self, axes: Axes, inches: float) -> None:
        """A case of several keys has each one's value on a line, and the axis names the keys in that order."""
        shown = range(0, self.places.size, math.ceil(self.places.size / _MOST_NAMED_TICKS))
        labelled = [self.labels.point(self.axis, index) for index in shown]
        cases = [
            [name] if name else list(map(text, varying(self.axis, index).values()))
            for name, index in zip(labelled, shown, strict=True)
        ]
        keys = self.axis.name if all(labelled) else "; ".join(map(self.labels.word, varying(self.axis, 0)))
        axes.set_xlabel(folded(self.labels.word(self.axis.name, keys), int(inches * _CHARACTERS_AN_INCH)))
        room = int(inches * _CHARACTERS_AN_INCH / len(cases))
        if all(len(word) < room for case in cases for value in case for word in value.split()):
            axes.set_xticks(self.places[shown], ["\n".join(folded(value, room) for value in case) for case in cases])
            return
        names = [folded("; ".join(case), _LONGEST_SLANTED) for case in cases]
        slant = SLANT if room > 3 else 90
        axes.set_xticks(self.places[shown], names, rotation=slant, ha="right", rotation_mode="anchor", fontsize=8)
        axes.figure.set_figheight(max(axes.figure.get_figheight(), _SLANTED_HEIGHT))  # type: ignore[union-attr]


def panels_left_out(count: int) -> str:
    return f" These are the first {MAX_PANELS} of {count:,} panels." if count > MAX_PANELS else ""


def runs_behind(grid: Grid, values: Floats) -> str:
    """For a caption: how many runs make each point. `values` has one for each run, NaN if it has none."""
    counts, seeds = np.isfinite(values)[grid.by_setting].sum(SEEDS), grid.seeds
    short, repeats = np.flatnonzero(counts < seeds), wording.counted(seeds, grid.repeat)
    if seeds == 1:
        words = " Each point is one run, so it has no error bar."
    elif short.size:
        words = f" Each point is the mean of the runs that finished, out of {repeats}, ± one standard error."
    else:
        words = f" Each point is the mean of {repeats}, ± one standard error."
    if short.size:
        names = grid.setting_names()
        gaps = [f"{names[i] or 'the setting'} has {counts[i]} of {seeds}" for i in short[:_MOST_NAMED_GAPS]]
        if short.size > len(gaps):
            gaps.append(f"and {wording.counted(short.size - len(gaps), 'more setting')}")
        words += f" Runs are lacking: {'; '.join(gaps)}."
    if grid.seeds_share_data:
        words += " The seeds share one set of samples, so the error is that of training alone."
    return words
