"""The shipped config, run as a new user runs it."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from commands import configure, summary
from forked import forked
from helpers import read_samples

import ladder


def test_the_default_run_learns_and_can_prove_it(shipped):
    run = summary(shipped, "main").iloc[0]
    assert run["risk"] <= 1.5e-4 and run["risk_untrained"] == pytest.approx(4.5e-3, rel=0.02)
    assert run["risk"] < run["certificate"] <= 2e-3
    assert "realizable" in run["bound_eq24_unmet"] and np.isnan(run["bound_printed"])
    assert summary(shipped, "paper_constants")["risk"][0] > 10 * run["risk_untrained"]
    assert summary(shipped, "example_2")["status"][0] == "done"
    plane = summary(shipped, "plane").iloc[0]
    assert plane["risk"] < plane["risk_untrained"] / 5 and (shipped / "results/plane/levels.png").is_file()


def test_the_workflow_and_train_give_one_model(shipped):
    stored = ladder.load(shipped / "results/runs" / summary(shipped, "main")["run_id"][0] / "level_5.nc")
    for path in shipped.glob("results/data/*.nc"):
        with xr.open_dataset(path) as file:
            if json.loads(file.settings).items() <= stored.settings.items():
                x, y = read_samples(path)
    assert np.array_equal(ladder.train(x, y).predict(x), stored.predict(x))


def test_the_summary_has_a_dimension_for_each_swept_key(shipped):
    found, rows = xr.load_dataset(shipped / "results/sample_size/summary.nc"), summary(shipped, "sample_size")
    assert found["risk_by_scale"].sizes == {"samples": 3, "preset": 3, "seed": 3, "level": 5}
    for row in rows.itertuples():
        point = found.sel(samples=row.samples, preset=row.preset, seed=row.seed)
        assert point["run_id"] == row.run_id and point["risk"] == pytest.approx(row.risk)
        assert point["level_count"].sum() == row.samples
    assert len(list(shipped.glob("results/data/*.nc"))) == 13  # the presets share nine; four experiments differ


def test_every_file_describes_itself(shipped):
    run = shipped / "results/runs" / summary(shipped, "main")["run_id"][0]
    for path in [*run.glob("*.nc"), *shipped.glob("results/*/*.nc")]:
        with xr.open_dataset(path) as file:
            assert file.format_version == 4 and file.ladder_version == ladder.__version__ and json.loads(file.settings)
            assert all(variable.attrs["long_name"] for variable in file.variables.values())


def test_the_report_is_one_file_with_every_figure_and_the_claims(shipped):
    page, pictures = (shipped / "results/report.html").read_text(), list(shipped.glob("results/*/*.png"))
    assert page.count('src="data:image/png') == len(pictures) > 10
    assert all(path.with_suffix(".pdf").is_file() for path in pictures)
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    claims = pd.read_csv(shipped / "results/paper/claims.csv")
    assert all(f"<td>{statement}</td>" in page for statement in claims["statement"])


def test_every_view_and_kind_of_axis_is_drawn_and_users_text_stays_text(tmp_path):
    experiments = """"<B>a&b $x": {description: <script>, timing: true, show: [risk, bounds, scales, speed, users],
    sweep: {depth: [1, 3], target: [-tanh(x), x]}}
  warm: {show: [risk], sweep: {temperature: [0, 1e-6, 1e-4, corrected, {per_level: [4e-6, 3e-6, 2e-6, 1e-6]}]}}
  free: {preset: auto, noise: 0.02, sweep: {distribution: ["1", exp(-abs(x))]}}"""
    forked(configure(tmp_path, experiments), "run")
    page = (tmp_path / "results/report.html").read_text()
    assert "<script>" not in page and "<B>" not in page and "&lt;B&gt;a&amp;b $x" in page
    drawn = {path.stem for path in (tmp_path / "results/<B>a&b $x").glob("*.png")}
    assert drawn == {"risk", "bounds", "scales", "speed", "users"}
    assert summary(tmp_path, "<B>a&b $x")["target"][0] == "'-tanh(x)"
    free = summary(tmp_path, "free")
    assert (free["risk"] < free["risk_untrained"]).all()
