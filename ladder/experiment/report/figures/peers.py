"""A model of a file beside other regressors, on one split."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ladder.experiment.report.figures.style import (
    COLOURS,
    MORE_COLOURS,
    Plot,
    legend,
    literal,
    log_y_if_it_fits,
    panels,
    pen,
)
from ladder.experiment.report.wording import counted, number
from ladder.learning.predictor import Predictor


def peers(model: Predictor, values: Mapping[str, Any]) -> Plot:
    figure, (scaled, overall) = panels(2, size=(4.6, 3.5))
    seen = np.flatnonzero(values["rows_heldout_by_scale"] > 0)
    middles = model.scales.edges[1:][seen] / np.sqrt(model.scales.beta)
    names = [literal(name) for name in values["peer"]]
    colours = (*COLOURS[:-1], *MORE_COLOURS)[: len(names)]  # black is the ladder's
    for index, (name, errors) in enumerate(zip(names, values["error_peer_by_scale"], strict=True)):
        scaled.plot(middles, errors[seen], label=name, linewidth=0.9, marker=pen(index)["marker"], color=colours[index])
    scaled.plot(middles, values["error_heldout_by_scale"][seen], label="ladder", color="black", marker="o", linewidth=2)
    scaled.set(xscale="log", xlabel="|x|, the middle of the scale", ylabel="held-out error")
    log_y_if_it_fits([scaled])
    errors = [values["error_heldout"], *values["error_peer"]]
    bars = overall.barh(["ladder", *names], errors, color=["black", *colours])
    overall.bar_label(bars, [number(error, 3) for error in errors], padding=3)
    overall.invert_yaxis()
    overall.set(xlabel="held-out error, all scales", xmargin=0.3)
    overall.grid(False)
    legend(figure)
    caption = (
        f"Mean absolute error on {counted(values['rows_heldout'], 'held-out row')}, beside "
        f"{counted(len(names), 'other regressor')} fitted to the same training rows. Left: scale by scale."
    )
    return Plot("peers", figure, caption)
