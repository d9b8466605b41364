"""Limits, profiles and interruptions that researchers' computers have."""

import errno
import fcntl
import os
import signal
import sys
import time
from pathlib import Path

import pytest
from commands import LADDER, command, configure, launch, levels, summary, wait_for, weights
from forked import forked, launch_fork, snakemake
from inline import ask
from snakemake.cli import parse_args
from ways import WAYS, Study

from ladder import LadderError
from ladder.experiment.engine import fingerprint, locks
from ladder.experiment.engine.adapter import flag_actions
from ladder.front.launch import WORKFLOW, Launch

WAITING = """
import os, pathlib, time
from ladder.learning.methods.tight import Tight

class Waiting(Tight):
    def choose(self, *arguments):
        pathlib.Path(f"started-{os.getpid()}").touch()
        time.sleep(600)
"""


def test_a_sweep_keeps_few_threads_and_ctrl_c_is_no_failure(tmp_path):
    configure(tmp_path, "sweep: {show: [], sweep: {seed: {count: 60}}}")
    limited = ["bash", "-c", 'ulimit -v 4000000; exec "$@"', "-", *LADDER]
    process, threads = launch(tmp_path, "run", "--cores", "2", program=limited), []
    wait_for(lambda: threads.append(process.num_threads()) or len(levels(tmp_path)) > 100)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 130 and max(threads) < 30
    said = (tmp_path / "launched.log").read_text()
    assert "Interrupted" in said and not any(word in said for word in ("Failed", "Error", "Traceback"))
    assert "failed" not in ask(tmp_path, "status")


def test_every_core_gets_a_job_and_the_scheduler_rests_while_they_run(tmp_path):
    (tmp_path / "waiting.py").write_text(WAITING)
    configure(tmp_path, "a: {preset: 'waiting:Waiting', depth: 1, show: [], sweep: {seed: {count: 7}}}")
    process = launch_fork(tmp_path, "run", "--cores", "5", "--verbose", workers=True)

    def rounds():
        return (tmp_path / "launched.log").read_text().count("Resources before job selection")

    wait_for(lambda: len(list(tmp_path.glob("started-*"))) == 5)
    before = rounds()
    time.sleep(2.5)
    after = rounds()
    os.killpg(process.pid, signal.SIGINT)
    process.wait()
    assert 0 < before <= after <= before + 1


def test_a_read_only_home_a_users_profile_and_a_dotted_key(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.yaml").write_text("cores: 7")
    (tmp_path / "home").touch()  # not even root can write in a file
    configure(tmp_path, "v1.2-a: {show: []}")
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": ""}
    said = command(tmp_path, "run", "--profile", "mine", "--config", "experiments.v1.2-a.depth=1", **home)
    assert "Provided cores: 7" in said and len(levels(tmp_path)) == 1
    assert summary(tmp_path, "v1.2-a")["status"][0] == "done"


def test_the_users_profile_wins_over_ours_and_no_cores_cap_a_cluster(tmp_path):
    (tmp_path / "config.yaml").write_text("scheduler-subsample: 5\njobs: 3")
    _, parsed = parse_args(Launch.parse([f"--profile={tmp_path}"], flag_actions()).arguments)
    assert (parsed.scheduler_subsample, parsed.cores, parsed.force_use_threads) == (5, None, True)


@pytest.mark.parametrize("folder_of_logs", [False, True])
def test_the_users_own_profile_named_slurm_is_used_and_ours_only_without_one(tmp_path, monkeypatch, folder_of_logs):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "site"))
    if folder_of_logs:
        (tmp_path / "slurm").mkdir()
    assert Launch.parse(["--profile", "slurm"], flag_actions()).arguments[-1] == str(WORKFLOW / "profiles/slurm")
    for owner, name in (("site", "config.yaml"), ("user", "config.v8+.yaml")):
        (profile := tmp_path / owner / "snakemake/slurm").mkdir(parents=True)
        (profile / name).write_text(f"jobname: {owner}")
        _, parsed = parse_args(Launch.parse(["--profile", "slurm"], flag_actions()).arguments)
        assert parsed.jobname == owner and parsed.force_use_threads


def test_a_file_system_without_flock_is_named(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", unsupported)
    with pytest.raises(LadderError, match=r"does not support flock.*LADDER_NO_LOCKS=1"):
        locks.lock_results(tmp_path)
    monkeypatch.setenv("LADDER_NO_LOCKS", "1")
    locks.lock_results(tmp_path).close()


def test_status_loads_no_numerical_library_but_numpy(tmp_path):
    configure(tmp_path, "a: {sweep: {preset: [paper, tight, auto]}}")
    said = command(tmp_path, "-X", "importtime", "-m", "ladder", "status", program=[sys.executable])
    assert "0 of 3 runs" in said and not [
        name for name in ("scipy", "sympy", "numba", "snakemake") if f" {name}\n" in said
    ]


@pytest.mark.parametrize("damage", [b"[]", b"\xff", b'{"a": 1}', "a digest"])
def test_a_damaged_cache_of_the_code_changes_nothing(tmp_path, finished_study, monkeypatch, damage):
    folder = Study(tmp_path).take(finished_study).results / ".ladder"
    fingerprint.save_cache(folder)
    known, whole = dict(fingerprint._used), (folder / "code.json").read_bytes()
    wrong = whole.replace(next(iter(known.values())).digest.encode(), b"0" * 64)
    for content, expected in ((whole, known), (wrong if damage == "a digest" else damage, {})):
        (folder / "code.json").write_bytes(content)
        monkeypatch.setattr(fingerprint, "_parsed", {})
        fingerprint.load_cache.__wrapped__(folder)
        assert {source: code.digest for source, code in fingerprint._parsed.items()} == {
            source: code.digest for source, code in expected.items()
        }


def test_a_working_folder_that_cannot_be_written_is_named(tmp_path):
    Study(tmp_path)
    (tmp_path / ".snakemake").touch()  # not even root can write in a file
    for said in (forked(tmp_path, "run", status=2), snakemake(tmp_path, "--cores", 1, status=2)):
        assert ".snakemake cannot be written" in said and "--directory" in said and "Traceback" not in said


@pytest.mark.parametrize("way", WAYS[:2])
@pytest.mark.parametrize("room", [0, 3])
def test_a_disk_that_fills_is_named_and_the_run_resumes(tmp_path, monkeypatch, finished_study, way, room):
    """`room` is how many more files it takes."""
    study, left, rename = Study(tmp_path, way), iter(range(room)), Path.replace

    def rename_if_room(path, target):
        if "results" in Path(target).parts and next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(target))
        return rename(path, target)

    forked(tmp_path, "status")
    with monkeypatch.context() as full:
        full.setattr(Path, "replace", rename_if_room)
        assert "No space left on device" in study.run(status=(1, 2))
    study.run()
    assert weights(tmp_path) == weights(finished_study)
