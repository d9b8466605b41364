"""The models of a user's file: with the rows that were held out of them, and beside other regressors."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ladder.experiment.measuring.held_out import scale_of
from ladder.experiment.report.figures.pens import method_pen, peer_pen
from ladder.experiment.report.figures.risk import error_scale
from ladder.experiment.report.fits import RunFit
from ladder.experiment.report.labels import Labels
from ladder.experiment.report.measures import FEW_PEERS
from ladder.experiment.sheet import RunFiles
from ladder.fitting.plots.curve import MOST_GROUPS, FittedCurve, data_fit, group_fits
from ladder.fitting.plots.style import Plot, folded, legend, literal, log_y_if_it_fits, panels
from ladder.fitting.plots.surface import MOST_SURFACES, FittedSurface, surface_fits
from ladder.learning.fit_model import by_label, fit_of, rows_by_label
from ladder.learning.predictor import Predictor
from ladder.problem.samples import Samples
from ladder.wording import counted, number


def _drawn(name: str, fit: RunFit) -> Iterator[tuple[str, FittedCurve | FittedSurface]]:
    """The run's curve or surface under its group's `name`, or one for each of its labels."""
    training, trials = rows_by_label(fit.model, fit.split.training), fit.trial.by_label() if fit.trial else {}
    places, colour = fit.forecast_places(), method_pen(fit.files.run.settings.preset)["color"]
    end = float(places[-1]) if places.size else None
    for key, model in by_label(fit.model).items():
        title, rows, trial = ", ".join(filter(None, [name, *key])), training[key], trials.get(key)
        if rows.x.ndim > 1:
            yield title, FittedSurface(fit_of(model), rows, trial, fit.is_backtest)
        else:
            held_out = trial.held_out if trial else None
            yield title, FittedCurve(model, rows.x, rows.y, held_out, end, colour, model.inputs.first_date())


def file_fit(groups: Mapping[str, RunFiles], labels: Labels) -> Plot:
    """`groups` has a finished run for each group's name, which is empty if the file has no groups."""
    fits = [(name, RunFit(files)) for name, files in groups.items()]
    first = fits[0][1]
    inputs = [name for place, name in enumerate(first.names("x")) if place not in first.model.ruler.labelled]
    names = [labels.word(name) for name in (*inputs, *first.names("y"))]
    drawn: Iterator[Any] = chain.from_iterable(_drawn(name, fit) for name, fit in fits)
    count = len(groups) * len(by_label(first.model))
    if len(names) > 2:
        return surface_fits(
            dict(islice(drawn, MOST_SURFACES)), first.model.inputs.of_numbers().with_units(names), count
        )
    columns, curves = (names[0], names[1]), dict(islice(drawn, MOST_GROUPS))
    plot = data_fit(curves[""], columns) if "" in curves else group_fits(curves, columns, count)
    crosses = "the largest rows, which" if first.is_backtest else "rows that"
    return replace(plot, caption=f"{plot.caption} The crosses are {crosses} were held out of the fit.")


def _ranking(axes: Axes, errors: list[tuple[str, str, float]], preset: str) -> None:
    """A dot for each of `errors`, which have a label, a method and its error."""
    labels, methods, values = zip(*sorted(errors, key=lambda entry: entry[2]), strict=True)
    for row, (method, value) in enumerate(zip(methods, values, strict=True)):
        axes.plot(value, row, **method_pen(method), markersize=7)
        axes.annotate(number(value, 3), (value, row), (7, 0), textcoords="offset points", va="center", fontsize=9)
    axes.set_yticks(range(len(labels)), [folded(label, 30) for label in labels])
    axes.get_yticklabels()[methods.index(preset)].set_fontweight("bold")
    axes.set(xscale=error_scale(np.array(values)), xmargin=0.25, ylim=(len(labels) - 0.5, -0.5))


def peers(
    model: Predictor, preset: str, rows: Samples, values: Mapping[str, Any], relative: bool, labels: Labels
) -> Plot:
    """`rows` are those held out. `relative` says which error the findings judge by."""
    kind, words = ("error_relative", "relative error") if relative else ("error", "held-out error")
    label, ladder = labels.word(f"{kind}_heldout", words), labels.word("ladder")
    names, errors = values["peer"], values[f"{kind}_peer"]
    ranked = np.argsort(errors)[: np.isfinite(errors).sum()]
    scale, sizes = scale_of(model, rows), model.ruler.sizes(rows.x)
    tested = np.unique(scale)
    figure, axes = panels(2 if tested.size > 1 else 1, size=(4.6, 3.5))
    caption = (
        f"The {words} on {counted(rows.size, 'held-out row')}, beside {counted(ranked.size, 'other regressor')} "
        "fitted to the same training rows."
    )
    if tested.size > 1:
        by_scale, places = axes[0], [np.median(sizes[scale == k]) for k in tested]
        line = values[f"{kind}_heldout_by_scale"][tested - 1]
        by_scale.plot(places, line, label=literal(ladder), linewidth=2.2, zorder=3, **method_pen(preset))
        for peer in ranked[:FEW_PEERS]:
            line = values[f"{kind}_peer_by_scale"][peer, tested - 1]
            by_scale.plot(places, line, label=folded(labels.word(names[peer]), 40), **peer_pen(names[peer]))
        by_scale.set(xscale="log" if places[0] > 0 else "linear", xlabel="size of the row", ylabel=literal(label))
        log_y_if_it_fits([by_scale])
        legend(figure)
        caption += " Left: the ladder and the best of them in each scale, at the median size of its held-out rows."
    of_peers = [(labels.word(names[peer]), names[peer], errors[peer]) for peer in ranked]
    _ranking(axes[-1], [(ladder, preset, values[f"{kind}_heldout"]), *of_peers], preset)
    axes[-1].set_xlabel(literal(f"{label}, all scales"))
    return Plot("peers", figure, caption)
