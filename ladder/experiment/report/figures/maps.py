"""A map in R^p, in pictures: its error, and in the plane the grid that it bends."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from ladder.arrays import Floats
from ladder.experiment.config.run import Run
from ladder.experiment.report.figures.levels import shown_levels
from ladder.experiment.report.figures.pens import method_pen
from ladder.fitting.plots.style import COLOURS, GREY, GUIDE, SHADES, Plot, legend, panels
from ladder.learning.evaluation import Predict, untrained
from ladder.learning.predictor import Dilations, Predictor
from ladder.problem.ruler import Ruler, distances
from ladder.problem.samples import Samples
from ladder.problem.sources import Split, Truth
from ladder.wording import number

_GRID_LINES, _LINE_POINTS = 11, 81
_ANGLES, _RINGS = 120, 100
_MOST_DOTS = 2000


def _circle(ruler: Ruler, count: int) -> Floats:
    """Once round the points of size 1."""
    angles = np.linspace(0, 2 * np.pi, count + 1)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    return points / ruler.sizes(points)[:, None]


def _error_against_size(axes: Axes, model: Predictor, base: Predict, rows: Samples, colour: str) -> None:
    rows = rows[np.random.default_rng(0).permutation(rows.size)[:_MOST_DOTS]]
    sizes = model.ruler.sizes(rows.x)
    for label, shade, y in (
        ("before training", GREY, base(rows.x)),
        ("model", colour, model.predict(rows.x, "extrapolate")),
    ):
        axes.scatter(sizes, distances(y, rows.y), 6, color=shade, alpha=0.6, linewidths=0, rasterized=True, label=label)
    for edge in model.scales.edges if model.depth <= 20 else ():
        axes.axvline(edge, color="#cccccc", linewidth=0.6, zorder=0, gid=GUIDE)
    axes.set(xscale="log", xlabel="‖x‖", ylabel="error")
    axes.grid(False, axis="x")
    if distances(y, rows.y).any():
        axes.set_yscale("log", nonpositive="mask")


def _error_map(axes: Axes, model: Predictor, target: Predict, training: Floats) -> None:
    scales = model.scales
    x = np.geomspace(scales.x_min, scales.x_max, _RINGS + 1)[:, None, None] * _circle(model.ruler, _ANGLES)
    middles = ((x[1:, 1:] + x[:-1, :-1]) / 2).reshape(-1, 2)
    error = np.maximum(distances(model.predict(middles), target(middles)), np.finfo(float).eps * scales.x_min)
    mesh = axes.pcolormesh(
        *np.moveaxis(x, 2, 0), error.reshape(_RINGS, _ANGLES), norm=LogNorm(), cmap=SHADES, rasterized=True
    )
    outer = training[model.level_of(training) == model.depth][:_MOST_DOTS]
    axes.scatter(
        outer[:, 0], outer[:, 1], 5, color="white", edgecolors="black", linewidths=0.3, label="the last scale's samples"
    )
    axes.figure.colorbar(mesh, ax=axes, label="error")
    axes.set(aspect="equal", xlabel="x1", ylabel="x2")
    axes.locator_params(nbins=4)
    axes.grid(False)


def _new_points(truth: Truth) -> Samples:
    """As many in each scale that has any mass, with the target's own values."""
    scales = int(np.count_nonzero(truth.distribution.probabilities))
    x = truth.distribution.in_each_scale(1 + _MOST_DOTS // (2 * scales))
    return Samples(x, truth.function(x))


def errors(run: Run, model: Predictor, split: Split) -> Plot:
    truth, colour = run.source.truth, method_pen(run.settings.preset)["color"]
    rows = split.held_out if truth is None else _new_points(truth)
    assert rows is not None
    in_plane = run.columns == 2 and truth is not None
    figure, axes = panels(1 + in_plane, size=(4.8, 3.9))
    _error_against_size(axes[-1], model, untrained(model, run.task, split.training), rows, colour)
    where = "on the held-out rows" if truth is None else "at new points"
    caption = f"The Euclidean error {where}, against their size; thin lines mark the scales' edges."
    if in_plane:
        _error_map(axes[0], model, run.truth.function, split.training.x)
        caption = f"Left: a map of the model's error. Right: {caption[0].lower()}{caption[1:]}"
    legend(figure)
    return Plot("fit", figure, caption)


def _draw_grid(axes: Axes, bend: Callable[[Floats], Floats], model: Predictor, colour: str, with_band: bool) -> None:
    """The image of a square grid in the ball, and of the band in which a level has its samples."""
    radius, ruler = model.scales.x_max, model.ruler
    lines = np.stack(np.meshgrid(np.linspace(-1, 1, _LINE_POINTS), np.linspace(-1, 1, _GRID_LINES)), axis=-1)
    points = radius * np.concatenate([lines, lines[..., ::-1]]).reshape(-1, 2)
    image, within = np.full(points.shape, np.nan), ruler.sizes(points) <= radius
    image[within] = bend(points[within])
    axes.plot(*image.reshape(-1, _LINE_POINTS, 2).T, color=colour, linewidth=0.7)
    outer, inner = (bend(size * _circle(ruler, _ANGLES)) for size in (radius, radius / model.scales.beta))
    axes.plot(*outer.T, color=colour, linewidth=0.7)
    if with_band:
        axes.fill(
            *np.vstack([outer, inner[::-1]]).T, color=COLOURS[4], alpha=0.2, linewidth=0, label="the level's data"
        )
    axes.set(aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


def _dilation(target: Predict, model: Predictor, gamma: float, position: Floats) -> Floats:
    """The target's, measured from the model's intercept as its levels are."""
    return (target(gamma * position) - model.intercept) / gamma


def grids(run: Run, model: Predictor, dilations: Dilations, values: Mapping[str, Any]) -> Plot:
    gammas, target, colour = model.scales.gammas, run.truth.function, method_pen(run.settings.preset)["color"]
    shown = [0, *shown_levels(model.depth).tolist()]
    figure, axes = panels(2 * len(shown), columns=len(shown), size=(2.0, 2.1), sharex=True, sharey=True)
    for k, upper, lower in zip(shown, axes, axes[len(shown) :], strict=False):
        _draw_grid(upper, partial(_dilation, target, model, float(gammas[k])), model, GREY, with_band=False)
        _draw_grid(lower, partial(dilations.output, depth=k), model, colour, with_band=k > 0)
        upper.set_title(f"level {k}" if k else "before training")
        if k:
            lower.set_xlabel(f"off by {number(values['dilation_error_on_band'][k - 1])}")
    axes[0].set_ylabel("the target")
    axes[len(shown)].set_ylabel("the ladder")
    legend(figure)
    caption = (
        "A square grid, as the target bends it at each scale (its dilation; top) and as the ladder does after that "
        "level (bottom). A level has samples only on the shaded band. Below it is its mean distance from the dilation "
        "there."
    )
    return Plot("levels", figure, caption)
