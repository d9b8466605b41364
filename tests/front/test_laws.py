"""Laws on the command line."""

import numpy as np
import pandas as pd
import pytest
from commands import ROOT

import ladder
from ladder import LadderRegressor, LadderWarning
from ladder.fitting.plots.surface import FittedSurface, surface_fits
from ladder.problem.samples import Samples

RUNS = pd.read_csv(ROOT / "examples/runs.csv", comment="#")
LAW = "E+A/params**alpha+B/tokens**beta"
FIT = "fit t.csv --x params --x tokens --y loss -o m.nc"


def test_the_commands_answer_as_the_estimator_does(run, ask, write):
    write(**RUNS)
    said = run(f"{FIT} --law {LAW} --law A/params**a/tokens**b --bounds E=0: --start alpha=0.3 --size 6*params*tokens")
    assert f"The best law: y = {LAW}" in said and "The law holds" in said and "fitted up to 6*params*tokens = " in said
    settings = {"bounds": {"E": (0, None)}, "start": {"alpha": 0.3}, "size": "6*params*tokens"}
    fitted = LadderRegressor(law=[LAW, "A/params**a/tokens**b"], **settings).fit(
        RUNS[["params", "tokens"]], RUNS["loss"]
    )
    estimate, error, lower, upper = fitted.parameters_.loc["alpha"]
    assert f"alpha {estimate:.4g} {error:.3g} {lower:.4g} to {upper:.4g}" in " ".join(said.split())
    assert f"{fitted.laws_['backtest'][1]:.4g}  A/params**a/tokens**b" in said

    point = pd.DataFrame({"params": [7e10], "tokens": [1.4e12]})
    found = ask("predict m.nc --at tokens=1.4e12,params=7e10 --interval 0.9 --exponent --derivative --with-x")
    assert found[["params", "tokens"]].equals(point) and found["extrapolated"][0]
    assert found[["lower", "upper"]].to_numpy()[0] == pytest.approx(np.ravel(fitted.predict_interval(point)))
    assert found[["exponent_params", "exponent_tokens"]].to_numpy() == pytest.approx(fitted.exponent(point))
    assert found["exponent_tokens_lower"][0] < found["exponent_tokens"][0] and found["derivative_params"][0] < 0
    assert ask("predict m.nc t.csv")["prediction"].to_numpy() == pytest.approx(
        fitted.predict(RUNS[["params", "tokens"]])
    )
    best = ask("optimum m.nc --given 6*params*tokens --at 1e20 --at 1e24 --interval 0.8")
    pd.testing.assert_frame_equal(best, fitted.optimum("6*params*tokens", [1e20, 1e24], 0.8))
    assert ask("optimum m.nc --given tokens --at 1e12 --fix params=7e9")[["params", "tokens"]].iloc[0].tolist() == [
        7e9,
        1e12,
    ]

    for line, message in {
        "predict m.nc --at 7e10": "as in --at params=1,tokens=1",
        "predict m.nc --at params=7e10": "has no value for tokens",
        "predict m.nc --at params=7e10,token=1": "no input 'token'. Did you mean 'tokens'",
        "predict m.nc --at params=1,tokens=many": "--at takes finite numbers",
        "predict m.nc t.csv --x params": "once for each of the model's inputs",
        "invert m.nc --at 2": "has no inverse",
        "optimum m.nc --fix token=1": "no input 'token'. Did you mean 'tokens'",
        "optimum m.nc --fix tokens=many": "--fix takes finite numbers",
        "optimum m.nc --at 1e22": "given and at go together",
        f"{FIT} --to 5": "--to is for one input",
        f"{FIT} --law {LAW} --bounds E=0": "must be a lower and an upper bound",
    }.items():
        assert message in run(line, status=2)


