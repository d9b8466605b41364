"""Lemmas 1 to 6, Theorem 2 and Corollary 1, on finite distributions."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import binom

from ladder.arrays import Floats
from ladder.theory import information as info
from ladder.theory.claims.claim import Case, Check, Claim, misprinted
from ladder.theory.claims.ladders import tanh_ladder


def _random(count: int = 100) -> Iterator[np.random.Generator]:
    return (np.random.default_rng(seed) for seed in range(count))


def _distribution(rng: np.random.Generator, *shape: int) -> Floats:
    return rng.dirichlet(np.ones(math.prod(shape))).reshape(shape)


def _conditional(joint: Floats) -> Floats:
    return joint / joint.sum(axis=-1, keepdims=True)


def _chain_rule(weight: float) -> Iterator[Case]:
    for rng in _random():
        p, q = _distribution(rng, 3, 4), _distribution(rng, 3, 4)
        given = info.conditional_relative_entropy(_conditional(p), _conditional(q), p.sum(axis=1))
        right = info.relative_entropy(p.sum(axis=1), q.sum(axis=1)) + weight * given
        yield Case(info.relative_entropy(p, q), right, "random P and Q", equality=True)


def _combination(one: float) -> Iterator[Case]:
    for rng in _random():
        p, q, r, order = _distribution(rng, 5), _distribution(rng, 5), _distribution(rng, 5), rng.random()
        left = order * info.relative_entropy(p, q) + (1 - order) * info.relative_entropy(p, r)
        right = info.relative_entropy(p, info.tilted(q, r, order)) + (one - order) * info.renyi_divergence(q, r, order)
        yield Case(left, right, f"λ = {order:.3g}", equality=True)


def _variational(power: float) -> Iterator[Case]:
    """The sum in the last term is divided by |W| to this power."""
    cases = [(np.zeros(2), np.full(2, 0.5), 1.0, "|W| = 2, f = 0, λ = 1, P uniform")]
    cases += [(rng.random(5), _distribution(rng, 5), rng.uniform(0.1, 3), "random f and P") for rng in _random()]
    for f, p, temperature, inputs in cases:
        left = p @ f + temperature * info.relative_entropy(p, np.full(f.size, 1 / f.size))
        total = np.exp(-f / temperature).sum() / f.size**power
        right = temperature * (info.relative_entropy(p, info.gibbs_measure(f, temperature)) - math.log(total))
        yield Case(left, right, inputs, equality=True)


def _kolmogorov(shift: float) -> Iterator[Case]:
    cases = [
        (np.array([0.0, 1.0]), 1.0),
        *((rng.uniform(0.1, 9, 4), 10 ** rng.uniform(-2, 1)) for rng in _random()),
    ]
    for z, temperature in cases:
        mean, width = float(info.kolmogorov_mean(z, temperature)), temperature * math.log(z.size)
        inputs = f"z = {z.round(3).tolist()}, λ = {temperature:.3g}"
        yield Case(mean, z.min() + shift * width, inputs)
        yield Case(z.min() + (shift - 1) * width, mean, inputs)


def _transport(two: float) -> Iterator[Case]:
    pairs = [(np.array([[1 + t, 1 - t], [1 - t, 1 + t]]) / 4, 1 - 2 * np.eye(2)) for t in (0.05, 0.5, 0.95)]
    pairs += [(_distribution(rng, 3, 4), rng.random((3, 4))) for rng in _random(20)]
    for (joint, g), temperature in itertools.product(pairs, np.geomspace(0.1, 30, 12)):
        gap = ((np.outer(joint.sum(axis=1), joint.sum(axis=0)) - joint) * g).sum()
        known = math.log(len(joint)) - info.entropy(joint) + info.entropy(joint.sum(axis=0))
        yield Case(gap, temperature * known + (np.ptp(g) / 2) ** 2 / (two * temperature), f"λ = {temperature:.3g}")


def _moment_generating() -> Iterator[tuple[float, float, str]]:
    """E exp(λ(mean − its expectation)) of Bernoulli variables, and λ²(b − a)²/n."""
    for p, n, temperature in itertools.product((0.5, 0.1, 0.9), (1, 3, 50), (1.0, 0.1, -2.0, 8.0)):
        heads = np.arange(n + 1)
        expectation = binom.pmf(heads, n, p) @ np.exp(temperature * (heads / n - p))
        yield expectation, temperature**2 / n, f"Bernoulli({p}), n = {n}, λ = {temperature:g}"


def _hoeffding_printed(two: float) -> Iterator[Case]:
    return (Case(value, size / two, inputs) for value, size, inputs in _moment_generating())


def _hoeffding(eight: float) -> Iterator[Case]:
    return (Case(math.log(value), size / eight, inputs) for value, size, inputs in _moment_generating())


def _excess(joint: Floats, losses: Sequence[Floats], temperatures: Floats, factor: float) -> tuple[float, float]:
    """The objective above its claimed least value, and Σ λ_k D(P_k‖P*_k), which is 0 only at P*."""
    best = info.multiscale_gibbs(losses, list(factor * temperatures))
    objectives = [info.multiscale_objective(p, losses, list(temperatures)) for p in (joint, best)]
    divergences = [
        info.conditional_relative_entropy(
            _conditional(info.marginal(joint, k)),
            _conditional(info.marginal(best, k)),
            info.marginal(joint, k - 1),
        )
        for k in range(1, joint.ndim + 1)
    ]
    return objectives[0] - objectives[1], float(temperatures @ divergences)


def _theorem2(factor: float) -> Iterator[Case]:
    ladder = tanh_ladder(depth=3, alpha=1.0)
    for rng in _random(6):
        losses, temperatures = ladder.losses(ladder.law.sample(12, rng)[0]), 10 ** rng.uniform(-3, -1.5, 3)
        for _ in range(10):
            left, right = _excess(_distribution(rng, *losses[-1].shape), losses, temperatures, factor)
            yield Case(left, right, f"λ = {temperatures.round(5).tolist()}", equality=True)


def _corollary1(factor: float) -> Iterator[Case]:
    ladder, atoms = tanh_ladder(depth=2, alpha=1.0), np.array([-0.8, -0.3, 0.45, 0.6])
    samples = [list(pair) for pair in itertools.product(range(atoms.size), repeat=2)]
    tables = [ladder.losses(atoms[sample]) for sample in samples]
    for rng in _random(10):
        mu, temperatures = _distribution(rng, atoms.size), 10 ** rng.uniform(-2.5, -1, 2)
        sides = [_excess(_distribution(rng, *losses[-1].shape), losses, temperatures, factor) for losses in tables]
        left, right = np.array([mu[sample].prod() for sample in samples]) @ np.array(sides)
        yield Case(left, right, f"λ = {temperatures.round(5).tolist()}", equality=True)


CLAIMS = [
    Claim("Lemma 1", Check("The chain rule, on random joint distributions.", _chain_rule, 1, 0.9)),
    Claim("Lemma 2", Check("The identity, on random P, Q, R and λ.", _combination, 1, 1.1)),
    misprinted(
        "Lemma 3",
        _variational,
        ("The Gibbs variational identity, on random energies and distributions.", 0),
        ("The last term averages over W; it does not sum.", 1),
    ),
    misprinted(
        "Lemma 4",
        _kolmogorov,
        ("Both sides of the sandwich, on random vectors.", 0),
        ("min z ≤ G ≤ min z + λ log N.", 1),
    ),
    Claim("Lemma 5", Check("Exact expectations of bounded g under small joint laws, over λ.", _transport, 2, 2.05)),
    Claim(
        "Lemma 6",
        Check("The exact moment generating function of Bernoulli means.", _hoeffding_printed, 2, 4),
        Check("log E[…] ≤ λ²(b − a)²/(8n).", _hoeffding, 8, 8.08),
    ),
    Claim(
        "Theorem 2",
        Check(
            "On the whole joint distribution of a three-level ladder of 125 models, the objective at random P "
            "exceeds that at P* by exactly Σ λ_k D(P_k‖P*_k), for λ in any order.",
            _theorem2,
            1,
            1.1,
        ),
    ),
    Claim(
        "Corollary 1",
        Check(
            "The same identity, averaged over every sample of two points from four atoms.",
            _corollary1,
            1,
            1.1,
        ),
    ),
]
