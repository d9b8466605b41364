"""One section of the report: its figures on disk, and a section.json with its words and tables."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ladder.experiment.config.sweep import text
from ladder.experiment.report.export import csv_text
from ladder.experiment.report.grid import Grid, axis_title
from ladder.experiment.report.labels import setting
from ladder.experiment.report.page import error_in
from ladder.experiment.report.tables.table import Table
from ladder.experiment.sheet import Sheet
from ladder.files import write_text
from ladder.fitting.plots.style import Plot, save
from ladder.wording import capitalised

_ROWS_SHOWN = 300  # a browser takes seconds to lay out thousands; the download has them all
_MOST_ERRORS = 5


def _failures(sheet: Sheet) -> list[dict[str, Any]]:
    """Each different error of the runs, with the first run that has it."""
    failures: dict[str, dict[str, Any]] = {}
    for files, case in zip(sheet.runs, sheet.experiment.swept(), strict=True):
        if files.log is not None:
            error = error_in(files.log)
            failures.setdefault(error, {"error": error, "runs": 0, "case": setting(case), "log": str(files.log)})
            failures[error]["runs"] += 1
    return list(failures.values())[:_MOST_ERRORS]


class Section:
    def __init__(self, path: Path, description: str, settings: dict[str, str] | None = None) -> None:
        self._path = path
        self.findings: list[str] = []  # the top of the page repeats the first two
        self.notes: list[str] = []  # of what the config asked for and the section lacks
        self._content: dict[str, Any] = {"description": description, "settings": settings, "figures": [], "tables": []}

    @classmethod
    def of(cls, path: Path, sheet: Sheet, grid: Grid) -> "Section":
        """An experiment's, which starts with its settings and what went wrong."""
        experiment = sheet.experiment
        settings = {key: text(value) for key, value in experiment.shared_settings.items()}
        settings |= {f"{axis_title(axis)} (swept)": "; ".join(map(text, axis.labels)) for axis in grid.axes}
        section = cls(path, experiment.description, settings)
        section.notes += [f"{capitalised(note)}." for note in experiment.notes]
        lost = np.count_nonzero(~grid.done)
        notice = f"{lost:,} of {grid.done.size:,} runs did not finish." if lost else ""
        section._content |= {"notice": notice, "failures": _failures(sheet), "command": sheet.command}
        return section

    def add_plot(self, plot: Plot) -> None:
        files = [f"{plot.name}.png", f"{plot.name}.pdf"]
        save(plot.figure, [self._path.with_name(file) for file in files])
        inches = plot.figure.get_size_inches().tolist()
        self._content["figures"].append({"file": files[0], "caption": plot.caption, "inches": inches})
        self.findings += plot.findings

    def add_table(self, table: Table, unfolded: bool = False) -> None:
        if not len(table.frame):
            return
        about = {"name": table.name, "title": table.title, "caption": table.caption, "unfolded": unfolded}
        rows = {"rows": table.view.rows()[: _ROWS_SHOWN + 1], "total": len(table.frame)}
        self._content["tables"].append(about | rows | {"csv": csv_text(table.frame), "tex": table.latex()})

    def write(self) -> None:
        write_text(self._path, json.dumps({"findings": self.findings, "notes": self.notes} | self._content))
