"""Results folders that earlier releases made. From format 2 on, answers.json has what their models predicted then."""

import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
from commands import ROOT, summary
from faults import visible
from forked import forked
from inline import ask, finished, plan_of, run_inline

import ladder
from ladder.experiment.engine import housekeeping, status
from ladder.storage import records
from ladder.storage.migrations import folders


@pytest.fixture
def released(request, tmp_path, monkeypatch):
    with tarfile.open(ROOT / f"tests/fixtures/format_{getattr(request, 'param', 1)}_results.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {
        path: path.read_bytes()
        for path in Path(folder).rglob("[!.]*")
        if path.is_file() and ".ladder" not in path.parts
    }


def assert_answers_as_then():
    for path, then in json.loads(Path("answers.json").read_text()).items():
        now = ladder.load(path).predict(np.array(then["x"]), outside="extrapolate")
        np.testing.assert_allclose(now, then["y"], rtol=1e-7, err_msg=path)


def layers(run):
    return [level.weights.tolist() for level in ladder.load(f"results/runs/{run}/level_2.nc").levels]


@pytest.mark.parametrize("released", [2, 3], indirect=True)
def test_a_folder_opens_whole_and_a_run_in_it_loses_nothing(released):
    """It has runs of paper and tight, a file under auto and, in format 3, a map under gaussian."""
    before, old = contents("results"), summary(released, "old")
    weights = list(map(layers, old["run_id"]))
    assert "damaged" not in ask(released, "status") and contents("results") == before
    assert_answers_as_then()

    mine = [Path("results/old/notes.csv"), Path("results/runs", old["run_id"][0], "notes.txt")]
    for path in [*mine, Path("results/table/summary.csv")]:
        path.write_text("mine")
    finished(released)
    assert_answers_as_then()  # a method whose results have changed must have taken new ids
    assert summary(released, "old")["run_id"].equals(old["run_id"]) and list(map(layers, old["run_id"])) == weights
    np.testing.assert_allclose(summary(released, "old")["risk"], old["risk"], rtol=1e-9)
    assert [path.read_text() for path in released.glob("results/.ladder/replaced/*/*/*")] == ["mine"]

    ask(released, "clean", "--delete")
    assert all(path.read_text() == "mine" for path in mine) and list(map(layers, old["run_id"])) == weights
    assert "Nothing to be done" in ask(released, "run", "-n")


def test_opening_a_folder_of_format_1_changes_no_result_and_survives_an_interruption(released, monkeypatch):
    before, write, room = contents("results"), records.write, iter(range(5))

    def write_if_room(results, record):
        if next(room, None) is None:
            raise OSError("No space left on device")
        write(results, record)

    with monkeypatch.context() as full:
        full.setattr(records, "write", write_if_room)
        ask(released, "status", status=2)
    said = ask(released, "status")
    assert "2 of 4 levels trained" in said and "old/summary.csv" in said and "damaged" not in said
    assert contents("results") == before and not folders.needs_migration(released / "results")
    assert not list(released.rglob("*.stamp")) and "Kept under" not in ask(released, "status")


def test_a_folder_of_format_1_resumes_and_is_cleaned(released):
    tight, old_auto = (released / "results/runs" / run for run in summary(released, "old")["run_id"])
    mine = [released / "results/old/notes.csv", old_auto / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    os.truncate(tight / "level_2.nc", 3)
    first, risk = (tight / "level_1.nc").stat().st_mtime_ns, summary(released, "old")["risk"][0]
    forked(released, "run")
    assert (tight / "level_1.nc").stat().st_mtime_ns == first
    assert summary(released, "old")["risk"][0] == pytest.approx(risk, rel=1e-12)
    assert old_auto.name not in set(summary(released, "old")["run_id"]) and ladder.load(old_auto / "level_2.nc")
    ask(released, "clean", "--delete")
    assert list(old_auto.iterdir()) == [mine[1]] and mine[0].read_text() == "mine"
    assert "Nothing to be done" in ask(released, "run", "-n")


def test_a_folder_of_format_1_is_cleaned_before_any_run(released):
    (released / "results/old/data.csv").write_text("mine")
    plan = plan_of("experiments: {new: {}}")
    for found in housekeeping.orphans(plan):
        housekeeping.remove(plan.results, found)
    assert visible(plan.results) == [".report.html.made", "old/data.csv", "report.html"]
    assert "total" in "".join(status.dry_run_lines(plan))


def test_levels_of_format_1_from_edited_code_are_trained_again(released):
    (released / "results/.ladder/train.stamp").write_text("code 0000000000000000\n")
    plan = plan_of((released / "config.yaml").read_text())
    made = run_inline(plan)
    assert plan.runs["old"][0].levels[0].output in made and plan.runs["old"][0].samples.output not in made
