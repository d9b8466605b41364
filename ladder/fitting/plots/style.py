"""How every figure looks and is saved."""

import itertools
import logging
import math
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ladder.files import replacing
from ladder.fitting.plots import fonts, ticks

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on the dates inside matplotlib's own fonts

# Okabe and Ito's colours, which colour-blind readers can tell apart; markers differ too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvPX<>"
GREY = "#666666"
GUIDE = "guide"  # the gid of a line that is no data
DOTS_PER_INCH = 160
SLANT = 35  # degrees, of tick labels that do not fit side by side
_LABEL_GAP = 4  # dots
_LOG_FROM = 8  # values that differ by this factor are easier to read on a log axis
_LONGEST_LABEL = 90  # characters
_STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.limits": (-4, 5),
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Plot:
    name: str
    figure: Figure
    caption: str
    findings: Sequence[str] = ()


class NotDrawn(Exception):
    """Its message says what a view needs, and the experiment lacks."""


def pen(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def literal(text: str) -> str:
    """Users' text, which must not be read as mathematics."""
    return text.replace("$", r"\$")


def folded(text: str, width: int) -> str:
    """Users' text on lines of that many characters, cut short if it would crowd out the plot."""
    return literal(textwrap.fill(text, width, max_lines=max(2, _LONGEST_LABEL // width), placeholder=" …"))


def panels(
    count: int = 1, columns: int = 3, size: tuple[float, float] = (4.0, 3.3), **sharing: Any
) -> tuple[Figure, list[Axes]]:
    matplotlib.rcParams.update(_STYLE)
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(6.4, size[0] * columns), size[1] * rows + 0.7), layout="constrained")
    FigureCanvasAgg(figure)  # it keeps one renderer for measuring text
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def legend(figure: Figure, columns: int = 4) -> None:
    """One legend for all the panels, below them."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        longest = max(len(line) for label in entries for line in label.split("\n"))
        columns = max(1, min(columns, int(figure.get_figwidth() / (0.65 + 0.072 * longest))))
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
        # The panels keep their height however many rows it has.
        lines = sum(label.count("\n") + 1 for label in entries)
        figure.set_figheight(figure.get_figheight() + 0.2 * (math.ceil(lines / columns) - 1))


def fits_log(values: ArrayLike) -> bool:
    finite = np.asarray(values, float)[np.isfinite(values)]
    return bool(finite.size and finite.min() > 0 and finite.max() >= _LOG_FROM * finite.min())


def log_y_if_it_fits(axes: Sequence[Axes]) -> None:
    """For errors and bounds. If one of them is 0, the axis is linear below the least of the others."""
    lines = [np.asarray(line.get_ydata(), float) for each in axes for line in each.lines if line.get_gid() != GUIDE]
    values = np.concatenate([np.empty(0), *lines])
    if not fits_log(values[values > 0]):
        return
    least = values[values > 0].min()
    for each in axes:
        if (values == 0).any():
            each.set_yscale("symlog", linthresh=10.0 ** math.floor(math.log10(least)))
            each.set_ylim(0, 2 * values[np.isfinite(values)].max())
        else:
            each.set_yscale("log")
    # A bar that reaches nearly to 0 must not take the axis down with it.
    for each in axes if not (values == 0).any() else ():
        if each.get_ylim()[0] < least / _LOG_FROM**2:
            each.set_ylim(least / 2, 2 * values[np.isfinite(values)].max())


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def _slant_if_crowded(axes: Axes) -> bool:
    """Returns whether the labels of the x axis had to be slanted."""
    low, high = sorted(axes.get_xlim())
    labels = [each for each in axes.get_xticklabels() if each.get_text() and low <= each.get_position()[0] <= high]
    if not labels or labels[0].get_rotation():
        return False
    spans = sorted(tuple(each.get_window_extent().intervalx) for each in labels)
    if all(end + _LABEL_GAP < start for (_, end), (start, _) in itertools.pairwise(spans)):
        return False
    for label in axes.get_xticklabels():
        label.set(rotation=SLANT, horizontalalignment="right", rotation_mode="anchor")
    return True


def save(figure: Figure, paths: Sequence[Path]) -> None:
    fonts.add_fallbacks(figure)
    with warnings.catch_warnings():
        # Matplotlib would warn of each character that `add_fallbacks` has just named.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        _lay_out(figure)
        for path in paths:
            kind = path.suffix[1:].lower()
            with replacing(path) as temporary:
                metadata = {"CreationDate": None} if kind == "pdf" else None
                figure.savefig(temporary, format=kind, dpi=DOTS_PER_INCH, metadata=metadata)


def _lay_out(figure: Figure) -> None:
    for axes in figure.axes:
        for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
            if axis.get_scale() != "linear":
                ticks.tidy(axis, name)
    # Laid out once and then fixed: `savefig` would otherwise draw the whole figure twice for each format.
    figure.set_dpi(DOTS_PER_INCH)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        if sum(map(_slant_if_crowded, figure.axes)):
            engine.execute(figure)
    figure.set_layout_engine(None)
