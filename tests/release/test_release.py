"""What commit 423fc38 offers must go on working. Add to these tests, but never change them."""

import dataclasses
import inspect
import json
import pickle
import pkgutil
from pathlib import Path

import numpy as np
import pytest
from release import offered

import ladder

HERE = Path(__file__).parent
RELEASE = json.loads((HERE / "423fc38.json").read_text(encoding="utf-8"))
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
LEVEL_VALUES = """layer span knots weights width radius precision budget temperature count training_loss log_size
log_partition information log_evidence half_width noise_power family"""


def find(name):
    owner, _, member = name.rpartition(".")
    if owner == "learning.level.Level":
        return getattr(pkgutil.resolve_name(f"ladder.{owner}")(), member)
    return pkgutil.resolve_name(f"ladder.{name}")


@pytest.mark.parametrize("name", [name for name in RELEASE["names"] if name != "learning.level.Level"])
def test_every_name_is_there_and_takes_its_arguments(name):
    thing, then = find(name), RELEASE["names"][name]
    if then is None or inspect.ismethod(thing):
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


def test_a_level_shows_and_takes_its_values():
    x = np.linspace(-0.99, 0.99, 99)
    level = ladder.train(x, np.tanh(x), depth=1, width=4).levels[0]
    values = {name: getattr(level, name) for name in LEVEL_VALUES.split()}
    assert values["count"] == (abs(x) >= 0.5).sum() and values["width"] == 4
    again = dataclasses.replace(type(level)(**values), information=3.0)
    assert (again.count, again.information) == (level.count, 3.0)
    assert np.array_equal(again(x, x), level(x, x))


def test_every_flag_is_there():
    now = offered.flags()
    assert all(set(flags) <= set(now[command]) for command, flags in RELEASE["flags"].items())


def test_every_key_is_there_with_its_default():
    now = offered.keys()
    assert all(defaults.items() <= now[model].items() for model, defaults in RELEASE["keys"].items())


@pytest.mark.parametrize("body", RELEASE["ids"])
def test_runs_keep_their_ids(body):
    assert offered.ids(body) == RELEASE["ids"][body]


@pytest.mark.parametrize("settings", RELEASE["weights"])
def test_runs_keep_their_weights(settings):
    assert offered.weights(json.loads(settings)) == RELEASE["weights"][settings]


def test_a_pickled_regressor_predicts_as_it_did():
    fitted, x, expected = pickle.loads((HERE / "423fc38_regressor.pickle").read_bytes())
    np.testing.assert_allclose([fitted.predict(x), *fitted.predict_interval(x, 0.9)], expected, rtol=1e-12)
    assert np.array_equal(list(fitted.staged_predict(x))[-1], fitted.predict(x))
    assert fitted.get_params()["depth"] == 2
