"""The report of runs that --until-level stopped: what their levels achieve on the scales that they reach."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from ladder.experiment.report.figures.risk import risk
from ladder.experiment.report.findings import findings, unfinished
from ladder.experiment.report.findings.overall import shares
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import main_measure
from ladder.experiment.report.page import write_page
from ladder.experiment.report.section import Section
from ladder.experiment.report.summary import gather, identity
from ladder.experiment.report.tables import mean_table, summary_table
from ladder.experiment.stages.errors import mean_over
from ladder.experiment.stages.inputs import load_model
from ladder.experiment.stages.job import Job
from ladder.experiment.stages.sheet import Partial, RunFiles, Sheet
from ladder.learning.model import Model
from ladder.problem.sources import Truth
from ladder.storage.netcdf import Variable
from ladder.storage.samples import read_split


def _against_target(model: Model, truth: Truth, points: int) -> dict[str, float]:
    sums, mass = np.zeros(2), truth.distribution.probabilities[: model.depth]
    for k, probability in enumerate(mass, 1):
        (x, weights), gamma = truth.distribution.quadrature(k, points), model.scales.gammas[k]
        outputs = gamma * np.array([model.output(x / gamma, k), model.base(x / gamma)])
        sums += probability * (weights * np.abs(outputs - truth.target(x))).reshape(2, -1).sum(1)
    trained, untrained = sums / (mass.sum() or np.nan)
    return {"risk": trained, "risk_untrained": untrained, "share_served": mass.sum()}


def _on_held_out(model: Model, samples: Path) -> dict[str, float]:
    rows = read_split(samples).held_out
    assert rows is not None
    served = np.abs(rows.x - model.origin[0]) < model.reach
    own = rows[served]
    error = mean_over(np.abs(model.predict(own.x) - own.y), own) if own.size else np.nan
    return {"error_heldout": error, "rows_heldout": own.size, "share_served": served.mean()}


def _measure(each: RunFiles) -> dict[str, Variable]:
    if each.status != "done":
        return identity(each)
    run, model = each.run, load_model(each.model, each.run.task)
    if run.settings.data is None:
        values = _against_target(model, run.truth, run.settings.evaluation_points)
    else:
        values = _on_held_out(model, each.samples)
    return identity(each) | {name: Variable((), value, name) for name, value in values.items()}


def _write_section(path: Path, sheet: Sheet, level: int) -> None:
    grid = Grid(gather([_measure(each) for each in sheet.runs], sheet.experiment), sheet.experiment)
    measure = main_measure(grid)
    measure = replace(measure, words=f"{measure.words} so far", meaning=f"{measure.meaning}, on the scales trained")
    section = Section.of(path, sheet.experiment)
    section.notice, section.findings = unfinished(grid), findings(grid, [measure])
    if grid.has("share_served"):
        section.findings[0] += f" Up to level {level}, the scales hold {shares(grid, 'share_served')} of the inputs."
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
        write_page(job.output, sections, job.subject.left_out, job.subject.level)
