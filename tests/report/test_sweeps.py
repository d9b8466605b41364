"""Reports of sweeps of every shape, checked against what pandas makes of summary.csv."""

import itertools
import re

import numpy as np
import pytest
import yaml
from commands import ROOT

from ladder.experiment.config.sweep import parse_sweep
from ladder.experiment.report.figures.sweep import BARS, RUNS

TARGETS = ["tanh(x)", "-x - x**3"]
# Each sweep, and the positions of its runs that fail.
SHAPES = {
    "only seeds vary": ({"seed": [2, 0, 1], "depth": [1]}, [1]),
    "unsorted numbers and one seed": ({"seed": [0], "depth": [3, 1, 2], "samples": [1000, 30]}, [0, 3]),
    "names and the seed first": ({"seed": [1, 0], "target": TARGETS, "temperature": [1e-6, "corollary2"]}, [0, 1, 4]),
    "names before numbers, and no failure": ({"target": TARGETS, "seed": [0, 2], "alpha": [2.5, 0]}, []),
}


def dots(figure):
    """Each single run that is drawn inside its panel, as the error at which it is drawn."""
    for axes in figure.axes:
        for line in (each for each in axes.lines if each.get_gid() == RUNS):
            places = axes.transLimits.transform(axes.transScale.transform(line.get_xydata()))
            assert ((places >= -1e-9) & (places <= 1 + 1e-9)).all()
            yield from line.get_xdata() if axes.get_xlabel() == "risk" else line.get_ydata()


def bars(figure):
    found = [each for axes in figure.axes for each in axes.collections if each.get_gid() == BARS]
    return [(low, high) for each in found for (_, low), (_, high) in each.get_segments()]


def assert_legible(figure):
    """No two upright labels of an axis touch, and no text leaves the figure."""
    for axis in (each for axes in figure.axes for each in (axes.xaxis, axes.yaxis)):
        low, high = sorted(axis.get_view_interval())
        ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=False)
        labels = [label for place, label in ticks if low <= place <= high] + axis.get_ticklabels(minor=True)
        boxes = [each.get_window_extent() for each in labels if each.get_text() and not each.get_rotation()]
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(each.get_window_extent().width <= figure.bbox.width for each in figure.legends)


def assert_true_to_its_runs(report, sweep):
    runs = report.table("summary")
    done, keys = runs[runs["status"] == "done"], [key for key in sweep if key != "seed"]
    findings, seeds = report.section["findings"], len(sweep.get("seed", [0]))
    assert findings and all(re.fullmatch(r"[A-Z].{20,}\.", each) for each in findings)
    assert not re.search(r"\bnan\b|unknown|_unmet|bound_", report.findings)
    assert report.headline == findings[:2]
    lost = len(runs) - len(done)
    assert report.section["notice"].startswith(f"{lost} of {len(runs)} runs") if lost else not report.section["notice"]
    if done.empty:
        assert not report.section["figures"]
        return

    proven = (done["certificate_gain"] > 0) & (done["risk"] < done["risk_untrained"])
    said = re.findall(r"prove that training helped in (\d+) of (\d+)", report.page)
    assert set(said) == ({(str(proven.sum()), str(len(done)))} if proven.any() else set())

    figure, caption = report.figures["risk"], report.caption("risk")
    assert sorted(dots(figure)) == pytest.approx(sorted(done["risk"]), rel=1e-9)
    assert f"It shows {len(done)} of {len(runs)} run" in caption
    settings = runs.groupby(keys or (lambda _: 0), sort=False)["risk"].agg(["count", "mean", "sem"])
    short = settings["count"][settings["count"] < seeds].tolist()
    named = [(int(have), int(of)) for have, of in re.findall(r"has (\d+) of (\d+)", caption)]
    more = sum(map(int, re.findall(r"(\d+) more setting", caption)))
    assert named == [(count, seeds) for count in short[: len(named)]] and len(named) + more == len(short)
    assert (f"is the mean of {seeds} seeds" in caption) == (seeds > 1 and not short)
    assert_legible(figure)

    if "seed" in sweep:
        means = report.table("means")
        assert means["runs"].tolist() == settings["count"].tolist()
        np.testing.assert_allclose(means["risk_mean"], settings["mean"], rtol=1e-9)
        np.testing.assert_allclose(means["risk_se"], settings["sem"], rtol=1e-6, atol=1e-12)
    if len(settings) > 1:
        for _, mean, error in settings[settings["sem"] > 1e-12].itertuples(index=False):
            assert any(np.allclose(bar, (mean - error, mean + error), rtol=1e-6, atol=0) for bar in bars(figure))
        labels = [each.get_text() for each in figure.legends[0].texts]
        assert ("no run finished" in labels) == (0 in short) and ("lacks runs" in labels) == any(short)


