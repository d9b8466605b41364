"""Columns of users' files: delimited text, xlsx and netCDF. The names asked for tell which row is the header."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning
from ladder.storage.numbers import looks_numeric, to_numbers

HEADER_ROWS = 500  # the header is looked for this far down
_DELIMITERS = ("\t", ";", ",", "|", " ")
_SPARE_COLUMNS = 16


@dataclass(frozen=True)
class Dialect:
    """What settles an ambiguous file; None is worked out from the file."""

    sheet: str | None = None
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None


def read_columns(path: Path, names: Sequence[str], dialect: Dialect | None = None) -> Floats:
    """The named columns, of shape (rows, len(names)), NaN where a value is missing. Empty rows are left out."""
    dialect, suffix = dialect or Dialect(), path.suffix.lower()
    if not path.is_file():
        raise LadderError(f"there is no file {str(path)!r}")
    try:
        if dialect.decimal not in (None, ".", ","):
            raise LadderError(f"the decimal mark must be '.' or ',', not {dialect.decimal!r}")
        if suffix in (".nc", ".nc4", ".netcdf", ".cdf"):
            return _read_netcdf(path, names)
        if suffix in (".xls", ".ods", ".numbers", ".parquet", ".gz", ".zip"):
            raise LadderError(f"{suffix} files are not read; save the table as CSV or xlsx")
        table, delimiter = (_read_workbook if suffix in (".xlsx", ".xlsm") else _read_text)(path, names, dialect)
        body = table.iloc[1:]
        cells = body.iloc[:, _positions(table.iloc[0].tolist(), names)].set_axis(list(names), axis=1)
        filled = np.array([any(str(cell).strip() for cell in row) for row in body.to_numpy(object).tolist()], bool)
        return to_numbers(cells[filled], dialect.decimal, delimiter)
    except (ValueError, OSError, LookupError, csv.Error, zipfile.BadZipFile) as error:
        raise LadderError(f"{path}: {str(error).strip()}") from None


def read_pairs(path: Path, x: str, y: str, dialect: Dialect | None = None) -> tuple[Floats, Floats, int]:
    """x and y from the rows that have both, and the number of rows skipped."""
    if x == y:
        raise LadderError(f"x and y are both the column {x!r}")
    columns = read_columns(path, [x, y], dialect)
    whole = ~np.isnan(columns).any(axis=1)
    if not whole.any():
        raise LadderError(f"{path}: no row has both {x!r} and {y!r}")
    if whole.sum() > 3 and np.allclose(np.nansum(columns[:-1], axis=0), columns[-1], rtol=1e-3, atol=0):
        message = f"the last row of {path.name} is the sum of the others: if it is a total, remove it"
        warnings.warn(message, LadderWarning, stacklevel=2)
    return columns[whole, 0], columns[whole, 1], int((~whole).sum())


def _key(name: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def _matches(row: Iterable[object], names: Sequence[str]) -> int:
    return len({_key(name) for name in names} & set(map(_key, row)))


def _positions(header: Sequence[object], names: Sequence[str]) -> list[int]:
    positions = []
    for name in names:
        exact = [i for i, cell in enumerate(header) if str(cell).strip() == name.strip()]
        found = exact or [i for i, cell in enumerate(header) if _key(cell) == _key(name)]
        if not found:
            listed = ", ".join(repr(str(cell).strip()[:60]) for cell in header[:200] if str(cell).strip())
            garbled = any(mark in str(cell) for cell in header for mark in "\ufffd\0")
            hint = ". The text is not UTF-8: give --encoding (in a config, data.encoding), such as cp1252 or utf-16"
            raise LadderError(f"no column is named {name!r}; the columns are {listed or 'none'}{hint * garbled}")
        if len(found) > 1:
            raise LadderError(f"columns {found[0] + 1} and {found[1] + 1} are both named {name!r}: rename one")
        positions.append(found[0])
    return positions


def _numeric(cell: object) -> bool:
    try:
        float(str(cell).replace(",", "."))
    except ValueError:
        return False
    return True


def _find_header(rows: Sequence[Sequence[object]], names: Sequence[str]) -> tuple[tuple[int, bool, int], int]:
    """How good the best row is as a header, and its index.

    A title may use the names too, so of the rows that have them the last before the numbers is taken.
    With no row that has any, the widest row of words before the numbers is, for the error to list.
    """
    best = ((-1, False, 0), 0)
    for index, row in enumerate(rows):
        filled = [cell for cell in row if str(cell).strip()]
        numbers, matches = sum(map(_numeric, filled)), _matches(row, names)
        if numbers and not matches:
            if best[0][0] == len(names) and len(filled) >= len(names):
                break
            continue
        follows = next((later for later in rows[index + 1 : index + 6] if any(str(c).strip() for c in later)), [])
        fits = len(follows) == len(row) and any(map(_numeric, follows))
        score = (matches, fits, 0 if matches else len(filled))
        if filled and (score > best[0] or (matches and score == best[0] and not fits)):
            best = (score, index)
    return best


def _split(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _read_text(path: Path, names: Sequence[str], dialect: Dialect) -> tuple[pd.DataFrame, str]:
    """The header and the rows below it, indexed by row number."""
    text = path.read_text(encoding=dialect.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
    lines = text.split("\n", HEADER_ROWS)
    given = {"tab": "\t", "\\t": "\t", "space": " "}.get(dialect.delimiter or "", dialect.delimiter)
    if given is not None and len(given) != 1:
        raise LadderError(f"the delimiter must be one character, 'tab' or 'space', not {given!r}")
    # numpy.savetxt and gnuplot put a comment mark before the header.
    marked = any(name.strip().startswith("#") for name in names)
    bare = [line if marked else re.sub(r"^#(?![,;|\t]) *", "", line) for line in lines[:HEADER_ROWS]]
    found = {}
    for delimiter in [given] if given else _DELIMITERS:
        score, index = _find_header([_split(line[:100_000], delimiter) for line in bare], names)
        found[delimiter] = (
            (*score[:2], delimiter != " " and len(_split(bare[index], delimiter)) > 1, score[2]),
            index,
        )
    delimiter = max(found, key=lambda each: found[each][0])
    start = found[delimiter][1]
    # Comments go first, as their quotes and delimiters mean nothing. Their lines stay, for the rows' numbers.
    body = re.sub(r"(?m)^[ \t]*#([ \t].*)?$", "", "\n".join(lines[start + 1 :]))
    header, first = _split(bare[start], delimiter), _split(body.lstrip("\n").partition("\n")[0], delimiter)
    if header[:1] == ["#"] and len(first) == len(header) - 1:  # a comment mark, not a column's name
        header, bare[start] = header[1:], bare[start].partition(delimiter)[2]
    positions = _positions(header, names)
    table = pd.read_csv(
        io.StringIO(f"{bare[start]}\n{body}"),
        sep=r"\s+" if delimiter == " " else delimiter,
        names=range(len(header) + _SPARE_COLUMNS),
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    table.index += start + 1
    if len(table) <= body.rstrip("\n").count("\n") + 1:
        _refuse_swallowed_rows(table, positions, delimiter)
    table = table[~_comments(table, positions)]
    used = (table != "").to_numpy(bool)
    ragged = used[:, len(header) :].any(axis=1)
    if delimiter == " ":  # spaces cannot show which value is missing
        ragged |= used.any(axis=1) & ~used[:, len(header) - 1]
    if ragged.any():
        raise LadderError(
            f"row {table.index[ragged.argmax()]} does not have the header's {len(header)} columns when split at "
            f"{delimiter!r}: quote values that contain it, or give --delimiter (in a config, data.delimiter)"
        )
    return table.iloc[:, : len(header)], delimiter


def _comments(table: pd.DataFrame, positions: list[int]) -> np.ndarray:
    """Rows below the header that start with # and hold no data."""
    marked = table[0].str.startswith("#") & ~table[0].str.fullmatch(r"#[A-Z/0]+[!?]?")  # but not #N/A or #DIV/0!
    marked.iloc[0] = False
    hashed = marked.copy()
    for position in positions:
        cells = table.loc[marked & (table[0] != "#"), position].str.strip()
        marked[cells.index] = ~(looks_numeric(cells, ".") | looks_numeric(cells, ","))
    kept = hashed & ~marked
    if 0 not in positions and 0 < kept.sum() < (table[0].iloc[1:] != "").sum():
        message = (
            f"row {kept.idxmax()} starts with # but is read as data; to make it a comment, put a space after the #"
        )
        warnings.warn(message, LadderWarning, stacklevel=2)
    return marked.to_numpy(bool)


