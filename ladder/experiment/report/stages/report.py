"""Everything in one page that opens offline."""

from ladder.experiment.job import Job
from ladder.experiment.report.page import write_page
from ladder.experiment.sheet import Page


def execute(job: Job[Page]) -> None:
    write_page(job.output, job.subject)
