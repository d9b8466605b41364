"""The columns of a user's file, whatever its format: each as numbers, as dates or as labels."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.dates import is_compact_date, is_date, read_dates
from ladder.errors import LadderError, LadderWarning
from ladder.storage.cells import Dialect, data_rows, json_cells, text_cells, workbook_cells
from ladder.storage.header import Header
from ladder.storage.numbers import SURE_MARK, are_missing, column_of_numbers, is_number, is_word, without_values
from ladder.storage.sheets import as_text
from ladder.storage.totals import has_letters, is_total

Column = str | int  # its name, or its position counted from 0

_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOK = (".xlsx", ".xlsm")
_NETCDF = (".nc", ".nc4", ".netcdf", ".cdf")
_PARQUET = (".parquet", ".pq")
_NOT_READ = (".xls", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".zst", ".tar")
_SAMPLED = 100  # this many cells show what a column holds
_LEAST_COMPACT = 3  # fewer numbers of eight digits could all look like dates by chance
_LONG = 2**53  # from here on, floats do not hold every whole number
_is_whole = re.compile(r"[-+]?\d{1,300}").fullmatch


def _format(path: Path) -> str:
    """The suffix that says how to read the file."""
    suffix = path.suffix.lower()
    if suffix == ".gz":
        suffix = Path(path.stem).suffix.lower()
        if suffix in (*_WORKBOOK, *_NETCDF, *_PARQUET, *_NOT_READ):
            raise LadderError("only text and JSON are read from a .gz file: unpack it")
    if suffix in _NOT_READ:
        raise LadderError(f"{suffix} files are not read; save the table as CSV, xlsx or Parquet")
    return suffix


def _parquet_columns(path: Path, names: Sequence[str]) -> tuple[Header, pd.DataFrame]:
    try:
        table = pd.read_parquet(path, dtype_backend="numpy_nullable")
    except ImportError:
        raise LadderError("reading Parquet needs pyarrow: pip install 'ladder-learn[parquet]'") from None
    if any(table.index.names) or not isinstance(table.index, pd.RangeIndex):
        table = table.reset_index(allow_duplicates=True)
    header = Header.known(list(map(str, table)), names)
    table = table.set_axis(range(table.shape[1]), axis=1).set_axis(range(1, len(table) + 1))
    for position in table.select_dtypes("timedelta"):
        table[position] = table[position].dt.total_seconds()
    return header, table


def _texts(column: pd.Series) -> pd.Series:
    cells = column.to_numpy(np.float32) if column.dtype.name.lower() == "float32" else column.astype(object)
    texts = ["" if absent else as_text(cell) for cell, absent in zip(cells, column.isna(), strict=True)]
    return pd.Series(texts, column.index, object)


def _typed_or_text(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "iufM" else _texts(column)


class FileColumns:
    """A file's rows of data. Columns are text, or in netCDF and Parquet may have a type of their own.

    Parameters
    ----------
    numbers : sequence of str
        The columns that are wanted as numbers or dates. They tell the rows of data from the others.
    names : sequence of str
        All that will be asked for. They tell where the header is.
    """

    def __init__(self, path: Path, numbers: Sequence[str], names: Sequence[str], dialect: Dialect) -> None:
        suffix, self._dialect, self._delimiter = _format(path), dialect, None
        self._times: dict[int, np.ndarray] = {}  # what the numbers of a netCDF variable of times stand for
        self.has_layout = suffix not in (*_JSON, *_NETCDF, *_PARQUET)  # people arrange its rows and columns
        if suffix in _NETCDF:
            from ladder.storage.variables import read_variables  # most files do without xarray, which is slow to load

            self.header, cells, self._times = read_variables(path, names)
        elif suffix in _PARQUET:
            self.header, cells = _parquet_columns(path, names)
        else:
            read = json_cells if suffix in _JSON else workbook_cells if suffix in _WORKBOOK else text_cells
            self.header, cells, self._delimiter = read(path, names, dialect)
        named = {position for name in names for position in self.header.positions(name)}
        if suffix in (*_NETCDF, *_PARQUET):
            named |= {at for at in cells if isinstance(cells[at].dtype, pd.StringDtype)}  # they may mark a total
            cells = pd.DataFrame({at: _typed_or_text(cells[at]) for at in named})
        needed = [at for name in numbers for at in self.header.positions(name) if cells[at].dtype == object]
        # Before the rows are told apart, as a row of these words would pass for units or a header.
        self._cells = cells.copy()
        for at in needed if dialect.missing else ():
            self._cells[at] = self._without_missing(cells[at])
        if self.has_layout:
            self._cells = data_rows(self._cells, self.header, needed, self._delimiter)
        if self.header.start and all(map(str.isdigit, numbers)):
            way = "position" if self.header.numbered else "name"
            warnings.warn(f"from row {self.header.start + 1} on, columns go by {way}", LadderWarning, stacklevel=2)
        self.rows = self._cells.index
        self._lacking = np.zeros(len(self.rows), bool)
        for at in needed:
            self._lacking |= are_missing(self._cells[at])

    def _position(self, column: Column) -> int:
        return self.header.position(column) if isinstance(column, str) else column

    def _name(self, column: Column) -> str:
        return column if isinstance(column, str) else self.header.names[column] or str(column + 1)

    def _without_missing(self, text: pd.Series) -> pd.Series:
        words = {word.strip().casefold() for word in self._dialect.missing}
        return text.mask(text.str.casefold().isin(words), "NA") if words else text

    def _may_hold_text(self, text: pd.Series, kept: np.ndarray | bool) -> np.ndarray:
        """The rows that are not `kept`, and those that lack a value anyway."""
        unused = np.array(~np.broadcast_to(kept, len(text)))
        # What starts as a number may be a whole row with the wrong delimiter.
        unused[self._lacking] |= ~text[self._lacking].str.match(r"[-+.]?\d").to_numpy(bool)
        return unused

    def numbers(self, column: Column, kept: np.ndarray | bool = True) -> Floats:
        """With NaN for a missing value. Other text is an error, in the rows that are `kept` and are otherwise whole."""
        cells = self._cells[self._position(column)]
        if cells.dtype.kind in "iuf":
            return without_values(cells.to_numpy(float, na_value=np.nan), self._dialect.missing)
        text = self._without_missing(cells if cells.dtype == object else _texts(cells)).rename(self._name(column))
        table = self._cells.select_dtypes(object)
        values = column_of_numbers(text, table, self._dialect.decimal, self._delimiter, self._may_hold_text(text, kept))
        return without_values(values, self._dialect.missing)

    def stored_numbers(self, column: Column, kept: np.ndarray | bool = True) -> np.ndarray:
        """As precise as the file has them: float32 if it holds no more, and Python's integers where they are long."""
        cells, values = self._cells[self._position(column)], self.numbers(column, kept)
        if cells.dtype.name.lower() == "float32":
            return values.astype(np.float32)
        long = np.flatnonzero(np.abs(values) >= _LONG)
        whole = {row: int(text) for row, text in zip(long, _texts(cells.iloc[long]), strict=True) if _is_whole(text)}
        if not whole:
            return values
        exact = values.astype(object)
        exact[list(whole)] = list(whole.values())
        return exact

    def dates(self, column: Column, kept: np.ndarray | bool = True, expected: bool = False) -> np.ndarray | None:
        """As datetime64, with NaT for a missing value, or None if the column holds no dates.

        If dates are `expected`, any text is read as one or refused.
        """
        position = self._position(column)
        cells = self._cells[position]
        if position in self._times:
            return np.where(np.isnan(self.numbers(column)), np.datetime64("NaT"), self._times[position])
        if cells.dtype.kind == "M":
            return pd.to_datetime(cells, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
        if cells.dtype != object:
            return None
        text = self._without_missing(cells)
        sample = text[kept & (text != "").to_numpy()].head(_SAMPLED)
        if not (expected or _holds_dates(sample[~are_missing(sample)].tolist())):
            return None
        used = ~are_missing(text) & ~self._may_hold_text(text, kept)
        # The rows that are left out still show the order of day and month, unless they hold something else.
        used |= [bool(is_date(cell)) for cell in text.tolist()]
        places = [f"row {row}, column {self._name(column)!r}" for row in self.rows[used]]
        dates = np.full(len(text), np.datetime64("NaT"), "datetime64[us]")
        dates[used] = read_dates(text[used].set_axis(places), self._dialect.date_order)
        return dates

    def labels(self, column: Column) -> np.ndarray:
        """An accented letter can be stored in two ways, which look alike, so they are made one."""
        cells = self._cells[self._position(column)]
        texts = (cells if cells.dtype == object else _texts(cells)).tolist()
        return np.array([unicodedata.normalize("NFC", text.replace(SURE_MARK, ".")) for text in texts], object)

    def shares(self, position: int) -> tuple[float, float]:
        """Of numbers and of words, among the first cells of a column of text."""
        sample = self._cells[position].head(_SAMPLED).tolist() or [""]
        return sum(map(bool, map(is_number, sample))) / len(sample), sum(map(bool, map(is_word, sample))) / len(sample)

    def label_columns(self) -> dict[int, pd.Series]:
        """The columns of text by their positions."""
        return dict(self._cells.select_dtypes(object).items())

    def says_total(self, column: Column) -> np.ndarray:
        """Which rows have a word such as `Total` in this column."""
        cells = self._cells[self._position(column)]
        if cells.dtype != object or not has_letters(cells):
            return np.zeros(len(cells), bool)
        return cells.isin([cell for cell in cells.unique() if is_total(cell)]).to_numpy()


def _holds_dates(sample: list[str]) -> bool:
    if len(sample) >= _LEAST_COMPACT and all(map(is_compact_date, sample)):
        return True
    return 2 * sum(bool(is_date(cell)) and not is_number(cell) for cell in sample) > len(sample)
