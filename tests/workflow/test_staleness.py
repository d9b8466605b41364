"""Current means made from these inputs, and damage heals."""

import json
import os
import shutil
import time

import numpy as np
import pytest
from commands import configure, levels, summary, weights
from faults import mistreat, visible
from forked import forked
from inline import ask, finished, plan_of, run_inline

from ladder.experiment.engine.orders import carry_out, prepare

ONE = "a: {show: [], sweep: {seed: [0, 1]}}"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return finished(configure(tmp_path_factory.mktemp("original"), ONE))


@pytest.fixture
def copy(original, tmp_path):
    """As `cp -r` or a clone makes it, with new times in no useful order."""
    folder = shutil.copytree(original, tmp_path / "copy", copy_function=shutil.copyfile)
    for rank, path in enumerate(sorted(folder.glob("results/**/*"))):
        os.utime(path, (when := time.time() + 1e6 - rank, when))
    return folder


def test_a_copy_redoes_nothing_and_times_in_the_future_hide_no_change(copy, original):
    trained = levels(copy)
    assert "Nothing to be done" in forked(copy, "run")
    forked(copy, "run", "--set", "delta=0.001")
    assert levels(copy) == trained
    assert (summary(copy, "a")["certificate"] > summary(original, "a")["certificate"]).all()


def test_damage_is_named_and_made_again_with_what_depends_on_it(copy, original):
    before, run = levels(copy), f"results/runs/{summary(copy, 'a')['run_id'][0]}"
    os.truncate(copy / run / "level_2.nc", 500)
    (copy / "results/a/levels.csv").write_text("my notes")
    said = ask(copy, "status")
    assert "1 of 2 runs done; 5 of 8 levels" in said and f"{run}/level_2.nc is damaged" in said
    assert f"{run}/level_2.nc is damaged" in forked(copy, "run")
    redone = {str(path) for path, _ in levels(copy).items() - before.items()}
    assert redone == {f"{run}/level_{k}.nc" for k in (2, 3, 4)} and weights(copy) == weights(original)
    assert (copy / "results/a/levels.csv").read_bytes() == (original / "results/a/levels.csv").read_bytes()
    assert [path.read_text() for path in copy.glob("results/.ladder/replaced/*/a/levels.csv")] == ["my notes"]


def test_one_changed_bit_is_found_though_size_and_time_are_as_they_were(copy, monkeypatch):
    monkeypatch.chdir(copy)
    plan = plan_of((copy / "config.yaml").read_text())
    run = plan.runs["a"][0]
    path = plan.results / run.model().output
    before, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_inline(plan) == [node.output for node in (run.model(), run.evaluation, run.bounds)]


def test_a_result_is_stale_once_its_input_has_been_made_again_with_other_values(copy, monkeypatch):
    monkeypatch.chdir(copy)
    plan = plan_of((copy / "config.yaml").read_text())
    run = plan.runs["a"][0]
    monkeypatch.setattr("ladder.learning.task.stream", lambda *_: np.random.default_rng(7))  # as a new NumPy may
    carry_out(prepare(run.model(), plan))
    assert run_inline(plan) == [run.evaluation.output, run.bounds.output]


def test_touch_and_until_level_delete_nothing_and_the_limit_holds_beside_a_target(copy):
    before = visible(copy / "results")
    page = (copy / "results/report.html").read_bytes()
    assert "Nothing to be done" in forked(copy, "run", "--until-level", 1)
    forked(copy, "run", "--touch", "--set", "delta=0.001")
    assert "0 of 2 runs done" in ask(copy, "status", "--set", "delta=0.001")
    assert visible(copy / "results") == before and (copy / "results/report.html").read_bytes() == page

    forked(copy, "run", "--set", "width=3", "--until-level", 2, "results/a/summary.nc")
    new = {path.rpartition("/")[2] for path in set(visible(copy / "results")) - set(before)}
    assert {name for name in new if name.startswith("level")} == {"level_1.nc", "level_2.nc"}
    assert set(before) <= set(visible(copy / "results"))


def test_an_output_that_appears_late_is_taken_up(copy, original, monkeypatch):
    monkeypatch.chdir(copy)
    plan = plan_of((copy / "config.yaml").read_text())
    late, node = plan.results / plan.runs["a"][1].bounds.output, plan.nodes["a/summary.nc"]
    late.rename("on its way")
    carry_out(prepare(node, plan))
    assert summary(copy, "a")["status"].tolist() == ["done", "incomplete"]
    (copy / "on its way").rename(late)
    trained = levels(copy)
    finished(copy)
    assert summary(copy, "a").equals(summary(original, "a")) and levels(copy) == trained


def test_status_says_when_other_libraries_made_the_results(copy):
    assert "other versions" not in ask(copy, "status")
    path = next(copy.glob("results/runs/*/.level_1.nc.made"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"versions": "numpy 1.0"}))
    assert "other versions of the numerical libraries (numpy 1.0)" in ask(copy, "status")


def test_after_random_faults_a_run_gives_what_a_fresh_folder_gets(tmp_path):
    assert len(mistreat(tmp_path, seed=1, faults=20, at_a_time=10)) >= 6
