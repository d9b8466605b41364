"""The user's own formulas. Each is fitted by itself first, and the correction then mends only what it leaves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.errors import LadderError
from ladder.fitting.axes import InputAxes
from ladder.fitting.law import counts, weighing
from ladder.fitting.law.alone import LawAlone
from ladder.fitting.law.choice import Choice, choose_errors
from ladder.fitting.law.correction import LENGTH, Process
from ladder.fitting.law.estimation import Observations
from ladder.fitting.law.law import Law
from ladder.fitting.law.mixture import WeightedLaws
from ladder.fitting.law.plan import LawPlan
from ladder.fitting.law.posterior import Component, Points
from ladder.fitting.law.rows import MOST_CELLS, LawRows, cells_of
from ladder.fitting.law.widening import with_constants
from ladder.fitting.measures import RELATIVE_FROM, decades, mean_error
from ladder.fitting.transforms import sums
from ladder.problem.samples import Samples

_HOLDS = 0.8  # the prior probability that a formula needs no correction
_FADING = 1.0  # in standard deviations beyond the rows; there the correction has fallen by a factor of e
_SHORTER_LENGTHS = LENGTH / 4 ** np.arange(1, 4)
_SHORTER_COST = 2.0  # the log odds against each
_ALIKE = 2.0  # standard errors of the correlation between neighbours' residuals
_BACKTEST_SHARE = 0.2
_BACKTEST_ROWS = 4  # the most that a backtest counts as, since a wrong law's errors are all alike


@dataclass(frozen=True, eq=False)
class _Tangent(Law):
    """A law to first order about its own fit. Its evidence allows for the constants without taking them far."""

    alone: LawAlone
    _latest: dict[bytes, tuple[Floats, Floats]] = field(default_factory=dict)  # the law at the x last asked for

    @property
    def text(self) -> str:
        return self.alone.estimate.law.text

    @property
    def names(self) -> tuple[str, ...]:
        return self.alone.estimate.law.names

    @property
    def bounds(self) -> tuple[Floats, Floats] | None:
        return self.alone.estimate.law.bounds

    def evaluate(self, point: Floats, x: Floats) -> tuple[Floats, Floats]:
        fit, key = self.alone.estimate, x.tobytes()
        if key not in self._latest:
            self._latest.clear()
            self._latest[key] = fit.law.evaluate(fit.point, x)
        z, jacobian = self._latest[key]
        return z + jacobian @ (point - fit.point), jacobian

    def constants(self, point: Floats) -> Floats:
        return self.alone.estimate.law.constants(point)

    def rates(self, point: Floats) -> Floats:
        return self.alone.estimate.law.rates(point)


def _neighbours_agree(component: Component) -> bool:
    """Whether each row's residual is like its nearest neighbour's, so that a freer curve would scatter less."""
    process, seen = component.process, component.process.seen
    residuals = (seen.z - component.mean(Points(process, seen.x))) * np.sqrt(seen.precision)
    nearest = (process.correlations - np.eye(seen.z.size)).argmax(axis=1)
    return residuals @ residuals[nearest] > _ALIKE * (residuals @ residuals) / math.sqrt(seen.z.size)


def _pilot(starts: Sequence[weighing.Start], process: Process, plan: LawPlan) -> Component:
    """With a correction that bends as quickly as the rows call for."""
    best = latest = weighing.pilot(starts, process, plan)
    assert best is not None, "a law that was fitted has a tangent"
    for length in _SHORTER_LENGTHS if plan.correction else ():
        if latest is None or not ((latest is best and best.correction.ratio) or _neighbours_agree(latest)):
            break
        latest = weighing.pilot(starts, replace(process, length=float(length)), plan)
        if latest is not None and weighing.evidence(latest) > weighing.evidence(best) + _SHORTER_COST:
            best = latest
    return best


def _held(component: Component) -> Component:
    """The component with its law's own constants in place of its tangent's."""
    tangent = component.estimate
    assert isinstance(tangent.law, _Tangent)
    alone = tangent.law.alone
    fit = replace(tangent, law=alone.estimate.law, point=alone.estimate.point)
    if component.correction.ratio:
        return replace(component, estimate=fit, shift=tangent.point - fit.point)
    if alone.seen.counted is not None:
        fit = replace(fit, variance=alone.estimate.variance, freedom=alone.estimate.freedom)
    return replace(component, estimate=fit if component.correction.tilt else replace(fit, spread=alone.estimate.spread))


def _observations(rows: LawRows, choice: Choice) -> Observations:
    """Those that the correction is fitted to, which have normal noise."""
    seen, best = rows.on(choice.axis), choice.fits[0]
    if seen.counted is None:
        return seen
    return replace(seen, z=counts.unbiased_roots(choice.axis.invert(best.z), rows.y), counted=None)


def _corrected(rows: LawRows, plan: LawPlan, choice: Choice, cells: Integers | None) -> WeightedLaws:
    """The formulas may be true, so Bayes's rule weighs them."""
    seen = _observations(rows, choice)
    starts = [(_Tangent(alone), alone.estimate.point) for alone in choice.fits]
    some = seen if cells is None else seen[weighing.representatives(cells)]
    best, tails = _pilot(starts, Process(InputAxes.of(rows.x, plan.labelled), some, fading=_FADING), plan), math.inf
    is_robust = not plan.errors and choice.axis != counts.ROOT_AXIS
    if is_robust:
        best, tails = weighing.robust(best)
    process = best.process
    if cells is not None:
        seen, tails = weighing.summarised(seen, cells, best, is_robust)
        process = replace(process, seen=seen)
    components = weighing.all_components(starts, process, plan)
    if not components:
        raise LadderError(f"the law {best.estimate.law.text!r} is undefined between some of the rows")
    log_weights = weighing.log_priors(components, _HOLDS) + [weighing.evidence(part) for part in components]
    kept, log_weights = weighing.heaviest(components, log_weights)
    held = tuple(map(_held, kept))
    return WeightedLaws(rows, choice.axis, held, log_weights, tails, choice.left_out)


