"""A run's bounds and certificate, with the per-level values that they are made of."""

import math

import numpy as np

from ladder.experiment.stages.inputs import load_model, read_decomposition
from ladder.experiment.stages.job import Assessment, Job
from ladder.learning.model import Model
from ladder.learning.task import Task
from ladder.problem.sources import Split
from ladder.problem.streams import Stream, stream
from ladder.storage import models, netcdf
from ladder.storage.netcdf import Variable
from ladder.storage.samples import read_split
from ladder.theory import certificate, table

_OF_RUNGS = ("lipschitz", "lipschitz_bound", "smoothness", "smoothness_bound")


def _certificate(value: float, covers: str, measured: float = math.nan) -> dict[str, Variable]:
    return {
        "certificate": Variable((), value, "bound for the drawn model, with probability 1 - delta"),
        "certificate_covers": Variable((), covers, "what the certificate is a bound on"),
        "certificate_measured": Variable((), measured, "the measured value of what the certificate is a bound on"),
    }


def _from_held_out(subject: Assessment, model: Model, split: Split) -> dict[str, Variable]:
    new, old = split.held_out, split.training
    if new is None:
        assert subject.truth is not None
        rng = stream(subject.task.recipe.seed, Stream.HELD_OUT)
        new = subject.truth.draw(math.ceil(subject.settings["holdout"] * old.size), rng)
    cap, loss = (np.abs(model.predict(each.x, "extrapolate") - each.y) for each in (old, new))
    covers = f"the mean absolute error on new labels, clipped at {cap.max():.3g}, from {new.size:,} held-out samples"
    # The clip is the largest training error, so the held-out samples have no say in it.
    value = certificate.certify_held_out(loss, float(cap.max()), subject.settings["delta"])
    return _certificate(value, covers, float(np.minimum(loss, cap.max()).mean()))


def _from_training(task: Task, model: Model, split: Split, delta: float) -> dict[str, Variable]:
    truth, own = task.known, split.training
    noise = truth.noise_at if truth.noise else None
    found = certificate.certify(model, own.x, own.y, truth.target, truth.distribution, noise, delta, task.recipe.seed)
    return _certificate(found.value, found.covers, found.measured) | {
        "level_cap": Variable(("level",), found.caps, "B_k, the bound on the scale's loss"),
        "level_certificate": Variable(("level",), found.limits, "U_k, the certified risk given the scale"),
        "level_certificate_information": Variable(
            ("level",), found.information, "iota_k against the certificate's prior"
        ),
        "level_prior_samples": Variable(("level",), found.prior_samples, "m_k, the samples that this prior saw"),
    }


def _bound_variables(bounds: dict[str, table.Bound]) -> dict[str, Variable]:
    variables = {}
    for name, bound in bounds.items():
        kind = table.KINDS[name]
        unmet = "; ".join(filter(None, [f"{kind.title}: conditions not met", kind.caveat]))
        variables[name] = Variable((), bound.value, f"{kind.title}, on the mean {kind.bounds.replace('_', ' ')}")
        variables[f"{name}_unmet"] = Variable((), "; ".join(bound.unmet), unmet)
    return variables


def execute(job: Job[Assessment]) -> None:
    facts, split = read_decomposition(job), read_split(job.inputs["samples"])
    task = job.subject.task.planned(facts)
    model, inexact = load_model(job.inputs["model"], task), task.inexact()
    variables = {f"level_{name}": each for name, each in models.level_variables(model).items() if len(each.dims) == 1}
    if task.plans and facts:
        law, noise = task.known.distribution, task.known.noise
        bounds = table.bound_table(model, task.plans, law, facts, task.size, noise, exact=inexact is None)
        variables |= {f"level_{name}": each for name, each in netcdf.variables_of(facts).items() if name in _OF_RUNGS}
    else:
        bounds = table.undefined_bounds()
    if inexact:
        certified = _certificate(math.nan, f"nothing, as {inexact} says that its draws are not exact")
    elif task.plans and facts:
        certified = _from_training(task, model, split, job.subject.settings["delta"])
    else:
        certified = _from_held_out(job.subject, model, split)
    variables |= _bound_variables(bounds) | certified
    netcdf.write(job.output, "bounds", variables, {**task.settings, **job.subject.settings})
