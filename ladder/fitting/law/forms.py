"""A built-in law as plain numbers, and the forms that turn those numbers into a surface.

A model file holds a law's whole `Definition`, so its answers do not depend on which laws are built in today, nor on
their priors. The forms are part of the file format: add to them, but never change one.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes
from ladder.fitting.law.law import ConstantsPrior, Law

Surface = tuple[Floats, Floats]  # z at each row, and its derivatives by the point


def _plane(point: Floats, places: Floats) -> Surface:
    """The point is a level, then a slope for each input."""
    jacobian = np.column_stack([np.ones(len(places)), places])
    return jacobian @ point, jacobian


def term_marks(count: int, separate: bool) -> Floats:
    """A row for each exponential term, which marks its inputs: a term for each input, or one for them all."""
    return np.eye(count) if separate else np.ones((1, count))


def _log_terms(point: Floats, places: Floats, marks: Floats) -> Floats:
    """The point is a constant, the logarithm of each term's amplitude, a slope for each input, and any others."""
    amplitudes, slopes = np.split(point[1 : 1 + sum(marks.shape)], [len(marks)])
    return amplitudes + (places * slopes) @ marks.T


def _floored(point: Floats, places: Floats, separate: bool, blended: bool, ceiling: bool) -> Surface:
    """The logarithm of a floor plus terms. `blended` terms add as (Σ term^(1/k))^k, and a `ceiling` is the negative."""
    marks = term_marks(places.shape[1], separate)
    logs = _log_terms(point, places, marks)
    k = np.exp(point[-1]) if blended else 1.0
    above = k * np.logaddexp.reduce(logs / k, axis=1)
    z = np.logaddexp(point[0], above)
    share = np.exp(above - z)
    by_logs = share[:, None] * np.exp((logs - above[:, None]) / k)
    derivatives = [1 - share, by_logs, by_logs @ marks * places]
    if blended:
        derivatives.append(share * above - (by_logs * logs).sum(axis=1))
    sign = -1 if ceiling else 1
    return sign * z, sign * np.column_stack(derivatives)


def _signed(point: Floats, places: Floats, separate: bool, signs: list[float]) -> Surface:
    """A constant plus terms with these signs."""
    marks = term_marks(places.shape[1], separate)
    terms = np.array(signs) * np.exp(_log_terms(point, places, marks))
    return point[0] + terms.sum(axis=1), np.column_stack([np.ones(len(places)), terms, terms @ marks * places])


FORMS: dict[str, Callable[..., Surface]] = {"plane": _plane, "floored": _floored, "signed": _signed}


@dataclass(frozen=True)
class Constant:
    """Its value is shift + unit·c, where c is its coordinate, or if `logged` the exponential of that."""

    name: str
    logged: bool = False
    unit: float = 1.0
    shift: float = 0.0


@dataclass(frozen=True)
class Definition:
    text: str
    form: str
    arguments: dict[str, Any]  # of the form
    constants: list[Constant]
    prior_mean: list[float]
    prior_root: list[list[float]]


@dataclass(frozen=True, eq=False)
class BuiltInLaw(Law):
    definition: Definition
    inputs: InputAxes
    log_odds: float = 0.0  # before the rows are seen; only fitting needs them

    @property
    def text(self) -> str:
        return self.definition.text

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(constant.name for constant in self.definition.constants)

    @property
    def family(self) -> Hashable:
        """The form with its switches. Its other arguments come from the rows."""
        return self.definition.form, *(name for name, value in self.definition.arguments.items() if value is True)

    @cached_property
    def prior(self) -> ConstantsPrior:
        return ConstantsPrior(np.array(self.definition.prior_mean), np.array(self.definition.prior_root))

    def evaluate(self, point: Floats, x: Floats) -> Surface:
        return FORMS[self.definition.form](point, self.inputs.places(x), **self.definition.arguments)

    def constants(self, point: Floats) -> Floats:
        pairs = zip(self.definition.constants, point, strict=True)
        with np.errstate(over="ignore"):
            return np.array([c.shift + c.unit * (np.exp(place) if c.logged else place) for c, place in pairs])

    def rates(self, point: Floats) -> Floats:
        pairs = zip(self.definition.constants, point, strict=True)
        return np.array([c.unit * (np.exp(place) if c.logged else 1.0) for c, place in pairs])
