"""Lemmas 7 and 8 and Propositions 2 to 4, on Section 6's network."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ladder.arrays import Floats
from ladder.learning.layers import Design
from ladder.learning.layers.finite import Function
from ladder.learning.layers.step import StepFamily, paper_knots, riemann_weights
from ladder.learning.presets import paper_radius
from ladder.problem.rungs import measure, rungs
from ladder.problem.target import make_target
from ladder.theory.claims.claim import Case, Check, Claim

_PRECISION = 0.1


@dataclass(frozen=True)
class SmoothFunction:
    """A Ψ of Section 6, with its Lipschitz and smoothness constants; `reach` is M1R."""

    name: str
    function: Function
    derivative: Function
    domain: tuple[float, float]
    reach: float
    lipschitz: float
    smoothness: float

    def weights(self, width: int, precision: float) -> Floats:
        exact = riemann_weights(self.function, self.derivative, self.domain, self.reach, width)
        return precision * np.rint(exact / precision) if precision else exact

    def error(self, width: int, precision: float, x: Floats) -> float:
        network = StepFamily(Design(1, self.domain, paper_knots(self.reach, width), np.inf, 1.0, 0))
        return float(np.abs(network.apply(self.weights(width, precision), x) - self.function(x)).max())


@lru_cache
def _profiles() -> list[SmoothFunction]:
    profiles = [
        SmoothFunction("Ψ(x) = x, M1 = R = 1", lambda x: x, np.ones_like, (-1.0, 1.0), 1.0, 1.0, 0.0),
        SmoothFunction("sin 3x", lambda x: np.sin(3 * x), lambda x: 3 * np.cos(3 * x), (-0.7, 1.9), 2.0, 3.0, 9.0),
    ]
    for text in ("tanh(x)", "exp(x)-1"):
        target, gammas = make_target(text, 1.0), [0.25, 0.5, 1.0]
        measured = measure(target, gammas)
        for k, rung in enumerate(rungs(target, gammas)):
            constants = (target.m1, measured.lipschitz[k], measured.smoothness[k])
            profiles.append(SmoothFunction(f"a rung of {text}", rung, rung.derivative, rung.domain, *constants))
    return profiles


def _errors(precision: float) -> Iterator[tuple[SmoothFunction, int, float, str]]:
    profiles, rounding = _profiles(), f", η = {precision}" if precision else ""
    yield (
        profiles[0],
        2,
        profiles[0].error(2, precision, np.array([0.5])),
        f"{profiles[0].name}, τ = 2, x = 0.5{rounding}",
    )
    for psi, width in itertools.product(profiles, (2, 7, 64, 512)):
        error = psi.error(width, precision, np.linspace(*psi.domain, 2003)[1:-1])
        yield psi, width, error, f"{psi.name}, τ = {width}{rounding}"


def _corrected(psi: SmoothFunction, width: int, two: float) -> float:
    return (two * psi.reach * psi.lipschitz + psi.reach**2 * psi.smoothness) / width


def _lemma8_printed(two: float) -> Iterator[Case]:
    return (Case(error, two * psi.reach * psi.smoothness / width, inputs) for psi, width, error, inputs in _errors(0))


def _lemma8(two: float) -> Iterator[Case]:
    return (Case(error, _corrected(psi, width, two), inputs) for psi, width, error, inputs in _errors(0))


def _proposition2_printed(two: float) -> Iterator[Case]:
    for psi, width, error, inputs in _errors(_PRECISION):
        yield Case(error, (width + 1) * _PRECISION / 2 + two * psi.reach**2 * psi.smoothness / width, inputs)


def _proposition2(factor: float) -> Iterator[Case]:
    # At the second precision the steps' error is all of the bound. At the third, each of the line's 512 weights
    # is just under η/2 and rounds to 0.
    for precision in (_PRECISION, 1e-4, 0.00782):
        for psi, width, error, inputs in _errors(precision):
            yield Case(error, factor * ((width + 1) * precision / 2 + _corrected(psi, width, 2)), inputs)


def _proposition3(three: float) -> Iterator[Case]:
    for psi, width, precision in itertools.product(_profiles(), (2, 7, 64, 512), (1e-4, _PRECISION)):
        bound = paper_radius(three / 3 * psi.lipschitz, psi.smoothness, psi.reach, width, precision)
        yield Case(np.abs(psi.weights(width, precision)).sum(), bound, f"{psi.name}, τ = {width}, η = {precision}")


def _proposition4(factor: float) -> Iterator[Case]:
    family = StepFamily(Design(1, (-1.0, 1.0), paper_knots(1.0, 3), 3 * _PRECISION, _PRECISION, 3))
    for weights in map(np.array, itertools.product(range(-3, 4), repeat=4)):
        if np.abs(weights).sum() <= family.design.budget:
            largest = np.abs(family.apply(weights, np.linspace(-0.99, 0.99, 9))).max()
            yield Case(largest, factor * family.design.radius, f"m = {weights.tolist()}")


def _lemma7(two: float) -> Iterator[Case]:
    integrands = (
        ("x", lambda x: x, 2.0, 1.0),
        ("sin", np.sin, 1 - np.cos(2), 1.0),
        ("exp", np.exp, np.expm1(2), np.exp(2)),
    )
    for (name, function, integral, slope), cells, side in itertools.product(integrands, (1, 4, 100), (0, 1)):
        total = function(2 * (np.arange(cells) + side) / cells).sum() * 2 / cells
        yield Case(abs(integral - total), slope * 4 / (two * cells), f"{name} on [0, 2], n = {cells}")


_NETWORKS = "for a line, a sine and four rungs, at τ from 2 to 512"
CLAIMS = [
    Claim("Lemma 7", Check("Left and right Riemann sums against closed-form integrals.", _lemma7, 2, 2.02)),
    Claim(
        "Lemma 8",
        Check(f"The largest error of eq. 32's network, {_NETWORKS}.", _lemma8_printed, 2, 1),
        Check("2M1Rφ1/τ + M1²R²φ2/τ: the step at x needs the Lipschitz term.", _lemma8, 2, 1.98),
    ),
    Claim(
        "Proposition 2",
        Check(f"The largest error of eq. 33's network, {_NETWORKS}.", _proposition2_printed, 2, 1),
        Check("Lemma 8's corrected bound plus (τ + 1)η/2.", _proposition2, 1, 0.99),
    ),
    Claim("Proposition 3", Check(f"The ℓ1 norm of eq. 33's weights, {_NETWORKS}.", _proposition3, 3, 2.95)),
    Claim("Proposition 4", Check("Every member of a ball of width 3 and budget 3.", _proposition4, 1, 0.99)),
]
