"""Workbooks and JSON files as sheets: frames of text, one for each table that the file holds."""

import json
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ladder.errors import LadderError
from ladder.storage.numbers import SURE_MARK

_NOT_SPACE = re.compile(r"\S")


def as_text(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0").replace(".", SURE_MARK)
    return (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip().removesuffix(" 00:00:00")


def workbook_sheets(path: Path) -> dict[str, pd.DataFrame]:
    """A cell that is merged over several rows holds for each of them."""
    options = {"read_only": False}  # openpyxl otherwise does not tell which cells are merged
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which hold no values
        with pd.ExcelFile(path, engine="openpyxl", engine_kwargs=options) as file:
            sheets = pd.read_excel(file, sheet_name=None, header=None, dtype=object, na_filter=False)
            merged = {name: file.book[name].merged_cells.ranges for name in sheets}
    for name, sheet in sheets.items():
        cells = sheet.map(as_text).to_numpy(object, copy=True)
        for area in merged[name]:
            column = cells[area.min_row - 1 : area.max_row, area.min_col - 1 : area.min_col]
            column[1:] = column[:1]
        sheets[name] = pd.DataFrame(cells, dtype=object)
    return sheets


def _json_values(text: str) -> list[Any]:
    """One for a JSON document, and one for each line of JSON Lines, which logs also keep under the name .json."""
    values, end, decoder = [], 0, json.JSONDecoder()
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise LadderError(f"line {error.lineno}, column {error.colno} is not JSON: {error.msg}") from None
        values.append(value)
    return values


def _all_are(values: Any, kind: Any) -> bool:
    return bool(values) and all(isinstance(each, kind) for each in values)


def _json_tables(value: Any, place: str) -> dict[str, pd.DataFrame]:
    """Each table within `value`, by the keys that lead to it."""
    if isinstance(value, list) and _all_are(value, dict):
        return {place: pd.json_normalize(value)}
    if isinstance(value, list) and _all_are(value, list):
        return {place: pd.DataFrame(value, dtype=object).rename(columns=lambda index: index + 1)}
    if not isinstance(value, dict):
        return {}
    if isinstance(value.get("columns"), list) and _all_are(value.get("data"), list):  # pandas' orient="split"
        return {place: pd.DataFrame(value["data"], columns=value["columns"], dtype=object)}
    if _all_are(value.values(), dict) and all(key.isdigit() for column in value.values() for key in column):
        return {place: pd.DataFrame(value, dtype=object)}  # pandas' default: each column by the rows' numbers
    lists = {key: each for key, each in value.items() if isinstance(each, list) and not _all_are(each, dict | list)}
    tables = {}
    for length in sorted({len(each) for each in lists.values()} - {0}):  # only lists of one length share their rows
        columns = {key: each for key, each in lists.items() if len(each) == length}
        tables[_within(place, next(iter(columns)))] = pd.DataFrame(columns, dtype=object)
    for key, each in value.items():
        tables |= _json_tables(each, _within(place, key))
    return tables


def _within(place: str, key: str) -> str:
    return f"{place}.{key}" if place else key


def _json_text(cell: object) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return "" if pd.isna(cell) is True else as_text(cell)


def json_sheets(path: Path, encoding: str | None) -> dict[str, pd.DataFrame]:
    """The frames' columns have the records' keys as their names."""
    try:
        values = _json_values(path.read_text(encoding=encoding or "utf-8-sig"))
    except UnicodeDecodeError:
        raise LadderError("the text is not UTF-8: give --encoding (in a config, data.encoding)") from None
    tables = (_json_tables(values[0], "") if len(values) == 1 else {}) or _json_tables(values, "")
    if not tables:
        raise LadderError("it holds no list of records, and no columns")
    return {name: table.astype(object).map(_json_text) for name, table in tables.items()}
