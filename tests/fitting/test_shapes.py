"""The built-in laws of one input, against SymPy's reading of their text."""

import numpy as np
import pytest

from ladder.fitting.curve.shapes import SHAPES, fit_shapes
from ladder.fitting.curve.views import LOG, PLAIN
from ladder.fitting.law.written import Written


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.formula.text)
def test_a_shape_is_its_own_text_and_its_constants_are_found_again(shape):
    formula, x = shape.formula, np.geomspace(0.2, 8, 25)
    values = {"a": 2.0, "b": 0.6, "c": 1.5, "d": 0.1 if "x - d" in formula.text else 1.7, "k": 0.9, "h": 2.0, "m": 4.0}
    constants, written = [values[name] for name in formula.names], Written(formula.text, ("x",))
    assert written.constants == formula.names
    for ours, symbolic in zip(formula.function(x, *constants), written(x, *constants), strict=True):
        assert ours == pytest.approx(symbolic)
    y = formula.function(x, *constants)[0]
    for axis in (LOG, PLAIN)[int((y <= 0).any()) :]:
        (fit,) = fit_shapes(x, y * (1 + 1e-4 * np.sin(50 * x)), axis, np.ones(25), [shape])
        assert fit.law.constants(fit.point) == pytest.approx(constants, rel=0.01)
