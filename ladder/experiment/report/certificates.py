"""What the runs' certificates say. Each is named with what it bounds, and never shown as a limit on another error."""

import re

import numpy as np

from ladder.experiment.report.grid import Grid
from ladder.wording import counted

_UNSHIFTED = " (not under test_distribution)"
_CAP_AND_COUNT = re.compile(r"clipped at \d[\d.e+-]*, from [\d,]+ held-out samples")


def subjects(grid: Grid) -> np.ndarray:
    """In words, for each run; without the numbers in which runs of one kind differ. Empty if it has none."""
    if not grid.has("certificate"):
        return np.full(grid.done.size, "", object)
    covers = [_CAP_AND_COUNT.sub("clipped at a cap", words) for words in grid.column("certificate_covers")]
    return np.where(np.isfinite(grid.column("certificate")), np.array(covers, object), "")


def on_other_error(grid: Grid) -> np.ndarray:
    """Which runs have a certificate that is not a limit on their risk."""
    return np.array([subject.removesuffix(_UNSHIFTED) not in ("", "the risk") for subject in subjects(grid)])


def _confidence(grid: Grid) -> str:
    return f"probability {100 * (1 - max(run.settings.delta for run in grid.experiment.runs)):.6g}%"


def proof(grid: Grid) -> str:
    """The report's one test of whether training helped.

    It is for methods that are told the target. The others start from a guess, and to beat that shows nothing.
    """
    tested = grid.told_target & np.isfinite(grid.column("certificate_gain"))
    if not tested.any():
        return ""
    measured = (grid.column("certificate_gain_measured") > 0) & (grid.column("risk") < grid.column("risk_untrained"))
    proven = tested & measured & (grid.column("certificate_gain") > 0)
    if not proven.any():
        return "Held-out samples do not prove that training helped."
    runs = f" in {proven.sum():,} of {counted(tested.sum(), 'run')}" if grid.done.size > 1 else ""
    if tested.sum() < grid.done.sum():
        runs += " that are told the target"
    return (
        f"Held-out samples prove that training helped{runs}: with {_confidence(grid)}, the mean clipped gain over h_0 "
        "is above 0."
    )


def limit(grid: Grid) -> str:
    """Of the certificates that bound the risk itself. Any other is left to the tables, beside what it bounds."""
    named = subjects(grid)
    on_risk = (named != "") & ~on_other_error(grid)
    if not on_risk.any():
        return ""
    runs = "" if on_risk.sum() == grid.done.sum() else f" in {counted(on_risk.sum(), 'run')}"
    value = grid.span(np.where(on_risk, grid.column("certificate"), np.nan))
    subject = max(named[on_risk], key=len)
    return f"The certificate of {subject} is {value}{runs}: an upper limit that holds with {_confidence(grid)}."
