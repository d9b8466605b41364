"""An experiment's figures, tables and findings."""

from collections.abc import Iterable

from ladder.experiment.config import outputs
from ladder.experiment.job import Job
from ladder.experiment.report.figures import bounds, merits, one_run, risk
from ladder.experiment.report.findings import findings
from ladder.experiment.report.fits import RunFits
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
    fits, of_runs = RunFits(sheet, grid), findings(grid, measures(grid))
    if views and views[0] in _QUESTIONS:
        section.findings += [*of_runs, *fits.findings()]
    elif grid.on_file:
        section.findings[:0] = [*fits.findings(), *of_runs]
    else:
        section.findings[:0] = [*of_runs, *fits.findings()]
    for table in fits.tables():
        table.write(job.output.parent)
        section.add_table(table, unfolded=len(table.frame) <= _MOST_UNFOLDED)
    section.add_table(summary_table(grid))
    for name in outputs.tables(experiment):
        section.add_table(TABLES[name](grid))
    section.add_table(left_out_table(grid))
    section.write()
