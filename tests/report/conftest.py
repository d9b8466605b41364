import html
import json
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import yaml
from inline import plan_of, run_inline

from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.orders import Order, carry_out, prepare
from ladder.experiment.report import section
from ladder.fitting.plots import style

SMALL = {"depth": 3, "width": 4, "budget": 20, "samples": 200, "evaluation_points": 64}


@dataclass
class Report:
    """Of one experiment, with its figures as Matplotlib's objects."""

    folder: Path
    figures: dict

    def table(self, name):
        return pd.read_csv(self.folder / f"{name}.csv", dtype={"run_id": str})

    @property
    def section(self):
        return json.loads((self.folder / "section.json").read_text())

    @property
    def findings(self):
        return " ".join(self.section["findings"])

    @property
    def headline(self):
        """The sentences about it at the top of the page."""
        top = self.page.partition("What the words mean")[0].partition('<dl class="findings">')[2]
        return [html.unescape(sentence) for sentence in re.findall("<p>(.*?)</p>", top.partition("</dd>")[0])]

    def caption(self, name):
        return next(each["caption"] for each in self.section["figures"] if each["file"] == f"{name}.png")

    def shown(self, name):
        """A table as the page shows it."""
        headings, *rows = next(each["rows"] for each in self.section["tables"] if each["name"] == name)
        return pd.DataFrame(rows, columns=headings)

    @property
    def page(self):
        return (self.folder.parent / "report.html").read_text()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """A file's tests share their trained runs."""
    return tmp_path_factory.mktemp("reports")


@pytest.fixture
def build(workspace, monkeypatch):
    """Runs experiments in this process, and reports on the first. Figures are laid out, but their files are empty."""
    figures = {}

    def keep(figure, paths):
        style.save(figure, [])
        figures[paths[0].stem] = figure
        paths[0].parent.mkdir(exist_ok=True)
        for path in paths:
            path.touch()

    def build(experiments, failed=(), **options):
        """The first experiment's runs at the positions in `failed` fail in their last job."""
        plan = plan_of(yaml.safe_dump({"defaults": SMALL, "experiments": experiments}, sort_keys=False), **options)
        name = next(iter(experiments))
        if plan.until_level is None:
            run_inline(plan)
        else:
            for node in Survey(plan.results).stale(
                n for run in plan.selected_runs() for n in run.until(plan.until_level)
            ):
                carry_out(Order.of(node, plan.results))
        for node in (plan.runs[name][index].bounds for index in failed):
            (plan.results / node.output).unlink(missing_ok=True)
            (plan.results / node.log).write_text("a planted fault")
        asked = [node for node in plan.nodes.values() if node.output.partition("/")[0] in plan.selected]
        for node in () if plan.until_level else asked:
            carry_out(prepare(node, plan))
        carry_out(prepare(Survey(plan.results).report(plan), plan))
        return Report(workspace / "results" / name, figures)

    monkeypatch.chdir(workspace)
    monkeypatch.setattr(section, "save", keep)
    return build
