"""Fitting laws to a table: each law under each correction, weighted by its evidence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.axes import InputAxes, linear_axis, natural_axis
from ladder.fitting.law.correction import Correction, Process
from ladder.fitting.law.estimation import Estimate, Observations, estimate, linearised
from ladder.fitting.law.forms import BuiltInLaw
from ladder.fitting.law.formulas import Formula
from ladder.fitting.law.law import Law
from ladder.fitting.law.mixture import WeightedLaws, in_blocks
from ladder.fitting.law.noise import left_out_residuals, robust_weights
from ladder.fitting.law.plan import Hints, LawPlan
from ladder.fitting.law.posterior import Component, Points
from ladder.fitting.law.rows import MOST_CELLS, LawRows, cells_of
from ladder.fitting.law.solution import LawSolution
from ladder.fitting.law.starts import first_estimate
from ladder.fitting.law.surfaces import Frame, surfaces
from ladder.fitting.options import Options
from ladder.fitting.rows import Rows
from ladder.fitting.transforms import Kind, Transform, sums

_RATIOS = (0.3, 3.0, 30.0, 300.0, 3e3, 3e4, 3e5)
_PILOT_RATIOS = _RATIOS[1::2]
_TILT_SHARES = {0.0: 0.5, 0.4: 0.25, -0.4: 0.25}  # the prior
_PAST_THE_PEAK = 4.0  # the fall in the log evidence at which no larger correction is tried
# The prior probability that a law needs no correction. LawRows never refute a small one, which blurs an optimum.
_FORMULA_HOLDS, _BUILT_IN_HOLDS = 0.8, 0.5
_POWER = 0.5  # of a built-in law's evidence, as none of them is quite true
_LOG_AXIS_ODDS = 3.0  # the logarithm of the prior odds that noise is in proportion to y, and not of one size
_FORGIVEN = (
    1.0  # for each of the smaller rows, the log evidence by which a built-in law may fall short there at no cost
)
_ROBUST_ROUNDS = 3
_KEPT_SHARE = 0.995  # of a law's weight; the lightest corrections beyond it are dropped

Start = tuple[Law, Floats]


def _components(start: Start, process: Process, tilt: float, ratios: Sequence[float]) -> Iterator[Component]:
    """Under growing corrections, each fit starting from the last."""
    (law, point), peak = start, -math.inf
    for ratio in (0.0, *ratios):
        correction = Correction(ratio, tilt)
        found = estimate(law, process.seen, process.covariance(correction), point)
        if math.isfinite(found.log_evidence):
            yield Component(process, correction, found)
        point, peak = found.point, max(peak, found.log_evidence)
        if not found.log_evidence > peak - _PAST_THE_PEAK:
            return


def _evidence(component: Component) -> float:
    return component.estimate.log_evidence


@dataclass(frozen=True)
class _Pilot:
    """A first fit on one axis of y, which chooses the axis and finds the wild rows."""

    axis: Transform
    starts: list[Start]
    best: Component
    left_out: dict[str, str]  # why each law that is not among the starts could not be fitted

    @property
    def log_odds(self) -> float:
        """The evidence in y's own units, with the prior of the axis."""
        stretch = np.log(np.abs(self.axis.stretch(self.best.process.seen.z))).sum()
        return _evidence(self.best) - stretch + _LOG_AXIS_ODDS * (self.axis.kind == Kind.LOG)


def _formula_start(formula: Formula, axis: Transform, seen: Observations, hints: Hints) -> Estimate | str:
    """The first estimate, or why there is none."""
    if seen.z.size <= len(formula.names):
        count = len(formula.names)
        return f"it needs a row more than it has constants, so at least {count + 1} different rows, not {seen.z.size}"
    found = first_estimate(formula, axis, seen, hints)
    if found is None:
        return (
            "no constants were found with which it is a finite number at every row. Look for a logarithm or root of "
            "a negative number or a division by 0, or give start or bounds"
        )
    if not found.converged:
        reached = ", ".join(f"{name} = {value:.3g}" for name, value in zip(formula.names, found.constants, strict=True))
        return (
            f"the fit did not converge, and had reached {reached}. Some constants may be running off together: "
            "give bounds, or use a law with fewer"
        )
    return found


