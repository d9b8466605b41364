"""A fitted curve or law, as the rest of the package sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ladder.arrays import Floats, Variable
from ladder.errors import LadderError
from ladder.fitting.curve.solution import CurveSolution
from ladder.fitting.inverse import listing_crossings
from ladder.fitting.label_range import LabelRange
from ladder.fitting.law.solution import LawSolution
from ladder.fitting.options import NO_LIMITS, Limits, Options
from ladder.fitting.solution import COVERAGE, FoundLaw, Interval, NoSolution, RankedLaw, Solution
from ladder.problem.inputs import labels_of

_KINDS: dict[str, type[CurveSolution | LawSolution | NoSolution]] = {
    solution.kind: solution for solution in (CurveSolution, LawSolution, NoSolution)
}


@dataclass(frozen=True, eq=False)
class Fit:
    """A solution in the user's own terms: measured from 0 and not from the origin, and kept within the limits.

    x has shape (n,) for one input and (n, p) for several, as slopes do. Every method answers beyond the data too.
    """

    solution: Solution
    options: Options
    y_range: LabelRange = field(default_factory=LabelRange)

    @property
    def limits(self) -> Limits:
        """Of y, from the origin."""
        return self.y_range.from_origin(self.options.origin[1])

    def _from_origin(self, x: Floats) -> Floats:
        shift = self.options.origin[0]
        return x - shift if shift else x

    def _as_labels(self, y: Floats) -> Floats:
        if self.limits != NO_LIMITS:
            y = y.clip(*self.limits)
        shift = self.options.origin[1]
        return y + shift if shift else y

    def _beyond_limits(self, y: Floats) -> np.ndarray:
        return (y < self.limits[0]) | (y > self.limits[1])

    def _level_at_limits(self, x: Floats, slopes: Floats) -> Floats:
        """The slopes, but 0 where a limit holds the fit back."""
        if self.limits == NO_LIMITS:
            return slopes
        held = self._beyond_limits(self.solution.predict(x))
        return np.where(held, 0.0, slopes.T).T

    def predict(self, x: Floats) -> Floats:
        return self._as_labels(self.solution.predict(self._from_origin(x)))

    def interval(self, x: Floats, coverage: float = COVERAGE, of: str = "label") -> Interval:
        """Limits that should hold a new "label", or the "curve" itself, with probability `coverage`."""
        lower, upper = self.solution.interval(self._from_origin(x), coverage, of)
        lower, upper = self._as_labels(lower), self._as_labels(upper)
        if self.y_range.is_in_doubt:
            lower = self.y_range.lower_limit(lower, self.predict(x))
        return lower, upper

    def doubt(self, forecast: Floats) -> str | None:
        """What to tell the user of these predictions, if any passes a ceiling that y may have."""
        return self.y_range.doubt(self.options.y_name, forecast)

    def derivative(self, x: Floats) -> Floats:
        x = self._from_origin(x)
        return self._level_at_limits(x, self.solution.derivative(x))

    def exponent(self, x: Floats) -> Floats:
        """d log|y| / d log|x|, with x and y measured from the origin."""
        x = self._from_origin(x)
        return self._level_at_limits(x, self.solution.exponent(x))

    def exponent_interval(self, x: Floats, coverage: float = COVERAGE) -> Interval:
        x = self._from_origin(x)
        lower, upper = self.solution.exponent_interval(x, coverage)
        level = self._level_at_limits(x, np.stack([lower, upper], axis=-1))
        return np.minimum(lower, level[..., 0]), np.maximum(upper, level[..., 1])

    def extrapolates(self, x: Floats) -> np.ndarray:
        """Which points lie outside the region of the data."""
        return self.solution.extrapolates(self._from_origin(x))

    def _reachable(self, y: Floats) -> Floats:
        """y from the origin, with NaN beyond the limits."""
        count = len(self.options.inputs)
        if count > 1:
            raise LadderError(f"a model of {count} inputs reaches each y at many points, so it has no inverse")
        y = y - self.options.origin[1]
        return np.where(self._beyond_limits(y), np.nan, y)

    def invert(self, y: Floats) -> Floats:
        """The x at which the fit is y: among the data if it is there, else beyond them, and NaN if nowhere."""
        shift = self.options.origin[0]
        advice = "" if self.options.want_law else "; fit one branch, or set monotone"
        with listing_crossings(y, shift, advice):
            return self.solution.invert(self._reachable(y)) + shift

    def invert_interval(self, y: Floats, coverage: float = COVERAGE, of: str = "curve") -> Interval:
        """Limits for the x at which the "curve" is y, or at which y was one "label". One may be 0 or infinite."""
        self.invert(y)  # for its error where there are several
        lower, upper = self.solution.invert_interval(self._reachable(y), coverage, of)
        return lower + self.options.origin[0], upper + self.options.origin[0]

    @property
    def law(self) -> FoundLaw | None:
        """The most probable law, unless the fit is a curve that follows none."""
        return self.solution.law

    def only(self, law: RankedLaw) -> Self:
        """The fit under one of its solution's laws."""
        return replace(self, solution=self.solution.only(law))

    def by_label(self) -> dict[tuple[str, ...], Self]:
        """If some inputs hold labels: for each label, or each combination of them, the fit in the other inputs."""
        options = self.options
        numeric = tuple(name for index, name in enumerate(options.inputs) if index not in options.labelled)
        plain, labels = replace(options, inputs=numeric, labels=()), list(filter(None, options.labels))
        return {
            tuple(str(label) for label in map(labels_of, codes, labels)): replace(
                self, solution=solution, options=plain
            )
            for codes, solution in self.solution.by_label().items()
        }

    def variables(self) -> dict[str, Variable]:
        """For a file. With these, its answers depend on none of the solvers' defaults."""
        return {
            "kind": Variable((), self.solution.kind, "curve, law or none"),
            "y_range": Variable((), self.y_range.to_json(), "the limits of y and the reason for them, in JSON"),
            **self.solution.variables(),
        }

    @classmethod
    def restored(cls, arrays: Mapping[str, np.ndarray], options: Options) -> Self:
        """The reverse of `variables`. A file leaves out empty arrays."""
        y_range = LabelRange.from_json(str(arrays["y_range"]))
        return cls(_KINDS[str(arrays["kind"])].restored(arrays, options.inputs), options, y_range)
