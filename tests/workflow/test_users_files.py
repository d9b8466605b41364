"""Users' files are theirs."""

import os
import random
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import ways
from commands import ROOT, configure
from forked import forked
from inline import ask, finished
from ways import Study

CONFIG = """results: .
defaults: {{depth: 2, budget: 10, samples: 50, evaluation_points: 64}}
experiments: {{{name}: {{show: [], sweep: {sweep}}}}}
"""
FOLDERS = [".", "a", "b", "old", "data", "runs", "paper", "runs/0123456789ab"]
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


class Planter:
    """A user who keeps files among the results, edits ladder's, and runs commands."""

    def __init__(self, folder, seed):
        self.folder, self.rng, self.state = folder, random.Random(seed), {"name": "old", "sweep": "{}"}
        self.planted, self.edited, self.runs = {}, {}, 0

    def plant(self):
        folder = self.rng.choice([*FOLDERS, *sorted(map(str, Path().glob("runs/*/")))])
        if not (path := Path(folder, self.rng.choice(NAMES.split()))).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            self.write(path, self.planted)

    def write(self, path, book):
        book[path, text := f"mine {len(self.planted)} {len(self.edited)}".encode()] = None
        path.write_bytes(text)

    def edit(self):
        taken = {
            path for path, _ in (*self.planted, *self.edited) if path.is_file() and b"mine" in path.read_bytes()[:4]
        }
        ours = sorted({*Path().glob("[!.]*/[!.]*.*"), *Path().glob("*.html"), *Path().glob("runs/*/*.nc")} - taken)
        for path in self.rng.sample(ours, min(3, len(ours))):
            self.write(path, self.edited)

    def damage(self):
        found = sorted(path for path in Path().rglob(".*.made"))
        for path in self.rng.sample(found, min(3, len(found))):
            content = path.read_bytes()
            path.write_bytes(self.rng.choice([content[: len(content) // 2], b"", b"[]", b"\xff" + content[1:]]))

    def rename(self):
        self.state["name"] = self.rng.choice(["a", "b", "old"])

    def sweep(self):
        self.state["sweep"] = self.rng.choice(["{}", "{seed: [0, 1]}", "{width: [3, 4]}"])

    def command(self, *arguments):
        """A clash may refuse it."""
        Path("config.yaml").write_text(CONFIG.format(**self.state))
        said = forked(self.folder, *arguments, status=(0, 2))
        assert "Traceback" not in said and ("Error" not in said or "has no record of writing" in said), said
        self.runs += "Done" in said
        for path in re.findall(
            r"(\S+?)(?:,| and \d+ more,)", "".join(re.findall(r"would overwrite (.*?) which", said))
        ):
            self.move_aside(Path(path))

    def move_aside(self, path):
        aside = Path(tempfile.mkdtemp(dir=self.folder.parent), path.name)
        path.rename(aside)
        self.planted = {(aside if old == path else old, text): None for old, text in self.planted}
        self.edited = {(aside if old == path else old, text): None for old, text in self.edited}

    def run(self):
        self.command("run", *self.rng.choice([[], [], ["--forceall"], ["--until", "summarise"]]))

    def delete(self):
        self.command("run", self.rng.choice(["--delete-all-output", "--delete-all-output", "--delete-temp-output"]))

    def clean(self):
        self.command("clean", "--delete")

    def check(self):
        assert all(path.read_bytes() == text for path, text in self.planted)
        copies = {path.read_bytes() for path in Path(".ladder/replaced").rglob("*") if path.is_file()}
        lost = [
            path
            for path, text in self.edited
            if text not in copies and not (path.is_file() and path.read_bytes() == text)
        ]
        assert not lost


@pytest.mark.parametrize(("seed", "first"), [(0, "run"), (1, "delete"), (2, "clean")])
def test_users_files_are_intact_or_kept_as_a_copy_whatever_happens(tmp_path, monkeypatch, seed, first):
    """It starts from a folder of format 1."""
    with tarfile.open(ROOT / "tests/fixtures/format_1_results.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "results")
    user = Planter(tmp_path / "results", seed)
    for path in ("old/summary.csv", "old/levels.csv"):
        user.write(Path(path), user.edited)
    user.state["name"] = "a" if first == "clean" else "old"
    actions = {"plant": 5, "edit": 2, "damage": 2, "rename": 1, "sweep": 1, "run": 4, "delete": 1, "clean": 1}
    steps = user.rng.choices(list(actions), list(actions.values()), k=int(os.environ.get("STEPS", 30)))
    for action in [first, "run", "edit", *["plant"] * 6, *steps]:
        getattr(user, action)()
        user.check()
    assert user.runs >= 2 and len(user.planted) >= 5 and len(user.edited) >= 5


@pytest.mark.parametrize("command", ["clean --delete", "run --delete-all-output", "run"])
def test_a_table_of_ours_that_the_config_reads_is_never_removed(tmp_path, finished_study, command):
    study = Study(tmp_path).take(finished_study)
    study.configure(ways.CONFIG.replace("[3, 4]", "[3, 4, 5, 6, 7, 8]"))
    finished(tmp_path)
    table = (study.results / "a/summary.csv").read_bytes()
    fitted = "fit: {show: [], data: {file: results/a/summary.csv, x: width, y: risk}}"
    (tmp_path / "config.yaml").write_text(
        f"experiments:\n  {fitted}\n" + ("  a: {show: []}" * command.startswith("run"))
    )
    forked(tmp_path, *command.split(), *(["--only", "fit"] if command == "run" else []))
    assert (study.results / "a/summary.csv").read_bytes() == table and not (study.results / "a/levels.csv").exists()
