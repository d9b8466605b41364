"""What an edit reruns, and what it leaves alone."""

import re
import shutil
import sys

import numpy as np
import pandas as pd
from commands import ROOT, SMALL, command, configure, levels, summary, weights
from forked import forked
from inline import ask, finished


def test_edits_to_the_config(tmp_path):
    forked(configure(tmp_path, "a: {show: [], sweep: {seed: [0, 1]}}"), "run")
    before, runs = levels(tmp_path), summary(tmp_path, "a")
    assert not list(tmp_path.glob("results/**/*.log"))
    assert re.search(r"bounds +2", ask(tmp_path, "run", "--set", "delta=0.001", "--dry-run"))
    assert "0 of 2 runs done;" in ask(tmp_path, "status", "--set", "delta=0.001")

    finished(tmp_path, "delta=0.001", "evaluation_points=128")
    assert levels(tmp_path) == before
    assert (summary(tmp_path, "a")["certificate"] > runs["certificate"]).all()
    assert (summary(tmp_path, "a")["risk"] != runs["risk"]).all()

    finished(configure(tmp_path, "a: {show: [], sweep: {seed: [0, 1, 2]}}\n  b: {show: [], seed: 1}"))
    assert before.items() < levels(tmp_path).items() and len(levels(tmp_path)) == 12
    pd.testing.assert_frame_equal(summary(tmp_path, "a").head(2), runs)

    forked(configure(tmp_path, "a: {show: [], sweep: {seed: [0]}}\n  b: {seed: 2}"), "run", "--only", "a")
    assert not list(tmp_path.glob("results/b/summary.*")), "a stale summary is left"
    configure(tmp_path, "a: {show: [], sweep: {seed: [0]}}")
    assert len(summary(tmp_path, "a")) == 1
    assert runs["run_id"][1] in ask(tmp_path, "clean") and len(levels(tmp_path)) == 12
    ask(tmp_path, "clean", "--delete")
    assert len(levels(tmp_path)) == 4 and not (tmp_path / "results/b").exists()
    assert re.search(r"report +1\ntotal +1", ask(tmp_path, "run", "-n")), "only the page, which named b, is stale"


def test_edits_to_the_code_in_a_checkout_whose_path_has_a_space(tmp_path):
    checkout = tmp_path / "my checkout"
    for name in ("ladder", "workflow", "profiles"):
        shutil.copytree(ROOT / name, checkout / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, checkout)
    (checkout / "mine.yaml").write_text(SMALL + "experiments: {mine: {show: []}}")

    def edit(file, old, new):
        source = (checkout / "ladder" / file).read_text()
        assert old in source
        (checkout / "ladder" / file).write_text(source.replace(old, new))

    def run():
        plain = [sys.executable, "-m", "snakemake"]
        command(checkout, "--cores", 2, "--configfile", "mine.yaml", program=plain, PYTHONPATH=str(checkout))
        return summary(checkout, "mine")["risk"][0], levels(checkout)

    risk, trained = run()
    assert not (checkout / "results/main").exists(), "the shipped experiments were merged into the user's"
    edit("learning/evaluation.py", "risk=float(", "risk=2 * float(")
    (checkout / "ladder/learning/methods/auto.py").write_text("raise ImportError")
    edit("learning/drawing.py", '"""Draw one level', '# A comment.\n"""Draw a level')
    assert run() == (2 * risk, trained)
    edit("learning/methods/tight.py", "MARGIN = 1.25", "MARGIN = 2.5")
    changed, retrained = run()
    assert changed != 2 * risk and retrained.keys() == trained.keys() and not retrained.items() & trained.items()


def test_spelling_line_ends_and_folder_names_change_nothing(tmp_path):
    plain = configure(tmp_path / "plain", "a: {show: [], sweep: {samples: [1000, 2]}}")
    other = configure(tmp_path / "expérience à moi", "a: {show: [], sweep: {samples: [1e3, 2.0]}}")
    text = (other / "config.yaml").read_text()
    (other / "config.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    finished(plain)
    said = forked(other, "run")
    assert summary(plain, "a").equals(summary(other, "a")) and weights(plain) == weights(other)
    assert "no samples" in said


def test_a_data_file_runs_beside_the_peers_and_an_edit_reruns_it(tmp_path):
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(0, 3, 300)
    table = pd.DataFrame({"mass $m$": x, "rate": x**0.75 * (1 + 0.05 * rng.normal(size=300))})
    table.loc[:4, "rate"] = np.nan
    table.to_csv(tmp_path / "rates.csv", index=False)
    configure(tmp_path, "mine: {data: {file: rates.csv, x: mass $m$, y: rate}}")
    finished(tmp_path)
    run = summary(tmp_path, "mine").iloc[0]
    assert (run["rows_used"], run["rows_skipped"], run["rows_heldout"]) == (295, 5, 59)
    assert run["error_heldout"] < min(run["error of line through 0"], run["certificate"])
    assert "held-out" in run["certificate_covers"] and np.isnan(run["bound_corrected"])
    files = {path.name for path in (tmp_path / "results/runs" / run["run_id"]).glob("*.nc")}
    assert "level_0.nc" in files and "decomposition.nc" not in files
    assert (tmp_path / "results/mine/peers.pdf").is_file()

    table.assign(rate=2 * table["rate"]).to_csv(tmp_path / "rates.csv", index=False)
    finished(tmp_path, "experiments.mine.show=[]")
    assert np.isclose(summary(tmp_path, "mine")["error_heldout"][0], 2 * run["error_heldout"], rtol=1e-4)
