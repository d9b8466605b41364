"""Persistent workers, each with a pipe of its own, so that one's death fails one job and no more."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
from pathlib import Path

from ladder.experiment.engine.publishing import Order
from ladder.experiment.engine.worker import Outcome
from ladder.files import write_text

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
            while (worker := self._idle.get_nowait()).poll() is not None:
                pass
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
