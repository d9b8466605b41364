import json
import shutil

import netCDF4
import numpy as np
import pytest
from commands import ROOT
from helpers import sample
from hypothesis import given
from hypothesis import strategies as st

import ladder
from ladder.storage.groups import Groups, save_groups

FIXTURES = ROOT / "tests/fixtures"


SETTINGS = st.fixed_dictionaries(
    {"preset": st.sampled_from(["paper", "tight"]), "budget": st.integers(0, 20)},
    optional={
        "layer": st.sampled_from(["step", "ramp", "finite"]),
        "base": st.just("linear"),
        "knots": st.sampled_from(["band", "domain"]),
        "temperature": st.sampled_from([0, 1e-4, "corrected"]),
        "seed": st.integers(0, 2**70),
    },
) | st.fixed_dictionaries({"preset": st.just("auto")}, optional={"origin": st.just((1e-3, 1e-3))})


@pytest.mark.filterwarnings("ignore::ladder.LadderWarning")
@given(settings=SETTINGS, width=st.integers(2, 6), depth=st.integers(0, 3))
def test_a_saved_model_predicts_the_same(tmp_path_factory, settings, width, depth):
    x, y = sample(size=100, depth=3)
    model = ladder.train(x, y, depth=3, width=width, **settings).truncated(depth)
    ladder.save(model, path := tmp_path_factory.mktemp("saved") / "modèle.nc")
    loaded = ladder.load(path)
    assert np.array_equal(loaded.predict(x, "extrapolate"), model.predict(x, "extrapolate"))
    assert not depth or np.array_equal(loaded.predict_interval(x / 9), model.predict_interval(x / 9))
    np.testing.assert_equal(*([vars(level.record) for level in each.levels] for each in (loaded, model)))
    assert loaded.settings == json.loads(json.dumps(model.settings))


@pytest.mark.parametrize("name", ["tight", "auto"])
def test_format_1_still_opens(name):
    expected = json.loads((FIXTURES / "format_1.json").read_text())
    model = ladder.load(FIXTURES / f"format_1_{name}.nc")
    found = [model.predict(expected["x"]), *model.predict_interval(expected["x"])]
    np.testing.assert_allclose(found, expected[name], rtol=1e-12)


@pytest.mark.parametrize("name", ["grown", "auto", "groups"])
def test_format_2_still_opens(name):
    expected = json.loads((FIXTURES / "format_2.json").read_text())
    loaded, x = ladder.load(FIXTURES / f"format_2_{name}.nc"), expected["x"]
    model = loaded["second"] if name == "groups" else loaded
    found = [model.predict(x, "extrapolate"), *model.predict_interval(x, 0.9, "extrapolate")]
    np.testing.assert_allclose(found, expected[name], rtol=1e-9)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with netCDF4.Dataset(shutil.copy(FIXTURES / "format_1_tight.nc", tmp_path), "a") as file:
        file.format_version = np.int32(99)
    with pytest.raises(ladder.LadderError, match=r"format 99.*upgrade"):
        ladder.load(tmp_path / "format_1_tight.nc")


def test_a_file_cut_short_is_never_read(tmp_path):
    whole = (FIXTURES / "format_1_auto.nc").read_bytes()
    for size in [*range(0, len(whole), 97), len(whole) - 4]:
        (tmp_path / "cut.nc").write_bytes(whole[:size])
        with pytest.raises(ladder.LadderError, match="not a ladder model file"):
            ladder.load(tmp_path / "cut.nc")


def test_a_model_file_cannot_run_code(tmp_path):
    with netCDF4.Dataset(shutil.copy(FIXTURES / "format_1_tight.nc", tmp_path), "a") as file:
        file.exact_base = f"open({str(tmp_path / 'ran')!r}, 'w')"
    with pytest.raises(ladder.LadderError):
        ladder.load(tmp_path / "format_1_tight.nc")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("grouped", [False, True])
def test_no_save_replaces_a_file_by_one_that_does_not_load(tmp_path, grouped):
    def save(model):
        save_groups(Groups(["site"], {("a",): model}), path) if grouped else ladder.save(model, path)

    path, model = tmp_path / "m.nc", ladder.train(*sample(size=100, depth=2), depth=2, width=3)
    save(model)
    before = path.read_bytes()
    with pytest.raises(ladder.LadderError, match=r"m\.nc is not saved, as the new file would not load"):
        save(model.changed(settings={**model.settings, "target": "tanh("}))
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
