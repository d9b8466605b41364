"""Workbooks and JSON files as sheets: frames of text, one for each table that the file holds."""

import gzip
import json
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ladder.errors import LadderError
from ladder.storage.header import HEADER_ROWS, Header
from ladder.storage.numbers import SURE_MARK

_SCALAR = str | float | bool | None
_NOT_SPACE = re.compile(r"\S")
_PLAIN_COLUMNS = 256  # so far, empty columns of a sheet keep their places
_DATE_NAME = re.compile(r"date|time|day|_at$|^modified$|^index$", re.IGNORECASE)
_MINUTE = 60_000  # pandas writes a date to JSON as its milliseconds since 1970
_MILLISECONDS = range(10**11, 10**13)  # the years 1973 to 2286


def read_text(path: Path, encoding: str, errors: str = "strict") -> str:
    """The file's text, which is unpacked if its name ends in .gz."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding=encoding, errors=errors) as file:
        return file.read()


def as_text(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0").replace(".", SURE_MARK)
    return (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip().removesuffix(" 00:00:00")


def _with_gaps_closed(occupied: set[int], plain: int) -> list[int]:
    """The rows or columns to keep, counted from 1. After the `plain` first ones, an empty one stands for each gap."""
    before = range(1, max((place for place in occupied if place <= plain), default=1) + 1)
    return sorted({*before, *occupied, *(place - 1 for place in occupied if place > 1)})


def _sheet_cells(sheet: Any) -> pd.DataFrame:
    """By the rows' numbers. A cell that is merged over several rows holds for each of them."""
    texts = {
        place: "nan" if cell.data_type == "e" else as_text(cell.value)
        for place, cell in sheet._cells.items()  # its public ways fill in every cell up to the last formatted one
        if cell.value is not None
    }
    rows = _with_gaps_closed({row for row, _ in texts}, HEADER_ROWS)
    columns = _with_gaps_closed({column for _, column in texts}, _PLAIN_COLUMNS)
    for area in sheet.merged_cells.ranges:
        if (area.min_row, area.min_col) in texts:
            below = range(area.min_row + 1, area.max_row + 1)
            texts |= {(row, area.min_col): texts[area.min_row, area.min_col] for row in below}
    return pd.DataFrame([[texts.get((row, column), "") for column in columns] for row in rows], rows, dtype=object)


def workbook_sheets(path: Path) -> dict[str, pd.DataFrame]:
    import openpyxl  # slow to load

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which hold no values
        book = openpyxl.load_workbook(path, data_only=True, keep_links=False)
    return {sheet.title: _sheet_cells(sheet) for sheet in book.worksheets}


def _json_values(text: str) -> list[Any]:
    """One for a JSON document, and one for each line of JSON Lines, which logs also keep under the name .json."""
    decoder = json.JSONDecoder(parse_int=str)  # beside a gap, pandas would round long whole numbers to floats
    values, end = [], 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise LadderError(f"line {error.lineno}, column {error.colno} is not JSON: {error.msg}") from None
        values.append(value)
    return values


def _all_are(values: Any, kind: Any) -> bool:
    return bool(values) and all(isinstance(each, kind) for each in values)


def _with_index(table: pd.DataFrame) -> pd.DataFrame:
    return table if "index" in table else table.assign(index=table.index).reset_index(drop=True)


def _keyed_table(value: dict[str, dict[str, Any]], names: Sequence[str]) -> pd.DataFrame:
    """pandas' default has each column by the rows' labels, and its orient="index" the reverse. The names tell which."""
    by_row = Header.known(list(next(iter(value.values()))), names).matches > Header.known(list(value), names).matches
    return _with_index(pd.DataFrame.from_dict(value, orient="index" if by_row else "columns", dtype=object))


def _json_tables(value: Any, place: str, names: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Each table within `value`, by the keys that lead to it."""
    if isinstance(value, list) and _all_are(value, dict):
        return {place: pd.json_normalize(value)}
    if isinstance(value, list) and _all_are(value, list):
        return {place: pd.DataFrame(value, dtype=object).rename(columns=lambda index: index + 1)}
    if not isinstance(value, dict):
        return {}
    if isinstance(value.get("columns"), list) and _all_are(value.get("data"), list):  # pandas' orient="split"
        index = value.get("index") and list(map(str, value["index"]))
        return {place: _with_index(pd.DataFrame(value["data"], index, value["columns"], dtype=object))}
    lists = {key: each for key, each in value.items() if isinstance(each, list) and not _all_are(each, dict | list)}
    flat = {key: inner for key, inner in value.items() if isinstance(inner, dict) and _all_are(inner.values(), _SCALAR)}
    tables = {place: _keyed_table(flat, names)} if flat and _all_are(value.values(), dict) else {}
    for length in sorted({len(each) for each in lists.values()} - {0}):  # only lists of one length share their rows
        columns = {key: each for key, each in lists.items() if len(each) == length}
        tables[_within(place, next(iter(columns)))] = pd.DataFrame(columns, dtype=object)
    for key, each in value.items():
        tables |= _json_tables(each, _within(place, key), names)
    return tables


def _within(place: str, key: str) -> str:
    return f"{place}.{key}" if place else key


def _json_text(cell: object) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return "" if pd.isna(cell) is True else as_text(cell)


def _json_column(column: pd.Series) -> pd.Series:
    """As text. Whole minutes, counted in milliseconds under a name such as `date`, are pandas' dates."""
    text = column.map(_json_text).astype(object)
    if not _DATE_NAME.search(str(column.name)):
        return text
    given = text[text != ""]
    if all(cell.isdecimal() and int(cell) in _MILLISECONDS and int(cell) % _MINUTE == 0 for cell in given):
        text[given.index] = given.to_numpy().astype(np.int64).astype("datetime64[ms]").astype(str)
    return text


def json_sheets(path: Path, names: Sequence[str], encoding: str | None) -> dict[str, pd.DataFrame]:
    """The frames' columns have the records' keys as their names."""
    try:
        values = _json_values(read_text(path, encoding or "utf-8-sig"))
    except UnicodeDecodeError:
        raise LadderError("the text is not UTF-8: give --encoding (in a config, data.encoding)") from None
    tables = (_json_tables(values[0], "", names) if len(values) == 1 else {}) or _json_tables(values, "", names)
    if not tables:
        raise LadderError("it holds no list of records, and no columns")
    return {name: table.astype(object).apply(_json_column) for name, table in tables.items()}
