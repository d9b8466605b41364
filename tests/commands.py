"""Running the command line as a user does, and looking at what it left."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil

import ladder

ROOT = Path(__file__).parents[1]
LADDER = [sys.executable, "-P", "-m", "ladder"]
SMALL = "defaults: {depth: 4, width: 8, budget: 40, samples: 400}\n"


def configure(folder, experiments, top=SMALL):
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(f"{top}experiments:\n  {experiments}\n", encoding="utf-8")
    return folder


def command(folder, *arguments, status=0, program=LADDER, **environment):
    done = subprocess.run(
        [*program, *map(str, arguments)],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def launch(folder, *arguments, program=LADDER):
    """In a process group of its own, with its messages in a file."""
    with (folder / "launched.log").open("w") as log:
        return psutil.Popen([*program, *arguments], cwd=folder, stdout=log, stderr=log, start_new_session=True)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "what the test waited for never came"
        time.sleep(0.01)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def levels(folder):
    """Each level's file, with when it was written."""
    return {path.relative_to(folder): path.stat().st_mtime_ns for path in folder.glob("results/runs/*/level_*.nc")}


def weights(folder):
    return {path: [level.weights.tolist() for level in ladder.load(folder / path).levels] for path in levels(folder)}


def summary(folder, name):
    return pd.read_csv(folder / "results" / name / "summary.csv", dtype={"run_id": str})


def register_layer(folder, name, target):
    """Make `folder`, once it is on the path, a package that has this entry point."""
    record = folder / f"{name}_layer-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}-layer\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(f"[ladder.layers]\n{name} = {target}\n")
