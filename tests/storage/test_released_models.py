"""Models that version 0.3.0 saved, with the answers that it gave."""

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
