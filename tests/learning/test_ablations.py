"""Levels that are not chained, the mean of several draws, and constants as given."""

import json

import numpy as np
import pytest
from commands import ROOT
from helpers import sample
from inline import measured, plan_of, run_inline

import ladder
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings

SMALL = {"depth": 3, "width": 16, "budget": 100}


def plans(**settings):
    return resolve(Settings(**settings)).task.planned().plans


@pytest.mark.parametrize("layer", ["step", "finite"])
def test_without_the_chain_a_point_passes_only_its_own_level(layer, tmp_path):
    x, y = sample(depth=3)
    ladder.save(ladder.train(x, y, chained=False, layer=layer, **SMALL), tmp_path / "model.nc")
    model, top = ladder.load(tmp_path / "model.nc"), np.array([-0.9, 0.6])
    base = 8 * np.tanh(top / 8)
    np.testing.assert_allclose(model.predict(top), base + model.levels[2](base, top), rtol=1e-14)
    assert model.levels_used(top).tolist() == [1, 1] and np.abs(model.predict(x) - y).mean() < 3e-3
    spoiled = ladder.train(x, np.where(np.abs(x) < 0.5, 1.1 * y, y), chained=False, layer=layer, **SMALL)
    assert np.array_equal(spoiled.predict(top), model.predict(top))
    with pytest.raises(ladder.LadderError, match="no chain to undo"):
        ladder.train(x, y, preset="auto", chained=False)


def test_a_mean_of_draws_is_that_of_independent_ladders_and_is_saved_and_grown(tmp_path):
    x, y = sample(depth=3)
    warm = SMALL | {"temperature": 3e-4}
    one, mean = ladder.train(x, y, **warm), ladder.train(x, y, draws=12, **warm)
    each = np.array([member.predict(x) for member in mean.ladders(12)])
    assert np.array_equal(each[0], one.predict(x)) and len(np.unique(each, axis=0)) == 12
    np.testing.assert_allclose(mean.predict(x), each.mean(axis=0), rtol=1e-13)
    assert np.abs(mean.predict(x) - y).mean() < 0.7 * np.abs(each - y).mean()
    ladder.save(mean.truncated(2), tmp_path / "two.nc")
    inner, two = x[np.abs(x) < 0.5], ladder.load(tmp_path / "two.nc")
    assert np.array_equal(two.predict_interval(inner), mean.predict_interval(inner))
    grown = ladder.extend(two, x[np.abs(x) >= 0.5], y[np.abs(x) >= 0.5])
    assert grown.state.weights.shape[:2] == (3, 12) and np.array_equal(grown.predict(inner), two.predict(inner))


def test_format_3_opens():
    expected = json.loads((ROOT / "tests/fixtures/format_3_draws.json").read_text())
    found = ladder.load(ROOT / "tests/fixtures/format_3_draws.nc").predict(expected["x"])
    np.testing.assert_allclose(found, expected["y"], rtol=1e-12)


def test_given_constants_set_section_6s_radii_and_formulas_can_use_them():
    (plan,) = plans(preset="paper", depth=1, M1=2, M2=0.5, width=8, temperature="rho*M1/M2")
    radius = 3 * 2 * (3 * 2 * 0.5 / 2) + 4 * 2**2 * 0.5 * (2**2 + 2) / 8 + 9 * 0.01 / 2
    assert [plan.design.radius, plan.temperature, *plan.design.span] == pytest.approx([radius, 4 * radius, -2, 2])
    assert plans(depth=1, temperature="M1")[0].temperature == pytest.approx(np.cosh(1) ** 2)
    assert plans(depth=1, temperature="rho*M1", parameters={"rho": 2, "M1": 3})[0].temperature == 6


def test_every_bound_says_whether_its_conditions_still_hold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    changes = "{chained: [true, false, true, true, true], draws: [1, 1, 3, 1, 1], M1: [null, null, null, 1.1, 9]}"
    settings = "depth: 2, width: 8, layer: finite, samples: 300, temperature: corollary2"
    run_inline(plan := plan_of(f"experiments: {{a: {{{settings}, sweep: {{how: {{zip: {changes}}}}}}}}}"))
    runs = measured(plan, "a")
    unmet = ["", "chained levels", "one draw, not a mean of several", "M1 and M2 no less than the target's", ""]
    assert [run["bound_eq24_unmet"] for run in runs] == unmet
    assert [run["bound_corrected_unmet"] for run in runs] == ["", "chained levels", "", "", ""]
    assert all(run["risk"] <= min(run["certificate"], run["certificate_holdout"]) for run in runs)
    assert ["held-out" in run["certificate_covers"] for run in runs] == [False, False, True, False, False]
