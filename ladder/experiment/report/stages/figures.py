"""An experiment's figures, tables and findings."""

import xarray as xr

from ladder.experiment.config.sweep import text
from ladder.experiment.report.figures import bounds, merits, one_run, risk
from ladder.experiment.report.figures.grid import Grid
from ladder.experiment.report.section import Section
from ladder.experiment.report.summary import bound_table, level_table, run_table
from ladder.experiment.stages.job import Job
from ladder.experiment.stages.sheet import Sheet

_VIEWS = {
    "risk": risk.risk,
    "bounds": bounds.bounds,
    "scales": merits.scales,
    "speed": merits.speed,
    "users": merits.users,
}
_RUN_COLUMNS = [
    "run_id",
    "status",
    "risk",
    "risk_untrained",
    "chained_risk",
    "error_heldout",
    "coverage_heldout",
    "rows_used",
    "rows_skipped",
    "certificate",
    "levels_per_prediction",
]
_LEVEL_COLUMNS = [
    "level",
    "level_count",
    "risk_by_scale",
    "error_heldout_by_scale",
    "level_width",
    "level_radius",
    "level_temperature",
    "level_log_size",
    "level_log_partition",
    "level_information",
    "level_lipschitz",
    "level_lipschitz_bound",
    "level_smoothness",
    "level_smoothness_bound",
]


def execute(job: Job[Sheet]) -> None:
    sheet, experiment = job.subject, job.subject.experiment
    summary = xr.load_dataset(job.inputs["summary"], engine="netcdf4")
    settings = {key: text(value) for key, value in experiment.shared_settings.items()}
    settings |= {f"{axis.name} (swept)": "; ".join(map(text, axis.labels)) for axis in experiment.axes}
    section = Section(job.output, experiment.description, settings)
    runs, keys = run_table(summary, experiment), experiment.swept_keys
    done = runs.index[runs["status"] == "done"]
    if len(done) < len(runs):
        section.findings.append(
            f"{len(runs) - len(done)} of {len(runs)} runs did not finish; `ladder status` names their logs."
        )
    section.add_table("summary", "One row per run.", runs, keys + _RUN_COLUMNS)
    if len(done):
        grid = Grid(summary, experiment)
        for view in experiment.show:
            for plot in one_run.plots(sheet, summary, done[0]) if view == "run" else _VIEWS[view](grid):
                section.add_plot(plot)
        caption = "Each bound beside what was measured. It is empty where its formula is not finite and positive."
        section.add_table("bounds", caption, bound_table(runs, keys))
        caption = (
            "Each level's samples, constants, log|W_k|, log Z_k and ι_k (information), and its rung's measured "
            "constants beside Theorem 1's."
        )
        section.add_table("levels", caption, level_table(summary, experiment, runs), keys + _LEVEL_COLUMNS)
    section.write()
