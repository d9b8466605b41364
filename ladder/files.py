"""Files that appear whole or not at all."""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ladder.errors import LadderError


def temporary_name(path: Path) -> Path:
    """Hidden, beside `path`, and this process's own."""
    return path.with_name(f".{path.name}@{socket.gethostname()}@{os.getpid()}.tmp")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name beside `path` to write to, which takes its place on success.

    A half-written netCDF file opens without error, and overwriting one would truncate it under its readers.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_name(path)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def require_writable(folder: Path, advice: str) -> None:
    """Make the folder, or say that it is read-only or that its disk is full."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        raise LadderError(f"{folder.absolute()} cannot be written ({error.strerror}). {advice}") from None


def remove_leftovers(folders: Iterable[Path]) -> None:
    """Remove what killed processes on this host were writing."""
    for folder in folders:
        for temporary in folder.glob(f".*@{socket.gethostname()}@*.tmp"):
            writer = temporary.stem.rpartition("@")[2]
            if not writer.isdigit() or _is_running(int(writer)):
                continue
            if temporary.is_dir():
                shutil.rmtree(temporary, ignore_errors=True)
            else:
                temporary.unlink(missing_ok=True)


def _is_running(pid: int) -> bool:
    import psutil  # slow to load, and seldom needed

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
