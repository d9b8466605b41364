"""A process that runs jobs one after another, so that its imports and compiled code are paid for once."""

import os
import pickle
import queue
import sys
import threading
import traceback
import warnings
from dataclasses import dataclass
from importlib import import_module
from typing import BinaryIO

from ladder.errors import LadderError, LadderWarning


@dataclass(frozen=True)
class Outcome:
    warnings: tuple[str, ...] = ()
    error: str = ""
    details: str = ""


def stage_module(stage: str) -> str:
    of_a_run = stage in ("samples", "decompose", "train", "evaluate", "bounds")
    return f"ladder.experiment.stages.{stage}" if of_a_run else f"ladder.experiment.report.stages.{stage}"


def perform(request: bytes) -> Outcome:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LadderWarning)
        try:
            job = pickle.loads(request)
            import_module(stage_module(job.stage)).execute(job)
        except Exception as error:
            message = str(error) if isinstance(error, LadderError) else f"{type(error).__name__}: {error}"
            return Outcome(error=message, details=traceback.format_exc())
    return Outcome(tuple(dict.fromkeys(str(each.message) for each in caught if each.category is LadderWarning)))


def _listen(source: BinaryIO, requests: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the parent ends, however it ends, and a worker must not outlive it and go on writing."""
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a stage prints must stay out of the replies
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, requests), daemon=True).start()
    import_module("ladder.experiment.stages.train")
    while True:
        pickle.dump(perform(requests.get()), replies)
        replies.flush()
