"""Measure the rungs of a run's target."""

from ladder.arrays import variables_of
from ladder.experiment.job import Job
from ladder.learning.task import Task
from ladder.storage import netcdf


def execute(job: Job[Task]) -> None:
    task = job.subject
    variables = variables_of(task.known.decomposition)
    variables["gamma"] = netcdf.Variable(("level",), task.scales.gammas[1:], "scale parameter gamma_k")
    netcdf.write(job.output, "decomposition", variables, task.settings)
