"""What the report says of each kind of run."""

import base64
import html
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import ladder
from ladder.experiment.report import section
from ladder.wording import number, plus_minus

SEEDS = {"seed": {"count": 3}}


@pytest.fixture
def data(workspace):
    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform(0, 3, 120))
    rows = pd.DataFrame({"x": x, "y": x**0.7 * np.exp(rng.normal(0, 0.1, x.size)), "site": ["a", "b"] * 60})
    rows.to_csv(workspace / "rows.csv", index=False)
    return {"preset": "auto", "data": {"file": "rows.csv", "x": "x", "y": "y"}}


def lines(figure, label):
    return [line for axes in figure.axes for line in axes.lines if line.get_label() == label]


def test_differences_and_rates_are_those_of_the_runs(build):
    sweep = {"width": [2, 4, 8], "samples": [100, 400], **SEEDS}
    report = build({"widths": {"show": [], "sweep": sweep}})
    runs, differences, rates = map(report.table, ("summary", "differences", "rates"))
    risk = runs.pivot(index="seed", columns=["samples", "width"], values="risk")[400]
    row = differences.query("samples == 400 and first == 'width=2' and second == 'width=8'").iloc[0]
    paired = stats.ttest_rel(risk[8], risk[2]).confidence_interval()
    assert (row["difference_lower"], row["difference_upper"]) == pytest.approx(paired)
    assert row["verdict"] == "second is lower"
    assert differences["same_samples"].tolist() == differences["first"].str.startswith("width").tolist()
    slopes = np.polyfit(np.log(risk.columns), np.log(risk.T), 1)[0]
    row = rates.query("against == 'width' and samples == 400").iloc[0]
    assert (row["rate"], row["rate_se"], row["theory"]) == pytest.approx((slopes.mean(), stats.sem(slopes), -1))
    assert row["best"] == 8 and np.isnan(row["rate_untrained"])
    said = re.search(r"samples=400, the risk falls with width[^−]*−([\d.]+)", report.findings)[1]
    assert float(said) == pytest.approx(-slopes.mean(), abs=0.005)
    latex = (report.folder / "summary.tex").read_text()
    assert r"${\tau}$" in latex and latex.count(r"\tabularnewline") == 1 + 6
    assert latex.count(r"\pm") >= 6 and r"\_" not in latex


def test_a_difference_within_its_error_is_no_finding(build):
    report = build({"alike": {"show": [], "sweep": {"noise": [1e-3, 1.1e-3], "data_seed": [0, 1, 2]}}})
    assert report.table("differences")["verdict"].tolist() in (["within the error"], ["no error to judge by"])
    assert re.search("throughout|but that is within the error|no error to judge by", report.section["findings"][0])


def test_peers_are_in_the_same_figure_and_the_best_is_the_rival(build):
    report = build({"beside": {"peers": True, "show": ["risk"], "sweep": {"samples": [100, 200], "seed": [0, 1]}}})
    means = report.table("means")
    peers = means.filter(regex="^risk of .*_mean$").rename(columns=lambda name: name[len("risk of ") : -len("_mean")])
    assert "linear interpolation" in peers
    drawn = {name: line for name in peers for line in lines(report.figures["risk"], name)}
    assert len(drawn) == 3 and set(peers.idxmin(axis=1)) <= drawn.keys()
    for name, line in drawn.items():
        np.testing.assert_allclose(line.get_ydata()[:2], peers[name])
    differences = report.table("differences").query("first == 'ladder'").set_index(["samples", "second"])
    verdicts = differences["verdict"][list(zip(means["samples"], peers.idxmin(axis=1), strict=True))]
    words = {"second is lower": "clearly higher", "first is lower": "clearly lower"}
    for verdict, count in verdicts.value_counts().items():
        assert f"{words.get(verdict, verdict)} in {count}" in report.section["findings"][1]


