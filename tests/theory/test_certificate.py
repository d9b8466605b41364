import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import log_softmax, rel_entr, softmax

import ladder
from ladder.errors import LadderError
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings
from ladder.gibbs import ball_size
from ladder.learning.evaluation import evaluate
from ladder.learning.layers import FiniteFamily
from ladder.learning.level import Record
from ladder.learning.training import train_levels
from ladder.problem.rungs import decompose
from ladder.problem.streams import Stream, stream
from ladder.theory.certificate import certify, clipped_noisy_loss
from ladder.theory.concentration import worst_probabilities

SMALL = {"depth": 3, "width": 16, "budget": 60, "samples": 3000}


def trained(x=None, deviation=0.0, **settings):
    run, rng = resolve(Settings(**settings)), np.random.default_rng(7)
    x = run.distribution.sample(run.size, rng)[0] if x is None else x
    y = run.target(x) + deviation * rng.standard_normal(x.size)
    plans = run.plans(decompose(run.target, run.scales))
    return run, train_levels(run.untrained(), x, y, run.recipe, plans), x, y


def kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


@pytest.mark.parametrize(("first_level", "own_samples"), [(1, False), (2, False), (2, True)])
@pytest.mark.parametrize("temperature", [2e-6, 2e-4, 1.0])
def test_each_limit_spends_its_share_of_delta_by_enumeration(temperature, first_level, own_samples):
    """From each U_k, work back to the chance of failure that it allows, with every log Z summed over all of W_k."""
    samples, delta = 900, 0.05
    run, model, x, y = trained(
        depth=3, alpha=1, width=3, budget=6, samples=samples, temperature=f"{temperature}*gamma**3"
    )
    law, noise_sd = (None, np.zeros_like) if own_samples else (run.distribution, None)
    found = certify(model, x, y, run.target, law, noise_sd, delta, 5, first_level)
    ball = [m for m in map(np.array, itertools.product(range(-6, 7), repeat=4)) if np.abs(m).sum() <= 6]
    for k in range(first_level, 4):
        level, gamma, inside = model.levels[k - 1], run.scales.gammas[k], run.scales.index(x) == k
        order = stream(5, Stream.HELD_OUT, k + 1).permutation(level.count)
        value, label = model.output(x[inside][order] / gamma, k - 1), y[inside][order]
        losses = np.array([np.abs(gamma * (value + level.family.apply(w, value)) - label) for w in ball])
        energy, m = losses / (samples * level.temperature), found.prior_samples[k - 1]
        drawn = next(i for i, w in enumerate(ball) if np.array_equal(w, level.weights))
        warmth = max(1, gamma * level.precision / (samples * level.temperature))  # above 1 only at 2e-6
        prior, posterior = log_softmax(-energy[:, :m].sum(axis=1) / warmth), log_softmax(-energy.sum(axis=1))
        information = posterior[drawn] - prior[drawn]
        assert found.information[k - 1] == pytest.approx(information, abs=1e-7)

        rest, cap = level.count - m, found.caps[k - 1]
        divergence = kl(losses[drawn, m:].mean() / cap, found.limits[k - 1] / cap)
        spent = 2 * math.sqrt(rest) * math.exp(information - rest * divergence)
        assert spent == pytest.approx(delta / (4 - first_level) / 2 / (2 if own_samples else 1), rel=1e-6)
    assert found.prior_samples[1] > 0 and (found.prior_samples[2] == 0) == (temperature == 1)  # both kinds


