"""Measure the rungs of a run's target."""

from ladder.experiment.run import Run
from ladder.experiment.step import Step
from ladder.problem.rungs import decompose
from ladder.storage import netcdf


def execute(step: Step[Run]) -> None:
    run = step.subject
    variables = netcdf.variables_of(decompose(run.target, run.scales))
    variables["gamma"] = netcdf.Variable(("level",), run.scales.gammas[1:], "scale parameter gamma_k")
    netcdf.write(step.output, "decomposition", variables, run.training_settings)
