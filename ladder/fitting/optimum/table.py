"""The lowest or highest point of a fitted curve or surface, with intervals, as a table."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning
from ladder.fitting.fit import Fit
from ladder.fitting.optimum.search import Constraint, Lies, Search
from ladder.fitting.solution import check_interval
from ladder.wording import giving_way

MOST_BUDGETS = 1000
_BUDGETS_FROM = 8  # the ratio of the largest row's size to the smallest's


@dataclass(frozen=True, eq=False)
class Optima:
    """`names` are those of the fit's inputs. Its searches run on x measured from the origin."""

    fit: Fit
    names: Sequence[str]
    maximum: bool = False

    def _as_x(self, table: Floats) -> Floats:
        return table[:, 0] if len(self.names) == 1 else table

    def search(self, given: str | None = None, value: float = 0.0) -> Search:
        """With the formula `given` held at `value`, or freely."""
        solution, constraint = self.fit.solution, None
        if given is not None:
            from ladder.fitting.law.written import Quantity  # SymPy is slow to load

            quantity, shift = Quantity.of(given, self.names), self.fit.options.origin[0]
            constraint = Constraint(lambda table: quantity(table + shift), value, quantity.written.used[-1])

        def height(table: Floats) -> Floats:
            return (-1 if self.maximum else 1) * solution.predict(self._as_x(table))

        return Search(height, solution.region, constraint)

    def _remark(self, search: Search, limits: Floats) -> str:
        """What the user should know of the point, if anything."""
        extreme, going = ("highest", "rising") if self.maximum else ("lowest", "falling")
        if search.lies is Lies.NOWHERE and not search.is_possible:
            return "no inputs of the kind in the data have that value, so the answer is empty"
        if search.lies is Lies.NOWHERE:
            return f"the {extreme} point does not exist: the fit goes on {going} without a turn, so the answer is empty"
        if search.lies is Lies.AT_EDGE:
            return (
                f"the {extreme} point lies at the data's edge. The fit does not turn, so an optimum does not exist or "
                "lies beyond the data"
            )
        if search.lies is Lies.BEYOND_DATA and search.constraint is None:
            return f"the {extreme} point lies beyond the data's edge, where the fit is a forecast"
        if np.isinf(limits).any() or (limits[:, search.region.inputs.logged] == 0).any():
            return f"the data also allow that the {extreme} point does not exist, so its interval is open"
        return ""

    def table(self, given: str | None, at: ArrayLike | None, coverage: float, where: str = "") -> pd.DataFrame:
        """A row for each value in `at`. Warnings start with `where`."""
        check_interval(coverage)
        shift = self.fit.options.origin[0]
        rows = []
        for value in _values(given, at):
            search = self.search(given, value)
            limits = self.fit.solution.optimum_limits(search, coverage, self.maximum)
            remark = self._remark(search, limits)
            if remark:
                held = f"with {given} = {value:g}, " if given else ""
                warnings.warn(f"{where}{held}{remark}", LadderWarning, stacklevel=3)
            x = self._as_x(search.point[None] + shift)
            inputs = np.vstack([search.point, limits]).T + shift
            y = [self.fit.predict(x), *self.fit.interval(x, coverage)]
            rows.append([*inputs.ravel(), *np.ravel(y), search.lies is not Lies.AMONG_DATA])
        columns = []
        for name in self.names:
            columns += [name, giving_way(f"{name}_lower", self.names), giving_way(f"{name}_upper", self.names)]
        columns += [giving_way(name, self.names) for name in ("prediction", "lower", "upper", "extrapolated")]
        return pd.DataFrame(rows, columns=columns)


def evident_optima(fit: Fit, x: Floats) -> Iterator[tuple[Optima, str | None]]:
    """The optima to show unasked, for a fit to rows of several inputs, each with the formula that is held fixed.

    They are a lowest or highest point among the rows, and one at each size if the sizes span a wide range.
    """
    if fit.solution.region.together():  # the rows cannot tell where they are
        return
    ruler = fit.options.ruler
    sizes = ruler.sizes(x)
    has_budgets = (x > 0).all() and sizes.max() >= _BUDGETS_FROM * sizes.min() > 0
    for maximum in (False, True):
        optima = Optima(fit, fit.options.inputs, maximum)
        if optima.search().turns_among_data:
            yield optima, None
        if has_budgets and optima.search(ruler.text, float(np.median(sizes))).lies in (
            Lies.AMONG_DATA,
            Lies.BEYOND_DATA,
        ):
            yield optima, ruler.text


def _values(given: str | None, at: ArrayLike | None) -> Floats:
    if given is None and at is None:
        return np.zeros(1)
    if not isinstance(given, str) or at is None:
        raise LadderError("given and at go together: a formula in the inputs, such as 6*params*tokens, and its values")
    try:
        values = np.asarray(at, float).ravel()
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not (np.isfinite(values).all() and 0 < values.size <= MOST_BUDGETS):
        raise LadderError(f"at takes from 1 to {MOST_BUDGETS:,} finite numbers")
    return values
