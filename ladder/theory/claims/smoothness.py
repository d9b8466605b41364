"""Proposition 1, Theorem 1, Remark 1, Example 1 and eq. 8, on measured rungs."""

import itertools
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ladder.problem.rungs import Decomposition, measure, rungs
from ladder.problem.scales import Scales
from ladder.problem.target import Target, make_target
from ladder.theory.claims.claim import Case, Check, Claim
from ladder.theory.claims.ladders import example1_rung

_FORMULAS = ("tanh(x)", "exp(x)-1", "atan(2*x)", "x + sin(5*x)/10", "-sinh(x)", "x + x**2/1e4")
_SCALES = ([1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0], [0.001, 0.3, 0.31, 0.9, 1.0])


def _targets() -> list[Target]:
    return [make_target(text, 1.0) for text in _FORMULAS]


def _proposition1(factor: float) -> Iterator[Case]:
    x = np.linspace(-1, 1, 2001)
    for target, gamma in itertools.product(_targets(), (0.01, 0.3, 1.0)):
        slopes = np.diff(target.dilation(gamma, x) - target.slope * x) / np.diff(x)
        smoothness = np.abs(target.second_derivative(x)).max()
        yield Case(np.abs(slopes).max(), factor * gamma * smoothness, f"{target.text}, γ = {gamma}")


@lru_cache
def _decompositions() -> list[tuple[Decomposition, int, str]]:
    """Each rung, as its decomposition and its place there."""
    # The last f'' swings from one extreme to the other between the two scales, which is the worst for C2.
    pairs = [*itertools.product(_targets(), _SCALES), (make_target("x + sin(100*x)/1e7", 1.0), [0.968, 1.0])]
    rungs_measured = []
    for target, gammas in pairs:
        facts = measure(target, gammas)
        rungs_measured += [
            (facts, k, f"{target.text}, γ from {gammas[k]} to {gammas[k + 1]}") for k in range(len(gammas) - 1)
        ]
    return rungs_measured


def _theorem1_lipschitz(three: float) -> Iterator[Case]:
    for facts, k, inputs in _decompositions():
        yield Case(facts.lipschitz[k], three / 3 * facts.lipschitz_bound[k], inputs)


def _theorem1_smoothness(factor: float) -> Iterator[Case]:
    for facts, k, inputs in _decompositions():
        yield Case(facts.smoothness[k], factor * facts.smoothness_bound[k], inputs)


@lru_cache
def _steepest_rung(target: Target, depth: int) -> float:
    return float(measure(target, np.append(1e-9, np.arange(1, depth + 1) / depth)).lipschitz.max())


def _remark1(three: float) -> Iterator[Case]:
    for target, depth in itertools.product(_targets()[::5], (2, 8, 32, 128)):
        yield Case(_steepest_rung(target, depth), three / 3 * target.c1r / depth, f"{target.text}, d = {depth}")


def _example1(factor: float) -> Iterator[Case]:
    for rung in rungs(make_target("tanh(x)", 1.0), Scales(1.0, 2.0, 5).gammas):
        u = np.linspace(*rung.domain, 20)
        for point, computed, printed in zip(u, rung(u), example1_rung(rung.lower, factor)(u), strict=True):
            yield Case(computed, printed, f"γ = {rung.lower}, x = {point:.3g}", equality=True)


def _suprema() -> Iterator[tuple[Target, float, float, str]]:
    """Each rung's supremum and its γ_k − γ_(k−1)."""
    for target in [make_target("x + x**2/1000", 100.0), *_targets()]:
        measured, steps = measure(target, _SCALES[0]), np.diff(_SCALES[0])
        for k in reversed(range(steps.size)):
            yield (
                target,
                measured.supremum[k],
                steps[k],
                f"{target.text}, R = {target.x_max:g}, β = 2, k = {k + 1} of 5",
            )


def _eq8_printed(three: float) -> Iterator[Case]:
    return (Case(sup, three * f.m1 * f.m2 * f.x_max * step, inputs) for f, sup, step, inputs in _suprema())


def _eq8(two: float) -> Iterator[Case]:
    return (Case(sup, f.m2 * f.x_max**2 * step / two, inputs) for f, sup, step, inputs in _suprema())


CLAIMS = [
    Claim(
        "Proposition 1",
        Check("Finite-difference slopes, for six targets at three scales.", _proposition1, 1, 0.99),
    ),
    Claim(
        "Theorem 1",
        Check(
            "The measured Lipschitz constant of each rung on its domain, at even and uneven scales. C1 = M1M2 "
            "suffices, so no case can pass a third of the bound.",
            _theorem1_lipschitz,
            3,
            0.99,
        ),
        second_part=Check("The measured smoothness constant of the same rungs.", _theorem1_smoothness, 1, 0.97),
    ),
    Claim(
        "Remark 1",
        Check("At γ_k = k/d, the largest Lipschitz constant against C1R/d, for d up to 128.", _remark1, 3, 0.99),
    ),
    Claim("Example 1", Check("The closed form against rungs computed by inversion.", _example1, 1, 1.001)),
    Claim(
        "Eq. 8",
        Check("Whether ρ_k = C1R(γ_k − γ_(k−1)) bounds the rung, as it must to be enough.", _eq8_printed, 3, 0.1),
        Check("sup|ψ_k| ≤ M2R²(γ_k − γ_(k−1))/2; the printed ρ_k is a Lipschitz constant.", _eq8, 2, 2.02),
    ),
]
