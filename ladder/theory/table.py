"""One run's bounds, each with the conditions that the run does not meet."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ladder.learning.model import Model
from ladder.learning.presets import LevelPlan, corollary2_temperatures
from ladder.problem.distribution import Distribution, PowerLaw
from ladder.problem.rungs import Decomposition
from ladder.theory import bounds


@dataclass(frozen=True)
class BoundKind:
    title: str
    bounds: str  # which measured quantity it is a bound on
    conditions: tuple[str, ...]
    caveat: str = ""


REALIZABLE = "realizable class"
NOISELESS = "noiseless labels"
GIBBS = "a Gibbs draw at every level"
DECREASING = "temperatures positive and decreasing"
COROLLARY2 = "Corollary 2's temperatures"
POWER_LAW = "power law"
STEEP = "power law with alpha >= 1"
FACTOR = "Theorem 4's factor positive"
TRUE_FACTOR = "Theorem 4's corrected factor positive"
JOINT = "joint risk minimisation"
WARM = "temperatures positive"
EXACT = "exact draws"
ONE_SAMPLE = "every level trained in this run"
UNSHIFTED = "tested under the training distribution (this concerns risk_shifted only)"
CHAINED = "chained levels"
ONE_DRAW = "one draw, not a mean of several"
TRUE_CONSTANTS = "M1 and M2 no less than the target's"
FIXED = "sets and temperatures fixed in advance"

_MISPRINTED = "as printed, it can fail even where its conditions are met"
_ALWAYS = (FIXED, ONE_SAMPLE, UNSHIFTED, CHAINED)
_PAPERS = (*_ALWAYS, TRUE_CONSTANTS, REALIZABLE, NOISELESS)
_GIBBS = (*_PAPERS, GIBBS, EXACT)
_OF_THE_RUN = (EXACT, ONE_SAMPLE, UNSHIFTED, CHAINED, ONE_DRAW, TRUE_CONSTANTS)
# A bound on the mean risk of one draw also holds for a mean of draws, as the loss is convex.
KINDS = {
    "bound_theorem3": BoundKind("Theorem 3", "chained_risk", (*_GIBBS, ONE_DRAW, DECREASING)),
    "bound_eq23": BoundKind("Eq. 23", "chained_risk", (*_GIBBS, ONE_DRAW, DECREASING)),
    "bound_eq24": BoundKind("Eq. 24", "chained_risk", (*_GIBBS, ONE_DRAW, COROLLARY2)),
    "bound_printed": BoundKind("Eq. 29", "risk", (*_GIBBS, COROLLARY2, STEEP, FACTOR, TRUE_FACTOR), _MISPRINTED),
    "bound_eq30": BoundKind("Eq. 30", "risk", (*_PAPERS, JOINT), _MISPRINTED),
    "bound_corrected": BoundKind("Corrected bound", "risk", (*_ALWAYS, NOISELESS, POWER_LAW, WARM, EXACT)),
}


@dataclass(frozen=True)
class Bound:
    value: float  # NaN where the formula is not finite and positive
    unmet: tuple[str, ...]


def undefined_bounds() -> dict[str, Bound]:
    """For a run that chose its sets from its data."""
    return dict.fromkeys(KINDS, Bound(math.nan, (FIXED,)))


def bound_table(
    model: Model,
    plans: Sequence[LevelPlan],
    law: Distribution,
    facts: Decomposition,
    samples: int,
    noise: float,
    unmet: Collection[str] = (),
) -> dict[str, Bound]:
    """`unmet` are the conditions that fail, of those that a model cannot show: `_OF_THE_RUN`."""
    scales = model.scales
    ladder = bounds.Ladder.planned(plans, scales, samples)
    measured, errors = np.array([bounds.approximation_error(plan) for plan in plans]).T
    c1r, choosing = 3 * facts.m1 * facts.m2 * scales.x_max, ladder.log_sizes > 0
    exact_base = model.exact_base is not None or facts.m2 == 0
    factor = true_factor = corrected = math.nan
    if isinstance(law, PowerLaw):
        factor, true_factor = (bounds.theorem4_factor(scales.beta, law.alpha, c1r, power) for power in (1, 2))
        base_error = 0.0 if exact_base else bounds.linear_base_error(law, facts)
        corrected = bounds.corrected_bound(ladder, law, facts.stretch, errors, base_error)
    schedule = corollary2_temperatures(ladder.sizes, ladder.log_sizes, samples)
    met = {
        FIXED: True,
        **{condition: condition not in unmet for condition in _OF_THE_RUN},
        REALIZABLE: exact_base and np.all(measured <= 1e-9 * facts.supremum),
        NOISELESS: noise == 0,
        GIBBS: all(level.log_size == plan.log_size for level, plan in zip(model.levels, plans, strict=True)),
        DECREASING: np.all(ladder.gaps[choosing] > 0) and np.all(ladder.gaps >= 0),
        COROLLARY2: np.allclose(ladder.temperatures, schedule, rtol=1e-6, atol=0),
        POWER_LAW: isinstance(law, PowerLaw),
        STEEP: isinstance(law, PowerLaw) and law.alpha >= 1,
        FACTOR: factor > 0,
        TRUE_FACTOR: true_factor > 0,
        JOINT: scales.depth == 1 and ladder.temperatures[0] == 0,
        WARM: np.all(ladder.temperatures[choosing & (law.probabilities > 0)] > 0),
    }
    values = (ladder.theorem3(), ladder.eq23(), ladder.eq24(), ladder.eq29(factor), ladder.eq30(), corrected)
    return {
        name: Bound(value if 0 <= value < math.inf else math.nan, tuple(c for c in kind.conditions if not met[c]))
        for (name, kind), value in zip(KINDS.items(), values, strict=True)
    }
