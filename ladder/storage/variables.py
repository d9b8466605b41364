"""A user's netCDF file as a table: each variable is a column, with NaN where the conventions say that it is missing."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import xarray

from ladder.errors import LadderError
from ladder.storage.header import Header

_NOT_A_TIME = np.iinfo(np.int64).min  # how xarray writes a missing time, with no attribute to say so
_IN_STORED_VALUES = ("_FillValue", "missing_value", "valid_range", "valid_min", "valid_max")


def _default_fill(stored: xarray.Variable) -> Any:
    return netCDF4.default_fillvals[stored.dtype.str[1:]]


def _is_unsigned(stored: xarray.Variable) -> bool:
    return stored.dtype.kind == "i" and str(stored.attrs.get("_Unsigned")).lower() == "true"


def _as_unsigned(stored: xarray.Variable) -> xarray.Variable:
    """A classic file has no unsigned types, so it writes 250 as the byte −6, in the values and in their attributes."""
    unsigned, attributes = np.dtype(f"u{stored.dtype.itemsize}"), dict(stored.attrs)
    packed = "scale_factor" in attributes or "add_offset" in attributes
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


def read_variables(path: Path, names: Sequence[str]) -> dict[str, pd.Series]:
    """Flattened in the order of the first one's dimensions, and with the rows counted from 1."""
    with path.open("rb") as source:  # the netCDF library reads zeros where a classic file is cut short; SciPy refuses
        classic = source.read(4) in (b"CDF\x01", b"CDF\x02")
    with xarray.open_dataset(path, engine="scipy" if classic else "netcdf4", decode_cf=False) as raw:
        header = Header(list(map(str, raw.variables)))
        keys = {name: header.names[header.position(name)] for name in names}
        stored: dict[Any, xarray.Variable] = dict(raw.variables)
        stored |= {key: _as_unsigned(stored[key]) for key in keys.values() if _is_unsigned(stored[key])}
        with warnings.catch_warnings(action="ignore", category=xarray.SerializationWarning):  # of two fill values
            file = xarray.decode_cf(xarray.Dataset(stored), decode_times=False, decode_timedelta=False)
        first, columns = file[keys[names[0]]], {}
        for name, key in keys.items():
            column = file[key].variable
            if set(column.dims) != set(first.dims):
                raise LadderError(f"{first.name!r} lies along {first.dims}, but {key!r} along {column.dims}")
            if column.dtype.kind in "iuf":
                column = _masked(stored[key], column)
            flat = column.transpose(*first.dims).to_numpy().ravel()
            columns[name] = pd.Series(flat, range(1, flat.size + 1), flat.dtype if flat.dtype.kind in "iuf" else object)
    return columns
