"""Generated curves with the troubles that `auto` has rules for: wild labels, odd noise, corners and few points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats

Rng = np.random.Generator


@dataclass(frozen=True, eq=False)
class Rough:
    trouble: str
    x: Floats
    y: Floats
    truth: Floats  # the labels' median at each x


def _smooth(rng: Rng, sizes: tuple[int, ...] = (12, 30, 100)) -> tuple[Floats, Floats]:
    x = np.geomspace(1, 100, rng.choice(sizes))
    return x, x ** rng.uniform(-1, 1) * (1 + 0.2 * np.sin(rng.uniform(0.5, 1.5) * np.log(x) + rng.uniform(0, 6)))


def _noisy(rng: Rng, y: Floats, level: float = 0.02) -> Floats:
    return y * np.exp(level * rng.normal(size=y.size))


def _wild(rng: Rng) -> tuple[Floats, Floats, Floats]:
    x, truth = _smooth(rng)
    y, wild = _noisy(rng, truth), rng.choice(np.arange(1, x.size - 1), 1 + x.size // 25, replace=False)
    y[wild] *= rng.choice([1e-3, 0.5, 2, 1e3], wild.size)
    return x, y, truth


def _heavy_tails(rng: Rng) -> tuple[Floats, Floats, Floats]:
    x, truth = _smooth(rng, (100, 300))
    errors = rng.laplace(size=x.size) if rng.integers(2) else rng.exponential(size=x.size) - np.log(2)
    return x, truth * np.exp(0.05 * errors), truth


def _uneven_noise(rng: Rng) -> tuple[Floats, Floats, Floats]:
    x, truth = _smooth(rng, (30, 100))
    level = 0.05 * (truth.min() / truth if rng.integers(2) else x ** rng.choice([-0.5, 0.3]) / 2)
    return x, truth * np.exp(level * rng.normal(size=x.size)), truth


def _corner(rng: Rng) -> tuple[Floats, Floats, Floats]:
    x, at = np.linspace(1, 10, rng.choice([15, 40, 150])), rng.uniform(3, 8)
    truth = 1 + np.array([np.abs(x - at), x > at, np.exp(-(((x - at) / 0.4) ** 2))])[rng.integers(3)]
    return x, _noisy(rng, truth, 0.005), truth


def _few_points(rng: Rng) -> tuple[Floats, Floats, Floats]:
    x = np.sort(rng.uniform(1, 10, rng.integers(4, 10)))
    truth = 2 + np.sin(x * rng.uniform(0.1, 0.8) + rng.uniform(0, 6))
    return x, _noisy(rng, truth, rng.choice([0.01, 0.1])), truth


def _both_signs(rng: Rng) -> tuple[Floats, Floats, Floats]:
    x = np.sort(rng.choice([-1, 1], 60) * 30 ** -rng.uniform(size=60))
    truth = (np.tanh(3 * x), x**3 + x / 10, x**2 + 0.01, np.sinh(5 * x) + 1)[rng.integers(4)]
    return x, _noisy(rng, truth), truth


TROUBLES: dict[str, Callable[[Rng], tuple[Floats, Floats, Floats]]] = {
    "wild labels": _wild,
    "heavy tails": _heavy_tails,
    "uneven noise": _uneven_noise,
    "corners": _corner,
    "few points": _few_points,
    "both signs": _both_signs,
}


def generate(seed: int, repeats: int) -> Iterator[Rough]:
    rng = np.random.default_rng(seed)
    for trouble, make in TROUBLES.items():
        for _ in range(repeats):
            yield Rough(trouble, *make(rng))
