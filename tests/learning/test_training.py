import itertools
import warnings

import numpy as np
import pytest
from helpers import assert_follows, sample
from scipy.integrate import quad
from scipy.special import logsumexp

import ladder
from ladder.learning.evaluation import evaluate
from ladder.learning.joint import joint_minimisers
from ladder.learning.layers import FiniteFamily
from ladder.problem.distribution import PowerLaw
from ladder.problem.target import make_target


def measured(model, target="tanh(x)", alpha=2.0):
    return evaluate(model, make_target(target, 1.0), PowerLaw(model.scales, alpha))


def test_a_level_is_drawn_from_exp_of_minus_its_loss_over_lambda():
    x, y = sample(size=12, depth=2, alpha=1)
    settings = {"depth": 2, "base": "linear", "width": 1, "radius": 0.06, "budget": 2, "temperature": 0.002}
    levels = [ladder.train(x, y, seed=seed, **settings).levels[0] for seed in range(400)]
    members = [m for m in itertools.product(range(-2, 3), repeat=2) if abs(m[0]) + abs(m[1]) <= 2]
    u, labels = x[abs(x) < 0.5] / 0.5, y[abs(x) < 0.5]
    losses = [np.abs(0.5 * (u + 0.03 * (a + b * (u >= levels[0].knots[0]))) - labels).sum() / 12 for a, b in members]
    log_weights = -np.array(losses) / 0.002
    assert_follows([level.weights for level in levels], members, log_weights)
    assert levels[0].log_partition == pytest.approx(logsumexp(log_weights))
    own = log_weights[members.index(tuple(levels[0].weights))]
    assert levels[0].information == pytest.approx(np.log(len(members)) + own - logsumexp(log_weights))


def test_a_level_sees_no_other_scales_labels():
    x, y = sample()
    models = [ladder.train(x, labels, width=8) for labels in (y, np.where(abs(x) >= 0.25, 1.1 * y, y))]
    same = [np.array_equal(a.weights, b.weights) for a, b in zip(*(model.levels for model in models), strict=True)]
    assert same == [True, True, True, False, False]


def test_the_paper_preset_has_section_6s_constants():
    model = ladder.train(*sample(depth=2), preset="paper", depth=2, width=8)
    m1, m2, gammas = np.cosh(1) ** 2, 2 * np.sinh(1) * np.cosh(1) ** 3, np.array([0.5, 1])
    c1, c2 = 3 * m1 * m2, m2 * (m1**2 + m1)
    radii = 3 * m1 * c1 * gammas / 2 + 4 * m1**2 * c2 / 8 + 9 * 0.01 / 2
    gaps = 2 * gammas * radii / np.sqrt(2000 * np.cumsum([level.log_size for level in model.levels]))
    assert [level.radius for level in model.levels] == pytest.approx(radii, rel=1e-5)
    assert [level.temperature for level in model.levels] == pytest.approx([gaps.sum(), gaps[1]], rel=1e-5)
    assert model.levels[0].knots == pytest.approx(m1 * np.linspace(-0.75, 1, 8))


@pytest.mark.parametrize(
    ("target", "depth", "alpha"),
    [("tanh(x)", 1, 2), ("tanh(x)", 40, 1), ("exp(x)-1", 40, 1), ("tanh(x)", 2, 7), ("-sinh(x)", 5, 2)],
)
def test_training_lowers_the_risk_in_every_scale(target, depth, alpha):
    model = ladder.train(*sample(target, 20_000, depth, alpha), target=target, depth=depth, width=32, budget=200)
    found = measured(model, target, alpha)
    rounding = 1e-15 * model.scales.edges[1:]
    assert found.risk < found.risk_untrained / 4
    assert np.all(found.risk_by_scale < found.risk_untrained_by_scale / 2 + rounding)


def test_a_linear_target_needs_only_identities():
    model = ladder.train(*sample("-3*x"), target="-3*x")
    assert {level.layer for level in model.levels} == {"identity"} and measured(model, "-3*x").risk < 1e-15


def test_empty_scales_are_named_and_keep_the_identity():
    x, y = sample()
    kept = (abs(x) < 0.0625) | (abs(x) >= 0.25)
    with pytest.warns(ladder.LadderWarning, match="no samples in scales 2.*3"):
        model = ladder.train(x[kept], y[kept], width=8)
    assert [level.layer == "identity" for level in model.levels] == [False, True, True, False, False]


def test_risks_match_adaptive_quadrature_and_closed_forms():
    model = ladder.train(*sample(depth=3), depth=3, base="linear", width=8)
    found, x = measured(model), sample(depth=3, size=10**6, seed=1)[0]
    assert found.risk_untrained == pytest.approx(quad(lambda t: (t - np.tanh(t)) / t**2, 1 / 8, 1)[0] / 7, rel=1e-5)
    assert found.risk == pytest.approx(np.abs(model.predict(x) - np.tanh(x)).mean(), rel=0.01)
    assert found.levels_per_prediction == pytest.approx((4 + 2 * 2 + 3) / 7)
    assert found.risk_after_stage[-1] == found.risk and found.chained_risk < found.risk


def test_the_approximation_error_falls_as_one_over_the_width():
    x, y = sample(size=50_000, depth=1)
    risks = [measured(ladder.train(x, y, depth=1, width=width, temperature=0)).risk for width in (15, 63)]
    assert risks[0] / risks[1] == pytest.approx(4, rel=0.15)


def test_joint_minimisation_finds_the_least_loss_of_all_models():
    functions = [lambda u, a=a: a * u**3 for a in (-0.2, -0.1, -0.03, 0)]
    x, y = sample(size=50, depth=2, alpha=0)
    with warnings.catch_warnings(action="error"):
        greedy = ladder.train(x, y, depth=2, layer=functions, radius=1, temperature=0)
    (best,) = joint_minimisers(greedy.truncated(0), [FiniteFamily(functions)] * 2, x, y)

    def loss(first, second):
        gamma = np.where(abs(x) < 0.5, 0.5, 1)
        value = 4 * np.tanh(x / gamma / 4)
        value = value + functions[first](value)
        return np.abs(gamma * (value + (gamma == 1) * functions[second](value)) - y).mean()

    least = min(itertools.starmap(loss, itertools.product(range(4), repeat=2)))
    assert np.abs(best.predict(x) - y).mean() == pytest.approx(least)
    assert np.abs(greedy.predict(x) - y).mean() >= least * (1 - 1e-12)


def test_the_tight_preset_has_its_stated_constants():
    model = ladder.train(*sample(depth=2), depth=2, width=8)
    # The last rung of tanh falls all along its domain, from the size that it has at either end.
    radius = 1.25 * 3 * (2 * np.tanh(0.5) - np.tanh(1))
    last = model.levels[-1]
    assert (last.radius, last.budget, last.temperature) == pytest.approx((radius, 400, radius / (4 * 2000 * 8)))
    assert model.levels[0].temperature == pytest.approx(model.levels[0].radius / 2 / (4 * 2000 * 8))


def test_band_knots_lie_where_the_level_has_data():
    knots = (
        ladder.train(*sample(depth=1), depth=1, base="linear", target="tanh(x)", width=20, knots="band").levels[0].knots
    )
    inner, outer = 2 * np.tanh(0.25), 2 * np.tanh(0.5)
    assert (knots < 0).sum() == 10 and 0.9 * inner < abs(knots).min() < inner and abs(knots).max() < outer


def test_a_layer_past_its_radius_is_refused():
    with pytest.raises(ladder.LadderError, match="exceeds its radius"):
        ladder.train(*sample(), layer=[lambda u: 0.011 * np.sign(u)], radius=0.01)
