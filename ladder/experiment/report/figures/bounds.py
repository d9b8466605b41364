"""The bounds along a sweep, beside what they bound."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ladder.arrays import Floats
from ladder.experiment.report import certificates
from ladder.experiment.report.figures.pens import CERTIFICATE_PEN, series_pens
from ladder.experiment.report.figures.sweep import MAX_PANELS, XAxis, panels_left_out, runs_behind
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import ROUNDING
from ladder.experiment.report.statistics import SEEDS, mean_of
from ladder.fitting.plots.style import GREY, GUIDE, NotDrawn, Plot, folded, legend, log_y_if_it_fits, panels
from ladder.theory.table import KINDS

# Of the bounds, from the last of KINDS to the first. No preset has any of these colours.
_BOUND_PENS = (("#6A4FC8", "s"), ("#A87400", "^"), ("#C2183C", "D"), ("#3F7FE0", "v"), ("#8C564B", "P"), (GREY, "X"))


def _series(grid: Grid) -> dict[str, tuple[str, dict[str, Any]]]:
    """The label and style of each column."""
    (of_ladder,) = series_pens([grid.preset_of(grid.by_setting)])
    series: dict[str, tuple[str, dict[str, Any]]] = {
        "risk": ("measured risk", of_ladder | {"linewidth": 2.2, "dots": True}),
        "risk_untrained": (grid.labels.word("untrained", "before training"), {"color": GREY, "linestyle": "--"}),
        "certificate": ("certificate", CERTIFICATE_PEN),
        "certificate_holdout": (
            "held-out bound",
            CERTIFICATE_PEN | {"marker": "+", "linestyle": "-.", "markersize": 7},
        ),
    }
    if certificates.on_other_error(grid).any():
        dashed = CERTIFICATE_PEN | {"marker": ".", "linestyle": "--"}
        series["certificate_measured"] = ("what the certificate bounds", dashed)
    for name, (colour, marker) in zip(reversed(KINDS), itertools.cycle(_BOUND_PENS)):
        dashes = "-" if name == "bound_corrected" else ":"
        series[name] = (KINDS[name].title, {"color": colour, "marker": marker, "linestyle": dashes})
    named = {name: (grid.labels.word(name, label), pen) for name, (label, pen) in series.items() if grid.has(name)}
    return {name: (folded(label, 60), pen) for name, (label, pen) in named.items()}


def _drawn(grid: Grid, name: str) -> Floats:
    """What the certificate bounds is drawn only where that is not the risk."""
    if name != "certificate_measured":
        return grid.values(name)
    return np.where(certificates.on_other_error(grid)[grid.indices()], grid.values(name), np.nan)


def _hollow_where_unmet(axes: Axes, x: XAxis, grid: Grid, name: str, line: int, style: dict[str, Any]) -> None:
    if name in KINDS:
        unmet = (grid.values(f"{name}_unmet")[line] != "").any(SEEDS)
        hollow: dict[str, Any] = style | {"linestyle": "none", "markerfacecolor": "white", "markersize": 5.5}
        axes.plot(x.places[unmet], mean_of(grid.values(name)[line])[unmet], **hollow)


def bounds(grid: Grid) -> Iterator[Plot]:
    if grid.x is None or not grid.has("risk"):
        raise NotDrawn("a swept setting and a known target")
    titles, x, series = grid.labels.cases(grid.others()), XAxis(grid.x, grid.labels), _series(grid)
    figure, axes = panels(min(len(titles), MAX_PANELS), size=(3.8, 4.0), sharey=True)
    for line, panel in enumerate(axes):
        for name, (label, style) in series.items():
            values = _drawn(grid, name)[line : line + 1]
            if np.isfinite(values).any() or name == "risk":
                x.draw(panel, values, label, **style)
                _hollow_where_unmet(panel, x, grid, name, line, style)
        x.finish(panel, figure.get_figwidth() / min(len(axes), 3) - 0.5)
        panel.set_title(folded(titles[line], 40))
    for panel in axes[::3]:
        panel.set_ylabel(folded(f"{grid.labels.word('risk')}, or a bound on it", 45))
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
        caption += " Where a black dashed line is drawn, the certificate bounds that error and not the risk."
    legend(figure, 5)
    caption += runs_behind(grid, grid.column("risk")) + panels_left_out(len(titles))
    yield Plot("bounds", figure, caption)
