"""How every figure looks and is saved."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from ladder.storage.files import replacing

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on the dates inside matplotlib's own fonts

# Okabe and Ito's colours, which colour-blind readers can tell apart; markers differ too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvPX<>"
GREY = "#666666"
_STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.limits": (-3, 5),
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


def pen(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def literal(text: str) -> str:
    """Users' text, which must not be read as mathematics."""
    return text.replace("$", r"\$")


def panels(
    count: int = 1, columns: int = 3, size: tuple[float, float] = (4.0, 3.3), **sharing: Any
) -> tuple[Figure, list[Axes]]:
    matplotlib.rcParams.update(_STYLE)
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(6.4, size[0] * columns), size[1] * rows + 0.7), layout="constrained")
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
        fitting = int(figure.get_figwidth() / (0.7 + 0.075 * max(map(len, entries))))
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=max(1, min(columns, fitting)))


def fits_log(values: ArrayLike) -> bool:
    finite = np.asarray(values, float)[np.isfinite(values)]
    return bool(finite.size and finite.min() > 0 and finite.max() >= 8 * finite.min())


def log_y_if_it_fits(axes: Sequence[Axes]) -> None:
    """For errors and bounds, where a zero is left off the plot if the rest span decades."""
    values = np.concatenate(
        [np.asarray(line.get_ydata(), float) for each in axes for line in each.lines] or [np.empty(0)]
    )
    for each in axes:
        if fits_log(values[values > 0]):
            each.set_yscale("log", nonpositive="mask")


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def log_x(axes: Axes, values: ArrayLike) -> None:
    """With the values themselves as ticks, if they span too few decades to be read otherwise."""
    axes.set_xscale("log")
    ticks = np.unique(values)
    if ticks.size <= 9 and ticks[-1] < 200 * ticks[0] and 0.01 <= ticks[0] < 1e3:
        axes.set_xticks(ticks, [f"{tick:.3g}" if tick < 1e3 else f"{tick:.0f}" for tick in ticks])
        axes.xaxis.set_minor_formatter(NullFormatter())


def save(figure: Figure, paths: Sequence[Path]) -> None:
    for path in paths:
        kind = path.suffix[1:].lower()
        with replacing(path) as temporary:
            figure.savefig(temporary, format=kind, dpi=160, metadata={"CreationDate": None} if kind == "pdf" else None)
        figure.set_layout_engine("none")  # the layout is the slow part, and is the same for the next format
