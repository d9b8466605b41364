import numpy as np
import pytest
from helpers import sample
from scipy.stats import laplace, multivariate_normal, norm

import ladder
from ladder.experiment.stages.peers import PEERS
from ladder.learning.auto.candidate import Layout, Noise, weigh

pytestmark = pytest.mark.filterwarnings("error")


def fit(x, y, **settings):
    return ladder.train(x, y, preset="auto", **settings)


def error(model, x, y):
    return np.abs(model.predict(x, "extrapolate") - y).mean()


def candidate(knots, absolute, **lattice):
    rng = np.random.default_rng(0)
    t = np.sort(rng.uniform(0.5, 1, 30))
    target, layout = 0.3 * t**3 + 0.02 * rng.normal(size=30), Layout.build(t, np.array(knots), 0.5, np.ones(30))
    logs = np.log([0.02, 0.2])
    beliefs = np.column_stack([logs, [1, 1], logs, logs])
    found = weigh(layout, target, Noise(absolute, 0), 0.01, beliefs, (np.zeros(len(knots)), logs), **lattice)
    walk = 0.01 + 0.2**2 * np.cumsum(layout.steps)
    design = np.column_stack([np.interp(t, knots, row * knots) for row in np.eye(len(knots))])
    return found, target, design, np.minimum.outer(walk, walk)


def test_the_lattices_evidence_and_mean_match_the_gaussian_closed_form():
    found, target, design, prior = candidate([0.5, 0.6, 0.8, 1.0], absolute=False)
    covariance = design @ prior @ design.T + 0.02**2 * np.eye(30)
    assert found.log_evidence == pytest.approx(multivariate_normal(cov=covariance).logpdf(target), abs=1e-4)
    assert found.values() == pytest.approx(prior @ design.T @ np.linalg.solve(covariance, target), abs=1e-6)


@pytest.mark.parametrize("lattice", [{}, {"precision": 0.0015, "reach": 100}])
def test_the_evidence_under_the_absolute_loss_is_the_sum_over_the_whole_lattice(lattice):
    found, target, design, prior = candidate([0.5, 1.0], absolute=True, **lattice)
    c = np.arange(-200, 201)
    g = found.centre + found.precision * np.stack(np.meshgrid(c, c), axis=-1)
    density = multivariate_normal(cov=prior).pdf(g) * laplace(scale=0.02).pdf(target - g @ design.T).prod(axis=-1)
    assert found.log_evidence == pytest.approx(np.log(density.sum() * found.precision.prod()), abs=1e-3)


@pytest.mark.parametrize("target", ["tanh(x)", "exp(x)-1"])
def test_it_beats_the_local_peers_and_its_intervals_cover(target):
    (x, y), (new, truth) = sample(target, noise=0.02), sample(target, 20_000, seed=1)
    model, labels = fit(x, y), truth * (1 + 0.02 * np.random.default_rng(2).normal(size=new.size))
    for name in ("line through 0", "isotonic", "5 neighbours"):
        assert error(model, new, truth) < 0.6 * np.abs(PEERS[name](x, y)(new) - truth).mean()
    for coverage in (0.5, 0.9, 0.99):
        lower, upper = model.predict_interval(new, coverage, "extrapolate")
        expected = 0.02 * np.abs(truth) * 2 * norm.ppf((1 + coverage) / 2)
        assert np.mean((lower <= labels) & (labels <= upper)) == pytest.approx(coverage, abs=0.04)
        assert np.median((upper - lower) / expected) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(("a", "b"), [(1000.0, 1.0), (1.0, 1e-9), (3e-20, 7e25), (1.0, -2.0), (-5.0, 1.0)])
def test_rescaling_rescales_the_predictions(a, b):
    x, y = sample("exp(x)-1", 500, noise=0.05)
    np.testing.assert_allclose(fit(a * x, b * y).predict(a * x) / b, fit(x, y).predict(x), rtol=1e-5)


def awkward(name):
    x, y = sample(size=600, alpha=1, noise=0.01)
    wild = np.where(np.arange(600) % 25 == 0, 1000.0, 1.0)
    levels = np.round(x * 16) / 16
    return {
        "positive": (abs(x), abs(y)),
        "negative": (-abs(x), -abs(y)),
        "zeros": (np.append(x, [0] * 50), np.append(y, [0] * 50)),
        "repeats": (levels, np.tanh(levels) * y / np.tanh(x)),
        "outliers": (x, y * wild),
        "twenty": (x[:20], y[:20]),
        "a gap": (x[(abs(x) < 0.1) | (abs(x) > 0.4)], y[(abs(x) < 0.1) | (abs(x) > 0.4)]),
    }[name]


