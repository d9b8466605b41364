"""An experiment's runs gathered along the swept keys."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ladder.experiment.config import Experiment
from ladder.experiment.stages.sheet import RunFiles, Sheet
from ladder.storage import netcdf
from ladder.storage.netcdf import Variable
from ladder.theory.table import KINDS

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
    "certificate_covers",
)


def _read_run(each: RunFiles) -> dict[str, Variable]:
    run, status = each.run, each.status
    values = {
        "run_id": Variable((), run.run_id, "the run's folder under runs/"),
        "status": Variable((), status, "done, failed or incomplete"),
    }
    if run.rows:
        values["rows_used"] = Variable((), run.rows.used, "rows of the file with both x and y")
        values["rows_skipped"] = Variable((), run.rows.skipped, "rows of the file with x or y missing")
    if status == "done":
        return values | netcdf.read(each.evaluation, "evaluation") | netcdf.read(each.bounds, "bounds")
    # The main columns are there even if no run has finished.
    measured = ("error_heldout",) if run.rows else ("risk", "risk_untrained", "chained_risk")
    return values | {
        name: Variable((), math.nan, name) for name in (*measured, "bound_printed", "bound_corrected", "certificate")
    }


def _gather(
    name: str, rows: Sequence[dict[str, Variable]], sizes: dict[str, int]
) -> tuple[tuple[str, ...], np.ndarray, str]:
    """One value from every run, with NaN or empty text where a run lacks it or has fewer levels."""
    present = [(i, row[name]) for i, row in enumerate(rows) if name in row]
    example = max((variable for _, variable in present), key=lambda variable: len(variable.long_name))
    textual = np.asarray(example.values).dtype.kind in "UO"
    shape = (len(rows), *(sizes[dim] for dim in example.dims))
    table = np.full(shape, "", object) if textual else np.full(shape, np.nan)
    for i, variable in present:
        place: tuple[Any, ...] = (i, *map(slice, np.shape(variable.values)))
        table[place] = np.asarray(variable.values).tolist()
    return example.dims, table, example.long_name


def summarise(sheet: Sheet) -> xr.Dataset:
    experiment = sheet.experiment
    rows = [_read_run(each) for each in sheet.runs]
    sizes = {"level": max(run.scales.depth for run in experiment.runs)}
    sizes |= {
        dim: size
        for row in rows
        for each in row.values()
        for dim, size in zip(each.dims, np.shape(each.values), strict=True)
        if dim != "level"
    }
    dims, shape = (
        tuple(axis.name for axis in experiment.axes),
        tuple(len(axis.points) for axis in experiment.axes),
    )

    coords: dict[str, Any] = {"level": ("level", np.arange(1, sizes["level"] + 1), {"long_name": "level k"})}
    for axis in experiment.axes:
        for name, labels in {axis.name: axis.labels, **axis.columns}.items():
            coords[name] = (axis.name, labels, {"long_name": f"swept: {name}"})
    variables = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        if name == "peer":
            peer = next(row[name] for row in rows if name in row)
            coords[name] = (name, peer.values, {"long_name": peer.long_name})
        elif name != "level":
            own, table, long_name = _gather(name, rows, sizes)
            variables[name] = (dims + own, table.reshape(shape + table.shape[1:]), {"long_name": long_name})
    return xr.Dataset(variables, coords, netcdf.attributes("summary", experiment.shared_settings))


def run_table(summary: xr.Dataset, experiment: Experiment) -> pd.DataFrame:
    """A row for each run: its swept keys, then every value that it has only one of."""
    names = [str(name) for name, each in summary.data_vars.items() if each.ndim == len(experiment.axes)]
    names.sort(key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))
    columns = {name: summary[name].to_numpy().ravel() for name in names}
    if "error_peer" in summary:
        columns |= {
            f"error of {peer}": summary["error_peer"].sel(peer=peer).to_numpy().ravel()
            for peer in summary["peer"].to_numpy()
        }
    return pd.DataFrame(experiment.swept()).assign(**columns)


def level_table(summary: xr.Dataset, experiment: Experiment, runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each level of each finished run; `runs` is the `run_table`."""
    if "level_count" not in summary:
        return runs[[*experiment.swept_keys, "run_id"]].head(0)
    levels = summary.sizes["level"]
    names = [str(name) for name, each in summary.data_vars.items() if each.dims[len(experiment.axes) :] == ("level",)]
    keys = runs[[*experiment.swept_keys, "run_id"]]
    table = keys.loc[keys.index.repeat(levels)].assign(
        level=np.tile(summary["level"], len(keys)),
        **{name: summary[name].to_numpy().ravel() for name in names},
    )
    return table[table["level_count"].notna()]


def bound_table(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    rows = []
    for run in runs[runs["status"] == "done"].to_dict("records"):
        own = {key: run[key] for key in (*keys, "run_id")}
        for name, kind in KINDS.items() if "risk" in run else ():
            found = {
                "value": run[name],
                "on": f"the mean {kind.bounds.replace('_', ' ')}",
                "measured": run[kind.bounds],
            }
            rows.append(
                own | {"bound": kind.title, **found, "conditions_not_met": run[f"{name}_unmet"], "caveat": kind.caveat}
            )
        found = {
            "value": run["certificate"],
            "on": run["certificate_covers"],
            "measured": run.get("risk", run.get("error_heldout")),
        }
        rows.append(own | {"bound": "Certificate", **found, "conditions_not_met": "", "caveat": ""})
    return pd.DataFrame(rows)
