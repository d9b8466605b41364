"""Targets, distributions and rungs in R^p."""

import numpy as np
import pytest
from scipy.stats import kstest

import ladder
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings
from ladder.learning.evaluation import measure_risk
from ladder.problem.map_rungs import MapRung, measure_map
from ladder.problem.maps import Random, RandomMap, make_map
from ladder.problem.target import make_target

PLANE = ("x1 + 0.3*sin(2*x2)", "x2 - 0.2*x1**2")


def run_of(**settings):
    return resolve(Settings(**{"preset": "gaussian", **settings}))


@pytest.mark.parametrize("given", [PLANE, Random(5, 2.0, 1)])
def test_the_jacobian_is_the_slope_and_the_rungs_compose_to_the_target(given):
    target = make_map(given, 1.0, 2.0)
    z = 0.8 * target.into_ball(np.random.default_rng(0).normal(size=(20, target.dimension)))
    slopes = [(target(z + step) - target(z - step)) / 2e-6 for step in 1e-6 * np.eye(target.dimension)]
    np.testing.assert_allclose(target.jacobian(z), np.stack(slopes, axis=2), atol=1e-8)
    value = target.dilation(1 / 8, z)
    for lower in (1 / 8, 1 / 4, 1 / 2):
        value = value + MapRung(target, lower, 2 * lower)(value)
    np.testing.assert_allclose(value, target(z), atol=1e-12)


def test_a_shears_constants_are_those_worked_by_hand():
    found = measure_map(make_map(("x1 + x2**2/4", "x2"), 1.0, np.inf), [0.25, 0.5, 1])
    assert [found.m1, found.m2, *found.lipschitz] == pytest.approx([1.5, 0.5, 1 / 8, 1 / 4], rel=1e-6)
    assert found.lipschitz_bound == pytest.approx(3 * 1.5 * 0.5 * np.array([0.25, 0.5]), rel=1e-6)


def test_a_formula_that_cancels_is_right_at_the_smallest_scales():
    x = np.array([[3e-15, -1e-13], [2e-5, 1e-5]])
    np.testing.assert_allclose(make_map(("exp(x1) - 1", "x2"), 1.0, 2.0)(x)[:, 0], np.expm1(x[:, 0]), rtol=1e-14)


def test_in_one_dimension_the_random_family_is_a_formula_for_every_preset():
    x, member = np.linspace(-1, 1, 9), Random(1, 2.0, 3)
    np.testing.assert_allclose(
        make_target(member.formula(), 1.0)(x), RandomMap(member, 1, 2)(x[:, None])[:, 0], atol=1e-5
    )
    assert run_of(preset="tight", target="random", seed=3, parameters={"bend": 2}).target(x) == pytest.approx(
        RandomMap(member, 1, 2)(x[:, None])[:, 0], abs=1e-5
    )


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        (["x1 + x2", "2*x1 + 2*x2"], "not invertible"),
        (["x1 + x1**2", "x2"], "not invertible"),
        (["(x1 - 0.41)**3 + 0.41**3", "x2"], "not invertible"),
        (["exp(4*x1)*cos(4*x2) - 1", "exp(4*x1)*sin(4*x2)"], "not invertible: it has one value"),
        (["x1 + 1", "x2"], r"f\(0\) = \(1, 0\)"),
        (["log(1 + 2*x1)", "x2"], "not finite"),
        (["x1 + sign(x1 - 0.5)/4 + 0.25", "x2"], "jumps"),
        (["x1", "x3"], "'x3' is not a known name"),
    ],
)
def test_a_target_that_is_no_diffeomorphism_is_named(target, cause):
    with pytest.raises(ladder.LadderError, match=cause):
        run_of(target=target).truth.require_rungs()


def test_only_a_preset_that_is_told_the_target_needs_it_invertible_and_smooth():
    x = np.array([[3e-7, -4e-7], [0.3, 0.4]])
    rough = run_of(target=["1 + x1/(x1**2 + x2**2)**0.25", "x1*x2"]).truth
    np.testing.assert_allclose(rough.function(x)[:, 0], 1 + x[:, 0] / np.sqrt([5e-7, 0.5]), rtol=1e-14)
    assert not rough.has_rungs and run_of(target=PLANE).truth.has_rungs
    for preset in ("gaussian", "auto"):
        assert run_of(preset=preset, target="1 + sqrt(abs(x))").truth.function(np.array([0.25])) == 1.5
        with pytest.raises(ladder.LadderError, match="not finite"):
            run_of(preset=preset, target="sqrt(x)")
    with pytest.raises(ladder.LadderError, match=r"f\(0\) must be 0"):
        run_of(preset="tight", target="1 + x")


@pytest.mark.parametrize("preset", ["paper", "tight", "auto"])
def test_the_other_presets_point_to_gaussian(preset):
    for given in ({"target": PLANE}, {"target": "random", "dimension": 3}):
        with pytest.raises(ladder.LadderError, match="use preset gaussian"):
            run_of(preset=preset, **given)


def test_ids_tell_problems_apart_and_equal_ones_not():
    def ids(**settings):
        return run_of(**settings).run_id

    assert ids(target=["tanh(x1)"]) == ids() == ids(dimension=1, norm=2)
    assert ids(target=["x1+a*x2", "x2"], parameters={"a": 2}) == ids(target=["x1 + 2*x2", "x2"], dimension=2)
    random = {"target": "random", "dimension": 2}
    assert ids(**random) == ids(**random, parameters={"bend": 1})
    changes = [{}, {"dimension": 3}, {"parameters": {"bend": 2}}, {"norm": "inf"}, {"data_seed": 1}]
    assert len({run_of(**random | each).data_id for each in changes}) == len(changes)
    with pytest.raises(ladder.LadderError, match="dimension is 3, but the target has 2"):
        ids(target=PLANE, dimension=3)


@pytest.mark.parametrize("norm", [1, 2, "inf"])
def test_sizes_follow_their_density_in_the_chosen_norm(norm):
    for given, cdf in (
        ({"alpha": 2}, lambda r: (32 - 1 / r) / 31),
        ({"distribution": "x"}, lambda r: (r**2 - 2**-10) / (1 - 2**-10)),
    ):
        x = run_of(target="random", dimension=3, samples=3000, norm=norm, **given).source.read().training.x
        assert kstest(np.linalg.norm(x, float(norm), axis=1), cdf).pvalue > 1e-3
        assert kstest(x[:, 2] / np.linalg.norm(x, axis=1), "uniform", (-1, 2)).pvalue > 1e-3  # Archimedes


def test_the_risk_is_the_closed_form_within_its_standard_error():
    run = run_of(target="random", dimension=3, alpha=0)
    found = measure_risk(lambda x: x * [0, 1, 1], lambda x: x, run.distribution, 2048)
    exact = (1 + 1 / 32) / 2 / 2  # E‖x‖ times E|x1|/‖x‖
    assert abs(found.overall - exact) < 4 * found.standard_error < 0.01 * exact