def test_the_exact_chance_of_failure_over_every_sample_and_draw_is_under_delta():
    """Two atoms, and two layers that are each right at one atom. A sample that misses an atom is misled."""
    atoms, size, delta, radius = np.array([0.6, 0.9]), 4, 0.95, 0.1
    family = FiniteFamily([lambda u: radius * (u > 0.75), lambda u: radius * (u < 0.75)])
    run, template, _, _ = trained(target="x", depth=1, samples=size, width=1, budget=1, radius=radius, temperature=0.02)
    outcomes = []
    for picks in map(np.array, itertools.product(range(2), repeat=size)):
        x = atoms[picks]
        chances = softmax(-radius * np.bincount(1 - picks, minlength=2) / (size * 0.02))
        for w in range(2):
            level = replace(
                template.levels[0],
                family=family,
                layer="in_memory",
                weights=np.array([w]),
                log_size=math.log(2),
                information=math.log(2 * chances[w]),
            )
            found = certify(replace(template, levels=(level,)), x, x, run.target, run.distribution, None, delta, 0)
            outcomes.append((picks.sum(), w, chances[w], found.value))
    highs, w, chance, value = np.array(outcomes).T
    failures = []
    for p in np.linspace(0.01, 0.99, 99):
        risk = radius * np.where(w == 0, p, 1 - p)
        failures.append((p**highs * (1 - p) ** (size - highs) * chance)[value < risk].sum())
    assert 0.01 < max(failures) <= delta


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"samples": 40},
        {"preset": "paper"},
        {"layer": "ramp", "knots": "band"},
        {"layer": "finite"},
        {"temperature": 0, "target": "-sinh(x)", "base": "linear"},
        {"temperature": "corrected", "target": "x + sin(5*x)/10", "beta": 30},
        {"width": 1024, "budget": 20},
    ],
)
def test_no_loss_passes_its_cap_on_a_far_finer_grid(change):
    run, model, x, y = trained(**SMALL | change)
    found = certify(model, x, y, run.target, run.distribution, None, 0.05, 0)
    for k, cap in enumerate(found.caps, 1):
        fine = run.scales.band_grid(k, 100_000)
        assert np.abs(model.predict(fine) - run.target(fine)).max() <= cap
    assert found.measured == pytest.approx(evaluate(model, run.target, run.distribution).risk, rel=1e-12, abs=1e-15)
    assert found.covers == "the risk" and found.measured <= found.value


def test_the_cap_does_not_follow_the_drawn_layer_s_error():
    """The layer changes by one unit in one cell, which changes its risk but leaves it in the same set."""
    run, model, x, y = trained(**SMALL | {"depth": 1, "budget": 200})
    weights = model.levels[0].weights.copy()
    weights[[1, 2]] += [1, -1]
    moved = replace(model, levels=(replace(model.levels[0], weights=weights),))
    before, after = (certify(each, x, y, run.target, run.distribution, None, 0.05, 0) for each in (model, moved))
    assert before.prior_samples[0] > 0 and before.measured != after.measured and before.caps[0] == after.caps[0]