def test_splits_of_a_file_give_a_spread_with_the_peers_on_each(build, data):
    report = build({"splits": data | {"sweep": SEEDS}})
    runs, (axes,) = report.table("summary"), report.figures["risk"].axes
    errors = runs["error_relative_heldout"]  # as y spans a decade
    assert f"relative error is {plus_minus(errors.mean(), errors.sem())} over 3 splits" in report.findings
    drawn = [line.get_xdata() for line in axes.lines if line.get_marker() == "."]
    np.testing.assert_allclose(drawn, runs.filter(regex="^(error_relative_heldout$|relative error of )").T)

    assert report.shown("summary")["exponent at the end"].astype(float).tolist() == pytest.approx([0.7] * 3, abs=0.15)

    levels = report.shown("levels").query("seed == '0'")
    counts = levels["held-out rows"].astype(int)
    assert counts.sum() == runs["rows_heldout"][0]
    weighted = counts @ levels["held-out error"].replace("", "0").astype(float) / counts.sum()
    assert weighted == pytest.approx(runs["error_heldout"][0], rel=0.01)


def test_every_group_gets_a_backtest_and_a_forecast(build, data):
    """The groups' column has the name of a setting."""
    rows = pd.read_csv("rows.csv").rename(columns={"site": "size"})
    pd.concat([rows, rows[:2].assign(size="few")]).to_csv("sites.csv", index=False)
    file = data["data"] | {"file": "sites.csv", "by": ["size"]}
    report = build({"largest": data | {"split": "largest", "forecast": 30, "data": file}})
    assert "of 2 groups" in report.findings and "This is a backtest" in report.findings
    assert set(report.shown("bounds")["it is a bound on"]) == {
        "nothing, as the rows were split by their x and not at random"
    }
    assert "under 5 rows, and are left out: few." in report.page
    backtest, forecast, axes = report.table("backtest"), report.table("forecast"), report.figures["fit"].axes
    for (site, own), title, beyond in zip(rows.groupby("size"), axes[::4], axes[1::4], strict=True):
        largest, tested = own.nlargest(12, "x")[::-1], backtest[backtest["size"] == site]
        np.testing.assert_allclose(tested[["x", "y"]], largest[["x", "y"]])
        np.testing.assert_allclose(tested["forecast"], largest["x"] ** 0.7, rtol=0.2)
        end = forecast[forecast["size"] == site].iloc[-1]
        assert end["x"] == pytest.approx(30 * own["x"].max()) and end["lower"] < end["x"] ** 0.7 < end["upper"]
        drawn = {each.get_label(): each for each in beyond.collections}
        assert title.get_title() == f"size={site}" and len(drawn["held out"].get_offsets()) == 12
        assert drawn["90% for a new y"].get_paths()[0].vertices[:, 0].max() == pytest.approx(end["x"])
    (dots,) = report.figures["peers"].axes  # all the held-out rows lie in one scale
    errors = report.table("summary").filter(regex="^(error_relative_heldout$|relative error of )").iloc[0]
    assert [dot.get_xdata()[0] for dot in dots.lines] == pytest.approx(sorted(errors.dropna()))
    assert dots.get_xscale() == "log"


@pytest.mark.parametrize("noise", [0, 1e-6, 0.1])
def test_a_certificate_stands_beside_the_risk_only_if_it_bounds_it(build, noise):
    report = build({"certified": {"noise_sd": noise}})
    on_risk = [
        "The certificate of the risk is" in report.findings,
        "certificate of the risk" in report.shown("summary"),
        "that error, measured" not in report.shown("summary"),
        "certificate of a clipped error" not in report.shown("summary"),
        "certificate" in (report.folder / "summary.tex").read_text(),
        bool(lines(report.figures["stages"], "certificate")),
    ]
    assert on_risk == [noise == 0] * len(on_risk)


