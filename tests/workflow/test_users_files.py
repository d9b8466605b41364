"""Users' files are theirs."""

import contextlib
import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import configure
from forked import forked
from inline import ask, finished, plan_of, run_all

from ladder import LadderError
from ladder.experiment.engine import housekeeping

CONFIG = """results: .
defaults: {{depth: 2, budget: 10, samples: 50, evaluation_points: 64}}
experiments: {{{name}: {{show: [], sweep: {sweep}}}}}
"""
FOLDERS = [".", "a", "b", "c", "data", "runs", "paper", "runs/0123456789ab"]
NAMES = """notes.txt data.csv summary.xlsx summary.log section.log report.log levels.png 0123456789ab.nc level_9.nc
.hidden summary.csv means.csv bounds.tex section.json"""


def test_a_clash_is_refused_by_name_and_clean_spares_the_data(tmp_path):
    (tmp_path / "plants").mkdir()
    x = np.geomspace(1, 100, 20)
    pd.DataFrame({"x": x, "y": x**2}).to_csv(tmp_path / "plants/data.csv", index=False)
    (tmp_path / "plants/summary.csv").write_text("mine")
    body = "{show: [], data: {file: plants/data.csv, x: x, y: y}}"
    configure(tmp_path, f"plants: {body}", top="results: .\n")
    assert "plants/summary.csv, which ladder has no record" in forked(tmp_path, "run", status=2)
    assert not (tmp_path / "runs").exists() and (tmp_path / "plants/summary.csv").read_text() == "mine"

    (tmp_path / "plants/summary.csv").rename(tmp_path / "plants/summary.log")
    finished(tmp_path)
    shutil.copytree(tmp_path / "plants", tmp_path / "backup")
    backup = sorted((tmp_path / "backup").iterdir())
    (tmp_path / "plants/levels.csv").write_text("edited")
    ask(configure(tmp_path, f"renamed: {body}", top="results: .\n"), "clean", "--delete")
    assert {path.name for path in (tmp_path / "plants").iterdir()} == {"data.csv", "summary.log", "levels.csv"}
    assert sorted((tmp_path / "backup").iterdir()) == backup


@pytest.mark.parametrize("seed", range(2))
def test_planted_files_outlive_runs_renames_sweeps_and_cleans(tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    rng, planted, state, runs = random.Random(seed), {}, {"name": "a", "sweep": "{}"}, 0
    for step in range(60):
        action = rng.choice(["plant", "plant", "run", "run", "rename", "sweep", "clean"])
        if action == "plant":
            folder = rng.choice([*FOLDERS, *sorted(map(str, Path().glob("runs/*/")))])
            if not (path := Path(folder, rng.choice(NAMES.split()))).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                planted[path] = rng.choice(["", f"mine {step}"])
                path.write_text(planted[path])
        elif action == "rename":
            state["name"] = rng.choice("abcd")
        elif action == "sweep":
            state["sweep"] = rng.choice(["{}", "{seed: [0, 1]}", "{width: [3, 4]}"])
        elif action == "run":
            with contextlib.suppress(LadderError):  # a clash
                run_all(plan_of(CONFIG.format(**state)))
                runs += 1
        else:
            plan = plan_of(CONFIG.format(**state))
            for found in housekeeping.orphans(plan):
                housekeeping.remove(plan.results, found)
        assert {path: path.read_text() for path in planted} == planted
    assert runs >= 5 and len(planted) >= 8
