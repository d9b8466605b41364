"""The preset `gaussian` on ordinary tables, and its revision."""

import pickle

import numpy as np
import pytest
from inline import plan_of, run_inline
from typer.testing import CliRunner

import ladder
from benchmarks import map_tables
from ladder.front.cli import app
from ladder.learning.gaussian.kernel import NUGGET, Axes, Kernel
from ladder.learning.gaussian.tuning import KernelPrior, KernelTrial, TuningRows
from ladder.storage.samples import read_split

pytestmark = pytest.mark.filterwarnings("ignore::ladder.LadderWarning", "error::RuntimeWarning")


def bent(x):
    return np.column_stack([x[:, 0] + 0.3 * np.sin(2 * x[:, 1]), x[:, 1] - 0.2 * x[:, 0] ** 2])


def spiral(x):
    turned = (x[:, 0] + 1j * x[:, 1]) * np.linalg.norm(x, axis=1) ** 0.5j
    return np.column_stack([turned.real, turned.imag])


def square(count, seed=0):
    return np.random.default_rng(seed).uniform(-0.7, 0.7, (count, 2))


def crowded(count, seed=0, octaves=10):
    rng = np.random.default_rng(seed)
    angle = rng.uniform(0, 2 * np.pi, count)
    return 2 ** rng.uniform(-octaves, 0, (count, 1)) * np.column_stack([np.cos(angle), np.sin(angle)])


def noise(y, sd, seed=0):
    return sd * np.random.default_rng([seed, 1]).standard_normal(y.shape)


def train(x, y, **settings):
    return ladder.train(x, y, preset="gaussian", **settings)


def error(predictions, y):
    return np.linalg.norm(predictions - y, axis=1).mean()


def test_on_generated_tables_it_is_as_good_as_a_process_with_a_length_for_each_input():
    results = map_tables.measure(map_tables.make_table(seed, most_rows=100) for seed in range(9))
    assert [str(goal) for goal in map_tables.goals(results) if not goal.met] == []


@pytest.mark.parametrize("settings", [{}, {"revise": False}, {"depth": 8, "x_max": 1, "revise": False}, {"depth": 8}])
@pytest.mark.parametrize("seed", range(2))
def test_sparse_first_scales_do_no_harm(settings, seed):
    x, new = square(300, seed), np.vstack([np.zeros(2), square(1000, 9)])
    y, labels = bent(x) + noise(x, 0.05, seed), bent(new) + noise(new, 0.05, 9)
    model, design = train(x, y, **settings), np.column_stack([np.ones(300), x])
    plane = np.column_stack([np.ones(len(new)), new]) @ np.linalg.lstsq(design, y)[0]
    assert error(model.predict(new, "extrapolate"), bent(new)) < 0.65 * error(plane, bent(new))
    lower, upper = model.predict_interval(new, 0.9, "extrapolate")
    assert 0.85 < ((lower < labels) & (labels < upper)).mean() < 0.95
    assert (upper[0] - lower[0] > 0.1).all()


@pytest.mark.parametrize(
    ("shift", "unit", "offset"), [(0, 1, 1), (0, [100, 1], 0), ([1e4, -30], [1e-3, 1e3], [1e3, -5])]
)
def test_offsets_and_units_cost_no_accuracy(shift, unit, offset):
    x, new = square(300), 0.95 * square(300, 1)
    model = train((x + shift) * unit, bent(x) + offset)
    assert error(model.predict((new + shift) * unit, "extrapolate") - offset, bent(new)) < 2e-5


def test_inputs_that_crowd_round_0_keep_that_centre_and_given_scales_keep_their_units():
    x = np.abs(crowded(200)) * [1000, 1]
    chosen, given = train(x, spiral(x), revise=False), train(x + 50, x, x_max=2000, revise=False)
    assert chosen.scales.frame.centre == (0, 0) and chosen.depth > 6 and chosen.levels[0].count >= 30
    assert given.reach == 2000 and given.ruler.sizes(np.array([300.0, 400.0])) == 500


