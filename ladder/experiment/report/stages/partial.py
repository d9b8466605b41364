"""The report of runs that --until-level stopped."""

from ladder.experiment.stages.job import Job
from ladder.experiment.stages.sheet import Partial
from ladder.storage.files import write_text


def execute(job: Job[Partial]) -> None:
    write_text(job.output, f"<title>ladder report</title><p>Partial: the runs stopped at level {job.subject.level}.")
