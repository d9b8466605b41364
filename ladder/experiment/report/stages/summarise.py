"""Gather an experiment's runs into summary.nc and summary.csv."""

from ladder.experiment.report.export import write_table
from ladder.experiment.report.summary import run_table, summarise
from ladder.experiment.stages.job import Job
from ladder.experiment.stages.sheet import Sheet
from ladder.storage.files import replacing


def execute(job: Job[Sheet]) -> None:
    summary = summarise(job.subject)
    write_table(run_table(summary, job.subject.experiment), job.output.with_suffix(".csv"))
    with replacing(job.output) as temporary:
        summary.to_netcdf(temporary, engine="netcdf4")
