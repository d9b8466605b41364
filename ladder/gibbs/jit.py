"""The one way in which the package's loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _ForgivingCache(FunctionCache):
    """A cache only saves time, so one that is damaged or cannot be written costs a compilation and no more."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()  # an empty index, so that the new code can be saved
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):  # saving reads the index too
            super().save_overload(signature, code)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile `function` on its first call, and keep the code for later processes if some folder can be written.

    Numba tries NUMBA_CACHE_DIR, the source's own folder and the user's cache, and raises if all are read-only.
    """
    kernel: Any = njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):
        kernel._cache = _ForgivingCache(function)  # where `cache=True` puts Numba's own
    return kernel