@pytest.mark.parametrize(("sweep", "failed"), SHAPES.values(), ids=SHAPES)
def test_every_finished_run_is_drawn_and_every_count_is_true(build, sweep, failed):
    report = build({"shaped": {"show": ["risk"], "sweep": sweep}}, failed)
    assert (report.table("summary")["status"][failed] == "failed").all()
    assert_true_to_its_runs(report, sweep)


@pytest.mark.parametrize(
    "axis", [{"noise": [0, 0.01, 0.1]}, {"temperature": [0, 1e-6, 1e-3, "corrected", "corollary2"]}], ids=str
)
def test_zeros_and_names_keep_their_bars_and_the_legend(build, axis):
    sweep = axis | {"preset": ["paper", "tight"], "seed": [0, 1]}
    report = build({"mixed": {"show": ["risk", "bounds", "scales"], "sweep": sweep}}, failed=[1])
    assert_true_to_its_runs(report, sweep)
    figure = report.figures["risk"]
    assert {"preset=paper", "preset=tight"} <= {each.get_text() for each in figure.legends[0].texts}
    assert [each.get_text() for each in figure.axes[0].texts] == ["1/2"]
    labels = [each.get_text() for each in figure.axes[0].get_xticklabels()]
    assert len(labels) == len(*axis.values()) and labels[0] == "0"
    for each in report.figures.values():
        assert_legible(each)


def test_with_no_finished_run_the_finding_says_so(build):
    sweep = {"seed": [0, 1]}
    report = build({"none": {"sweep": sweep}}, failed=[0, 1])
    assert_true_to_its_runs(report, sweep)
    assert report.findings.startswith("No run finished")


@pytest.mark.parametrize("depth", [1, 3])
def test_a_shallow_run_has_readable_axes(build, depth):
    figures = build({"shallow": {"depth": depth}}).figures
    assert figures.keys() == {"fit", "levels", "stages"}
    for figure in figures.values():
        assert_legible(figure)


@pytest.mark.parametrize("name", ["rate_under_noise", "shifted_distribution", "family_of_targets"])
def test_an_example_study_ends_in_a_figure_with_error_bars(build, name):
    """On the first two values of each axis."""
    experiments = yaml.safe_load((ROOT / "examples" / f"{name}.yaml").read_text(encoding="utf-8"))["experiments"]
    axes = parse_sweep(experiments[name]["sweep"])
    experiments[name]["sweep"] = {axis.name: axis.labels[:2] for axis in axes}
    report = build(experiments)
    assert len(bars(report.figures["risk"])) >= len(report.table("means")) > 1


def test_the_top_scales_study_ends_in_one_figure_of_two_ladders_and_three_peers(build):
    (study,) = yaml.safe_load((ROOT / "examples/top_scale.yaml").read_text(encoding="utf-8"))["experiments"].values()
    study |= {"samples": 60, "depth": 2, "width": 20, "evaluation_points": 64}
    study["sweep"] |= {"alpha": [1, 2], "seed": [0, 1]}
    del study["sweep"]["noise"], study["labels"]["noise"]
    figures = build({"top_scale": study}).figures
    assert figures.keys() == {"top"} and len(bars(figures["top"])) >= 5 * 2
    named = {text.get_text() for text in figures["top"].legends[0].texts}
    assert named == {"ladder", "ladder, not chained", "before training", *study["peers"]}
