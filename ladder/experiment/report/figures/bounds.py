"""The bounds along a sweep, beside what they bound."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ladder.experiment.report import certificates
from ladder.experiment.report.figures.style import GREY, GUIDE, Plot, folded, legend, log_y_if_it_fits, panels, pen
from ladder.experiment.report.figures.sweep import MAX_PANELS, XAxis, panels_left_out, runs_behind
from ladder.experiment.report.findings.guarantees import margins
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import ROUNDING
from ladder.experiment.report.statistics import SEEDS, mean_of
from ladder.theory.table import KINDS


def _series(grid: Grid) -> dict[str, tuple[str, dict[str, Any]]]:
    """The label and style of each column."""
    series: dict[str, tuple[str, dict[str, Any]]] = {
        "risk": ("measured risk", {"color": "black", "marker": "o", "linewidth": 2, "dots": True}),
        "risk_untrained": ("before training", {"color": GREY, "linestyle": "--"}),
        "certificate": ("certificate", pen(0)),
    }
    if not certificates.all_on_risk(grid):
        series["certificate_measured"] = ("what the certificate bounds", pen(0) | {"marker": ".", "linestyle": "--"})
    for index, name in enumerate(reversed(KINDS), 1):
        style = pen(index) | {"linestyle": "-" if name == "bound_corrected" else ":"}
        series[name] = (KINDS[name].title, style | ({"color": GREY} if index == len(KINDS) else {}))
    return {name: each for name, each in series.items() if grid.has(name)}


def _hollow_where_unmet(axes: Axes, x: XAxis, grid: Grid, name: str, line: int, style: dict[str, Any]) -> None:
    if name in KINDS:
        unmet = (grid.values(f"{name}_unmet")[line] != "").any(SEEDS)
        hollow: dict[str, Any] = style | {"linestyle": "none", "markerfacecolor": "white", "markersize": 5.5}
        axes.plot(x.places[unmet], mean_of(grid.values(name)[line])[unmet], **hollow)


def bounds(grid: Grid) -> Iterator[Plot]:
    if grid.x is None or not grid.has("risk"):
        return
    titles, x, series = grid.line_names(), XAxis(grid.x), _series(grid)
    figure, axes = panels(min(len(titles), MAX_PANELS), size=(3.8, 4.0), sharey=True)
    for line, panel in enumerate(axes):
        for name, (label, style) in series.items():
            if np.isfinite(values := grid.values(name)[line : line + 1]).any() or name == "risk":
                x.draw(panel, values, label, **style)
                _hollow_where_unmet(panel, x, grid, name, line, style)
        x.finish(panel, figure.get_figwidth() / min(len(axes), 3) - 0.5)
        panel.set_title(folded(titles[line], 40))
    for panel in axes[::3]:
        panel.set_ylabel("risk, or a bound on it")
    log_y_if_it_fits(axes)
    lines = [line for panel in axes for line in panel.lines if line.get_gid() != GUIDE]
    drawn = np.concatenate([np.asarray(line.get_ydata(), float) for line in lines])
    real = drawn[drawn > ROUNDING * np.nanmin(grid.column("risk_untrained"))]
    caption = (
        "The measured risk, and each bound wherever it is defined; the paper's are dotted. A bound is of use where it "
        "lies under the risk before training, and it promises nothing at a hollow marker, where one of its conditions "
        "is not met. Eqs. 24 and 29 are meant for temperature=corollary2 and the corrected bound for "
        "temperature=corrected, while the certificate holds at any. Theorem 3 and eqs. 23 and 24 bound the chained "
        "risk, which is not drawn."
    )
    if axes[0].get_yscale() != "linear" and real.size and axes[0].get_ylim()[0] < real.min() / 100:
        axes[0].set_ylim(real.min() / 10, real.max() * 2)
        caption += " A risk that is 0 but for rounding lies below the axis."
    if "certificate_measured" in series:
        caption += " Here the certificate does not bound the risk, but the error drawn dashed in its colour."
    legend(figure, 5)
    caption += runs_behind(grid, grid.column("risk")) + panels_left_out(len(titles))
    yield Plot("bounds", figure, caption, margins(grid))
