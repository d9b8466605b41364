"""What the package raises and warns with, and the limits that it refuses to pass."""

import difflib
from collections.abc import Iterable

from ladder.memory import memory_allowance

MAX_DEPTH = 200
MAX_DIMENSION = 16
MAX_DRAWS = 100
MAX_INPUTS = 6
MAX_LAWS = 20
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


def require_memory(size: float, advice: str, what: str = "a level's tables") -> None:
    """Refuse arrays of `size` bytes if they would take more memory than one job may."""
    allowance = memory_allowance()
    if size > allowance.size:
        raise LadderError(
            f"{what} would need {size / 1e9:.3g} GB, and {allowance.size / 1e9:.3g} GB "
            f"({allowance.source}) is the limit: {advice}"
        )