@pytest.mark.parametrize("name", ["positive", "negative", "zeros", "repeats", "outliers", "twenty", "a gap"])
@pytest.mark.parametrize("predictor", ["mean", "draw"])
def test_awkward_data_are_fitted_to_within_their_noise(name, predictor):
    x, y = awkward(name)
    grid = np.linspace(x.min(), x.max(), 200)
    assert error(fit(x, y, predictor=predictor), grid, np.tanh(grid)) < 0.01 * np.abs(np.tanh(grid)).mean() * (
        3 if name == "twenty" else 1
    )


@pytest.mark.parametrize("slope", [0.0, -2.5])
def test_a_line_is_reproduced(slope):
    x = np.geomspace(1, 100, 50)
    assert fit(x, slope * x).predict(x) == pytest.approx(slope * x, abs=1e-9)


@pytest.mark.parametrize("doses", [[0.01, 0.1, 1, 10, 100], [1, 2, 5, 10, 20, 50, 100]])
@pytest.mark.parametrize("replicates", [3, 50])
def test_between_a_few_doses_it_does_as_well_as_joining_their_means(doses, replicates):
    x, grid = np.repeat(doses, replicates), np.geomspace(doses[0], 100, 200)
    y = x / (1 + x) + np.random.default_rng(0).normal(0, 0.02, x.size)
    model, joined = fit(x, y), np.interp(grid, doses, y.reshape(-1, replicates).mean(axis=1))
    assert error(model, grid, grid / (1 + grid)) < 1.2 * np.abs(joined - grid / (1 + grid)).mean()
    assert model.predict(150, "extrapolate") == pytest.approx(1, abs=0.1)


def test_blanks_at_the_origin_set_its_interval():
    x, y = sample(size=300, noise=0.001)
    blanks = np.random.default_rng(0).normal(0, 0.05, 300)
    upper = fit(np.append(x, 0 * blanks), np.append(y, blanks)).predict_interval(0, 0.9)[1]
    assert upper == pytest.approx(0.05 * norm.ppf(0.95), rel=0.15)


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        (lambda y: 1e200 * y, {}, "change the units"),
        (lambda y: np.ma.masked_greater(y, 0.5), {}, "missing"),
        (np.asarray, {"beta": 1.001}, "raise beta"),
        (np.asarray, {"budget": 1000}, "at most 200"),
    ],
)
def test_what_it_cannot_serve_is_named(labels, settings, cause):
    x, y = sample()
    with pytest.raises(ladder.LadderError, match=cause):
        fit(x, labels(y), **settings)


def test_an_empty_scale_inherits_the_shape_below():
    x, y = awkward("a gap")
    with pytest.warns(ladder.LadderWarning, match="no samples in scale 3"):
        model = fit(x, y, x_max=1, beta=2, depth=5)
    assert model.predict(0.2) == 2 * model.predict(0.1)


def test_only_a_draw_depends_on_the_seed():
    x, y = sample(noise=0.05)
    for predictor, same in (("mean", True), ("draw", False)):
        first, again, other = (fit(x, y, predictor=predictor, seed=seed).predict(x) for seed in (0, 0, 1))
        assert np.array_equal(first, again) and np.array_equal(first, other) == same


@pytest.mark.parametrize(
    ("origin", "complaint"), [((0, 3), r"set origin to \(0, (3|2\.99)"), ((300, 5), "less than one scale")]
)
def test_broken_assumptions_are_named_and_an_origin_mends_them(origin, complaint):
    x, y = sample(noise=0.01)
    with pytest.warns(ladder.LadderWarning, match=complaint):
        fit(x + origin[0], y + origin[1])
    mended = fit(x + origin[0], y + origin[1], origin=origin)
    assert mended.predict(x + origin[0]) - origin[1] == pytest.approx(fit(x, y).predict(x), abs=1e-6)


def test_what_the_user_fixes_is_kept():
    levels = fit(*sample(noise=0.01), depth=3, width=2, radius=0.5, temperature=1e-6).levels
    assert len(levels) == 3 and max(level.width for level in levels) == 2
    assert (levels[-1].radius, levels[-1].temperature) == pytest.approx((0.5, 1e-6))
