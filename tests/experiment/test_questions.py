"""A researcher's own problem, by config alone."""

import numpy as np
import pandas as pd
import pytest
from commands import SMALL
from helpers import read_samples
from inline import measured, plan_of, run_inline
from scipy.integrate import quad

import ladder
from ladder.experiment.engine import housekeeping
from ladder.storage.samples import read_split
from ladder.theory import table


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planned(experiments, *overrides):
    return plan_of(f"{SMALL}experiments:\n  {experiments}", *overrides)


def runs(body, *overrides):
    return planned(f"a: {body}", *overrides).experiments["a"].runs


def done(experiments):
    run_inline(plan := planned(experiments))
    return plan


def model_of(plan, name, index=0):
    return ladder.load(plan.results / plan.runs[name][index].model().output)


def test_a_parameter_gives_the_run_that_typing_its_value_gives():
    swept = runs("{target: tanh(a*x), radius: b/10, parameters: {a: 1, b: 2}, sweep: {parameters.a: [0.5, -2]}}")
    typed = runs("{radius: 2/10, sweep: {target: [tanh(0.5*x), tanh(-2*x)]}}")
    assert [run.run_id for run in swept] == [run.run_id for run in typed]
    (run,) = runs("{target: x + a**2*x**2/9, parameters: {b: 7}}", "parameters.a=-2")
    assert run.target(0.5) == pytest.approx(0.5 + 1 / 9)


def test_width_follows_n():
    assert [run.recipe.width for run in runs("{width: 2*sqrt(n), sweep: {samples: [100, 150]}}")] == [20, 24]
    assert runs("{width: n/50}")[0].run_id == runs("{}")[0].run_id


def test_the_data_and_the_draw_have_seeds_of_their_own():
    fixed, plain = runs("{data_seed: 1, sweep: {seed: [0, 1]}}"), runs("{sweep: {seed: [0, 1]}}")
    assert fixed[0].data_id == fixed[1].data_id == plain[1].data_id
    assert fixed[1].run_id == plain[1].run_id and fixed[0].run_id not in {run.run_id for run in plain}


def test_added_noise_has_its_standard_deviation_and_voids_the_noiseless_bounds():
    plan = done("a: {samples: 20000, noise: 0.1, noise_sd: 0.01 + 0.02*abs(x)}")
    x, y = read_samples(plan.results / plan.runs["a"][0].samples.output)
    standardised = (y - np.tanh(x)) / np.hypot(0.1 * np.tanh(x), 0.01 + 0.02 * abs(x))
    assert [standardised[part].std() for part in (abs(x) < 0.1, abs(x) > 0.3)] == pytest.approx([1, 1], abs=0.04)
    (run,) = measured(done("a: {noise_sd: 0.01}"), "a")
    assert table.NOISELESS in run["bound_corrected_unmet"] and "clipped" in run["certificate_covers"]
    assert 0.01 * np.sqrt(2 / np.pi) * 0.95 < run["certificate_measured"] < run["certificate"]


def test_the_two_kinds_of_noise_have_the_spread_that_the_certificate_assumes():
    truth, x = runs("{noise: 0.1, noise_sd: 0.05}")[0].source.truth, np.full(40_000, 0.5)
    assert truth.labels(x, np.random.default_rng(0)).std() == pytest.approx(truth.noise_at(x)[0], rel=0.02)


def test_the_shifted_risk_and_the_peers_risks_match_quadrature():
    plan = done("a: {base: linear, test_distribution: 1, peers: true}")
    (run,), model = measured(plan, "a"), model_of(plan, "a")
    assert run["risk_shifted_untrained"] == pytest.approx(
        quad(lambda t: t - np.tanh(t), 1 / 16, 1)[0] * 16 / 15, rel=1e-3
    )
    even = np.outer([-1, 1], np.linspace(1 / 16, 1, 100_001)[:-1])
    assert run["risk_shifted"] == pytest.approx(np.abs(model.predict(even) - np.tanh(even)).mean(), rel=0.01)
    x, y = np.sort(read_samples(plan.results / plan.runs["a"][0].samples.output))
    joined = np.average(np.abs(np.interp(even, x, y) - np.tanh(even)), weights=even**-2.0)
    assert dict(zip(run["peer"], run["risk_peer"], strict=True))["linear interpolation"] == pytest.approx(
        joined, rel=0.01
    )
    assert (
        table.UNSHIFTED in run["bound_corrected_unmet"] and "not under test_distribution" in run["certificate_covers"]
    )


def test_the_forecast_is_measured_beyond_the_scales():
    plan = done("a: {preset: auto, target: log1p(x/2), distribution: (1 + sign(x))/abs(x), noise: 0.01, forecast: 1.9}")
    x = np.geomspace(1, 1.9, 5000)
    error = np.abs(model_of(plan, "a").predict(x, "extrapolate") - np.log1p(x / 2)).mean()
    assert measured(plan, "a")[0]["error_forecast"] == pytest.approx(error, rel=0.01)


