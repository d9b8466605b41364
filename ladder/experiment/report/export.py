"""Tables as CSV, Markdown and LaTeX, in each of which users' text stays text."""

import math
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ladder.files import write_text
from ladder.wording import inert


def cell(value: Any, digits: int) -> str:
    """A value for people to read."""
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return ""
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e9 else f"{value:.{digits}g}"


def csv_text(table: pd.DataFrame) -> str:
    textual = table.select_dtypes(exclude="number").columns
    safe = table.assign(**{name: table[name].map(inert) for name in textual})
    return safe.rename(columns=inert).to_csv(index=False, lineterminator="\n")


def markdown(rows: list[list[str]]) -> str:
    special = re.compile(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])")  # an underscore within a word is plain
    lines = [[special.sub(lambda match: f"\\{match[0]}", text) for text in row] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in [lines[0], ["---"] * len(rows[0]), *lines[1:]])


def as_text(table: pd.DataFrame, digits: int = 4) -> list[list[str]]:
    """The header, then the rows."""
    return [
        list(map(str, table.columns)),
        *([cell(value, digits) for value in row] for row in table.itertuples(index=False)),
    ]


def write_table(table: pd.DataFrame, stem: Path, latex: str) -> None:
    write_text(stem.with_suffix(".csv"), csv_text(table))
    write_text(stem.with_suffix(".md"), markdown(as_text(table)))
    write_text(stem.with_suffix(".tex"), latex)
