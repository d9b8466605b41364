"""A curve fitted to a user's data: the fit, what comes beyond it, its exponent, and what it leaves over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.scale import LinearScale, LogScale, ScaleBase, SymmetricalLogScale
from matplotlib.ticker import PercentFormatter

from ladder.arrays import Floats
from ladder.fitting.measures import spans_scales
from ladder.fitting.plots.bands import band_of
from ladder.fitting.plots.date_axis import show_dates
from ladder.fitting.plots.style import COLOURS, GREY, Plot, fits_log, folded, legend, literal, panels
from ladder.fitting.trial import Forecaster
from ladder.problem.samples import Samples

MOST_GROUPS = 96  # in one figure, which takes about a quarter of a second a panel
_MOST_IN_FULL = 6  # groups that get all four panels each
_MOST_POINTS = 5000
_MOST_CROSSES = 2000
_GRID_POINTS = 400
_BEYOND = 1 / 3  # how far the forecast goes, as a share of the data's span on the axis
_LEAST_EXPONENT_SPAN = 0.2  # so that a power law looks flat, and its rounding errors do not fill the panel
_LEAST_LOG_RATIO = 3  # over less, a log axis is hard to tell from a plain one
_ZERO_STEP = 0.12  # from 0 to the start of a log axis, as a share of that axis
_PLAIN = LinearScale(None)
_LABEL_BAND: Any = {"alpha": 0.16, "linewidth": 0, "label": "90% for a new y"}
_CURVE_BAND: Any = {"alpha": 0.38, "linewidth": 0, "label": "90% for the curve"}


def _log_scale(values: Floats) -> ScaleBase:
    """For values that are not negative. Any zeros stand a short step before the least of the others."""
    if values.min() > 0:
        return LogScale(None)
    positive = values[values > 0]
    decades = np.log10(positive.max()) - np.log10(positive.min())
    return SymmetricalLogScale(None, linthresh=positive.min(), linscale=_ZERO_STEP * decades)


def scale_for(values: Floats) -> ScaleBase:
    """Logarithmic if the values span decades, but plain near 0 if they reach it or are negative."""
    size = np.abs(values[values != 0])
    if fits_log(values[values != 0]):
        return _log_scale(values)
    if size.size:
        small, large = np.quantile(size, [0.1, 0.9])
        if fits_log(-values) or large >= 100 * small:
            least = size.min() if size.size == values.size and (values < 0).all() else small
            return SymmetricalLogScale(None, linthresh=10 ** np.floor(np.log10(least)))
    return _PLAIN


def _limits(scale: ScaleBase, shown: Floats, band: Floats) -> Floats:
    """Room for all that is `shown`, and at most as much again on each side for the band, which may be endless."""
    to_axis = scale.get_transform()
    shown, band = (to_axis.transform(each[np.isfinite(each)]) for each in (shown, band))
    low, high = shown.min(), shown.max()
    span = high - low or abs(high) / 10 or 1.0
    low, high = max(band.min(initial=low), low - span), min(band.max(initial=high), high + span)
    return to_axis.inverted().transform(np.array([low - span / 20, high + span / 20]))


@dataclass(frozen=True)
class _Places:
    """Along the axis of x, in the direction of the forecast."""

    first: float  # of all the rows, held out or not
    near: float  # the first training row
    lead_in: float  # where the panel of the forecast starts
    far: float  # the last training row
    last: float  # the end of the forecast, which takes in every held-out row


@dataclass(frozen=True, eq=False)
class FittedCurve:
    """A model with the samples that it was fitted to. Each method draws one panel."""

    model: Forecaster
    x: Floats
    y: Floats
    held_out: Samples | None = None
    to: float | None = None  # the x at which the forecast ends
    colour: str = COLOURS[0]
    first_date: str | None = None  # if x counts the days since one

    @cached_property
    def _held(self) -> Samples:
        return Samples(self.x[:0], self.y[:0]) if self.held_out is None else self.held_out

    @cached_property
    def _y_scale(self) -> ScaleBase:
        return scale_for(np.append(self.y, self._held.y))

    @cached_property
    def _x_scale(self) -> ScaleBase:
        """Beside a log axis of y it is one sooner, so that a power law is straight."""
        if self.first_date:
            return _PLAIN
        x = np.concatenate([self.x, self._held.x, [] if self.to is None else [self.to]])
        size = x[x != 0]
        log_log = fits_log(self.y[self.y != 0]) and size.size and 0 < _LEAST_LOG_RATIO * size.min() <= size.max()
        return _log_scale(x) if log_log else scale_for(x)

    @cached_property
    def _places(self) -> _Places:
        to_axis = self._x_scale.get_transform().transform
        ends = np.array([self.x.min(), self.x.max()])
        asked = self.to is not None and not ends[0] <= self.to <= ends[1]
        downwards = self.to < ends[0] if self.to is not None and asked else ends[1] <= self.model.origin[0]
        if ends[0] == ends[1]:
            ends += np.array([-0.1, 0.1]) * (abs(ends[0]) or 1)
        near, far = to_axis(ends[::-1] if downwards else ends)
        # With data on both sides of 0, the forecast is in proportion to its own side.
        step = _BEYOND * (far if ends[0] < 0 < ends[1] else far - near)
        end = to_axis(np.array([self.to]))[0] if asked else far + step
        reached = np.append(to_axis(self._held.x), [near, end])
        first, last = (reached.max(), reached.min()) if downwards else (reached.min(), reached.max())
        return _Places(first, near, far - step, far, last)

    def _set_x_axis(self, axes: Axes) -> None:
        axes.set_xscale(self._x_scale)
        if self.first_date:
            show_dates(axes.xaxis, self.first_date)

    def _grid(self, start: float, end: float) -> Floats:
        """Evenly between two places along the axis."""
        return self._x_scale.get_transform().inverted().transform(np.linspace(start, end, _GRID_POINTS))

    def _dots(self, axes: Axes, x: Floats, y: Floats) -> None:
        shown = np.random.default_rng(0).permutation(x.size)[:_MOST_POINTS]
        size, alpha = (18, 0.9) if self.x.size < 100 else (8, 0.6)
        axes.scatter(x[shown], y[shown], size, color=GREY, alpha=alpha, linewidths=0, rasterized=True, label="data")

    def _line(self, axes: Axes, grid: Floats, values: Floats) -> None:
        """Solid among the data, and dashed on grey beyond them."""
        sides = [grid < self.x.min(), grid > self.x.max()]
        for side in sides:
            side[[0, -1]] = side[[1, -2]]  # an end at the data's own may round either way
        axes.plot(grid, np.where(sides[0] | sides[1], np.nan, values), color=self.colour, label="curve")
        for side in filter(np.any, sides):
            axes.plot(grid[side], values[side], color=self.colour, linestyle="--", label="beyond the data")
            axes.axvspan(grid[side].min(), grid[side].max(), color="black", alpha=0.04, linewidth=0)

    def _between(self, x: Floats, start: float, end: float) -> np.ndarray:
        places = self._x_scale.get_transform().transform(x)
        return (min(start, end) <= places) & (places <= max(start, end))

    def whole(self, axes: Axes) -> None:
        """The data and the forecast in one panel."""
        self._curve(axes, self._places.first, self._places.last)

    def _curve(self, axes: Axes, start: float, end: float) -> None:
        grid, scale = self._grid(start, end), self._y_scale
        curve = self.model.predict(grid, "extrapolate")
        band = band_of(self.model, grid)
        within, held = self._between(self.x, start, end), self._held[self._between(self._held.x, start, end)]
        self._set_x_axis(axes)
        axes.set_yscale(scale)
        shown = np.concatenate([self.y[within], held.y, curve])
        positive = isinstance(scale, LogScale)
        limits = _limits(scale, *(each[each > 0] if positive else each for each in (shown, np.concatenate(band))))
        axes.set_ylim(*limits)
        axes.fill_between(grid, *np.clip(band, *limits), color=self.colour, **_LABEL_BAND)
        own = band_of(self.model, grid, "curve")
        if not np.array_equal(own, band, equal_nan=True):  # a stack of layers has only the one
            axes.fill_between(grid, *np.clip(own, *limits), color=self.colour, **_CURVE_BAND)
        self._dots(axes, self.x[within], self.y[within])
        self._line(axes, grid, curve)
        if held.size:
            held = held[np.random.default_rng(0).permutation(held.size)[:_MOST_CROSSES]]
            axes.scatter(held.x, held.y, 14, "black", marker="x", linewidths=0.8, label="held out", rasterized=True)

    def exponent(self, axes: Axes) -> None:
        grid = self._grid(self._places.near, self._places.last)
        exponent = self.model.exponent(grid, "extrapolate")
        band = band_of(self.model, grid, "exponent")
        side = np.sign(self.model.predict(grid, "extrapolate") - self.model.origin[1])
        exponent[1:][side[1:] != side[:-1]] = np.nan  # it has a pole where y passes 0
        exponent[grid == self.model.origin[0]] = np.nan  # and no meaning where x is 0
        self._set_x_axis(axes)
        if (finite := exponent[np.isfinite(exponent)]).size:
            tail = 0.1 if np.ptp(side) else 0.0
            middle = np.median(finite) + np.array([-0.5, 0.5]) * _LEAST_EXPONENT_SPAN
            shown = np.append(np.quantile(finite, [tail, 1 - tail]), middle)
            axes.set_ylim(*_limits(_PLAIN, shown, band.ravel()))
        axes.fill_between(grid, *np.clip(band, *axes.get_ylim()), color=self.colour, **_CURVE_BAND)
        self._line(axes, grid, exponent)

    def slope(self, axes: Axes) -> None:
        grid = self._grid(self._places.near, self._places.last)
        self._set_x_axis(axes)
        self._line(axes, grid, self.model.derivative(grid, "extrapolate"))

    def residuals(self, axes: Axes, name: str) -> None:
        grid = self._grid(self._places.near, self._places.far)
        same_sign = self.y * self.model.predict(self.x, "extrapolate") >= 0
        relative = fits_log(self.y) or (scale_for(self.y) is not _PLAIN and same_sign.all())

        def left_over(x: Floats, y: Floats) -> Floats:
            curve = self.model.predict(x, "extrapolate")
            return y / np.where(curve == 0, np.nan, curve) if relative else y - curve

        dots = left_over(self.x, self.y)
        if relative:
            dots[self.y == 0] = np.nan
        band = left_over(grid, band_of(self.model, grid))
        self._set_x_axis(axes)
        scale = scale_for(dots[dots > 0]) if relative else _PLAIN
        level = float(isinstance(scale, LogScale))
        if isinstance(scale, LogScale):
            axes.set_yscale(scale)
            axes.set_ylabel(f"{name} / curve")
        elif relative:
            dots, band = dots - 1, band - 1
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_ylabel(f"{name} / curve − 1")
        else:
            axes.set_ylabel(f"{name} − curve")
        usable = band[band > 0] if isinstance(scale, LogScale) else band.ravel()
        axes.set_ylim(*_limits(scale, np.append(dots, level), usable))
        axes.fill_between(grid, *np.clip(band, *axes.get_ylim()), color=self.colour, **_LABEL_BAND)
        axes.axhline(level, color=self.colour, linewidth=1)
        self._dots(axes, self.x, dots)

    def draw(self, four: Sequence[Axes], columns: tuple[str, str], title: str = "The data and the curve") -> None:
        fit, beyond, exponent, residuals = four
        x_name, y_name = map(literal, columns)
        self._curve(fit, self._places.first, self._places.far)
        self._curve(beyond, self._places.lead_in, self._places.last)
        if not self.first_date and spans_scales(self.x, self.model.origin[0]):
            self.exponent(exponent)
            exponent.set(title="The exponent by scale", ylabel="d log|y| / d log|x|")
        else:
            self.slope(exponent)
            exponent.set(title="The slope", ylabel="change of y per day" if self.first_date else "dy/dx")
        self.residuals(residuals, y_name)
        fit.set(title=title, ylabel=y_name)
        beyond.set(title="Beyond the data", ylabel=y_name)
        residuals.set(title="Residuals")
        for axes in four:
            axes.set_xlabel(x_name)


def data_fit(curve: FittedCurve, columns: tuple[str, str]) -> Plot:
    figure, four = panels(4, columns=2, size=(5.0, 3.4))
    curve.draw(four, columns)
    legend(figure, 6)
    return Plot(
        "fit",
        figure,
        "The data and the curve, on log axes where they span decades; the forecast past the largest x; the local "
        "exponent; and what the curve leaves over. The bands are 90% intervals.",
    )


def group_fits(curves: Mapping[str, FittedCurve], columns: tuple[str, str], count: int) -> Plot:
    """A row of four panels for each of a few groups, or one panel for each. `curves` are the first of `count`."""
    titles = [(folded(name, 36), curve) for name, curve in curves.items()]
    if count <= _MOST_IN_FULL:
        figure, axes = panels(4 * len(titles), columns=4, size=(3.8, 2.9))
        for row, (title, curve) in enumerate(titles):
            curve.draw(axes[4 * row : 4 * row + 4], columns, title)
    else:
        figure, axes = panels(len(titles), columns=4 if len(titles) <= 24 else 6, size=(3.3, 2.4))
        for panel, (title, curve) in zip(axes, titles, strict=True):
            curve.whole(panel)
            panel.set(title=title, xlabel=literal(columns[0]), ylabel=literal(columns[1]))
    legend(figure, 6)
    caption = "Each group's data and curve, with 90% intervals that go on past the largest x."
    if count > len(curves):
        caption += f" These are the first {len(curves)} of {count:,} groups."
    return Plot("fit", figure, caption)
