import numpy as np
import pytest
from scipy.stats import beta

from benchmarks import guarantees
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings
from ladder.learning.presets import corrected_temperatures
from ladder.learning.training import train_levels
from ladder.problem.distribution import PowerLaw
from ladder.problem.rungs import decompose
from ladder.problem.scales import Scales
from ladder.theory import bounds, table
from ladder.theory.certificate import certify_held_out, kl_upper


def test_the_kl_inverse_has_its_closed_forms():
    assert kl_upper(0, 0.3) == pytest.approx(1 - np.exp(-0.3))
    assert kl_upper(0.5, 0.1) == pytest.approx((1 + np.sqrt(1 - np.exp(-0.2))) / 2)
    assert kl_upper(1, 0.1) == 1


def test_the_held_out_certificate_lies_between_clopper_pearson_and_hoeffding():
    certified = certify_held_out(np.repeat([0.0, 9.0], [90, 10]), cap=2, delta=0.05) / 2
    assert beta.ppf(0.95, 11, 90) < certified < 0.1 + np.sqrt(np.log(20) / 200)


def test_the_bounds_of_a_ladder_worked_by_hand():
    ladder = bounds.Ladder(np.array([0.5, 1]), np.array([2.0, 3]), np.array([1.0, 3]), np.array([3.0, 1]), 4)
    assert ladder.theorem3() == pytest.approx(2 * (2 + 4) + 4 / 16 + 9 / 8)
    assert ladder.eq23() == pytest.approx(2 * (2 + 4) + 8 / 8 + 72 / 4)
    assert (ladder.eq24(), ladder.eq29(0.5), ladder.eq30()) == pytest.approx((14, 28, 5))
    assert np.isnan(ladder.eq29(-0.1))
    first, second = 3 + 1 / 48 + 0.5 + 0.025, 3 + 9 / 16 + 1.5 + 0.1
    found = bounds.corrected_bound(ladder, PowerLaw(Scales(1, 2, 2), 1), np.array([9, 1.5]), np.array([0.1, 0.2]))
    assert found == pytest.approx(first + 2 * 1.5 * first + second)


@pytest.mark.parametrize(
    ("change", "unmet"),
    [
        ({}, set()),
        ({"layer": "step"}, {table.REALIZABLE}),
        ({"alpha": 6.5}, {table.TRUE_FACTOR}),
        ({"temperature": "corrected", "noise": 0.1}, {table.COROLLARY2, table.NOISELESS}),
    ],
)
def test_eq_29_lists_the_conditions_that_a_run_does_not_meet(change, unmet):
    met = {"depth": 2, "alpha": 8, "layer": "finite", "width": 8, "temperature": "corollary2", "samples": 2000}
    run = resolve(Settings(**met | change))
    facts, x = decompose(run.target, run.scales), run.distribution.sample(2000, np.random.default_rng(0))[0]
    model = train_levels(run.untrained(), x, run.target(x), run.recipe, run.plans(facts))
    found = table.bound_table(model, run.plans(facts), run.distribution, facts, 2000, run.settings.noise)
    assert set(found["bound_printed"].unmet) == unmet and found["bound_printed"].value > 0


def test_the_certificate_and_the_corrected_bound_hold():
    runs = guarantees.grid(guarantees.TARGETS[:2], (1, 3), (2000,), seeds=3)
    assert (runs["certificate"] < runs["risk"]).mean() <= guarantees.DELTA
    assert guarantees.corrected_margins(runs).min() >= 1


def test_an_overfitted_model_needs_its_information_term():
    runs = guarantees.overfit(seeds=3)
    assert ((runs["without_information"] < runs["risk"]) & (runs["risk"] < runs["certificate"])).all()


def test_a_realizable_class_stays_under_theorem_3_and_eq_24():
    means = guarantees.realizable((3, 300), seeds=3)
    assert (means["chained_risk"] < means[["bound_theorem3", "bound_eq24"]].min(axis=1)).all()


def test_a_case_built_to_fail_does_so_half_as_often_as_delta_allows():
    assert guarantees.edge_failures(samples=1, members=1, delta=0.5, trials=200) == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize(("samples", "most"), [(10**5, 2), (10**6, 1.25)])
def test_the_default_problem_s_certificate_is_near_its_risk(samples, most):
    found = guarantees.measure(samples=samples)
    assert found["risk"] < found["certificate"] <= most * found["risk"]


def test_the_corrected_temperature_minimises_the_corrected_bounds_first_two_terms():
    size, log_size, probability, samples = 0.3, 40.0, 0.2, 500
    grid = np.geomspace(1e-6, 1, 100_001)
    best = grid[np.argmin(grid * log_size + probability * size**2 / (2 * samples * grid))]
    found = corrected_temperatures(*(np.array([each]) for each in (size, log_size, probability)), samples)
    assert found == pytest.approx([best], rel=1e-3)
