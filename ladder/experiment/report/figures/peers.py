"""A model beside other regressors."""

import numpy as np
import xarray as xr

from ladder.experiment.report.figures.style import (
    COLOURS,
    Plot,
    legend,
    log_y_if_it_fits,
    panels,
    pen,
)
from ladder.learning.model import Model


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
