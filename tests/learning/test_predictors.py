"""Methods that predict in their own way are scored on what they predict."""

import shutil

import numpy as np
import pytest
from commands import ROOT
from inline import measured, plan_of, run_all, run_inline
from scipy.integrate import quad

import ladder
from examples.polynomial_method import PolynomialModel
from ladder.experiment.measuring.held_out import Assessment
from ladder.fitting.measures import mean_error
from ladder.problem.ruler import Ruler
from ladder.problem.samples import Samples
from ladder.problem.scales import Scales

EXAMPLE = "polynomial_method:Polynomial"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/polynomial_method.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def risk(predict, low=1 / 8):
    """By another quadrature, under the density of α = 2 on both signs."""
    sides = (quad(lambda x, s=s: abs(predict(s * x) - np.tanh(s * x)) / x**2, low, 1, limit=200)[0] for s in (-1, 1))
    return sum(sides) / 2 / (1 / low - 1)


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
def test_the_example_is_scored_as_its_reloaded_model_predicts_and_gets_a_report():
    assert len((ROOT / "examples/polynomial_method.py").read_text().splitlines()) < 50
    data = f"{{file: {ROOT / 'examples/losses.csv'}, x: tokens, y: loss}}"
    experiments = f"a: {{depth: 3, samples: 500, forecast: 2}}, b: {{data: {data}, preset: '{EXAMPLE}'}}"
    run_all(plan := plan_of(f"defaults: {{preset: '{EXAMPLE}'}}\nexperiments: {{{experiments}}}"))
    (found,), (on_file,) = measured(plan, "a"), measured(plan, "b")
    stages = [ladder.load(plan.results / node.output, allow=[EXAMPLE]) for node in plan.runs["a"][0].levels]
    risks = [risk(lambda x, each=each: each.predict(x, "extrapolate")) for each in stages]
    assert found["risk"] == pytest.approx(risks[-1], rel=1e-3) and found["risk"] < 1e-3
    assert [found["risk_untrained"], *found["risk_after_stage"]] == pytest.approx(risks, rel=1e-3)
    assert found["risk"] < found["certificate"] and found["level_count"].sum() == 500
    assert np.isnan([found["chained_risk"], found["coverage_forecast"], on_file["coverage_heldout"]]).all()
    assert on_file["error_heldout"] > 0 and (plan.results / "b/fit.png").exists()


def test_a_model_that_overrides_predict_is_scored_on_that():
    run_inline(plan := plan_of("experiments: {a: {depth: 3, samples: 50, preset: 'own_methods:Halving'}}"))
    (found,) = measured(plan, "a")
    assert [found["risk"], found["risk_untrained"]] == pytest.approx(
        [risk(lambda x: x / 8), risk(lambda x: x)], rel=1e-3
    )
    assert np.isnan(found["risk_after_stage"][:-1]).all()


@pytest.mark.filterwarnings("ignore::ladder.LadderWarning")
def test_a_saved_model_keeps_its_way_to_predict_or_is_refused():
    x = np.linspace(0.1, 1, 9)
    ladder.save(ladder.train(x, x, preset="own_methods:Stateless"), "line.nc")
    assert ladder.load("line.nc", allow=["own_methods:Stateless"]).predict(0.8) == 0.2
    with pytest.raises(ladder.LadderError, match="needs a restore"):
        ladder.save(ladder.train(x, x, preset="own_methods:Forgetful"), "lost.nc")


def test_a_nan_prediction_makes_the_mean_nan_but_a_zero_label_does_not():
    rows = Samples(np.arange(3.0), np.array([0.0, 1, 2]), weight=np.array([5.0, 1, 3]))
    assert mean_error(np.array([7, np.e, 2]), rows, relative=True) == pytest.approx(1 / 4)
    for relative in (False, True):
        assert np.isnan(mean_error(np.array([0, np.nan, 2]), rows, relative))


def test_coverage_counts_rows_by_weight():
    class Banded(PolynomialModel):
        def predict_interval(self, x, coverage=0.9, outside="raise", of="label"):
            return x - 1, x + 1

    rows = Samples(np.zeros(3), np.array([0.0, 0, 5]), weight=np.array([1.0, 1, 6]))
    assert Assessment(Banded(Scales(1, 2, 1), None), rows, rows).coverage == 0.25


@pytest.mark.parametrize(("norm", "scale"), [(1, 3), (2, 2), (np.inf, 1)])
def test_the_norm_gives_a_sample_of_several_columns_its_scale(norm, scale):
    rows = Samples(np.full((1, 3), -1.4), np.zeros((1, 3)))
    sizes = [part.size for part in rows.by_scale(Scales(8.0, 2.0, 3), Ruler(columns=3, norm=norm))]
    assert sizes == [k == scale for k in range(4)]
