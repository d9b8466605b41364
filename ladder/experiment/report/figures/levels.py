"""A ladder's levels, beside the dilations and rungs of its target."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.experiment.config.run import Run
from ladder.experiment.report.figures.pens import method_pen
from ladder.experiment.report.measures import ROUNDING
from ladder.fitting.plots.style import COLOURS, GREY, Plot, legend, panels
from ladder.learning.model import is_stack
from ladder.learning.predictor import Dilations, Predictor
from ladder.problem.rungs import rungs
from ladder.wording import number

_MOST_LEVELS = 5


def shown_levels(depth: int) -> Integers:
    return np.unique(np.linspace(1, depth, _MOST_LEVELS).round().astype(int))


def levels(run: Run, model: Predictor, dilations: Dilations, values: Mapping[str, Any]) -> Plot:
    scales, colour = model.scales, method_pen(run.settings.preset)["color"]
    shown = shown_levels(scales.depth)
    figure, axes = panels(2 * shown.size, columns=shown.size, size=(2.6, 2.5))
    z, ladder = np.linspace(-1, 1, 1201) * scales.x_max, rungs(run.target, scales.gammas)
    band, ratios = np.array([scales.x_max / scales.beta, scales.x_max]), _off_band_ratios(values)
    for k, upper, lower in zip(shown, axes, axes[shown.size :], strict=False):
        rung = ladder[k - 1]
        line, u = run.target.slope * z, run.target.dilation(rung.lower, z)
        upper.plot(z, run.target.dilation(rung.upper, z) - line, color="black", linewidth=3, alpha=0.3, label="true")
        upper.plot(z, dilations.output(z, k) - line, color=colour, linewidth=1, label="learned")
        upper.plot(z, dilations.output(z, 0) - line, color=GREY, linewidth=1, linestyle="--", label="before training")
        lower.plot(u, rung.at_position(z), color="black", linewidth=3, alpha=0.3)
        if is_stack(model):
            lower.plot(u, model.layer(k, u, z), color=colour, linewidth=1)
        else:
            below = dilations.output(z, k - 1 if model.chained else 0)
            lower.plot(below, dilations.output(z, k) - below, color=colour, linewidth=1)
        for sign in (-1, 1):
            upper.axvspan(*(sign * band), color=COLOURS[4], alpha=0.15, linewidth=0, label="the level's data")
            lower.axvspan(*run.target.dilation(rung.lower, sign * band), color=COLOURS[4], alpha=0.15, linewidth=0)
        off_band = "" if np.isnan(ratios[k - 1]) else f"\noff its band, {number(ratios[k - 1])} times as far"
        upper.set_title(f"level {k}{off_band}", loc="right", fontsize=9)
        upper.set_xlabel("x, in units of the scale")
        lower.set_xlabel("the layer's input")
    axes[0].set_ylabel("level, less a line")
    axes[shown.size].set_ylabel("what the layer adds")
    legend(figure)
    caption = (
        "Top: each learned level against the target seen at that scale (its dilation), with their common straight line "
        "taken out. Bottom: each layer against the step that it should learn (its rung). A level sees data only on "
        "the shaded band, and predictions use it only there. Above each is its distance from the dilation between the "
        "shaded parts, as a multiple of the untrained model's."
    )
    return Plot("levels", figure, caption)


def _off_band_ratios(values: Mapping[str, Any]) -> Floats:
    """Each level's distance from its dilation where it has no data, over h_0's. NaN where h_0 is the dilation."""
    trained, untrained = values["dilation_error_off_band"], values["dilation_error_off_band_untrained"]
    return trained / np.where(untrained > ROUNDING * trained, untrained, np.nan)
