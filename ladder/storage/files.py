"""Files that appear whole or not at all."""

import os
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name beside `path` to write to, which takes its place on success.

    A half-written netCDF file opens without error, and overwriting one would truncate it under its readers.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}@{socket.gethostname()}@{os.getpid()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def remove_leftovers(folders: Iterable[Path]) -> None:
    """Remove what killed processes on this host were writing."""
    for folder in folders:
        for temporary in folder.glob(f".*@{socket.gethostname()}@*.tmp"):
            try:
                os.kill(int(temporary.stem.rpartition("@")[2]), 0)  # signal 0 only asks whether it exists
            except ProcessLookupError:
                temporary.unlink(missing_ok=True)
            except (PermissionError, ValueError):
                continue
