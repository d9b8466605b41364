"""What the docs of version 0.3.0 show must go on working, but for the breaks in CHANGELOG.md."""

import inspect
import json
import pkgutil
from pathlib import Path

import pytest
from release import offered

HERE = Path(__file__).parent
RELEASE = json.loads((HERE / "a80e2a0.json").read_text(encoding="utf-8"))
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.mark.parametrize("name", RELEASE["names"])
def test_every_name_is_there_and_takes_its_arguments(name):
    thing, then = pkgutil.resolve_name(f"ladder.{name}"), RELEASE["names"][name]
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


def test_every_flag_is_there():
    now = offered.flags()
    gone = [
        (command, flag) for command, flags in RELEASE["flags"].items() for flag in flags if flag not in now[command]
    ]
    assert gone == [("clean", "--yes")]  # no page showed it


def test_every_key_is_there_with_its_default():
    now = offered.keys()
    assert all(defaults.items() <= now[model].items() for model, defaults in RELEASE["keys"].items())


@pytest.mark.parametrize("body", RELEASE["ids"])
def test_runs_keep_their_ids(body):
    assert offered.ids(body) == RELEASE["ids"][body]


@pytest.mark.parametrize("settings", RELEASE["weights"])
def test_runs_keep_their_weights(settings):
    assert offered.weights(json.loads(settings)) == RELEASE["weights"][settings]
