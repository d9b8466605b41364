"""Risk and bounds along a sweep."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ladder.experiment.figures.grid import MAX_PANELS, Grid, Spread
from ladder.experiment.figures.style import GREY, Plot, legend, literal, log_y_if_it_fits, panels, pen
from ladder.theory.table import KINDS

_MAX_FINDINGS = 6
_OTHER_MARKS = "*X"


def _trend(grid: Grid, values: np.ndarray, untrained: np.ndarray | None, label: str) -> str:
    """What one line does, in a clause."""
    order = [i for i in grid.order if np.isfinite(values[i])]
    if not order:
        return f"{label or 'the sweep'} has no finished runs"
    best = min(order, key=lambda i: values[i])
    first, last = (best, max(order, key=lambda i: values[i])) if grid.categorical else (order[0], order[-1])
    words = f"from {values[first]:.2g} at {grid.name(first)} to {values[last]:.2g} at {grid.name(last)}"
    if values[best] < 0.95 * min(values[first], values[last]):
        words += f", least at {grid.name(best)} ({values[best]:.2g})"
    for i in np.flatnonzero(np.isnan(grid.places) & np.isfinite(values)):
        words += f", and {values[i]:.2g} at {grid.name(i)}"
    if untrained is not None and (worse := int((values > untrained).sum())):
        words += f" (worse than no training at {worse} of {np.isfinite(values).sum()} settings)"
    return f"with {label}, {words}" if label else words


def _draw_unplaced(grid: Grid, axes: Axes, spread: Spread, where: dict[str, int], colour: str) -> None:
    """A named temperature is a bar over the range of its λ_k; any other name, or a zero, is a level line."""
    for rank, i in enumerate(np.flatnonzero(np.isnan(grid.places) & np.isfinite(spread.mean))):
        label, height = literal(grid.name(i)), spread.mean[i]
        used = (
            grid.spread("level_temperature", where).mean[i]
            if grid.x and "temperature" in grid.x.columns
            else np.empty(0)
        )
        if (used := used[used > 0]).size:
            mark = _OTHER_MARKS[rank % len(_OTHER_MARKS)]
            axes.plot(
                [used.min(), used.max()],
                [height] * 2,
                color=colour,
                marker=mark,
                markersize=9,
                linewidth=2.5,
                alpha=0.7,
                label=label,
            )
        else:
            axes.axhline(height, color=colour, linestyle=(0, (1, 1 + rank)), label=label)


def risk(grid: Grid) -> Iterator[Plot]:
    if grid.x is None:
        return
    measure, words = ("risk", "risk") if "risk" in grid.summary else ("error_heldout", "held-out error")
    places = list(grid.combinations(grid.others[1:]))
    figure, axes = panels(min(len(places), MAX_PANELS), sharey=True)
    trends = []
    for panel, (place, title) in zip(axes, places, strict=False):
        baselines: list[np.ndarray] = []
        for index, (line, label) in enumerate(grid.combinations(grid.others[:1])):
            found, style, untrained = grid.spread(measure, place | line), pen(index), None
            grid.draw(panel, found, literal(label) or words, **style)
            _draw_unplaced(grid, panel, found, place | line, style["color"] if grid.others else pen(1)["color"])
            if measure == "risk":
                untrained = grid.spread("risk_untrained", place | line).mean
                if not any(np.allclose(untrained, other, rtol=0.05, atol=0, equal_nan=True) for other in baselines):
                    colour, whose = (style["color"], f", {label}") if baselines else (GREY, "")
                    grid.draw(
                        panel,
                        Spread(*[untrained] * 3),
                        literal(f"untrained{whose}"),
                        color=colour,
                        linestyle="--",
                    )
                    baselines.append(untrained)
            trends.append(_trend(grid, found.mean, untrained, ", ".join(filter(None, [label, title]))))
        grid.label_x(panel)
        panel.set_title(literal(title))
    figure.supylabel(words, fontsize=10)
    log_y_if_it_fits(axes)
    legend(figure)
    caption = f"The {words} against {grid.x.name}; lower is better.{grid.band}"
    caption += " A line above the grey untrained risk, that of h_0 alone, has done harm." * (measure == "risk")
    caption += " A named temperature is drawn over the range of its λ_k." * (
        "temperature" in grid.x.columns and not grid.categorical
    )
    caption += f" These are the first {MAX_PANELS} of {len(places)} panels." * (len(places) > MAX_PANELS)
    more = f"; and {len(trends) - _MAX_FINDINGS} more lines in the table" * (len(trends) > _MAX_FINDINGS)
    yield Plot(
        "risk",
        figure,
        caption,
        [f"The {words} goes{':' * (len(trends) > 1)} {'; '.join(trends[:_MAX_FINDINGS])}{more}."],
    )


def _margins(grid: Grid, name: str, where: dict[str, int], title: str) -> str | None:
    """How far a bound lies above what it bounds, and how often it says more than the untrained risk does."""
    bound, measured, untrained = (
        grid.spread(each, where).mean
        for each in (name, KINDS[name].bounds if name in KINDS else "risk", "risk_untrained")
    )
    if not (known := np.isfinite(bound) & (measured > 0)).any():
        return None
    ratio = bound[known] / measured[known]
    return (
        f"{title} is {ratio.min():,.1f} to {ratio.max():,.1f} times what it bounds, and under the untrained risk at "
        f"{(bound < untrained).sum()} of {known.sum()} settings"
    )


def bounds(grid: Grid) -> Iterator[Plot]:
    if grid.x is None or "risk" not in grid.summary:
        return
    places = list(grid.combinations(grid.others))[:MAX_PANELS]
    figure, axes = panels(len(places), size=(3.8, 4.0), sharey=True)
    titles, findings = (
        {"certificate": "Certificate"} | {name: KINDS[name].title for name in reversed(KINDS)},
        [],
    )
    for panel, (place, title) in zip(axes, places, strict=True):
        grid.draw(panel, grid.spread("risk", place), "measured risk", color="black", marker="o", linewidth=2)
        grid.draw(panel, grid.spread("risk_untrained", place), "untrained", color=GREY, linestyle="--")
        for index, (name, label) in enumerate(titles.items()):
            if np.isfinite((found := grid.spread(name, place)).mean).any():
                style: dict[str, Any] = pen(index) | ({"color": GREY} if index == 6 else {})
                grid.draw(panel, found, label, **style, linestyle="-" if index < 2 else ":")
        grid.label_x(panel)
        panel.set_title(literal(title))
        named = {
            "certificate": "the certificate",
            "bound_corrected": "the corrected bound",
            "bound_eq24": "eq. 24",
            "bound_printed": "eq. 29",
        }
        clauses = "; ".join(filter(None, (_margins(grid, name, place, words) for name, words in named.items())))
        if clauses:
            findings.append(f"With {title}, {clauses}." if title else f"{clauses[0].upper()}{clauses[1:]}.")
    figure.supylabel("risk, or a bound on it", fontsize=10)
    log_y_if_it_fits(axes)
    legend(figure, 5)
    caption = (
        "Measured risk and the bounds; the paper's are dotted, and each is drawn only where it is defined. A bound "
        "says something where it is under the untrained risk. Judge each in the panel of its own schedule: "
        f"corollary2 for eqs. 24 and 29, corrected for the corrected bound. The certificate holds in all.{grid.band}"
    )
    yield Plot("bounds", figure, caption, findings)
