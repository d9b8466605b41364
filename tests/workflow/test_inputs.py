"""What a run is made from besides its settings: the user's code and models, and what --set reaches."""

import shlex
import sys

import numpy as np
import pytest
from commands import configure
from forked import forked
from inline import ask, plan_of, run_inline

import ladder
from ladder.experiment.engine import fingerprint

METHOD = "from ladder.learning.methods.tight import Tight\nclass Mine(Tight): pass\n"
# The module that names the method, what it imports, and the file whose edit has to count.
LAYOUTS = {
    "relative": ("one.method", "from . import helper", "one/helper.py"),
    "relative, in a folder without __init__.py": ("two.deep.method", "from ..helper import X", "two/helper.py"),
    "through a parent's __init__.py": ("three", "import shared.part", "shared/__init__.py"),
    "which imports on": ("four", "from chain.part import X", "last.py"),
    "elsewhere on the path": ("five", "def later():\n    import far", "../lib/far.py"),
    "installed with it": ("sixth", "import sibling", "../site-packages/sibling.py"),
}
OTHERS = {
    "one/__init__.py": "",
    "one/broken.py": "not ( python",
    "shared/part.py": "",
    "chain/__init__.py": "import last",
    "chain/part.py": "X = 1",
    "../site-packages/library.py": "",
    "../site-packages/sixth-1.dist-info/RECORD": "sixth.py,,\nsibling.py,,\n",
}


def forget_code():
    for name in ("_read", "sources", "fingerprint", "users_code"):
        getattr(fingerprint, name).cache_clear()


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site-packages"), *sys.path, str(tmp_path / "lib")])
    yield tmp_path / "work"
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__file__", None) or vars(module).get("__path__")):
            del sys.modules[name]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_to_the_users_code_counts_wherever_it_lies(here, layout):
    module, line, edited = LAYOUTS[layout]
    home = here / "../site-packages" if layout == "installed with it" else here
    for name, text in {**OTHERS, edited: "X = 1"}.items():
        write(here / name, text)
    write(home / f"{module.replace('.', '/')}.py", f"import json, numpy, library\n{line}\n{METHOD}")

    def key_after(name, text):
        (here / name).write_text(text)
        forget_code()
        return plan_of(f"experiments: {{a: {{preset: '{module}:Mine'}}}}").runs["a"][0].model().key

    first = key_after(edited, "X = 1")
    assert key_after("../site-packages/library.py", "X = 2") == key_after(edited, "X = 1  # a remark") == first
    assert key_after(edited, "X = 2") != first
    assert all(str(here.parent) in str(path) for path in fingerprint.users_code(module))


def test_a_plugin_in_a_folder_without_init_runs_in_a_worker(tmp_path):
    write(tmp_path / "methods/mine.py", METHOD)
    configure(tmp_path, "a: {preset: 'methods.mine:Mine', depth: 1}")
    forked(tmp_path, "run", "--until", "train", "--cores", 1, workers=True)
    assert len(list(tmp_path.glob("results/runs/*/level_1.nc"))) == 1


def test_code_that_is_edited_before_a_worker_reads_it_makes_nothing(here):
    write(here / "edited.py", METHOD)
    plan = plan_of("experiments: {a: {preset: 'edited:Mine', depth: 1, samples: 50}}")
    _ = plan.runs["a"][0].model().key, fingerprint.users_code(*plan.runs["a"][0].model().plugins)
    write(here / "edited.py", f"{METHOD}X = 2")
    fingerprint._read.cache_clear()  # as in a new process
    with pytest.raises(ladder.LadderError, match=r"edited\.py changed after the config was loaded"):
        run_inline(plan)
    assert not list(here.glob("results/runs/*/*.nc"))


def test_a_start_that_is_replaced_during_a_run_makes_nothing(here):
    x = np.linspace(-0.49, 0.49, 200)
    first, second = (ladder.train(x, np.tanh(x), depth=2, x_max=0.5, width=width) for width in (4, 5))
    ladder.save(first, "start.nc")
    plan = plan_of("experiments: {a: {start_from: start.nc, depth: 3, samples: 50, evaluation_points: 64}}")
    ladder.save(second, "start.nc")
    with pytest.raises(ladder.LadderError, match=r"start\.nc changed after the config was loaded"):
        run_inline(plan)
    assert not list(here.glob("results/runs/*/level_*"))
    ladder.save(first, "start.nc")
    run_inline(plan)
    (grown,) = here.glob("results/runs/*/level_*")
    assert np.array_equal(ladder.load(grown).predict(x), first.predict(x)) and not list(here.rglob("runs/*/start.nc"))


@pytest.mark.parametrize(
    ("override", "keeping"),
    [
        ("samples=500", {"own", "swept", "zipped", "table"}),
        ("defaults.alpha=3", {"my rival", "table"}),
        ("parameters.a=2", {"own"}),
        ("delta=0.01", set()),
    ],
)
def test_set_names_the_experiments_that_it_misses_with_commands_that_reach_them(here, override, keeping):
    (here / "t.csv").write_text("x,y\n" + "".join(f"{x / 20},{x}\n" for x in range(1, 20)))
    experiments = """plain: {}
  own: {samples: 100, parameters: {a: 1}}
  swept: {sweep: {samples: [100, 200]}}
  zipped: {sweep: {both: {zip: {samples: [100, 200], seed: [0, 1]}}}}
  my rival: {distribution: "1"}
  table: {data: {file: t.csv, x: x, y: y}}"""
    configure(here, experiments)

    def notes(*more):
        lines = ask(here, "status", "--set", override, *more).splitlines()
        return {name: line for line in lines for name in keeping | {"plain"} if line.startswith(f"  {name} ")}

    first = notes()
    assert first.keys() == keeping and ("Warning" in ask(here, "run", "-n", "--set", override)) == bool(keeping)
    advised = [word for line in first.values() for word in shlex.split(line.partition(": add ")[2])]
    assert notes(*advised).keys() == keeping & {"zipped", "table"}
