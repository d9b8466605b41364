"""The package's netCDF files. docs/results.md describes the format.

They are written with netCDF4 itself: a small job would otherwise spend most of its time in xarray.
"""

import dataclasses
import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ladder import __version__
from ladder.errors import LadderError
from ladder.storage.files import replacing

os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")  # it fails on NFS, and each file has one writer
import netCDF4

FORMAT_VERSION = 1
_LOCK = threading.RLock()  # the C library is not safe under threads
Record = TypeVar("Record")


class Variable(NamedTuple):
    dims: tuple[str, ...]
    values: Any
    long_name: str


def stored_fields(record: Any) -> list[dataclasses.Field]:
    return [field for field in dataclasses.fields(record) if "long_name" in field.metadata]


def variables_of(record: Any) -> dict[str, Variable]:
    """The fields of a dataclass that are declared with `described`."""
    return {
        field.name: Variable(field.metadata["dims"], getattr(record, field.name), field.metadata["long_name"])
        for field in stored_fields(record)
    }


def attributes(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    # One JSON text, as attributes refuse booleans, None and mappings.
    return {
        "kind": kind,
        "format_version": FORMAT_VERSION,
        "ladder_version": __version__,
        "settings": json.dumps(settings),
    }


def write(path: Path, kind: str, variables: Mapping[str, Variable], settings: Mapping[str, Any], **more: str) -> None:
    arrays = {name: np.asarray(variable.values) for name, variable in variables.items()}
    sizes = {
        dim: size for name, each in variables.items() for dim, size in zip(each.dims, arrays[name].shape, strict=True)
    }
    if "level" in sizes:
        variables = {"level": Variable(("level",), None, "level k"), **variables}
        arrays["level"] = np.arange(1, sizes["level"] + 1)
    with _LOCK, replacing(path) as temporary, netCDF4.Dataset(temporary, "w") as file:
        file.setncatts(attributes(kind, settings) | more)
        for dim, size in sizes.items():
            file.createDimension(dim, size)
        for name, variable in variables.items():  # define everything first: each switch to writing flushes
            dtype = str if arrays[name].dtype.kind in "UO" else arrays[name].dtype
            file.createVariable(name, dtype, variable.dims, fill_value=False).long_name = variable.long_name
        file.set_auto_maskandscale(False)
        for name, array in arrays.items():
            if array.size:
                file[name][...] = array.astype(object) if array.dtype.kind == "U" else array


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Any]:
    """The file as a `netCDF4.Dataset`, once it is known to be of this kind and in a format that we read."""
    if not path.is_file():
        raise LadderError(f"there is no file {str(path)!r}")
    with _LOCK:
        try:
            file = netCDF4.Dataset(path)
        except OSError as error:
            raise LadderError(f"{path} cannot be read as a netCDF file: {error.strerror}") from None
        with file:
            if getattr(file, "kind", None) != kind:
                raise LadderError(f"{path} is not a ladder {kind} file")
            if file.format_version > FORMAT_VERSION:
                raise LadderError(
                    f"{path} has format {file.format_version}, from ladder {file.ladder_version}; this is "
                    f"ladder {__version__}, which reads up to format {FORMAT_VERSION}: upgrade it"
                )
            file.set_auto_maskandscale(False)
            yield file


def read(path: Path, kind: str) -> dict[str, Variable]:
    with opened(path, kind) as file:
        return {name: Variable(each.dimensions, each[...], each.long_name) for name, each in file.variables.items()}


def read_record(path: Path, kind: str, record: type[Record]) -> Record:
    with opened(path, kind) as file:
        values = {field.name: file[field.name][...] for field in stored_fields(record)}
    return record(**{name: value if np.ndim(value) else float(value) for name, value in values.items()})
