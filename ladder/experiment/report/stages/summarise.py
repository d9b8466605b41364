"""Gather an experiment's runs into summary.nc and summary.csv."""

from ladder.experiment.job import Job
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.summary import summarise, write_summary
from ladder.experiment.report.tables import summary_table
from ladder.experiment.sheet import Sheet


def execute(job: Job[Sheet]) -> None:
    summary, experiment = summarise(job.subject), job.subject.experiment
    summary_table(Grid(summary, experiment)).write(job.output.parent)
    write_summary(job.output, summary, experiment)
