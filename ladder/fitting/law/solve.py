"""From a table to fitted laws: the user's formulas, or else the built-in laws."""

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.axes import InputAxes, natural_axis
from ladder.fitting.law import weighing
from ladder.fitting.law.alone import as_fitted, axes_for, refined, without_wild_rows
from ladder.fitting.law.bowls import bowls, is_a_bowl
from ladder.fitting.law.correction import Process
from ladder.fitting.law.estimation import Observations, linearised
from ladder.fitting.law.forms import BuiltInLaw
from ladder.fitting.law.mixture import WeightedLaws
from ladder.fitting.law.named import fit_named
from ladder.fitting.law.plan import LawPlan
from ladder.fitting.law.posterior import Component
from ladder.fitting.law.rows import MOST_CELLS, LawRows, cells_of
from ladder.fitting.law.solution import LawSolution
from ladder.fitting.law.surfaces import Frame, surfaces
from ladder.fitting.law.widening import with_constants
from ladder.fitting.options import Options
from ladder.fitting.rows import Rows
from ladder.fitting.transforms import Transform

# The prior probability that a built-in law needs no correction. Rows never refute a small one, which blurs an optimum.
_HOLDS, _BOWL_HOLDS = 0.5, 0.8
_POWER = 0.5  # of a built-in law's evidence, as none of them is quite true
_FORGIVEN = 1.0  # for each of the smaller rows, the log evidence by which a law may fall short there at no cost


def _offers(inputs: InputAxes, plan: LawPlan, axis: Transform, seen: Observations) -> list[weighing.Start]:
    """The plane, and the others if there are rows to spare for them."""
    frame = Frame(inputs, plan.inputs, axis, seen)
    plane, *others = surfaces(frame) + bowls(frame)
    offers = [plane, *(offer for offer in others if len(offer.law.names) + 2 <= seen.z.size)]
    return [(offer.law, offer.start) for offer in offers]


def _log_weights(components: list[Component]) -> Floats:
    """The laws are approximations, and are weighed by how well the smaller half of the rows forecasts the larger.

    That forgives a poor fit to the smaller half, but only so far: or a law would gain by being absurd there.
    Both sides of a bowl matter, whatever the rows' sizes, so where one fits best Bayes's rule decides.
    """
    evidence = np.array([weighing.evidence(component) for component in components])
    seen = components[0].process.seen
    laws = [component.estimate.law for component in components]
    log_odds = [law.log_odds for law in laws if isinstance(law, BuiltInLaw)]
    if is_a_bowl(laws[evidence.argmax()]):
        return evidence + log_odds + weighing.log_priors(components, _BOWL_HOLDS)
    half = seen.z.size // 2
    if half >= max(len(law.names) for law in laws) + 2:
        pairs = ((component.estimate, component.covariance) for component in components)
        early = [linearised(fit.law, fit.point, seen, covariance, half).log_evidence for fit, covariance in pairs]
        evidence -= np.maximum(early, max(early) - _FORGIVEN * np.sum((seen.count * np.ones(seen.z.size))[:half]))
    return _POWER * evidence + log_odds + weighing.log_priors(components, _HOLDS)


def _fit_built_in(rows: LawRows, plan: LawPlan) -> WeightedLaws:
    least = len(plan.inputs) + 2
    if rows.y.size < least:
        given = "one sample" if rows.y.size == 1 else rows.y.size
        raise LadderError(f"{len(plan.inputs)} inputs need at least {least} different rows, not {given}")
    inputs = InputAxes.of(rows.x)
    axis = axes_for(rows, plan.errors)[0] if plan.errors else natural_axis(rows.y)
    cells = cells_of(inputs, rows.x) if rows.y.size > MOST_CELLS else None
    seen = (rows if cells is None else rows[weighing.representatives(cells)]).on(axis)
    starts = _offers(inputs, plan, axis, seen)
    best, tails = weighing.pilot(starts, Process(inputs, seen), plan), np.inf
    if best is None:
        raise LadderError("no built-in law is a finite number at every row")
    if not plan.errors:
        best, tails = weighing.robust(best)
    process = best.process
    if cells is not None:
        seen, tails = weighing.summarised(rows.on(axis), cells, best, is_robust=not plan.errors)
        process, starts = Process(inputs, seen), _offers(inputs, plan, axis, seen)
    components = weighing.all_components(starts, process, plan)
    mixture = WeightedLaws(rows, axis, *weighing.heaviest(components, _log_weights(components)), tails, {})

    law = mixture.best.estimate.law
    alone = as_fitted(refined(law, dict(starts)[law], seen), seen)
    if cells is None and not plan.errors:
        alone = without_wild_rows(alone)
    return with_constants(mixture, alone, alone.information)


def fit_laws(rows: LawRows, plan: LawPlan) -> WeightedLaws:
    with np.errstate(all="ignore"):
        return fit_named(rows, plan) if plan.laws else _fit_built_in(rows, plan)


def solve_laws(rows: Rows, options: Options) -> LawSolution:
    plan = LawPlan.of(options)
    return LawSolution(fit_laws(LawRows.of(rows, plan.ruler.sizes(rows.x), plan.errors), plan), options.correction)
