"""A config's run jobs done in this process, which spares a test the start of Snakemake and its workers."""

import contextlib
import io
import warnings
from pathlib import Path
from unittest import mock

import pytest

from ladder import LadderWarning
from ladder.experiment.config import load_config
from ladder.experiment.engine import housekeeping, ownership
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.orders import Order, carry_out, prepare
from ladder.experiment.engine.plan import RUN_STAGES, Plan
from ladder.front.cli import main
from ladder.storage import netcdf


def plan_of(text, *overrides, **options):
    Path("config.yaml").write_text(text, encoding="utf-8")
    plan = Plan(load_config(Path("config.yaml"), overrides), **options)
    housekeeping.bring_up_to_date(plan.results)
    return plan


def run_inline(plan):
    """Returns the outputs that had to be made."""
    survey = Survey(plan.results)
    stale = survey.stale(node for node in plan.nodes.values() if node.stage in RUN_STAGES)
    with warnings.catch_warnings(action="ignore", category=LadderWarning):
        for node in stale:
            carry_out(Order.of(node, plan.results))
    return [node.output for node in stale]


def run_all(plan):
    """As `ladder run` does it, the report included."""
    survey = Survey(plan.results)
    stale = survey.stale([*plan.nodes.values(), survey.report(plan)])
    ownership.refuse_clashes(plan.results, stale)
    housekeeping.remove_stale_reports(plan, stale)
    with warnings.catch_warnings(action="ignore", category=LadderWarning):
        for node in stale:
            carry_out(prepare(node, plan))
    housekeeping.tidy(plan.results, {node.output.rpartition("/")[0] for node in stale})


def finished(folder, *overrides):
    """The folder, with all that its config.yaml asks for."""
    with contextlib.chdir(folder):
        run_all(Plan(load_config(Path("config.yaml"), overrides)))
    return folder


def ask(folder, *arguments, status=0, with_errors=True):
    """What a command prints that starts no Snakemake, such as `status`, `clean` or `run -n`."""
    said = io.StringIO()
    errors = said if with_errors else io.StringIO()
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(said),
        contextlib.redirect_stderr(errors),
        mock.patch("sys.argv", ["ladder", *map(str, arguments)]),
        mock.patch("warnings.formatwarning", warnings.formatwarning),
        pytest.raises(SystemExit) as left,
    ):
        main()
    assert left.value.code == status, errors.getvalue()
    return said.getvalue()


def measured(plan, name):
    """Each run's evaluation and bounds."""
    rows = []
    for run in plan.runs[name]:
        found = netcdf.read(plan.results / run.evaluation.output, "evaluation")
        found |= netcdf.read(plan.results / run.bounds.output, "bounds")
        rows.append({key: each.values if each.values.ndim else each.values.item() for key, each in found.items()})
    return rows
