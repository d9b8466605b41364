"""Figures for a paper: their words, their colours, and what they say when they cannot be drawn."""

import re
import warnings

import numpy as np
import pytest
from commands import ROOT
from inline import plan_of
from matplotlib.colors import to_hex, to_rgb

from ladder import LadderError
from ladder.experiment.report.figures import pens
from ladder.fitting.plots import style, ticks


def legend(figure):
    return [each.get_text() for each in figure.legends[0].texts]


def colour(figure, label):
    (found,) = {to_hex(line.get_color()) for axes in figure.axes for line in axes.lines if line.get_label() == label}
    return found


def test_labels_name_the_axes_and_lines_and_a_method_keeps_its_colour(build):
    labels = {"risk": "mean error in $", "samples": "n", "preset=tight": "ours", "rsik": "a slip"}
    sweep = {"samples": [100, 200], "preset": ["paper", "tight"]}
    report = build({"named": {"show": ["risk", "speed"], "labels": labels, "sweep": sweep}})
    figure = report.figures["risk"]
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("n", r"mean error in \$")
    assert legend(figure) == ["preset=paper", "ours", "before training"]
    assert "“speed” in show is not drawn, as it needs" in report.page and "labels to name: rsik." in report.page

    alone = build({"alone": {}})
    assert colour(alone.figures["fit"], "model") == colour(alone.figures["stages"], "trained") == colour(figure, "ours")
    assert not alone.section["notes"], "the default show asks for nothing in particular"


def test_labels_take_mathematics_but_no_other_text_does(build):
    labels = {"risk": r"$\| f - h \|_1$, in \$", "samples": "$n$", "tight": r"$\nosuch$", "paper": "$5 or less"}
    sweep = {"samples": [100, 200], "preset": ["paper", "tight"]}
    report = build({"set": {"show": ["risk"], "labels": labels, "sweep": sweep}})
    (axes,) = report.figures["risk"].axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("$n$", labels["risk"])
    assert legend(report.figures["risk"])[:2] == [r"\$5 or less", r"\$\nosuch\$"]
    assert report.section["notes"] == [r"Matplotlib cannot read the $…$ in “$\nosuch$”, so it is drawn as plain text."]
    assert report.caption("risk").startswith("The risk against samples")
    assert style.folded("from $1 to $2", 40) == r"from \$1 to \$2"


def test_lines_can_be_told_apart_without_their_colours():
    presets = ["auto", "laws", "paper", "tight", "gaussian"]
    peers = [pens.method_pen(name) for name in pens.PENS if name not in presets]
    for lines in (pens.series_pens(presets) + peers, pens.series_pens(presets * 3), pens.series_pens([None] * 40)):
        assert len({(pen["marker"], pen["linestyle"]) for pen in lines}) == len(lines)


@pytest.mark.parametrize(
    ("labels", "title", "names"),
    [
        ({}, "temperature; budget", ["corrected\n20", "0.001/2*2*k\n30"]),
        ({"how": ["warm", "hot"]}, "how", ["warm", "hot"]),
    ],
    ids=["keys", "own"],
)
def test_the_cases_of_a_zip_axis_are_named_in_full(build, labels, title, names):
    how = {"zip": {"temperature": ["corrected", "0.001/2*2*k"], "budget": [20, 30], "width": [4, 4]}}
    (axes,) = build({"zipped": {"show": ["risk"], "labels": labels, "sweep": {"how": how}}}).figures["risk"].axes
    assert (axes.get_xlabel(), [each.get_text() for each in axes.get_xticklabels()]) == (title, names)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [("[n]", "must be a mapping"), ("{risk: [a, b]}", "not an axis"), ("{width: [a]}", "2 different names")],
)
def test_labels_that_cannot_name_anything_are_refused(tmp_path, monkeypatch, labels, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(LadderError, match=cause):
        plan_of(f"experiments: {{a: {{labels: {labels}, sweep: {{width: [2, 4]}}}}}}")


def test_an_edit_to_the_labels_draws_again_and_trains_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (plan_of(f"experiments: {{a: {{labels: {{risk: {word}}}}}}}") for word in ("error", "loss"))
    assert [path for path, node in first.nodes.items() if node.key != second.nodes[path].key] == ["a/section.json"]


def test_under_noise_the_bounds_figure_draws_what_the_certificate_bounds(build):
    sweep = {"samples": [100, 400], "noise_sd": [0, 0.01], "seed": [0, 1]}
    report = build({"noisy": {"show": ["bounds"], "sweep": sweep}})
    assert "the certificate bounds that error and not the risk" in report.caption("bounds")
    drawn = [[line.get_label() for line in axes.lines] for axes in report.figures["bounds"].axes]
    assert ["what the certificate bounds" in each for each in drawn] == [False, True]
    assert " in 4 runs: an upper limit" in report.findings


def luminance(rgb):
    rgb = np.clip(rgb, 0, 1)
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]


def test_every_line_has_a_contrast_of_three_in_both_themes():
    css = (ROOT / "ladder/experiment/report/templates/report.css").read_text()
    share = float(re.search(r"invert\(([\d.]+)\) hue-rotate\(180deg\)", css)[1])

    def dark(rgb):
        """As the specification of CSS filters has it."""
        inverted = share * (1 - rgb) + (1 - share) * rgb
        return 2 * inverted @ [0.213, 0.715, 0.072] - inverted

    names = [*pens.PENS, *(f"module:Regressor{index}" for index in range(50))]
    every = [*map(pens.method_pen, names), *({"color": shade} for shade in style.SHADES(np.linspace(0, 1, 9)))]
    every += [pen for preset in ("auto", "paper", "tight", "gaussian") for pen in pens.series_pens([preset] * 3)]
    for pen in every:
        for theme in (np.asarray, dark):
            low, high = sorted(luminance(theme(np.array(to_rgb(each)))) for each in (pen["color"], "white"))
            assert (high + 0.05) / (low + 0.05) >= 3, pen
    assert len({colour for colour, *_ in pens.PENS.values()}) == len(pens.PENS)


def test_ticks_are_written_in_one_style():
    assert ticks.labels([0, 100, 1e3, -1e4]) == ["0", "100", "10³", "−10⁴"]
    assert ticks.labels([1e-3, 3e-3, 1e-2]) == ["0.001", "0.003", "0.01"]


def test_a_script_that_the_usual_font_lacks_gets_another_font(tmp_path):
    figure, (axes,) = style.panels()
    axes.set(xlabel="\u2130\u2980")  # Matplotlib's STIX font has the second
    with warnings.catch_warnings(action="error"):
        style.save(figure, [tmp_path / "a.png", tmp_path / "a.pdf"])
    assert b"STIXGeneral" in (tmp_path / "a.pdf").read_bytes()