@pytest.mark.parametrize("most", [50, 10**6])
def test_the_cap_ignores_the_labels_that_the_prior_did_not_see(most, monkeypatch):
    monkeypatch.setattr("ladder.theory.one_scale.MOST_PRIOR_SAMPLES", most)
    run, model, x, y = trained(**SMALL | {"depth": 1}, deviation=0.01)
    before = certify(model, x, y, run.target, None, None, 0.05, 0)
    assert before.prior_samples[0] == min(most, x.size // 2)
    unseen = stream(0, Stream.HELD_OUT, 2).permutation(x.size)[before.prior_samples[0] :]
    y[unseen] += 9
    after = certify(model, x, y, run.target, None, None, 0.05, 0)
    assert after.caps[0] == before.caps[0] and after.information[0] == before.information[0]
    assert after.limits[0] == pytest.approx(after.caps[0])


@pytest.mark.parametrize(("error", "deviation", "cap"), [(0, 1, 9), (0.3, 0.5, 0.6), (2, 0.1, 1), (0.2, 3, 0.1)])
def test_the_clipped_noisy_loss_is_its_integral(error, deviation, cap):
    kinks = (np.array([-cap, 0, cap]) - error) / deviation
    expected = integrate.quad(lambda z: min(abs(error + deviation * z), cap) * stats.norm.pdf(z), -40, 40, points=kinks)
    assert clipped_noisy_loss(np.array([error]), np.array([deviation]), cap) == pytest.approx(expected[0])
    assert clipped_noisy_loss(np.array([error]), np.zeros(1), cap) == pytest.approx(min(error, cap))


def test_with_noise_measured_is_the_clipped_loss_on_fresh_labels():
    run, model, x, y = trained(**SMALL, deviation=0.02)
    found = certify(model, x, y, run.target, run.distribution, lambda x: np.full(x.shape, 0.02), 0.05, 0)
    rng = np.random.default_rng(1)
    fresh = run.distribution.sample(400_000, rng)[0]
    loss = np.abs(model.predict(fresh) - run.target(fresh) - 0.02 * rng.standard_normal(fresh.size))
    assert found.measured == pytest.approx(np.minimum(loss, found.caps[run.scales.index(fresh) - 1]).mean(), rel=0.005)
    assert "clipped" in found.covers and found.measured < found.value < 3 * found.measured


def test_sorted_rows_of_unknown_noise_with_some_below_x_min_and_beyond_x_max():
    rng = np.random.default_rng(2)
    run, model, x, y = trained(np.sort(rng.uniform(-0.2, 1.1, 6000)), 0.01, **SMALL)
    fresh = rng.uniform(-0.2, 1.1, 100_000)
    labels = run.target(fresh) + 0.01 * rng.standard_normal(fresh.size)
    found = certify(model, x, y, run.target, None, None, 0.05, 0, held_out=(fresh, labels))
    assert found.covers == "the risk on noisy labels, clipped at each scale's cap, given that |x| < 1"
    unclipped = np.nanmean(np.abs(model.predict(fresh, "nan") - labels))
    assert found.measured == pytest.approx(unclipped, rel=0.01)
    assert found.measured < found.value < 2 * found.measured
    assert math.isnan(certify(model, x, y, run.target, None, None, 0.05, 0).measured)


def test_unknown_probabilities_take_their_clopper_pearson_limits_from_the_worst_scale_down():
    top, middle = (stats.binomtest(count, 100, alternative="less").proportion_ci(0.99).high for count in (0, 30))
    found = worst_probabilities(np.array([30, 70, 0]), np.array([2.0, 1.0, 3.0]), 0.03)
    assert found == pytest.approx([middle, 1 - top - middle, top])
    assert worst_probabilities(np.array([0, 0]), np.array([1.0, 2.0]), 0.05).tolist() == [0, 1]


def test_inherited_levels_need_no_samples():
    run, model, x, y = trained(**SMALL)
    new = run.scales.index(x) >= 2
    found = certify(model, x[new], y[new], run.target, run.distribution, None, 0.05, 0, first_level=2)
    risks = evaluate(model, run.target, run.distribution).risk_by_scale
    assert found.covers == "the risk, given that x lies in scales 2 to 3" and np.isnan(found.limits[0])
    assert found.measured == pytest.approx(risks[1:] @ [2 / 3, 1 / 3])
    assert found.value == pytest.approx(found.limits[1:] @ [2 / 3, 1 / 3])
    with pytest.raises(LadderError, match="training samples themselves"):
        certify(model, x[new], y[new], run.target, run.distribution, None, 0.05, 0)


def test_a_scale_without_samples_is_certified_at_its_cap():
    run, model, x, y = trained(**SMALL | {"distribution": "abs(x)**-30", "samples": 50})
    found = certify(model, x, y, run.target, run.distribution, None, 0.05, 0)
    assert model.levels[2].count == 0 and found.limits[2] == found.caps[2] > 0


def test_a_level_that_records_no_probability_pays_for_its_whole_set():
    run, model, x, y = trained(**SMALL | {"depth": 1, "samples": 1})
    unrecorded = replace(model, levels=(replace(model.levels[0], record=Record(count=1)),))
    found = certify(unrecorded, x, y, run.target, run.distribution, None, 0.05, 0)
    assert found.information[0] == pytest.approx(math.log(ball_size(16, 60)))


def test_what_voids_the_derivation_is_refused():
    run, x = resolve(Settings(depth=2)), np.linspace(-0.9, 0.9, 200)
    tight, auto = (ladder.train(x, np.tanh(x), preset=name, depth=2, x_max=1, beta=2) for name in ("tight", "auto"))
    other = resolve(Settings(depth=2, beta=1.2)).distribution
    for model, law, cause in ((tight, other, "own scales"), (auto, run.distribution, "certify_held_out")):
        with pytest.raises(LadderError, match=cause):
            certify(model, x, np.tanh(x), run.target, law, None, 0.05, 0)
