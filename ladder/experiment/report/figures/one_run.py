"""One run in pictures: its fit, its levels and its stages, or for a data file its errors beside the peers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ladder.experiment.config.run import Run
from ladder.experiment.job import load_model
from ladder.experiment.report.figures import levels, maps
from ladder.experiment.report.figures.data_fit import file_fit, peers
from ladder.experiment.report.figures.forecast import forecast
from ladder.experiment.report.figures.pens import CERTIFICATE_PEN, method_pen, peer_pen
from ladder.experiment.report.figures.risk import untrained_label
from ladder.experiment.report.grid import Grid, is_group
from ladder.experiment.report.labels import setting
from ladder.experiment.report.measures import main_measure, peers_to_draw, told_target
from ladder.experiment.report.summary import of_run
from ladder.experiment.sheet import Sheet
from ladder.fitting.plots.style import (
    GREY,
    GUIDE,
    Plot,
    folded,
    legend,
    log_y_if_it_fits,
    panels,
    whole_ticks,
)
from ladder.learning.evaluation import Predict, untrained
from ladder.learning.predictor import Predictor
from ladder.problem.scales import empty_scales_message
from ladder.storage.samples import read_split


def _of_case(plot: Plot, case: Mapping[str, Any], runs: str = "This is the one run") -> Plot:
    which = setting(case)
    if not which:
        return plot
    findings = [f"In the run with {which}: {finding[0].lower()}{finding[1:]}" for finding in plot.findings]
    return replace(plot, caption=f"{plot.caption} {runs} with {which}.", findings=findings)


def _fit_of_file(sheet: Sheet, grid: Grid, index: int) -> Plot:
    """Every group's curve, at the other swept values of that run."""
    axes, case = grid.axes, grid.experiment.swept()[index]
    if not axes or not is_group(axes[-1]):
        return _of_case(file_fit({"": sheet.runs[index]}, grid.labels), case)
    names = grid.labels.cases(axes[-1:])
    first = index - index % len(names)
    groups = {name: sheet.runs[i] for i, name in enumerate(names, first) if grid.done[i]}
    del case[axes[-1].name]
    return _of_case(file_fit(groups, grid.labels), case, "These are the runs")


def plots(sheet: Sheet, grid: Grid) -> Iterator[Plot]:
    index, summary = int(grid.done.argmax()), grid.summary
    files = sheet.runs[index]
    run, model, split = files.run, load_model(files.model, files.run.task), read_split(files.samples)
    values = {
        name: value[..., : model.depth] if "level" in summary[name].dims else value
        for name, value in of_run(summary, index).items()
    }
    is_map, made = split.training.y.ndim > 1 or (run.columns > 1 and not run.recipe.method.fits_laws), []
    if is_map:
        made.append(maps.errors(run, model, split))
    elif split.held_out is not None:
        yield _fit_of_file(sheet, grid, index)
    elif np.isfinite(values.get("error_forecast", np.nan)):
        made.append(forecast(run, model, split.training.x, split.training.y))
    else:
        made.append(_fit(run, model, untrained(model, run.task, split.training), values))
    if split.held_out is not None and "peer" in values:
        relative = main_measure(grid).column == "error_relative_heldout"
        compared = peers(model, run.settings.preset, split.held_out, values, relative, grid.labels)
        made.append(replace(compared, caption=compared.caption + told_target(grid)))
    if run.source.truth is not None:
        # A curve's levels are drawn beside its rungs, and a map's as grids in the plane.
        is_drawable = run.truth.has_rungs if run.columns == 1 else run.columns == 2
        if model.has_layers and model.dilations is not None and is_drawable:
            draw = maps.grids if is_map else levels.levels
            made.append(draw(run, model, model.dilations, values))
        made.append(_stages(grid, run, values))
    for plot in made:
        yield _of_case(plot, sheet.experiment.swept()[index])


def _fit(run: Run, model: Predictor, base: Predict, values: Mapping[str, Any]) -> Plot:
    scales = model.scales
    figure, (fit, error) = panels(2, size=(4.6, 3.3))
    colour = method_pen(run.settings.preset)["color"]
    x = np.linspace(-1, 1, 1603)[1:-1] * scales.x_max
    fit.plot(
        x,
        run.truth.function(x),
        color="black",
        linewidth=3,
        alpha=0.3,
        label=folded(f"target {run.settings.target}", 50),
    )
    fit.plot(x, model.predict(x), color=colour, linewidth=1, label="model")
    fit.set(xlabel="x", ylabel="y")
    fit.locator_params(axis="x", nbins=5)
    grid = [scales.band_grid(k, max(16, 1200 // scales.depth)) for k in range(1, scales.depth + 1)]
    x = np.hstack(grid)
    truth = run.truth.function(x)
    error.plot(x[1], np.abs(model.predict(x) - truth).mean(axis=0), color=colour, linewidth=0.6)
    error.plot(
        x[1],
        np.abs(base(x.ravel()).reshape(x.shape) - truth).mean(axis=0),
        color=GREY,
        linestyle="--",
        label="before training",
    )
    for edge in scales.edges if scales.depth <= 20 else ():
        error.axvline(edge, color="#cccccc", linewidth=0.6, zorder=0, gid=GUIDE)
    error.set(xscale="log", xlabel="|x|", ylabel="absolute error")
    error.grid(False, axis="x")
    if np.any(error.lines[0].get_ydata()):
        error.set_yscale("log", nonpositive="mask")
    legend(figure)
    empty = empty_scales_message(values["level_count"])
    caption = (
        "Left: the target and the model. Right: the error, averaged over the two signs of x; thin lines mark the "
        "scales' edges."
    )
    return Plot("fit", figure, caption, [f"There are {empty}."] if empty else [])


def _stages(grid: Grid, run: Run, values: Mapping[str, Any]) -> Plot:
    figure, (staged, scaled) = panels(2)
    k, pen, labels = values["level"], method_pen(run.settings.preset), grid.labels
    risk = labels.word("risk")
    staged.plot([0, *k], [float(values["risk_untrained"]), *values["risk_after_stage"]], **pen)
    staged.set(xlabel="levels trained", ylabel=folded(f"{risk} over all scales", 40))
    scaled.plot(k, values["risk_by_scale"], label=folded(labels.word("ladder", "trained"), 60), **pen)
    before = folded(untrained_label(grid), 60)
    scaled.plot(k, values["risk_untrained_by_scale"], color=GREY, linestyle="--", marker=".", label=before)
    by_scale = (
        dict(zip(values["peer"], values["risk_by_scale_peer"], strict=True)) if "risk_by_scale_peer" in values else {}
    )
    for peer in peers_to_draw(grid, [main_measure(grid)]) if by_scale else ():
        if np.isfinite(by_scale[peer]).any():
            scaled.plot(k, by_scale[peer], label=folded(labels.word(peer), 60), **peer_pen(peer))
    certified = values.get("level_certificate", np.nan)
    if np.isfinite(certified).any() and "clipped" not in values["certificate_covers"]:
        scaled.plot(k, certified, label=folded(labels.word("certificate"), 60), **CERTIFICATE_PEN)
    scaled.set(xlabel="scale k", ylabel=folded(f"{risk} within the scale", 40))
    for panel in (staged, scaled):
        log_y_if_it_fits([panel])
        whole_ticks(panel)
    legend(figure)
    return Plot(
        "stages",
        figure,
        "Left: the risk as levels are trained, where those still to come change nothing. Right: the finished "
        f"model's risk in each scale.{told_target(grid)}",
    )
