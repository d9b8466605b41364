import os
import shutil
import signal
import sys

import pytest
from commands import ROOT, alive, configure, launch, levels, summary, wait_for, weights
from forked import forked, launch_fork
from inline import ask, finished

SWEEP = "sweep: {show: [], sweep: {seed: {count: 12}}}"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("undisturbed"), SWEEP)
    finished(folder)  # one job after another, without Snakemake
    assert len(levels(folder)) == 48
    return folder


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, undisturbed):
    configure(tmp_path, SWEEP)
    for trained, kill in ((1, os.killpg), (20, os.kill)):
        process = launch_fork(tmp_path, "run", "--cores", "2", workers=True)
        wait_for(lambda trained=trained: len(levels(tmp_path)) >= trained)
        workers = process.children(recursive=True)
        kill(process.pid, signal.SIGKILL)
        process.wait()
        assert workers
        wait_for(lambda workers=workers: not any(map(alive, workers)), 10)
    kept = levels(tmp_path)
    assert len(kept) < 48
    forked(tmp_path, "run", "--cores", 2)
    assert kept.items() <= levels(tmp_path).items()
    assert weights(tmp_path) == weights(undisturbed)
    assert summary(tmp_path, "sweep").equals(summary(undisturbed, "sweep"))
    assert not list(tmp_path.rglob("*.tmp"))


def test_killing_make_ends_the_run(tmp_path):
    configure(tmp_path, "sweep: {sweep: {seed: {count: 50}}}")
    shutil.copy(ROOT / "Makefile", tmp_path)
    process = launch(tmp_path, "--old-file=install", f'RUN="{sys.executable}" -m', "ARGS=", program=["make"])
    wait_for(lambda: levels(tmp_path))
    started = process.children(recursive=True)
    process.kill()
    wait_for(lambda: not any(map(alive, started)), 10)
    assert len(levels(tmp_path)) < 100


def test_a_second_run_at_the_same_time_is_refused(tmp_path, undisturbed):
    first = launch_fork(configure(tmp_path, SWEEP), "run", "--cores", "2")
    wait_for(lambda: levels(tmp_path))
    first.suspend()
    try:
        assert "another run is already using" in forked(tmp_path, "run", status=2)
    finally:
        first.resume()
    assert first.wait() == 0
    assert weights(tmp_path) == weights(undisturbed)


def test_levels_are_trained_only_as_far_as_asked(tmp_path, undisturbed):
    configure(tmp_path, "one: {show: [], seed: 3}\n  other: {seed: 4}")
    run = f"results/runs/{summary(undisturbed, 'sweep')['run_id'][3]}"
    forked(tmp_path, "run", "--only", "one", "--until-level", 1)
    assert [str(path) for path in levels(tmp_path)] == [f"{run}/level_1.nc"]
    forked(tmp_path, "run", f"{run}/level_3.nc")
    three = levels(tmp_path)
    assert len(three) == 3
    assert "one: 0 of 1 runs done; 3 of 4 levels trained" in ask(tmp_path, "status")
    forked(tmp_path, "run", "--only", "one")
    assert three.items() < levels(tmp_path).items()
    assert len(levels(tmp_path)) == 4
    assert weights(tmp_path).items() <= weights(undisturbed).items()
