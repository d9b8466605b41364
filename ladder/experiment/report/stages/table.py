"""One of an experiment's tables, from its summary."""

from ladder.experiment.config import Experiment
from ladder.experiment.job import Job
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.summary import read_summary
from ladder.experiment.report.tables import TABLES


def execute(job: Job[Experiment]) -> None:
    grid = Grid(read_summary(job.inputs["summary"], job.subject), job.subject)
    TABLES[job.output.stem](grid).write(job.output.parent)
