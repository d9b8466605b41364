import numpy as np
import pytest

from ladder.errors import LadderError
from ladder.problem.rungs import decompose, measure, rungs
from ladder.problem.scales import Scales
from ladder.problem.target import make_target


@pytest.mark.parametrize("depth", [5, 40])
def test_rungs_match_example_1(depth):
    for rung in rungs(make_target("tanh(x)", 1.0), Scales(1.0, 2.0, depth).gammas):
        u = np.linspace(*rung.domain, 201)
        exact = -(rung.lower**2) * u**3 / (1 + rung.lower**2 * u**2)
        assert np.abs(rung(u) - exact).max() <= 1e-12 * np.abs(exact).max()


def test_the_lowest_rung_survives_rounding():
    # For exp(x) − 1 at β = 2, ψ(u) = γu²/2 exactly, with γ the lower scale.
    found = decompose(make_target("exp(x)-1", 1.0), Scales(1.0, 2.0, 40))
    assert found.variation[0] == pytest.approx(1.5 * 2.0**-40, rel=1e-9, abs=0)


@pytest.mark.parametrize("text", ["-sinh(x)", "atan(2*x)"])
def test_rungs_at_uneven_scales_compose_to_the_target(text):
    target, gammas = make_target(text, 1.0), [0.01, 0.3, 0.35, 1.0]
    x = np.linspace(-1, 1, 101)
    value = target.dilation(gammas[0], x)
    for rung in rungs(target, gammas):
        value = value + rung(value)
    assert value == pytest.approx(target(x), abs=1e-13)


def test_measured_constants_match_finite_differences():
    target, gammas = make_target("x + sin(5*x)/10", 1.0), [0.2, 0.5, 1.0]
    found = measure(target, gammas)
    for k, rung in enumerate(rungs(target, gammas)):
        u = np.linspace(*rung.domain, 4001)
        slope = np.diff(rung(u)) / (u[1] - u[0])
        assert found.lipschitz[k] == pytest.approx(np.abs(slope).max(), rel=5e-3)
        assert found.smoothness[k] == pytest.approx(np.abs(np.diff(slope)).max() / (u[1] - u[0]), rel=5e-3)


def test_scales_must_increase():
    with pytest.raises(LadderError, match="increase"):
        rungs(make_target("x", 1.0), [0.5, 0.2, 1.0])
