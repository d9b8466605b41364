"""A model of a user's data, with the rows that were held out of it."""

import numpy as np

from ladder.experiment.report.figures.curve import FittedCurve
from ladder.experiment.report.figures.style import COLOURS, Plot, legend, panels
from ladder.learning.predictor import Predictor
from ladder.problem.sources import Split

_MOST_DOTS = 2000
_ROOM = 0.05  # around a held-out row, as a share of the axis


def split_fit(model: Predictor, split: Split, columns: tuple[str, str]) -> Plot:
    old, new = split.training, split.held_out
    assert new is not None
    figure, four = panels(4, columns=2, size=(5.0, 3.4))
    FittedCurve(model, old.x, old.y).draw(four, columns, "The training rows and the curve")
    shown = np.random.default_rng(0).permutation(new.size)[:_MOST_DOTS]
    x, y = new.x[shown], new.y[shown]
    # The second panel looks past one end of the data: the upper, unless all of it lies below the origin.
    beyond = x < old.x.min() if old.x.max() <= model.origin[0] else x > old.x.max()
    for axes, own in zip(four, (~beyond, beyond), strict=False):
        if not own.any():
            continue
        axes.scatter(
            x[own], y[own], 10, color=COLOURS[1], marker="x", linewidths=0.8, label="held out", rasterized=True
        )
        to_axis = axes.yaxis.get_transform()
        low, high = to_axis.transform(np.array(axes.get_ylim()))
        heights, room = to_axis.transform(y[own & ((y > 0) | (axes.get_yscale() != "log"))]), _ROOM * (high - low)
        limits = [(heights - room).min(initial=low), (heights + room).max(initial=high)]
        axes.set_ylim(*to_axis.inverted().transform(np.array(limits)))
    legend(figure, 6)
    caption = (
        "The rows and the curve, on log axes where they span decades; the forecast past the largest training x; the "
        "local exponent; and what the curve leaves over of the training rows. The bands are 90% intervals, and the "
        "crosses are held-out rows, which played no part in the fit."
    )
    return Plot("fit", figure, caption)
