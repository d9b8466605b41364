import html
import os
import re
import subprocess

import pytest
from commands import ROOT, configure, levels, register_layer, summary
from forked import forked
from ways import Study

from ladder.experiment.engine.orders import prepare
from ladder.experiment.engine.request import Request
from ladder.experiment.engine.worker import Outcome, Pool

FAULTY = """
import os, signal
from ladder.learning.layers.step import StepFamily

class Faulty(StepFamily):
    def draw(self, *arguments):
        if self.design.level == 2 and os.path.exists("broken"):
            if self.width == 5:
                raise RuntimeError("a planted fault\\n  of <two> lines")
            if self.width == 6:
                os.kill(os.getpid(), signal.SIGKILL)
        return super().draw(*arguments)
"""


def test_a_failure_or_a_dead_worker_costs_only_its_own_run(tmp_path):
    register_layer(tmp_path / "site", "faulty", "faulty:Faulty")
    (tmp_path / "site/faulty.py").write_text(FAULTY)
    (tmp_path / "broken").touch()
    configure(tmp_path, "widths: {layer: faulty, show: [risk], sweep: {width: [4, 5, 6, 7]}}")
    site = {"PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{ROOT}"}

    said = forked(tmp_path, "run", "--cores", 2, status=1, workers=True, **site)
    runs = summary(tmp_path, "widths")
    assert runs["status"].tolist() == ["done", "failed", "failed", "done"]
    assert runs["risk"].notna().tolist() == [True, False, False, True]
    for row, cause in ((1, "a planted fault"), (2, "its worker died")):
        log = f"results/runs/{runs['run_id'][row]}/level_2.log"
        assert log in said and cause in said and f"width={runs['width'][row]}" in said
        assert cause in (tmp_path / log).read_text()
    assert "Traceback" not in said
    page = (tmp_path / "results/report.html").read_text()
    assert "2 of 4 runs did not finish" in page and "its worker died" in page
    assert "with width=5: <code>RuntimeError: a planted fault of &lt;two&gt; lines</code>" in page
    assert "2 of 4 runs done, 2 failed" in forked(tmp_path, "status", **site)

    (tmp_path / "broken").unlink()
    kept = levels(tmp_path)
    line = html.unescape(re.search("keeps what is done: <code>(.*?)</code>", page)[1])
    subprocess.run(line, shell=True, cwd=tmp_path / "site", env=os.environ | site, check=True, capture_output=True)
    assert set(summary(tmp_path, "widths")["status"]) == {"done"}
    assert kept.items() < levels(tmp_path).items()


@pytest.mark.parametrize(
    ("experiment", "cause"),
    [("main: {smaples: 10}", "Did you mean 'samples'?"), ("main: {target: x**3}", "derivative")],
)
def test_a_bad_config_gets_one_message_and_starts_nothing(tmp_path, experiment, cause):
    said = forked(configure(tmp_path, experiment), "run", status=2)
    assert cause in said and said.count("Error") == 1 and "Traceback" not in said
    assert not (tmp_path / "results").exists()


def test_the_reporting_stages_are_told_what_failed_and_how_to_run_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Study(tmp_path).plan
    first, summarise = plan.runs["a"][1].samples, plan.nodes["b/summary.nc"]
    for node in (first, summarise):
        Pool.fail(plan.results / node.log, Outcome(error="a planted fault"))
    line = Request("my study.yaml", ["depth=2"], ["a"], None).command()
    assert line.endswith("ladder run 'my study.yaml' --set depth=2 --only a")
    sheet, page = (
        prepare(node, plan, command=line).job.subject for node in (plan.sections["a"], plan.page(["a", "b"]))
    )
    assert sheet.runs[1].log == plan.results / first.log and sheet.command == page.command == line
    assert page.logs == {"b": plan.results / summarise.log}
