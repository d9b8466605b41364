"""Reading the inputs that several stages share."""

from pathlib import Path

from ladder.experiment.stages.job import Job
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.problem.rungs import Decomposition
from ladder.storage import models, netcdf


def load_model(path: Path, task: Task) -> Predictor:
    """The user allowed the code that a run needs by naming it in the config."""
    return models.load(path, allow=(task.recipe.preset, task.recipe.layer_name))


def read_decomposition(job: Job) -> Decomposition | None:
    if "decomposition" not in job.inputs:
        return None
    return netcdf.read_record(job.inputs["decomposition"], "decomposition", Decomposition)
