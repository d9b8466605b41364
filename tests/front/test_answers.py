"""`ladder predict` and `ladder invert`, for one curve and for groups, against closed forms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ladder
from ladder.fitting import solve as fitting
from ladder.front import answers
from ladder.storage.tables import Dialect

FIT = "fit t.csv --x x --y y -o m.nc"
X = np.geomspace(1, 100, 20)


@pytest.fixture
def square(run, write, noisy):
    write(x=X, y=3 * X**2 * noisy(20, 0.002))
    run(FIT)


def test_predict_at(square, ask):
    assert list(ask("predict m.nc --at 10")) == ["prediction", "extrapolated"]
    table = ask("predict m.nc --at 10 --at 2e2 --interval 0.99 --exponent --derivative --with-x")
    np.testing.assert_allclose(
        table[["x", "prediction", "exponent", "derivative"]], [[10, 300, 2, 60], [200, 12e4, 2, 1200]], rtol=0.02
    )
    assert table["extrapolated"].tolist() == [False, True]
    assert (table["exponent_lower"] < 2).all() and (table["exponent_upper"] > 2).all()
    curve = ask("predict m.nc --at 10 --interval 0.99 --of curve")
    assert table["lower"][0] < curve["lower"][0] < 300 < curve["upper"][0] < table["upper"][0]


def test_invert_at_and_in_a_file(square, ask):
    with pytest.warns(ladder.LadderWarning, match="never reaches y = -1"):
        table = ask("invert m.nc --at 300 --at 12e4 --at -1 --interval 0.99")
    assert list(table) == ["x", "extrapolated", "lower", "upper"]
    np.testing.assert_allclose(table["x"], [10, 200, np.nan], rtol=0.01)
    assert table["extrapolated"].tolist() == [False, True, True] and table["lower"][0] < 10 < table["upper"][0]
    np.testing.assert_allclose(ask("invert m.nc t.csv")["x"], X, rtol=0.01)
    np.testing.assert_allclose(ask("predict m.nc t.csv")["prediction"], 3 * X**2, rtol=0.01)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict m.nc", "either a file"),
        ("invert m.nc t.csv --at 1", "not both"),
        ("predict m.nc --at 1 --x x", "no use with --at"),
        ("predict m.nc --at nan", "finite"),
        ("predict m.nc --at 1 --of curve", "needs --interval"),
        ("predict m.nc --at 1 --interval 0.9 --of line", "'label' or 'curve'"),
        ("invert m.nc --at 3 --interval 90", "between 0 and 1"),
        (f"predict {Path(__file__).parents[1]}/fixtures/format_1_tight.nc t.csv", "--x"),
        (f"{FIT} --from m.nc --by z", "holds one curve"),
    ],
)
def test_a_misused_question_is_named(square, run, line, cause):
    assert cause in run(line, status=2)


def test_several_answers_are_listed(run, write):
    x = np.linspace(1, 9, 33)
    write(x=x, y=20 - (x - 5) ** 2)
    run(FIT)
    listed = run("invert m.nc --at 16", status=2).partition("values of x: ")[2].partition(";")[0]
    assert [float(each) for each in listed.split(",")] == pytest.approx([3, 7], rel=0.01)


POWERS = {("a", "1"): 1.0, ("a", "02"): 2.0, ("=1+1", 'é, "q"'): -1.0}


@pytest.fixture
def groups(run, noisy):
    parts = [
        pd.DataFrame({"kind": kind, "size": size, "x": X, "y": X**power * noisy(20, 0.002)})
        for (kind, size), power in POWERS.items()
    ]
    parts.append(pd.DataFrame({"kind": "tiny", "size": "1", "x": [1, 2], "y": [1, 2]}))
    pd.concat(parts).sort_values("x", kind="stable").to_csv("t.csv", index=False)
    with pytest.warns(ladder.LadderWarning, match="the group tiny, 1 is not fitted"):
        return run(f"{FIT} --by kind --by size")


def test_each_group_has_the_curve_of_its_own_rows(groups):
    assert "60 used" in groups and "2 in a group not fitted" in groups and "Saved 3 curves" in groups
    loaded, table = ladder.load("m.nc"), pd.read_csv("t.csv", dtype=str).astype({"x": float, "y": float})
    assert list(loaded) == list(POWERS) and loaded.by == ("kind", "size")
    for (kind, size), model in loaded.items():
        rows = table[(table["kind"] == kind) & (table["size"] == size)]
        alone = ladder.LadderRegressor().fit(rows["x"], rows["y"])
        assert np.array_equal(model.predict_interval(2 * X, 0.9, "extrapolate"), alone.predict_interval(2 * X))
    with xr.open_dataset("m.nc") as file:
        assert file["labels"].to_numpy().tolist() == list(map(list, POWERS))


def test_at_answers_for_every_group_and_labels_stay_text(groups, ask):
    table = ask("predict m.nc --at 2 --at 10")
    assert list(table) == ["kind", "size", "prediction", "extrapolated"]
    assert table["kind"].tolist() == ["a"] * 4 + ["'=1+1"] * 2
    np.testing.assert_allclose(table["prediction"], [2, 10, 4, 100, 0.5, 0.1], rtol=0.01)
    np.testing.assert_allclose(ask("invert m.nc --at 4")["x"], [4, 2, 0.25], rtol=0.03)


def test_a_file_gives_each_row_its_groups_answer_in_order(groups, ask, run):
    rows = pd.read_csv("t.csv")
    with pytest.warns(ladder.LadderWarning, match="no curve for 'tiny, 1'"):
        table = ask("predict m.nc t.csv")
    np.testing.assert_allclose(table["prediction"], rows["y"].where(rows["kind"] != "tiny"), rtol=0.02)
    Path("other.csv").write_text("kind,size,x\nb,1,5\n")
    assert "no curve for 'b, 1'" in run("predict m.nc other.csv", status=2)


def test_answers_use_the_files_own_names_and_ours_give_way(run, write, ask):
    write(prediction=X, upper=3 * X**2)
    run("fit t.csv --x prediction --y upper -o m.nc")
    table = ask("predict m.nc --at 10 --with-x")
    assert list(table) == ["prediction", "prediction_", "extrapolated"]
    np.testing.assert_allclose(table[["prediction", "prediction_"]], [[10, 300]], rtol=0.01)
    table = ask("invert m.nc --at 300 --with-y --interval 0.9")
    assert list(table) == ["upper", "prediction", "extrapolated", "lower", "upper_"]
    np.testing.assert_allclose(table[["upper", "prediction"]], [[300, 10]], rtol=0.01)


def test_one_groups_turn_loses_no_other_answer(run, write, ask):
    x = np.linspace(1, 9, 33)
    write(x=[*x, *x], y=[*(20 - (x - 5) ** 2), *(2 * x)], lower=["arch"] * 33 + ["line"] * 33)
    run(f"{FIT} --by lower --plot m.png")
    with pytest.warns(ladder.LadderWarning, match="for the group arch, the curve reaches y = 16 at 2"):
        table = ask("invert m.nc --at 16 --interval 0.9")
    assert list(table) == ["lower", "x", "extrapolated", "lower_", "upper"]
    assert table["lower"].tolist() == ["arch", "line"]
    np.testing.assert_allclose(table["x"], [np.nan, 8], rtol=0.01)


def test_groups_grow_and_those_without_new_rows_stay(groups, run, write):
    before = ladder.load("m.nc")
    far = np.geomspace(200, 2000, 6)
    write(x=[*far, *far], y=[*far, *far**3], kind=["a"] * 6 + ["new"] * 6, size="1")
    assert "Saved 4 curves" in run(f"{FIT} --from m.nc")
    after = ladder.load("m.nc")
    assert not after["a", "1"].extrapolates([1, 2000]).any()
    assert after["new", "1"].exponent(500) == pytest.approx(3, rel=1e-3)
    assert np.array_equal(after["a", "02"].predict(X), before["a", "02"].predict(X))


def test_invert_gives_the_interval_of_a_reading_and_says_which_it_gives(square, ask, run, capsys):
    curve, reading = (ask(f"invert m.nc --at 300 --interval 0.9 {of}").iloc[0] for of in ("", "--of label"))
    assert reading["lower"] < curve["lower"] < curve["upper"] < reading["upper"]
    assert "needs --interval" in run("invert m.nc --at 300 --of label", status=2)
    for of, said in ((None, "the curve itself"), ("label", "a label's noise")):
        answers.invert(
            Path("m.nc"), answers.Asked("y", None, (), [300], Dialect()), (), coverage=0.9, of=of, with_y=False
        )
        assert said in capsys.readouterr().err


@pytest.mark.parametrize("limits", ["0 1", "-inf 1"])
def test_limits_hold_a_forecast_and_its_interval(run, write, ask, noisy, limits):
    write(x=X, y=0.9 * (X / 100) ** 0.4 * noisy(20))
    run(f"{FIT} --limits {limits}")
    row = ask("predict m.nc --at 1e6 --interval 0.9").iloc[0]
    assert 0.9 < row["prediction"] <= row["upper"] <= 1


def test_fit_names_the_law_that_the_data_follow(run, write, noisy):
    write(x=X, y=(40 + X**1.5) * noisy(20, 0.0002), kind=["a", "b"] * 10)
    said = run(FIT)
    estimates = {
        line.split()[0]: float(line.split()[1])
        for line in said.splitlines()
        if " to " in line[:60] and line[:4].isspace()
    }
    assert "The data follow a law: y = c + a*x**b" in said
    assert estimates == pytest.approx({"c": 40, "a": 1, "b": 1.5}, rel=0.01)
    assert "b. The data follow a law: y = c + a*x**b" in run(f"{FIT} --by kind")
    write(x=np.tile(X, 9), y=np.tile(40 + X**1.5, 9), kind=np.repeat(list("abcdefghi"), 20))
    assert "b: y = c + a*x**b, with c = " in run(f"{FIT} --by kind --split largest")


@pytest.mark.parametrize("failing", [slice(None), slice(1, -1)], ids=["every level", "a lower level"])
def test_a_failure_of_arithmetic_in_one_group_loses_no_other(run, write, ask, monkeypatch, failing):
    def solve(batch, *rest, solve=fitting.solve_curve):
        if batch.rows.y.min(initial=0) < 0 and batch.rows.size in range(21)[failing]:
            raise np.linalg.LinAlgError("no convergence")
        return solve(batch, *rest)

    monkeypatch.setattr(fitting, "solve_curve", solve)
    write(x=np.tile(X, 2), y=np.append(X, -X), kind=np.repeat(["good", "bad"], 20))
    with pytest.warns(ladder.LadderWarning, match="the group bad is not fitted: no convergence"):
        run(f"{FIT} --by kind --depth 2")
    assert ask("predict m.nc --at 10")[["kind", "prediction"]].to_numpy().tolist() == [["good", pytest.approx(10)]]
