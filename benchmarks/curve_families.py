"""Eleven families of curves, most of which are still bending where their data end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats

Range = tuple[float, float]
_IN_LOGARITHM = ("k", "d")  # these constants are drawn evenly in their logarithm
_SIZES, _NOISES = (10, 40), (0.01, 0.04)
_HELD_OUT = 5


@dataclass(frozen=True)
class Family:
    """`truth` takes x and the constants, which are drawn from `ranges`. x runs from `first` to 1, and on to `last`."""

    truth: Callable[..., Floats]
    ranges: dict[str, Range]
    first: float = 1e-3
    last: float = 10.0
    even: bool = False  # whether x is spaced evenly, and not evenly in its logarithm
    size: int | None = None


FAMILIES = {
    "overhead": Family(lambda x, b, k: k**b + x**b, {"b": (1, 3), "k": (0.02, 0.2)}),
    "two terms": Family(
        lambda x, a, c, k: (x / k) ** a + (x / k) ** (a + c), {"a": (0.5, 1), "c": (0.7, 1.3), "k": (0.1, 0.6)}
    ),
    "datum": Family(lambda x, d, b: (x - d) ** b, {"d": (1, 100), "b": (1.3, 2.5)}, 0.15, 2, even=True),
    "tail": Family(lambda x, k, m: np.exp(-k * x) - np.exp(-m * k * x), {"k": (1.5, 3), "m": (5, 20)}, 0.01, 2),
    "ceiling": Family(lambda x, k, h, f: f + 1 / (1 + (k / x) ** h), {"k": (0.1, 0.5), "h": (0.8, 2), "f": (0, 0.3)}),
    "floor": Family(lambda x, a, f: f + x**-a, {"a": (0.2, 0.8), "f": (0.5, 3)}),
    "n log n": Family(lambda x: x * np.log(2e4 * x), {}),
    "power": Family(lambda x, a: x**a, {"a": (-2, 2)}),
    "gentle power": Family(lambda x, a: x**a, {"a": (-0.3, -0.05)}),
    "broken": Family(
        lambda x, a, c, k, way: x**a * (1 + (x / k) ** 4) ** (np.sign(way) * c / 4),
        {"a": (-1, 1), "c": (0.3, 0.8), "k": (0.03, 0.2), "way": (-1, 1)},
    ),
    "warm-up": Family(
        lambda x, a, k: 3 + 5 / (1 + 100 * x) ** a + 2.5 / (1 + (x / k) ** 4),
        {"a": (0.4, 0.6), "k": (0.05, 0.15)},
        last=4,
        even=True,
        size=200,
    ),
}


@dataclass(frozen=True, eq=False)
class Drawn:
    """One curve's noisy rows, and those beyond them by which its forecast is scored."""

    constants: dict[str, float]
    x: Floats
    y: Floats
    new_x: Floats
    new_y: Floats


def _log_uniform(rng: np.random.Generator, between: Range) -> float:
    return float(np.exp(rng.uniform(*np.log(between))))


def draw(name: str, count: int, seed: int) -> Iterator[Drawn]:
    family, rng = FAMILIES[name], np.random.default_rng([seed, list(FAMILIES).index(name)])
    spaced = np.linspace if family.even else np.geomspace
    for _ in range(count):
        constants = {
            key: _log_uniform(rng, between) if key in _IN_LOGARITHM else rng.uniform(*between)
            for key, between in family.ranges.items()
        }
        size, noise = family.size or round(_log_uniform(rng, _SIZES)), rng.uniform(*_NOISES)
        x = np.append(spaced(family.first, 1, size), spaced(1, family.last, _HELD_OUT + 1)[1:]) + constants.get("d", 0)
        y = family.truth(x, **constants) * np.exp(noise * rng.normal(size=x.size))
        yield Drawn(constants, x[:size], y[:size], x[size:], y[size:])
