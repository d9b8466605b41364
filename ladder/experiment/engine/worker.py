"""Processes that run jobs one after another, so that imports and compiled code are paid for once.

Each has a pipe of its own, so that its death fails one job and no more.
"""

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from ladder.errors import LadderError, LadderWarning
from ladder.experiment.engine.orders import Order, carry_out
from ladder.files import write_text

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@dataclass(frozen=True)
class Outcome:
    warnings: tuple[str, ...] = ()
    error: str = ""
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Outcome":
        plain = isinstance(error, LadderError) and str(error)
        return cls((), plain or f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


def perform(request: bytes) -> Outcome:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LadderWarning)
        try:
            carry_out(pickle.loads(request))
        except (Exception, SystemExit) as error:
            return Outcome.of(error)
    return Outcome(
        tuple(dict.fromkeys(str(warning.message) for warning in caught if warning.category is LadderWarning))
    )


def _listen(source: BinaryIO, requests: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the parent ends, however it ends, and a worker must not outlive it and go on writing."""
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)


def collect_seldom() -> None:
    """Libraries and job graphs are many objects that never die, and by default the collector keeps walking them."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def serve() -> None:
    collect_seldom()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a stage prints must stay out of the replies
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, requests), daemon=True).start()
    for slow in ("ladder.experiment.stages.train", "ladder.problem.formula"):
        import_module(slow)
    while True:
        pickle.dump(perform(requests.get()), replies)
        replies.flush()


# Ctrl-C reaches the whole process group; the parent answers it, and the workers follow their pipes.
_COMMAND = "import signal; signal.signal(2, signal.SIG_IGN); from ladder.experiment.engine.worker import serve; serve()"
# One thread each: the cores are shared out by job, and a threaded sum would depend on their number.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_NO_HDF5_LOCKS = {"HDF5_USE_FILE_LOCKING": "FALSE"}  # they fail on NFS, and each summary has one writer


class Pool:
    """Starts a worker whenever a job finds none idle."""

    def __init__(self) -> None:
        self._idle: queue.LifoQueue[subprocess.Popen[bytes]] = queue.LifoQueue()

    def _worker(self) -> "subprocess.Popen[bytes]":
        with contextlib.suppress(queue.Empty):
            while True:
                worker = self._idle.get_nowait()
                if worker.poll() is None:  # it is alive
                    return worker
        return self._start()

    def warm_up(self) -> None:
        """Start a worker now, to load its libraries while the caller is busy."""
        self._idle.put(self._start())

    @staticmethod
    def _start() -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-c", _COMMAND]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**_NO_HDF5_LOCKS, **os.environ, **_ONE_THREAD}
        )

    def run(self, order: Order) -> Outcome:
        """Run one job, and write its log if it fails."""
        worker = self._worker()
        assert worker.stdin is not None and worker.stdout is not None
        log = order.results / order.log
        log.unlink(missing_ok=True)
        try:
            pickle.dump(pickle.dumps(order), worker.stdin)
            worker.stdin.flush()
            outcome: Outcome = pickle.load(worker.stdout)
            self._idle.put(worker)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            outcome = Outcome(error=f"its worker died with status {worker.wait()}; -9 often means too little memory")
        return self.fail(log, outcome) if outcome.error else outcome

    @staticmethod
    def fail(log: Path, outcome: Outcome) -> Outcome:
        with contextlib.suppress(OSError):  # a full disk must not hide the error, which is likely to name it
            write_text(log, f"{outcome.error}\n\n{outcome.details}")
        return outcome
