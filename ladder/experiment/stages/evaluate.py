"""Measure a trained model: against its target, or on its file's held-out rows beside the peers."""

import numpy as np

from ladder.experiment.held_out import assess, mean_by_scale
from ladder.experiment.run import Run
from ladder.experiment.step import Step
from ladder.experiment.timing import measure_times
from ladder.learning.evaluation import evaluate
from ladder.learning.model import Model
from ladder.storage import models, netcdf
from ladder.storage.netcdf import Variable
from ladder.storage.samples import read_samples


def _held_out(step: Step[Run], model: Model) -> dict[str, Variable]:
    from ladder.experiment.peers import PEERS  # generated data does without scikit-learn

    (x, y), (new_x, new_y) = (read_samples(step.inputs["samples"], held_out) for held_out in (False, True))
    x0, y0 = model.origin
    errors = np.array([np.abs(fit(x - x0, y - y0)(new_x - x0) + y0 - new_y) for fit in PEERS.values()])
    by_scale = [mean_by_scale(model, new_x, error)[0] for error in errors]
    return netcdf.variables_of(assess(model, new_x, new_y)) | {
        "peer": Variable(("peer",), list(PEERS), "another regressor, fitted to the same rows"),
        "error_peer": Variable(("peer",), errors.mean(axis=1), "the peer's mean absolute error on the held-out rows"),
        "error_peer_by_scale": Variable(("peer", "level"), by_scale, "the same on the scale's held-out rows"),
    }


def execute(step: Step[Run]) -> None:
    run, model = step.subject, models.load(step.inputs["model"])
    if run.rows:
        variables = _held_out(step, model)
    else:
        variables = netcdf.variables_of(evaluate(model, run.target, run.distribution, run.settings.evaluation_points))
    if run.settings.timing:
        variables |= netcdf.variables_of(measure_times(run, model, *read_samples(step.inputs["samples"])))
    netcdf.write(
        step.output,
        "evaluation",
        variables,
        run.training_settings | run.settings.model_dump(include={"evaluation_points", "timing"}),
    )
