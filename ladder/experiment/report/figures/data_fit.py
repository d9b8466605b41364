"""A model of a user's data."""

import numpy as np

from ladder.arrays import Floats
from ladder.experiment.report.figures.style import (
    COLOURS,
    GREY,
    Plot,
    legend,
    literal,
    panels,
)
from ladder.learning.model import Model

_MAX_POINTS = 5000


def data_fit(model: Model, x: Floats, y: Floats, columns: tuple[str, str]) -> Plot:
    figure, (plain, logged) = panels(2, size=(4.6, 3.5))
    (x0, y0), shown = model.origin, np.random.default_rng(0).permutation(x.size)[:_MAX_POINTS]
    side = np.geomspace(model.scales.x_min, model.reach * (1 - 1e-9), 800)
    grid = np.union1d(x0 + np.concatenate([-side, side]), np.linspace(x.min(), x.max(), 400))
    grid = grid[(grid >= x.min()) & (grid <= x.max())]
    centre, (lower, upper) = (
        model.predict(grid, "extrapolate"),
        model.predict_interval(grid, 0.9, "extrapolate"),
    )
    dots = {"s": 7, "color": GREY, "alpha": 0.5, "linewidths": 0, "rasterized": True}
    plain.scatter(x[shown], y[shown], label="training rows", **dots)  # type: ignore[arg-type]
    plain.fill_between(grid, lower, upper, color=COLOURS[0], alpha=0.2, linewidth=0, label="90% interval")
    plain.plot(grid, centre, color=COLOURS[0], label="model")
    plain.set(xlabel=literal(columns[0]), ylabel=literal(columns[1]))
    logged.scatter(np.abs(x[shown] - x0), np.abs(y[shown] - y0), **dots)  # type: ignore[arg-type]
    for part in (grid <= x0 - side[0], grid >= x0 + side[0]):
        logged.plot(np.abs(grid[part] - x0), np.abs(centre[part] - y0), color=COLOURS[0])
    shifted = ", from the origin" * any(model.origin)
    logged.set(xscale="log", xlabel=literal(f"|{columns[0]}|{shifted}"), ylabel=literal(f"|{columns[1]}|{shifted}"))
    if (y != y0).any():
        logged.set_yscale("log", nonpositive="mask")
    legend(figure)
    return Plot(
        "fit",
        figure,
        "The data and the model, on plain axes and on log axes, where every scale has the same room.",
    )
