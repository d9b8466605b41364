"""Measure a trained model: against its target, or on its file's held-out rows beside the peers."""

import warnings

import numpy as np

from ladder.errors import LadderWarning
from ladder.experiment.stages.held_out import assess, mean_by_scale
from ladder.experiment.stages.inputs import load_model
from ladder.experiment.stages.job import Assessment, Job
from ladder.experiment.stages.timing import measure_times
from ladder.learning.evaluation import evaluate
from ladder.learning.model import Model
from ladder.problem.samples import Samples
from ladder.storage import netcdf
from ladder.storage.netcdf import Variable
from ladder.storage.samples import read_split


def _held_out(model: Model, training: Samples, new: Samples) -> dict[str, Variable]:
    from ladder.experiment.stages.peers import PEERS  # generated data does without scikit-learn

    x0, y0 = model.origin
    errors = np.array(
        [np.abs(fit(training.x - x0, training.y - y0)(new.x - x0) + y0 - new.y) for fit in PEERS.values()]
    )
    by_scale = [mean_by_scale(model, new.x, error)[0] for error in errors]
    return netcdf.variables_of(assess(model, new.x, new.y)) | {
        "peer": Variable(("peer",), list(PEERS), "another regressor, fitted to the same rows"),
        "error_peer": Variable(("peer",), errors.mean(axis=1), "the peer's mean absolute error on the held-out rows"),
        "error_peer_by_scale": Variable(("peer", "level"), by_scale, "the same on the scale's held-out rows"),
    }


def execute(job: Job[Assessment]) -> None:
    task, truth, settings = job.subject.task, job.subject.truth, job.subject.settings
    model, split = load_model(job.inputs["model"], task), read_split(job.inputs["samples"])
    variables: dict[str, Variable] = {}
    if truth is not None:
        found = evaluate(model, truth.target, truth.distribution, settings["evaluation_points"])
        variables |= netcdf.variables_of(found)
    if split.held_out is not None:
        variables |= _held_out(model, split.training, split.held_out)
        for note in task.recipe.method.notes(task, split.training):
            warnings.warn(note, LadderWarning, stacklevel=1)
    if settings["timing"]:
        variables |= netcdf.variables_of(measure_times(task.planned(), truth, model, split.training))
    netcdf.write(job.output, "evaluation", variables, {**task.settings, **settings})
