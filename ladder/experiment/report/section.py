"""One section of the report: its figures and tables on disk, and a section.json that lists them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from ladder.experiment.report.export import as_text
from ladder.experiment.report.figures.style import Plot, save
from ladder.storage.files import write_text

_ROWS_SHOWN = 40


class Section:
    def __init__(self, path: Path, description: str, settings: dict[str, str]) -> None:
        self._path = path
        self.findings: list[str] = []
        self._content: dict[str, Any] = {
            "description": description,
            "settings": settings,
            "figures": [],
            "tables": [],
        }

    def add_plot(self, plot: Plot) -> None:
        files = [f"{plot.name}.png", f"{plot.name}.pdf"]
        save(plot.figure, [self._path.with_name(file) for file in files])
        self._content["figures"].append({"file": files[0], "caption": plot.caption})
        self.findings += plot.findings

    def add_table(self, name: str, caption: str, table: pd.DataFrame, shown: list[str] | None = None) -> None:
        """The report shows the first rows of the `shown` columns; the files have everything."""
        columns = [column for column in shown or table.columns if column in table and table[column].notna().any()]
        rows = as_text(table[columns].head(_ROWS_SHOWN))
        self._content["tables"].append({"name": name, "caption": caption, "rows": rows, "total": len(table)})

    def write(self) -> None:
        write_text(self._path, json.dumps(self._content | {"findings": self.findings}, indent=1))
