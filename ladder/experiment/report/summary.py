"""An experiment's runs gathered into one array for each value, and summary.nc, which holds them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from ladder.arrays import Variable
from ladder.experiment.config import Experiment
from ladder.experiment.sheet import RunFiles, Sheet
from ladder.files import replacing
from ladder.storage import netcdf
from ladder.wording import giving_way

# Values have the runs as their first dimension, which `dims` leaves out. LABELS name the other dimensions' entries.
Summary = dict[str, Variable]
LABELS = ("level", "peer")
_TOP_SCALE = {
    "risk_top": ("risk_by_scale", "risk given that x lies in the largest scale"),
    "risk_top_untrained": ("risk_untrained_by_scale", "that of h_0 alone"),
    "risk_top_peer": ("risk_by_scale_peer", "that of the peer"),
}


def identity(files: RunFiles) -> dict[str, Variable]:
    """What is known of a run before it starts, and how far it came."""
    values = {
        "run_id": Variable((), files.run.run_id, "the run's folder under runs/"),
        "status": Variable((), files.status, "done, failed or incomplete"),
    }
    rows = files.run.rows
    if rows:
        values["rows_used"] = Variable((), rows.used, "rows of the file with both x and y")
        values["rows_skipped"] = Variable((), rows.skipped, "rows of the file with x or y missing")
    return values


def _top_scale(values: dict[str, Variable]) -> dict[str, Variable]:
    """The last level's part of each risk by scale, as the runs of a sweep may differ in depth."""
    return {
        top: Variable(values[name].dims[:-1], np.asarray(values[name].values)[..., -1], meaning)
        for top, (name, meaning) in _TOP_SCALE.items()
        if name in values
    }


def _read_run(files: RunFiles) -> dict[str, Variable]:
    if files.status == "done":
        values = netcdf.read(files.evaluation, "evaluation")
        return identity(files) | values | _top_scale(values) | netcdf.read(files.bounds, "bounds")
    # The main columns are there even if no run has finished.
    measured = ("error_heldout",) if files.run.rows else ("risk", "risk_untrained", "chained_risk")
    return identity(files) | {
        name: Variable((), math.nan, name) for name in (*measured, "bound_printed", "bound_corrected", "certificate")
    }


def _stack(name: str, rows: Sequence[dict[str, Variable]], sizes: dict[str, int], peers: list[str]) -> Variable:
    """One value from every run, with NaN or empty text where a run lacks it, a peer or a level."""
    present = [(i, row[name]) for i, row in enumerate(rows) if name in row]
    example = max((variable for _, variable in present), key=lambda variable: len(variable.long_name))
    textual = np.asarray(example.values).dtype.kind in "UO"
    shape = (len(rows), *(sizes[dim] for dim in example.dims))
    table = np.full(shape, "", object) if textual else np.full(shape, np.nan)
    for i, variable in present:
        values = np.asarray(variable.values)
        place: list[Any] = list(map(slice, values.shape))
        if "peer" in variable.dims:
            place[variable.dims.index("peer")] = [peers.index(peer) for peer in rows[i]["peer"].values]
        table[i, ...][tuple(place)] = values.tolist()
    return Variable(example.dims, table, example.long_name)


def gather(rows: Sequence[dict[str, Variable]], experiment: Experiment) -> Summary:
    """`rows` has the values of each of the experiment's runs."""
    examples = {name: variable for row in rows for name, variable in row.items()}
    sizes = {
        dim: n
        for variable in examples.values()
        for dim, n in zip(variable.dims, np.shape(variable.values), strict=True)
    }
    sizes["level"] = max(run.scales.depth for run in experiment.runs)
    peers = list(dict.fromkeys(str(peer) for row in rows if "peer" in row for peer in row["peer"].values))
    sizes["peer"] = len(peers)
    summary = {name: _stack(name, rows, sizes, peers) for name in examples if name not in LABELS}
    if peers:
        summary["peer"] = Variable(("peer",), np.array(peers, object), examples["peer"].long_name)
    return summary | {"level": Variable(("level",), np.arange(1, sizes["level"] + 1), "level k")}


def summarise(sheet: Sheet) -> Summary:
    return gather([_read_run(files) for files in sheet.runs], sheet.experiment)


def of_run(summary: Summary, index: int) -> dict[str, Any]:
    return {name: variable.values if name in LABELS else variable.values[index] for name, variable in summary.items()}


def _store(file: netCDF4.Dataset, name: str, variable: Variable) -> Any:
    values = np.asarray(variable.values)
    for dim, size in zip(variable.dims, values.shape, strict=True):
        if dim not in file.dimensions:
            file.createDimension(dim, size)
    kind: Any = str if values.dtype.kind in "UO" else values.dtype
    stored = file.createVariable(name, kind, variable.dims, fill_value=np.nan if values.dtype.kind == "f" else None)
    stored.long_name = variable.long_name
    return stored


def write_summary(path: Path, summary: Summary, experiment: Experiment) -> None:
    """With a dimension for each axis of the sweep."""
    dims = tuple(axis.name for axis in experiment.axes)
    shape = tuple(len(axis.points) for axis in experiment.axes)
    variables = {
        name: Variable((axis.name,), np.array(labels), f"swept: {name}")
        for axis in experiment.axes
        for name, labels in {axis.name: axis.labels, **axis.columns}.items()
    }
    zipped = " ".join(name for name in variables if name not in dims)
    not_of_runs = {*variables, *LABELS}
    for name, variable in summary.items():
        if name in LABELS:
            variables[name] = variable
        else:
            values = variable.values.reshape(shape + variable.values.shape[1:])
            variables[giving_way(name, dims)] = Variable(dims + variable.dims, values, variable.long_name)
    with replacing(path) as temporary, netCDF4.Dataset(temporary, "w") as file:
        file.setncatts(netcdf.attributes("summary", experiment.shared_settings))
        created = {name: _store(file, name, variable) for name, variable in variables.items()}
        for name, stored in created.items():
            if zipped and name not in not_of_runs:
                stored.coordinates = zipped
        for name, stored in created.items():
            values = variables[name].values
            stored[...] = values.item() if values.ndim == 0 else values


def read_summary(path: Path, experiment: Experiment) -> Summary:
    swept, summary = {*experiment.swept_keys, *(axis.name for axis in experiment.axes)}, {}
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        for name, stored in file.variables.items():
            if name in swept:
                continue
            values, dims = np.asarray(stored[...], object if stored.dtype is str else None), stored.dimensions
            if name not in LABELS:
                dims = dims[len(experiment.axes) :]
                values = values.reshape(-1, *values.shape[len(experiment.axes) :])
            summary[name.rstrip("_")] = Variable(dims, values, stored.long_name)  # it may have given way to an axis
    return summary
