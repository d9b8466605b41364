"""What each run's certificate is a limit on, so that it is never shown as a limit on another error."""

import re

import numpy as np

from ladder.experiment.report.grid import Grid

_UNSHIFTED = " (not under test_distribution)"
_NOTHING = "nothing, as "
_RUNS_OWN = re.compile(r"(?<=clipped at )\d[\d.e+-]*, from [\d,]+ held-out samples")


def subjects(grid: Grid) -> np.ndarray:
    """In words, for each run; without the numbers in which runs of one kind differ. Empty if it has none."""
    if not grid.has("certificate"):
        return np.full(grid.done.size, "", object)
    covers = [_RUNS_OWN.sub("a cap fixed beforehand", each) for each in grid.column("certificate_covers")]
    return np.where(np.isfinite(grid.column("certificate")), np.array(covers, object), "")


def on_other_error(grid: Grid) -> np.ndarray:
    """Which runs have a certificate that is not a limit on their risk."""
    return np.array([each.removesuffix(_UNSHIFTED) not in ("", "the risk") for each in subjects(grid)])


def all_on_risk(grid: Grid) -> bool:
    return not on_other_error(grid).any()


def is_clipped(covers: str) -> bool:
    return "clipped" in covers


def why_none(grid: Grid) -> np.ndarray:
    """For each finished run that has no certificate."""
    lacking = grid.done & ~np.isfinite(grid.column("certificate"))
    reasons = [each.removeprefix(_NOTHING).removesuffix(_UNSHIFTED) for each in grid.column("certificate_covers")]
    return np.array(reasons, object)[lacking]
