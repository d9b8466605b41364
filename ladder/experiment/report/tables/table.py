"""A table, with the words that people see in place of its columns' names."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ladder import wording
from ladder.experiment.config.settings import KEYS, Settings
from ladder.experiment.config.sweep import text
from ladder.experiment.report.export import write_table
from ladder.experiment.report.grid import Grid, is_group
from ladder.experiment.report.latex import escape, tabulars

_DIGITS = 3
_HEADINGS = {
    "run_id": "run",
    "risk_untrained": "risk before training",
    "risk_shifted": "shifted risk",
    "risk_shifted_untrained": "shifted risk before training",
    "risk_top": "risk on the top scale",
    "risk_top_untrained": "risk on the top scale before training",
    "risk_new_scales": "risk on the new scales",
    "error_heldout": "held-out error",
    "error_relative_heldout": "relative error",
    "coverage_heldout": "share inside the 90% interval",
    "error_forecast": "forecast error",
    "coverage_forecast": "share inside the forecast's interval",
    "rows_heldout": "held-out rows",
    "share_served": "share of the inputs reached",
}


def symbol(key: str) -> str:
    """The paper's letter for a setting, if it is one letter."""
    letter = Settings.about(key)["symbol"].removesuffix("_k") if key in KEYS else ""
    return letter if len(letter) == 1 else ""


def key_heading(key: str) -> str:
    return f"{key} {symbol(key)}".strip()


def heading(column: str) -> str:
    return _HEADINGS.get(column, column if " " in column else column.replace("_", " "))


_SYMBOLS = {
    key_heading(key): f"${symbol(key)}$" if symbol(key).isascii() else escape(symbol(key))
    for key in KEYS
    if symbol(key)
} | {"level": "$k$", "log size of the set": r"$\log|W_k|$"}


def shown(value: Any, digits: int = _DIGITS) -> str:
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if value.is_integer() and 0 <= value < 1e9 else wording.number(value, digits)


def with_errors(means: Iterable[float], errors: Iterable[float]) -> list[str]:
    pairs = zip(means, errors, strict=True)
    return ["" if math.isnan(mean) else wording.plus_minus(mean, error, _DIGITS) for mean, error in pairs]


def intervals(lower: Iterable[float], upper: Iterable[float], digits: int = _DIGITS) -> list[str]:
    pairs = zip(lower, upper, strict=True)
    return ["" if math.isnan(low) else f"{shown(low, digits)} to {shown(high, digits)}" for low, high in pairs]


def swept_view(grid: Grid, swept: pd.DataFrame) -> dict[str, list[str]]:
    """Swept values as they were typed. A file's column gets no symbol, though a setting may share its name."""
    of_file = [key for axis in grid.axes if is_group(axis) for key in axis.columns]
    return {
        key if key in of_file else key_heading(key): ["" if pd.isna(value) else text(value) for value in swept[key]]
        for key in swept
    }


def giving_way_to(theirs: Container[str], ours: pd.DataFrame) -> pd.DataFrame:
    return ours.rename(columns=lambda name: wording.giving_way(name, theirs)).reset_index(drop=True)


def after_swept(swept: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """The two side by side. Where a name is in both, the user's keeps it."""
    return pd.concat([swept, giving_way_to(swept.columns, ours)], axis=1)


def value_columns(
    frame: pd.DataFrame, columns: Iterable[str] | Mapping[str, str], digits: int = _DIGITS
) -> dict[str, list[str]]:
    """Those of the columns that the frame has. A mapping gives their headings."""
    headings = columns if isinstance(columns, Mapping) else {name: heading(name) for name in columns}
    present = {name: words for name, words in headings.items() if name in frame}
    return {words: [shown(value, digits) for value in frame[name].tolist()] for name, words in present.items()}


@dataclass(frozen=True, eq=False)
class View:
    """Columns of text under their headings. Empty ones are left out."""

    keys: Mapping[str, Sequence[str]]  # those that say which row it is
    values: Mapping[str, Sequence[str]]

    def rows(self) -> list[list[str]]:
        columns = [(name, cells) for part in (self.keys, self.values) for name, cells in part.items() if any(cells)]
        if not columns:
            return [[*self.keys, *self.values]]
        return [list(row) for row in zip(*([name, *cells] for name, cells in columns), strict=True)]

    def latex(self) -> str:
        return tabulars(self.rows(), sum(map(any, self.keys.values())), _SYMBOLS)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    title: str
    caption: str
    frame: pd.DataFrame  # for CSV and Markdown
    view: View  # for the page
    printed: View | None = None  # for LaTeX, if not the same

    def latex(self) -> str:
        return f"% {self.caption}\n{(self.printed or self.view).latex()}"

    def write(self, folder: Path) -> None:
        write_table(self.frame, folder / self.name, self.latex())
