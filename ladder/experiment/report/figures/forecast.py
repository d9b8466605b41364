"""A generated curve, forecast beyond its samples."""

import numpy as np
from matplotlib.axes import Axes

from ladder.arrays import Floats
from ladder.experiment.config.run import Run
from ladder.experiment.report.figures.pens import method_pen
from ladder.fitting.plots.bands import band_of
from ladder.fitting.plots.style import COLOURS, GREY, GUIDE, Plot, folded, legend, panels
from ladder.learning.predictor import Predictor
from ladder.wording import between, number

_MOST_DOTS = 2000
_POINTS = 400
_BAND_ROOM, _MARGIN = 0.5, 0.05  # as shares of the span of the curves and samples


def _limit(axes: Axes, side: str, shown: Floats, band: Floats) -> str:
    """Room for all that is `shown`, and some for the band, which may be huge. If that is cut, a sentence says so."""
    band = shown if np.isnan(band).all() else band
    span = np.ptp(shown) or 1.0
    low = max(band.min(), shown.min() - _BAND_ROOM * span)
    high = min(band.max(), shown.max() + _BAND_ROOM * span)
    bottom, top = min(low, shown.min()) - _MARGIN * span, max(high, shown.max()) + _MARGIN * span
    axes.set_ylim(bottom, top)
    if bottom <= band.min() and band.max() <= top:
        return ""
    return f" On the {side}, the interval runs off the panel: it reaches from {between(band.min(), band.max())}."


def forecast(run: Run, model: Predictor, x: Floats, y: Floats) -> Plot:
    scales, factor = model.scales, run.settings.forecast or 1.0
    figure, (curve, error) = panels(2, size=(4.6, 3.5))
    colour = method_pen(run.settings.preset)["color"]
    # One sign of x tells the story, and leaves room for a log axis.
    sign = 1.0 if (x > 0).sum() >= (x < 0).sum() / 2 else -1.0
    shown = np.random.default_rng(0).permutation(np.flatnonzero(sign * x > 0))[:_MOST_DOTS]
    size = np.geomspace(scales.x_min, factor * scales.x_max, _POINTS, endpoint=False)
    truth, centre = run.truth.function(sign * size), model.predict(sign * size, "extrapolate")
    lower, upper = band_of(model, sign * size)
    curve.plot(sign * x[shown], y[shown], ".", color=GREY, alpha=0.4, markeredgewidth=0, label="samples")
    curve.fill_between(size, lower, upper, color=colour, alpha=0.2, linewidth=0, label="90% interval")
    curve.plot(size, centre, color=colour, label="model")
    curve.plot(size, truth, "--", color="black", linewidth=1, label=folded(f"target {run.settings.target}", 50))
    error.fill_between(size, lower - truth, upper - truth, color=colour, alpha=0.2, linewidth=0)
    error.plot(size, centre - truth, color=colour)
    error.axhline(0, color="black", linestyle="--", linewidth=1, gid=GUIDE)
    cut = _limit(curve, "left", np.concatenate([truth, centre, y[shown]]), np.append(lower, upper))
    misses = np.concatenate([centre - truth, y[shown] - run.truth.function(x[shown]), [0]])
    cut += _limit(error, "right", misses, np.append(lower - truth, upper - truth))
    for panel, words in ((curve, "y"), (error, "model − target")):
        panel.axvspan(scales.x_max, size[-1], color=COLOURS[4], alpha=0.12, linewidth=0, label="forecast")
        panel.set(xscale="log", xlabel="x" if sign > 0 else "−x", ylabel=words, xlim=(size[0], size[-1]))
    legend(figure, 5)
    samples = f"{shown.size:,} of the {x.size:,} samples" if shown.size < x.size else "the samples"
    caption = (
        f"Left: the target, {samples}, and the model with its 90% interval for a new label, for x "
        f"{'>' if sign > 0 else '<'} 0. The shaded part, out to {number(factor, 3)} times the samples' range, is "
        f"forecast. Right: the model and its interval, less the target.{cut}"
    )
    return Plot("fit", figure, caption)
