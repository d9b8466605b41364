"""Methods and layer families of a user's own, and what reaches them."""

import dataclasses
import shutil
import sys

import numpy as np
import pytest
from commands import ROOT, command, configure, summary
from helpers import read_samples, sample

import ladder
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Role, Settings
from ladder.learning.methods import Method
from ladder.learning.recipe import Recipe
from ladder.problem.scales import Scales

OTHER_VALUES = {
    "seed": 3,
    "origin": (1.0, 2.0),
    "base": "linear",
    "layer": "ramp",
    "knots": "band",
    "width": 7,
    "radius": 0.3,
    "precision": 0.02,
    "budget": 9.0,
    "temperature": "1e-3*k",
    "predictor": "draw",
    "limits": (0, None),
    "monotone": "increasing",
    "norm": 1,
    "chained": False,
    "revise": False,
    "draws": 3,
    "M1": 2.0,
    "M2": 2.0,
}
LAW_VALUES = {
    "law": ("a*x",),
    "correction": False,
    "size": "2*x",
    "inputs": ("dose",),
    "y_name": "response",
    "errors": "constant",
    "input_labels": (("a", "b"),),
    "bounds": (("a", (0.0, 2.0)),),
    "start": (("a", 1.0),),
}
ROUGH = """
from ladder.learning.layers.step import StepFamily

class Rough(StepFamily):
    exact = False
"""


class Spy(Method):
    unchains = True

    def start(self, task, samples):
        return ladder.Model(task.scales, 1.0)

    def train_level(self, model, samples, task, rng):
        return dataclasses.replace(model.extended(model.base_record), state=(task, samples))


class LawSpy(Spy):
    fits_laws = True
    gives_fit = True


@pytest.fixture
def spy(monkeypatch):
    monkeypatch.setitem(sys.modules, "spying", sys.modules[__name__])
    return "spying:Spy"


@pytest.mark.filterwarnings("ignore::ladder.LadderWarning")
@pytest.mark.parametrize("key", sorted(set(Settings.keys_of(Role.TRAINING)) - {"preset"}))
def test_every_training_setting_reaches_the_method_and_the_id(spy, key):
    spy, value = ("spying:LawSpy", LAW_VALUES[key]) if key in LAW_VALUES else (spy, OTHER_VALUES[key])
    task, _ = ladder.train(*sample(), preset=spy, **{key: value}).state
    assert getattr(task.recipe, key) == value
    plain = resolve(Settings(preset=spy))
    changed = dataclasses.replace(plain, settings=Settings(preset=spy, **{key: value}))
    assert len({plain.run_id, changed.run_id, resolve(Settings()).run_id}) == 3


def test_the_recipe_holds_the_training_settings_with_their_defaults():
    assert dataclasses.asdict(Recipe()) == Settings().values_of(Role.TRAINING)


def test_a_setting_cannot_be_declared_without_a_role():
    with pytest.raises(TypeError, match="'momentum' has no role"):

        class More(Settings):
            momentum: float = 0.9


@pytest.mark.filterwarnings("ignore::ladder.LadderWarning")
def test_a_method_sees_its_scales_samples_and_no_target_unless_it_needs_one(spy):
    x, y = sample()
    task, last = ladder.train(x, y, preset=spy, x_max=1).state
    assert task.truth is None and task.scales == Scales(1.0, 2.0, 5) and np.array_equal(last.x, x[abs(x) >= 0.5])


def test_the_example_method_runs_beside_tight(tmp_path, monkeypatch):
    example = ROOT / "examples/median_method.py"
    assert len(example.read_text().splitlines()) < 60
    shutil.copy(example, tmp_path)
    (tmp_path / "rough.py").write_text(ROUGH)
    presets = "{preset: [tight, 'median_method:Medians', tight], layer: [step, step, 'rough:Rough']}"
    command(configure(tmp_path, f"a: {{show: [], sweep: {{how: {{zip: {presets}}}}}}}"), "run")
    runs = summary(tmp_path, "a")
    assert (runs["risk"] < runs["risk_untrained"] / 2).all() and runs["risk"][1] != runs["risk"][0]
    assert runs["certificate"].notna().tolist() == [True, False, False]
    assert "method median_method:Medians" in runs["certificate_covers"][1] and "rough:" in runs["certificate_covers"][2]
    assert "exact draws" in runs["bound_corrected_unmet"][2]

    monkeypatch.chdir(tmp_path)
    x, y = read_samples(next(tmp_path.glob("results/data/*.nc")))
    files = [f"results/runs/{run}/level_4.nc" for run in runs["run_id"]]
    trained = ladder.train(x, y, preset="median_method:Medians", depth=4, width=8, budget=40)
    assert np.array_equal(trained.predict(x), ladder.load(files[1]).predict(x))

    with pytest.raises(ladder.LadderError, match=r"'rough:Rough'.*--allow"):
        ladder.load(files[2])
    assert "rough" not in sys.modules
    assert np.array_equal(ladder.load(files[2], allow=["rough:Rough"]).predict(x), ladder.load(files[0]).predict(x))


@pytest.mark.parametrize(
    ("preset", "cause"),
    [("tigth", "Did you mean 'tight'"), ("nowhere:Mine", "cannot be imported"), ("json:loads", "not a subclass")],
)
def test_an_unknown_preset_is_refused(preset, cause):
    with pytest.raises(ladder.LadderError, match=cause):
        ladder.train(*sample(), preset=preset)
