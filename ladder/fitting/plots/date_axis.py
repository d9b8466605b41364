"""Dates as the ticks of an axis that counts the days since a first one."""

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axis import Axis

_CALENDAR = dates.date2num(np.array(["0100", "9900"], "datetime64[D]"))  # Python's dates end soon after these
_LEAST_TICKS, _MOST_TICKS = 3, 7


class _DayLocator(dates.AutoDateLocator):
    def __init__(self, start: float) -> None:
        super().__init__(minticks=_LEAST_TICKS, maxticks=_MOST_TICKS)
        self._start = start

    def __call__(self) -> Any:
        assert self.axis is not None
        ends = np.clip(np.sort(self.axis.get_view_interval()) + self._start, *_CALENDAR)
        return np.asarray(self.tick_values(*dates.num2date(ends))) - self._start


class _DayFormatter(dates.ConciseDateFormatter):
    def __init__(self, locator: _DayLocator, start: float) -> None:
        super().__init__(locator, offset_formats=["", "%Y", "%Y", "%d %b %Y", "%d %b %Y", "%d %b %Y %H:%M"])
        self.formats[2], self.zero_formats[2] = "%d %b", "%d %b"
        self._start = start

    def format_ticks(self, values: Any) -> list[str]:
        return super().format_ticks(np.asarray(values) + self._start)


def show_dates(axis: Axis, first_date: str) -> None:
    start = float(dates.date2num(np.datetime64(first_date)))
    locator = _DayLocator(start)
    axis.set_major_locator(locator)
    axis.set_major_formatter(_DayFormatter(locator, start))
