"""The models of a user's file, with the rows that were held out of them."""

from collections.abc import Mapping

from ladder.experiment.config.run import columns_of
from ladder.experiment.job import load_model
from ladder.experiment.measuring.held_out import Assessment
from ladder.experiment.report.figures.pens import method_pen
from ladder.experiment.report.forecasts import forecast_end
from ladder.experiment.report.labels import Labels
from ladder.experiment.sheet import RunFiles
from ladder.fitting.plots.curve import MOST_GROUPS, FittedCurve, data_fit, group_fits
from ladder.fitting.plots.style import Plot
from ladder.learning.fit_model import fit_of
from ladder.storage.samples import read_split


def _curve(each: RunFiles) -> FittedCurve:
    model, split, settings = load_model(each.model, each.run.task), read_split(each.samples), each.run.settings
    end = forecast_end(model, split, settings.forecast) if settings.forecast else None
    colour = method_pen(settings.preset)["color"]
    return FittedCurve(model, split.training.x, split.training.y, split.held_out, end, colour)


def _surfaces(groups: Mapping[str, RunFiles], names: list[str]) -> Plot:
    from ladder.fitting.plots import surface  # it loads the methods that fit laws

    fitted = {}
    for name, each in list(groups.items())[: surface.MOST_SURFACES]:
        model, split = load_model(each.model, each.run.task), read_split(each.samples)
        trial = None if split.held_out is None else Assessment(model, split.training, split.held_out)
        fitted[name] = surface.FittedSurface(fit_of(model), split.training, trial, each.run.settings.split == "largest")
    return surface.surface_fits(fitted, names, len(groups))


def file_fit(groups: Mapping[str, RunFiles], labels: Labels) -> Plot:
    """`groups` has a finished run for each group's name, which is empty if the file has no groups."""
    settings = next(iter(groups.values())).run.settings
    names = [labels.word(name) for role in ("x", "y") for name in columns_of(settings).of(role)]
    if len(names) > 2:
        return _surfaces(groups, names)
    columns = names[0], names[1]
    curves = {name: _curve(groups[name]) for name in list(groups)[:MOST_GROUPS]}
    plot = data_fit(curves[""], columns) if "" in curves else group_fits(curves, columns, len(groups))
    held_out = " The crosses are held-out rows, which played no part in the fit."
    if settings.split == "largest":
        held_out += " They are those of largest x, so this is a backtest: a forecast of rows that are already known."
    return Plot(plot.name, plot.figure, plot.caption + held_out)
