"""The report of runs that --until-level stopped: what their levels achieve on the scales that they reach."""

import contextlib
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from ladder.arrays import Variable
from ladder.experiment.job import Job, load_model
from ladder.experiment.measuring.so_far import measure_so_far
from ladder.experiment.report.figures.risk import risk
from ladder.experiment.report.findings import findings, shares
from ladder.experiment.report.grid import STOPPED, Grid
from ladder.experiment.report.measures import main_measure
from ladder.experiment.report.page import write_page
from ladder.experiment.report.section import Section
from ladder.experiment.report.summary import gather, identity
from ladder.experiment.report.tables import mean_table, summary_table
from ladder.experiment.sheet import Page, Partial, RunFiles, Sheet
from ladder.fitting.plots.style import NotDrawn
from ladder.storage.samples import read_split


def _measure(files: RunFiles) -> dict[str, Variable]:
    if files.status != "done":
        return identity(files)
    model = load_model(files.model, files.run.task)
    values = measure_so_far(model, files.run, read_split(files.samples))
    if model.depth < files.run.scales.depth:
        files = replace(files, status=STOPPED)
    return identity(files) | {name: Variable((), value, name) for name, value in values.items()}


def _write_section(path: Path, sheet: Sheet, level: int) -> None:
    grid = Grid(gather([_measure(files) for files in sheet.runs], sheet.experiment), sheet.experiment)
    measure = main_measure(grid)
    measure = replace(measure, words=f"{measure.words} so far", meaning=f"{measure.meaning}, on the scales trained")
    section = Section.of(path, sheet, grid)
    section.findings = findings(grid, [measure])
    if grid.on_file and grid.done.any() and not np.isfinite(measure.values).any():
        cause = "Too few rows lie" if np.nansum(grid.column("rows_heldout")) else "No held-out row lies"
        section.findings[0] = f"{cause} in the scales trained so far, so there is no error yet."
    if grid.has("share_served"):
        served = shares(grid, grid.column("share_served"))
        section.findings[0] += f" Up to level {level}, the scales hold {served} of the inputs."
    with contextlib.suppress(NotDrawn):
        for plot in risk(grid, [measure]):
            section.add_plot(plot)
    section.add_table(summary_table(grid), unfolded=True)
    if grid.seeds > 1:
        section.add_table(mean_table(grid))
    section.write()


def execute(job: Job[Partial]) -> None:
    # Only the page is kept: an experiment's folder is for finished results.
    with tempfile.TemporaryDirectory() as folder:
        sections = {}
        for index, sheet in enumerate(job.subject.sheets):
            sections[sheet.experiment.name] = Path(folder, str(index), "section.json")
            _write_section(sections[sheet.experiment.name], sheet, job.subject.level)
        write_page(job.output, Page(sections, job.subject.left_out), job.subject.level)
