"""The workflow's jobs, run in this process without Snakemake."""

import warnings
from importlib import import_module

from ladder.errors import LadderWarning
from ladder.experiment.config.experiments import config_from
from ladder.experiment.engine.plan import RUN_STAGES, Plan, stage_module
from ladder.experiment.stages.sheet import Page, Partial, RunFiles, Sheet

SMALL = {"depth": 3, "width": 4, "budget": 20, "samples": 200, "evaluation_points": 64}


def plan_of(folder, experiments, defaults=SMALL, until_level=None, **top):
    raw = {"results": str(folder), "defaults": defaults, "experiments": experiments, **top}
    return Plan(config_from(raw, "the test's config"), until_level=until_level)


def execute(plan, node, subject=None):
    with warnings.catch_warnings(action="ignore", category=LadderWarning):
        import_module(stage_module(node.stage)).execute(node.job(plan.results, subject))


def train(plan):
    """Every run's jobs whose files are not there yet."""
    for run in plan.selected_runs():
        for node in run.until(plan.until_level):
            if not (plan.results / node.output).is_file():
                execute(plan, node)


def sheet_of(plan, name, failed=()):
    """With the runs at the positions in `failed` marked so."""
    experiment, files = plan.experiments[name], []
    for index, (run, nodes) in enumerate(zip(experiment.runs, plan.runs[name], strict=True)):
        own = (nodes.samples, nodes.model(plan.until_level), nodes.evaluation, nodes.bounds)
        files.append(RunFiles(run, "failed" if index in failed else "done", *(plan.results / n.output for n in own)))
    return Sheet(experiment, tuple(files))


def make_section(plan, name, failed=()):
    sheet = None if name not in plan.experiments else sheet_of(plan, name, failed)
    for node in plan.nodes.values():
        if node.stage not in RUN_STAGES and node.output.startswith(f"{name}/"):
            execute(plan, node, sheet if node.stage in ("summarise", "figures") else node.subject)
    return plan.results / plan.sections[name].output


def make_page(plan, failed=None, left_out=()):
    """The whole report, or the partial one if the plan stops at a level. `failed` is by experiment."""
    failed = failed or {}
    train(plan)
    if plan.until_level:
        sheets = tuple(sheet_of(plan, name, failed.get(name, ())) for name in plan.experiments)
        execute(plan, plan.partial(), Partial(sheets, plan.until_level))
    else:
        shown = [name for name in plan.sections if name not in left_out]
        sections = {name: make_section(plan, name, failed.get(name, ())) for name in shown}
        execute(plan, plan.page(shown), Page(sections, tuple(left_out)))
    return plan.results / "report.html"
