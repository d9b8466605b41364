"""From what a user gives as x to a model's numbers: columns by their names, and dates as days."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.errors import LadderError, suggestion

FIRST_DATES = "first_dates"  # the key of a model's settings
LABELS = "input_labels"  # likewise
# In a model's x, labels are numbered from this. No label is such a number, so x can be converted twice with no harm.
FIRST_CODE = -1_000_000
_MOST_LISTED = 12
_NO_DATE = np.datetime64("NaT", "us")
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


def dates_as_text(first: str, days: Floats) -> np.ndarray:
    """With their times if any has one. A missing one is empty, and an endless one is `inf` or `-inf`."""
    dates = dates_after(first, days)
    known = ~np.isnat(dates)
    unit: Any = "D" if (dates == dates.astype("datetime64[D]"))[known].all() else "s"
    unbounded = np.where(np.isnan(days), "", np.where(days > 0, "inf", "-inf"))
    return np.where(known, np.datetime_as_string(dates, unit), unbounded)


def unmasked(values: ArrayLike) -> Floats:
    """As floats, with NaN in place of whatever a masked array hides."""
    return np.asarray(np.ma.asarray(values, float).filled(np.nan))


def _as_dates(values: Any) -> np.ndarray | None:
    """As datetime64 in UTC, from NumPy's, pandas' or Python's dates or from text. None for anything else."""
    dtype: Any = getattr(values, "dtype", None)
    array = np.asarray(values, dtype.base if getattr(dtype, "tz", None) else None)
    if array.dtype.kind == "M":
        return np.where(np.ma.isMaskedArray(values) and values.mask, _NO_DATE, array)
    if array.dtype.kind not in "OU":
        return None
    import pandas as pd  # slow to load, and a job that trains on numbers does without it

    from ladder.dates import is_date, read_dates

    given = pd.Series(array.ravel(), dtype=object).dropna()
    if given.empty or not is_date(str(given.iloc[0])):
        return None
    dates = np.full(array.size, _NO_DATE)
    dates[given.index] = read_dates(given.map(str).rename(lambda row: f"item {row} of x"))
    return dates.reshape(array.shape)


def _days(values: Any, first_date: str | None) -> Floats:
    """Numbers stay as they are, so an input that holds dates also takes days."""
    if first_date is None:
        return unmasked(values)
    if np.asarray(values).dtype.kind == "m":
        raise LadderError("x holds durations, but the fit had dates")
    dates = _as_dates(values)
    return unmasked(values) if dates is None else np.asarray(days_since(first_date, dates))


def _label_texts(values: Any) -> np.ndarray:
    """With the same text for 2, 2.0 and "2", and none for a missing label."""
    import pandas as pd  # slow to load

    def text(value: Any) -> str:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()

    array = np.asarray(values, object)
    codes, labels = pd.factorize(array.ravel())
    return np.array([*map(text, labels), ""])[codes].reshape(array.shape)


def labels_in(values: Any, name: object) -> tuple[str, ...]:
    """The different labels of the column `name`, sorted: as numbers, if they all are."""
    labels = sorted(set(_label_texts(values).ravel().tolist()) - {""})
    if not labels:
        raise LadderError(f"the column {name!r} has no labels")
    try:
        return tuple(sorted(labels, key=float))
    except ValueError:
        return tuple(labels)


def label_numbers(values: Any, labels: Sequence[str]) -> Floats:
    """Each value's number, by its place among the `labels`; NaN if it is missing."""
    texts = _label_texts(values)
    given, which = np.unique(texts, return_inverse=True)
    places = {text: float(code) for code, label in enumerate(labels, FIRST_CODE) for text in (str(code), label)}
    places[""] = np.nan
    for text in given.tolist():
        if text not in places:
            raise LadderError(f"the model has no constants for the label {text!r}. {suggestion(text, labels)}")
    return np.array([places[text] for text in given.tolist()], float)[which].reshape(texts.shape)


def labels_of(codes: ArrayLike, labels: Sequence[str]) -> np.ndarray:
    """The reverse of `label_numbers`."""
    return np.array([*labels, ""])[np.nan_to_num(np.asarray(codes) - FIRST_CODE, nan=-1).astype(int)]


def _column_names(x: Any) -> list[Any]:
    """Those of a frame, of a mapping or of a structured array. Anything else has none."""
    if isinstance(x, Mapping):
        return list(x)
    if isinstance(x, np.ndarray):
        return list(x.dtype.names or ())
    return list(getattr(x, "columns", ()))


def _columns(x: Any, count: int) -> list[Any]:
    """By position, each with its own type. Bare arrays have them along their last axis."""
    if hasattr(x, "iloc") and x.ndim == 2 and x.shape[1] == count:
        return [x.iloc[:, position] for position in range(count)]
    if count == 1:
        return [x]
    table = x if isinstance(x, np.ndarray) else np.asarray(x, object)
    if table.shape[-1:] != (count,):
        raise LadderError(f"x needs a column for each of the model's {count} inputs, but has the shape {table.shape}")
    return [table[..., position] for position in range(count)]


def _key(name: object) -> str:
    return " ".join(str(name).split()).casefold()


