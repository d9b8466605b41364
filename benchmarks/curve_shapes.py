"""Generated curves of the kinds that people fit, with random constants, designs and noise."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats

# Functions of x, which runs from 1 over one to three decades; of a place m inside that range; and of a power p.
SHAPES: dict[str, Callable[[Floats, float, float], Floats]] = {
    "rising power": lambda x, m, p: x**p,
    "falling power": lambda x, m, p: x**-p,
    "power with floor": lambda x, m, p: 1 + (x / m) ** (-p / 2),
    "power with offset": lambda x, m, p: 1 + (x / m) ** p,
    "broken power": lambda x, m, p: x**p * (1 + (x / m) ** 3) ** (-p / 5),
    "Hill": lambda x, m, p: 1 / (1 + (m / x) ** p),
    "saturation": lambda x, m, p: -np.expm1(-p * x / (4 * m)),
    "logarithm": lambda x, m, p: np.log1p(p * x),
    "shifted power": lambda x, m, p: (x - 0.8) ** p,
    "stretched growth": lambda x, m, p: np.exp(p * (x / m) ** 0.4),
    "peak": lambda x, m, p: x**p / (1 + (x / m) ** (2 * p)),
    "wavy power": lambda x, m, p: x**p * (1 + 0.15 * np.sin(2 * np.log(x / m))),
}
SIZES = (8, 15, 30, 100, 400)
NOISES = (0.003, 0.02, 0.1)


@dataclass(frozen=True, eq=False)
class Generated:
    shape: str
    truth: Callable[[Floats], Floats]
    x: Floats
    y: Floats
    noise: float

    def exponent(self, x: Floats) -> Floats:
        step = 1e-5
        return np.log(self.truth(x * np.exp(step)) / self.truth(x * np.exp(-step))) / (2 * step)


def _generate(shape: str, size: int, rng: np.random.Generator) -> Generated:
    top = 10 ** rng.uniform(1, 3)
    middle, power, noise = top ** rng.uniform(0.3, 0.7), rng.uniform(0.5, 2), float(rng.choice(NOISES))
    designs = (np.geomspace(1, top, size), np.linspace(1, top, size), np.sort(top ** rng.uniform(size=size)))
    x = designs[rng.integers(len(designs))]

    def truth(at: Floats) -> Floats:
        return SHAPES[shape](at, middle, power)

    return Generated(shape, truth, x, truth(x) * np.exp(noise * rng.normal(size=size)), noise)


def generate(seed: int, repeats: int) -> Iterator[Generated]:
    rng = np.random.default_rng(seed)
    for shape in SHAPES:
        for size in SIZES * repeats:
            yield _generate(shape, size, rng)
