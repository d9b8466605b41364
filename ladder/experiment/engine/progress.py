"""How far the work has come, and what went wrong."""

import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

from ladder.experiment.engine.plan import Node

_MAX_WARNINGS = 12


def say(message: str) -> None:
    clear = "\r\033[K" if sys.stderr.isatty() else ""
    print(f"{clear}{message}", file=sys.stderr, flush=True)


def failure_message(node: Node, results: Path, error: str = "") -> str:
    """Without `error`, the job's log says what it was."""
    reason = (error or (results / node.log).read_text(encoding="utf-8")).partition("\n")[0]
    return f"Failed: {node.describe()}\n  {reason}\n  log: {results / node.log}"


class Progress:
    def __init__(self, total: int, unit: str = "jobs") -> None:
        self.total, self.unit, self.done = total, unit, 0
        self._start = self._shown = time.monotonic()
        self._warned: set[str] = set()
        self._lock = threading.Lock()

    def advance(self, count: int = 1) -> None:
        with self._lock:
            self.done += count
            now, live = time.monotonic(), sys.stderr.isatty()
            if self.total and self.done and now - self._shown >= (0.2 if live else 5):
                self._shown = now
                left = timedelta(seconds=round((now - self._start) * max(self.total - self.done, 0) / self.done))
                line = f"{self.done:,} of {self.total:,} {self.unit} done, about {left} left"
                print(f"\r\033[K{line}" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)

    def warn(self, node: Node, message: str) -> None:
        """Each message once, and only the first few of a large sweep."""
        with self._lock:
            if message in self._warned or len(self._warned) > _MAX_WARNINGS:
                return
            self._warned.add(message)
            more = len(self._warned) > _MAX_WARNINGS
        say(
            "Further warnings are left out; see level_count in each summary.nc."
            if more
            else f"Warning: {message}\n  in {node.describe()}"
        )
