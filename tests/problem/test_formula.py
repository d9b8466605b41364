"""The formula parser against Python's own arithmetic."""

import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ladder import LadderError
from ladder.problem import formula

FUNCTIONS = {name: getattr(math, name) for name in ("sin", "cos", "tanh", "atan", "asinh", "erf")} | {"abs": abs}
FORMULAS = st.recursive(
    st.sampled_from(["x", "pi", "0.5", "3", "1e-2"]),
    lambda part: (
        st.builds("({} {} {})".format, part, st.sampled_from("+-*/"), part)
        | st.builds("{}({})".format, st.sampled_from(sorted(FUNCTIONS)), part)
        | st.builds("-{}".format, part)
        | st.builds("({})**2".format, part)
    ),
    max_leaves=6,
)


@given(FORMULAS, st.sampled_from([-1.7, -0.3, 0.2, 2.1]))
def test_a_formula_has_pythons_value_however_it_is_typed(text, x):
    try:
        expected = eval(text, {"x": x, "pi": math.pi, **FUNCTIONS})
    except ZeroDivisionError:
        expected = math.inf
    assume(abs(expected) < 1e6)
    retyped = f" ({text.replace('**', '^').replace(' ', '')}) "
    assert formula.canonical(retyped) == formula.canonical(text)
    assert formula.evaluate(retyped, x=x) == pytest.approx(expected, rel=1e-7, abs=1e-9)
    assert formula.vectorise(formula.expression(text))([x])[0] == pytest.approx(expected, rel=1e-7, abs=1e-9)


@given(
    st.lists(st.sampled_from([*"x019.e+-*/^()[]', :_\0", "**", "exp(", "abs(", "log(", "lambda", "open"]), max_size=12)
)
def test_any_text_is_a_formula_or_is_refused_in_words(pieces):
    try:
        assert formula.expression("".join(pieces)).free_symbols <= {formula.X}
    except LadderError as error:
        assert "formula" in str(error)
