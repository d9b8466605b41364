"""The report of runs that --until-level stopped: what their levels achieve on the scales that they reach."""

import contextlib
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from ladder.experiment.config.run import Run
from ladder.experiment.job import Job, load_model
from ladder.experiment.measuring.held_out import Assessment
from ladder.experiment.report.figures.risk import risk
from ladder.experiment.report.findings import findings, unfinished
from ladder.experiment.report.findings.overall import shares
from ladder.experiment.report.grid import STOPPED, Grid
from ladder.experiment.report.measures import main_measure
from ladder.experiment.report.page import write_page
from ladder.experiment.report.section import Section
from ladder.experiment.report.summary import gather, identity
from ladder.experiment.report.tables import mean_table, summary_table
from ladder.experiment.sheet import Page, Partial, RunFiles, Sheet
from ladder.fitting.plots.style import NotDrawn
from ladder.learning.evaluation import measure_risk, untrained
from ladder.learning.predictor import Predictor
from ladder.problem.samples import Samples
from ladder.storage.netcdf import Variable
from ladder.storage.samples import read_split


def _against_target(model: Predictor, run: Run, training: Samples) -> dict[str, float]:
    truth, points = run.truth, run.settings.evaluation_points
    trained, before = (
        measure_risk(predict, truth.function, truth.distribution, points, model.depth).overall
        for predict in (model.predict, untrained(model, run.task, training))
    )
    served = truth.distribution.probabilities[: model.depth].sum()
    return {"risk": trained, "risk_untrained": before, "share_served": served}


def _on_held_out(model: Predictor, run: Run, training: Samples, rows: Samples) -> dict[str, float]:
    """A model that has all its levels answers for every row, also beyond its scales."""
    whole = model.depth == run.scales.depth
    served, known = (whole | ~model.beyond_reach(each.x) for each in (rows, training))
    so_far = Assessment(model, training, rows[served])
    return {
        "error_heldout": so_far.error(relative=False),
        "error_relative_heldout": so_far.error(relative=True),
        "y_decades": Assessment(model, training, rows).decades,  # of all the rows, as in the finished report
        "rows_heldout": served.sum(),
        "share_served": np.append(served, known).mean(),
    }


def _measure(each: RunFiles) -> dict[str, Variable]:
    if each.status != "done":
        return identity(each)
    run, model = each.run, load_model(each.model, each.run.task)
    split = read_split(each.samples)
    if split.held_out is None:
        values = _against_target(model, run, split.training)
    else:
        values = _on_held_out(model, run, split.training, split.held_out)
    if model.depth < run.scales.depth:
        each = replace(each, status=STOPPED)
    return identity(each) | {name: Variable((), value, name) for name, value in values.items()}


def _write_section(path: Path, sheet: Sheet, level: int) -> None:
    grid = Grid(gather([_measure(each) for each in sheet.runs], sheet.experiment), sheet.experiment)
    measure = main_measure(grid)
    measure = replace(measure, words=f"{measure.words} so far", meaning=f"{measure.meaning}, on the scales trained")
    section = Section.of(path, sheet.experiment)
    section.notice, section.findings = unfinished(grid), findings(grid, [measure])
    if grid.on_file and grid.done.any() and not np.isfinite(measure.values).any():
        cause = "Too few rows lie" if np.nansum(grid.column("rows_heldout")) else "No held-out row lies"
        section.findings[0] = f"{cause} in the scales trained so far, so there is no error yet."
    if grid.has("share_served"):
        section.findings[0] += f" Up to level {level}, the scales hold {shares(grid, 'share_served')} of the inputs."
    section.add_failures(sheet)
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
