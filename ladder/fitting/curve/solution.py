"""A solved curve as a `Solution`, and as a file holds it."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from ladder.arrays import Floats, Variable, variables_of
from ladder.errors import LadderError
from ladder.fitting.axes import InputAxes
from ladder.fitting.curve.curve import INSIDE, Curve
from ladder.fitting.law.normal import NormalConstants
from ladder.fitting.region import Region
from ladder.fitting.solution import COVERAGE, Effort, FoundLaw, Interval, RankedLaw, Solution
from ladder.fitting.transforms import Kind

_PLACES = 128  # evenly spaced; with the curve's nodes, they stand for its rows


@dataclass(frozen=True, eq=False)
class CurveSolution(Solution):
    curve: Curve
    least_x: float  # of the samples; ∞ if there were none
    greatest_x: float
    work: Effort
    found_law: FoundLaw | None = None

    kind = "curve"

    @classmethod
    def of_no_samples(cls) -> Self:
        return cls(Curve.unknown(), math.inf, -math.inf, Effort(log_evidence=0.0))

    @property
    def _informed_curve(self) -> Curve:
        if self.least_x > self.greatest_x:
            raise LadderError("this model has seen no samples, so it has no intervals and no inverse")
        return self.curve

    def _zero_at_origin(self, given: Floats, answers: Floats) -> Floats:
        """Where there are samples at (0, 0), which a curve on log axes never quite reaches, 0 answers 0."""
        if self.curve.x_kind == Kind.LOG and 0 in (self.least_x, self.greatest_x):
            return np.where(given == 0, 0.0, answers)
        return answers

    def predict(self, x: Floats) -> Floats:
        return self._zero_at_origin(x, self.curve.predict(x))

    def interval(self, x: Floats, coverage: float, of: str) -> Interval:
        lower, upper = self._informed_curve.interval(x, coverage, of)
        return self._zero_at_origin(x, lower), self._zero_at_origin(x, upper)

    def derivative(self, x: Floats) -> Floats:
        return self.curve.derivative(x)

    def exponent(self, x: Floats) -> Floats:
        return self.curve.exponent(x)[0]

    def exponent_interval(self, x: Floats, coverage: float) -> Interval:
        return self._informed_curve.exponent_interval(x, coverage)

    def extrapolates(self, x: Floats) -> np.ndarray:
        return (x < self.least_x) | (x > self.greatest_x)

    def invert(self, y: Floats) -> Floats:
        return self._zero_at_origin(y, self._informed_curve.invert(y))

    def invert_interval(self, y: Floats, coverage: float, of: str) -> Interval:
        lower, upper = self._informed_curve.invert_interval(y, coverage, of)
        return self._zero_at_origin(y, lower), self._zero_at_origin(y, upper)

    @cached_property
    def region(self) -> Region:
        curve = self._informed_curve
        places = np.append(
            np.linspace(self.least_x, self.greatest_x, _PLACES), curve.x_axis.invert(curve.nodes[INSIDE])
        )
        x = np.unique(places.clip(self.least_x, self.greatest_x))[:, None]
        return Region(InputAxes.of(x), x)

    @property
    def has_relative_errors(self) -> bool:
        return bool(self.curve.y_kind == Kind.LOG)

    @property
    def effort(self) -> Effort:
        return self.work

    @property
    def law(self) -> FoundLaw | None:
        return self.found_law

    def constants(self, derive: Sequence[str], coverage: float) -> dict[str, list[float]]:
        assert self.law is not None
        if self.law.normal is not None:
            return NormalConstants(**self.law.normal).table(coverage, self.curve.freedom, derive)
        if derive or coverage != COVERAGE:
            raise LadderError(f"this model holds only its constants' {COVERAGE:.0%} intervals: fit it again for more")
        return self.law.constants

    @property
    def laws(self) -> list[RankedLaw]:
        """A curve keeps its best law alone, and any other rows' curve stands for it."""
        return [] if self.law is None else [RankedLaw(self.law.formula, self.law.share, family=self.kind)]

    def headline(self) -> str:
        return "The data follow a law"

    def verdict(self) -> str:
        assert self.law is not None
        rest = self.law.lawful - self.law.share
        others = f", and other laws {rest:.0%}" if round(rest, 2) else ""
        return f"It has {self.law.share:.0%} of the weight in the curve{others}."

    def variables(self) -> dict[str, Variable]:
        return {
            "least_x": Variable((), self.least_x, "the least x of the samples, from the origin"),
            "greatest_x": Variable((), self.greatest_x, "the greatest x of the samples, from the origin"),
            "log_evidence": Variable((), self.work.log_evidence, "log evidence of the samples"),
            "law": Variable((), json.dumps(self.law, default=vars), "the law that they follow, in JSON; or null"),
            **variables_of(self.curve),
        }

    @classmethod
    def restored(cls, arrays: Mapping[str, np.ndarray], inputs: tuple[str, ...]) -> Self:
        table: dict[str, Any] = {field.name: arrays[field.name][()] for field in fields(Curve)}
        law = json.loads(str(arrays["law"]))
        work = Effort(float(arrays["log_evidence"]))
        return cls(Curve(**table), float(arrays["least_x"]), float(arrays["greatest_x"]), work, law and FoundLaw(**law))