def test_a_grown_ladders_layers_add_up_to_its_levels(build):
    small = build({"small": {"x_max": 0.25, "show": []}}).table("summary")["run_id"][0]
    report = build({"grown": {"start_from": f"results/runs/{small}/level_3.nc", "depth": 4}})
    assert "risk on the new scales" in report.shown("summary")
    axes = report.figures["levels"].axes
    # At the first level the model starts exactly on the lower dilation, so the layer is all that was learned.
    level, before = (lines(report.figures["levels"], name)[0] for name in ("learned", "before training"))
    np.testing.assert_allclose(axes[4].lines[1].get_ydata(), level.get_ydata() - before.get_ydata(), atol=1e-12)
    true = axes[0].lines[0].get_ydata()
    inside = np.abs(level.get_xdata()) < 0.25  # the band starts at R/β
    ratio = np.abs(level.get_ydata() - true)[inside].mean() / np.abs(before.get_ydata() - true)[inside].mean()
    assert float(re.search(r"([\d.]+) times as far", axes[0].get_title("right"))[1]) == pytest.approx(ratio, rel=0.06)


@pytest.mark.parametrize(
    ("question", "start", "column"),
    [
        ({"preset": "auto", "noise": 0.01, "forecast": 2}, "Beyond its samples", "error_forecast"),
        ({"test_distribution": "1", "sweep": {"alpha": [0, 3]}, "show": ["risk"]}, "The shifted risk", "risk_shifted"),
    ],
)
def test_the_first_finding_answers_what_was_asked(build, question, start, column):
    report = build({"asked": question})
    first = report.section["findings"][0]
    assert first.startswith(start) and all(number(each) in first for each in report.table("summary")[column])


def test_a_stopped_run_has_a_partial_report_until_it_is_finished(build):
    experiments = {"stopped": {"alpha": 1.5, "show": []}, "other": {"show": []}}
    partial = build(experiments, until_level=2, only=["stopped"]).page
    assert "Partial: training stopped after level 2" in partial and re.search(r"partial report:\s+other", partial)
    report = build(experiments)
    levels = report.table("levels")[:2]
    so_far = np.average(levels["risk_by_scale"], weights=levels["probability"])
    assert f"risk so far is {number(so_far)}" in partial
    assert f"hold {levels['probability'].sum():.0%} of the inputs" in partial
    assert "Partial" not in build(experiments, until_level=2).page


def test_only_keeps_what_is_current_and_names_what_is_not(build):
    experiments = {"asked for": {"show": []}, "kept": {"show": []}}
    build(experiments)
    text = build(experiments | {"never run": {"width": 7}}, only=["asked for"]).page
    assert re.findall(r'<section id="section-\d">\s*<h2>(.*)</h2>', text) == ["asked for", "kept"]
    assert re.search(r"Left out.*\s+never run", text)


def test_the_page_alone_has_every_row(build, monkeypatch):
    monkeypatch.setattr(section, "_ROWS_SHOWN", 4)
    report = build({"whole": {"show": [], "sweep": {"width": [2, 4], **SEEDS}}})
    links = dict(re.findall(r'download="whole-([\w.]+)" href="data:[^,]*,([^"]*)"', html.unescape(report.page)))
    files = [path for form in ("csv", "tex") for path in report.folder.glob(f"*.{form}")]
    assert len(files) == 12 and "The page shows 4 of them" in report.page
    for path in files:
        assert base64.b64decode(links[path.name]) == path.read_bytes()


def test_a_huge_interval_does_not_flatten_the_forecast(build, monkeypatch):
    experiment = {"far": {"preset": "auto", "noise": 0.01, "forecast": 2}}
    (run_id,) = build(experiment).table("summary")["run_id"]
    kind = type(ladder.load(f"results/runs/{run_id}/level_3.nc"))
    monkeypatch.setattr(kind, "predict_interval", lambda self, x, *_, **__: (x - 1e6, x + 1e6))
    report = build(experiment)
    assert all(np.abs(axes.get_ylim()).max() < 5 for axes in report.figures["fit"].axes)
    assert all(f"On the {side}, the interval runs off" in report.caption("fit") for side in ("left", "right"))

    monkeypatch.setattr(kind, "predict_interval", lambda self, x, *_, **__: (np.tanh(x) - 0.3, np.tanh(x) + 0.1))
    caption = build(experiment).caption("fit")
    assert caption.endswith(
        "less the target. On the right, the interval runs off the panel: it reaches from −0.3 to 0.1."
    )


