"""The questions of a stack of layers, against the target's closed forms."""

from pathlib import Path

import numpy as np
import pytest
from helpers import sample

import ladder
from ladder.learning.level import Level
from ladder.learning.questions import Questions
from ladder.problem.scales import Scales

X = np.array([[-0.999, -0.5, -0.1], [0.01, 0.3, 0.8]])


@pytest.fixture(scope="module")
def model():
    return ladder.train(*sample(size=20_000), preset="tight", target="tanh(x)")


def test_slopes_and_exponents_are_those_of_the_target(model):
    slope = 1 / np.cosh(X) ** 2
    np.testing.assert_allclose(model.derivative(X), slope, rtol=0.03)
    np.testing.assert_allclose(model.exponent(X), X * slope / np.tanh(X), rtol=0.03)
    assert model.derivative(0) == pytest.approx(1, rel=0.01)
    lower, upper = model.exponent_interval(X)
    assert (lower < X * slope / np.tanh(X)).all() and (X * slope / np.tanh(X) < upper).all()
    assert (upper - lower).max() < 0.2


def test_slopes_treat_the_outside_as_predict_does(model):
    with pytest.raises(ladder.LadderError, match="x = 2 is beyond"):
        model.derivative([0.5, 2])
    assert np.isnan(model.exponent([0.5, 2, np.nan], "nan")).tolist() == [False, True, True]
    chord = model.predict(4, "extrapolate") - model.predict(3, "extrapolate")
    assert model.derivative(3, "extrapolate") == pytest.approx(chord)


def test_the_inverse_is_that_of_the_target(model):
    np.testing.assert_allclose(model.invert(np.tanh(X)), X, rtol=0.016)  # half of a step, which is 1/32
    x = np.linspace(0.05, 0.99, 300)
    lower, upper = model.invert_interval(np.tanh(x), 0.9)
    assert np.mean((lower <= x) & (x <= upper)) > 0.8 and (upper / lower).max() < 1.05
    assert model.predict(model.invert(5.0), "extrapolate") == pytest.approx(5)
    assert np.isnan([model.invert(np.nan), *model.invert_interval(np.nan)]).all()


def test_a_released_auto_model_answers_too():
    model = ladder.load(Path(__file__).parents[1] / "fixtures/format_1_auto.nc")
    x = model.origin[0] + model.reach * np.array([0.3, 0.6])
    np.testing.assert_allclose(model.invert(model.predict(x)), x, rtol=1e-6)
    secant = (model.predict(x * 1.1) - model.predict(x * 0.9)) / (0.2 * x)
    np.testing.assert_allclose(model.derivative(x), secant, rtol=0.05)


class Arch(Questions):
    """y = 4x(1 − x) on (0, 1) and 0 elsewhere."""

    scales, origin, reach, settings = Scales(1.0, 2.0, 3), (0.0, 0.0), 1.0, {}

    def predict(self, x, outside="raise"):
        return np.maximum(4 * np.asarray(x) * np.subtract(1, x), 0)


@pytest.mark.parametrize(("y", "listed"), [(0.75, r"0\.25, 0\.75"), (0.9964, r"0\.47, 0\.53")])
def test_several_crossings_are_listed_however_close(y, listed):
    with pytest.raises(ladder.LadderError, match=listed):
        Arch().invert(y)
    assert np.isnan(Arch().invert([2, -1])).all()


def test_a_model_that_has_seen_nothing_has_no_limits():
    with pytest.raises(ladder.LadderError, match="no samples"):
        ladder.Model(Scales(1.0, 2.0, 1), 1.0, levels=(Level(),)).invert_interval(0.5)
