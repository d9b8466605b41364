"""From a table to fitted laws: the user's formulas, or else the built-in laws."""

from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.label_range import LabelRange
from ladder.fitting.law import weighing
from ladder.fitting.law.alone import as_fitted, refined, without_wild_rows
from ladder.fitting.law.bowls import is_a_bowl
from ladder.fitting.law.estimation import linearised
from ladder.fitting.law.forms import BuiltInLaw
from ladder.fitting.law.mixture import WeightedLaws
from ladder.fitting.law.named import fit_named
from ladder.fitting.law.pilots import Piloting
from ladder.fitting.law.plan import LawPlan
from ladder.fitting.law.posterior import Component
from ladder.fitting.law.rows import MOST_CELLS, LawRows
from ladder.fitting.law.solution import LawSolution
from ladder.fitting.law.widening import with_constants
from ladder.fitting.options import Options
from ladder.fitting.rows import Rows

# The prior probability that a built-in law needs no correction. Rows never refute a small one, which blurs an optimum.
_HOLDS, _HOLDS_UNDER_BAYES = 0.5, 0.8
_POWER = 0.5  # of a built-in law's evidence, as none of them is quite true
_FORGIVEN = 1.0  # for each of the smaller rows, the log evidence by which a law may fall short there at no cost


def _log_weights(components: list[Component], is_discrete: bool) -> Floats:
    """The laws are approximations, and are weighed by how well the smaller half of the rows forecasts the larger.

    That forgives a poor fit to the smaller half, but only so far: or a law would gain by being absurd there.
    Bayes's rule decides where no rows can be spared: where a bowl fits best, as both its sides matter whatever the
    rows' sizes, and for counts and outcomes, each of which tells little.
    """
    evidence = np.array([weighing.evidence(component) for component in components])
    seen = components[0].process.seen
    laws = [component.estimate.law for component in components]
    log_odds = [law.log_odds for law in laws if isinstance(law, BuiltInLaw)]
    if is_discrete or is_a_bowl(laws[evidence.argmax()]):
        return evidence + log_odds + weighing.log_priors(components, _HOLDS_UNDER_BAYES)
    half = seen.z.size // 2
    if half >= max(len(law.names) for law in laws) + 2:
        pairs = ((component.estimate, component.covariance) for component in components)
        early = [linearised(fit.law, fit.point, seen, covariance, half).log_evidence for fit, covariance in pairs]
        evidence -= np.maximum(early, max(early) - _FORGIVEN * np.sum((seen.count * np.ones(seen.z.size))[:half]))
    return _POWER * evidence + log_odds + weighing.log_priors(components, _HOLDS)


def _fit_built_in(rows: LawRows, plan: LawPlan, y_range: LabelRange) -> WeightedLaws:
    least = len(plan.inputs) + 2
    if rows.y.size < least:
        given = "one sample" if rows.y.size == 1 else rows.y.size
        raise LadderError(f"{len(plan.inputs)} inputs need at least {least} different rows, not {given}")
    pilot = Piloting(rows, plan, y_range).pilot()
    components = weighing.all_components(pilot.starts, pilot.process, plan, pilot.ratio_unit)
    heaviest = weighing.heaviest(components, _log_weights(components, pilot.likelihood is not None))
    mixture = WeightedLaws(rows, pilot.axis, *heaviest, pilot.tails, {}, likelihood=pilot.likelihood)

    law = mixture.best.estimate.law
    alone = as_fitted(refined(law, dict(pilot.starts)[law], pilot.given), pilot.given)
    if rows.y.size <= MOST_CELLS and not (plan.errors or pilot.likelihood):
        alone = without_wild_rows(alone)
    return with_constants(mixture, alone, alone.information)


def fit_laws(rows: LawRows, plan: LawPlan, y_range: LabelRange | None = None) -> WeightedLaws:
    """`y_range` is measured from the origin, as the rows are."""
    with np.errstate(all="ignore"):
        return fit_named(rows, plan) if plan.laws else _fit_built_in(rows, plan, y_range or LabelRange())


def solve_laws(rows: Rows, options: Options, y_range: LabelRange) -> LawSolution:
    plan = LawPlan.of(options)
    law_rows = LawRows.of(rows, plan.ruler.sizes(rows.x), plan.errors)
    y_range = replace(y_range, limits=y_range.from_origin(options.origin[1]))
    return LawSolution(fit_laws(law_rows, plan, y_range), options.correction)