def test_groups_get_a_law_each_with_weights_and_sigma(run, ask, write, tmp_path):
    rows = pd.concat(
        [RUNS.assign(data="web"), RUNS.assign(data="code", loss=RUNS["loss"] - 1), RUNS[:4].assign(data="few")]
    )
    write(**rows.assign(sd=0.015, n=2))
    with pytest.warns(LadderWarning, match="the group few is not fitted.*at least 6 different rows"):
        said = run(f"{FIT} --law {LAW} --no-correction --by data --sigma sd --weight n --plot p.png")
    assert f"code. The law: y = {LAW}" in said and (tmp_path / "p.png").stat().st_size > 10_000
    best = ask("optimum m.nc --given 6*params*tokens --at 1e22")
    assert best["data"].tolist() == ["web", "code"] and best["params"][0] == pytest.approx(best["params"][1], rel=0.05)
    assert best["prediction"][0] - best["prediction"][1] == pytest.approx(1, abs=0.01)
    assert ask("predict m.nc --at params=1e9,tokens=2e10")["data"].tolist() == ["web", "code"]


def test_predict_matches_the_columns_given_to_the_inputs_by_name(run, write, ask):
    write(**RUNS, size=RUNS["params"])
    run(f"{FIT} --law {LAW} --no-correction")
    expected = ask("predict m.nc t.csv")
    for columns in ("--x tokens --x params", "--x TOKENS --x size", "--x size --x tokens"):
        assert ask(f"predict m.nc t.csv {columns}").equals(expected)


def drawn_surface(x, y):
    model = LadderRegressor(correction=False).fit(x, y).model_
    return surface_fits({"": FittedSurface(model.fit, Samples(x, y), None)}, ["a", "b", "y"], 1).figure


def test_the_map_has_the_line_of_optima_unless_the_inputs_move_together():
    x, y = RUNS[["params", "tokens"]].to_numpy(float), RUNS["loss"].to_numpy()
    (line,) = drawn_surface(x, y).axes[-1].lines
    params, tokens = line.get_data()
    assert params == pytest.approx((480 * 0.35 / (2100 * 0.37) * (params * tokens) ** 0.37) ** (1 / 0.72), rel=0.15)
    with pytest.warns(LadderWarning, match="move together"):
        assert not drawn_surface(x[:, :1] * [1, 20], y).axes[-1].lines


def test_a_zero_among_an_inputs_decades_leaves_its_axis_logarithmic(noisy):
    x = np.column_stack([np.tile([0, 0.1, 1, 10, 100, 1000], 3), np.repeat([1.0, 2, 3], 6)])
    against, *_, contours = drawn_surface(x, (1 + x[:, 0]) ** 0.2 * x[:, 1] * noisy(18, 0.01)).axes
    assert against.get_xscale() == contours.get_xscale() == "symlog"


def test_a_saved_law_grows(run, ask, write):
    write(**RUNS)
    run(f"{FIT} --law {LAW}")
    whole = ask("predict m.nc --at params=1e10,tokens=1e12")
    run(f"{FIT} --law {LAW} --where tokens<1e10")
    assert "within the model's reach" in run(f"{FIT} --from m.nc")
    assert ask("predict m.nc --at params=1e10,tokens=1e12")["prediction"][0] == pytest.approx(
        whole["prediction"][0], rel=0.01
    )


def test_the_optimum_serves_a_curve_with_no_law_but_no_stack_of_layers(run, ask, write, noisy):
    rate = np.geomspace(1e-5, 1e-1, 30)
    write(rate=rate, loss=(3 + 0.05 * np.log(rate / 2e-3) ** 2) * noisy(30, 0.003))
    run("fit t.csv --x rate --y loss -o m.nc")
    best = ask("optimum m.nc --interval 0.99").iloc[0]
    assert 1e-3 < best["rate_lower"] < 2e-3 < best["rate_upper"] < 4e-3
    ladder.save(ladder.train(rate, np.tanh(rate), depth=1, x_max=0.11), "stack.nc")
    assert "needs a smooth curve or a law" in run("optimum stack.nc", status=2)


def test_a_backtest_and_a_forecast_past_a_pole_say_why_they_are_empty(run, write, noisy):
    x = np.arange(1.0, 16)
    write(x=x, y=5 / (13.5 - x).clip(0.8) * noisy(15, 0.01))
    with pytest.warns(LadderWarning, match="has a pole between the data and 40"):
        said = run("fit t.csv --x x --y y --law a/(c-x) --errors relative --to 40 -o m.nc")
    assert "Error: unknown, as there is no answer at 2 points" in said
