"""One of an experiment's tables, from its summary."""

import xarray as xr

from ladder.experiment.config import Experiment
from ladder.experiment.report.export import write_table
from ladder.experiment.report.summary import bound_table, level_table, run_table
from ladder.experiment.stages.job import Job


def execute(job: Job[Experiment]) -> None:
    summary = xr.load_dataset(job.inputs["summary"], engine="netcdf4")
    runs = run_table(summary, job.subject)
    if job.output.stem == "bounds":
        write_table(bound_table(runs, job.subject.swept_keys), job.output)
    else:
        write_table(level_table(summary, job.subject, runs), job.output)
