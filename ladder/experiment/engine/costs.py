"""The memory and time that jobs ask of a cluster."""

import math
from dataclasses import dataclass

from ladder.experiment.config.run import Run

_TABLE_BYTES = 2e8  # the least that a run is taken to need
_SAMPLE_COPIES = 3.5


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    bytes: float = _TABLE_BYTES

    def megabytes(self, threads: int = 1, attempt: int = 1) -> int:
        """For Snakemake and a worker for each thread. Each retry doubles it, as it does the minutes."""
        return 2 ** (attempt - 1) * math.ceil(600 + threads * (500 + 1.5 * self.bytes / 1e6))

    def minutes(self, attempt: int = 1) -> int:
        return 2 ** (attempt - 1) * math.ceil(10 + 3 * self.seconds / 60)


def estimate(run: Run) -> Cost:
    """Generous guesses for one core."""
    from ladder.gibbs import recursion, tilting  # Numba is slow to load

    depth, tables, plans = run.scales.depth, _TABLE_BYTES, run.task.planned().plans or ()
    seconds = 0.1 * depth + 1e-3 * depth**2 + (1e-6 + 5e-8 * depth if plans else 3e-5) * run.size
    for plan in plans:
        width, budget = plan.design.knots.size, plan.design.budget
        tables = max(tables, tilting.table_bytes(width, budget))
        seconds += 2e-6 * width * budget
        if recursion.affordable(width, budget):
            tables = max(tables, recursion.table_bytes(width, budget))
            seconds += 4e-8 * recursion.states(width, budget)
    return Cost(seconds * (2 + depth if run.settings.timing else 1), tables + _SAMPLE_COPIES * run.sample_bytes)