def _refuse_swallowed_rows(table: pd.DataFrame, positions: list[int], delimiter: str) -> None:
    """A quoted cell may run over several lines, but two ditto marks would hide the rows between them."""
    for row, cells in zip(table.index, table.to_numpy(object).tolist(), strict=True):
        for line in (line for cell in cells for line in cell.split("\n")[1:]):
            parts = _split(line, delimiter)
            if len(parts) > max(1, *positions) and all(_numeric(parts[position]) for position in positions):
                raise LadderError(
                    f"row {row} opens a quotation that takes in the rows below it: remove the stray quote"
                )


def _read_workbook(path: Path, names: Sequence[str], dialect: Dialect) -> tuple[pd.DataFrame, None]:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    if dialect.sheet is not None:
        if dialect.sheet not in sheets:
            raise LadderError(f"no sheet is named {dialect.sheet!r}; the sheets are {', '.join(map(repr, sheets))}")
        sheets = {dialect.sheet: sheets[dialect.sheet]}
    found = {name: _find_header(sheet.head(HEADER_ROWS).to_numpy().tolist(), names) for name, sheet in sheets.items()}
    if len(complete := [name for name, (score, _) in found.items() if score[0] == len(names)]) > 1:
        raise LadderError(
            f"the sheets {', '.join(map(repr, complete))} all have these columns: choose one with --sheet "
            "(in a config, data.sheet)"
        )
    chosen = max(found, key=lambda name: found[name][0])
    if sheets[chosen].empty:
        raise LadderError("the workbook is empty")
    table = sheets[chosen].iloc[found[chosen][1] :]
    return table.set_axis(table.index + 1), None


def _read_netcdf(path: Path, names: Sequence[str]) -> Floats:
    import xarray  # most files do not need it, and it is slow to load

    with xarray.open_dataset(path, engine="netcdf4", decode_times=False, decode_timedelta=False) as file:
        known = list(file.variables)
        columns = [file[known[position]] for position in _positions(known, names)]
        for column in columns:
            if column.dtype.kind not in "iuf":
                raise LadderError(f"the variable {column.name!r} does not hold numbers")
            if set(column.dims) != set(columns[0].dims):
                raise LadderError(
                    f"{columns[0].name!r} lies along {columns[0].dims}, but {column.name!r} along {column.dims}"
                )
        values = [column.transpose(*columns[0].dims).to_numpy().ravel() for column in columns]
    table = np.column_stack(values).astype(float)
    if np.isinf(table).any():
        row, place = np.argwhere(np.isinf(table))[0]
        raise LadderError(f"row {row + 1}, column {names[place]!r} is not finite")
    return table
