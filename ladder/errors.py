"""What the package raises and warns with, and the limits that it refuses to pass."""

import difflib
import os
from collections.abc import Iterable

MAX_DEPTH = 200
MAX_RANGE = 1e100
MAX_WIDTH = 4096
MAX_SAMPLES = 10**8
MAX_RUNS = 20_000


class LadderError(ValueError):
    """Input that cannot be served. The message is complete: show it without a traceback."""


class LadderWarning(UserWarning):
    """The result stands, but the user should know something about it."""


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or lists them if none is near."""
    names = sorted(known)
    nearest = difflib.get_close_matches(str(word).lower(), names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."


def require_memory(size: float, advice: str) -> None:
    """Refuse tables of `size` bytes if they would take over half of this computer's memory."""
    available = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2
    if size > available:
        raise LadderError(
            f"a level's tables would need {size / 1e9:.3g} GB, and {available / 1e9:.3g} GB "
            f"(half of the memory) is the limit: {advice}"
        )
