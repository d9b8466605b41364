"""One run in pictures: its fit, its levels and its stages, or for a data file its errors beside the peers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import xarray as xr

from ladder.experiment.config.run import Run
from ladder.experiment.config.sweep import describe
from ladder.experiment.report.figures.data_fit import data_fit
from ladder.experiment.report.figures.peers import peers
from ladder.experiment.report.figures.style import (
    COLOURS,
    GREY,
    Plot,
    legend,
    literal,
    log_y_if_it_fits,
    panels,
    pen,
    whole_ticks,
)
from ladder.experiment.stages.inputs import load_model
from ladder.experiment.stages.sheet import Sheet
from ladder.learning.layers.band_ramp import BAND_RAMP
from ladder.learning.model import Model
from ladder.problem.rungs import rungs
from ladder.problem.scales import empty_scales_message
from ladder.storage.samples import read_samples

_MAX_LEVELS = 5


def plots(sheet: Sheet, summary: xr.Dataset, index: int) -> Iterator[Plot]:
    each, axes = sheet.runs[index], sheet.experiment.axes
    run, model = each.run, load_model(each.model, each.run.task)
    place = np.unravel_index(index, [len(axis.points) for axis in axes])
    values = summary.isel({axis.name: i for axis, i in zip(axes, place, strict=True)}).isel(level=slice(model.depth))
    if run.settings.data is not None:
        columns = (run.settings.data.x, run.settings.data.y)
        made = [data_fit(model, *read_samples(each.samples), columns), peers(model, values)]
    else:
        made = [_fit(run, model, values), _levels(run, model, values), _stages(values)]
    which = describe(sheet.experiment.swept()[index])
    for plot in made:
        yield (replace(plot, caption=f"{plot.caption} This is the run with {which}.", findings=()) if which else plot)


def _fit(run: Run, model: Model, values: xr.Dataset) -> Plot:
    scales, figure, (fit, error) = model.scales, *panels(2, size=(4.6, 3.3))
    x = np.linspace(-1, 1, 1603)[1:-1] * scales.x_max
    fit.plot(
        x,
        run.target(x),
        color="black",
        linewidth=3,
        alpha=0.3,
        label=literal(f"target {run.settings.target}"),
    )
    fit.plot(x, model.predict(x), color=COLOURS[0], linewidth=1, label="model")
    fit.set(xlabel="x", ylabel="y")
    fit.locator_params(axis="x", nbins=5)
    grid = [scales.band_grid(k, max(16, 1200 // scales.depth)) for k in range(1, scales.depth + 1)]
    x = np.hstack(grid)
    truth, gamma = run.target(x), scales.gammas[scales.index(x)]
    error.plot(x[1], np.abs(model.predict(x) - truth).mean(axis=0), color=COLOURS[0], linewidth=0.6)
    error.plot(
        x[1],
        np.abs(gamma * model.base(x / gamma) - truth).mean(axis=0),
        color=GREY,
        linestyle="--",
        label="untrained",
    )
    for edge in scales.edges if scales.depth <= 20 else ():
        error.axvline(edge, color="#cccccc", linewidth=0.6, zorder=0)
    error.set(xscale="log", xlabel="|x|", ylabel="absolute error")
    error.grid(False, axis="x")
    if np.any(error.lines[0].get_ydata()):
        error.set_yscale("log", nonpositive="mask")
    legend(figure)
    risk, untrained, certificate = (float(values[name]) for name in ("risk", "risk_untrained", "certificate"))
    verdict = ""
    if risk != untrained and risk * untrained > 0:
        verdict = f": {max(risk / untrained, untrained / risk):.3g} times {'better' if risk < untrained else 'worse'}"
    finding = f"The risk is {risk:.2g}, against {untrained:.2g} untrained{verdict}. "
    finding += f"The certificate bounds {values['certificate_covers'].item()}"
    finding += f" by {certificate:.2g}." if np.isfinite(certificate) else "."
    if np.isfinite(float(values["bound_eq24"])):
        chained, printed = float(values["chained_risk"]), float(values["bound_eq24"])
        finding += f" The chained risk is {chained:.2g}, and eq. 24 gives {printed:.3g}."
    findings = [finding]
    if empty := empty_scales_message(values["level_count"].to_numpy()):
        findings.append(f"There are {empty}.")
    caption = (
        "Left: the target and the model. Right: the error, averaged over the two signs of x; thin lines mark the "
        "scales' edges."
    )
    return Plot("fit", figure, caption, findings)


def _levels(run: Run, model: Model, values: xr.Dataset) -> Plot:
    scales = model.scales
    shown = np.unique(np.linspace(1, scales.depth, _MAX_LEVELS).round().astype(int))
    figure, axes = panels(2 * shown.size, columns=shown.size, size=(2.6, 2.4))
    z, ladder = np.linspace(-1, 1, 1201) * scales.x_max, rungs(run.target, scales.gammas)
    band = np.array([scales.x_max / scales.beta, scales.x_max])
    for k, upper, lower in zip(shown, axes, axes[shown.size :], strict=False):
        level, rung = model.levels[k - 1], ladder[k - 1]
        # A ramp of `auto` exists only on the band.
        hidden = np.where((np.abs(z) < band[0]) & (level.layer == BAND_RAMP), np.nan, 0.0)
        line, u = run.target.slope * z, run.target.dilation(rung.lower, z)
        upper.plot(z, run.target.dilation(rung.upper, z) - line, color="black", linewidth=3, alpha=0.3, label="true")
        upper.plot(z, model.output(z, k) - line + hidden, color=COLOURS[0], linewidth=1, label="learned")
        lower.plot(u, rung.at_position(z), color="black", linewidth=3, alpha=0.3)
        lower.plot(u, level(u, z) + hidden, color=COLOURS[0], linewidth=1)
        for sign in (-1, 1):
            upper.axvspan(*(sign * band), color=COLOURS[4], alpha=0.15, linewidth=0, label="the level's data")
            lower.axvspan(*run.target.dilation(rung.lower, sign * band), color=COLOURS[4], alpha=0.15, linewidth=0)
        upper.set_title(f"level {k}", loc="right")
        upper.set_xlabel(r"$x/\gamma_k$")
        lower.set_xlabel("layer input $u$")
    axes[0].set_ylabel(r"$h_k$ and $f_{[\gamma_k]}$, less $f'(0)x$")
    axes[shown.size].set_ylabel(r"$F_k(u)$ and $\psi_k(u)$")
    legend(figure)
    on, off = (float(values[f"dilation_error_{side}_band"][-1]) for side in ("on", "off"))
    caption = (
        "Top: each learned level against the target's dilation, with their common straight line taken out. Bottom: "
        "each layer against its rung. A level sees data only on the shaded band, and predictions use it only there."
    )
    return Plot(
        "levels",
        figure,
        caption,
        [
            (
                f"The last level is within {on:.2g} of its dilation on the band where it has data, on average, and "
                f"within {off:.2g} elsewhere."
            )
        ],
    )


def _stages(values: xr.Dataset) -> Plot:
    figure, (staged, scaled) = panels(2)
    k = values["level"].to_numpy()
    staged.plot([0, *k], [float(values["risk_untrained"]), *values["risk_after_stage"].to_numpy()], **pen(0))
    staged.set(xlabel="levels trained", ylabel="risk over all scales")
    scaled.plot(k, values["risk_by_scale"], label="trained", **pen(0))
    scaled.plot(k, values["risk_untrained_by_scale"], color=GREY, linestyle="--", marker=".", label="untrained")
    if "level_certificate" in values and values["level_certificate"].notnull().any():
        scaled.plot(k, values["level_certificate"], label="certified", **pen(1))
    scaled.set(xlabel="scale k", ylabel="risk within the scale")
    for panel in (staged, scaled):
        log_y_if_it_fits([panel])
        whole_ticks(panel)
    legend(figure)
    return Plot(
        "stages",
        figure,
        "Left: the risk after each stage, with the identity for the levels still to come. Right: the finished "
        "model's risk in each scale.",
    )