def _built_in(inputs: InputAxes, plan: LawPlan, axis: Transform, seen: Observations) -> list[Start]:
    """The plane, and the others if there are rows to spare for them."""
    plane, *others = surfaces(Frame(inputs, plan.inputs, axis, seen))
    offers = [plane, *(offer for offer in others if len(offer.law.names) + 2 <= seen.z.size)]
    return [(offer.law, offer.start) for offer in offers]


def _pilot(rows: LawRows, inputs: InputAxes, plan: LawPlan) -> _Pilot:
    axes = [natural_axis(rows.y)]
    if plan.laws and axes[0].kind == Kind.LOG:
        axes.append(linear_axis(rows.y))
    pilots, left_out = [], {}
    for axis in axes:
        seen = rows.on(axis)
        firsts = {formula.text: _formula_start(formula, axis, seen, plan.hints) for formula in plan.formulas}
        starts: list[Start] = [(each.law, each.point) for each in firsts.values() if isinstance(each, Estimate)]
        left_out = {text: each for text, each in firsts.items() if isinstance(each, str)}
        if not plan.laws:
            starts = _built_in(inputs, plan, axis, seen)
        process, ratios = Process(inputs, seen), _PILOT_RATIOS if plan.correction else ()
        if tried := [each for start in starts for each in _components(start, process, 0.0, ratios)]:
            pilots.append(_Pilot(axis, starts, max(tried, key=_evidence), left_out))
    if not pilots:
        raise LadderError("; ".join(f"the law {text!r} cannot be fitted: {why}" for text, why in left_out.items()))
    return max(pilots, key=lambda pilot: pilot.log_odds)


def _robust(best: Component) -> tuple[Component, float]:
    """The fit again with less weight on wild rows, and the degrees of freedom of the noise."""
    given = best.process.seen
    for _ in range(_ROBUST_ROUNDS):
        seen = best.process.seen
        residuals = left_out_residuals(best.estimate, seen, best.covariance, given.precision / given.count)
        tails, weights = robust_weights(residuals)
        if math.isinf(tails) and seen is given:
            break
        process = Process(best.process.inputs, replace(given, precision=given.precision * weights))
        found = estimate(best.estimate.law, process.seen, process.covariance(best.correction), best.estimate.point)
        best = Component(process, best.correction, found)
    return best, tails


def _summarised(rows: LawRows, cells: np.ndarray, axis: Transform, pilot: Component) -> tuple[Observations, float]:
    """Each cell as one observation, and the degrees of freedom of the noise.

    The residuals from the pilot are averaged, and not y, so that the law's curvature within a cell leaves no bias.
    """
    seen, inputs = rows.on(axis), pilot.process.inputs

    def fitted(x: Floats) -> Floats:
        return in_blocks(lambda block: pilot.mean(Points(pilot.process, block)), x)

    residuals = seen.z - fitted(seen.x)
    if np.isnan(residuals).any():
        raise LadderError(f"the law {pilot.estimate.law.text!r} is undefined at {rows.x[np.isnan(residuals)][0]}")
    tails, weights = robust_weights(residuals * np.sqrt(seen.precision / seen.count))
    precisions = seen.precision * weights
    precision = sums(cells, precisions)

    def mean(values: Floats) -> Floats:
        return sums(cells, precisions * values) / precision

    x = inputs.invert(np.column_stack([mean(column) for column in inputs.standard(seen.x).T]))
    x, middle = x.clip(seen.x.min(axis=0), seen.x.max(axis=0)), mean(residuals)
    scatter = sums(cells, precisions * (residuals - middle[cells]) ** 2)
    return Observations(x, fitted(x) + middle, precision, seen.known, sums(cells, rows.count), scatter), tails


