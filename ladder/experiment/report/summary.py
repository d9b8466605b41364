"""An experiment's runs gathered along the swept keys."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ladder.experiment.config import Experiment
from ladder.experiment.config.settings import KEYS
from ladder.experiment.engine.freshness import stale_outputs
from ladder.experiment.engine.plan import RunJobs, Sheet
from ladder.storage import netcdf
from ladder.storage.netcdf import Variable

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


def _read_run(each: RunJobs, status: str) -> dict[str, Variable]:
    run = each.run
    values = {
        "run_id": Variable((), run.run_id, "the run's folder under runs/"),
        "status": Variable((), status, "done, failed or incomplete"),
    }
    if run.rows:
        values["rows_used"] = Variable((), run.rows.used, "rows of the file with both x and y")
        values["rows_skipped"] = Variable((), run.rows.skipped, "rows of the file with x or y missing")
    if status == "done":
        return values | netcdf.read(each.file("evaluate"), "evaluation") | netcdf.read(each.file("bounds"), "bounds")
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
    stale = stale_outputs(job for each in sheet.runs for job in each.jobs)
    rows = [_read_run(each, each.status(stale)) for each in sheet.runs]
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
    return xr.Dataset(variables, coords, netcdf.attributes("summary", shared_settings(experiment)))


def shared_settings(experiment: Experiment) -> dict[str, Any]:
    """The settings that were given and that all the runs have in common."""
    first = experiment.runs[0].settings
    same = {
        key
        for key in first.model_fields_set
        if all(getattr(run.settings, key) == getattr(first, key) for run in experiment.runs)
    }
    stored = first.model_dump(mode="json", include=same, exclude_none=True)
    return {key: stored[key] for key in KEYS if key in stored}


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
    levels = summary.sizes["level"]
    names = [str(name) for name, each in summary.data_vars.items() if each.dims[len(experiment.axes) :] == ("level",)]
    keys = runs[[*experiment.swept_keys, "run_id"]]
    table = keys.loc[keys.index.repeat(levels)].assign(
        level=np.tile(summary["level"], len(keys)),
        **{name: summary[name].to_numpy().ravel() for name in names},
    )
    return table[table["level_count"].notna()]
