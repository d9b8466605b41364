"""Models that earlier versions saved, with the answers that those gave."""

import json

import numpy as np
import pytest
from commands import ROOT
from stored_answers import answers

import ladder
from ladder.storage.groups import save_groups

FOLDER = ROOT / "tests/fixtures/format_3"
EXPECTED = json.loads((FOLDER / "answers.json").read_text())


def assert_answers(loaded, expected):
    given = answers(loaded[expected["group"]] if "group" in expected else loaded, expected["x"])
    for question, answer in expected["answers"].items():
        # A law's slopes are differences of close values, which keep fewer digits.
        tolerance = 1e-6 if question in ("derivative", "exponent") else 1e-9
        np.testing.assert_allclose(given[question], answer, rtol=tolerance, atol=1e-14, err_msg=question)


@pytest.mark.parametrize("name", EXPECTED)
def test_format_3_answers_as_it_did_and_is_saved_again_whole(name, tmp_path):
    loaded = ladder.load(FOLDER / f"{name}.nc")
    assert_answers(loaded, EXPECTED[name])
    save = save_groups if "group" in EXPECTED[name] else ladder.save
    save(loaded, tmp_path / "again.nc")
    assert_answers(ladder.load(tmp_path / "again.nc"), EXPECTED[name])


def test_a_stored_law_keeps_its_e_as_it_grows():
    model = ladder.load(FOLDER / "law_weights.nc")
    x = np.linspace(110, 200, 5)
    grown = ladder.extend(model, x, model.predict(x, "extrapolate"), sigma=0.03)
    assert list(grown.law.constants) == ["a", "t", "c"]
    assert grown.law.constants["c"][0] == pytest.approx(model.law.constants["c"][0], rel=0.02)


def format_2_answers(model):
    x, far = np.array([0.02, 0.11, 0.4, 0.93, 3.0]), "extrapolate"
    y = model.predict(x[1:2], far)
    return np.concatenate(
        [
            *(model.predict(x, far), *model.predict_interval(x, 0.8, far, of="curve"), *model.predict_interval(x[:4])),
            *(model.derivative(x, far), model.exponent(x, far), *model.exponent_interval(x, 0.9, far)),
            *(model.invert(y), *model.invert_interval(y), model.extrapolates(x), model.levels_used(x)),
            *(model.truncated(2).predict(x, far), [level.count for level in model.levels], [model.reach]),
            *(model.dilations.output(x[:4], model.depth), model.dilations.output(x[:4], 0), [model.slope]),
        ]
    )


@pytest.mark.parametrize("name", ["tight", "auto", "auto_step"])
def test_format_2_answers_as_it_did_and_is_saved_again_whole(name, tmp_path):
    folder = ROOT / "tests/fixtures/format_2"
    expected = json.loads((folder / "answers.json").read_text())[name]
    loaded = ladder.load(folder / f"{name}.nc")
    ladder.save(loaded, tmp_path / "again.nc")
    for model in (loaded, ladder.load(tmp_path / "again.nc")):
        assert isinstance(model, ladder.Model)
        np.testing.assert_allclose(format_2_answers(model), expected, rtol=1e-9)
