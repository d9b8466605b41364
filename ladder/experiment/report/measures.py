"""What an experiment's runs are judged by, and what that is compared with."""

from dataclasses import dataclass, field

import numpy as np

from ladder.arrays import Floats
from ladder.experiment.report.grid import Grid
from ladder.experiment.stages.errors import RELATIVE_FROM
from ladder.experiment.stages.exponents import spans_scales

ROUNDING = 1e-10  # of the untrained risk; a realizable class can be learned exactly
PEER_COLUMNS = {"risk_peer": "risk of", "error_peer": "error of", "error_relative_peer": "relative error of"}


@dataclass(frozen=True, eq=False)
class Measure:
    """Every array has a value for each run. Lower is better."""

    column: str
    words: str
    meaning: str
    values: Floats
    untrained: Floats | None = None
    peers: dict[str, Floats] = field(default_factory=dict)


def peer_values(grid: Grid, name: str) -> dict[str, Floats]:
    if not grid.has(name):
        return {}
    return dict(zip(grid.summary["peer"].values.tolist(), grid.column(name).T, strict=True))


def _all_have(grid: Grid, name: str) -> bool:
    return grid.has(name) and bool(np.isfinite(grid.column(name)[grid.done]).all())


def without_rounding(grid: Grid, name: str) -> Floats:
    """The column of risks, with 0 for those that are only floating point's error."""
    risks = grid.column(name)
    return np.where(risks < ROUNDING * grid.column("risk_untrained"), 0.0, risks)


def main_measure(grid: Grid) -> Measure:
    risk, held_out = without_rounding(grid, "risk"), grid.column("error_heldout")
    if _all_have(grid, "risk") or not (grid.has("error_heldout") or grid.on_file):
        untrained = grid.column("risk_untrained") if grid.has("risk_untrained") else None
        meaning = "the mean absolute error against the true curve"
        return Measure("risk", "risk", meaning, risk, untrained, peer_values(grid, "risk_peer"))
    if grid.has("risk"):
        meaning = "the mean absolute error against the true curve where that is known, and else on held-out rows"
        return Measure("error", "error", meaning, np.where(np.isnan(risk), held_out, risk))
    relative = "error_relative_heldout"
    if _all_have(grid, relative) and np.median(grid.column("y_decades")[grid.done]) >= RELATIVE_FROM:
        meaning = "the mean of |log(prediction/y)| on rows kept out of the fit, so 0.1 is about 10%"
        peers = peer_values(grid, "error_relative_peer")
        return Measure(relative, "relative error", meaning, grid.column(relative), peers=peers)
    meaning = "the mean absolute error on rows kept out of the fit"
    return Measure("error_heldout", "held-out error", meaning, held_out, peers=peer_values(grid, "error_peer"))


def shifted_measure(grid: Grid) -> Measure | None:
    if not grid.has("risk_shifted"):
        return None
    meaning = "the risk when x comes from the test distribution"
    shifted, untrained = without_rounding(grid, "risk_shifted"), grid.column("risk_shifted_untrained")
    return Measure("risk_shifted", "shifted risk", meaning, shifted, untrained)


def has_exponents(grid: Grid) -> bool:
    """Whether the runs are on a file whose x varies enough for an exponent to tell a reader anything."""
    if not (grid.on_file and grid.has("exponent_last")):
        return False
    places = np.c_[grid.column("exponent_x_by_scale"), grid.column("exponent_last_x")]
    runs = zip(places, grid.experiment.runs, strict=True)
    return any(spans_scales(own, run.settings.origin[0]) for x, run in runs if (own := x[np.isfinite(x)]).size)


def measures(grid: Grid) -> list[Measure]:
    shifted = shifted_measure(grid)
    return [main_measure(grid), *([shifted] if shifted else [])]
