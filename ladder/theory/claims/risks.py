"""Theorems 3 and 4, Corollary 2, eqs. 29 and 30 and Example 2, on realizable finite classes."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ladder.arrays import Floats
from ladder.learning.joint import joint_minimisers
from ladder.learning.layers.finite import FiniteFamily, Function
from ladder.learning.model import Model
from ladder.learning.presets import corollary2_temperatures
from ladder.problem.distribution import PowerLaw
from ladder.problem.rungs import Rung, decompose
from ladder.problem.scales import Scales
from ladder.problem.target import make_target
from ladder.theory import bounds
from ladder.theory.claims.claim import Case, Check, Claim, misprinted
from ladder.theory.claims.decoys import Decoys
from ladder.theory.claims.ladders import SmallLadder, shifted_identity, tanh_ladder
from ladder.theory.information import multiscale_gibbs

SAMPLE_SIZES = (1, 10, 100, 1000, 10_000)
TRIALS = 30

# For each bound, the decoys and the temperature at which a Nelder–Mead search came nearest to it, rounded.
# A larger n comes slightly nearer, but |W| would pass the range of a double.
_AGAINST_THEOREM_3 = (Decoys(500, 586.0, 0.698), 0.00099)
_AGAINST_CORRECTED = (Decoys(500, 310.0, 0.622), 0.00304)
_AGAINST_EQ_24 = Decoys(500, 174.0, 0.643)
_AGAINST_EQ_30 = Decoys(500, 633.4, 0.717)


@lru_cache
def _trained(alpha: float, samples: int, heat: float) -> tuple[bounds.Ladder, float, float]:
    ladder = tanh_ladder(2, alpha)
    constants = ladder.constants(samples, heat)
    return constants, *ladder.mean_risks(constants, TRIALS)


def _theorem3(factor: float) -> Iterator[Case]:
    for samples, heat in itertools.product(SAMPLE_SIZES, (1.0, 0.2)):
        constants, _, chained = _trained(1.0, samples, heat)
        yield Case(chained, factor * constants.theorem3(), f"n = {samples}, {heat:g} times Corollary 2's λ")
    decoys, temperature = _AGAINST_THEOREM_3
    bound = decoys.constants(temperature).theorem3()
    yield Case(decoys.gibbs_risk(temperature), factor * bound, f"{decoys}, λ = {temperature}ρ")


def _corollary2(four: float) -> Iterator[Case]:
    for samples in SAMPLE_SIZES:
        constants, _, chained = _trained(1.0, samples, 1.0)
        yield Case(chained, four / 4 * constants.eq24(), f"n = {samples}")
    decoys = _AGAINST_EQ_24
    temperature = float(corollary2_temperatures(np.ones(1), np.array([decoys.log_size]), decoys.samples)[0])
    yield Case(decoys.gibbs_risk(temperature), four / 4 * decoys.constants(temperature).eq24(), str(decoys))


def _least_eq23(two: float) -> Iterator[Case]:
    for samples, heat in itertools.product(SAMPLE_SIZES, (0.5, 0.99, 1.01, 2.0)):
        claimed, other = (tanh_ladder(2, 1.0).constants(samples, each * two / 2) for each in (1.0, heat))
        yield Case(claimed.eq23(), other.eq23(), f"{heat:g} times the temperatures, n = {samples}")


def _theorem4(power: float) -> Iterator[Case]:
    cases = [
        (shifted_identity(2.0, 3.0, 0.1, d), (1, *[0] * (d - 1)), f"f(x) = x, β = 2, d = {d}, α = 3, F_1 = 0.1, then 0")
        for d in (2, 8)
    ]
    wrong = [(i, j) for i in range(5) for j in range(5) if (i, j) != (3, 3)]
    cases += [(tanh_ladder(2, 8.0), pair, f"tanh, α = 8, w = {pair}") for pair in wrong]
    for ladder, indices, inputs in cases:
        measured = ladder.measure(indices)
        factor = bounds.theorem4_factor(ladder.law.scales.beta, ladder.law.alpha, ladder.target.c1r, power)
        yield Case(factor * measured.risk, measured.chained_risk, inputs)


def _mean_risks() -> Iterator[tuple[SmallLadder, bounds.Ladder, float, str]]:
    ladder = shifted_identity(400.0, 1.5, 1.0)
    constants = ladder.constants(1)
    # The losses are the same all over a scale, so one point of each gives the exact mean.
    tables = [ladder.losses(edge[None]) for edge in ladder.law.scales.edges[:-1]]
    chances = ladder.law.probabilities @ [multiscale_gibbs(t, list(constants.temperatures))[:, 0] for t in tables]
    risk = float(chances @ [ladder.measure((index, 0)).risk for index in (0, 1)])
    yield ladder, constants, risk, "f(x) = x, d = 2, β = 400, α = 1.5, n = 1, F_1 ∈ {0, 1}, F_2 = 0"
    for samples in SAMPLE_SIZES:
        constants, risk, _ = _trained(8.0, samples, 1.0)
        yield tanh_ladder(2, 8.0), constants, risk, f"tanh, α = 8, n = {samples}"


def _eq29(factor: float) -> Iterator[Case]:
    for ladder, constants, risk, inputs in _mean_risks():
        printed = bounds.theorem4_factor(ladder.law.scales.beta, ladder.law.alpha, ladder.target.c1r)
        yield Case(risk, factor * constants.eq29(printed), inputs)


def _corrected_bound(factor: float) -> Iterator[Case]:
    for ladder, constants, risk, inputs in _mean_risks():
        stretch = decompose(ladder.target, ladder.law.scales).stretch
        yield Case(risk, factor * bounds.corrected_bound(constants, ladder.law, stretch, np.zeros(2)), inputs)
    decoys, temperature = _AGAINST_CORRECTED
    one_scale = PowerLaw(Scales(1.0, 2.0, 1), 2.0)
    bound = bounds.corrected_bound(decoys.constants(temperature), one_scale, np.ones(1), np.zeros(1))
    yield Case(decoys.gibbs_risk(temperature), factor * bound, f"{decoys}, λ = {temperature}ρ")


def _eq30(factor: float) -> Iterator[Case]:
    return (Case(case.left, factor * case.right, case.inputs) for case in _eq30_as_printed())


@lru_cache
def _eq30_as_printed() -> list[Case]:
    decoys = _AGAINST_EQ_30
    hardest = Case(decoys.worst_minimiser_risk(), decoys.constants(0.0).eq30(), str(decoys))
    return [*_joint_minimisation(), hardest]


def _joint_minimisation() -> Iterator[Case]:
    target, radius, atoms = make_target("x + x**2/4", 1.0), 1 / 8, np.array([0.97, 0.98, 0.99])
    base, rung = Model(Scales(1.0, 2.0, 1), target.slope, target), Rung(target, 0.5, 1.0)

    def right_only_at(atom: Floats) -> Function:
        return lambda u: np.where(np.abs(u - base.base(atom)) < 1e-6, rung(u), -radius)

    family = FiniteFamily([rung, *map(right_only_at, atoms)])
    for samples in (1, 2, 3):
        worst = [
            max(
                np.abs(model.predict(atoms) - target(atoms)).mean()
                for model in joint_minimisers(base, [family], x, target(x))
            )
            for x in map(np.array, itertools.product(atoms, repeat=samples))
        ]
        constants = bounds.Ladder(np.ones(1), np.array([radius]), np.array([family.log_size]), np.zeros(1), samples)
        inputs = f"f = x + x²/4, d = 1, ρ = 1/8, n = {samples}, three atoms, four functions, the worst minimiser"
        yield Case(float(np.mean(worst)), constants.eq30(), inputs)
    ladder = tanh_ladder(2, 1.0)
    for samples in SAMPLE_SIZES[:3]:
        draws = (ladder.law.sample(samples, np.random.default_rng(seed))[0] for seed in range(TRIALS))
        minimisers = (joint_minimisers(ladder.base, ladder.families, x, ladder.target(x)) for x in draws)
        worst = [
            max(ladder.measure([int(k.weights[0]) for k in model.levels]).risk for model in tied) for tied in minimisers
        ]
        yield Case(float(np.mean(worst)), ladder.constants(samples).eq30(), f"tanh, n = {samples}")


def _example2(value: float) -> Iterator[Case]:
    yield Case(round(bounds.example2_ratio(10, 20), 4), value, "R/ε = 10, d = 20, to four places", equality=True)


_TRAINED = f"{TRIALS} seeded trainings of a realizable two-level ladder for tanh, at each n from 1 to 10,000"
_DECOYS = "the exact mean for a class of decoys"
CLAIMS = [
    Claim(
        "Theorem 3",
        Check(f"The mean chained risk of {_TRAINED} and two schedules; and {_DECOYS}.", _theorem3, 1, 0.63),
    ),
    Claim(
        "Corollary 2",
        Check(f"Eq. 24 against the mean chained risk of {_TRAINED}, and against {_DECOYS}.", _corollary2, 4, 2.1),
        second_part=Check(
            "These temperatures minimise eq. 23. That minimum has 8 where eq. 24 has 4, which a sharper argument "
            "recovers.",
            _least_eq23,
            2,
            2.02,
        ),
    ),
    misprinted(
        "Theorem 4",
        _theorem4,
        ("Risk and chained risk by quadrature, for fixed weights.", 1),
        ("β^(2−α) in place of β^(1−α): the change of variable has dx = β dx'.", 2),
    ),
    Claim(
        "Eq. 29",
        Check(f"The exact mean risk of a ladder with one sample, and that of {_TRAINED}.", _eq29, 1, 0.01),
        Check(f"bound_corrected, on the same ladders and against {_DECOYS}.", _corrected_bound, 1, 0.97),
    ),
    misprinted(
        "Eq. 30",
        _eq30,
        (
            "The mean risk of the worst joint minimiser: exact for three atoms and for decoys, and seeded for tanh.",
            1,
        ),
        ("The union bound has a further factor √2.", math.sqrt(2)),
    ),
    misprinted(
        "Example 2",
        _example2,
        ("The printed value of Λ against its own formula.", 0.2648),
        ("Λ = 0.2712. The printed value results if the denominator's sum starts at k = 0.", 0.2712),
    ),
]
