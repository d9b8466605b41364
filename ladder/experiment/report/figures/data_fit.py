"""A model of a user's data."""

import numpy as np
import xarray as xr

from ladder.arrays import Floats
from ladder.experiment.report.figures.style import (
    COLOURS,
    GREY,
    Plot,
    legend,
    literal,
    log_y_if_it_fits,
    panels,
    pen,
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


def peers(model: Model, values: xr.Dataset) -> Plot:
    figure, (scaled, overall) = panels(2, size=(4.6, 3.5))
    middles, seen = (
        model.scales.edges[1:] / np.sqrt(model.scales.beta),
        values["rows_heldout_by_scale"].to_numpy() > 0,
    )
    names, errors, own = (
        values["peer"].to_numpy().tolist(),
        values["error_peer"].to_numpy(),
        float(values["error_heldout"]),
    )
    for index, name in enumerate(names):
        scaled.plot(middles[seen], values["error_peer_by_scale"][index][seen], label=name, linewidth=0.9, **pen(index))
    scaled.plot(
        middles[seen],
        values["error_heldout_by_scale"][seen],
        label="ladder",
        color="black",
        marker="o",
        linewidth=2,
    )
    scaled.set(xscale="log", xlabel="|x|, the middle of the scale", ylabel="held-out error")
    log_y_if_it_fits([scaled])
    bars = overall.barh(["ladder", *names], [own, *errors], color=["black", *COLOURS[: len(names)]])
    overall.bar_label(bars, fmt="%.3g", padding=3)
    overall.invert_yaxis()
    overall.set(xlabel="held-out error, all scales", xmargin=0.2)
    overall.grid(False)
    legend(figure)
    finding = (
        f"On {float(values['rows_heldout']):,.0f} held-out rows the mean absolute error is {own:.3g}; the best peer, "
        f"{names[np.nanargmin(errors)]}, has {np.nanmin(errors):.3g}. The 90% intervals cover "
        f"{float(values['coverage_heldout']):.0%}. The certificate is {float(values['certificate']):.3g}: it bounds "
        f"{values['certificate_covers'].item()}."
    )
    return Plot(
        "peers",
        figure,
        "Mean absolute error on the held-out rows, beside six other regressors fitted to the same rows.",
        [finding],
    )
