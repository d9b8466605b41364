"""A run's bounds and certificate, with the per-level values that they are made of."""

import math

import numpy as np

from ladder.experiment.stages.held_out import Assessment
from ladder.experiment.stages.inputs import load_model, read_decomposition
from ladder.experiment.stages.job import Job, Measuring
from ladder.learning.model import Model, is_stack
from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.problem.sources import Split, Truth
from ladder.problem.streams import Stream, stream
from ladder.storage import models, netcdf
from ladder.storage.netcdf import Variable
from ladder.storage.samples import read_split
from ladder.theory import certificate, table

_ROUNDING = 1e-9
_OF_RUNGS = ("lipschitz", "lipschitz_bound", "smoothness", "smoothness_bound")


def _certificate(value: float, covers: str, measured: float = math.nan) -> dict[str, Variable]:
    return {
        "certificate": Variable((), value, "bound for the drawn model, with probability 1 - delta"),
        "certificate_covers": Variable((), covers, "what the certificate is a bound on"),
        "certificate_measured": Variable((), measured, "the measured value of what the certificate is a bound on"),
    }


def _from_held_out(subject: Measuring, model: Predictor, split: Split) -> dict[str, Variable]:
    new, old = split.held_out, split.training
    if new is None:
        assert subject.truth is not None
        rng = stream(subject.task.recipe.seed, Stream.HELD_OUT)
        new = subject.truth.draw(math.ceil(subject.settings["holdout"] * old.size), rng)
    found = Assessment(model, old, new).certificate(subject.settings["delta"], relative=False)
    return _certificate(found.value, found.covers, found.measured)


def _from_training(task: Task, model: Model, split: Split, delta: float) -> dict[str, Variable]:
    truth, own, new = task.known, split.training, split.held_out
    found = certificate.certify(
        model,
        own.x,
        own.y,
        truth.target,
        truth.distribution if new is None else None,  # that of a user's samples is not known
        truth.noise_at if truth.noisy else None,
        delta,
        task.recipe.seed,
        first_level=task.inherited + 1,
        held_out=None if new is None else (new.x, new.y),
    )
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


def _is_noisy(truth: Truth, split: Split) -> bool:
    """A user's labels count as noiseless if they are the target's values to within rounding."""
    if split.held_out is None:
        return truth.noisy
    return not np.allclose(split.training.y, truth.target(split.training.x), rtol=_ROUNDING, atol=0)


def _as_planned(task: Task, model: Predictor) -> Model | None:
    """The model, if it is the stack of layers that the plans describe, and predicts by them."""
    return model if task.plans and is_stack(model) else None


def _certify(subject: Measuring, task: Task, model: Predictor, split: Split) -> dict[str, Variable]:
    if inexact := task.inexact():
        return _certificate(math.nan, f"nothing, as {inexact} says that its draws are not exact")
    if subject.settings["split"] != "random":
        return _certificate(math.nan, "nothing, as the rows were split by their x and not at random")
    stack = _as_planned(task, model)
    if stack and not task.recipe.method.fits_base and model.state is None:  # else other scales' labels may leak in
        return _from_training(task, stack, split, subject.settings["delta"])
    return _from_held_out(subject, model, split)


def execute(job: Job[Measuring]) -> None:
    facts, split, settings = read_decomposition(job), read_split(job.inputs["samples"]), job.subject.settings
    task = job.subject.task.planned(facts)
    model, shifted = load_model(job.inputs["model"], task), settings["test_distribution"] is not None
    variables = {f"level_{name}": each for name, each in models.level_variables(model).items() if len(each.dims) == 1}
    bounds = table.undefined_bounds()
    if task.plans and facts and (stack := _as_planned(task, model)):
        broken = {table.EXACT: task.inexact(), table.ONE_SAMPLE: task.inherited, table.UNSHIFTED: shifted}
        unmet = [condition for condition, reason in broken.items() if reason]
        noise = float(_is_noisy(task.known, split))
        bounds = table.bound_table(stack, task.plans, task.known.distribution, facts, task.size, noise, unmet)
        variables |= {f"level_{name}": each for name, each in netcdf.variables_of(facts).items() if name in _OF_RUNGS}
    variables |= _bound_variables(bounds) | _certify(job.subject, task, model, split)
    if shifted:
        covers = variables["certificate_covers"]
        variables["certificate_covers"] = covers._replace(values=f"{covers.values} (not under test_distribution)")
    netcdf.write(job.output, "bounds", variables, {**task.settings, **settings})
