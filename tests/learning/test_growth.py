"""Growing a trained ladder."""

import numpy as np
import pytest
from helpers import sample

import ladder
from ladder.learning.evaluation import evaluate
from ladder.problem.distribution import PowerLaw
from ladder.problem.scales import Scales
from ladder.problem.target import make_target


def draw(scales, size, seed, noise=0.0):
    rng = np.random.default_rng(seed)
    x = PowerLaw(scales, 1.0).sample(size, rng)[0]
    return x, np.tanh(x) * (1 + noise * rng.normal(size=size))


def beyond(model, x, y):
    return x[abs(x) >= model.reach], y[abs(x) >= model.reach]


def test_a_grown_ladder_is_nearly_as_good_as_one_trained_whole():
    small = ladder.train(*draw(Scales(0.25, 2, 5), 20_000, 0), x_max=0.25, budget=200)
    x, y = draw(Scales(1, 2, 7), 20_000, 1)
    grown, whole = ladder.extend(small, *beyond(small, x, y)), ladder.train(x, y, depth=7, budget=200)
    assert grown.scales == whole.scales and small.depth == 5
    assert all(old.weights is new.weights for old, new in zip(small.levels, grown.levels, strict=False))
    risks = [evaluate(each, make_target("tanh(x)", 1.0), PowerLaw(whole.scales, 1)) for each in (grown, whole)]
    assert risks[0].risk_by_scale[5:].sum() < 1.5 * risks[1].risk_by_scale[5:].sum()


@pytest.mark.parametrize(
    "settings",
    [{}, {"preset": "paper"}, {"base": "linear"}, {"layer": "ramp"}, {"layer": "finite"}, {"knots": "band"}],
)
def test_the_old_scales_do_not_change_by_a_bit_however_often_it_grows(tmp_path, settings):
    models = [
        ladder.train(*draw(Scales(0.3, 1.3, 2), 300, 0), x_max=0.3, beta=1.3, depth=2, width=6, budget=20, **settings)
    ]
    for depth in (3, 5):
        x, y = draw(models[0].scales.grown(2, depth), 500, depth)
        ladder.save(ladder.extend(models[-1], *beyond(models[-1], x, y)), tmp_path / "grown.nc")
        models.append(ladder.load(tmp_path / "grown.nc"))
    last = models[-1]
    assert last.depth == 5 and last.scales.x_min == pytest.approx(models[0].scales.x_min)
    for earlier in models[:-1]:
        x = np.concatenate([np.linspace(-1, 1, 999)[1:-1] * earlier.reach, earlier.scales.edges[:-1]])
        assert np.array_equal(last.predict(x), earlier.predict(x))
        np.testing.assert_allclose(last.predict_interval(x[:997]), earlier.predict_interval(x[:997]), atol=1e-14)
    x = np.linspace(models[1].reach, last.reach, 99)[1:-1]
    gamma, level = last.scales.gammas[last.scales.index(x)], last.scales.index(x)
    by_equation_7 = [g * last.output(np.array([each / g]), k)[0] for each, g, k in zip(x, gamma, level, strict=True)]
    np.testing.assert_allclose(last.predict(x), by_equation_7, rtol=1e-12)
    assert settings.get("preset") == "paper" or np.abs(last.predict(x) - np.tanh(x)).max() < 0.03


def test_a_stopped_run_goes_on_to_the_same_weights():
    x, y = sample()
    whole = ladder.train(x, y, width=8, budget=50)
    with pytest.warns(ladder.LadderWarning, match="are not used"):
        resumed = ladder.extend(whole.truncated(3), x, y)
    assert np.array_equal(resumed.predict(x), whole.predict(x))


def test_auto_learns_the_bend_that_its_forecast_missed():
    x = np.geomspace(1, 1000, 300)
    y = x / (1 + x / 300) ** 2 * np.random.default_rng(0).normal(1, 0.01, 300)
    small = ladder.train(x[x < 30], y[x < 30], preset="auto")
    grown = ladder.extend(small, *beyond(small, x, y))
    assert grown.depth > small.depth and not grown.extrapolates(900)
    assert grown.predict([2, 900]) == pytest.approx([2 / (1 + 2 / 300) ** 2, 900 / 16], rel=0.02)


@pytest.mark.parametrize(
    ("x", "settings", "cause"),
    [
        ([0.5], {}, "nothing to add"),
        ([3.0], {"depth": 2}, "depth must be above"),
        ([3.0], {"depth": 3}, "raise depth"),
        ([1.5], {"beta": 3}, "keeps its ε and β"),
        ([1.5], {"target": "sinh(x)"}, "target cannot be"),
        ([1.5], {"preset": "auto"}, "preset cannot be"),
        ([1.5, 1.6], {"sample_weight": [1, 2]}, "need auto"),
    ],
)
def test_what_cannot_grow_is_named(x, settings, cause):
    with pytest.raises(ladder.LadderError, match=cause):
        ladder.extend(ladder.train(*sample(depth=2), depth=2, width=4, budget=9), x, np.tanh(x), **settings)


def test_train_points_to_extend_and_does_not_ignore_start_from():
    with pytest.raises(ladder.LadderError, match="use extend"):
        ladder.train(*sample(), start_from="level_5.nc")
