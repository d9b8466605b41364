"""Locks that the system releases when their holder dies, so that a killed run never blocks the next."""

import fcntl
import os
import threading
import time
from pathlib import Path
from typing import IO

from ladder.errors import LadderError


def lock(path: Path, patience: float | None = None) -> IO[str]:
    """Held until the returned file is closed. Waits `patience` seconds, or for ever."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file, start = path.open("a"), time.monotonic()
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if patience is None else fcntl.LOCK_NB))
            return file
        except BlockingIOError:
            if time.monotonic() - start >= (patience or 0):
                file.close()
                raise LadderError(
                    f"another run is already using {path.parents[1]}: wait for it, or set another results folder"
                ) from None
            time.sleep(0.05)


def end_with_parent(parent: int) -> None:
    """End this process when `parent`, such as the make that started it, is no longer its parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.05)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
