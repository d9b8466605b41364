"""Locks that the system releases when their holder dies, so that a killed run never blocks the next."""

import fcntl
import os
import threading
import time
from pathlib import Path
from typing import IO

from ladder.errors import LadderError
from ladder.storage.records import STATE

NO_LOCKS = "LADDER_NO_LOCKS"
_PATIENCE = 0.5  # seconds; a killed run's lock can take a moment to go


def lock(path: Path, wait: bool = True) -> IO[str]:
    """Held until the returned file is closed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a")
    try:
        if not os.environ.get(NO_LOCKS):
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except OSError as error:
        file.close()
        if isinstance(error, BlockingIOError):
            raise
        raise LadderError(
            f"the file system of {path.parent} does not support flock ({error.strerror}), which keeps two runs from "
            f"writing at once. Set another results folder, or set {NO_LOCKS}=1 and start only one run at a time"
        ) from None
    return file


def lock_results(results: Path) -> IO[str]:
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            return lock(results / STATE / "lock", wait=False)
        except BlockingIOError:
            time.sleep(0.05)
        except OSError as error:
            raise LadderError(f"the results folder {results} cannot be written: {error.strerror}") from None
    raise LadderError(f"another run is already using {results}: wait for it, or set another results folder")


def end_with_parent(parent: int) -> None:
    """End this process when `parent`, such as the make that started it, is no longer its parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.05)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
