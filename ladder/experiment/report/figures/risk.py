"""The error of every finished run, along the sweep, beside the untrained model and the peers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.scale import LinearScale, LogScale, ScaleBase, SymmetricalLogScale

from ladder import wording
from ladder.arrays import Floats, Integers
from ladder.experiment.config.sweep import Axis
from ladder.experiment.report.figures.pens import Pen, method_pen, peer_pen, series_pens
from ladder.experiment.report.figures.sweep import MAX_PANELS, RUNS, XAxis, runs_behind
from ladder.experiment.report.grid import Grid, axis_title
from ladder.experiment.report.measures import H_0_ALONE, Measure, measures, peers_to_draw, told_target, top_measure
from ladder.experiment.report.statistics import estimate, mean_of
from ladder.fitting.plots.style import GREY, NotDrawn, Plot, folded, legend, log_y_if_it_fits, panels

_MOST_COLOURS = 40  # of a gradient; further lines share them
_SAME = 0.05  # baselines that differ by less than this share would be drawn over one another
_DODGE = 0.5  # the width over which the lines of one named case are spread
_LOG_FROM = 3  # the ratio of the greatest error to the least
_WIDE_FROM = 12  # named cases


def error_scale(errors: Floats) -> ScaleBase:
    """So that one poor regressor does not fill the axis, and hide how the others differ."""
    positive = errors[errors > 0]
    if not positive.size or positive.max() < _LOG_FROM * positive.min():
        return LinearScale(None)
    if (errors == 0).any():
        return SymmetricalLogScale(None, linthresh=positive.min())
    return LogScale(None)


def _same_for_all_lines(values: Floats, rtol: float) -> bool:
    """`values` has the lines first."""
    high, low = np.fmax.reduce(values), np.fmin.reduce(values)
    return not (high - low > rtol * np.abs(high)).any()


def _layout(grid: Grid, measure: Measure) -> tuple[list[Axis], list[Axis], Integers]:
    """The axes that give the lines' colours and the panels, and the runs as (panel, colour, line, point, seeds)."""
    others, indices = grid.others(), grid.indices()
    coloured = others[:1]
    by_colour = indices.reshape(len(coloured[0].points) if coloured else 1, -1, *indices.shape[1:])
    # Where the lines have samples of their own, each has its own peers too, and so needs its own panel.
    own_peers = not all(_same_for_all_lines(values[by_colour], 1e-9) for values in measure.peers.values())
    if own_peers and len(indices) <= MAX_PANELS:
        return [], others, indices[:, None, None]
    if by_colour.shape[1] > MAX_PANELS:
        return coloured, [], by_colour[None]
    return coloured, others[1:], by_colour.swapaxes(0, 1)[:, :, None]


def _pens(grid: Grid, names: list[str], runs: Integers) -> list[tuple[np.ndarray, str, Pen]]:
    """Which of the lines share a pen, its label and its style. `runs` has the lines first."""
    groups = np.array_split(np.arange(len(names)), min(len(names), _MOST_COLOURS))
    labelled = np.linspace(0, len(groups) - 1, _WIDE_FROM).round()
    pens = series_pens([grid.preset_of(runs[group]) for group in groups])
    return [(group, names[group[0]] if rank in labelled else "", pens[rank]) for rank, group in enumerate(groups)]


def untrained_label(grid: Grid) -> str:
    told = f"{H_0_ALONE}, before training" if told_target(grid) else "before training"
    return grid.labels.word("untrained", told)


def _rows(values: Floats) -> Floats:
    return values.reshape(-1, *values.shape[-3:])


def _draw_panel(
    axes: Axes, x: XAxis, measure: Measure, indices: Integers, pens: list[tuple[np.ndarray, str, Pen]], before: str
) -> None:
    untrained = None if measure.untrained is None else measure.untrained[indices]
    shared = untrained is not None and _same_for_all_lines(mean_of(untrained), _SAME)
    count = len(pens) + len(measure.peers)
    shifts = np.zeros(count) if x.joined.size else _DODGE * ((np.arange(count) + 0.5) / count - 0.5)
    bold = {"linewidth": 2.2, "zorder": 3} if measure.peers else {}
    for (group, name, style), shift in zip(pens, shifts, strict=False):
        x.draw(axes, _rows(measure.values[indices[group]]), folded(name, 60), dots=True, shift=shift, **style | bold)
        if untrained is not None and not shared:
            faint: Pen = style | {"linestyle": "--", "linewidth": 0.9, "markerfacecolor": "none"}
            x.draw(axes, _rows(untrained[group]), "", shift=shift, **faint)
    if untrained is not None and shared:
        x.draw(axes, mean_of(untrained, 0), before, color=GREY, linestyle="--")
    elif untrained is not None:
        axes.plot([], [], color=GREY, linestyle="--", linewidth=0.9, label=f"{before}, with each line's marker")
    for rank, (peer, values) in enumerate(measure.peers.items()):
        lines = values[indices]
        lines = mean_of(lines, 0) if _same_for_all_lines(lines, 1e-9) else _rows(lines)
        x.draw(axes, lines, folded(x.labels.word(peer), 60), shift=shifts[len(pens) + rank], **peer_pen(peer))


