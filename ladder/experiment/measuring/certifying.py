"""A run's certificates: from its training samples where its method allows, and from held-out samples."""

import math

import numpy as np

from ladder.arrays import Variable
from ladder.experiment.job import Measuring
from ladder.experiment.measuring.held_out import Assessment
from ladder.learning.evaluation import untrained
from ladder.learning.model import Model, is_stack
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.problem.ruler import distances
from ladder.problem.samples import Samples
from ladder.problem.sources import Split, Truth
from ladder.problem.streams import Stream, stream
from ladder.theory import certificate

_PROBES = 256  # half of the points of each scale at which a known target shows how large a loss can be
_PROBE_MARGIN = 2.0  # for what lies between them
_MOST_PROBED_ROWS = 2**15

Variables = dict[str, Variable]


def _certificate(value: float, covers: str, measured: float = math.nan) -> Variables:
    return {
        "certificate": Variable((), value, "bound on what certificate_covers names, with probability 1 - delta"),
        "certificate_covers": Variable((), covers, "what the certificate is a bound on"),
        "certificate_measured": Variable((), measured, "the measured value of what the certificate is a bound on"),
    }


def _holdout(value: float) -> Variables:
    return {"certificate_holdout": Variable((), value, "bound on the same, from held-out samples alone")}


def _gain(value: float, measured: float) -> Variables:
    bounded = "the mean of h_0's error less the model's on new labels, clipped at the two models' greatest distance"
    return {
        "certificate_gain": Variable((), value, f"lower bound on {bounded}"),
        "certificate_gain_measured": Variable((), measured, "that mean on the held-out samples, without the clip"),
    }


def _from_held_out(assessment: Assessment, truth: Truth | None, delta: float) -> certificate.Certificate:
    """A model that interpolates its samples shows nothing of its errors on them, so a known target sets a least cap."""
    least = 0.0
    if truth is not None:
        x = truth.distribution.in_each_scale(_PROBES)
        least = _PROBE_MARGIN * float(distances(assessment.model.predict(x, "extrapolate"), truth.function(x)).max())
    return assessment.certificate(delta, relative=False, least_cap=least)


def _from_training(task: Task, model: Model, split: Split, new: Samples, delta: float) -> Variables:
    truth, own = task.known, split.training
    found = certificate.certify(
        model,
        own.x,
        own.y,
        truth.target,
        truth.distribution if split.held_out is None else None,  # that of a user's samples is not known
        truth.noise_at if truth.noisy else None,
        delta,
        task.recipe.seed,
        first_level=task.inherited + 1,
        held_out=(new.x, new.y),
    )
    by_level = {
        "level_cap": (found.caps, "B_k, the bound on the scale's loss"),
        "level_certificate": (found.limits, "U_k, the certified risk given the scale"),
        "level_certificate_information": (found.information, "iota_k against the certificate's prior"),
        "level_prior_samples": (found.prior_samples, "m_k, the samples that this prior saw"),
    }
    overall = _certificate(found.value, found.covers, found.measured) | _holdout(found.from_held_out)
    return overall | {name: Variable(("level",), *each) for name, each in by_level.items()}


def _improvement(assessment: Assessment, task: Task, truth: Truth, delta: float) -> Variables:
    """Two errors on one label differ by at most the distance between the two predictions, whatever the noise."""
    model, training, new = assessment.model, assessment.training, assessment.held_out
    base, x = untrained(model, task, training), training.x[:: 1 + training.size // _MOST_PROBED_ROWS]
    x = np.concatenate([x, truth.distribution.in_each_scale(_PROBES)])
    cap = float(distances(base(x), model.predict(x, "extrapolate")).max())
    gains = distances(base(new.x), new.y) - distances(assessment.predictions, new.y)
    return _gain(certificate.certify_gain(gains, cap, delta), float(gains.mean()))


def as_planned(task: Task, model: Predictor) -> Model | None:
    """The model, if it is the stack of layers that the plans describe, and predicts by them."""
    return model if task.plans and is_stack(model) else None


def certificates(subject: Measuring, task: Task, model: Predictor, split: Split) -> Variables:
    """`task` has its plans. Each bound holds with probability 1 − δ by itself."""
    truth, delta, new = subject.truth, subject.settings["delta"], split.held_out
    if subject.settings["split"] != "random":
        none = _certificate(math.nan, "nothing, as the rows were split by their x and not at random")
        return none | _holdout(math.nan) | _gain(math.nan, math.nan)
    if new is None:
        assert truth is not None
        count = math.ceil(subject.settings["holdout"] * split.training.size)
        new = truth.draw(count, stream(task.recipe.seed, Stream.HELD_OUT))
    assessment, stack, inexact = Assessment(model, split.training, new), as_planned(task, model), task.inexact()
    gain = _gain(math.nan, math.nan)
    # On a file, h_0 may be far from every row, and nothing tells how far a new row may lie beyond the clip.
    if split.held_out is None and truth is not None:
        gain = _improvement(assessment, task, truth, delta)
    # With a fitted h_0 or a state, other scales' labels may have leaked into a level's set.
    if stack and not (inexact or task.recipe.method.fits_base) and model.state is None:
        return _from_training(task, stack, split, new, delta) | gain
    found = _from_held_out(assessment, truth, delta)
    own = _certificate(found.value, found.covers, found.measured)
    if inexact:
        own = _certificate(math.nan, f"nothing, as {inexact} says that its draws are not exact")
    return own | _holdout(found.value) | gain
