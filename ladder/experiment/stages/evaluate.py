"""Measure a trained model: against its target, or on its file's held-out rows beside the peers."""

import warnings
from collections.abc import Callable

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderWarning
from ladder.experiment.stages.errors import errors, mean_error
from ladder.experiment.stages.exponents import measure_exponents
from ladder.experiment.stages.held_out import Assessment, mean_by_scale
from ladder.experiment.stages.inputs import load_model
from ladder.experiment.stages.job import Job, Measuring
from ladder.experiment.stages.timing import measure_times
from ladder.learning.evaluation import Predict, evaluate, risk_of, untrained
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.problem.distribution import make_distribution
from ladder.problem.samples import Samples
from ladder.problem.sources import Truth
from ladder.problem.streams import Stream, stream
from ladder.storage import netcdf
from ladder.storage.netcdf import Variable
from ladder.storage.samples import read_split

_FORECAST_POINTS = 2048


def _fit_peers(model: Predictor, training: Samples) -> dict[str, Callable[[Floats], Floats]]:
    from ladder.experiment.stages.peers import ALL_PEERS  # scikit-learn is slow to load

    x0, y0 = model.origin

    def about_origin(predict: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
        return lambda x: predict(x - x0) + y0

    return {name: about_origin(fit(training.x - x0, training.y - y0)) for name, fit in ALL_PEERS.items()}


def _held_out(model: Predictor, old: Samples, new: Samples, predictions: list[Floats]) -> dict[str, Variable]:
    """`predictions` are the peers'."""
    assessment = Assessment(model, old, new)
    by_scale = [mean_by_scale(model, new, errors(each, new.y, relative=False))[0] for each in predictions]
    means, relative = ([mean_error(each, new, relative) for each in predictions] for relative in (False, True))
    return netcdf.variables_of(assessment.stored()) | {
        "y_decades": Variable((), assessment.decades, "the powers of ten that |y| spans"),
        "error_peer": Variable(("peer",), means, "the peer's mean absolute error on the held-out rows"),
        "error_peer_by_scale": Variable(("peer", "level"), by_scale, "the same on the scale's held-out rows"),
        "error_relative_peer": Variable(("peer",), relative, "the peer's mean of |log(prediction/y)| on them"),
    }


def _forecast(task: Task, model: Predictor, truth: Truth, factor: float) -> dict[str, Variable]:
    """On the signs of x that the distribution reaches."""
    x = task.scales.beyond(factor, _FORECAST_POINTS)
    x = x[truth.distribution.quadrature(task.scales.depth, _FORECAST_POINTS)[1].any(axis=1)].ravel()
    labels = truth.labels(x, stream(task.recipe.seed, Stream.FORECAST))
    assessment = Assessment(model, Samples(x, labels)[:0], Samples(x, labels))
    error = np.abs(assessment.predictions - truth.target(x))
    return {
        "error_forecast": Variable((), error.mean(), "mean absolute error beyond the scales, evenly in log|x|"),
        "coverage_forecast": Variable((), assessment.coverage, "share of new labels there inside the 90% interval"),
    }


def _against_truth(subject: Measuring, model: Predictor, truth: Truth, base: Predict) -> dict[str, Variable]:
    task, settings, points = subject.task, subject.settings, subject.settings["evaluation_points"]
    found = evaluate(model, truth.target, truth.distribution, points, base)
    variables = netcdf.variables_of(found)
    if task.inherited:
        mass, risks = found.probability[task.inherited :], found.risk_by_scale[task.inherited :]
        risk = mass @ risks / mass.sum() if mass.any() else risks.mean()
        variables["risk_new_scales"] = Variable((), risk, "risk given that x lies in one of the added scales")
    if settings["test_distribution"] is not None:
        shifted = evaluate(
            model, truth.target, make_distribution(task.scales, 0, settings["test_distribution"]), points, base
        )
        variables["risk_shifted"] = Variable((), shifted.risk, "risk under test_distribution")
        variables["risk_shifted_untrained"] = Variable((), shifted.risk_untrained, "that of h_0 alone")
    if settings["forecast"] is not None:
        variables |= _forecast(task, model, truth, settings["forecast"])
    return variables


def execute(job: Job[Measuring]) -> None:
    task, truth, settings = job.subject.task, job.subject.truth, job.subject.settings
    model, split = load_model(job.inputs["model"], task), read_split(job.inputs["samples"])
    variables = (
        {} if truth is None else _against_truth(job.subject, model, truth, untrained(model, task, split.training))
    )
    peers = _fit_peers(model, split.training) if settings["peers"] or split.held_out is not None else {}
    if peers:
        variables["peer"] = Variable(("peer",), list(peers), "another regressor, fitted to the same samples")
    if peers and truth is not None:
        risks = [
            risk_of(each, truth.target, truth.distribution, settings["evaluation_points"]) for each in peers.values()
        ]
        variables["risk_peer"] = Variable(("peer",), risks, "the peer's risk")
    if (new := split.held_out) is not None:
        variables |= _held_out(model, split.training, new, [predict(new.x) for predict in peers.values()])
        for note in task.recipe.method.notes(task, split.training):
            warnings.warn(note, LadderWarning, stacklevel=1)
    if not task.recipe.method.needs_target:  # else the exponent is known beforehand
        variables |= netcdf.variables_of(measure_exponents(model, split.training))
    if task.inherited:
        variables["levels_inherited"] = Variable((), task.inherited, "levels kept from the ladder that it grew from")
    if settings["timing"]:
        variables |= netcdf.variables_of(measure_times(task.planned(), truth, model, split.training))
    netcdf.write(job.output, "evaluation", variables, {**task.settings, **settings})
