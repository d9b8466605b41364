"""Fitted laws as a `Solution`: their answers at any point, and the verdict on the best of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ladder.arrays import Floats, Variable
from ladder.fitting.inverse import Inverse
from ladder.fitting.law import stored
from ladder.fitting.law.alone import ERRORS
from ladder.fitting.law.mixture import WeightedLaws
from ladder.fitting.region import LabelledRegion, Region
from ladder.fitting.solution import COVERAGE, FoundLaw, Interval, RankedLaw, Solution
from ladder.fitting.spelling import right_side
from ladder.fitting.transforms import Kind
from ladder.wording import counted

_AMONG, _BEYOND = 512, 96  # the places at which a crossing is looked for, among the data and on each side of them
_SLIGHT = 0.01  # a law's weight
_FURTHEST = 64.0  # from the data, in their widths on the axis


@dataclass(frozen=True, eq=False)
class LawSolution(Solution):
    mixture: WeightedLaws
    corrected: bool  # whether a correction was allowed
    codes: tuple[int, ...] = ()  # the labels at which the inputs of labels are held; then x has only the others

    kind = "law"
    can_draw = True

    @property
    def _input_count(self) -> int:
        return len(self._asked_inputs)

    @property
    def _asked_inputs(self) -> list[int]:
        return self.mixture.inputs.numeric if self.codes else list(range(len(self.mixture.inputs.axes)))

    def _with_codes(self, table: Floats) -> Floats:
        if not self.codes:
            return table
        inputs = self.mixture.inputs
        whole = np.empty((len(table), len(inputs.axes)))
        whole[:, inputs.numeric], whole[:, inputs.labelled] = table, self.codes
        return whole

    def by_label(self) -> dict[tuple[int, ...], Solution]:
        region = self.region
        return (
            {codes: replace(self, codes=codes) for codes in region.parts} if isinstance(region, LabelledRegion) else {}
        )

    def _where_finite(self, x: Floats, ask: Callable[[Floats], Floats], *shape: int) -> Floats:
        """What `ask` gives for a table, with the points along its first axis; NaN for a point that is not finite."""
        table = x.reshape(-1, self._input_count)
        finite = np.isfinite(table).all(axis=1)
        answers = np.full((len(table), *shape), np.nan)
        if finite.any():
            with np.errstate(all="ignore"):
                answers[finite] = ask(self._with_codes(table[finite]))
        return answers

    def predict(self, x: Floats) -> Floats:
        return self._where_finite(x, self.mixture.predict)

    def interval(self, x: Floats, coverage: float, of: str) -> Interval:
        lower, upper = self._where_finite(x, lambda at: self.mixture.interval(at, coverage, of == "label").T, 2).T
        return lower, upper

    def derivative(self, x: Floats) -> Floats:
        def slopes(table: Floats) -> Floats:
            return self.mixture.derivative(table)[:, self._asked_inputs]

        return self._where_finite(x, slopes, self._input_count).reshape(x.shape)

    def _x_over_y(self, x: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return (x.T / self.predict(x)).T

    def exponent(self, x: Floats) -> Floats:
        return self.derivative(x) * self._x_over_y(x)

    def exponent_interval(self, x: Floats, coverage: float) -> Interval:
        def slopes(table: Floats) -> Floats:
            return self.mixture.derivative_interval(table, coverage)[..., self._asked_inputs].swapaxes(0, 1)

        ends = self._where_finite(x, slopes, 2, self._input_count).swapaxes(0, 1)
        lower, upper = np.sort(ends.reshape(2, *x.shape) * self._x_over_y(x), axis=0)
        return lower, upper

    def extrapolates(self, x: Floats) -> np.ndarray:
        return self._where_finite(x, self.mixture.region.holds) == 0

    @cached_property
    def _inverse(self) -> Inverse:
        inputs, x = self.region.inputs, self.region.x
        least, most = np.sort(inputs.standard(np.array([x.min(axis=0), x.max(axis=0)]))[:, 0])
        away = (most - least) * np.geomspace(1 / _AMONG, _FURTHEST, _BEYOND)
        places = np.concatenate([least - away, np.linspace(least, most, _AMONG), most + away])
        grid = np.unique(np.append(inputs.invert(places[:, None]), np.quantile(x, np.linspace(0, 1, _BEYOND))))
        grid = grid[np.isfinite(self.predict(grid))]
        return Inverse(self.predict, grid, range(*np.searchsorted(grid, [x.min(), x.max()])))

    def invert(self, y: Floats) -> Floats:
        return self._inverse.places(y)

    def invert_interval(self, y: Floats, coverage: float, of: str) -> Interval:
        lower, upper = self._inverse.interval(y, lambda x: self.interval(x, coverage, of))
        (axis,) = self.region.inputs.axes
        if axis.kind != Kind.LOG:
            return lower, upper
        least, most = sorted((0, axis.unit * np.inf))  # the data's own side of 0
        return lower.clip(least, most), upper.clip(least, most)

    @property
    def region(self) -> Region:
        region = self.mixture.region
        return region.parts[self.codes] if isinstance(region, LabelledRegion) and self.codes else region

    def draws(self, x: Floats, count: int, rng: np.random.Generator) -> Floats:
        return np.sign(self.mixture.axis.unit) * self.mixture.draws(self._with_codes(x), count, rng)

    @property
    def parts(self) -> list[Solution]:
        weighty = [self.mixture.only(law) for law, weight in self.mixture.laws.items() if weight > _SLIGHT]
        singles = [replace(of_law, components=of_law.components[:1], log_weights=np.zeros(1)) for of_law in weighty]
        return [replace(self, mixture=single) for single in singles]

    @property
    def has_relative_errors(self) -> bool:
        return self.mixture.axis.kind == Kind.LOG and self.mixture.likelihood is None

    @property
    def remarks(self) -> list[str]:
        return [f"the law {text!r} is left out: {why}" for text, why in self.mixture.left_out.items()]

    @cached_property
    def law(self) -> FoundLaw:
        best = self.mixture.best.estimate.law
        formula = right_side(best.text) if best.prior is None else best.text
        return FoundLaw(formula, self.mixture.constants.table(COVERAGE), self.mixture.laws[best], lawful=1.0)

    def constants(self, derive: Sequence[str], coverage: float) -> dict[str, list[float]]:
        return self.mixture.constants.table(coverage, derive)

    @property
    def errors(self) -> str:
        likelihood = self.mixture.likelihood
        if likelihood is not None:
            return "outcomes" if likelihood.is_binary else "counts"
        return ERRORS[self.mixture.axis.kind]

    @property
    def residual_sd(self) -> float:
        in_units_of_y = self.errors == "constant" and self.mixture.rows.sigma is None
        return self.mixture.constants.deviation * (self.mixture.axis.unit if in_units_of_y else 1.0)

    def why_empty(self, x: Floats) -> str:
        table = x.reshape(-1, self._input_count)
        empty = np.isnan(self.predict(table)) & np.isfinite(table).all(axis=1)
        if not empty.any():
            return ""
        first = table[empty][:1]
        with np.errstate(all="ignore"):
            is_past_pole = self.mixture.beyond_pole(self._with_codes(first))[0]
        why = "has a pole between the data and" if is_past_pole else "is not a finite number at"
        where = ", ".join(f"{value:g}" for value in first[0])
        text = self.mixture.best.estimate.law.text
        return f"there is no answer at {counted(int(empty.sum()), 'point')}: the law {text!r} {why} {where}"

    @property
    def laws(self) -> list[RankedLaw]:
        return [RankedLaw(law.text, weight, law.family) for law, weight in self.mixture.laws.items()]

    def only(self, law: RankedLaw) -> Self:
        chosen = next(candidate for candidate in self.mixture.laws if candidate.family == law.family)
        return replace(self, mixture=self.mixture.only(chosen))

    def headline(self) -> str:
        return "The best law" if len(self.mixture.laws) + len(self.mixture.left_out) > 1 else "The law"

    def holds(self) -> bool | None:
        return self.mixture.holds() if self.corrected else None

    def _amount(self, size: float) -> str:
        """A distance on y's axis, in words."""
        if self.mixture.axis.kind == Kind.ROOT:
            return f"{size:.2g} standard deviations of a count"
        if self.errors == "constant":
            return f"{size * self.mixture.axis.unit:.3g}"
        factor = f"{100 * math.expm1(size):.2g}%" if size < math.log(2) else f"a factor of {math.exp(size):.3g}"
        return f"{factor} in the odds" if self.mixture.axis.kind == Kind.LOGIT else factor

    def scatter(self) -> str:
        rows, deviation, lightened = self.mixture.rows, self.residual_sd, self.mixture.constants.lightened
        likelihood, kind = self.mixture.likelihood, f"The errors are {self.errors}"
        if likelihood is not None and likelihood.is_binary:
            return "The rows are outcomes of 0 or 1, and the law gives the chance of a 1."
        if likelihood is not None:
            excess = f" + {likelihood.overdispersion:.2g}*mean**2" if likelihood.overdispersion else ""
            return f"The errors are those of counts, with the variance mean{excess}."
        if rows.sigma is not None:
            kind, size = "The errors are those of sigma", f"{deviation:.4g} times sigma"
        elif self.errors == "counts":
            kind, size = "The errors are those of counts", f"{deviation:.4g} times Poisson's"
        elif self.mixture.axis.kind == Kind.LOGIT:
            kind, size = "The errors are those of a share", self._amount(deviation)
        elif self.errors == "relative":
            size = f"{deviation:.4g} in log y, or {self._amount(deviation)}"
        else:
            size = f"{deviation:.4g}"
        lost = f"{counted(lightened, 'row')} lost weight" if lightened else "No row lost weight"
        return f"{kind}, with a residual standard deviation of {size}. {lost}."

    def verdict(self) -> str:
        if not self.corrected:
            return "With no correction, the intervals take the law to be true."
        if self.holds():
            return "The law holds: the rows need no correction."
        correction = self._amount(self.mixture.correction_size())
        is_ranked_by_backtest = len(self.mixture.laws) > 1 and self.mixture.best.estimate.law.prior is None
        opening = "The law does not hold exactly: the correction had to make up for it"
        if is_ranked_by_backtest:
            opening = "No law holds, so they are ranked by the backtest. The correction had to make up for the best"
        return f"{opening} by {correction}. The constants' intervals allow for that."

    def variables(self) -> dict[str, Variable]:
        corrected = Variable((), self.corrected, "1 if a correction was allowed")
        return {"corrected": corrected, **stored.variables(self.mixture)}

    @classmethod
    def restored(cls, arrays: Mapping[str, np.ndarray], inputs: tuple[str, ...]) -> Self:
        return cls(stored.restored(arrays, inputs), bool(arrays["corrected"]))
