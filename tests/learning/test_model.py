import numpy as np
import pytest
from helpers import sample

import ladder

STEP_AUTO = {"preset": "auto", "layer": "step"}  # auto's own layer gives one curve, which test_auto.py covers


@pytest.fixture(scope="module", params=[{}, {"base": "linear"}, {"layer": "ramp", "budget": 30}, STEP_AUTO])
def model(request):
    return ladder.train(*sample(), **{"depth": 5, "x_max": 1, "beta": 2, "width": 16} | request.param)


def by_equation_7(model, x):
    k = sum(abs(x) >= 2.0 ** (j - 5) for j in range(5))
    gamma = 2.0 ** (k - 5)
    position = np.array([x / gamma])
    value = np.tanh(position / 32) * 32 if model.exact_base else model.slope * position
    for level in model.levels[:k]:
        if level.layer == "step":
            value = value + level.precision * (level.weights[0] + level.weights[1:] @ (value >= level.knots))
        else:
            value = value + level(value, position)
    return gamma * value[0]


def test_predict_is_equation_7_on_edges_and_below_epsilon_too(model):
    edges = 2.0 ** -np.arange(1, 7)
    x = np.concatenate([sample(seed=1, size=200)[0], edges, -edges, np.nextafter(edges, 0), [0, 1e-9]])
    expected = [by_equation_7(model, each) for each in x]
    np.testing.assert_allclose(model.predict(x), expected, rtol=1e-11)
    np.testing.assert_allclose(model.predict(x, early_exit=False), expected, rtol=1e-11)


def test_any_shape_goes_through(model):
    assert model.predict(0.3).shape == () and model.predict([]).shape == (0,)
    assert model.predict(np.full((2, 3, 1), 0.3)).shape == (2, 3, 1)
    assert np.isnan(model.predict([np.nan, 0.1])).tolist() == [True, False]


def test_a_stopped_model_serves_its_own_scales_and_no_more(model):
    stopped = model.truncated(3)
    assert stopped.predict(0.2) == model.predict(0.2)
    with pytest.raises(ValueError, match="beyond the trained scales"):
        stopped.predict([0.1, 0.25])
    assert np.isnan(stopped.predict([0.1, -0.25], outside="nan")).tolist() == [False, True]
    assert stopped.predict([-0.3, 0.3], outside="extrapolate") == pytest.approx(np.tanh([-0.3, 0.3]), rel=0.03)
