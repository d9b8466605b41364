"""An experiment's tables: every value for programs, and a choice of them in words for people."""

from collections.abc import Callable

from ladder.experiment.report.grid import Grid
from ladder.experiment.report.tables.over_seeds import difference_table, mean_table, paper_view, rate_table
from ladder.experiment.report.tables.runs import bound_table, level_table, run_table
from ladder.experiment.report.tables.table import Table

# Those that config/outputs.py names.
TABLES: dict[str, Callable[[Grid], Table]] = {
    "means": mean_table,
    "differences": difference_table,
    "rates": rate_table,
    "bounds": bound_table,
    "levels": level_table,
}


def summary_table(grid: Grid) -> Table:
    return run_table(grid, printed=paper_view(grid))
