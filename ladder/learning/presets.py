"""What a method that knows the target sets before it sees a sample: each level's set W_k and temperature λ_k."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.layers import Design, LayerFamily
from ladder.learning.recipe import Recipe
from ladder.problem.distribution import Distribution
from ladder.problem.rungs import Decomposition, Rung, decompose, rungs
from ladder.problem.target import Target


class Planner(Protocol):
    """What `plan_levels` asks of the recipe's method. `methods.planned.Planned` says what each part means."""

    defaults: Mapping[str, Any]

    def radius(
        self, recipe: Recipe, facts: Decomposition, level: int, reach: float, precision: float | None
    ) -> float: ...

    def temperatures(self, recipe: Recipe, sizes: Floats, samples: int) -> Floats: ...


@dataclass(frozen=True, eq=False)
class LevelPlan:
    """Fixed before any sample is seen. Without a family, W_k = {0}."""

    design: Design
    family: LayerFamily | None
    temperature: float

    @property
    def log_size(self) -> float:
        return 0.0 if self.family is None else self.family.log_size


def paper_radius(lipschitz: float, smoothness: float, reach: float, width: int, precision: float) -> float:
    """Proposition 3's bound on |w|_1, which is Section 6's ρ_k at Theorem 1's constants; `reach` is M1R."""
    return 3 * reach * lipschitz + 4 * reach**2 * smoothness / width + (width + 1) * precision / 2


def corollary2_temperatures(sizes: Floats, log_sizes: Floats, samples: int) -> Floats:
    """λ_k from λ_k − λ_(k+1) = 2s_k/√(n·A_k), where `sizes` are s_k = γ_kρ_k."""
    totals = np.cumsum(log_sizes)
    gaps = np.divide(2 * sizes, np.sqrt(samples * totals), out=np.zeros(len(sizes)), where=totals > 0)
    return np.cumsum(gaps[::-1])[::-1]


def corrected_temperatures(sizes: Floats, log_sizes: Floats, probabilities: Floats, samples: int) -> Floats:
    """λ_k = s_k √(p_k/(2n log|W_k|)), at which the corrected bound is least."""
    ratio = np.divide(probabilities, 2 * samples * log_sizes, out=np.zeros(len(sizes)), where=log_sizes > 0)
    return sizes * np.sqrt(ratio)


def spread_knots(span: tuple[float, float], width: int) -> Floats:
    """τ knots that cut the span into equal cells."""
    return np.linspace(*span, width + 2)[1:-1]


def band_knots(span: tuple[float, float], inner: Floats, width: int) -> Floats:
    """τ knots over the two ends of the span that lie outside `inner`."""
    sides = []
    for outer, edge, count in zip(span, inner, (width // 2, width - width // 2), strict=True):
        # Half a cell's margin catches the points that the earlier levels' error has moved inwards.
        margin = min(abs(outer - edge) / (2 * max(count, 1)), abs(edge) / 2)
        sides.append(np.linspace(outer, edge - math.copysign(margin, edge), count + 1)[1:])
    return np.sort(np.concatenate(sides))


def quantise(radius: float, precision: float | None, budget: float | None) -> tuple[float, int]:
    """η and B = ⌊ρ/η⌋ from whichever is given; `budget` wins."""
    count = budget if budget is not None else radius / precision if precision else 0.0
    if count > 1e15:
        raise LadderError(f"a budget of {count:.3g} fits in no memory: raise precision, or lower budget or radius")
    whole = math.floor(count * (1 + 1e-12)) if radius > 0 else 0
    return (radius / max(whole, 1) if budget is not None else precision or 0.0), whole


def _design(recipe: Recipe, rung: Rung, level: int, facts: Decomposition, given: dict[str, float | None]) -> Design:
    method: Planner = recipe.method
    k, width = level - 1, recipe.get("width")
    reach, span = facts.m1 * rung.target.x_max, (float(facts.domain[k, 0]), float(facts.domain[k, 1]))
    radius, precision, budget = given["radius"], given["precision"], given["budget"]
    radius = float(method.radius(recipe, facts, level, reach, precision) if radius is None else radius)
    if precision is None and budget is None:
        precision, budget = method.defaults.get("precision"), method.defaults.get("budget")
    placement = recipe.get("knots")
    if placement == "paper":
        from ladder.learning.layers.step import paper_knots  # Numba is slow to load

        span, knots = (-reach, reach), paper_knots(reach, width)
    else:
        knots = band_knots(span, facts.band[k], width) if placement == "band" else spread_knots(span, width)
    return Design(level, span, knots, radius, *quantise(radius, precision, budget), rung)


def build_family(recipe: Recipe, design: Design) -> LayerFamily | None:
    """The design's family, once it is known to fit in memory; None if a budget of 0 leaves only F = 0."""
    if design.budget == 0:
        return None
    family = recipe.factory(design)
    if hasattr(family, "check_memory"):
        family.check_memory()
    return family


def _as_told(facts: Decomposition, recipe: Recipe, ladder: list[Rung]) -> Decomposition:
    """With the user's M1 and M2, right or wrong, and Theorem 1's constants as they follow from those."""
    if recipe.M1 is None and recipe.M2 is None:
        return facts
    m1, m2 = recipe.M1 or facts.m1, facts.m2 if recipe.M2 is None else recipe.M2
    lipschitz = np.array([3 * m1 * m2 * rung.target.x_max * (rung.upper - rung.lower) for rung in ladder])
    smoothness = np.full(len(ladder), m2 * (m1**2 + m1))
    return replace(facts, m1=m1, m2=m2, lipschitz_bound=lipschitz, smoothness_bound=smoothness)


def plan_levels(
    recipe: Recipe, target: Target, distribution: Distribution, facts: Decomposition, samples: int
) -> tuple[LevelPlan, ...]:
    scales = distribution.scales
    gammas = scales.gammas
    ladder = rungs(target, gammas, recipe.chained)
    facts = _as_told(facts if recipe.chained else decompose(target, scales, chained=False), recipe, ladder)
    constants, designs = {"M1": facts.m1, "M2": facts.m2}, []
    for k, rung in enumerate(ladder, 1):
        given = {key: recipe.value(key, k, scales, samples, **constants) for key in ("radius", "precision", "budget")}
        designs.append(_design(recipe, rung, k, facts, given))
    families = [build_family(recipe, design) for design in designs]
    sizes = gammas[1:] * [design.radius for design in designs]

    schedule = recipe.get("temperature")
    if schedule is None:
        temperatures = recipe.method.temperatures(recipe, sizes, samples)
    elif schedule in ("corollary2", "corrected"):
        log_sizes = np.array([0.0 if family is None else family.log_size for family in families])
        temperatures = (
            corollary2_temperatures(sizes, log_sizes, samples)
            if schedule == "corollary2"
            else corrected_temperatures(sizes, log_sizes, distribution.probabilities, samples)
        )
    else:
        temperatures = np.array(
            [recipe.value("temperature", each.level, scales, samples, rho=each.radius, **constants) for each in designs]
        )
    return tuple(map(LevelPlan, designs, families, temperatures.tolist()))
