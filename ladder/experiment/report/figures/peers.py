"""A model of a file beside other regressors, on one split."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ladder.experiment.measuring.held_out import scale_of
from ladder.experiment.report.figures.pens import method_pen, peer_pen
from ladder.experiment.report.figures.risk import error_scale
from ladder.experiment.report.labels import Labels
from ladder.experiment.report.measures import FEW_PEERS
from ladder.fitting.plots.style import Plot, folded, legend, literal, log_y_if_it_fits, panels
from ladder.learning.predictor import Predictor
from ladder.problem.samples import Samples
from ladder.wording import counted, number


def peers(
    model: Predictor, preset: str, rows: Samples, values: Mapping[str, Any], relative: bool, labels: Labels
) -> Plot:
    """`rows` are those held out. `relative` says which error the findings judge by."""
    kind, words = ("error_relative", "relative error") if relative else ("error", "held-out error")
    label, own_name = labels.word(f"{kind}_heldout", words), labels.word("ladder")
    errors = values[f"{kind}_peer"]
    ranked = np.argsort(errors)[: np.isfinite(errors).sum()]
    scale, sizes = scale_of(model, rows), model.ruler.sizes(rows.x)
    seen = np.unique(scale)
    figure, axes = panels(2 if seen.size > 1 else 1, size=(4.6, 3.5))
    caption = (
        f"The {words} on {counted(rows.size, 'held-out row')}, beside {counted(ranked.size, 'other regressor')} "
        "fitted to the same training rows."
    )
    if seen.size > 1:
        scaled, places = axes[0], [np.median(sizes[scale == k]) for k in seen]
        own = values[f"{kind}_heldout_by_scale"][seen - 1]
        scaled.plot(places, own, label=literal(own_name), linewidth=2.2, zorder=3, **method_pen(preset))
        for index in ranked[:FEW_PEERS]:
            name, own = values["peer"][index], values[f"{kind}_peer_by_scale"][index, seen - 1]
            scaled.plot(places, own, label=folded(labels.word(name), 40), **peer_pen(name))
        scaled.set(xscale="log" if places[0] > 0 else "linear", xlabel="|x|", ylabel=literal(label))
        log_y_if_it_fits([scaled])
        legend(figure)
        caption += " Left: the ladder and the best of them in each scale, at the median |x| of its held-out rows."
    bars = [(own_name, preset, values[f"{kind}_heldout"])]
    bars += [(labels.word(values["peer"][index]), values["peer"][index], errors[index]) for index in ranked]
    names, methods, lengths = zip(*sorted(bars, key=lambda bar: bar[2]), strict=True)
    overall = axes[-1]
    for row, (method, error) in enumerate(zip(methods, lengths, strict=True)):
        overall.plot(error, row, **method_pen(method), markersize=7)
        overall.annotate(number(error, 3), (error, row), (7, 0), textcoords="offset points", va="center", fontsize=9)
    overall.set_yticks(range(len(bars)), [folded(name, 30) for name in names])
    overall.get_yticklabels()[methods.index(preset)].set_fontweight("bold")
    overall.set(xscale=error_scale(np.array(lengths)), xlabel=literal(f"{label}, all scales"), xmargin=0.25)
    overall.set_ylim(len(bars) - 0.5, -0.5)
    return Plot("peers", figure, caption)