def test_a_users_samples_with_a_known_target_train_under_any_preset():
    x = np.random.default_rng(0).uniform(-0.99, 0.99, 2000)
    pd.DataFrame({"x": x, "y": np.sinh(x)}).to_csv("own.csv", index=False)
    problem = "data: {file: own.csv, x: x, y: y}, target: sinh(x), x_max: 1, beta: 2"
    plan = done(f"a: {{{problem}, sweep: {{preset: [tight, auto, paper]}}}}")
    tight, auto, paper = measured(plan, "a")
    assert auto["risk"] < tight["risk"] < tight["risk_untrained"] / 3 < paper["risk"]
    assert tight["error_heldout"] == pytest.approx(tight["risk"], rel=0.25) and tight["risk"] < tight["certificate"]
    assert tight["bound_corrected_unmet"] == table.POWER_LAW
    assert len({run.samples for run in plan.runs["a"]}) == 1


def test_groups_errors_and_the_largest_rows():
    x = np.geomspace(1, 100, 30)
    parts = [
        pd.DataFrame({"size": name, "x": x, "y": x**power, "sd": 0.01 * x**power})
        for name, power in (("s", -1), ("l", -2))
    ]
    pd.concat([*parts, pd.DataFrame({"size": ["few"], "x": 1, "y": 1, "sd": 1})]).to_csv("long.csv", index=False)
    plan = done("a: {data: {file: long.csv, x: x, y: y, by: size, sigma: sd}, split: largest, monotone: decreasing}")
    assert plan.experiments["a"].swept() == [{"size": "s"}, {"size": "l"}] and "few" in plan.config.notes[0]
    split = read_split(plan.results / plan.runs["a"][1].samples.output)
    assert np.allclose(split.held_out.x, x[-6:]) and np.allclose(split.training.sigma, 0.01 * split.training.y)
    assert [model_of(plan, "a", i).exponent(10.0) for i in (0, 1)] == pytest.approx([-1, -2], abs=0.01)
    assert all(run["error_relative_heldout"] < 0.05 and np.isnan(run["certificate"]) for run in measured(plan, "a"))
    for run, power in zip(measured(plan, "a"), (-1, -2), strict=True):
        assert run["exponent_last_lower"] < power < run["exponent_last_upper"] < power + 0.1
        assert run["exponent_last_x"] == pytest.approx(x[-7]) and np.allclose(run["exponent_by_scale"], power, 0.01)
        assert run["error_peer"][list(run["peer"]).index("power law")] < 1e-9


def test_the_largest_rows_are_those_of_largest_size_on_either_side():
    x = np.array([-9.0, -2, -1, 1, 2, 3, 4, 5, 6, 8])
    pd.DataFrame({"x": x, "y": x}).to_csv("both.csv", index=False)
    (run,) = runs("{data: {file: both.csv, x: x, y: y}, split: largest}")
    assert sorted(run.source.read().held_out.x) == [-9, 8]


@pytest.mark.parametrize("role", ["sigma", "weight"])
def test_an_edit_to_the_errors_or_the_weights_gives_a_new_run(role):
    ids = set()
    for last in (1, 2):
        pd.DataFrame({"x": range(1, 9), "y": range(1, 9), "c": [1] * 7 + [last]}).to_csv(f"{last}.csv", index=False)
        ids.add(runs(f"{{data: {{file: {last}.csv, x: x, y: y, {role}: c}}}}")[0].run_id)
    assert len(ids) == 2


def test_a_grown_run_has_samples_that_its_old_levels_never_saw():
    plan = planned("small: {x_max: 0.25}\n  grown: {start_from: small, depth: 6}\n  whole: {depth: 6}")
    grown, whole = (plan.experiments[name].runs[0].source.read().training.x for name in ("grown", "whole"))
    small = plan.experiments["small"].runs[0].source.read().training.x
    assert not np.intersect1d(grown, np.append(small, whole)).size


def test_held_out_errors_count_each_row_by_its_weight():
    x, weight = np.arange(1.0, 11), np.array([1] * 9 + [3])
    pd.DataFrame({"x": x, "y": x + (x == 10), "w": weight}).to_csv("w.csv", index=False)
    (run,) = measured(done("a: {data: {file: w.csv, x: x, y: y, weight: w}, split: largest}"), "a")
    assert run["error_heldout"] == pytest.approx(0.75, abs=0.01)
    assert run["error_peer"][list(run["peer"]).index("power law")] == pytest.approx(0.75)


