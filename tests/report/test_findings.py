"""The report claims no more than its runs show."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ladder.wording import number

SEEDS = {"seed": {"count": 3}}
LEARNING = re.compile(r"(?<!not )prove|times lower|% lower|clearly lower in|falls with|(?<!power )law")


@pytest.mark.parametrize("level", [0, 5])
def test_no_finding_claims_learning_on_a_file_of_pure_noise(build, level):
    x = np.geomspace(1, 1000, 200)
    pd.DataFrame({"x": x, "y": np.random.default_rng(level).normal(level, 1, x.size)}).to_csv(f"{level}.csv")
    data = {"file": f"{level}.csv", "x": "x", "y": "y"}
    report = build({"noise": {"data": data, "peers": ["5 neighbours", "power law"], "show": [], "sweep": SEEDS}})
    assert report.headline and not LEARNING.search(report.findings)
    assert report.table("summary")["certificate_gain"].isna().all()


@pytest.mark.parametrize("preset", ["tight", "gaussian", "auto"])
def test_no_headline_claims_learning_where_noise_drowns_the_target(build, preset):
    report = build({"drowned": {"preset": preset, "noise_sd": 1000, "show": [], "sweep": SEEDS}})
    assert report.headline and not LEARNING.search(" ".join(report.headline))


def test_a_clipped_certificate_under_the_error_is_named_and_in_no_finding(build):
    rng = np.random.default_rng(0)
    x = np.linspace(1, 10, 300)
    pd.DataFrame({"x": x, "y": np.sqrt(x) + rng.normal(0, 0.05, x.size) + 1e4 * (x == 10)}).to_csv("far.csv")
    data = {"file": "far.csv", "x": "x", "y": "y"}
    report = build({"far": {"data": data, "holdout": 0.5, "peers": False, "show": [], "sweep": SEEDS}})
    runs = report.table("summary")
    assert (runs["certificate"] < runs["error_heldout"]).any()
    assert not re.search("certificate|prove", report.findings)
    assert "certificate of a clipped error" in report.shown("summary")
    assert all(report.table(name)["certificate_covers"].str.contains("clipped").all() for name in ("summary", "means"))
    assert "clipped" in xr.load_dataset(report.folder / "summary.nc")["certificate_gain"].long_name


def test_a_sweep_that_moves_the_untrained_risk_is_compared_with_it_and_states_no_rate(build):
    report = build({"deeper": {"samples": 2000, "show": [], "sweep": {"depth": [1, 2, 4], **SEEDS}}})
    means = report.table("means").set_index("depth")
    benefit = means["risk_untrained_mean"] / means["risk_mean"]
    first = report.headline[0]
    assert "also moves the risk before training" in first and "rate" not in report.findings
    assert f"{number(benefit.max())} times lower at best (depth={benefit.idxmax()})" in first
    assert f"{number(benefit.min())} times lower at worst (depth={benefit.idxmin()})" in first
    slope = np.polyfit(np.log(means.index), np.log(means["risk_untrained_mean"]), 1)[0]
    assert report.table("rates")["rate_untrained"].tolist() == pytest.approx([slope])


def test_a_curve_that_turns_has_a_best_point_and_no_rate(build):
    how = {"zip": {"samples": [100, 200, 400], "noise_sd": [1, 0, 0.1]}}
    report = build({"turning": {"show": [], "sweep": {"how": how, "seed": [0, 1]}}})
    assert report.table("means")["risk_mean"].idxmin() == 1
    (rate,) = report.table("rates").itertuples()
    assert np.isnan(rate.rate) and rate.best == 200
    assert "turns, and so has no rate: it is least at samples=200" in report.findings


def test_a_file_keeps_its_names_and_every_row_of_its_backtest(build):
    """Each of its columns has one of our own names."""
    x = np.geomspace(1, 1000, 600)
    y = 3 * x**0.5 * np.exp(np.random.default_rng(0).normal(0, 0.02, x.size))
    rows = pd.DataFrame({"forecast": x, "lower": y, "level": "top", "seed": ["a", "b"] * 300})
    rows.to_csv("named.csv")
    data = {"file": "named.csv", "x": "forecast", "y": "lower", "by": ["level", "seed"]}
    settings = {"split": "largest", "holdout": 0.75, "forecast": 2, "peers": False, "show": [], "sweep": {"seed": [7]}}
    report = build({"named": {"data": data, **settings}})
    backtest = report.table("backtest")
    assert list(backtest) == ["seed_", "level", "seed", "run_id", "forecast", "forecast_", "lower_", "upper", "lower"]
    pd.testing.assert_frame_equal(
        backtest.sort_values("forecast", ignore_index=True)[list(rows)], rows[150:].reset_index(drop=True)
    )
    for name in ("summary", "means", "levels", "bounds", "constants", "forecast"):
        assert set(report.table(name)["seed"]) == {"a", "b"} and set(report.table(name)["level"]) == {"top"}
    assert report.table("levels")["level_"].min() == 1
    law, forecasts = report.headline
    assert re.fullmatch(r"In \d of 2 groups, the best law is .*, where x is forecast.", law)
    for _, end in report.table("forecast").groupby("seed").tail(1).iterrows():
        assert re.search(rf"{number(end['forecast_'], 3)}\d* \([^)]*\) for level=top, seed={end['seed']}", forecasts)


def test_a_file_of_dates_is_forecast_in_dates(build):
    days = pd.date_range("2024-03-01", periods=21)
    pd.DataFrame({"day": days, "height": 5 + 2 * np.arange(21)}).to_csv("days.csv")
    data = {"file": "days.csv", "x": "day", "y": "height"}
    report = build({"dated": {"data": data, "split": "largest", "forecast": 2, "peers": []}})
    assert report.table("backtest")["day"].iloc[-1] == "2024-03-21"
    assert "at day = 2024-04-10" in report.findings and "where x is day (days since 2024-03-01)" in report.findings
