"""How every figure looks and is saved."""

import itertools
import logging
import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ladder.files import replacing
from ladder.fitting.plots import ticks

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on the dates inside matplotlib's own fonts

# Okabe and Ito's colours, which colour-blind readers can tell apart; markers differ too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvPX<>"
# Lines differ in their dashes as well, for print. Plain dashes are kept for the model before training.
DASHES: tuple[Any, ...] = ("-", (0, (6, 1.5, 1, 1.5)), (0, (1, 1)), (0, (8, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2)))
# The dark part of plasma. Paler shades are lost on white, and turn to mud in the report's dark theme.
SHADES = ListedColormap(matplotlib.colormaps["plasma"](np.linspace(0, 0.62, 256)))
GREY = "#666666"
GUIDE = "guide"  # the gid of a line that is no data
DOTS_PER_INCH = 160
SLANT = 35  # degrees, of tick labels that do not fit side by side
_LABEL_GAP = 4  # dots
_LOG_FROM = 8  # values that differ by this factor are easier to read on a log axis
_LONGEST_LABEL = 90  # characters
_MATH_MARK = "\ue000"  # a character for private use, in place of a dollar sign that opens or closes mathematics
_DOLLAR = re.compile(r"(?<!\\)\$")
# For scripts that Matplotlib's own font lacks: those of Linux, macOS and Windows with the most characters.
_FALLBACK_FONTS = (
    *("Noto Sans CJK JP", "Droid Sans Fallback", "WenQuanYi Zen Hei", "FreeSerif"),
    *("Arial Unicode MS", "Hiragino Sans"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
    "STIXGeneral",
)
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


def mathematics(label: str) -> str:
    """A label whose $…$ `literal` and `folded` leave for Matplotlib to set. Raises ValueError if it cannot."""
    lines = []
    for line in label.split("\n"):
        dollars = len(_DOLLAR.findall(line))
        if dollars and dollars % 2 == 0:
            MathTextParser("path").parse(line)
            line = _DOLLAR.sub(_MATH_MARK, line)
        lines.append(line.replace(r"\$", "$"))
    return "\n".join(lines)


def literal(text: str) -> str:
    """Users' text, of which only what has passed through `mathematics` may be read as such."""
    return text.replace("$", r"\$").replace(_MATH_MARK, "$")


def folded(text: str, width: int) -> str:
    """Users' text on lines of that many characters, cut short if it would crowd out the plot."""
    if _MATH_MARK in text:
        return literal(text)
    return literal(textwrap.fill(text, width, max_lines=max(2, _LONGEST_LABEL // width), placeholder=" …"))


def _font_families() -> list[str]:
    """Matplotlib takes each character from the first that has it. It would warn of any that is not installed."""
    installed = set(font_manager.get_font_names())
    fallbacks = [family for family in _FALLBACK_FONTS if family in installed]
    return list(dict.fromkeys([*matplotlib.rcParams["font.family"], *fallbacks]))


def panels(
    count: int = 1, columns: int = 3, size: tuple[float, float] = (4.0, 3.3), **sharing: Any
) -> tuple[Figure, list[Axes]]:
    matplotlib.rcParams.update(_STYLE | {"font.family": _font_families()})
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
    lines = [line for panel in axes for line in panel.lines if line.get_gid() != GUIDE]
    values = np.concatenate([np.empty(0), *(np.asarray(line.get_ydata(), float) for line in lines)])
    if not fits_log(values[values > 0]):
        return
    least, top = values[values > 0].min(), 2 * values[np.isfinite(values)].max()
    for panel in axes:
        if (values == 0).any():
            panel.set_yscale("symlog", linthresh=10.0 ** math.floor(math.log10(least)))
            panel.set_ylim(0, top)
        else:
            panel.set_yscale("log")
            if panel.get_ylim()[0] < least / _LOG_FROM**2:  # a bar that reaches nearly to 0 has taken it down
                panel.set_ylim(least / 2, top)


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def _slant_if_crowded(axes: Axes) -> bool:
    """Returns whether the labels of the x axis had to be slanted."""
    low, high = sorted(axes.get_xlim())
    labels = [tick for tick in axes.get_xticklabels() if tick.get_text() and low <= tick.get_position()[0] <= high]
    if not labels or labels[0].get_rotation():
        return False
    spans = sorted(tuple(label.get_window_extent().intervalx) for label in labels)
    if all(end + _LABEL_GAP < start for (_, end), (start, _) in itertools.pairwise(spans)):
        return False
    for label in axes.get_xticklabels():
        label.set(rotation=SLANT, horizontalalignment="right", rotation_mode="anchor")
    return True


def save(figure: Figure, paths: Sequence[Path]) -> None:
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
    engine = figure.get_layout_engine()
    if engine:
        engine.execute(figure)
        if sum(map(_slant_if_crowded, figure.axes)):
            engine.execute(figure)
    figure.set_layout_engine(None)
