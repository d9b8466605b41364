"""What the bounds say, each beside the quantity that it bounds."""

import numpy as np

from ladder.experiment.report.findings.overall import span
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.statistics import mean_of
from ladder.experiment.report.tables.runs import clipped_columns
from ladder.experiment.report.wording import between, counted
from ladder.theory.table import KINDS

ROUNDING = 1e-10  # of the untrained risk; a realizable class can be learned exactly
_NAMED = {
    "certificate": "The certificate, computed from each trained model,",
    "bound_corrected": "The corrected bound on the mean risk",
    "bound_eq24": "The paper's bound on the chained risk (eq. 24)",
    "bound_printed": "The paper's bound on the risk (eq. 29)",
}


def certificate(grid: Grid) -> str:
    if "certificate_covers" not in grid.summary:
        return ""
    values, covers = grid.column("certificate"), grid.column("certificate_covers")
    certified = np.isfinite(values)
    if not certified.any():
        return f"There is no certificate: it covers {covers[grid.done][0]}."
    kinds = set(covers[certified])
    what = kinds.pop() if len(kinds) == 1 else "an error that is named for each run in the table of bounds"
    confidence = 1 - max(run.settings.delta for run in grid.experiment.runs)
    sentence = (
        f"The certificate, a limit that holds with probability {100 * confidence:.6g}%, is {span(grid, values)}. "
        f"It is a limit on {what}"
    )
    measured = np.where(certified, grid.column("certificate_measured"), np.nan)
    sentence += f", which measures {span(grid, measured)}." if np.isfinite(measured).any() else "."
    if lacking := (grid.done & ~certified).sum():
        sentence += f" There is none for {counted(lacking, 'run')}."
    return sentence


def _margin(grid: Grid, name: str) -> str:
    """In the case where a bound is least: how far it lies above what it bounds, and whether it says anything."""
    bounded = KINDS[name].bounds if name in KINDS else "certificate_measured"
    bounds, measured, untrained = (mean_of(grid.values(each)) for each in (name, bounded, "risk_untrained"))
    known = np.isfinite(bounds) & (measured > ROUNDING * untrained)
    if not known.any():
        return ""
    line = min(np.flatnonzero(known.any(1)), key=lambda i: np.nanmedian(bounds[i]))
    ratios, case = bounds[line, known[line]] / measured[line, known[line]], grid.line_names()[line]
    sentence = f"{_NAMED[name]} is {between(ratios.min(), ratios.max())} times what it bounds"
    sentence += f" with {case}, where it is least." if case else "."
    if name == "certificate" and clipped_columns(grid):
        return sentence
    sentence += (
        f" It is below the risk before training at {(bounds[line] < untrained[line]).sum()} of "
        f"{counted(np.isfinite(bounds[line]).sum(), 'setting')}."
    )
    if name in KINDS and (unmet := grid.values(f"{name}_unmet")[line][known[line]] != "").any():
        sentence += f" Its conditions are not met at {unmet.any((-2, -1)).sum()} of them."
    return sentence


def margins(grid: Grid) -> list[str]:
    return list(filter(None, (_margin(grid, name) for name in _NAMED)))
