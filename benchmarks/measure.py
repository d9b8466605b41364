"""Timing, goals and tables."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ladder.experiment.report.export import as_text, markdown


@dataclass(frozen=True)
class Goal:
    what: str
    value: float
    least: float = -math.inf
    most: float = math.inf

    @property
    def met(self) -> bool:
        return bool(self.least <= self.value <= self.most)

    def __str__(self) -> str:
        limits = [
            f"at {name} {end:g}" for name, end in (("least", self.least), ("most", self.most)) if abs(end) < math.inf
        ]
        return f"{'met   ' if self.met else 'MISSED'} {self.what}: {self.value:.3g} ({' and '.join(limits)})"


def race(*works: Callable[[], object], rounds: int = 5, clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """The best time of each. They take turns, so that a busy spell slows them all alike."""
    best = [math.inf] * len(works)
    for _ in range(rounds):
        for i, work in enumerate(works):
            start = clock()
            work()
            best[i] = min(best[i], clock() - start)
    return best


def show(title: str, table: pd.DataFrame) -> None:
    print(f"{title}\n\n{markdown(as_text(table, digits=3))}", flush=True)


def keep(table: pd.DataFrame, name: str) -> None:
    """Beside the benchmarks, where the docs point."""
    table.to_csv(Path(__file__).parent / "results" / f"{name}.csv", index=False, float_format="%.3g")


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))
