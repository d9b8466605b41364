"""What an experiment's runs are judged by, and what that is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ladder.arrays import Floats
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.statistics import mean_of
from ladder.fitting.measures import RELATIVE_FROM, spans_scales
from ladder.wording import listed

ROUNDING = 1e-11  # of the untrained risk; a realizable class can be learned exactly
H_0_ALONE = "h_0 alone"
_MOVED = 1.1  # a ratio of untrained risks from which two settings count as different problems
FEW_PEERS = 3  # drawn in a figure, of a set that the config did not choose
_MOST_CHOSEN_PEERS = 6
# For each measure: the peers' values of it, and how the tables start the name of a peer's column.
PEER_COLUMNS = {
    "risk": ("risk_peer", "risk of"),
    "risk_top": ("risk_top_peer", "top scale's risk of"),
    "risk_shifted": ("risk_shifted_peer", "shifted risk of"),
    "error_forecast": ("error_forecast_peer", "forecast error of"),
    "error_heldout": ("error_peer", "error of"),
    "error_relative_heldout": ("error_relative_peer", "relative error of"),
}


@dataclass(frozen=True, eq=False)
class Measure:
    """Every array has a value for each run. Lower is better."""

    column: str
    words: str
    meaning: str
    values: Floats
    untrained: Floats | None = None
    peers: dict[str, Floats] = field(default_factory=dict)


def by_peer(grid: Grid, name: str) -> dict[str, Floats]:
    """The runs' values for each peer that has any."""
    if not grid.has(name):
        return {}
    every = zip(grid.summary["peer"].values.tolist(), np.moveaxis(grid.column(name), 1, 0), strict=True)
    return {peer: values for peer, values in every if np.isfinite(values).any()}


def peer_values(grid: Grid, column: str) -> dict[str, Floats]:
    """The peers' values of the measure in that column."""
    return by_peer(grid, PEER_COLUMNS[column][0])


def peer_column(column: str, peer: str) -> str:
    return f"{PEER_COLUMNS[column][1]} {peer}"


def peers_to_draw(grid: Grid, judged_by: Sequence[Measure]) -> list[str]:
    """All of a few that the config names. Otherwise those most often the best, and after them the best on average."""
    names = list(dict.fromkeys(peer for measure in judged_by for peer in measure.peers))
    chosen = all(not isinstance(run.settings.peers, bool) or not run.settings.peers for run in grid.experiment.runs)
    if len(names) <= (_MOST_CHOSEN_PEERS if chosen else FEW_PEERS):
        return names
    absent = np.full(grid.done.size, np.nan)
    values = np.array([[measure.peers.get(peer, absent)[grid.by_setting] for measure in judged_by] for peer in names])
    means = mean_of(values).reshape(len(names), -1)
    ranks = means[:, np.isfinite(means).any(0)].argsort(0).argsort(0)
    return [names[index] for index in np.lexsort((ranks.mean(1), -(ranks == 0).sum(1)))[:FEW_PEERS]]


def told_target(grid: Grid) -> str:
    """For the caption of anything that shows peers."""
    if "peer" not in grid.summary or not grid.told_target.any():
        return ""
    presets = dict.fromkeys(grid.experiment.runs[index].settings.preset for index in np.flatnonzero(grid.told_target))
    return f" Under {listed(list(presets))} the ladder is told the target, and the other regressors are not."


def moves(untrained: Floats) -> bool:
    """Whether these settings' errors before training differ, so that their errors after it cannot be compared."""
    known = untrained[np.isfinite(untrained)]
    return bool(known.size and known.max() > _MOVED * known.min())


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
        has_map = any(run.columns > 1 for run in grid.experiment.runs)
        meaning = "the mean distance from the true map" if has_map else "the mean absolute error against the true curve"
        return Measure("risk", "risk", meaning, risk, untrained, peer_values(grid, "risk"))
    if grid.has("risk"):
        meaning = "the mean absolute error against the true curve where that is known, and else on held-out rows"
        return Measure("error", "error", meaning, np.where(np.isnan(risk), held_out, risk))
    relative = "error_relative_heldout"
    if _all_have(grid, relative) and np.median(grid.column("y_decades")[grid.done]) >= RELATIVE_FROM:
        meaning = "the mean of |log(prediction/y)| on rows kept out of the fit, so 0.1 is about 10%"
        peers = peer_values(grid, relative)
        return Measure(relative, "relative error", meaning, grid.column(relative), peers=peers)
    meaning = "the mean absolute error on rows kept out of the fit"
    return Measure("error_heldout", "held-out error", meaning, held_out, peers=peer_values(grid, "error_heldout"))


def _other_risk(grid: Grid, column: str, words: str, meaning: str) -> Measure | None:
    if not grid.has(column):
        return None
    untrained = grid.column(f"{column}_untrained") if grid.has(f"{column}_untrained") else None
    return Measure(column, words, meaning, without_rounding(grid, column), untrained, peer_values(grid, column))


def top_measure(grid: Grid) -> Measure | None:
    return _other_risk(grid, "risk_top", "risk on the top scale", "the risk given that x lies in the largest scale")


def has_exponents(grid: Grid) -> bool:
    """Whether the runs are on a file whose x varies enough for an exponent to tell a reader anything."""
    if not (grid.on_file and grid.has("exponent_last")):
        return False
    places = np.c_[grid.column("exponent_x_by_scale"), grid.column("exponent_last_x")]
    for x, run in zip(places, grid.experiment.runs, strict=True):
        if np.isfinite(x).any() and spans_scales(x[np.isfinite(x)], run.settings.origin[0]):
            return True
    return False


def measures(grid: Grid) -> list[Measure]:
    """The main one, and then the others that the experiment asks about."""
    shifted = _other_risk(grid, "risk_shifted", "shifted risk", "the risk when x comes from the test distribution")
    beyond = _other_risk(grid, "error_forecast", "forecast error", "the mean absolute error beyond the scales")
    others = [
        top_measure(grid) if "top" in grid.experiment.show else None,
        shifted,
        beyond if beyond and (beyond.peers or grid.varied) else None,  # else there is nothing to compare it with
    ]
    return [main_measure(grid), *filter(None, others)]
