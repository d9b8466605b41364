"""Measure a trained model and its peers: against the target, or on a file's held-out rows."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass

from ladder.arrays import Floats, Variable, variables_of
from ladder.errors import LadderWarning
from ladder.experiment.config.peer_names import chosen_peers
from ladder.experiment.job import Job, Measuring, load_model
from ladder.experiment.measuring.exponents import measure_exponents
from ladder.experiment.measuring.held_out import Assessment, error_by_scale
from ladder.experiment.measuring.timing import measure_times
from ladder.fitting.measures import mean_error
from ladder.learning.evaluation import Predict, evaluate, measure_risk, risk_of, untrained
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.problem.ruler import distances
from ladder.problem.samples import Samples
from ladder.problem.sources import Truth
from ladder.problem.streams import Stream, stream
from ladder.storage import netcdf
from ladder.storage.samples import read_split

_FORECAST_POINTS = 2048

Variables = dict[str, Variable]


def _of_peers(values: list[float] | list[Floats], long_name: str, *dims: str) -> Variable:
    """With no peers it has no values, and so is not stored."""
    return Variable(("peer", *dims), values, f"the peer's {long_name}")


@dataclass(frozen=True)
class _Scoring:
    task: Task
    model: Predictor
    training: Samples
    peers: Collection[Predict]
    points: int

    def on_held_out(self, new: Samples) -> Variables:
        assessment = Assessment(self.model, self.training, new)
        predictions = [predict(new.x) for predict in self.peers]
        by_scale = [error_by_scale(self.model, y, new, relative=False) for y in predictions]
        relative_by_scale = [error_by_scale(self.model, y, new, relative=True) for y in predictions]
        means = [mean_error(y, new, relative=False) for y in predictions]
        relative = [mean_error(y, new, relative=True) for y in predictions]
        return variables_of(assessment.stored()) | {
            "y_decades": Variable((), assessment.decades, "the powers of ten that |y| spans"),
            "error_peer": _of_peers(means, "mean absolute error on the held-out rows"),
            "error_peer_by_scale": _of_peers(by_scale, "mean absolute error on the scale's held-out rows", "level"),
            "error_relative_peer": _of_peers(relative, "mean of |log(prediction/y)| on the held-out rows"),
            "error_relative_peer_by_scale": _of_peers(relative_by_scale, "mean of that in the scale", "level"),
            "error_relative_heldout_by_scale": Variable(
                ("level",), assessment.error_by_scale(relative=True), "mean of |log(prediction/y)| in the scale"
            ),
        }

    @property
    def _base(self) -> Predict:
        return untrained(self.model, self.task, self.training)

    def against(self, truth: Truth) -> Variables:
        evaluation = evaluate(self.model, truth.function, truth.distribution, self.points, self._base)
        risks = [measure_risk(peer, truth.function, truth.distribution, self.points) for peer in self.peers]
        variables = variables_of(evaluation) | {
            "risk_peer": _of_peers([risk.overall for risk in risks], "risk"),
            "risk_by_scale_peer": _of_peers([risk.by_scale for risk in risks], "risk given the scale", "level"),
            "profile_error_peer": _of_peers([risk.profile for risk in risks], "mean absolute error in the bin", "bin"),
        }
        if truth.ruler.columns == 1:
            del variables["risk_standard_error"]
        inherited = self.task.inherited
        if inherited:
            mass, by_scale = evaluation.probability[inherited:], evaluation.risk_by_scale[inherited:]
            risk = mass @ by_scale / mass.sum() if mass.any() else by_scale.mean()
            variables["risk_new_scales"] = Variable((), risk, "risk given that x lies in one of the added scales")
        return variables

    def shifted(self, truth: Truth, density: str) -> Variables:
        def risk(predict: Predict) -> float:
            return risk_of(predict, truth.function, truth.shifted(density), self.points)

        return {
            "risk_shifted": Variable((), risk(self.model.predict), "risk under test_distribution"),
            "risk_shifted_untrained": Variable((), risk(self._base), "that of h_0 alone"),
            "risk_shifted_peer": _of_peers(list(map(risk, self.peers)), "risk under test_distribution"),
        }

    def forecast(self, truth: Truth, factor: float) -> Variables:
        x = truth.distribution.beyond(factor, _FORECAST_POINTS)
        labelled, y = Samples(x, truth.labels(x, stream(self.task.recipe.seed, Stream.FORECAST))), truth.function(x)
        assessment = Assessment(self.model, self.training, labelled)
        meaning = "mean absolute error beyond the scales, evenly in log|x|"
        return {
            "error_forecast": Variable((), distances(assessment.predictions, y).mean(), meaning),
            "coverage_forecast": Variable((), assessment.coverage, "share of new labels there inside the 90% interval"),
            "error_forecast_peer": _of_peers([distances(peer(x), y).mean() for peer in self.peers], meaning),
        }


def execute(job: Job[Measuring]) -> None:
    task, truth, settings = job.subject.task, job.subject.truth, job.subject.settings
    model, split = load_model(job.inputs["model"], task), read_split(job.inputs["samples"])
    peers, peer_names = None, chosen_peers(settings["peers"], on_file=split.held_out is not None)
    if peer_names:
        from ladder.experiment.peers.comparison import FittedPeers  # scikit-learn is slow to load

        peers = FittedPeers(peer_names, split.training, model.origin)
    predictors = list(peers.predictors.values()) if peers else []
    scoring = _Scoring(task, model, split.training, predictors, settings["evaluation_points"])
    variables: Variables = {}
    if truth is not None:
        variables |= scoring.against(truth)
        if settings["test_distribution"] is not None:
            variables |= scoring.shifted(truth, settings["test_distribution"])
        if settings["forecast"] is not None:
            variables |= scoring.forecast(truth, settings["forecast"])
    if split.held_out is not None:
        variables |= scoring.on_held_out(split.held_out)
        for note in task.recipe.method.notes(task, split.training):
            warnings.warn(note, LadderWarning, stacklevel=1)
    is_curve = task.columns == split.training.y.ndim == 1
    if is_curve and not task.recipe.method.needs_target:  # else the exponent is known beforehand
        variables |= variables_of(measure_exponents(model, split.training))
    if task.inherited:
        variables["levels_inherited"] = Variable((), task.inherited, "levels kept from the ladder that it grew from")
    if settings["timing"]:
        variables |= variables_of(measure_times(task.planned(), truth, model, split.training))
    if peers:
        variables = peers.labelled(variables)
    netcdf.write(job.output, "evaluation", variables, {**task.settings, **settings})
