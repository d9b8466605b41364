"""The package's netCDF files. docs/results.md describes the format.

They are in the classic 64-bit-offset format, through SciPy: a small job would otherwise spend most of its time in
xarray and HDF5, whose locks also fail on NFS.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy.io import netcdf_file

from ladder import __version__
from ladder.arrays import Variable, stored_fields
from ladder.errors import LadderError
from ladder.files import replacing

FORMAT_VERSION = 4
Stored = TypeVar("Stored")


def attributes(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    # One JSON text, as attributes refuse booleans, None and mappings.
    return {
        "kind": kind,
        "format_version": FORMAT_VERSION,
        "ladder_version": __version__,
        "settings": json.dumps(settings),
    }


def _classic(name: str, variable: Variable) -> tuple[tuple[str, ...], np.ndarray]:
    """The format has no strings and no 64-bit integers."""
    array = np.asarray(variable.values)
    if array.dtype.kind == "U":
        letters = np.char.encode(array.ravel(), "utf-8").view("S1")
        return (*variable.dims, f"{name}_char"), letters.reshape(*array.shape, -1)
    small = array.dtype.kind in "biu" and np.abs(array).max() < 2**31
    return variable.dims, array.astype(np.int32 if small else float, copy=False)


def write(
    path: Path,
    kind: str,
    variables: Mapping[str, Variable],
    settings: Mapping[str, Any],
    *,
    read_back: Callable[["Reader"], object] | None = None,
    **more: str,
) -> None:
    """Variables with no values are left out. If `read_back` fails on the new file, `path` stays as it was."""
    with replacing(path) as temporary:
        _write(temporary, variables, attributes(kind, settings) | more)
        if read_back is None:
            return
        try:
            with opened(temporary, kind) as file:
                read_back(file)
        except Exception as error:  # a user's own method may raise anything
            raise LadderError(f"{path} is not saved, as the new file would not load: {error}") from error


def _write(path: Path, variables: Mapping[str, Variable], described: Mapping[str, Any]) -> None:
    variables = {name: each for name, each in variables.items() if np.size(each.values)}
    sizes = {dim: n for each in variables.values() for dim, n in zip(each.dims, np.shape(each.values), strict=True)}
    if "level" in sizes:
        variables["level"] = Variable(("level",), np.arange(1, sizes["level"] + 1), "level k")
    with netcdf_file(path, "w", version=2) as file:
        for name, value in {**described, "order": " ".join(variables)}.items():
            setattr(file, name, value.encode() if isinstance(value, str) else value)
        for name, variable in variables.items():
            dims, array = _classic(name, variable)
            for dim, size in zip(dims, array.shape, strict=True):
                if dim not in file.dimensions:
                    file.createDimension(dim, size)
            stored = file.createVariable(name, array.dtype, dims)
            stored.data[...], stored.long_name = array, variable.long_name.encode()
            if array.dtype.kind == "S":
                stored._Encoding = b"utf-8"


class Reader:
    """An open file. Only what is asked for is read, and it is copied out."""

    def __init__(self, file: netcdf_file) -> None:
        self._file = file

    def __contains__(self, name: str) -> bool:
        return name in self._file.variables

    def text(self, attribute: str) -> str:
        value = getattr(self._file, attribute, b"")
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    def size(self, dimension: str) -> int:
        return self._file.dimensions[dimension]

    def values(self, name: str, part: Any = ...) -> np.ndarray:
        array = self._file.variables[name].data[part]
        if array.dtype.kind == "S":
            return np.char.decode(array.view(f"S{array.shape[-1]}"), "utf-8")[..., 0]
        return array.astype(np.int64 if array.dtype.kind == "i" else float)

    def variables(self) -> dict[str, Variable]:
        """In the order in which they were given, which SciPy does not keep."""
        variables = {}
        for name in self.text("order").split():
            stored, values = self._file.variables[name], self.values(name)
            variables[name] = Variable(stored.dimensions[: values.ndim], values, stored.long_name.decode())
        return variables


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Reader]:
    """The file, once it is known to be of this kind and in a format that we read."""
    if not path.is_file():
        raise LadderError(f"there is no file {str(path)!r}")
    with path.open("rb") as source:
        try:
            file = netcdf_file(source, mmap=kind == "samples")
        except (TypeError, ValueError, LookupError, OverflowError, MemoryError):
            raise LadderError(
                f"{path} is not a ladder {kind} file: it is cut short, or not classic netCDF "
                "(`nccopy -k 64-bit-offset` converts a copy that another program saved)"
            ) from None
        with file:
            reader = Reader(file)
            if reader.text("kind") != kind:
                raise LadderError(f"{path} is not a ladder {kind} file")
            if file.format_version > FORMAT_VERSION:
                raise LadderError(
                    f"{path} has format {file.format_version}, from ladder {reader.text('ladder_version')}; this is "
                    f"ladder {__version__}, which reads up to format {FORMAT_VERSION}: upgrade it"
                )
            yield reader


def is_kind(path: Path, kind: str) -> bool:
    """Whether it is one of our files of that kind, and can be read."""
    try:
        with opened(path, kind):
            return True
    except LadderError:
        return False


def read(path: Path, kind: str) -> dict[str, Variable]:
    with opened(path, kind) as file:
        return file.variables()


def read_record(path: Path, kind: str, record: type[Stored]) -> Stored:
    with opened(path, kind) as file:
        values = {field.name: file.values(field.name) for field in stored_fields(record)}
    return record(**{name: value if np.ndim(value) else float(value) for name, value in values.items()})
