"""Gather an experiment's runs into summary.nc and summary.csv."""

from ladder.experiment.export import write_csv
from ladder.experiment.plan import Sheet
from ladder.experiment.step import Step
from ladder.experiment.summary import run_table, summarise
from ladder.storage.files import replacing


def execute(step: Step[Sheet]) -> None:
    summary = summarise(step.subject)
    write_csv(run_table(summary, step.subject.experiment), step.output.with_suffix(".csv"))
    with replacing(step.output) as temporary:
        summary.to_netcdf(temporary, engine="netcdf4")
