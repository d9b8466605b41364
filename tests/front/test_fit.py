"""What `ladder fit` fits, and what it says of it."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from commands import command

import ladder
from ladder.fitting.measures import RELATIVE_FROM, decades, errors
from ladder.fitting.power_law import power_law
from ladder.problem.samples import Samples
from ladder.storage.file_source import hold_out

FIT = "fit t.csv --x x --y y -o m.nc"
X = np.geomspace(1, 1e4, 40)


def figure(said, before):
    return float(re.search(re.escape(before) + r"([\d.e+-]*\d)", said)[1])


@pytest.mark.parametrize("split", ["random", "largest"])
def test_the_backtest_is_on_the_largest_x_beside_a_power_law(run, write, noisy, split):
    y = (1.7 + 4 / X**0.34) * noisy(40, 0.002)
    write(x=X[::-1], y=y[::-1])
    said = run(f"{FIT} --split {split}")
    backtest = said[said.index("Backtest") :]
    own = ladder.LadderRegressor().fit(X[:32], y[:32]).predict(X[32:])
    line = np.exp(np.polyval(np.polyfit(np.log(X[:32]), np.log(y[:32]), 1), np.log(X[32:])))
    assert figure(backtest, "rror: ") == pytest.approx(np.abs(own - y[32:]).mean(), rel=1e-3)
    assert figure(backtest, "power law: ") == pytest.approx(np.abs(line - y[32:]).mean(), rel=1e-3)
    assert ("at random" in said) == (split == "random")
    assert not ladder.load("m.nc").extrapolates(X).any()


def test_errors_are_relative_where_y_spans_decades(run, write, noisy):
    x = np.geomspace(1, 1e4, 500)
    write(x=x, y=x**2 * noisy(500, 0.05))
    said = run(FIT)
    assert figure(said, "at random: ") == pytest.approx(100 * 0.05 * np.sqrt(2 / np.pi), rel=0.2)
    assert figure(said, "d log x): ") == pytest.approx(2, abs=0.05)
    assert figure(said, " average ") < figure(said, "at most ") < figure(said, "clipped at ")
    assert "does not bound the error above" in said
    assert "Certificate" not in run(f"{FIT} --split largest")


def test_a_certificate_stands_beside_the_clipped_error(run, write, noisy):
    x = np.linspace(1, 2, 500)
    y = x * noisy(500)
    y[hold_out(Samples(x, np.arange(500)), 0.2, 0).held_out.y[0]] = 9
    write(x=x, y=y)
    said = run(FIT)
    assert figure(said, " average ") < figure(said, "at most ") < figure(said, "at random: ")


@pytest.mark.parametrize(
    ("y", "relative"),
    [
        (X, True),
        (-X, True),
        (np.append(0, X[1:]), True),
        (np.append(-X[::-2], X[::2]), True),
        (1 + 1 / X, False),
        (np.linspace(-1, 5, 40), False),
        (X * (-1) ** np.arange(40), False),
        (0 * X, False),
    ],
)
def test_which_errors_are_relative(y, relative):
    assert (decades(Samples(X, y)) >= RELATIVE_FROM) == relative


def test_a_relative_error_is_a_log_ratio_and_a_wrong_sign_is_the_worst():
    found = errors(np.array([2, 0.5, 0.1, -1, 0, 1e9, 1]), np.array([1, 1, 1, 1, 1, 1, 0.0]), relative=True)
    np.testing.assert_allclose(found, [*np.log([2, 2, 10]), 3, 3, 3, np.nan])


def test_the_power_law_has_a_branch_on_each_side_and_none_across_zero():
    x = np.array([-4, -2, -1, 0, 1, 2, 4.0])
    np.testing.assert_allclose(power_law(Samples(x, x**3), np.array([-8, 8.0]), (0, 0)), [-512, 512])
    assert np.isnan(power_law(Samples(x, x - 1.5), np.array([8.0]), (0, 0))).all()


def test_three_points_are_enough_and_two_are_not(run, write):
    write(x=[1, 2], y=[1, 8])
    assert "at least 3 rows" in run(FIT, status=2)
    write(x=[1, 2, 4], y=[1, 8, 64])
    assert "Nothing could be held out" in run(f"{FIT} --plot m.svg")
    assert ladder.load("m.nc").predict(3) == pytest.approx(27, rel=1e-3)


def test_timestamps_keep_their_digits_and_get_a_slope_for_an_exponent(run, write, noisy):
    write(x=1_700_000_000 + np.arange(40), y=(20 + np.arange(40)) * noisy(40))
    said = run(f"{FIT} --plot m.svg")
    assert "up to x = 1700000031," in said and "up to 1700000039." in said and "Exponent" not in said
    assert "The slope" in Path("m.svg").read_text()


def test_a_backtest_on_both_signs_says_so(run, write):
    write(x=np.append(-X, X), y=np.append(-X, X) ** 3)
    assert "up to ±10000." in run(FIT)


def test_labels_are_printed_in_any_locale(write, tmp_path):
    write(x=X, y=X, site="Zoë")
    assert "Zoë" in command(tmp_path, *FIT.split(), "--by", "site", PYTHONIOENCODING="ascii")


def test_too_few_values_of_x_leave_no_backtest(run, write, noisy):
    write(x=[2] * 6, y=noisy(6))
    with pytest.warns(ladder.LadderWarning, match="every x is 2"):
        assert "There is no backtest" in run(FIT)


def test_weights_errors_and_monotone_reach_the_fit(run, write, noisy):
    y, weight, sigma = noisy(40, 0.2) * X**0.05, np.arange(40) % 4, np.linspace(0.1, 0.4, 40)
    write(x=X, y=y, w=weight, s=sigma)
    assert "30 used, 0 skipped for a missing value, 10 of weight 0" in run(
        f"{FIT} --weight w --sigma s --monotone increasing"
    )
    expected = ladder.LadderRegressor(monotone="increasing").fit(X, y, weight, sigma).predict(X)
    np.testing.assert_allclose(ladder.load("m.nc").predict(X), expected, rtol=1e-6)
    assert not np.allclose(ladder.LadderRegressor().fit(X, y).predict(X), expected, rtol=1e-3)


def test_a_model_grows_and_is_tested_only_on_rows_that_are_new(run, write, noisy):
    y = X / (1 + X / 500) * noisy(40)
    write(x=X[:20], y=y[:20])
    run(f"{FIT} --monotone increasing")
    assert "nothing to add" in run(f"{FIT} --from m.nc", status=2)
    write(x=X, y=y)
    said = run(f"{FIT} --from m.nc")
    assert "20 used" in said and "20 within the model's reach" in said and "on 4 rows" in said
    grown = ladder.load("m.nc")
    np.testing.assert_allclose(grown.predict(X), X / (1 + X / 500), rtol=0.03)
    assert grown.settings["monotone"] == "increasing"


@pytest.mark.parametrize("key", ["preset", "layer"])
def test_growing_a_model_imports_only_what_is_allowed(run, write, key, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    name = f"named_{key}:Own"
    parent = {"preset": "methods.tight import Tight", "layer": "layers.step import StepFamily"}[key]
    Path(f"named_{key}.py").write_text(f"from ladder.learning.{parent} as Own")
    x = np.linspace(-1.9, 1.9, 200)
    model = ladder.train(x / 2, np.tanh(x / 2), depth=2, width=4, budget=10)
    ladder.save(replace(model, settings={**model.settings, key: name}), "old.nc")
    write(x=x, y=np.tanh(x))
    Path("config.yaml").write_text("experiments: {a: {start_from: old.nc, depth: 3}}")
    assert "--allow" in run(f"{FIT} --from old.nc", status=2) and "--allow" in run("status", status=2)
    with pytest.raises(ladder.LadderError, match=name):
        ladder.extend(ladder.load("old.nc"), x, np.tanh(x))
    assert f"named_{key}" not in sys.modules
    run(f"{FIT} --from old.nc --allow {name}")
    assert ladder.load("m.nc", [name]).depth == 3


def test_fit_predict_and_invert_load_no_slow_library(write, noisy, tmp_path):
    x = np.geomspace(1, 1e3, 100)
    write(x=x, y=x * noisy(100))
    lines = [FIT, "predict m.nc t.csv --interval 0.9 --exponent", "invert m.nc --at 5 --interval 0.9"]
    code = (
        "import sys; from ladder.front.cli import app\n"
        f"for line in {lines}: app(line.split(), standalone_mode=False)\n"
        "print('LOADED', *sys.modules)"
    )
    loaded = set(command(tmp_path, code, program=[sys.executable, "-c"]).partition("LOADED")[2].split())
    assert "pandas" in loaded
    assert not loaded & {"numba", "sympy", "sklearn", "matplotlib", "snakemake", "xarray", "scipy.stats"}


def test_missing_and_where_reach_the_fit_and_the_questions(run, ask, write):
    write(x=range(1, 13), y=[99, 99, "ND", *(2 * k for k in range(4, 12)), -999])
    options = "--where x>2 --missing nd --missing -999"
    assert "Rows: 8 used, 2 skipped for a missing value, of those where x>2" in run(
        f"fit t.csv --x x --y y -o m.nc {options}"
    )
    assert ask("predict m.nc t.csv --where x<3")["prediction"].tolist() == pytest.approx([2, 4], rel=1e-3)


def test_the_table_of_groups_has_one_unit_a_column_and_numbers_in_order(run, write, noisy):
    x = np.geomspace(1, 1000, 30)
    ys = [x * noisy(30, 1.5), (5 + x / 1000) * noisy(30), x**2 * noisy(30)]
    write(size=np.repeat([1000, 20, 3], 30), x=np.tile(x, 3), y=np.concatenate(ys))
    rows = [line.split() for line in run("fit t.csv --x x --y y --by size -o m.nc --to 2000").splitlines()[3:6]]
    assert [row[0] for row in rows] == ["3", "20", "1000"]
    assert all(cell.endswith("%") for row in rows for cell in row[3:6])
    assert float(rows[0][6]) == pytest.approx(2000**2, rel=0.05)


@pytest.mark.parametrize("to", [5e4, -10])
def test_the_plot_ends_where_it_is_asked_to_and_a_zero_leaves_it_logarithmic(run, write, monkeypatch, to):
    from ladder.fitting.plots import style

    figures, x = [], np.append(0, np.geomspace(10, 500, 20))
    monkeypatch.setattr(style, "save", lambda figure, _: figures.append(figure))
    write(x=x, y=100 + 3 * x)
    assert f"Forecast at x = {to:g}: " in run(f"fit t.csv --x x --y y -o m.nc --plot p.png --to {to}")
    fit, beyond, *_ = figures[0].axes
    assert beyond.lines[-1].get_xdata()[-1] == pytest.approx(to)
    assert to < 0 or fit.get_xscale() == "symlog"
    assert "must lie beyond the data's 0 to 500" in run("fit t.csv --x x --y y -o m.nc --to 30", status=2)