@pytest.mark.parametrize(
    ("inputs", "outputs"), [((), (3,)), ((1,), (2,)), ((3,), ()), ((3,), (1,)), ((16,), (1,)), ((2,), (16,))]
)
def test_any_numbers_of_inputs_and_outputs_are_learned_saved_and_pickled(inputs, outputs, tmp_path):
    rng = np.random.default_rng(0)
    x = 50 + rng.random((120, *inputs))
    slopes = rng.uniform(1, 2, outputs)
    y = np.multiply.outer(np.sin(2 * (x.reshape(120, -1)[:, 0] - 50)), slopes) + 7
    model = train(x[:100], y[:100] + noise(y[:100], 0.01))
    predictions, limits = model.predict(x, "extrapolate"), model.predict_interval(x, 0.9, "extrapolate")
    assert predictions.shape == limits[0].shape == y.shape and np.abs(predictions - y).mean() < 0.005
    ladder.save(model, tmp_path / "m.nc")
    for same in (ladder.load(tmp_path / "m.nc"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(same.predict_interval(x, 0.9, "extrapolate"), limits)


def test_the_command_line_names_each_output_and_a_refusal_names_the_centre(tmp_path):
    x = square(40) + 50
    model = train(x, np.column_stack([x, x.sum(axis=1)]), revise=False)
    ladder.save(model, tmp_path / "m.nc")
    header, row = CliRunner().invoke(app, ["predict", str(tmp_path / "m.nc"), "--at", "x1=50,x2=50.1"]).stdout.split()
    assert header == "prediction_y1,prediction_y2,prediction_y3,extrapolated"
    assert list(map(float, row.split(",")[:3])) == pytest.approx([50, 50.1, 100.1])
    with pytest.raises(ladder.LadderError, match=r"which end at \S+ from x = (49|50)"):
        model.predict([0, 0])


def test_constant_exact_and_repeated_columns_spoil_no_other():
    x, new = square(150), 0.9 * square(200, 1)

    def table(points):
        return np.column_stack([points, points[:, 0], np.full(len(points), 3.0)])

    def outputs(points):
        return np.column_stack([bent(points)[:, 0], np.full(len(points), 5.0), 2 * points[:, 1] + 1])

    model = train(table(x), outputs(x) + noise(outputs(x), np.array([0.02, 0, 0])))
    assert (np.abs(model.predict(table(new), "extrapolate") - outputs(new)).mean(axis=0) < [0.006, 1e-12, 1e-7]).all()


def test_a_plane_is_fitted_as_one(tmp_path):
    x = square(60)
    design = np.column_stack([np.ones(60), x])
    y = design @ [5, 1, -2] + noise(x[:, 0], 0.01)
    ladder.save(train(x, y), tmp_path / "m.nc")
    model = ladder.load(tmp_path / "m.nc")
    np.testing.assert_allclose(model.predict(x), design @ np.linalg.lstsq(design, y)[0], atol=1e-3)
    lower, upper = model.predict_interval(x)
    assert (upper - lower).mean() == pytest.approx(2 * 1.645 * 0.01, rel=0.25)


def test_weights_are_copies_and_copies_are_no_proof_that_there_is_no_noise():
    x, copies = square(80), np.arange(80) % 3 + 1
    y = bent(x) + noise(x, 0.05)
    weighted, repeated = train(x, y, sample_weight=copies), train(x.repeat(copies, 0), y.repeat(copies, 0))
    np.testing.assert_allclose(weighted.predict_interval(x), repeated.predict_interval(x))
    assert error(weighted.predict(x), bent(x)) < 0.03


def test_a_curve_far_from_0_has_slopes_and_an_inverse():
    x = np.linspace(2000, 2020, 80)
    model = train(x, np.exp((x - 2000) / 10) + noise(x, 0.002))
    assert model.invert(np.e) == pytest.approx(2010, abs=0.02)
    assert model.derivative(2010) == pytest.approx(np.e / 10, rel=0.01)


def test_later_scales_revise_earlier_ones_and_small_inputs_still_leave_early():
    x, new = crowded(500, octaves=5), crowded(2000, 1, octaves=5)
    y, inner = bent(x) + noise(x, 0.02), new[np.linalg.norm(new, axis=1) < 0.25]
    revised, frozen = (train(x, y, depth=5, x_max=1, revise=revise) for revise in (True, False))
    assert error(revised.predict(inner), bent(inner)) < 0.85 * error(frozen.predict(inner), bent(inner))
    assert all(process.exits[1] < process.exits[5] for process in revised.processes) and not frozen.processes
    assert np.array_equal(revised.truncated(3).predict(inner), revised.predict(inner))
    grown = ladder.extend(revised, 2 * x, bent(2 * x) + noise(x, 0.02))
    assert np.array_equal(grown.predict(new), revised.predict(new))
    assert error(grown.predict(1.9 * new), bent(1.9 * new)) < 0.01
    with pytest.raises(ladder.LadderError, match="columns of x and y"):
        ladder.extend(revised, 2 * x, x[:, 0])


def test_structure_at_every_scale_is_learned_to_well_below_the_noise_in_each():
    x, new = crowded(400), crowded(1000, 1)
    model = train(x, 3 + spiral(x) * (1 + noise(x, 0.02)))
    misses = np.linalg.norm(model.predict(new, "extrapolate") - 3 - spiral(new), axis=1)
    assert (misses / np.linalg.norm(new, axis=1)).mean() < 0.007


def _trial(parameters):
    x = crowded(40, octaves=3)
    axes = Axes.of(x)
    y = spiral(x) + noise(x, 0.05)
    return KernelTrial(Kernel(parameters), TuningRows(axes.points(x), y, np.linspace(1, 2, 40), KernelPrior.of(2, -3)))


def test_the_evidences_gradient_is_its_slope():
    parameters = np.array([1, 2, 1.5, 0.8, 0.5, -1, 0.3, 0.6, 0.2, 0.4, 0.7])
    slopes = [
        (_trial(parameters + step).evidence - _trial(parameters - step).evidence) / 2e-5 for step in 1e-5 * np.eye(11)
    ]
    np.testing.assert_allclose(_trial(parameters).slopes[0].T, slopes, atol=1e-5)


def test_a_revised_ladder_is_the_exact_process_with_its_kernel():
    x, new = crowded(60, octaves=4), 0.9 * crowded(50, 1, octaves=4)
    y = np.sin(3 * x[:, 0]) * np.exp(x[:, 1]) + noise(x[:, 0], 0.02)
    model = train(x, y, depth=4, x_max=1)
    (process,) = model.processes
    kernel, points = process.basis.kernel, process.axes.points(np.vstack([x, new]))
    prior = kernel.bumps(points, points) + process.basis.plane(points) @ process.basis.plane(points).T + 1e7
    gain = np.linalg.solve(prior[:60, :60] + np.diag(kernel.noise(points[:60]) + NUGGET), prior[:60, 60:]).T
    deviation = np.sqrt(process.variance * (prior[60:, 60:] - gain @ prior[:60, 60:]).diagonal())
    assert np.abs((model.predict(new) - gain @ y) / deviation).mean() < 0.2
    lower, upper = model.predict_interval(new, 0.68, of="curve")
    assert np.median((upper - lower) / 2 / deviation) == pytest.approx(1, abs=0.1)


def test_the_workflow_gives_the_model_that_train_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = square(150)
    table = np.hstack([(x + 40) * [1, 1000], bent(x) + 5 + noise(x, 0.02), x[:, :1] ** 2])
    np.savetxt("t.csv", table, delimiter=",", header="a,b,u,v,w", comments="")
    data = "{file: t.csv, x: [a, b], y: [u, v, w]}"
    run_inline(plan := plan_of(f"experiments: {{a: {{preset: gaussian, data: {data}, peers: [polynomial]}}}}"))
    (nodes,) = plan.runs["a"]
    split, model = read_split(plan.results / nodes.samples.output), ladder.load(plan.results / nodes.model().output)
    expected = train(split.training.x, split.training.y).predict(split.held_out.x, "extrapolate")
    assert model.processes and np.array_equal(model.predict(split.held_out.x, "extrapolate"), expected)
