"""A user's table: the named columns of delimited text, a workbook, JSON, Parquet or netCDF."""

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ladder.errors import LadderError, LadderWarning
from ladder.storage import totals
from ladder.storage.cells import Dialect as Dialect
from ladder.storage.columns import Column, FileColumns
from ladder.storage.condition import Condition
from ladder.storage.header import UnknownColumn, note_lookalikes

_REPLICATES = "--replicates (in a config, data.replicates)"
_is_unnamed = re.compile(r"|Unnamed: \d+").fullmatch  # the second is what pandas writes for the first
_names_date = re.compile(r"(?<![a-z])date", re.IGNORECASE).search
_SERIAL_DAYS = (20_000, 70_000)  # how a spreadsheet counts the years 1954 to 2091
_note = partial(warnings.warn, category=LadderWarning, stacklevel=2)


def read_table(
    path: Path,
    numbers: Sequence[str],
    labels: Sequence[str] = (),
    dialect: Dialect | None = None,
    *,
    dates: Mapping[str, bool] | None = None,
    readings: Sequence[str] = (),
    every_row: bool = False,
) -> pd.DataFrame:
    """The columns named. Empty rows and rows of totals are left out.

    Parameters
    ----------
    numbers : sequence of str
        The columns to give as floats, with NaN where a value is missing.
    labels : sequence of str
        The columns to give as text.
    dialect : Dialect, optional
        What settles an ambiguous file, and which rows to keep.
    dates : mapping, optional
        Those of `numbers` that may hold dates, each with whether it must. Dates are given as datetime64.
    readings : sequence of str
        Those of `numbers` that hold y. With ``dialect.replicates``, each of their values gets a row of its own, in the
        column of the first.
    every_row : bool
        Whether to give rows of totals too, as when each row is to get an answer.
    """
    dialect = dialect or Dialect()
    if not path.is_file():
        raise LadderError(f"there is no file {str(path)!r}")
    try:
        if dialect.decimal not in (None, ".", ","):
            raise LadderError(f"the decimal mark must be '.' or ',', not {dialect.decimal!r}")
        if dialect.totals not in (None, *totals.CHOICES):
            raise LadderError(f"totals must be 'keep' or 'drop', not {dialect.totals!r}")
        return _read(path, numbers, labels, dialect, dates or {}, readings, every_row).reset_index(drop=True)
    except Exception as error:  # on a damaged file zip, zlib, XML, HDF5 and their callers each raise their own
        cause = "" if isinstance(error, LadderError) else " cannot be read, and may be damaged"
        raise LadderError(f"{path}{cause}: {str(error).strip()}") from error


def _read(
    path: Path,
    numbers: Sequence[str],
    labels: Sequence[str],
    dialect: Dialect,
    dates: Mapping[str, bool],
    readings: Sequence[str],
    every_row: bool,
) -> pd.DataFrame:
    condition = Condition(dialect.where) if dialect.where else None
    names = list(dict.fromkeys([*numbers, *labels, *(condition.names if condition else ())]))
    try:
        file = FileColumns(path, numbers, names, dialect)
    except UnknownColumn as error:
        if error.name in (*numbers, *labels):
            raise
        raise LadderError(f'{error}. In where, text goes in quotes, as in site == "north"') from None
    replicates = _replicates(file, readings, dialect.replicates)
    columns: list[Column] = [*(name for name in numbers if not (replicates and name in readings)), *replicates]

    is_total = np.any([file.says_total(column) for column in columns], axis=0)
    kept = np.broadcast_to(condition.holds(file, ~is_total) if condition else True, len(file.rows))
    if condition and not kept.any():
        raise LadderError(f"none of its {len(kept):,} rows meets the condition {dialect.where}")
    table = pd.DataFrame({column: _values(file, column, kept & ~is_total, dates) for column in columns}, file.rows)
    if not every_row:
        kept = kept & ~_totals(file, table, kept, is_total, labels, dialect.totals)
    for name in labels:
        table[name] = file.labels(name)
        note_lookalikes(name, table[name][kept].unique())
    table = table[kept]
    if replicates:
        values = table[replicates].to_numpy().ravel()
        table = table.loc[table.index.repeat(len(replicates))].assign(**{readings[0]: values})
    return table[[name for name in (*numbers, *labels) if name in table]]


def _are_serial(values: np.ndarray) -> bool:
    given = values[~np.isnan(values)]
    return bool(given.size and _SERIAL_DAYS[0] <= given.min() and given.max() <= _SERIAL_DAYS[1])