def test_a_ladder_grows_from_an_experiment_or_from_its_file_alone():
    small = "small: {x_max: 0.25, target: sinh(x), sweep: {seed: [0, 1]}}\n  "
    plan = done(small + "grown: {start_from: small, depth: 6, alpha: 1, sweep: {seed: [1]}}")
    old, new, (run,) = model_of(plan, "small", 1), model_of(plan, "grown"), measured(plan, "grown")
    x = np.linspace(-0.24, 0.24, 99)
    assert np.array_equal(new.predict(x), old.predict(x)) and new.reach == 1
    assert [node.level for node in plan.runs["grown"][0].levels] == [5, 6]
    assert (
        run["risk_new_scales"] < run["certificate"]
        and run["risk_new_scales"] < run["risk_untrained_by_scale"][4:].mean() / 3
    )
    assert table.ONE_SAMPLE in run["bound_corrected_unmet"]

    file = plan.results / plan.runs["small"][1].model().output
    by_file = f"grown: {{start_from: {file}, depth: 6, alpha: 1}}"
    assert run_inline(planned(small + by_file)) == []
    alone = planned(by_file)
    assert alone.experiments["grown"].runs[0].run_id == plan.experiments["grown"].runs[0].run_id
    for found in housekeeping.orphans(alone):
        housekeeping.remove(alone.results, found)
    assert [path.name for path in file.parent.glob("*.nc")] == [file.name]
    run_inline(alone)
    assert np.array_equal(model_of(alone, "grown").predict(4 * x), new.predict(4 * x))

    ladder.save(ladder.train(x, np.sinh(x), x_max=0.25, depth=4, target="sinh(x)", width=3), file)
    assert any("level_5" in output for output in run_inline(planned(by_file))), "a changed start must retrain"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{target: tanh(a*x)}", "target: .*'a' is not a known name"),
        ("{distribution: 1/y}", "distribution: .*'y'"),
        ("{target: 'tanh(x'}", "target cannot be read"),
        ("{noise_sd: x}", "noise_sd: .*negative"),
        ("{noise_sd: -1}", "noise_sd must be at least 0"),
        ("{test_distribution: 0}", "test_distribution: .*zero"),
        ("{width: n**2}", "width must be from 1 to 4096"),
        ("{parameters: {x: 1}}", "cannot have the name 'x'"),
        ("{parameters: {a: one}}", "a, which must be a number"),
        ("{sweep: {parameters.a: [1, 2]}}", "no formula uses it"),
        ("{start_from: nothing.nc}", "neither a file nor"),
        ("{split: largest}", "for a data file"),
        ("{target: asin(x/2), forecast: 4}", "lower forecast"),
        ("{samples: 100000001}", "at most 100000000, not 100000001"),
        ("{layer: ramp, budget: 5e4}", "budget"),
    ],
)
def test_what_is_wrong_names_its_key(body, cause):
    with pytest.raises(ladder.LadderError, match=cause):
        runs(body)


@pytest.mark.parametrize(
    ("target", "slope"),
    [
        ("x + x*abs(x)/4", 1.25),
        ("x + abs(log(1 + x/2))**3/4", 1 + 0.3 * np.log(1.25) ** 2),
        ("x*abs(sqrt(x + 2))", 2.75 / 2.5**0.5),
    ],
)
def test_a_target_may_use_abs(target, slope):
    assert runs(f"{{target: {target}}}")[0].target.derivative(0.5) == pytest.approx(slope)


def test_set_reaches_a_name_with_dots():
    plan = planned("v1.2-a: {sweep: {parameters.a: [1]}, target: a*x}", "experiments.v1.2-a.sweep.parameters.a=[2, 3]")
    assert plan.experiments["v1.2-a"].swept() == [{"parameters.a": 2}, {"parameters.a": 3}]


@pytest.mark.parametrize("body", ["*" + "a" * 10**5, "{seed: " + "9x" * 10**5 + "}", "{? " + "k" * 10**5 + " : 1}"])
def test_an_error_is_short_whatever_it_quotes(body):
    with pytest.raises(ladder.LadderError) as caught:
        runs(body)
    assert len(str(caught.value)) < 1000


def test_the_risk_on_the_new_scales_is_under_the_training_distribution():
    plan = done("small: {x_max: 0.25}\n  grown: {start_from: small, depth: 6, alpha: 3, samples: 1e5}")
    x = np.outer([-1, 1], np.linspace(0.25, 1, 100_001)[:-1])
    risk = np.average(np.abs(model_of(plan, "grown").predict(x) - np.tanh(x)), weights=np.abs(x) ** -3)
    assert measured(plan, "grown")[0]["risk_new_scales"] == pytest.approx(risk, rel=0.01)


def test_off_its_band_each_level_is_compared_with_h_0():
    (run,), z = measured(done("a: {base: linear}"), "a"), np.linspace(-0.5, 0.5, 100_001)
    expected = [np.abs(z - np.tanh(gamma * z) / gamma).mean() for gamma in (1 / 8, 1 / 4, 1 / 2, 1)]
    assert run["dilation_error_off_band_untrained"] == pytest.approx(expected, rel=0.01)


def test_where_and_missing_give_the_run_of_the_rows_that_they_leave():
    rows = pd.DataFrame({"x": range(1, 13), "y": [-999, "ND", *range(3, 13)]})
    rows.to_csv("all.csv", index=False)
    rows[2:10].to_csv("some.csv", index=False)
    (chosen,) = runs("{data: {file: all.csv, x: x, y: y, where: x <= 10, missing: [-999, ND]}}")
    assert chosen.run_id == runs("{data: {file: some.csv, x: x, y: y}}")[0].run_id and chosen.rows.skipped == 2
