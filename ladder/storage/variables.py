"""A user's netCDF file as a table: each variable is a column, with NaN where the conventions say that it is missing."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import xarray

from ladder.errors import LadderError
from ladder.storage.header import Header

_NOT_A_TIME = np.iinfo(np.int64).min  # how xarray writes a missing time, with no attribute to say so
_PACKING = {"scale_factor", "add_offset"}
_IN_STORED_VALUES = ("_FillValue", "missing_value", "valid_range", "valid_min", "valid_max")


def _default_fill(stored: xarray.Variable) -> Any:
    return netCDF4.default_fillvals[stored.dtype.str[1:]]


def _is_unsigned(stored: xarray.Variable) -> bool:
    return stored.dtype.kind == "i" and str(stored.attrs.get("_Unsigned")).lower() == "true"


def _as_unsigned(stored: xarray.Variable) -> xarray.Variable:
    """A classic file has no unsigned types, so it writes 250 as the byte −6, in the values and in their attributes."""
    unsigned, attributes = np.dtype(f"u{stored.dtype.itemsize}"), dict(stored.attrs)
    packed = attributes.keys() & _PACKING
    del attributes["_Unsigned"]
    for key in attributes.keys() & _IN_STORED_VALUES:
        given = np.asarray(attributes[key])
        fits = given.dtype.kind == "i" and (given.astype(stored.dtype) == given).all()
        if given.dtype.type is stored.dtype.type or (fits and not packed):
            attributes[key] = given.astype(unsigned)[()]
    if stored.dtype.itemsize > 1:
        attributes.setdefault("_FillValue", np.array(_default_fill(stored)).astype(unsigned)[()])
    return xarray.Variable(stored.dims, stored.to_numpy().astype(unsigned), attributes)


def _masked(stored: xarray.Variable, decoded: xarray.Variable) -> xarray.Variable:
    """Without the values that xarray leaves in: those out of range, and those that were never written."""
    given = stored.attrs
    low, high = given.get("valid_range", (given.get("valid_min", -np.inf), given.get("valid_max", np.inf)))
    # Limits apply to packed values as stored, but some programs write them unpacked, as floats.
    values = stored if stored.dtype.type in (type(low), type(high)) and "_Unsigned" not in given else decoded
    missing = (values < float(low)) | (values > float(high))
    if "_FillValue" not in given and stored.dtype.itemsize > 1:  # bytes have no default fill value
        missing |= stored == _default_fill(stored)
    if stored.dtype.type is np.int64:
        missing |= stored == _NOT_A_TIME
    return decoded.where(~missing)


def _exact(stored: xarray.Variable, masked: np.ndarray, dims: Sequence[Hashable]) -> Any:
    """Whole numbers as they are stored, as floats would round the long ones."""
    if stored.dtype.kind not in "iu" or stored.attrs.keys() & _PACKING:
        return masked
    values = stored.transpose(*dims).to_numpy().ravel()
    return pd.arrays.IntegerArray(values.astype(values.dtype.newbyteorder("=")), np.isnan(masked))


def _dates(values: np.ndarray, attributes: Mapping[str, Any]) -> np.ndarray | None:
    """None unless they count from a date in the usual calendar, in a unit of one length."""
    if " since " not in str(attributes.get("units")):
        return None
    coding = {key: attributes[key] for key in ("units", "calendar") if key in attributes}
    try:
        with warnings.catch_warnings(action="ignore"):
            times = xarray.decode_cf(xarray.Dataset({"time": ("row", values, coding)}))["time"].to_numpy()
    except (ValueError, OverflowError):
        return None
    return times.astype("datetime64[us]") if times.dtype.kind == "M" else None


def read_variables(path: Path, names: Sequence[str]) -> tuple[Header, pd.DataFrame, dict[int, np.ndarray]]:
    """The variables' names; those asked for, by their positions; and the dates of those that count time.

    They are flattened in the order of the first one's dimensions, and the rows are counted from 1.
    """
    with path.open("rb") as source:  # the netCDF library reads zeros where a classic file is cut short; SciPy refuses
        classic = source.read(4) in (b"CDF\x01", b"CDF\x02")
    with xarray.open_dataset(path, engine="scipy" if classic else "netcdf4", decode_cf=False) as raw:
        header = Header(list(map(str, raw.variables)))
        keys = {name: header.names[header.position(name)] for name in names}
        stored: dict[Any, xarray.Variable] = dict(raw.variables)
        stored |= {key: _as_unsigned(stored[key]) for key in keys.values() if _is_unsigned(stored[key])}
        with warnings.catch_warnings(action="ignore", category=xarray.SerializationWarning):  # of two fill values
            file = xarray.decode_cf(xarray.Dataset(stored), decode_times=False, decode_timedelta=False)
        first, columns, times = file[keys[names[0]]], {}, {}
        for name, key in keys.items():
            column, position = file[key].variable, header.position(name)
            if set(column.dims) != set(first.dims):
                raise LadderError(f"{first.name!r} lies along {first.dims}, but {key!r} along {column.dims}")
            if column.dtype.kind not in "iuf":
                columns[position] = column.transpose(*first.dims).to_numpy().ravel().astype(object)
                continue
            flat = _masked(stored[key], column).transpose(*first.dims).to_numpy().ravel()
            columns[position] = _exact(stored[key], flat, first.dims)
            dates = _dates(flat, column.attrs)
            if dates is not None:
                times[position] = dates
    return header, pd.DataFrame(columns, range(1, first.size + 1)), times