def test_a_partial_report_of_a_file_tells_stopped_models_from_whole_ones(build, data):
    early = data | {"holdout": 0.25, "depth": 4, "show": []}
    whole = data | {"split": "largest", "depth": 1}
    stopped, finished = build({"early": early, "whole": whole}, until_level=2).page.split("<section")[1:]
    levels = build({"early": early}).table("levels")
    share = (levels["rows_heldout_by_scale"] + levels["level_count"])[:2].sum() / 120
    assert f"hold {share:.0%} of the inputs" in stopped and "<td>stopped</td>" in stopped
    assert "hold 100% of the inputs" in finished and "<td>done</td>" in finished


def test_a_partial_report_judges_by_the_error_that_the_finished_one_does(build, data):
    rows = pd.read_csv("rows.csv")
    rows.assign(y=rows["y"] ** 3).to_csv("steep.csv", index=False)
    steep = {"steep": data | {"data": data["data"] | {"file": "steep.csv"}, "depth": 1, "show": []}}
    so_far = re.search(r"relative error so far is (\S+)\. ", build(steep, until_level=1).page)[1]
    assert f"relative error is {so_far}. " in build(steep).findings


def test_a_first_axis_of_names_is_the_question(build):
    sweep = {"knots": ["domain", "band"], "samples": [100, 400], "seed": [0, 1]}
    report = build({"named first": {"show": ["scales"], "sweep": sweep}})
    assert re.match(r"With samples=100, the risk is least at knots=", report.section["findings"][0])
    figure = report.figures["scales"]
    assert [each.get_text() for each in figure.legends[0].texts] == ["knots=domain", "knots=band"]
    assert [axes.get_title() for axes in figure.axes] == ["samples=100", "samples=400"]


def test_a_risk_at_rounding_level_gives_no_ratio_and_no_rate(build):
    steep = {"depth": 2, "alpha": 8, "layer": "finite", "width": 8, "temperature": 0, "show": ["risk"]}
    report = build({"exact": steep | {"sweep": {"samples": [10, 20, 5000], **SEEDS}}})
    exact = (report.table("summary")["risk"] < 1e-15).sum()
    assert exact >= 3 and re.search(r"least at samples=\d+, 0,", report.findings)
    assert not re.search("×10[¹²][⁰¹²³⁴⁵⁶⁷⁸⁹]|×10⁻¹[⁰¹²³⁴⁵⁶⁷⁸⁹]", report.findings)
    assert (report.table("rates")["points"] < 3).all()


def test_a_zip_axis_keeps_any_name_that_an_earlier_release_allowed(build):
    others = {"levels": {"depth": [3]}, "runs": {"width": [4]}, "probability": {"budget": [20]}}
    others |= {"split": {"samples": [200]}, "peers": {"alpha": [2]}, "parameters": {"noise": [0]}}
    sweep = {"exponent_last": {"zip": {"preset": ["tight", "auto"]}}}
    sweep |= {name: {"zip": keys} for name, keys in others.items()} | {"seed": [0, 1]}
    report = build({"named": {"show": ["risk"], "sweep": sweep}})
    summary = xr.load_dataset(report.folder / "summary.nc")
    assert summary["risk"].dims == tuple(sweep)
    assert summary["exponent_last"].values.tolist() == ["preset=tight", "preset=auto"]
    assert summary["probability"].values.tolist() == ["budget=20"]
    assert report.table("means")["runs"].tolist() == [2, 2]
    assert report.table("levels")["probability"].sum() == pytest.approx(4)
    means = summary["exponent_last_"].mean("seed").values.ravel()
    np.testing.assert_allclose(report.table("means")["exponent_last_mean"], means, rtol=1e-5)
    assert np.isfinite(means[1])