def _log_weights(components: list[Component], plan: LawPlan) -> Floats:
    """The user's formulas may be true, and Bayes's rule weighs them.

    The built-in laws are approximations, and are weighed by how well the smaller half of the rows forecasts the larger.
    That forgives a poor fit to the smaller half, but only so far: or a law would gain by being absurd there.
    """
    evidence = np.array([_evidence(each) for each in components])
    seen = components[0].process.seen
    laws = [each.estimate.law for each in components]
    if not plan.laws:
        half = seen.z.size // 2
        if half >= max(len(law.names) for law in laws) + 2:
            pairs = ((each.estimate, each.covariance) for each in components)
            early = [linearised(found.law, found.point, seen, rows, half).log_evidence for found, rows in pairs]
            evidence -= np.maximum(early, max(early) - _FORGIVEN * np.sum((seen.count * np.ones(seen.z.size))[:half]))
        evidence = _POWER * evidence + [law.log_odds for law in laws if isinstance(law, BuiltInLaw)]
    holding = _FORMULA_HOLDS if plan.laws else _BUILT_IN_HOLDS
    sizes = [(1 - holding) / len(_RATIOS) if each.correction.ratio else holding for each in components]
    return evidence + np.log(sizes) + np.log([_TILT_SHARES[each.correction.tilt] for each in components])


def _kept(components: list[Component], log_weights: Floats) -> list[int]:
    """The heaviest components of each law, heaviest first."""
    kept: list[int] = []
    for law in dict.fromkeys(each.estimate.law for each in components):
        own = [index for index in np.argsort(-log_weights) if components[index].estimate.law is law]
        shares = np.cumsum(np.exp(log_weights[own] - log_weights[own[0]]))
        kept += own[: 1 + np.searchsorted(shares, _KEPT_SHARE * shares[-1])]
    return sorted(kept, key=lambda index: -log_weights[index])


def fit_laws(rows: LawRows, plan: LawPlan) -> WeightedLaws:
    if not plan.laws and rows.y.size < (least := len(plan.inputs) + 2):
        given = "one sample" if rows.y.size == 1 else rows.y.size
        raise LadderError(f"{len(plan.inputs)} inputs need at least {least} different rows, not {given}")
    inputs = InputAxes.of(rows.x)
    with np.errstate(all="ignore"):
        cells = cells_of(inputs, rows.x) if rows.y.size > MOST_CELLS else None
        pilot = _pilot(rows if cells is None else rows[_representatives(rows, cells)], inputs, plan)
        best, tails = _robust(pilot.best)
        process, starts = best.process, pilot.starts
        if cells is not None:
            seen, tails = _summarised(rows, cells, pilot.axis, best)
            process = Process(inputs, seen)
            starts = starts if plan.laws else _built_in(inputs, plan, pilot.axis, seen)
        tilts = _TILT_SHARES if plan.correction and rows.sigma is None else [0.0]
        ratios = _RATIOS if plan.correction else ()
        components = [each for start in starts for tilt in tilts for each in _components(start, process, tilt, ratios)]
        log_weights = _log_weights(components, plan)
    kept = _kept(components, log_weights)
    log_weights = log_weights[kept] - np.logaddexp.reduce(log_weights[kept])
    return WeightedLaws(
        rows, pilot.axis, tuple(components[index] for index in kept), log_weights, tails, pilot.left_out
    )


def solve_laws(rows: Rows, options: Options) -> LawSolution:
    sizes = replace(options.ruler, centre=0.0).sizes(rows.x)  # the rows are measured from the origin already
    return LawSolution(fit_laws(LawRows.of(rows, sizes), LawPlan.of(options)), options.correction)


def _representatives(rows: LawRows, cells: np.ndarray) -> np.ndarray:
    """Rows for the pilot: one from each cell, and others at random where the cells are few."""
    order = np.random.default_rng(0).permutation(rows.y.size)
    is_first = np.zeros(order.size, bool)
    is_first[np.unique(cells[order], return_index=True)[1]] = True
    return np.sort(np.concatenate([order[is_first], order[~is_first]])[:MOST_CELLS])
