"""The tables with rows for each run: its values, its bounds and its levels."""

from collections import Counter

import numpy as np
import pandas as pd

from ladder.experiment.report import certificates
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import PEER_COLUMNS, by_peer, has_exponents, peer_column, peer_values
from ladder.experiment.report.summary import LABELS
from ladder.experiment.report.tables.table import Table, View, after_swept, intervals, swept_view, value_columns
from ladder.theory.table import KINDS
from ladder.wording import giving_way

_FIRST = (
    "run_id",
    "status",
    "risk",
    "risk_untrained",
    "chained_risk",
    "error_heldout",
    "bound_printed",
    "bound_printed_unmet",
    "bound_corrected",
    "bound_corrected_unmet",
    "certificate",
    "certificate_holdout",
    "certificate_gain",
    "certificate_covers",
)
_MAIN_COLUMNS = (
    "risk",
    "risk_untrained",
    "risk_shifted",
    "risk_new_scales",
    "error_heldout",
    "error_relative_heldout",
    "coverage_heldout",
    "error_forecast",
    "coverage_forecast",
    "share_served",
)
_BOUND_HEADINGS = {
    "value": "its value",
    "measured": "measured value",
    "on": "it is a bound on",
    "conditions_not_met": "conditions that this run does not meet",
    "caveat": "caveat",
}
_LEVEL_HEADINGS = {
    "level_count": "training samples",
    "risk_by_scale": "risk in the scale",
    "rows_heldout_by_scale": "held-out rows",
    "error_heldout_by_scale": "held-out error",
}
_LAYER_HEADINGS = {
    "level_width": "width τ",
    "level_radius": "radius ρ",
    "level_temperature": "temperature λ",
    "level_log_size": "log size of the set",
}
_THEORY_HEADINGS = {
    "level_log_partition": "log Z",
    "level_information": "information ι",
    "level_lipschitz": "rung's Lipschitz constant",
    "level_lipschitz_bound": "Theorem 1's Lipschitz bound",
    "level_smoothness": "rung's smoothness",
    "level_smoothness_bound": "Theorem 1's smoothness bound",
}


def _with_dims(grid: Grid, dims: tuple[str, ...]) -> dict[str, np.ndarray]:
    return {name: part.values for name, part in grid.summary.items() if part.dims == dims and name not in LABELS}


def run_values(grid: Grid) -> dict[str, np.ndarray]:
    """Every value that a run has only one of, and then each peer's."""
    single = _with_dims(grid, ())
    columns = {name: single[name] for name in _FIRST if name in single} | single
    for name in PEER_COLUMNS:
        columns |= {peer_column(name, peer): values for peer, values in peer_values(grid, name).items()}
    return columns


def main_columns(grid: Grid) -> list[str]:
    top = ["risk_top", "risk_top_untrained"] if "top" in grid.experiment.show else []
    return [*_MAIN_COLUMNS[:2], *top, *_MAIN_COLUMNS[2:]]


def certificate_columns(grid: Grid) -> dict[str, str]:
    """With their headings. A certificate of anything but the risk comes with the value of what it is a limit on."""
    other = certificates.on_other_error(grid)
    if not other.any():
        return {"certificate": "certificate of the risk"}
    clipped = all("clipped" in subject for subject in certificates.subjects(grid) if subject)
    subject = "a clipped error" if clipped else "the error named under Bounds"
    return {"certificate": f"certificate of {subject}", "certificate_measured": "that error, measured"}


def run_table(grid: Grid, printed: View | None = None) -> Table:
    swept, frame = grid.swept(np.arange(grid.done.size)), pd.DataFrame(run_values(grid))
    values = value_columns(frame, ["status", *main_columns(grid)]) | value_columns(frame, certificate_columns(grid))
    if has_exponents(grid):
        values |= value_columns(frame, {"exponent_last": "exponent at the end"})
        values["its 90% interval"] = intervals(frame["exponent_last_lower"], frame["exponent_last_upper"])
    values |= value_columns(frame, ["rows_heldout", "rows_used", "rows_skipped", "run_id"])
    caption = "A row for each run. As LaTeX it has a row for each setting, with means ± standard errors over any seeds."
    return Table("summary", "Runs", caption, after_swept(swept, frame), View(swept_view(grid, swept), values), printed)


