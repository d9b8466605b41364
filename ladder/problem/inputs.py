"""From what a user gives as x to a model's numbers: columns by their names, and dates as days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError

FIRST_DATES = "first_dates"  # the key of a model's settings
_DAY = np.timedelta64(1, "D")
_SECONDS_A_DAY = 86_400
_MOST_DAYS = 1e13  # a datetime64 in seconds holds no more than ten times this


def earliest(dates: np.ndarray) -> str:
    """As a model keeps it: ISO 8601, with no more of the time than it needs."""
    return str(np.datetime_as_string(np.nanmin(dates), "auto"))


def days_since(first: str, dates: np.ndarray) -> Floats:
    """With NaN for a missing date."""
    return (dates.astype("datetime64[us]") - np.datetime64(first, "us")) / _DAY


def dates_after(first: str, days: Floats) -> np.ndarray:
    """To the second, with NaT where the days are missing or infinite.

    >>> dates_after("2024-03-01", np.array([1.5, np.inf])).astype(str).tolist()
    ['2024-03-02T12:00:00', 'NaT']
    """
    seconds = np.where(np.abs(days) < _MOST_DAYS, days, np.nan) * _SECONDS_A_DAY
    return np.asarray(np.datetime64(first, "s") + np.round(seconds).astype("timedelta64[s]"))


def _key(name: object) -> str:
    return " ".join(str(name).split()).casefold()


@dataclass(frozen=True)
class Inputs:
    """What a model knows of the columns of its x."""

    names: tuple[str, ...] = ()  # empty if it was trained on bare arrays
    first_dates: tuple[str | None, ...] = ()  # each input's day 0, or None for numbers; empty if none holds dates

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Inputs":
        """Those of a model with these settings."""
        names = settings.get("columns", [])[:-1] or settings.get("inputs") or ()
        return cls(tuple(names), tuple(settings.get(FIRST_DATES) or ()))

    def first_date(self, position: int = 0) -> str | None:
        return self.first_dates[position] if self.first_dates else None

    def among(self, columns: Sequence[Any]) -> list[Any]:
        """For each input, the one of `columns` that has its name, or else has it in another case, or else None."""
        by_key = {_key(column): column for column in columns if str(column) not in self.names}
        return [name if name in columns else by_key.get(_key(name)) for name in self.names]

    def in_order(self, columns: Sequence[str]) -> list[str]:
        """One column for each input. One that has an input's name is that input, and the others keep their order."""
        named = self.among(columns) or [None] * len(columns)
        others = [column for column in columns if column not in named]
        if len(others) != named.count(None):
            raise LadderError(f"name another column for each of the model's inputs: {', '.join(self.names)}")
        return [others.pop(0) if column is None else column for column in named]
