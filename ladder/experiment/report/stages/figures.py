"""An experiment's figures, tables and findings."""

from collections.abc import Iterable
from pathlib import Path

from ladder.experiment.config import outputs
from ladder.experiment.job import Job
from ladder.experiment.report.figures import bounds, merits, one_run, risk
from ladder.experiment.report.findings import findings
from ladder.experiment.report.forecasts import farthest_forecast, forecast_tables
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import measures
from ladder.experiment.report.section import Section
from ladder.experiment.report.summary import read_summary
from ladder.experiment.report.tables import TABLES, summary_table
from ladder.experiment.report.tables.runs import left_out_table
from ladder.experiment.sheet import Sheet
from ladder.fitting.plots.style import NotDrawn, Plot

_VIEWS = {
    "risk": risk.risk,
    "top": risk.top,
    "bounds": bounds.bounds,
    "scales": merits.scales,
    "speed": merits.speed,
    "users": merits.users,
}
# An experiment that shows one of these first asks about it, so its findings come before those on the error.
_QUESTIONS = ("speed", "users")
_MOST_UNFOLDED = 20  # rows


def _plots(view: str, sheet: Sheet, grid: Grid) -> Iterable[Plot]:
    if view == "run":
        return one_run.plots(sheet, grid)
    return _VIEWS[view](grid)


def _add_laws(section: Section, sheet: Sheet, grid: Grid, folder: Path) -> None:
    from ladder.experiment.report.tables.laws import RunLaws  # it loads the methods that fit laws

    of_laws = RunLaws(sheet, grid)
    section.findings += of_laws.findings()
    for table in of_laws.tables():
        table.write(folder)
        section.add_table(table, unfolded=len(table.frame) <= _MOST_UNFOLDED)


def execute(job: Job[Sheet]) -> None:
    sheet, experiment = job.subject, job.subject.experiment
    grid = Grid(read_summary(job.inputs["summary"], experiment), experiment)
    section, views = Section.of(job.output, sheet, grid), list(dict.fromkeys(experiment.show))
    for view in views if grid.done.any() else ():
        try:
            for plot in _plots(view, sheet, grid):
                section.add_plot(plot)
        except NotDrawn as lack:
            if experiment.show_is_given:
                section.notes.append(f"“{view}” in show is not drawn, as it needs {lack}.")
    if grid.done.any():
        section.notes += grid.labels.notes()
    place = len(section.findings) if views and views[0] in _QUESTIONS else 0
    section.findings[place:place] = findings(grid, measures(grid))
    for table in forecast_tables(sheet, grid):
        table.write(job.output.parent)
        section.add_table(table, unfolded=len(table.frame) <= _MOST_UNFOLDED)
        if table.name == "forecast":
            section.findings.insert(0, farthest_forecast(table))
    if any(run.recipe.method.fits_laws for run in experiment.runs):
        _add_laws(section, sheet, grid, job.output.parent)
    section.add_table(summary_table(grid))
    for name in outputs.tables(experiment):
        section.add_table(TABLES[name](grid))
    section.add_table(left_out_table(grid))
    section.write()
