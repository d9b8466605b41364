"""The header and the rows of data in delimited text, a workbook or JSON, as cells of text."""

import csv
import io
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ladder.dates import is_date
from ladder.errors import LadderError, LadderWarning
from ladder.storage.header import HEADER_ROWS, Header, find_header
from ladder.storage.numbers import is_number, is_word
from ladder.storage.sheets import json_sheets, read_text, workbook_sheets

_HEADING_LINES = 20  # a quoted heading may take this many
_UNIT_ROWS = 2  # data loggers write the units, and below them how each value was taken
_VALUE = re.compile(r"[^\w(\[]*\d(?!/|0\^)")  # how `<1` and `3 mg` start, but not the units `1/s` and `10^3 kg`
_RDB_FORMAT = re.compile(r"\d*[sdnSDN]")  # the USGS puts each column's width and type below the header, such as `12s`
_GIVE_DELIMITER = "give --delimiter (in a config, data.delimiter)"
_note = partial(warnings.warn, category=LadderWarning, stacklevel=2)


@dataclass(frozen=True)
class Dialect:
    """What settles an ambiguous file, where None is worked out from the file, and which of its values to use."""

    sheet: str | None = None
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()  # further words or numbers that stand for a missing value
    where: str | None = None  # a condition on the rows to keep
    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    totals: str | None = None  # whether to "keep" or "drop" a row that is the sum of the others
    replicates: bool | None = None  # whether y has several columns side by side


def _is_value(cell: str) -> bool:
    return bool(is_number(cell) or is_date(cell))


def _section_end(cells: pd.DataFrame, header: Header, positions: list[int]) -> int | None:
    """The empty row, below some data, after which another table's header comes before any number does."""
    rows, width = cells.to_numpy(), len(header.names)
    first = next((index for index, row in enumerate(rows) if any(map(is_number, row))), len(rows))
    own_headings = [header.names, *rows[:first, :width].tolist()]
    for gap in first + np.flatnonzero((rows[first:] == "").all(axis=1)):
        for row in rows[gap + 1 : gap + _HEADING_LINES].tolist():
            if not any(row) or any(map(_is_value, row)) or row[:width] in own_headings:
                break
            words = {at: cell for at, cell in enumerate(row) if is_word(cell)}
            if len(set(words.values())) > 1 and words.keys() >= set(positions) and not row[0].startswith("#"):
                return int(cells.index[gap])
    return None


def data_rows(cells: pd.DataFrame, header: Header, positions: list[int], delimiter: str | None) -> pd.DataFrame:
    """The rows below the header, less empty ones, comments, units, repeats of the header and later sections."""
    if (end := _section_end(cells, header, positions)) is not None:
        _note(f"the table ends at row {end - 1}, as another section starts below it; the rest is left out")
        cells = cells.loc[:end]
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
        formats = width > 1 and all(map(_RDB_FORMAT.fullmatch, texts[:width]))
        if any(map(_is_value, texts)) or not (units or dashes or formats):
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


def text_cells(path: Path, names: Sequence[str], dialect: Dialect) -> tuple[Header, pd.DataFrame, str | None]:
    text = read_text(path, dialect.encoding or "utf-8", errors="replace")
    lines = text.replace("\ufeff", "").replace("\0", "\ufffd").split("\n", HEADER_ROWS)
    given = {"tab": "\t", "\\t": "\t", "space": " "}.get(dialect.delimiter or "", dialect.delimiter)
    if given is not None and len(given) != 1:
        raise LadderError(f"the delimiter must be one character, 'tab' or 'space', not {given!r}")
    starts = ["\n".join(lines[:HEADER_ROWS][index : index + _HEADING_LINES]) for index in range(len(lines))]
    heads = {each: [_split(start, each) for start in starts] for each in given or "\t;,| "}
    headers = {each: find_header(rows, names) for each, rows in heads.items()}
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


def _choose_sheet(sheets: Mapping[str, Header], names: Sequence[str], asked: str | None, noun: str) -> str:
    if asked is not None:
        if asked not in sheets:
            raise LadderError(f"no {noun} is named {asked!r}; the {noun}s are {', '.join(map(repr, sheets))}")
        return asked
    if len(complete := [repr(name) for name, header in sheets.items() if header.matches == len(set(names))]) > 1:
        raise LadderError(f"the {noun}s {', '.join(complete)} all have these columns: give --sheet (or data.sheet)")
    return max(sheets, key=lambda name: sheets[name].rank)


def workbook_cells(path: Path, names: Sequence[str], dialect: Dialect) -> tuple[Header, pd.DataFrame, str | None]:
    sheets = workbook_sheets(path)
    headers = {name: find_header(sheet.head(HEADER_ROWS).to_numpy().tolist(), names) for name, sheet in sheets.items()}
    chosen = _choose_sheet(headers, names, dialect.sheet, "sheet")
    return headers[chosen], sheets[chosen].iloc[headers[chosen].start :], None


def json_cells(path: Path, names: Sequence[str], dialect: Dialect) -> tuple[Header, pd.DataFrame, None]:
    sheets = json_sheets(path, names, dialect.encoding)
    headers = {name: Header.known(list(map(str, sheet)), names) for name, sheet in sheets.items()}
    chosen = _choose_sheet(headers, names, dialect.sheet, "list")
    cells = pd.DataFrame(sheets[chosen].to_numpy(), range(1, len(sheets[chosen]) + 1), dtype=object)
    return headers[chosen], cells, None