def _along_sweep(grid: Grid, shown: list[Measure]) -> tuple[Figure, str]:
    assert grid.x is not None
    x = XAxis(grid.x, grid.labels)
    coloured, panelled, indices = _layout(grid, shown[0])
    names = [name or grid.labels.word("ladder") for name in grid.labels.cases(coloured)]
    titles = grid.labels.cases(panelled)
    pens = _pens(grid, names, indices.swapaxes(0, 1))
    count = len(titles) * len(shown)
    wide = x.named.size > _WIDE_FROM
    in_pairs = len(shown) == 2 or count == 4
    columns = 1 if wide else min(count, 2 if in_pairs else 3)
    figure, axes = panels(count, columns, (9.0, 4.5) if wide else (4.0, 3.3), sharey=True)
    inches = figure.get_figwidth() / columns - 0.5
    cells = [(runs, title, measure) for runs, title in zip(indices, titles, strict=True) for measure in shown]
    for panel, (runs, title, measure) in zip(axes, cells, strict=True):
        _draw_panel(panel, x, measure, runs, pens, folded(untrained_label(grid), 60))
        x.finish(panel, inches)
        parts = [measure.words if len(shown) > 1 else "", title]
        panel.set_title(folded(", ".join(filter(None, parts)), 44))
    for panel in axes[::columns]:
        panel.set_ylabel(folded(shown[0].words, 40))
    log_y_if_it_fits(axes)
    legend(figure)
    words = f"against {axis_title(grid.x)}; lower is better.{runs_behind(grid, shown[0].values)}"
    if grid.seeds > 1:
        words += " The faint dots are single runs."
    if indices.shape[2] > 1:
        words += f" Each colour has a line for each {wording.listed([axis.name for axis in grid.others()[1:]])}."
    if x.joined.size and x.joined.size < x.places.size:
        words += " Values beyond a dotted upright have no place on the axis, and stand apart."
    return figure, words + _named_temperatures(grid, x)


def _named_temperatures(grid: Grid, x: XAxis) -> str:
    if list(x.axis.columns) != ["temperature"] or not x.joined.size:
        return ""
    used, names = grid.values("level_temperature"), grid.point_names()
    words = ""
    for point in x.named:
        known = used[:, point][np.isfinite(used[:, point])]
        if known.size:
            words += f" At {names[point]} the levels' temperatures are {wording.between(known.min(), known.max())}."
    return words


def _over_seeds(grid: Grid, shown: list[Measure]) -> tuple[Figure, str]:
    """One setting: each regressor is a row, with its runs as dots."""
    rows: list[tuple[str, Floats, str]] = []
    colour = method_pen(grid.experiment.runs[0].settings.preset)["color"]
    for measure in shown:
        which = "" if measure is shown[0] else f", {measure.words}"
        rows.append((grid.labels.word("ladder") + which, measure.values, colour))
        if measure.untrained is not None:
            rows.append((untrained_label(grid) + which, measure.untrained, GREY))
        rows += [
            (grid.labels.word(peer) + which, errors, method_pen(peer)["color"])
            for peer, errors in measure.peers.items()
        ]
    figure, (axes,) = panels(size=(6.4, 0.6 + 0.36 * len(rows)))
    jitter = np.linspace(-0.3, 0.3, grid.seeds + 2)[1:-1]
    for row, (_, values, colour) in enumerate(rows):
        errors = values[grid.by_setting[0]]
        mean, known = estimate(errors), np.isfinite(errors.ravel())
        gid = None if row else RUNS
        axes.plot(
            errors.ravel()[known], row + jitter[known], ".", color=colour, alpha=0.4, markeredgewidth=0, ms=7, gid=gid
        )
        axes.errorbar(mean.mean, row, xerr=np.nan_to_num(mean.error), color=colour, marker="D", capsize=3)
    axes.set_yticks(range(len(rows)), [folded(name, 45) for name, _, _ in rows])
    axes.set(xlabel=folded(shown[0].words, 60), ylim=(len(rows) - 0.5, -0.5))
    drawn = np.concatenate([values for _, values, _ in rows])
    axes.set_xscale(error_scale(drawn))
    words = f"of the ladder and of what it is compared with; lower is better.{runs_behind(grid, shown[0].values)}"
    if grid.seeds > 1:
        words += f" The faint dots are single {grid.repeat}s, in the same order in every row."
    return figure, words


def _plot(name: str, grid: Grid, judged_by: list[Measure]) -> Plot:
    main, drawn = judged_by[0], int(np.isfinite(judged_by[0].values).sum())
    if not drawn:
        raise NotDrawn(f"a finished run with a finite {main.words}")
    everyone = {peer for measure in judged_by for peer in measure.peers}
    # With no axis each regressor has a row of its own, so there is room for them all.
    peers = everyone if grid.x is None and len(judged_by) == 1 else set(peers_to_draw(grid, judged_by))
    shown = [
        replace(
            measure,
            words=grid.labels.word(measure.column, measure.words),
            peers={peer: values for peer, values in measure.peers.items() if peer in peers},
        )
        for measure in judged_by
    ]
    figure, words = _over_seeds(grid, shown) if grid.x is None else _along_sweep(grid, shown)
    caption = f"The {wording.listed([measure.words for measure in judged_by])} {words}"
    caption += f" It shows {drawn:,} of {wording.counted(main.values.size, 'run')}."
    if len(peers) < len(everyone):
        caption += f" Of {len(everyone)} other regressors, the best {len(peers)} are drawn; the tables have them all."
    caption += "".join(f" The {measure.words} is {measure.meaning}." for measure in judged_by)
    return Plot(name, figure, caption + told_target(grid))


def risk(grid: Grid, judged_by: list[Measure] | None = None) -> Iterator[Plot]:
    judged_by = judged_by or [measure for measure in measures(grid) if measure.column != "risk_top"]
    if not grid.experiment.axes and len(judged_by) == 1:
        if not judged_by[0].peers:
            raise NotDrawn("a sweep, or peers to compare with")
        if grid.on_file and "run" in grid.experiment.show:
            return  # the figure `peers` shows the same
    yield _plot("risk", grid, judged_by)


def top(grid: Grid) -> Iterator[Plot]:
    measure = top_measure(grid)
    if measure is None:
        raise NotDrawn("a known target")
    yield _plot("top", grid, [measure])
