"""A process that runs jobs one after another, so that its imports and compiled code are paid for once."""

import gc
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
from ladder.experiment.engine.publishing import carry_out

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
    return Outcome(tuple(dict.fromkeys(str(each.message) for each in caught if each.category is LadderWarning)))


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
