"""What commit c8ce38b offers must go on working. Add to these tests, but never change them."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from commands import ROOT
from release import offered, offered_c8ce38b
from release.offered_c8ce38b import SAVED, X, answers
from release.test_release import BY_POSITION, find

import ladder

HERE = Path(__file__).parent
RELEASE = json.loads((HERE / "c8ce38b.json").read_text(encoding="utf-8"))


def assert_answers(model, name):
    assert isinstance(model, ladder.Model)
    np.testing.assert_allclose(answers(model), RELEASE["answers"][name], rtol=1e-9)


@pytest.mark.parametrize("name", RELEASE["names"])
def test_every_name_is_there_and_takes_its_arguments(name):
    thing, then = find(name), RELEASE["names"][name]
    if then is None:
        return
    now = offered.arguments(thing)
    positional = [each[0] for each in then if each[1] in BY_POSITION]
    assert [each[0] for each in now if each[1] in BY_POSITION][: len(positional)] == positional
    defaults = {each[0]: each[2] for each in now}
    for argument, kind, default in then:
        assert argument in defaults or kind.startswith("VAR")
        assert default is None or defaults[argument] == default
    added = [each for each in now if each[0] not in [old[0] for old in then]]
    assert all(default is not None or kind.startswith("VAR") for _, kind, default in added)


def test_every_flag_is_there():
    now = offered.flags()
    assert all(set(flags) <= set(now[command]) for command, flags in RELEASE["flags"].items())


def test_every_key_is_there_with_its_default():
    now = offered.keys()
    assert all(defaults.items() <= now[model].items() for model, defaults in RELEASE["keys"].items())


@pytest.mark.parametrize("body", RELEASE["ids"])
def test_runs_keep_their_ids(body, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert offered.ids(body) == RELEASE["ids"][body]


@pytest.mark.parametrize("settings", RELEASE["weights"])
def test_runs_keep_their_weights(settings):
    assert offered.weights(json.loads(settings)) == RELEASE["weights"][settings]


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_model_answers_as_it_did_and_is_saved_again_whole(name, tmp_path):
    assert_answers(model := ladder.load(HERE / f"c8ce38b_{name}.nc"), name)
    ladder.save(model, tmp_path / "again.nc")
    assert_answers(ladder.load(tmp_path / "again.nc"), name)


def test_tight_trains_the_model_that_it_did():
    assert_answers(offered_c8ce38b.trained("tight"), "tight")


def test_a_pickled_model_answers_as_it_did():
    assert_answers(pickle.loads((HERE / "c8ce38b_tight.pickle").read_bytes()), "tight")


def test_a_pickled_regressor_answers_as_it_did_and_fits_again():
    fitted = pickle.loads((HERE / "c8ce38b_regressor.pickle").read_bytes())
    assert_answers(fitted.model_, "regressor")
    np.testing.assert_allclose([*fitted.staged_predict(X)], RELEASE["answers"]["stages"], rtol=1e-9)
    np.testing.assert_allclose(fitted.predict(X), RELEASE["answers"]["regressor"][: X.size], rtol=1e-9)
    assert fitted.get_params()["monotone"] == "increasing"
    assert np.allclose(fitted.fit(X, 2 * X).predict(X), 2 * X)
