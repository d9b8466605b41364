import numpy as np
import pytest
from scipy import stats

from ladder.theory import information as info

P, Q = np.array([0.5, 0.3, 0.2, 0.0]), np.array([0.1, 0.2, 0.3, 0.4])


def test_entropies_match_scipy():
    assert info.entropy(P) == pytest.approx(stats.entropy(P))
    assert info.relative_entropy(P, Q) == pytest.approx(stats.entropy(P, Q))
    assert info.relative_entropy(Q, P) == np.inf
    assert info.conditional_relative_entropy([P, Q], [Q, P], [1, 0]) == pytest.approx(stats.entropy(P, Q))


def test_renyi_divergence_at_orders_with_closed_forms():
    assert info.renyi_divergence(P, Q, 0.5) == pytest.approx(-2 * np.log(np.sqrt(P * Q).sum()))
    assert info.renyi_divergence(P, Q, 2) == pytest.approx(np.log((P**2 / Q).sum()))
    assert info.renyi_divergence(P, Q, 1 - 1e-7) == pytest.approx(info.renyi_divergence(P, Q, 1), rel=1e-5)


def test_scaled_and_tilted_distributions():
    assert info.scaled(Q, 2) == pytest.approx(np.array([1, 4, 9, 16]) / 30)
    assert info.tilted(P, Q, 0.5) == pytest.approx(np.sqrt(P * Q) / np.sqrt(P * Q).sum())


def test_the_gibbs_measure_and_the_kolmogorov_mean_from_cold_to_hot():
    z = [1.0, 1.0, 4.0]
    assert info.gibbs_measure(z, 0).tolist() == info.gibbs_measure(z, 1e-9).tolist() == [0.5, 0.5, 0]
    assert info.gibbs_measure(z, 3 / np.log(2)) == pytest.approx([0.4, 0.4, 0.2])
    assert [info.kolmogorov_mean(z, heat) for heat in (0, 1e-9, 1e7)] == pytest.approx([1, 1, 2])


def test_the_least_multiscale_objective_has_its_closed_form():
    rng = np.random.default_rng(0)
    losses, temperatures = [rng.random(3), rng.random((3, 4))], [0.7, 0.2]
    least = info.multiscale_objective(info.multiscale_gibbs(losses, temperatures), losses, temperatures)
    assert least == pytest.approx(-0.7 * np.log(3) - 0.2 * np.log(4))
