import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from helpers import sample

import ladder
from ladder.problem.samples import Samples
from ladder.storage.file_source import hold_out


def test_fit_then_predict(run, tmp_path):
    said = run("fit d.csv --x in --y out -o m.nc --plot fit.png")
    assert "400 used, 1 skipped" in said and "Held-out error" in said and "clipped" in said
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    x, y = sample(size=400, noise=0.02)
    assert np.array_equal(ladder.load("m.nc").predict(x), ladder.LadderRegressor().fit(x, y).predict(x))

    (tmp_path / "new.csv").write_text("in,name\n0.5,a\n,b\n-3,c\n")
    with pytest.warns(ladder.LadderWarning, match="no 'in'"):
        table = pd.read_csv(io.StringIO(run("predict m.nc new.csv --x in --interval 0.9")))
    assert list(table) == ["prediction", "extrapolated", "lower", "upper"]
    assert table["extrapolated"].tolist() == [False, False, True] and np.isnan(table["prediction"][1])
    assert table["lower"][0] < np.tanh(0.5) < table["upper"][0]


def test_a_negative_origin(run):
    run("fit d.csv --x in --y out -o m.nc --origin -1 -0.76")
    model, x = ladder.load("m.nc"), np.array([-0.5, 0.5])
    assert model.origin == (-1, -0.76) and model.predict(x) == pytest.approx(np.tanh(x), rel=0.02)
    assert model.exponent(x) == pytest.approx((x + 1) / np.cosh(x) ** 2 / (np.tanh(x) + 0.76), rel=0.1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit d.csv --x in --y of -o m.nc", "the columns are 'in', 'out'"),
        ("fit d.csv --x in --y out -o d.csv", "which is the data"),
        ("fit d.csv --x in --y out -o m.nc --plot a.doc", ".png"),
        ("predict d.csv d.csv --x in", "not a ladder model"),
        ("fit d.csv --x in --y out -o m.png --plot m.png", "would overwrite"),
        ("fit d.csv --x in --y out -o m.nc --monotone up", "increasing"),
        ("fit d.csv --x in --y out -o m.nc --split last", "largest"),
        ("fit d.csv --x in --y out -o m.nc --weight in", "another column"),
        ("fit d.csv --x in --y out -o m.nc --from none.nc", "no file"),
        ("status", "ladder init"),
        ("fit d.csv --x in --y out --y in -o m.nc", "--replicates"),
        ("fit d.csv --x in --y out -o m.nc --output n.nc", "--output takes one value, but is given 2 times"),
        ("fit d.csv --x in --y out -o m.nc --where in>0 --where=in<1", "--where takes one value"),
        ("optimum m.nc --given a --given b", "--given takes one value"),
        ("run --until-level 1 --until-level 2", "--until-level takes one value"),
    ],
)
def test_misuse_is_named_and_changes_nothing(run, tmp_path, line, cause):
    before = (tmp_path / "d.csv").read_bytes()
    assert cause in run(line, status=2)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_64BIT"])
def test_fit_overwrites_only_a_model_or_an_empty_file(run, tmp_path, form):
    xr.Dataset({"depth": ("time", [1.5, 2.5])}).to_netcdf("mine.nc", format=form)
    before, line = (tmp_path / "mine.nc").read_bytes(), "fit d.csv --x in --y out -o mine.nc"
    assert "not a model" in run(line, status=2) and (tmp_path / "mine.nc").read_bytes() == before
    (tmp_path / "mine.nc").write_bytes(b"")
    for depth in (2, 3):
        run(f"{line} --depth {depth}")
        assert ladder.load("mine.nc").depth == depth


def test_init_does_not_overwrite(run, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "--force" in run("init", status=2) and (tmp_path / "config.yaml").read_text() == "mine"


def test_the_held_out_rows_play_no_part_in_their_own_error(run, tmp_path):
    x, y = sample(size=400, noise=0.02)
    split = hold_out(Samples(x, y), 0.2, seed=0)
    old, new = split.training, split.held_out
    assert new.size == 80 and not set(old.x) & set(new.x)
    expected = np.abs(ladder.LadderRegressor().fit(old.x, old.y).predict(new.x) - new.y).mean()
    assert f"{expected:.4g}" in run("fit d.csv --x in --y out -o m.nc")
