"""Columns of users' files: delimited text, xlsx and netCDF. The names asked for tell which row is the header."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning
from ladder.storage.numbers import SURE_MARK, column_of_numbers, is_number, is_word

HEADER_ROWS = 500  # the header is looked for this far down
_HEADING_LINES = 20  # a quoted heading may take this many
_UNIT_ROWS = 2  # data loggers write the units, and below them how each value was taken
_VALUE = re.compile(r"[^\w(\[]*\d(?!/|0\^)")  # how `<1` and `3 mg` start, but not the units `1/s` and `10^3 kg`
_GIVE_DELIMITER = "give --delimiter (in a config, data.delimiter)"
_note = partial(warnings.warn, category=LadderWarning, stacklevel=2)


@dataclass(frozen=True)
class Dialect:
    """What settles an ambiguous file; None is worked out from the file."""

    sheet: str | None = None
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None


def read_table(
    path: Path, numbers: Sequence[str], labels: Sequence[str] = (), dialect: Dialect | None = None
) -> pd.DataFrame:
    """The columns named: `numbers` as floats, NaN where missing, and `labels` as text. Empty rows are left out."""
    dialect, suffix = dialect or Dialect(), path.suffix.lower()
    if not path.is_file():
        raise LadderError(f"there is no file {str(path)!r}")
    try:
        if dialect.decimal not in (None, ".", ","):
            raise LadderError(f"the decimal mark must be '.' or ',', not {dialect.decimal!r}")
        if suffix in (".xls", ".ods", ".numbers", ".parquet", ".gz", ".zip"):
            raise LadderError(f"{suffix} files are not read; save the table as CSV or xlsx")
        if suffix in (".nc", ".nc4", ".netcdf", ".cdf"):
            table = _read_netcdf(path, numbers, labels)
        else:
            read = _read_workbook if suffix in (".xlsx", ".xlsm") else _read_text
            header, cells, delimiter = read(path, [*numbers, *labels], dialect)
            cells = _data_rows(cells, header, [header.position(name) for name in numbers], delimiter)
            table = pd.DataFrame({name: cells[header.position(name)] for name in (*numbers, *labels)})
            for name in dict.fromkeys(numbers):
                table[name] = column_of_numbers(table[name], cells, dialect.decimal, delimiter)
            if header.start and all(map(str.isdigit, numbers)):
                _note(f"from row {header.start + 1} on, columns go by {'position' if header.numbered else 'name'}")
        if infinite := [name for name in numbers if np.isinf(table[name]).any()]:
            raise LadderError(f"row {table[infinite[0]].abs().idxmax()}, column {infinite[0]!r} is not finite")
    except Exception as error:  # on a damaged file zip, zlib, XML, HDF5 and their callers each raise their own
        cause = "" if isinstance(error, LadderError) else " cannot be read, and may be damaged"
        raise LadderError(f"{path}{cause}: {str(error).strip()}") from error
    pair = table[list(numbers[:2])].to_numpy()
    if len(numbers) > 1 and len(pair) > 3 and np.allclose(np.nansum(pair[:-1], axis=0), pair[-1], rtol=1e-3, atol=0):
        _note(f"the last row of {path.name} is the sum of the others: if it is a total, remove it")
    for name in labels:  # an accented letter can be stored in two ways, which look alike
        table[name] = [unicodedata.normalize("NFC", label.replace(SURE_MARK, ".")) for label in table[name]]
    return table.reset_index(drop=True)


def read_columns(path: Path, names: Sequence[str], dialect: Dialect | None = None) -> Floats:
    """The named columns, of shape (rows, len(names)), NaN where a value is missing. Empty rows are left out."""
    return read_table(path, names, (), dialect)[list(names)].to_numpy(float, copy=True)


def read_pairs(path: Path, x: str, y: str, dialect: Dialect | None = None) -> tuple[Floats, Floats, int]:
    """x and y from the rows that have both, and the number of rows skipped."""
    if x == y:
        raise LadderError(f"x and y are both the column {x!r}")
    columns = read_columns(path, [x, y], dialect)
    whole = ~np.isnan(columns).any(axis=1)
    if not whole.any():
        raise LadderError(f"{path}: no row has both {x!r} and {y!r}")
    return columns[whole, 0], columns[whole, 1], int((~whole).sum())


@dataclass(frozen=True)
class _Header:
    names: list[str]
    start: int = 0  # the index of the first row below it
    numbered: bool = False  # the file has no header, and the names are "1", "2", …
    matches: int = -1  # how many of the names asked for it has
    rank: tuple[int, ...] = ()  # greater for the likelier header

    def position(self, name: str) -> int:
        exact = [i for i, cell in enumerate(self.names) if cell == name.strip()]
        found = exact or [i for i, cell in enumerate(self.names) if _key(cell) == _key(name)]
        if len(found) > 1:
            raise LadderError(f"columns {found[0] + 1} and {found[1] + 1} are both named {name!r}: rename one")
        if found:
            return found[0]
        known = "the columns are " + (", ".join(repr(cell[:60]) for cell in self.names[:200] if cell) or "none")
        if self.numbered:
            known = f"there is no header, so choose among the {len(self.names)} columns by position, as in --x 1 --y 2"
        elif "\ufffd" in known:
            known += ". The text is not UTF-8: give --encoding (in a config, data.encoding), such as cp1252 or utf-16"
        raise LadderError(f"no column is named {name!r}; {known}")


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace(SURE_MARK, ".").split()).casefold()


def _find_header(rows: list[list[str]], names: Sequence[str]) -> _Header:
    """The row with most of the names that best suits the rows below it, or else positions in place of names."""
    wanted = set(map(_key, names))
    numeric = [index for index, row in enumerate(rows) if any(map(is_number, row)) and row[0].partition(" ")[0] != "#"]
    words = {at: sum(len(cell.replace(" ", "")) + 1 for cell in rows[at] if is_word(cell)) for at in numeric}

    def aligned(row: list[str], cells: list[str]) -> bool:  # a delimiter may end either line
        return len(row) == len(cells) or len(row) - (row[-1] == "") == len(cells) - (cells[-1:] == [""])

    def rated(cells: list[str], start: int, numbered: bool = False) -> _Header:
        matches = len(wanted & set(map(_key, cells)))
        below = [words[at] for at in numeric if at >= start and aligned(rows[at], cells)]  # less text is likelier
        filled = 0 if numbered else sum(cell != "" and '"' not in cell for cell in cells)  # a quote: half a heading
        return _Header(cells, start, numbered, matches, (matches, len(below), -sum(below), filled))

    def is_data(index: int, cells: list[str]) -> bool:
        x = [cell for name, cell in zip(cells, rows[index], strict=False) if _key(name) == _key(names[0])]
        return (index in words or any(x)) and not any(map(is_word, x))

    best = _Header([])
    for index, row in enumerate(rows):
        if best.matches == len(wanted) and len(row) >= len(wanted) and index in words and is_data(index, best.names):
            break
        options = [rated(row, index + 1)] if any(row) and not words.get(index) == words.get(index - 1) == 0 else []
        if options and row[0].startswith("#"):  # numpy.savetxt and gnuplot put a comment mark before the header
            options.append(rated(row[1:] if row[0] == "#" else [row[0][1:].strip(' "'), *row[1:]], index + 1))
        positions = [str(place + 1) for place in range(len(row))]
        # The rows `id,1,2`, pandas' `0,1,2` and `1,2,sum` above bare numbers name their columns. `1,2,a` holds values.
        counts = list(filter(is_number, row))[:2] == (["1", "2"] if row and is_word(row[0]) else ["0", "1"])
        named = wanted <= set(row) and (counts or (words.get(index) and words.get(index + 1) == 0))
        if is_data(index, positions) and not named:
            options = [option for option in options if option.matches] + [rated(positions, index, numbered=True)]
        for option in options:  # a title may use the names too, so of equals the last is taken
            if option.rank > best.rank or (option.rank == best.rank and option.matches):
                best = option
    return best


def _data_rows(cells: pd.DataFrame, header: _Header, positions: list[int], delimiter: str | None) -> pd.DataFrame:
    """The rows below the header, less empty ones, comments, the line of units and repeats of the header."""
    cells, width = cells[(cells.to_numpy() != "").any(axis=1)], len(header.names)
    marked = cells.loc[[cell[:1] == "#" and bool(is_word(cell)) for cell in cells[0].tolist()]]
    comments = [row for row, *texts in marked.itertuples() if 0 in positions or not any(map(is_number, texts))]
    if len(comments) < len(marked) < len(cells):
        _note(f"row {marked.drop(comments).index[0]} starts with # but is read as data; a comment starts with '# '")
    cells, headings = cells.drop(comments), [header.names] if any(map(is_word, header.names)) else []
    numeric = [position for position in cells if any(map(is_number, cells[position].head(HEADER_ROWS)))]
    for row, *texts in cells.head(_UNIT_ROWS).itertuples():
        dashes = sum(map(bool, texts)) > 1 and not "".join(texts).strip("-")  # an underline, or no dimensions
        units = any(is_word(texts[at]) and not _VALUE.match(texts[at]) for at in numeric)
        if any(map(is_number, texts)) or not (units or dashes):
            break
        _note(f"row {row} is taken for units, not data: {', '.join(filter(None, texts))[:100]}")
        cells, headings = cells.drop(row), [*headings, texts[:width]]
    named = cells.to_numpy()[:, :width]
    if repeats := [row for each in headings for row in cells.index[(named == np.array(each, object)).all(axis=1)]]:
        _note(f"row {min(repeats)} repeats the header; such rows are left out ({len(repeats):,} in all)")
        cells = cells.drop(repeats)
    short = (cells[width - 1] == "") & (delimiter == " ")  # spaces cannot show which value is missing
    ragged = short | (cells.iloc[:, width:] != "").any(axis=1)
    if ragged.any():
        split = f"row {ragged.idxmax()} does not have {width} columns when split at {delimiter!r}"
        raise LadderError(f"{split}: quote values that contain it, or {_GIVE_DELIMITER}")
    return cells


def _split(text: str, delimiter: str) -> list[str]:
    """The cells of the first row of `text`, which takes several lines if a quoted cell does."""
    text = "\n".join(" ".join(line.split()) for line in text.split("\n")) if delimiter == " " else text
    row = next(csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip(" \t\u00a0") for cell in row]  # line breaks stay, to be counted


def _read_text(path: Path, names: Sequence[str], dialect: Dialect) -> tuple[_Header, pd.DataFrame, str | None]:
    text = path.read_text(encoding=dialect.encoding or "utf-8", errors="replace")
    lines = text.replace("\ufeff", "").replace("\0", "\ufffd").split("\n", HEADER_ROWS)
    given = {"tab": "\t", "\\t": "\t", "space": " "}.get(dialect.delimiter or "", dialect.delimiter)
    if given is not None and len(given) != 1:
        raise LadderError(f"the delimiter must be one character, 'tab' or 'space', not {given!r}")
    starts = ["\n".join(lines[:HEADER_ROWS][index : index + _HEADING_LINES]) for index in range(len(lines))]
    heads = {each: [_split(start, each) for start in starts] for each in given or "\t;,| "}
    headers = {each: _find_header(rows, names) for each, rows in heads.items()}
    delimiter, header = max(headers.items(), key=lambda item: item[1].rank)
    header.position(names[0])  # what cannot be a table is refused before it is parsed
    if header.numbered and any(each.rank == header.rank and each.names != header.names for each in headers.values()):
        raise LadderError(f"with no header, row {header.start + 1} can be split in two ways: {_GIVE_DELIMITER}")
    start = header.start + "".join(header.names).count("\n")
    # Comments go first, as their quotes and delimiters mean nothing. Their lines stay, for the rows' numbers.
    body = re.sub(r"\n[ \t]*(#([ \t].*)?|```)(?=\n|$)", "\n", "\n".join(["", *lines[start:]]))
    columns = range(max(map(len, [header.names, *heads[delimiter][start:]])) + 1)  # one more shows a row too long
    source, sep = io.StringIO(delimiter.join(map(str, columns)) + body), r"\s+" if delimiter == " " else delimiter
    options = {"index_col": False, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    cells = pd.read_csv(source, sep=sep, usecols=columns, converters=dict.fromkeys(columns, str.strip), **options)
    if len(cells) < body.rstrip("\n").count("\n"):  # two ditto marks would hide a row's worth of cells between them
        for row, texts in enumerate(csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True), start):
            hidden = [part for cell in texts if "\n" in cell for part in cell.replace("\n", delimiter).split(delimiter)]
            if len(hidden) > len(header.names) and sum(bool(is_number(part.strip())) for part in hidden) > 1:
                raise LadderError(f"row {row} opens a quotation that takes in rows below it: remove the stray quote")
    return header, pd.DataFrame(cells.to_numpy(object), cells.index + start + 1, dtype=object), delimiter


def _as_text(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0").replace(".", SURE_MARK)
    return (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip().removesuffix(" 00:00:00")


def _read_workbook(path: Path, names: Sequence[str], dialect: Dialect) -> tuple[_Header, pd.DataFrame, str | None]:
    book = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    sheets = {name: sheet.map(_as_text) for name, sheet in book.items() if dialect.sheet in (None, name)}
    if not sheets:
        raise LadderError(f"no sheet is named {dialect.sheet!r}; the sheets are {', '.join(map(repr, book))}")
    headers = {name: _find_header(sheet.head(HEADER_ROWS).to_numpy().tolist(), names) for name, sheet in sheets.items()}
    if len(complete := [repr(name) for name, header in headers.items() if header.matches == len(set(names))]) > 1:
        raise LadderError(f"the sheets {', '.join(complete)} all have these columns: give --sheet (or data.sheet)")
    chosen, header = max(headers.items(), key=lambda item: item[1].rank)
    return header, sheets[chosen].rename(lambda index: index + 1).iloc[header.start :], None


def _read_netcdf(path: Path, numbers: Sequence[str], labels: Sequence[str]) -> pd.DataFrame:
    import netCDF4  # most files need neither, and they are slow to load
    import xarray

    with path.open("rb") as source:  # the netCDF library reads zeros where a classic file is cut short; SciPy refuses
        classic = source.read(4) in (b"CDF\x01", b"CDF\x02")
    with xarray.open_dataset(path, engine="scipy" if classic else "netcdf4", decode_cf=False) as raw:
        file = xarray.decode_cf(raw, decode_times=False, decode_timedelta=False)
        header, table = _Header(list(map(str, file.variables))), {}
        columns = {name: file[header.names[header.position(name)]] for name in (*numbers, *labels)}
        first = columns[numbers[0]]
        for name, column in columns.items():
            if set(column.dims) != set(first.dims):
                raise LadderError(f"{first.name!r} lies along {first.dims}, but {column.name!r} along {column.dims}")
            if column.dtype.kind in "iuf":
                stored, given = raw[column.name], raw[column.name].attrs
                low, high = given.get("valid_range", (given.get("valid_min", -np.inf), given.get("valid_max", np.inf)))
                # Limits apply to packed values as stored, but some programs write them unpacked, as floats.
                values = stored if stored.dtype.type in (type(low), type(high)) and "_Unsigned" not in given else column
                missing = (values < float(low)) | (values > float(high))
                if "_FillValue" not in given and stored.dtype.itemsize > 1:  # bytes have no default fill value
                    missing |= stored == netCDF4.default_fillvals[stored.dtype.str[1:]]
                column = column.where(~missing.variable)
            elif name in numbers:
                raise LadderError(f"the variable {column.name!r} does not hold numbers")
            flat = column.transpose(*first.dims).to_numpy().ravel()
            table[name] = flat.astype(float) if name in numbers else ["" if pd.isna(v) else _as_text(v) for v in flat]
    return pd.DataFrame(table, range(1, first.size + 1))
