"""Everything in one page that opens offline."""

from ladder.experiment.report.page import write_page
from ladder.experiment.stages.job import Job
from ladder.experiment.stages.sheet import Page


def execute(job: Job[Page]) -> None:
    write_page(job.output, job.subject)
