"""The tools of Sections 2 and 5.1, for distributions given as arrays of probabilities. Units are nats."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ladder.arrays import Floats


def entropy(p: ArrayLike) -> float:
    """H (Definition 1), of the whole array."""
    return float(special.entr(np.asarray(p, float)).sum())


def relative_entropy(p: ArrayLike, q: ArrayLike) -> float:
    """D(P‖Q) (Definition 1); infinite unless P ≪ Q."""
    return float(special.rel_entr(np.asarray(p, float), np.asarray(q, float)).sum())


def conditional_relative_entropy(p: ArrayLike, q: ArrayLike, given: ArrayLike) -> float:
    """D(P_Y|X ‖ Q_Y|X | P_X) (Definition 1). The last axis of `p` and `q` is Y's; `given` is P_X."""
    weights = np.asarray(given, float)
    each = special.rel_entr(np.asarray(p, float), np.asarray(q, float)).sum(axis=-1)
    return float((weights * np.where(weights > 0, each, 0.0)).sum())


def _log_mixture(p: ArrayLike, q: ArrayLike, order: float) -> Floats:
    return special.xlogy(order, np.asarray(p, float)) + special.xlogy(1 - order, np.asarray(q, float))


def tilted(p: ArrayLike, q: ArrayLike, order: float) -> Floats:
    """(P, Q)^λ ∝ P^λ Q^(1−λ) (Definition 2)."""
    return special.softmax(_log_mixture(p, q, order))


def scaled(p: ArrayLike, order: float) -> Floats:
    """(P)^λ ∝ P^λ (Definition 2)."""
    return tilted(p, np.ones(np.shape(p)), order)


def renyi_divergence(p: ArrayLike, q: ArrayLike, order: float) -> float:
    """D_λ(P‖Q) (Definition 3)."""
    if order == 1:
        return relative_entropy(p, q)
    first, second = np.asarray(p, float), np.asarray(q, float)
    return float(special.logsumexp(_log_mixture(first[first > 0], second[first > 0], order)) / (order - 1))


def gibbs_measure(energy: ArrayLike, temperature: float) -> Floats:
    """Q ∝ exp(−energy/λ) along the last axis (Lemma 3); at λ = 0, uniform on the minimisers."""
    excess = np.asarray(energy, float) - np.min(energy, axis=-1, keepdims=True)
    return special.softmax(-excess / temperature if temperature else np.where(excess == 0, 0.0, -np.inf), axis=-1)


def kolmogorov_mean(z: ArrayLike, temperature: float) -> Floats:
    """G_λ(z) = −λ log mean exp(−z/λ) along the last axis (Lemma 4); at λ = 0, the minimum."""
    values = np.asarray(z, float)
    if temperature == 0:
        return values.min(axis=-1)
    return -temperature * special.logsumexp(-values / temperature, axis=-1, b=1 / values.shape[-1])


def _padded(array: Floats, ndim: int) -> Floats:
    return np.reshape(array, np.shape(array) + (1,) * (ndim - np.ndim(array)))


def marginal(joint: Floats, levels: int) -> Floats:
    """The distribution of W_1 … W_levels."""
    return joint.sum(axis=tuple(range(levels, joint.ndim)))


def multiscale_gibbs(losses: Sequence[Floats], temperatures: Sequence[float]) -> Floats:
    """P*, the joint distribution of the training. ``losses[k-1][w_1, …, w_k]`` is ℓ_k(w_1^k, s)."""
    joint = np.ones(())
    for loss, temperature in zip(losses, temperatures, strict=True):
        joint = joint[..., None] * gibbs_measure(loss, temperature)
    return joint


def multiscale_loss(losses: Sequence[Floats], temperatures: Sequence[float]) -> Floats:
    """ℓ^(λ)(w, s) = Σ_k (ℓ_k − its Kolmogorov mean over w_k), for every w."""
    total = np.zeros(losses[-1].shape)
    for loss, temperature in zip(losses, temperatures, strict=True):
        total += _padded(loss - _padded(kolmogorov_mean(loss, temperature), loss.ndim), total.ndim)
    return total


def multiscale_objective(joint: Floats, losses: Sequence[Floats], temperatures: Sequence[float]) -> float:
    """E[ℓ^(λ)] − Σ_k (λ_k − λ_(k+1)) H(W_1^k), which Theorem 2 minimises (eq. 10)."""
    gaps = -np.diff(temperatures, append=0.0)
    entropies = [entropy(marginal(joint, k)) for k in range(1, joint.ndim + 1)]
    return float((joint * multiscale_loss(losses, temperatures)).sum() - gaps @ entropies)
