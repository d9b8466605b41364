"""A run's bounds and certificate, with the per-level values that they are made of."""

import numpy as np

from ladder.arrays import Variable, variables_of
from ladder.experiment.job import Job, Measuring, load_model, read_decomposition
from ladder.experiment.measuring.certifying import as_planned, certificates
from ladder.problem.map_rungs import measure_map
from ladder.problem.maps import Map
from ladder.problem.sources import Split, Truth
from ladder.storage import netcdf
from ladder.storage.model_layout import level_variables
from ladder.storage.samples import read_split
from ladder.theory import table

_ROUNDING = 1e-9
_OF_RUNGS = ("lipschitz", "lipschitz_bound", "smoothness", "smoothness_bound")


def _bound_variables(bounds: dict[str, table.Bound]) -> dict[str, Variable]:
    variables = {}
    for name, bound in bounds.items():
        kind = table.KINDS[name]
        unmet = "; ".join(filter(None, [f"{kind.title}: conditions not met", kind.caveat]))
        variables[name] = Variable((), bound.value, f"{kind.title}, on the mean {kind.bounds.replace('_', ' ')}")
        variables[f"{name}_unmet"] = Variable((), "; ".join(bound.unmet), unmet)
    return variables


def _of_rungs(facts: object) -> dict[str, Variable]:
    return {f"level_{name}": variable for name, variable in variables_of(facts).items() if name in _OF_RUNGS}


def _is_noisy(truth: Truth, split: Split) -> bool:
    """A user's labels count as noiseless if they are the target's values to within rounding."""
    if split.held_out is None:
        return truth.noisy
    return not np.allclose(split.training.y, truth.target(split.training.x), rtol=_ROUNDING, atol=0)


def execute(job: Job[Measuring]) -> None:
    facts, split, settings = read_decomposition(job), read_split(job.inputs["samples"]), job.subject.settings
    task = job.subject.task.planned(facts)
    model, shifted = load_model(job.inputs["model"], task), settings["test_distribution"] is not None
    variables = {
        f"level_{name}": variable for name, variable in level_variables(model).items() if len(variable.dims) == 1
    }
    bounds = table.undefined_bounds()
    stack, truth = as_planned(task, model), job.subject.truth
    if task.plans and facts and stack:
        told = ((facts.m1, task.recipe.M1), (facts.m2, task.recipe.M2))
        broken = {
            table.EXACT: task.inexact(),
            table.ONE_SAMPLE: task.inherited,
            table.UNSHIFTED: shifted,
            table.CHAINED: not task.recipe.chained,
            table.ONE_DRAW: task.recipe.draws > 1,
            table.TRUE_CONSTANTS: any(given is not None and given < true for true, given in told),
        }
        unmet = [condition for condition, reason in broken.items() if reason]
        noise = float(_is_noisy(task.known, split))
        bounds = table.bound_table(stack, task.plans, task.known.distribution, facts, task.size, noise, unmet)
        variables |= _of_rungs(facts)
    elif truth and model.has_layers and truth.has_rungs:
        target = truth.function
        variables |= _of_rungs(
            measure_map(target, task.scales.gammas) if isinstance(target, Map) else truth.decomposition
        )
    variables |= _bound_variables(bounds) | certificates(job.subject, task, model, split)
    if shifted:
        covers = variables["certificate_covers"]
        variables["certificate_covers"] = covers._replace(values=f"{covers.values} (not under test_distribution)")
    netcdf.write(job.output, "bounds", variables, {**task.settings, **settings})
