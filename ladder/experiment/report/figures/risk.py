"""Risk along a sweep."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from ladder.experiment.report.figures.grid import MAX_PANELS, Grid, Spread
from ladder.experiment.report.figures.style import GREY, Plot, legend, literal, log_y_if_it_fits, panels, pen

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
    trends, lines = [], list(grid.combinations(grid.others[:1]))
    for panel, (place, title) in zip(axes, places, strict=False):
        baselines = [grid.spread("risk_untrained", place | line).mean for line, _ in lines if measure == "risk"]
        shared = all(np.allclose(each, baselines[0], rtol=0.05, atol=0, equal_nan=True) for each in baselines)
        for index, (line, label) in enumerate(lines):
            found, style = grid.spread(measure, place | line), pen(index)
            grid.draw(panel, found, literal(label) or words, **style)
            _draw_unplaced(grid, panel, found, place | line, style["color"] if grid.others else pen(1)["color"])
            untrained = baselines[index] if baselines else None
            trends.append(_trend(grid, found.mean, untrained, ", ".join(filter(None, [label, title]))))
        for index, untrained in enumerate(baselines[:1] if shared else baselines):
            colour, label = (GREY, "untrained") if shared else (pen(index)["color"], f"untrained, {lines[index][1]}")
            grid.draw(panel, Spread(*[untrained] * 3), literal(label), color=colour, linestyle="--")
        grid.label_x(panel)
        panel.set_title(literal(title))
    figure.supylabel(words, fontsize=10)
    log_y_if_it_fits(axes)
    legend(figure)
    caption = f"The {words} against {grid.x.name}; lower is better.{grid.band}"
    caption += " A line above its dashed untrained risk, that of h_0 alone, has done harm." * (measure == "risk")
    caption += " A named temperature is drawn over the range of its λ_k." * (
        "temperature" in grid.x.columns and not grid.categorical
    )
    caption += f" These are the first {MAX_PANELS} of {len(places)} panels." * (len(places) > MAX_PANELS)
    more = f"; and {len(trends) - _MAX_FINDINGS} more lines in the table" * (len(trends) > _MAX_FINDINGS)
    findings = [f"The {words} goes{':' * (len(trends) > 1)} {'; '.join(trends[:_MAX_FINDINGS])}{more}."]
    yield Plot("risk", figure, caption, [_overall(grid, measure, words)] * (len(trends) > 3) + findings)


def _overall(grid: Grid, measure: str, words: str) -> str:
    """Too many lines to list in the report's summary, in one sentence."""
    places = [place for place, _ in grid.combinations(grid.others)]
    values = np.concatenate([grid.spread(measure, place).mean for place in places])
    sentence = f"Over {np.isfinite(values).sum()} settings the {words} ranges"
    sentence += f" from {np.nanmin(values):.2g} to {np.nanmax(values):.2g}"
    if measure == "risk":
        untrained = np.concatenate([grid.spread("risk_untrained", place).mean for place in places])
        sentence += f", and is worse than no training at {(values > untrained).sum()} of them"
    return f"{sentence}."
