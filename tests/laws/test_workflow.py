import html

import numpy as np
import pandas as pd
import pytest
from commands import ROOT
from inline import measured, plan_of, run_all

import ladder
from ladder import LadderError
from ladder.storage.samples import read_split

RUNS = pd.read_csv(ROOT / "examples/runs.csv", comment="#")
LAW = "E + A/params**alpha + B/tokens**beta"
DATA = "data: {file: runs.csv, x: [params, tokens], y: loss}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RUNS.to_csv("runs.csv", index=False)


def plan_with(settings):
    return plan_of(f"reproduce_paper: false\nexperiments: {{a: {{{settings}}}}}")


def test_the_workflow_trains_what_train_does_and_reports_the_law():
    plan = plan_with(f"{DATA}, law: {LAW}, size: 6*params*tokens, split: largest, depth: 4")
    run_all(plan)
    folder = plan.results / plan.runs["a"][0].evaluation.output.rpartition("/")[0]
    split = read_split(plan.results / plan.runs["a"][0].samples.output)
    assert split.training.x.prod(axis=1).max() < split.held_out.x.prod(axis=1).min()
    model = ladder.train(
        split.training.x, split.training.y, law=LAW, size="6*params*tokens", inputs=["params", "tokens"], depth=4
    )
    for level in (2, 4):
        found, expected = ladder.load(folder / f"level_{level}.nc"), model.truncated(level)
        assert found.predict(split.held_out.x, "extrapolate") == pytest.approx(
            expected.predict(split.held_out.x, "extrapolate")
        )
    (values,) = measured(plan, "a")
    assert values["error_heldout"] < 0.03 < dict(zip(values["peer"], values["error_peer"], strict=True))["power law"]
    constants, laws, backtest = (
        pd.read_csv(next(plan.results.rglob(f"{name}.csv"))) for name in ("constants", "laws", "backtest")
    )
    assert constants["estimate"].to_numpy() == pytest.approx([row[0] for row in model.law.constants.values()], rel=1e-5)
    assert laws["backtest"][0] == pytest.approx(values["error_heldout"], rel=1e-5)
    assert backtest["tokens"].max() == RUNS["tokens"].max()
    page = html.unescape((plan.results / "report.html").read_text(encoding="utf-8"))
    assert (
        "<th>tokens</th><th>loss</th><th>forecast</th>" in page
        and "<td>linear interpolation</td><td>it takes only one variable" in page
    )
    assert f"<p>The law: loss = {LAW}" in page and "The law holds" in page and "could not be made" not in page
    optimum = pd.read_csv(plan.results / "a/optimum.csv")
    _, a, alpha, b, beta = constants.set_index("constant")["estimate"][["E", "A", "alpha", "B", "beta"]]
    params = (alpha * a / (beta * b) * (optimum["size"] / 6) ** beta) ** (1 / (alpha + beta))
    assert optimum["params"].to_numpy() == pytest.approx(params, rel=0.02)
    assert ((optimum["params_lower"] < params) & (params < optimum["params_upper"])).all()
    assert optimum["size"].max() > 10 * (6.0 * RUNS["params"] * RUNS["tokens"]).max() > 10 * optimum["size"].min()


def test_groups_named_as_a_setting_and_a_swept_constant():
    x = np.geomspace(1, 1000, 15)
    noise = np.exp(0.01 * np.random.default_rng(0).normal(size=30))
    y = np.concatenate([1 + 3 / np.sqrt(x), 1 + 6 / np.sqrt(x)]) * noise
    pd.DataFrame({"size": np.repeat(["s", "l"], 15), "n": np.tile(x, 2), "y": y, "sd": y / 100}).to_csv(
        "g.csv", index=False
    )
    data = "data: {file: g.csv, x: n, y: y, by: size, sigma: sd}"
    plan = plan_with(f"{data}, law: E + A/n**b, show: [], parameters: {{b: 1}}, sweep: {{parameters.b: [0.5, 2]}}")
    run_all(plan)
    constants = pd.read_csv(next(plan.results.rglob("constants.csv"))).query("`parameters.b` == 0.5")
    found = constants.set_index(["size", "constant"])["estimate"].to_dict()
    assert found == pytest.approx({("s", "E"): 1, ("s", "A"): 3, ("l", "E"): 1, ("l", "A"): 6}, rel=0.02)
    assert "does not hold exactly for parameters.b=2, size=s; parameters.b=2, size=l." in (
        plan.results / "report.html"
    ).read_text(encoding="utf-8")


def test_ids_follow_what_a_law_means():
    def run_id(settings):
        return plan_with(settings).experiments["a"].runs[0].run_id

    plain = run_id(f"{DATA}, law: {LAW}")
    assert plain == run_id(f"{DATA}, preset: laws, law: ['{LAW.replace(' ', '')}'], correction: true")
    others = [
        DATA,
        *(f"{DATA}, law: {LAW}, {more}" for more in ("correction: false", "size: tokens", "bounds: {E: [0, null]}")),
    ]
    assert len({plain, *map(run_id, others)}) == 5
    assert run_id("data: {file: runs.csv, x: [tokens], y: loss}") == run_id(
        "data: {file: runs.csv, x: tokens, y: loss}"
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (f"{DATA}, law: a*params", "does not use the input 'tokens'"),
        (f"{DATA}, preset: tight, target: x", "preset tight cannot fit several inputs"),
        (f"{DATA}, forecast: 10", "forecast cannot go with several inputs"),
        ("data: {file: runs.csv, x: params, y: [tokens, loss]}, law: a*x", "data.y must name one column"),
    ],
)
def test_a_bad_config_is_refused_before_any_job(settings, message):
    with pytest.raises(LadderError, match=message):
        plan_with(settings)
