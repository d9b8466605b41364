"""The user's formulas, each fitted by itself under every kind of errors, and the kind that the rows choose."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.fitting.law.alone import LawAlone, as_fitted, axes_for, refined, without_wild_rows
from ladder.fitting.law.estimation import Estimate, Observations
from ladder.fitting.law.formulas import FormulaLaw
from ladder.fitting.law.labelled import search_by_label
from ladder.fitting.law.plan import Hints, LawPlan
from ladder.fitting.law.preference import out_of_range
from ladder.fitting.law.rows import LawRows
from ladder.fitting.law.starts import SEARCHED_ROWS, search
from ladder.fitting.law.written import Written
from ladder.fitting.transforms import Kind, Transform

_LOG_ODDS = {Kind.LINEAR: 0.0, Kind.LOG: 1.5, Kind.ROOT: 2.0}  # of each kind of errors, before the rows are seen
_POLISHED = 3  # of the search's fits, if it saw only some rows
_CLEARLY = 2.0  # the log odds by which a later fit must beat an earlier one
_WILD = 0.05  # a weight at which a row may have led the search astray
_EXTREME = 1e30  # a constant beyond this, or its reciprocal, moves by decades, so that no square overflows
_FAR_BETTER = 7.0  # log odds


@dataclass(frozen=True)
class Choice:
    """The laws on one axis of y, likeliest first, and why each of the others could not be fitted."""

    axis: Transform
    fits: list[LawAlone]
    left_out: dict[str, str]

    @property
    def log_odds(self) -> float:
        return self.fits[0].log_likelihood(self.axis) + _LOG_ODDS[self.axis.kind] if self.fits else -math.inf


def _refined(written: Written, axis: Transform, constants: Floats, seen: Observations, hints: Hints) -> Estimate:
    is_extreme = (constants != 0) & ~((np.abs(constants) > 1 / _EXTREME) & (np.abs(constants) < _EXTREME))
    formula = replace(written.formula(), magnitudes=tuple((written.anatomy.magnitudes | is_extreme).tolist()))
    law = FormulaLaw.around(formula, axis, constants, hints.limits(written.constants))
    return refined(law, law.point(constants), seen)


def _best_fit(written: Written, axis: Transform, seen: Observations, hints: Hints, seeds: Floats) -> Estimate | None:
    best, least = None, math.inf
    starts = (search_by_label if written.labels else search)(written, axis, seen, hints, seeds)
    for constants in starts[: _POLISHED if seen.z.size > SEARCHED_ROWS else None]:
        fit = _refined(written, axis, constants, seen, hints)
        if not math.isfinite(fit.log_evidence):
            continue
        if seen.z.size <= SEARCHED_ROWS:
            return fit
        misses = fit.law.evaluate(fit.point, seen.x)[0] - seen.z
        against = seen.z.size / 2 * math.log(seen.precision @ misses**2 + seen.least_variance)
        if against < least - _CLEARLY:
            best, least = fit, against
    return best


def _fault(written: Written, fit: Estimate | None) -> str:
    """Why the fit cannot be reported, or nothing."""
    if fit is None:
        return (
            "no constants were found with which it is a finite number at every row. Look for a logarithm or root of "
            "a negative number or a division by 0, or give start or bounds"
        )
    names = written.constants
    if out_of_range(fit.constants).any():
        name, x = names[out_of_range(fit.constants).argmax()], written.symbols[written.anatomy.columns[0]]
        return (
            f"{name} runs out of the range of a double. Shift or rescale the input in the formula: for a year, write "
            f"({x} - 2000) in place of {x}"
        )
    if not fit.converged:
        reached = ", ".join(f"{name} = {value:.3g}" for name, value in zip(names, fit.constants, strict=True))
        return (
            f"the fit did not converge, and had reached {reached}. Some constants may be running off together: "
            "give bounds, or use a law with fewer"
        )
    return ""


def _robust(written: Written, axis: Transform, alone: LawAlone, hints: Hints) -> LawAlone:
    """With less weight on wild rows. They may have chosen the valley, so the search is made again without them."""
    alone = without_wild_rows(alone)
    if alone.tails.weights.min() > _WILD:
        return alone
    fit = _best_fit(written, axis, alone.seen, hints, alone.estimate.constants[None])
    if fit is None or _fault(written, fit):
        return alone
    again = without_wild_rows(replace(alone, estimate=fit))
    return again if again.log_likelihood(axis) > alone.log_likelihood(axis) + _CLEARLY else alone


def _on_axis(rows: LawRows, plan: LawPlan, axis: Transform, seeds: dict[str, Floats]) -> tuple[Choice, Choice]:
    """The laws that could be fitted, and those that have a fault. `seeds` gains the constants that are found."""
    given = rows.on(axis)
    if plan.errors and given.counted is None:
        given = replace(given, count=rows.repeats)
    fits, faulty, left_out = [], [], {}
    for written in plan.formulas(rows.x):
        count = len(written.constants)
        if rows.y.size <= count:
            left_out[written.text] = (
                f"it needs a row more than it has constants, so at least {count + 1} different rows, not {rows.y.size}"
            )
            continue
        known = seeds.get(written.text, np.empty((0, count)))
        fit = _best_fit(written, axis, given, plan.hints, known)
        if fit is None:
            left_out[written.text] = _fault(written, fit)
            continue
        alone = as_fitted(fit, given)
        if not plan.errors and given.counted is None:
            alone = _robust(written, axis, alone, plan.hints)
        seeds[written.text] = np.vstack([known, alone.estimate.constants])
        if _fault(written, alone.estimate):
            left_out[written.text] = _fault(written, alone.estimate)
            faulty.append(alone)
        else:
            fits.append(alone)
    fits.sort(key=lambda alone: -alone.log_likelihood(axis))
    return Choice(axis, fits, left_out), Choice(axis, faulty, left_out)


def choose_errors(rows: LawRows, plan: LawPlan) -> Choice:
    """The correction plays no part in this, so it cannot change the constants."""
    seeds: dict[str, Floats] = {}
    choices = [_on_axis(rows, plan, axis, seeds) for axis in axes_for(rows, plan.errors)]
    best = max((sound for sound, _ in choices), key=lambda choice: choice.log_odds)
    faulty = max((faulty for _, faulty in choices), key=lambda choice: choice.log_odds)
    # A law that fits far better with a fault than without one must not pass under errors that do not suit it.
    if best.fits and (len(plan.laws) > 1 or faulty.log_odds < best.log_odds + _FAR_BETTER):
        return best
    reasons = (faulty if faulty.fits else best).left_out
    raise LadderError("; ".join(f"the law {text!r} cannot be fitted: {why}" for text, why in reasons.items()))