def _values(file: FileColumns, column: Column, kept: np.ndarray, dates: Mapping[str, bool]) -> np.ndarray:
    if isinstance(column, str) and column in dates:
        times = file.dates(column, kept, expected=dates[column])
        if times is not None:
            return times
        if dates[column]:
            raise LadderError(f"the column {column!r} holds numbers, but the model was fitted to dates")
    values = file.numbers(column, kept)
    if column in dates and _names_date(str(column)) and _are_serial(values):
        _note(f"{column!r} is fitted as numbers. If they are a spreadsheet's serial dates, save them as dates")
    if (np.isinf(values) & kept).any():
        raise LadderError(f"row {file.rows[np.isinf(values) & kept][0]}, column {column!r} is not finite")
    return values


def _totals(
    file: FileColumns,
    table: pd.DataFrame,
    kept: np.ndarray,
    is_total: np.ndarray,
    groups: Sequence[str],
    choice: str | None,
) -> np.ndarray:
    """Which of the rows that are `kept` to leave out. `is_total` marks those that say so in place of a number."""
    numbers, marked = table.select_dtypes(float), is_total.copy()
    if choice != "keep" and numbers.shape[1]:
        texts = {position: column[kept] for position, column in file.label_columns().items()}
        positions = [file.header.position(name) for name in groups]
        marked[kept] |= totals.labelled_totals(numbers[kept].to_numpy(), texts, positions)
        if numbers.shape[1] == table.shape[1]:  # dates have no sum
            # A total may be that of the whole table, or of the part that the condition keeps.
            for summed in [kept] if kept.all() or not kept[-1] else [kept, np.ones_like(kept)]:
                marked |= file.rows.isin(totals.unlabelled_total(numbers[summed & ~marked], choice))
    rows = file.rows[marked & kept]
    if len(rows):
        others = f", as are {len(rows) - 1:,} more" if len(rows) > 1 else ""
        _note(f"row {rows[0]} is a total, and is left out{others}")
    return marked


def _under_one_heading(file: FileColumns, name: str) -> list[int]:
    """The columns of this name, and those of numbers that follow them with no name, as under a merged cell."""
    positions, names = file.header.positions(name), file.header.names
    for position in range(positions[-1] + 1, len(names) if file.has_layout else 0):
        renamed = names[position] == f"{names[positions[0]]}.{len(positions)}"  # how pandas tells equal names apart
        numbers, words = file.shares(position)
        if not (_is_unnamed(names[position]) or renamed) or words > numbers:
            break
        # After an empty column, which may be a replicate that failed, a few numbers are a note at the table's side.
        if numbers > (0 if position == positions[-1] + 1 else 0.5):
            positions.append(position)
    return positions


def _numbered_alike(file: FileColumns, name: str) -> list[str]:
    """`rep1`, `rep2` and so on, if `name` is one of such a series of columns."""
    names = file.header.names
    name = names[file.header.position(name)]
    stem = name.rstrip("0123456789")
    series: list[str] = []
    while stem and f"{stem}{len(series) + 1}" in names:
        series.append(f"{stem}{len(series) + 1}")
    return series if len(series) > 1 and name in series else []


def _replicates(file: FileColumns, readings: Sequence[str], wanted: bool | None) -> list[int]:
    """The positions of y's replicates, if they are `wanted`. If nobody has said, none is passed over in silence."""
    if wanted is False or not readings:
        return []
    positions = list(dict.fromkeys(position for name in readings for position in _under_one_heading(file, name)))
    if wanted and len(positions) > 1:
        return positions
    if wanted:
        example = " ".join(f"--y {name}" for name in _numbered_alike(file, readings[0]) or ["rep1", "rep2"])
        raise LadderError(f"{readings[0]!r} is one column, so it has no replicates: name each, as in {example}")
    if len(readings) == 1 and len(positions) > 1:
        raise LadderError(
            f"{len(positions)} columns of numbers stand under the heading {readings[0]!r}. If they are replicates, "
            f"give {_REPLICATES}; if not, give each column a name of its own"
        )
    series = _numbered_alike(file, readings[0])
    if len(readings) == 1 and series:
        _note(
            f"of the columns {series[0]!r} to {series[-1]!r}, only {readings[0]!r} is used. If they are replicates, "
            f"name each with --y, and give {_REPLICATES}"
        )
    return []
