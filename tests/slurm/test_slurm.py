"""Against a real one-node Slurm: `make test-slurm`."""

import subprocess
import time

import pytest
from commands import LADDER, command, configure, launch, levels, summary, wait_for, weights

pytestmark = pytest.mark.slurm

SWEEP = "sweep: {depth: 4, width: 16, samples: 1000, sweep: {seed: {count: 200}}}"
# The test cluster has no accounting, so sacct cannot report on its jobs.
SUBMIT = (
    *("run", "--profile", "slurm", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
    *("--default-resources", "slurm_partition=main"),
)
FAILS_ONCE = """
from pathlib import Path
from ladder.learning.layers.step import StepFamily

class Once(StepFamily):
    def draw(self, *arguments):
        if not Path("failed").exists():
            Path("failed").touch()
            raise MemoryError
        return super().draw(*arguments)
"""


def queue(*options):
    return subprocess.check_output(["squeue", "--noheader", *options], text=True).splitlines()


def timed(folder, *arguments):
    start = time.monotonic()
    command(configure(folder, SWEEP, top=""), *arguments)
    return time.monotonic() - start


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    command(configure(tmp_path_factory.mktemp("compile"), "a: {}"), "run")
    folder = tmp_path_factory.mktemp("local")
    return folder, timed(folder, "run", "--cores", 2)


def test_a_sweep_goes_as_a_few_submissions_and_gives_the_local_weights(tmp_path, local):
    folder, before = tmp_path / "expérience à moi", len(queue("--states=all"))
    seconds = timed(folder, *SUBMIT)
    jobs = queue("--states=all", "--sort=i", "--format=%T %m %l")[before:]
    print(f"\nSlurm {seconds:.0f} s, local {local[1]:.0f} s, ratio {seconds / local[1]:.2f}; jobs: {jobs}")
    assert len(jobs) == 4 and not any("UNLIMITED" in job for job in jobs)
    assert weights(folder) == weights(local[0]) and summary(folder, "sweep").equals(summary(local[0], "sweep"))
    assert "Nothing to be done" in command(folder, *SUBMIT)


def test_killing_the_submitter_loses_nothing(tmp_path, local):
    process = launch(configure(tmp_path, SWEEP, top=""), *SUBMIT)
    wait_for(lambda: len(levels(tmp_path)) > 20)
    process.kill()
    process.wait()
    finished = levels(tmp_path)
    assert queue() and len(finished) < 800
    command(tmp_path, *SUBMIT)
    wait_for(lambda: not queue())
    assert finished.items() <= levels(tmp_path).items()
    assert weights(tmp_path) == weights(local[0]) and summary(tmp_path, "sweep").equals(summary(local[0], "sweep"))
    assert "Nothing to be done" in command(tmp_path, *SUBMIT)


def test_a_users_config_profile_threads_and_retries_are_honoured(tmp_path):
    """The layer fails once, so that its batch is submitted again."""
    (tmp_path / "once.py").write_text(FAILS_ONCE)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.yaml").write_text("executor: slurm\njobs: 1\nretries: 1\nset-threads: [batch=2]")
    configure(tmp_path, "sweep: {show: [], layer: 'once:Once', sweep: {seed: {count: 3}}}")
    before, one_core = len(queue("--states=all")), ["taskset", "--cpu-list", "0", *LADDER]
    said = command(tmp_path, "run", "--profile", "mine", *SUBMIT[3:], "--config", "depth=2", program=one_core)
    assert "3 runs in 1 batches" in said and len(levels(tmp_path)) == 6
    first, second = (job.split() for job in queue("--states=all", "--sort=i", "--format=%C %m %l")[before:])
    assert first[0] == second[0] == "2"
    assert int(second[1].rstrip("M")) == 2 * int(first[1].rstrip("M")) and second[2] != first[2]


def test_each_job_can_be_submitted_by_itself(tmp_path):
    alone, here = (configure(tmp_path / name, "a: {show: [], depth: 2}") for name in ("alone", "here"))
    before = len(queue("--states=all"))
    command(alone, *SUBMIT, "--config", "batched=false")
    command(here, "run")
    assert len(queue("--states=all")) - before >= 6  # samples, decompose, two levels, evaluate and bounds
    assert weights(alone) == weights(here) and summary(alone, "a").equals(summary(here, "a"))
