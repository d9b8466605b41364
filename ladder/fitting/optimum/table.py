"""The lowest or highest point of a fitted curve or surface, with intervals, as a table."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning, suggestion
from ladder.fitting.fit import Fit
from ladder.fitting.law.written import Quantity
from ladder.fitting.optimum.limits import DrawnOptima, level_limits
from ladder.fitting.optimum.search import Lies, Search
from ladder.fitting.optimum.space import Budget, Function, Space
from ladder.fitting.solution import Solution, check_interval
from ladder.wording import giving_way

MOST_BUDGETS = 1000
_BUDGETS_FROM = 8  # the ratio of the largest row's size to the smallest's
_SPAN = 10.0  # the factor in the budget over which an exponent is measured, if the rows span as much
_EXPONENT_DIGITS = 6  # more than a search can tell
_ENDS = ("", "_lower", "_upper")

Fixed = Mapping[str, float]  # values of inputs, by name


@dataclass(frozen=True, eq=False)
class Optima:
    """`names` are those of the fit's inputs. Its searches run on x measured from the origin."""

    fit: Fit
    names: Sequence[str]
    maximum: bool = False

    def search(self, given: str | None = None, value: float = 0.0, fixed: Fixed | None = None) -> Search:
        """For the point alone: with the formula `given` held at `value` and the `fixed` inputs at theirs, or freely."""
        held, budget = self._by_column(fixed), None
        if given is not None:
            quantity, used = self._quantity(given)
            movable = [column for column in used if column not in held]
            if not movable:
                raise LadderError(f"fixed holds every input of {given!r}, so that cannot be given too")
            if given.strip() == self.names[movable[0]]:
                held[movable[0]] = value - self._origin
            else:
                budget = Budget(quantity, value, solved=movable[-1])
        solution = self.fit.solution
        parts = [partial(self._height, part) for part in solution.parts]
        return Search(partial(self._height, solution), Space(solution.region, held, budget), parts)

    def table(
        self, given: str | None, at: ArrayLike | None, coverage: float, where: str = "", fixed: Fixed | None = None
    ) -> pd.DataFrame:
        """The optimum at each budget, as `LadderRegressor.optimum` describes it.

        Parameters
        ----------
        given : str or None
            The budget, as a formula in the inputs.
        at : array or None
            Its values, each of which gets a row.
        coverage : float
            That of the intervals.
        where : str
            The words with which a warning starts.
        fixed : dict, optional
            Inputs that are held at a value, by name.
        """
        check_interval(coverage)
        rows, has_exponents = [], given is not None and len(self.names) > 1
        for value in _budgets(given, at):
            search = self.search(given, value, fixed)
            drawn = DrawnOptima(search, self._draws, coverage)
            limits = self._limits(drawn)
            remark = self._remark(search, limits)
            if remark:
                held = f"with {given} = {value:g}, " if given else ""
                warnings.warn(f"{where}{held}{remark}", LadderWarning, stacklevel=3)
            inputs = np.vstack([search.point, limits]) + self._origin
            row = [*inputs.T.ravel(), *self._prediction(search, coverage), search.lies is not Lies.AMONG_DATA]
            if has_exponents:
                exponents = self._exponents(drawn, str(given), value, fixed)
                runs_off = self._is_open(limits) & np.isfinite(exponents[0])
                exponents[1:, runs_off] = [[-np.inf], [np.inf]]
                row += list(exponents.T.ravel())
            rows.append(row)
        return pd.DataFrame(rows, columns=self._columns(has_exponents))

    def _columns(self, has_exponents: bool) -> list[str]:
        """An input keeps its name, if another column would have it too."""
        columns = []
        for name in self.names:
            columns += [name, giving_way(f"{name}_lower", self.names), giving_way(f"{name}_upper", self.names)]
        others = ["prediction", "lower", "upper", "extrapolated"]
        if has_exponents:
            others += [f"exponent_{name}{end}" for name in self.names for end in _ENDS]
        return columns + [giving_way(name, self.names) for name in others]

    @property
    def _origin(self) -> float:
        return self.fit.options.origin[0]

    @property
    def _sign(self) -> int:
        return -1 if self.maximum else 1

    def _as_x(self, table: Floats) -> Floats:
        return table[:, 0] if len(self.names) == 1 else table

    def _height(self, solution: Solution, table: Floats) -> Floats:
        return self._sign * solution.predict(self._as_x(table))

    def _draws(self, table: Floats, count: int, rng: np.random.Generator) -> Floats:
        return self._sign * self.fit.solution.draws(table, count, rng)

    def _by_column(self, fixed: Fixed | None) -> dict[int, float]:
        """The fixed values from the origin."""
        if fixed is None:
            return {}
        if not isinstance(fixed, Mapping):
            raise LadderError(f"fixed takes a value for each input's name, such as {{{self.names[0]!r}: 1}}")
        for name, value in fixed.items():
            if name not in self.names:
                raise LadderError(f"fixed names {name!r}, which is not an input. {suggestion(str(name), self.names)}")
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise LadderError(f"fixed takes finite numbers, and {name} is {value!r}")
        return {self.names.index(name): value - self._origin for name, value in fixed.items()}

    def _quantity(self, given: str) -> tuple[Function, list[int]]:
        """The formula as a function of x from the origin, and the columns that it uses."""
        if given.strip() in self.names:  # a name need not be one word, as it must in a formula
            column = self.names.index(given.strip())
            return lambda table: table[:, column] + self._origin, [column]
        quantity = Quantity.of(given, self.names)
        return lambda table: quantity(table + self._origin), quantity.written.used

    def _limits(self, drawn: DrawnOptima) -> Floats:
        """A row of lower limits for the inputs, and one of upper limits."""
        search, solution = drawn.search, self.fit.solution
        if search.lies is Lies.NOWHERE or not search.space.free:
            return np.array([search.point, search.point])
        if solution.can_draw:
            return drawn.limits()

        def may_be_level(table: Floats) -> np.ndarray:
            lower, upper = solution.exponent_interval(self._as_x(table), drawn.coverage)
            return ~((lower > 0) | (upper < 0))

        return level_limits(search, may_be_level)

    def _is_open(self, limits: Floats) -> np.ndarray:
        """For each input, whether the data leave one of its limits unset."""
        logged = self.fit.solution.region.inputs.logged
        return (np.isinf(limits) | (logged & (limits == 0))).any(axis=0)

    def _prediction(self, search: Search, coverage: float) -> Floats:
        """With the limits for a new label."""
        x = self._as_x(search.point[None] + self._origin)
        return np.ravel([self.fit.predict(x), *self.fit.interval(x, coverage)])

    def _exponents(self, drawn: DrawnOptima, given: str, value: float, fixed: Fixed | None) -> Floats:
        """The power of the budget as which each input's best value grows, with a row for each of its limits.

        It is NaN where the fit does not turn, and for an input that is not on a log axis.
        """
        region = self.fit.solution.region
        unknown = np.full((len(_ENDS), len(self.names)), np.nan)
        if not (value and drawn.search.turns):
            return unknown
        with np.errstate(all="ignore"):
            sizes = np.abs(self._quantity(given)[0](region.x))
            span = np.fmin(np.nanmax(sizes) / np.nanmin(sizes), _SPAN)
        if math.isclose(span, 1):  # rows of one budget say nothing of another
            return unknown
        smaller = self.search(given, value / math.sqrt(span), fixed)
        larger = self.search(given, value * math.sqrt(span), fixed)
        if not (smaller.turns and larger.turns):
            return unknown
        move = larger.places - smaller.places
        lower, upper = drawn.limits_of_move(smaller, larger) if drawn.search.space.free else (move, move)
        moves = np.array([move, np.minimum(lower, move), np.maximum(upper, move)])
        exponents = (moves * region.inputs.deviation / math.log(span)).round(_EXPONENT_DIGITS)
        return np.where(region.inputs.logged, exponents, np.nan)

    def _remark(self, search: Search, limits: Floats) -> str:
        """What the user should know of the point, if anything."""
        extreme, going = ("highest", "rising") if self.maximum else ("lowest", "falling")
        space = search.space
        advice = ". If that is so along some inputs only, hold those with fixed (--fix)" if len(space.free) > 1 else ""
        if search.lies is Lies.NOWHERE and space.is_empty:
            return "no inputs of the kind in the data have that value, so the answer is empty"
        if search.lies is Lies.NOWHERE:
            return (
                f"the {extreme} point does not exist: the fit goes on {going} without a turn, so the answer is "
                f"empty{advice}"
            )
        if search.lies is Lies.AT_EDGE:
            return (
                f"the {extreme} point lies at the data's edge. The fit does not turn, so an optimum does not exist or "
                f"lies beyond the data{advice}"
            )
        if search.lies is Lies.BEYOND_DATA and len(space.free) == space.input_count:
            return f"the {extreme} point lies beyond the data's edge, where the fit is a forecast"
        if self._is_open(limits).any():
            return f"the data also allow that the {extreme} point does not exist, so its interval is open"
        return ""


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
        if has_budgets and optima.search(ruler.text, float(np.median(sizes))).turns:
            yield optima, ruler.text


def _budgets(given: str | None, at: ArrayLike | None) -> Floats:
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
