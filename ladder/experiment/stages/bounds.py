"""A run's bounds and certificate, with the per-level values that they are made of."""

import math

from ladder.experiment import held_out
from ladder.experiment.run import Run
from ladder.experiment.step import Step
from ladder.learning.model import Model
from ladder.problem.distribution import label
from ladder.problem.rungs import Decomposition
from ladder.problem.streams import Stage, stream
from ladder.storage import models, netcdf
from ladder.storage.netcdf import Variable
from ladder.storage.samples import read_samples
from ladder.theory import certificate, table

_OF_RUNGS = ("lipschitz", "lipschitz_bound", "smoothness", "smoothness_bound")


def _held_out_certificate(step: Step[Run], model: Model) -> tuple[float, str]:
    run, settings = step.subject, step.subject.settings
    if run.rows:
        fresh = read_samples(step.inputs["samples"], held_out=True)
    else:
        rng = stream(settings.seed, Stage.HELD_OUT)
        x, _ = run.distribution.sample(math.ceil(settings.holdout * settings.samples), rng)
        fresh = (x, label(run.target, x, settings.noise, rng))
    return held_out.certify(model, read_samples(step.inputs["samples"]), fresh, settings.delta)


def execute(step: Step[Run]) -> None:
    run, settings, model = step.subject, step.subject.settings, models.load(step.inputs["model"])
    variables = {f"level_{name}": each for name, each in models.level_variables(model).items() if len(each.dims) == 1}
    if run.auto:
        bounds, (certified, covers) = table.undefined_bounds(), _held_out_certificate(step, model)
    else:
        facts = netcdf.read_record(step.inputs["decomposition"], "decomposition", Decomposition)
        bounds = table.bound_table(model, run.plans(facts), run.distribution, facts, settings.samples, settings.noise)
        with netcdf.opened(step.inputs["evaluation"], "evaluation") as file:
            caps = certificate.loss_caps(model, run.target, file.values("error_before_level"), settings.noise)
        limits = certificate.certify_scales(model, *read_samples(step.inputs["samples"]), caps, settings.delta)
        certified = float(run.distribution.probabilities @ limits)
        covers = "the risk on noisy labels, clipped at each scale's cap" if settings.noise else "the risk"
        variables["level_cap"] = Variable(("level",), caps, "B_k, the bound on the scale's loss")
        variables["level_certificate"] = Variable(("level",), limits, "U_k, the certified risk given the scale")
        variables |= {f"level_{name}": each for name, each in netcdf.variables_of(facts).items() if name in _OF_RUNGS}
    for name, bound in bounds.items():
        kind = table.KINDS[name]
        variables[name] = Variable((), bound.value, f"{kind.title}, on the mean {kind.bounds.replace('_', ' ')}")
        variables[f"{name}_unmet"] = Variable(
            (), "; ".join(bound.unmet), f"{kind.title}: conditions not met" + f"; {kind.caveat}" * bool(kind.caveat)
        )
    variables["certificate"] = Variable((), certified, "bound for the drawn model, with probability 1 - delta")
    variables["certificate_covers"] = Variable((), covers, "what the certificate is a bound on")
    netcdf.write(step.output, "bounds", variables, run.training_settings | {"delta": settings.delta})