def _cells(rows: LawRows, plan: LawPlan) -> Integers | None:
    return cells_of(InputAxes.of(rows.x, plan.labelled), rows.x) if rows.y.size > MOST_CELLS else None


def _backtest_errors(rows: LawRows, plan: LawPlan) -> tuple[dict[str, float], int]:
    """Each law's error on the largest rows when it is fitted to the others, and how many those are."""
    x = rows.x[:, 0] if rows.x.shape[1] == 1 else rows.x
    smaller = ~plan.ruler.largest(x, _BACKTEST_SHARE)
    if smaller.all():
        return {}, 0
    try:
        early = _corrected(rows[smaller], plan, choose_errors(rows[smaller], plan), _cells(rows[smaller], plan))
    except LadderError:  # too few rows
        return {}, 0
    relative = decades(Samples(x, rows.y)) >= RELATIVE_FROM
    largest = Samples(x, rows.y, rows.weight)[~smaller]
    errors = {law.text: mean_error(early.only(law).predict(rows.x[~smaller]), largest, relative) for law in early.laws}
    return {text: error for text, error in errors.items() if math.isfinite(error)}, largest.size


def _by_backtest(mixture: WeightedLaws, plan: LawPlan) -> WeightedLaws:
    """Where no law holds, the evidence tells only which is the easiest to mend. So they are weighed by forecasts."""
    errors, count = _backtest_errors(mixture.rows, plan)
    if not errors:
        return mixture
    components, log_weights = [], []
    for law in mixture.laws:
        of_law = mixture.only(law)
        corrected = [index for index, part in enumerate(of_law.components) if part.correction.ratio] or [0]
        error = max(errors.get(law.text, 1e3 * max(errors.values())), 1e-300)
        shares = of_law.log_weights[corrected] - np.logaddexp.reduce(of_law.log_weights[corrected])
        components += [of_law.components[index] for index in corrected]
        log_weights += list(shares - min(count, _BACKTEST_ROWS) * math.log(error))
    kept, kept_weights = weighing.heaviest(components, np.array(log_weights))
    return replace(mixture, components=kept, log_weights=kept_weights)


def fit_named(rows: LawRows, plan: LawPlan) -> WeightedLaws:
    choice, cells = choose_errors(rows, plan), _cells(rows, plan)
    mixture = _corrected(rows, plan, choice, cells)
    if len(mixture.laws) > 1 and not mixture.holds():
        mixture = _by_backtest(mixture, plan)
    alone = next(alone for alone in choice.fits if alone.estimate.law is mixture.best.estimate.law)
    return with_constants(mixture, alone, alone.information if cells is None else sums(cells, alone.information))
