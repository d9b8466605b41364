"""Real submissions through Snakemake's generic cluster executor, to a scheduler that drops the environment."""

import pytest
from commands import weights
from forked import forked, snakemake
from inline import ask, finished
from ways import CONFIG, PARENT, Study

SUBMIT = """#!/bin/sh
# The node keeps any choice of BLAS kernels, which decides the last digits.
echo submission >> "$(dirname "$0")/submitted"
cd / && env -i PATH="$PATH" HOME="$HOME" ${OPENBLAS_CORETYPE:+OPENBLAS_CORETYPE=$OPENBLAS_CORETYPE} sh "$1" >&2
echo 1
"""
LAYER = "from ladder.learning.layers.step import StepFamily\nclass Mine(StepFamily): pass"


@pytest.fixture
def cluster(tmp_path):
    """Snakemake's flags for it. Each submission gets a line in the file `submitted`."""
    (script := tmp_path / "submit").write_text(SUBMIT)
    script.chmod(0o755)
    quick = ["--seconds-between-status-checks", 1, "--jobs", 1]
    return ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", script, *quick]


def submitted(tmp_path):
    return (tmp_path / "submitted").read_text().count("submission")


def test_a_forced_batch_finds_its_results_and_its_plugin(tmp_path, cluster, monkeypatch):
    (folder := tmp_path / "a, b").mkdir()
    (tmp_path / "site").mkdir()
    (tmp_path / "site/clustered.py").write_text(LAYER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.syspath_prepend(tmp_path / "site")
    (folder / "config.yaml").write_text(CONFIG.replace("seed: 7", "layer: 'clustered:Mine'"))
    finished(folder, "results=.")
    (folder / "config.yaml").rename(folder / "my.yaml")
    before = {path: path.read_bytes() for path in folder.glob("?/summary.csv")}
    levels = {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/level_*.nc")}
    forked(folder, "run", "my.yaml", "--set", "results=.", "--forceall", *cluster)
    assert submitted(tmp_path) == 1 and len(levels) == 6 and len(before) == 2
    assert all(path.stat().st_mtime_ns > time for path, time in levels.items())
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_group_of_jobs_keeps_the_config_and_its_overrides(tmp_path, cluster, finished_study):
    study = Study(tmp_path).take(finished_study)
    (tmp_path / "config.yaml").rename(tmp_path / "my.yaml")
    asked = ["my.yaml", "--set", "experiments.b.delta=0.01"]
    bounds, before = study.plan.runs["b"][0].bounds.output, study.files()
    forced = [f"results/{bounds}", "--forcerun", study.level(2, "b")]
    forked(tmp_path, "run", *forced, *asked, "--groups", "train=g", "bounds=g", *cluster)
    made = {f"results/{path}" for path, _ in study.files().items() - before.items()}
    assert submitted(tmp_path) == 1 and made == {forced[0], forced[2]}
    assert "b: 1 of 1 runs done" in ask(tmp_path, "status", *asked)


def test_a_module_with_a_prefix_is_batched(tmp_path, cluster, finished_study):
    Study(tmp_path)
    parent = PARENT.replace("config: config", 'config: config\n    prefix: "one,two"')
    parent += "\nuse rule batch from study as ladder_batch with:\n    threads: 1\n"
    (tmp_path / "Snakefile").write_text(parent)
    snakemake(tmp_path, *cluster, "--scheduler", "greedy")
    assert submitted(tmp_path) == 1 and not (tmp_path / "results").exists()
    assert weights(tmp_path / "one,two") == weights(finished_study)
    assert "Nothing to be done" in snakemake(tmp_path, *cluster)
