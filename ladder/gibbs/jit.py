"""The one way in which the package's loops are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    """Compile `function` on its first call, and keep the code for later processes if some folder can be written.

    Numba tries NUMBA_CACHE_DIR, the source's own folder and the user's cache, and raises if all are read-only.
    """
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:
        return njit(function, nogil=True, error_model="numpy")
