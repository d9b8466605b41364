"""A model's inputs are never swapped, its dates never shifted, and its file never lost as it grows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import configure
from inline import plan_of, run_inline

import ladder
from ladder import LadderError, LadderRegressor
from ladder.experiment.config import load_config
from ladder.fitting.plots.curve import FittedCurve, data_fit

LAW = "c*a**p*b**q"
A, B = np.tile([1.0, 2, 4], 3), np.repeat([1.0, 3, 9], 3)
TABLE = pd.DataFrame({"a": A, "b": B, "y": 2 * A**2 * B})
FIT = "fit t.csv --x a --x b --y y -o m.nc"
DAYS = np.arange(12.0)
DATED = pd.DataFrame({"day": pd.date_range("2024-02-25", periods=12), "y": 5 + 2 * DAYS})


def power_law(scale):
    return pd.DataFrame({"a": scale * A, "b": scale * B, "y": 2 * scale**3 * A**2 * B})


def test_a_frames_columns_are_matched_by_name(tmp_path):
    fitted = LadderRegressor(law=LAW, correction=False).fit(TABLE[["a", "b"]], TABLE["y"])
    ladder.save(fitted.model_, tmp_path / "m.nc")
    trained = ladder.train(TABLE[["a", "b"]], TABLE["y"], preset="auto", law="c*x1**p*x2**q", correction=False)
    asked = pd.DataFrame({"note": ["new"], "B": [8.0], "a": [3.0]})
    for model in (fitted.model_, ladder.load(tmp_path / "m.nc"), trained):
        for x in (asked, asked.to_dict("list"), asked.iloc[0], asked.to_records()):
            assert model.predict(x) == pytest.approx(144, rel=1e-4)
        assert not model.extrapolates(asked)[0] and model.extrapolates([[8, 3]])[0]
        assert model.derivative(asked)[0] == pytest.approx([96, 18], rel=1e-3)
        assert np.ravel(model.predict_interval(asked)) == pytest.approx(144, rel=0.01)
        with pytest.raises(LadderError, match="x has no column 'b'"):
            model.predict(asked.rename(columns={"B": "c"}))
    larger = power_law(10)
    grown = ladder.extend(trained, larger[["b", "a"]], larger["y"])
    assert grown.predict([[30, 80]]) == pytest.approx(144e3, rel=1e-4)


def test_a_map_matches_a_frames_columns_by_name():
    x = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (100, 2)), columns=["u", "v"])
    model = ladder.train(x, x * [1, 5], preset="gaussian", depth=1)
    assert model.predict(pd.DataFrame({"v": [0.1], "u": [0.3]}))[0] == pytest.approx([0.3, 0.5], abs=0.02)


@pytest.fixture
def fitted_law(run, write):
    write(**TABLE)
    run(f"{FIT} --law {LAW} --no-correction")


def test_growth_refuses_what_it_cannot_honour_and_keeps_the_file(run, write, fitted_law):
    before = Path("m.nc").read_bytes()
    write(**power_law(10), z=1.0)
    for options, cause in {
        f"{FIT} --law c*a*b": "law cannot be",
        f"{FIT} --bounds p=0:1": "fitted without bounds",
        f"{FIT} --start p=1": "fitted without start",
        f"{FIT} --size a": "fitted without size",
        f"{FIT} --monotone increasing": "monotone is for auto's curve",
        FIT.replace("--y y", "--y z"): "--y cannot be 'z'",
        FIT.replace("--x b", "--x z"): "--x cannot be a, z",
        FIT.replace("--x b ", ""): "2 inputs",
    }.items():
        assert cause in run(f"{options} --from m.nc", status=2)
        assert Path("m.nc").read_bytes() == before


@pytest.mark.filterwarnings("error::ladder.LadderWarning")
def test_a_model_grows_again_and_again(run, write, fitted_law):
    for scale in (7, 45):
        write(**power_law(scale))
        assert "9 used" in run("fit t.csv --x b --x a --y y -o m.nc --from m.nc")
        assert ladder.load("m.nc").reach == pytest.approx(36 * scale**2)
    write(**power_law(46))  # its largest row lies in the last scale, which spans a factor of 36
    assert "1 used" in run(f"{FIT} --from m.nc")
    grown = ladder.load("m.nc")
    assert (
        grown.samples().size == 28
        and grown.depth == 4
        and grown.predict([[300, 200]]) == pytest.approx(3.6e7, rel=1e-4)
    )
    assert "nothing to add" in run(f"{FIT} --from m.nc", status=2)


def test_a_new_group_gets_the_settings_of_the_model_that_grows(run, write):
    write(x=DAYS + 1, y=3 * (DAYS + 1), site="old")
    run("fit t.csv --x x --y y --by site --law k*x --no-correction -o m.nc")
    write(x=DAYS + 1, y=5 * (DAYS + 1), site="new")
    assert "limits cannot change" in run("fit t.csv --x x --y y --from m.nc --limits 0 99 -o m.nc", status=2)
    assert "law cannot be" in run("fit t.csv --x x --y y --from m.nc --law k*x*x -o m.nc", status=2)
    run("fit t.csv --x x --y y --from m.nc -o m.nc")
    assert [model.law.formula for model in ladder.load("m.nc").values()] == ["k*x", "k*x"]


PRESETS = {
    "paper": {"preset": "paper", "width": 4, "budget": 9, "x_max": 0.2, "depth": 2},
    "tight": {"width": 4, "budget": 9, "x_max": 0.2, "depth": 2},
    "gaussian": {"preset": "gaussian", "depth": 2},
    "auto": {"preset": "auto"},
    "a named law": {"preset": "auto", "law": "a*x + b*x**3", "correction": False},
    "built-in laws": {"preset": "auto", "correction": False},
}
OPTIONS = {
    "law": "k*x1**p*x2**q",
    "bounds": {"a": (0, 0.5)},
    "size": "x**2",
    "correction": True,
    "limits": (0, 0.4),
    "monotone": "increasing",
    "predictor": "draw",
    "origin": (0.01, 0),
    "seed": 7,
    "depth": 6,
    "width": 6,
    "sigma": 0.01,
}


@pytest.mark.filterwarnings("ignore::ladder.LadderWarning")
@pytest.mark.parametrize("preset", PRESETS)
def test_each_growth_is_refused_or_saved_whole(tmp_path, preset):
    rng, path, grown = np.random.default_rng(0), tmp_path / "m.nc", 0

    def rows(sizes):
        if preset != "built-in laws":
            return sizes, np.tanh(sizes) + rng.normal(0, 1e-3, sizes.size)
        factors = rng.uniform(1, 3, sizes.size)
        return np.column_stack([factors, sizes / factors]), sizes**0.5 * factors**0.2 * rng.normal(1, 1e-2, sizes.size)

    ladder.save(ladder.train(*rows(np.linspace(0.02, 0.19, 20)), **PRESETS[preset]), path)
    names = rng.permutation(list(OPTIONS))
    for chosen in [["law"], [], *np.split(names, [1, 3, 4, 6, 7, 9, 10])]:
        model, before = ladder.load(path), path.read_bytes()
        options = {name: OPTIONS[name] for name in chosen}
        try:
            model = ladder.extend(model, *rows(model.reach * rng.uniform(1, 1.15, 8)), **options)
            ladder.save(model, path)
        except LadderError as error:
            assert path.read_bytes() == before and "would not load" not in str(error), options
            continue
        loaded, grown, x = ladder.load(path), grown + 1, rows(np.linspace(0.01, 2, 30) * model.reach)[0]
        assert (loaded.reach, loaded.depth) == (model.reach, model.depth), options
        for question in ("predict", "predict_interval", "derivative"):
            answers = [getattr(each, question)(x, outside="extrapolate") for each in (loaded, model)]
            np.testing.assert_array_equal(*answers, err_msg=str(options))
    assert grown >= 2


def test_the_commands_take_and_give_dates(run, write, ask):
    write(**DATED[:8])
    said = run("fit t.csv --x day --y y -o m.nc --to 2024-03-20")
    assert "days since 2024-02-25" in said and "Forecast at x = 2024-03-20: 53 " in said
    write(**DATED[8:])
    run("fit t.csv --x day --y y -o m.nc --from m.nc")
    answer = ask("predict m.nc --at 2024-03-06 --at 13/3/2024 --with-x")
    assert answer["day"].tolist() == ["2024-03-06", "2024-03-13"] and answer["extrapolated"].tolist() == [False, True]
    assert answer["prediction"].tolist() == pytest.approx([25, 39], rel=1e-3)
    assert ask("predict m.nc t.csv")["prediction"].tolist() == pytest.approx(DATED["y"][8:].tolist(), rel=1e-3)
    inverse = pd.to_datetime(ask("invert m.nc --at 16 --interval 0.9").loc[0, ["day", "lower", "upper"]])
    assert (abs(inverse - pd.Timestamp("2024-03-01 12:00")) < pd.Timedelta(hours=1)).all()
    assert "not a date" in run("predict m.nc --at 45357", status=2)
    assert "in doubt" in run("predict m.nc --at 1/3/2024", status=2)


def test_the_estimator_and_its_file_count_days_from_the_earliest_date(tmp_path):
    fitted = LadderRegressor(law="a + b*day", correction=False).fit(DATED[["day"]][::-1], DATED["y"][::-1])
    assert fitted.parameters_["estimate"].tolist() == pytest.approx([5, 2])
    assert fitted.invert([16]) == np.datetime64("2024-03-01T12:00")
    ladder.save(fitted.model_, tmp_path / "m.nc")
    model, day = ladder.load(tmp_path / "m.nc"), pd.Timestamp("2024-03-01")
    for x in (day, day.date(), "1 March 2024", np.datetime64(day, "ns"), day.tz_localize("UTC"), DATED[5:6], 5):
        assert model.predict(x) == pytest.approx(15)
    axes = data_fit(FittedCurve(model, DAYS, DATED["y"].to_numpy(), first_date="2024-02-25"), ("day", "y")).figure.axes[
        0
    ]
    ticks = dict(zip((label.get_text() for label in axes.get_xticklabels()), axes.get_xticks(), strict=True))
    assert ticks["01 Mar"] == 5


def test_one_of_several_inputs_may_hold_dates():
    table = DATED.assign(dose=np.tile([1.0, 2, 3], 4))
    fitted = LadderRegressor(law="a + b*day + c*dose", correction=False)
    fitted.fit(table[["dose", "day"]], table["y"] + 10 * table["dose"])
    assert fitted.parameters_["estimate"].tolist() == pytest.approx([5, 2, 10])
    assert fitted.model_.predict({"day": "2024-03-01", "dose": 2}) == pytest.approx(35)


def test_a_config_reads_dates_and_replicates(tmp_path):
    DATED.assign(again=DATED["y"] + 1).to_csv(tmp_path / "t.csv", index=False)
    configure(tmp_path, f"a: {{data: {{file: {tmp_path}/t.csv, x: day, y: [y, again], replicates: true}}}}", top="")
    (run,) = load_config(tmp_path / "config.yaml").experiments[0].runs
    assert run.source.samples().x.tolist() == np.repeat(DAYS, 2).tolist()
    assert list(run.task.settings["first_dates"]) == ["2024-02-25"]


def test_the_workflow_grows_by_rows_in_the_last_scale_of_its_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = LadderRegressor(x_max=100, depth=1).fit(DATED["day"], DATED["y"]).model_
    ladder.save(model, "start.nc")
    days = np.arange(20.0, 60, 4)
    pd.DataFrame({"day": DATED["day"][0] + pd.to_timedelta(days, "D"), "y": 5 + 2 * days}).to_csv("t.csv")
    run_inline(plan_of("experiments: {a: {start_from: start.nc, data: {file: t.csv, x: day, y: y}, peers: []}}"))
    grown = ladder.load(next(tmp_path.glob("results/runs/*/level_2.nc")))
    assert grown.samples().size == 12 + 8 and grown.predict("2024-04-05") == pytest.approx(85, rel=1e-3)