@dataclass(frozen=True)
class Inputs:
    """What a model knows of the columns of its x."""

    names: tuple[str, ...] = ()  # empty if it was trained on bare arrays
    first_dates: tuple[str | None, ...] = ()  # each input's day 0, or None for numbers; empty if none holds dates
    labels: tuple[tuple[str, ...], ...] = ()  # each input's, or none for numbers; empty if none holds labels

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Inputs":
        """Those of a model with these settings."""
        names = settings.get("columns", [])[:-1] or settings.get("inputs") or ()
        return cls(tuple(names), tuple(settings.get(FIRST_DATES) or ()), tuple(map(tuple, settings.get(LABELS) or ())))

    @classmethod
    def found_in(cls, x: Any, labelled: Collection[int] = ()) -> "Inputs":
        """Those of a table that is to be fitted: its columns' names, if they are words, and their earliest dates.

        The columns at the places `labelled` hold labels.
        """
        names, table = _column_names(x), np.asarray(x)
        has_names = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
        first_dates: list[str | None] = []
        labels: list[tuple[str, ...]] = []
        if table.dtype.kind in "MOU" or labelled:
            for place, column in enumerate(_columns(x, table.shape[1] if table.ndim == 2 else 1)):
                dates = None if place in labelled else _as_dates(column)
                first_dates.append(None if dates is None or np.isnat(dates).all() else earliest(dates))
                labels.append(labels_in(column, names[place] if names else place + 1) if place in labelled else ())
        dated = tuple(first_dates) if any(first_dates) else ()
        return cls(tuple(names) if has_names else (), dated, tuple(labels) if labelled else ())

    def settings(self, label: str = "") -> dict[str, Any]:
        """The reverse of `of`. `label` is the name of y's column, if that is known."""
        named = {"columns": [*self.names, label]} if self.names else {}
        return named | ({FIRST_DATES: list(self.first_dates)} if self.first_dates else {})

    @property
    def are_named(self) -> bool:
        """Whether the names are the user's, and not the x or x1, x2, … of inputs that had none."""
        return self.names not in (("x",), tuple(f"x{place + 1}" for place in range(len(self.names))))

    def first_date(self, position: int = 0) -> str | None:
        return self.first_dates[position] if self.first_dates else None

    def labels_at(self, position: int) -> tuple[str, ...]:
        return self.labels[position] if self.labels else ()

    def shown(self, position: int, values: Floats) -> np.ndarray:
        """An input's values for a table: as text if it holds labels or dates."""
        first_date, labels = self.first_date(position), self.labels_at(position)
        if labels:
            return labels_of(values, labels)
        return values if first_date is None else dates_as_text(first_date, values)

    def of_numbers(self) -> "Inputs":
        """Without those that hold labels."""
        kept = [place for place, labels in enumerate(self.labels) if not labels]
        if not self.labels:
            return self
        names = tuple(self.names[place] for place in kept if self.names)
        return Inputs(names, tuple(self.first_dates[place] for place in kept if self.first_dates))

    def with_units(self, names: Sequence[str]) -> list[str]:
        """For axes that show an input's days. `names` are those of the inputs, and any others after them."""
        pairs = zip_longest(names, self.first_dates)
        return [f"{name} (days since {first_date})" if first_date else name for name, first_date in pairs]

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

    def _named_columns(self, x: Any) -> list[Any] | None:
        """The inputs' columns, taken from x by their names. None if x has no names to go by."""
        given = _column_names(x)
        if not given and len(self.names) > 1 and hasattr(x, "iloc"):  # one row of a frame
            given = list(x.index)
        if not self.names or not any(isinstance(name, str) for name in given):
            return None
        named = self.among(given)
        if None not in named:
            return [x[name] for name in named]
        if len(given) == len(self.names) == 1 or not (self.are_named or any(named)):
            return None
        raise LadderError(
            f"x has no column {self.names[named.index(None)]!r}: the model's inputs are {', '.join(self.names)}, and x "
            f"has {', '.join(map(str, given[:_MOST_LISTED]))}. Rename them, or pass an array in the model's order"
        )

    def _numbers(self, position: int, column: Any) -> Floats:
        labels = self.labels_at(position)
        return label_numbers(column, labels) if labels else _days(column, self.first_date(position))

    def numbers(self, x: Any) -> Floats:
        """What the model computes with, which has several inputs along its last axis.

        >>> Inputs(("day", "dose"), ("2024-03-01", None)).numbers({"dose": [5, 7], "day": "2024-03-11"})
        array([[10.,  5.],
               [10.,  7.]])
        """
        columns = self._named_columns(x)
        if columns is None and not (self.first_dates or self.labels):
            return unmasked(x)
        columns = columns or _columns(x, len(self.first_dates or self.labels))
        numbers = [self._numbers(position, column) for position, column in enumerate(columns)]
        if len(numbers) > 1:
            return np.stack(np.broadcast_arrays(*numbers), axis=-1)
        return numbers[0].reshape(x.shape) if getattr(x, "shape", ())[1:] == (1,) else numbers[0]

    def as_given(self, values: Floats) -> np.ndarray:
        """Values of the one input, as dates if it holds dates."""
        first_date = self.first_date()
        return values if first_date is None else dates_after(first_date, values)
