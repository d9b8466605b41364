"""Dates and durations as numbers. NumPy counts them in a unit of the array's own, so a fit must keep its unit."""

import warnings
from typing import Any

import numpy as np

from ladder.errors import LadderError, LadderWarning

_KINDS = {"M": "dates", "m": "durations"}


def _as_times(values: Any) -> np.ndarray | None:
    """None unless they are dates or durations. Those with a time zone are taken in UTC."""
    kinds = getattr(values, "dtypes", None)
    kind = kinds.iloc[0] if getattr(kinds, "size", 0) == 1 else kinds  # type: ignore[union-attr]
    array = np.asarray(values, kind.base) if getattr(kind, "tz", None) else np.asarray(values)  # type: ignore[union-attr]
    return array if array.dtype.kind in _KINDS else None


def time_unit(values: Any) -> np.dtype | None:
    """Such as datetime64[s]; None for numbers."""
    times = _as_times(values)
    return None if times is None else times.dtype


def in_unit(values: Any, unit: np.dtype | None, name: str) -> Any:
    """Dates or durations as counts of `unit`, with NaN for a missing one. Anything else is returned as it is."""
    if (times := _as_times(values)) is None:
        return values
    if unit is None:
        message = f"{name} holds {_KINDS[times.dtype.kind]}, but the fit had numbers; they are counted as {times.dtype}"
        warnings.warn(message, LadderWarning, stacklevel=4)
        unit = times.dtype
    if unit.kind != times.dtype.kind:
        raise LadderError(f"{name} holds {_KINDS[times.dtype.kind]}, but the fit had {_KINDS[unit.kind]}")
    if times.dtype.kind == "M" and np.datetime_data(unit)[0] not in "YM":  # months and years have no one length
        times = times.astype(np.promote_types(times.dtype, "datetime64[D]"))
    given, wanted = (np.timedelta64(1, np.datetime_data(each)) for each in (times.dtype, unit))  # type: ignore[arg-type]
    try:
        return np.where(np.isnat(times), np.nan, times.astype(np.int64) * (given / wanted))
    except TypeError:
        raise LadderError(f"{name} is in {times.dtype} and the fit was in {unit}: give both in days") from None
