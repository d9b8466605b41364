"""A law of several inputs: y against each, the residuals against size, the backtest, and for two inputs a map."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import PercentFormatter

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes
from ladder.fitting.fit import Fit
from ladder.fitting.law.formulas import spaced_rows
from ladder.fitting.optimum.search import Lies
from ladder.fitting.optimum.table import evident_optima
from ladder.fitting.plots.bands import band_of
from ladder.fitting.plots.curve import scale_for
from ladder.fitting.plots.style import COLOURS, GREY, SHADES, Plot, fits_log, folded, legend, panels
from ladder.fitting.trial import Trial
from ladder.problem.samples import Samples

MOST_SURFACES = 8  # groups in one figure
_COLUMNS = 3  # of panels; each group starts a row
_MOST_POINTS = 2000
_MOST_BARS = 300
_LINE_POINTS, _MAP_POINTS, _CONTOURS, _OPTIMA = 100, 60, 9, 9
_MARGIN = 0.12  # around the rows on the map, as a share of their span
_SLICES = {0.1: "low", 0.5: "middle", 0.9: "high"}  # quantiles at which the other inputs are held
_SLICE_WIDTHS = {"low": 1.0, "middle": 1.8, "high": 2.8}  # which tell them apart in print
_DOTS: Any = {"linewidths": 0, "rasterized": True}


@dataclass(frozen=True, eq=False)
class FittedSurface:
    """A fit with the rows that it was fitted to, and a fit like it tested on others. Each method draws one panel."""

    fit: Fit
    rows: Samples
    trial: Trial | None = None
    is_backtest: bool = True  # whether the trial's rows are the largest

    @cached_property
    def _shown(self) -> Samples:
        return self.rows[spaced_rows(self.rows.size, _MOST_POINTS)]

    @property
    def _axes(self) -> InputAxes:
        return self.fit.solution.region.inputs

    @property
    def _dot_size(self) -> int:
        return 18 if self.rows.size < 100 else 9

    @property
    def panel_count(self) -> int:
        return len(self.fit.options.inputs) + 1 + (self.trial is not None) + (len(self.fit.options.inputs) == 2)

    def _along(self, index: int, count: int, margin: float = 0.0) -> Floats:
        """Evenly along an input's axis in the figure."""
        column = self.rows.x[:, index]
        to_axis = scale_for(column).get_transform()
        least, most = to_axis.transform(np.array([column.min(), column.max()]))
        room = margin * (most - least) if most > least else abs(most) / 10 or 1.0
        below = room if column.min() else room / 4  # a dose has no values below 0 to show
        return to_axis.inverted().transform(np.linspace(least - below, most + room, count))

    def against(self, axes: Axes, index: int) -> None:
        """The rows, and the fit with the other inputs held at three values: solid where there are data."""
        others = np.arange(len(self.fit.options.inputs)) != index
        places = self._axes.standard(self.rows.x)
        # The others move together in the direction in which they raise y or lower it, so that the slices span the rows.
        slopes = self._axes.slopes(self.rows.x, self.rows.y)[others]
        signs = np.where(slopes * slopes[0] < 0, -1.0, 1.0)
        by = places[:, others] @ signs
        shades = Normalize(by.min(), by.max())
        dots = self._shown
        colours = self._axes.standard(dots.x)[:, others] @ signs
        axes.scatter(dots.x[:, index], dots.y, self._dot_size, colours, norm=shades, cmap=SHADES, alpha=0.7, **_DOTS)
        axes.set(xscale=scale_for(self.rows.x[:, index]), yscale=scale_for(self.rows.y))
        axes.set_ylim(axes.get_ylim())
        for share, word in _SLICES.items():
            held = [
                np.quantile(each, share if sign > 0 else 1 - share, method="nearest")
                for each, sign in zip(self.rows.x.T[others], signs, strict=True)
            ]
            x = np.insert(np.tile(held, (_LINE_POINTS, 1)), index, self._along(index, _LINE_POINTS), axis=1)
            y = self.fit.predict(x)
            colour = axes.collections[0].to_rgba(self._axes.standard(x[:1])[0, others] @ signs)
            name = (
                f"{np.array(self.fit.options.inputs)[others][0]} = {held[0]:.3g}"
                if len(held) == 1
                else f"others {word}"
            )
            axes.plot(x[:, index], y, color=colour, linewidth=0.8, linestyle=":")
            axes.plot(
                x[:, index],
                np.where(self.fit.extrapolates(x), np.nan, y),
                color=colour,
                linewidth=_SLICE_WIDTHS[word],
                label=f"_{folded(name, 30)}",
            )
        lines = axes.lines[1::2]
        axes.legend(lines, [str(line.get_label())[1:] for line in lines], fontsize=7, handlelength=1.2)

    def _left_over(self, axes: Axes, y: Floats, fitted: Floats, name: str, of: str) -> Floats:
        if not self.fit.solution.has_relative_errors:
            axes.set_ylabel(f"{name} − {of}")
            return y - fitted
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylabel(f"{name} / {of} − 1")
        return y / fitted - 1

    def _by_size(self, axes: Axes, x: Floats) -> Floats:
        sizes = self.fit.options.ruler.sizes(x)
        axes.set(xscale=scale_for(sizes), xlabel=folded(f"size, {self.fit.options.ruler.text}", 45))
        axes.axhline(0, color=COLOURS[0], linewidth=1)
        return sizes

    def residuals(self, axes: Axes, name: str) -> None:
        dots = self._shown
        left_over = self._left_over(axes, dots.y, self.fit.predict(dots.x), name, "fit")
        axes.scatter(self._by_size(axes, dots.x), left_over, self._dot_size, GREY, alpha=0.7, label="data", **_DOTS)
        axes.set_title("Residuals")

    def held_out(self, axes: Axes, trial: Trial, name: str) -> None:
        some = spaced_rows(trial.held_out.size, _MOST_BARS)
        rows, predicted = trial.held_out[some], trial.predictions[some]
        sizes, word = self._by_size(axes, rows.x), "forecast" if self.is_backtest else "prediction"
        band = self._left_over(axes, band_of(trial.model, rows.x), predicted, name, word)
        misses = self._left_over(axes, rows.y, predicted, name, word)
        reach = 3 * np.nanmax(np.abs(misses)) or 1.0  # an interval may be endless
        axes.vlines(sizes, *band.clip(-reach, reach), color=COLOURS[0], alpha=0.3, label="90% for a new y")
        axes.scatter(sizes, misses, 14, "black", marker="x", linewidths=0.8, label="held out", zorder=3)
        axes.set_title("Backtest: the largest rows, from the others" if self.is_backtest else "Rows held out")

    def _optima(self, axes: Axes) -> None:
        sizes = self.fit.options.ruler.sizes(self.rows.x)
        for optima, given in evident_optima(self.fit, self.rows.x):
            label = f"the {'highest' if optima.maximum else 'lowest'} point"
            if given is None:
                axes.plot(*optima.search().point, "*", color="black", markersize=12, label=label)
                continue
            searches = [optima.search(given, size) for size in np.geomspace(sizes.min(), 3 * sizes.max(), _OPTIMA)]
            line = np.array([search.point * (np.nan if search.lies is Lies.AT_EDGE else 1) for search in searches])
            axes.plot(*line.T, color="black", linewidth=2, label=f"{label} at each size")

    def map(self, axes: Axes, name: str) -> None:
        grid = np.stack(np.meshgrid(*(self._along(index, _MAP_POINTS, _MARGIN) for index in (0, 1))), axis=-1)
        points, dots = grid.reshape(-1, 2), self._shown
        heights = self.fit.predict(points).reshape(grid.shape[:2])
        levels = np.unique([float(f"{each:.3g}") for each in np.quantile(dots.y, np.linspace(0.02, 0.98, _CONTOURS))])
        shades = (LogNorm if fits_log(dots.y) else Normalize)(dots.y.min(), dots.y.max())
        axes.set(xscale=scale_for(self.rows.x[:, 0]), yscale=scale_for(self.rows.x[:, 1]))
        axes.contourf(
            *grid.T.mT, self.fit.extrapolates(points).reshape(heights.shape), [0.5, 1.5], colors="black", alpha=0.05
        )
        if np.nanmin(heights) < np.nanmax(heights):
            contours = axes.contour(*grid.T.mT, heights, levels, norm=shades, cmap=SHADES, linewidths=0.8)
            axes.clabel(contours, fmt="%g", fontsize=7)
        axes.scatter(dots.x[:, 0], dots.x[:, 1], self._dot_size, dots.y, norm=shades, cmap=SHADES, **_DOTS)
        axes.autoscale(False)
        self._optima(axes)
        axes.grid(False)
        axes.set_title(f"Contours of {name}; grey is beyond the data")

    def draw(self, own: Sequence[Axes], names: Sequence[str], title: str = "") -> None:
        """`names` are those of the inputs, and then y's."""
        *inputs, y_name = (folded(name, 40) for name in names)
        rest = iter(own[len(inputs) :])
        for index, (axes, name) in enumerate(zip(own, inputs, strict=False)):
            self.against(axes, index)
            axes.set(xlabel=name, ylabel=y_name, title=folded(title, 36))
        self.residuals(next(rest), y_name)
        if self.trial is not None:
            self.held_out(next(rest), self.trial, y_name)
        if len(inputs) == 2:
            self.map(axes := next(rest), y_name)
            axes.set(xlabel=inputs[0], ylabel=inputs[1])
        for spare in rest:
            spare.remove()


def surface_fits(surfaces: Mapping[str, FittedSurface], names: Sequence[str], count: int) -> Plot:
    """`surfaces` are the first of `count` groups, by name. Without groups, the one name is empty."""
    each = _COLUMNS * math.ceil(max(surface.panel_count for surface in surfaces.values()) / _COLUMNS)
    figure, axes = panels(each * len(surfaces), columns=_COLUMNS, size=(4.2, 3.4))
    for row, (title, surface) in enumerate(surfaces.items()):
        surface.draw(axes[each * row : each * (row + 1)], names, title)
    legend(figure, 5)
    caption = (
        "y against each input, shaded by the others, with the fit at three values of those: solid among the data, and "
        "dotted beyond them. Then what the fit leaves over, against the rows' size, and its errors on rows that it has "
        "not seen, with 90% intervals."
    )
    if len(names) == 3:
        caption += " Last, a map of the fit with the rows on it, and its optima if it has any."
    if count > len(surfaces):
        caption += f" These are the first {len(surfaces)} of {count:,} groups."
    return Plot("fit", figure, caption)