def left_out_table(grid: Grid) -> Table:
    """For the page alone: summary.nc has each run's reasons."""
    reasons: Counter[tuple[str, str]] = Counter()
    if "peer_left_out" in grid.summary:
        for of_run in grid.column("peer_left_out"):
            reasons.update(pair for pair in zip(grid.summary["peer"].values, of_run, strict=True) if pair[1])
    frame = pd.DataFrame([(*pair, runs) for pair, runs in reasons.items()], columns=["regressor", "reason", "runs"])
    caption = "Other regressors that could not serve these samples, and so are in no comparison."
    return Table("left_out", "Regressors left out", caption, frame, View({}, value_columns(frame, frame.columns)))


def bound_table(grid: Grid) -> Table:
    done = np.flatnonzero(grid.done)

    def rows(title: str, name: str, on: object, measured: str, unmet: object = "", caveat: str = "") -> pd.DataFrame:
        columns = {
            "run_id": grid.column("run_id")[done],
            "bound": title,
            "value": grid.column(name)[done],
            "on": on,
            "measured": grid.column(measured)[done],
            "conditions_not_met": unmet,
            "caveat": caveat,
        }
        return pd.DataFrame(columns, index=done)

    parts = []
    if grid.has("risk"):
        for name, kind in KINDS.items():
            on, unmet = f"the mean {kind.bounds.replace('_', ' ')}", grid.column(f"{name}_unmet")[done]
            parts.append(rows(kind.title, name, on, kind.bounds, unmet, kind.caveat))
    covers = grid.column("certificate_covers")[done]
    parts.append(rows("Certificate", "certificate", covers, "certificate_measured"))
    if grid.has("certificate_holdout"):
        on_held_out = np.where(np.isfinite(grid.column("certificate")[done]), covers, "a clipped error on new labels")
        parts.append(rows("Held-out bound", "certificate_holdout", on_held_out, "certificate_measured"))
    if grid.has("certificate_gain"):
        on, caveat = "the mean of h_0's error less the model's, clipped", "a lower bound; measured without the clip"
        parts.append(rows("Certified gain", "certificate_gain", on, "certificate_gain_measured", caveat=caveat))
    frame = pd.concat(parts).sort_index(kind="stable")
    swept = grid.swept(frame.index.to_numpy())
    keys = swept_view(grid, swept) | value_columns(frame, ["bound"])
    caption = (
        "Each bound beside the measured value of what it bounds. A bound promises nothing where a condition is not "
        "met, and it is empty where its formula is not finite and positive."
    )
    printed = {name: _BOUND_HEADINGS[name] for name in ("value", "measured", "on", "conditions_not_met")}
    views = (View(keys, value_columns(frame, headings)) for headings in (_BOUND_HEADINGS, printed))
    return Table("bounds", "Bounds", caption, after_swept(swept, frame), *views)


def level_table(grid: Grid) -> Table:
    runs, levels = np.nonzero(np.isfinite(grid.column("level_count")).reshape(grid.done.size, -1))
    peers = {
        peer_column(measure, peer): values
        for measure, name in (("risk", "risk_by_scale_peer"), ("error_heldout", "error_peer_by_scale"))
        for peer, values in by_peer(grid, name).items()
    }
    columns = {name: values[runs, levels] for name, values in (_with_dims(grid, ("level",)) | peers).items()}
    swept = grid.swept(runs)
    frame = pd.DataFrame({"run_id": grid.column("run_id")[runs], "level": levels + 1} | columns)
    keys = swept_view(grid, swept)
    keys |= value_columns(frame, {"level": giving_way("level", keys)})
    caption = "A row for each level of each finished run."
    if "rows_heldout_by_scale" in frame:
        caption += " A held-out row beyond either end counts in the nearest scale."
    layered = grid.told_target.any()
    printed = _LEVEL_HEADINGS | (_LAYER_HEADINGS if layered else {})
    on_page = printed | {name: name for name in peers} | (_THEORY_HEADINGS if layered else {})
    exponents = {}
    if has_exponents(grid):
        exponents = value_columns(frame, {"exponent_x_by_scale": "median x", "exponent_by_scale": "exponent there"})
        exponents["its 90% interval"] = intervals(frame["exponent_lower_by_scale"], frame["exponent_upper_by_scale"])
    views = (View(keys, value_columns(frame, headings) | exponents) for headings in (on_page, printed))
    return Table("levels", "Levels", caption, after_swept(swept, frame), *views)
