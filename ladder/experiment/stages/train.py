"""Train one level, from the file of the level below and the samples of its own scale."""

from dataclasses import replace

from ladder.experiment.run import Run
from ladder.experiment.step import Step
from ladder.learning.auto.start import fit_base
from ladder.learning.training import train_level
from ladder.problem.rungs import Decomposition
from ladder.storage import models, netcdf
from ladder.storage.samples import read_samples, read_scale


def execute(step: Step[Run]) -> None:
    run = step.subject
    if step.level == 0:
        base = fit_base(*read_samples(step.inputs["samples"]), run.scales, run.settings.origin)
        models.save(replace(base, settings=run.training_settings), step.output)
        return
    below = models.load(step.inputs["below"]) if "below" in step.inputs else run.untrained()
    plans = (
        None
        if run.auto
        else run.plans(netcdf.read_record(step.inputs["decomposition"], "decomposition", Decomposition))
    )
    x, y, samples = read_scale(step.inputs["samples"], step.level)
    models.save(train_level(below, x, y, samples, run.recipe, plans), step.output)
