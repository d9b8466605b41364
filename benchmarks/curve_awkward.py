"""Small awkward tables, and the ways in which an answer to one can be absurd."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import ladder
from benchmarks.measure import Goal, show
from ladder.arrays import Floats

MOST_EXCURSION = 1.0  # how far a prediction among the data may lie outside the labels' range, over that range's width
MOST_WIDTH = 100.0  # of an interval at a training point, over the same width
_COUNT, _SEED = 5000, 1  # the model was developed on the tables of seed 0

Rng = np.random.Generator

# Each gives `size` values of x.
LAYOUTS: dict[str, Callable[[Rng, int], Floats]] = {
    "even": lambda rng, size: np.linspace(1, 10, size),
    "from zero": lambda rng, size: np.arange(size, dtype=float),
    "decades": lambda rng, size: 10 ** rng.uniform(0, rng.uniform(1, 7), size),
    "clusters": lambda rng, size: rng.choice(10 ** rng.uniform(0, 4, 3), size) * rng.uniform(1, 1.1, size),
    "gap": lambda rng, size: rng.uniform(1, 3, size) * rng.choice([1, 10 ** rng.uniform(0.7, 3)], size),
    "distant": lambda rng, size: np.append(
        rng.uniform(1, rng.choice([1.1, 2, 10]), size - 1), 10 ** rng.uniform(1.5, 6)
    ),
    "near zero": lambda rng, size: np.append(rng.choice([0, 10 ** rng.uniform(-9, -2)]), rng.uniform(1, 10, size - 1)),
    "doses": lambda rng, size: np.resize(np.append(0, 3.0 ** np.arange(rng.integers(3, 8))), size),
    "both signs": lambda rng, size: rng.normal(size=size) * 10 ** rng.uniform(0, rng.uniform(0, 2), size),
}
# Functions of u, which is |x| over one of its middle values, and of a power p.
SHAPES: dict[str, Callable[[Floats, float], Floats]] = {
    "power": lambda u, p: u ** (p / 2),
    "line": lambda u, p: p + u,
    "fall to zero": lambda u, p: 1 / (1 + u ** (2 * p)),
    "rise to a plateau": lambda u, p: 1 - 1 / (1 + u ** (2 * p)),
    "decay": lambda u, p: np.exp(-p * u),
    "hump": lambda u, p: u**p / (1 + u ** (2 * p)),
    "hinge": lambda u, p: np.maximum(u - 1, 0),
    "step": lambda u, p: p - 1 + (u > 1),
    "logarithm": lambda u, p: np.log(u + 0.01),
}
# Each takes the curve's values, whose largest size is 1, and a noise level.
NOISES: dict[str, Callable[[Rng, Floats, float], Floats]] = {
    "proportional": lambda rng, y, level: y * np.exp(level * rng.normal(size=y.size)),
    "even": lambda rng, y, level: y + level * rng.normal(size=y.size),
    "folded": lambda rng, y, level: np.abs(y + level * rng.normal(size=y.size)),
    "rounded": lambda rng, y, level: np.round(y + level * rng.normal(size=y.size), 2),
    "counts": lambda rng, y, level: rng.poisson(np.abs(y) / level) * level,
}


@dataclass(frozen=True, eq=False)
class Table:
    kind: str
    x: Floats
    y: Floats
    truth: Floats  # at the places `between`

    @property
    def between(self) -> Floats:
        """Seven places in each gap between neighbouring x, and as many more on a log axis where there is one."""
        x, shares = np.unique(self.x), np.linspace(0, 1, 9)[:, None]
        positive = np.log(x[x > 0])
        logarithmic = np.exp(positive[:-1] + shares[1:-1] * np.diff(positive))
        return np.append(x[:-1] + shares * np.diff(x), logarithmic)

    def excursion(self, values: Floats) -> float:
        return float(np.maximum(values - self.y.max(), self.y.min() - values).max() / np.ptp(self.y))


def tables(count: int, seed: int) -> Iterator[Table]:
    """Of 5 to 50 rows. Their labels vary, and their true curves keep within half of the limit on predictions."""
    rng = np.random.default_rng(seed)
    while count:
        layout, shape, noise = (str(rng.choice(list(each))) for each in (LAYOUTS, SHAPES, NOISES))
        x = LAYOUTS[layout](rng, round(5 * 10 ** rng.uniform()))
        middle, power = np.quantile(np.abs(x[x != 0]), rng.uniform(0.2, 1)), rng.uniform(0.5, 3)
        at_rows, between = (SHAPES[shape](np.abs(at) / middle, power) for at in (x, Table("", x, x, x).between))
        unit = np.abs(at_rows).max() or 1.0
        y = NOISES[noise](rng, at_rows / unit, 10 ** rng.uniform(-3, -0.7))
        table = Table(f"{layout}, {shape}, {noise}", x, y, between / unit)
        if np.ptp(y) > 0 and table.excursion(between / unit) < MOST_EXCURSION / 2:
            count -= 1
            yield table


def absurdity(table: Table) -> tuple[float, float]:
    """The fit's greatest excursion, and its widest interval at a training point."""
    fitted = ladder.LadderRegressor().fit(table.x, table.y)
    lower, upper = fitted.predict_interval(table.x, 0.9)
    return table.excursion(fitted.predict(table.between)), float((upper - lower).max() / np.ptp(table.y))


def run() -> Iterator[Goal]:
    rows, failures = [], 0
    for table in tables(_COUNT, _SEED):
        try:
            rows.append((table.kind.partition(",")[0], *absurdity(table)))
        except (ValueError, ArithmeticError) as error:
            print(f"{table.kind}: {error!r}")
            failures += 1
    found = pd.DataFrame(rows, columns=["layout", "excursion", "interval"]).fillna(np.inf)
    show(f"The worst of {_COUNT:,} tables, in widths of the labels' range", found.groupby("layout").max().reset_index())
    yield Goal("awkward tables: failures", failures, most=0)
    yield Goal("awkward tables: the greatest excursion", found["excursion"].max(), most=MOST_EXCURSION)
    yield Goal("awkward tables: the widest interval", found["interval"].max(), most=MOST_WIDTH)
