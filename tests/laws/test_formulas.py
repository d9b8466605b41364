"""How a law's text is read, and its derivatives."""

import numpy as np
import pytest

from ladder import LadderError
from ladder.fitting.law.operations import FUNCTIONS
from ladder.fitting.law.written import Quantity, Written
from ladder.fitting.spelling import canonical

X = np.array([0.2, 0.5, 0.9])


@pytest.mark.parametrize(
    ("text", "constants", "expected"),
    [
        ("v ~ A·np.exp(−k·`time (s)`) + C", {"A": 2, "k": 3, "C": 1}, 2 * np.exp(-3 * X) + 1),
        ("y = a×x² + π", {"a": 2}, 2 * X**2 + np.pi),
        ("f(x) = min + (max - min)*pow(x, 2)", {"min": 1, "max": 3}, 1 + 2 * X**2),
        ("min(x, j, 0.8) + max(x, j)", {"j": 0.4}, np.minimum(X, 0.4) + np.maximum(X, 0.4)),
        ("where(0.3 < x <= k or x == 0.2, a, log(-x)*0 + 1)", {"k": 1, "a": 2}, [2, 2, 2]),
        ("a*e**x + e^2 + np.e + pow(e, x)", {"a": 2}, 3 * np.exp(X) + np.e**2 + np.e),
        ("a*exp(800*(x - 0.9))", {"a": 2}, 2 * np.exp(800 * (X - 0.9))),
    ],
)
def test_a_law_is_read_as_people_type_it(text, constants, expected):
    for spelt in (text, canonical(text)):
        written = Written(spelt, ("time (s)",))
        assert written.constants == tuple(constants)
        with np.errstate(invalid="ignore"):
            value, *slopes = written(X, *constants.values())
        assert value == pytest.approx(expected) and all(np.isfinite(slope).all() for slope in slopes)


def test_e_is_in_doubt_unless_it_is_a_base_or_is_hinted_or_stands_outside_a_law():
    with pytest.raises(LadderError, match=r"e is in doubt. For Euler's number, write exp\(1\)"):
        Written("1/(1 + (x/e)**b)", ("x",)).formula()
    assert Written("x**b/(e**b + x**b)", ("x",), hinted=frozenset("e")).constants == ("b", "e")
    assert Quantity.of("x/e", ["x"])(X[:, None]) == pytest.approx(X / np.e)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*`time`", "`time` is not an input. Did you mean"),
        ("min(x)", "min takes 2 arguments, not 1"),
        ("a*x.__class__()", "not a known function"),
        ("[a for a in x]", "is not arithmetic"),
        ("a*x + 1/0", "is not a finite real number"),
    ],
)
def test_what_is_no_law_is_refused(text, message):
    with pytest.raises(LadderError, match=message):
        Written(text, ("time (s)",)).formula()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_has_the_derivative_that_differences_give(name):
    arguments = ["a*x + 1" if "cosh" in name else "a*x", "a/2", "a**2"][: len(FUNCTIONS[name].slopes)]
    written = Written(f"x/{name}({', '.join(arguments)}) - a", ("x",))
    assert written(X * 0.9, 0.8)[1] == pytest.approx(
        (written(X * 0.9, 0.8 + 1e-6)[0] - written(X * 0.9, 0.8 - 1e-6)[0]) / 2e-6, rel=1e-5
    )
