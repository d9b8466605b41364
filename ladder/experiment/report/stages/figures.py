"""An experiment's figures, tables and findings."""

from collections.abc import Iterable

from ladder.experiment.config import outputs
from ladder.experiment.report.figures import bounds, merits, one_run, risk
from ladder.experiment.report.figures.style import Plot
from ladder.experiment.report.findings import findings, unfinished
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.section import Section
from ladder.experiment.report.summary import read_summary
from ladder.experiment.report.tables import TABLES, summary_table
from ladder.experiment.stages.job import Job
from ladder.experiment.stages.sheet import Sheet

_VIEWS = {
    "risk": risk.risk,
    "bounds": bounds.bounds,
    "scales": merits.scales,
    "speed": merits.speed,
    "users": merits.users,
}
# An experiment that shows one of these first asks about it, so its findings come before those on the error.
_QUESTIONS = ("bounds", "speed", "users")


def _plots(view: str, sheet: Sheet, grid: Grid) -> Iterable[Plot]:
    if view == "run":
        return one_run.plots(sheet, grid.summary, int(grid.done.argmax()))
    return _VIEWS[view](grid)


def execute(job: Job[Sheet]) -> None:
    sheet, experiment = job.subject, job.subject.experiment
    grid = Grid(read_summary(job.inputs["summary"], experiment), experiment)
    section, views = Section.of(job.output, experiment), list(dict.fromkeys(experiment.show))
    section.notice = unfinished(grid)
    for view in views if grid.done.any() else ():
        for plot in _plots(view, sheet, grid):
            section.add_plot(plot)
    place = len(section.findings) if views and views[0] in _QUESTIONS else 0
    section.findings[place:place] = findings(grid)
    section.add_table(summary_table(grid))
    for name in outputs.tables(experiment):
        section.add_table(TABLES[name](grid))
    section.write()
